"""Wyscout's match sheets and lists of names, from a match's own file or from a season's."""

import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import zip_longest
from types import MappingProxyType
from typing import NamedTuple

from bayesfoot.data.providers.common.feeds import Feed, SeasonFiles
from bayesfoot.data.providers.common.markup import read_json
from bayesfoot.data.providers.common.records import record
from bayesfoot.data.providers.common.squads import Person, Sheet
from bayesfoot.data.providers.wyscout.records import (
    PERIODS,
    Formation,
    Match,
    MatchFile,
    Player,
    Team,
    TeamData,
    id_of,
    keyed,
    listed,
)
from bayesfoot.data.sources import SourceFile

MATCHES = Feed("Wyscout matches", ("$.teamsData", "$.wyId"), scope="season")
TEAMS = Feed("Wyscout teams", ("$.wyId",), file_name="teams.json", scope="season")
PLAYERS = Feed("Wyscout players", ("$.wyId",), file_name="players.json", scope="season")

_POSITIONS = {"GK": "goalkeeper", "DF": "defender", "MD": "midfielder", "FW": "forward"}

type Moment = tuple[int, float]  # a period, and seconds into it


class Change(NamedTuple):
    """A player leaves the pitch, in a `minute` of the match or at a known `moment`."""

    team: str
    off: str | None
    on: str | None = None
    minute: int | None = None
    moment: Moment | None = None


class Report(NamedTuple):
    """What a sheet says happened. The score is by team, and without a shoot-out."""

    score: Mapping[str, int] = MappingProxyType({})
    changes: tuple[Change, ...] = ()
    sendings_off: tuple[Change, ...] = ()


def of_match(match: str, content: MatchFile[object], season: SeasonFiles) -> tuple[Sheet, Report]:
    own = content.match if content.match and content.match.teams_data else None
    stated = own or season.lookup(MATCHES, _matches).get(match) or content.match or Match()
    sides = keyed(stated.teams_data)
    formations = {
        team: side.formation
        for team, side in sides.items()
        if isinstance(side.formation, Formation)
    }
    selected = [
        (team, entry)
        for team, formation in formations.items()
        for entry in listed(formation.lineup) + listed(formation.bench)
        if entry.player_id
    ]
    report = Report(
        _score(sides),
        _changes(formations, content),
        tuple(
            Change(team, str(entry.player_id), minute=minute)
            for team, entry in selected
            if (minute := _number(entry.red_cards))
        ),
    )

    teams = season.lookup(TEAMS, _teams) | {
        key: name
        for key, entry in keyed(content.teams).items()
        if entry and entry.team and (name := _team_name(entry.team))
    }
    squads = (entry for squad in keyed(content.players).values() for entry in listed(squad))
    players = _people(entry.player for entry in squads if entry.player)
    if everyone := season.lookup(PLAYERS, _players):
        # Only this match's are taken, as a season's list has thousands.
        needed = {str(entry.player_id) for _, entry in selected}
        needed |= set(map(str, {getattr(event, "player_id", None) for event in content.events}))
        players = {key: everyone[key] for key in needed if key in everyone} | players
    for _, entry in selected:
        if shirt := _number(entry.shirt_number):
            key = str(entry.player_id)
            players[key] = players.get(key, Person())._replace(shirt=shirt)
    home = next((team for team, side in sides.items() if side.side == "home"), None)
    return Sheet(match, teams, players, home, stated.dateutc), report


def unescaped(name: str | None) -> str:
    """The public files escape their accents twice, so JSON decoding leaves one layer."""
    name = re.sub(
        r"\\u(?![dD][89a-fA-F])([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), name or ""
    )
    return name.replace("\N{SOFT HYPHEN}", "").strip()  # nobody could type a name that has one


def _score(sides: Mapping[str, TeamData]) -> dict[str, int]:
    """`score` is after 90 minutes, and `scoreET` is after 120, or 0."""
    return {
        team: max(goals, _number(side.score_et) or 0)
        for team, side in sides.items()
        if (goals := _number(side.score)) is not None
    }


def _changes(formations: Mapping[str, Formation], content: MatchFile[object]) -> tuple[Change, ...]:
    """The sheet says who replaced whom, and a file's `substitutions` give the second."""
    timed = list(_timed_changes(content))
    changes = []
    for team, formation in formations.items():
        for entry in listed(formation.substitutions):
            change = Change(team, id_of(entry.player_out), id_of(entry.player_in))
            twin = next((other for other in timed if _share_a_player(change, other)), change)
            off, on = change.off or twin.off, change.on or twin.on
            changes.append(Change(team, off, on, _number(entry.minute), twin.moment))
    changes += [one for one in timed if not any(_share_a_player(one, other) for other in changes)]
    return tuple(change for change in dict.fromkeys(changes) if change.off or change.on)


def _share_a_player(first: Change, second: Change) -> bool:
    return bool((first.off and first.off == second.off) or (first.on and first.on == second.on))


def _timed_changes(content: MatchFile[object]) -> Iterator[Change]:
    for team, periods in keyed(content.substitutions).items():
        for period, swaps in keyed(periods).items():
            for second, swap in keyed(swaps).items():
                if period in PERIODS and (time := _number(second)) is not None:
                    off, on = (
                        [id_of(entry.player_id) for entry in listed(entries)]
                        for entries in (swap.off, swap.on)
                    )
                    for pair in zip_longest(off, on):
                        yield Change(team, *pair, moment=(PERIODS[period], float(time)))


def _number(value: int | str | None) -> int | None:
    return int(text) if (text := str(value)).isdecimal() and len(text) < 6 else None


def _team_name(team: Team) -> str:
    return unescaped(team.name or team.official_name)


def _people(players: Iterable[Player]) -> dict[str, Person]:
    return {
        str(player.wy_id): Person(
            unescaped(player.short_name or f"{player.first_name or ''} {player.last_name or ''}")
            or None,
            position=_POSITIONS.get(player.role.code2 or "") if player.role else None,
        )
        for player in players
        if player.wy_id
    }


def _entries[T](file: SourceFile, shape: type[T]) -> list[T]:
    raw = read_json(file)
    return [
        record(entry, shape, f"{file.place}, entry {number}")
        for number, entry in enumerate(raw if isinstance(raw, list) else [raw], start=1)
        if entry
    ]


def _matches(file: SourceFile) -> dict[str, Match]:
    return {str(match.wy_id): match for match in _entries(file, Match)}


def _teams(file: SourceFile) -> dict[str, str]:
    return {str(team.wy_id): _team_name(team) for team in _entries(file, Team)}


def _players(file: SourceFile) -> dict[str, Person]:
    return _people(_entries(file, Player))
