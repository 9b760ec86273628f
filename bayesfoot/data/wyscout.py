"""Wyscout v2 events in the event table's terms. docs/providers.md has the mapping."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from math import nan

import pandas as pd

from bayesfoot.data.sources import SourceFile
from bayesfoot.data.wyscout_files import Event, MatchFile, Player, Team, decode
from bayesfoot.errors import InputError

PERIODS = {"1H": 1, "2H": 2, "E1": 3, "E2": 4, "1E": 3, "2E": 4, "P": 5}
POSITIONS = {"GK": "goalkeeper", "DF": "defender", "MD": "midfielder", "FW": "forward"}
NOBODY = 0

SUB_EVENTS = {
    "aerial": [10],
    "dribble": [11, 70],  # ground attacking duel, acceleration
    "tackle": [12],  # ground defending duel
    "loose_ball": [13],
    "foul": [20, 21, 22, 23, 24, 25, 26, 27],
    "corner": [30],
    "free_kick": [31, 32],
    "goal_kick": [34],
    "throw_in": [36],
    "keeper_off_line": [40],
    "out": [50],
    "whistle": [51],
    "offside": [60],
    "clearance": [71],
    "touch": [72],
    "cross": [80],
    "pass": [81, 82, 83, 84, 85, 86],  # hand, head, high, launch, simple, smart
    "save": [90, 91],
    "shot": [33, 35, 100],  # direct free kick, penalty, open play
}
TYPES = {code: event_type for event_type, codes in SUB_EVENTS.items() for code in codes}
DUELS = {10, 11, 12, 13}
OFFSIDE_EVENT, OFFSIDE_SUB_EVENT = 6, 60

GOAL, OWN_GOAL, WON, MISSED_BALL, INTERCEPTION = 101, 102, 703, 1302, 1401
ACCURATE, INACCURATE = 1801, 1802

_COLUMNS = ["event", "period", "time", "team", "player", "type", "success", "goal", "x", "y"]


@dataclass
class WyscoutMatches:
    """The matches, teams and players met so far. Names may come before or after the events."""

    matches: dict[int, pd.DataFrame] = field(default_factory=dict)
    places: dict[int, str] = field(default_factory=dict)
    teams: dict[int, Team] = field(default_factory=dict)
    players: dict[int, Player] = field(default_factory=dict)

    def add_events(self, file: SourceFile) -> None:
        """A match with its names, or the publisher's array of a whole league."""
        content = decode(file, MatchFile | list[Event])
        if isinstance(content, list):
            content = MatchFile(events=content)
        self._add_events(content.events, file.place)
        squads = chain.from_iterable(content.players.values())
        self._add_names(
            teams=[entry.team for entry in content.teams.values() if entry and entry.team],
            players=[entry.player for entry in squads if entry and entry.player],
        )

    def add_teams(self, file: SourceFile) -> None:
        self._add_names(teams=decode(file, list[Team]))

    def add_players(self, file: SourceFile) -> None:
        self._add_names(players=decode(file, list[Player]))

    def _add_names(self, teams: Sequence[Team] = (), players: Sequence[Player] = ()) -> None:
        self.teams |= {team.wy_id: team for team in teams}
        self.players |= {player.wy_id: player for player in players}

    def _add_events(self, events: list[Event], place: str) -> None:
        if not events:
            raise InputError(f"{place}: the file holds no events.")
        by_match = defaultdict(list)
        for event in events:
            by_match[event.match_id].append(event)
        for match, its_events in by_match.items():
            table = match_table(its_events, f"{place}, match {match}")
            if match not in self.matches:
                self.matches[match], self.places[match] = table, place
            elif not _same_events(self.matches[match], table):
                raise InputError(
                    f"{place}: match {match} is also in {self.places[match]}, "
                    "and the copies differ. Give only one of them."
                )

    @property
    def lacks_names(self) -> bool:
        playing = {team for table in self.matches.values() for team in table["team"].unique()}
        return not self.players or not playing <= self.teams.keys()

    def table(self) -> pd.DataFrame:
        events = pd.concat(self.matches, names=["match", None]).reset_index("match")
        teams = {key: unescaped(team.name) for key, team in self.teams.items()}
        players = {key: unescaped(player.short_name) for key, player in self.players.items()}
        roles = {key: player.role.code2 for key, player in self.players.items() if player.role}
        return events.reset_index(drop=True).assign(
            team_id=lambda table: table["team"],
            player_id=lambda table: table["player"].astype("str").mask(table["player"] == NOBODY),
            position=lambda table: table["player"].map(roles).map(POSITIONS),
            team=lambda table: table["team"].map(teams),
            player=lambda table: table["player"].map(players),
        )


def match_table(events: list[Event], place: str) -> pd.DataFrame:
    """One match's events, with ids for `team` and `player`."""
    teams = {event.team_id for event in events}
    if len(teams) != 2:
        raise InputError(f"{place}: a match needs two teams, but the events name {sorted(teams)}.")
    # Nobody does the same thing twice in one instant. Where Wyscout says so, the first entry is a
    # draft that goes nowhere, and the last has the true outcome.
    rows = {}
    for event in events:
        code = _sub_event(event, place)
        event_type, success, goal = _meaning(code, *[tag.id for tag in event.tags])
        moment = (PERIODS[event.match_period], event.event_sec, event.team_id, event.player_id)
        rows[moment, code] = (event.id, *moment, event_type, success, goal, *_metres(event, code))
    return pd.DataFrame(list(rows.values()), columns=_COLUMNS).astype({"success": "boolean"})


def _same_events(first: pd.DataFrame, second: pd.DataFrame) -> bool:
    first, second = (table.sort_values("event", ignore_index=True) for table in (first, second))
    return first.equals(second)


def _sub_event(event: Event, place: str) -> int:
    code = event.sub_event_id or event.sub_event_name
    if isinstance(code, int) and code in TYPES:
        return code
    if (event.event_id or event.event_name) == OFFSIDE_EVENT:
        return OFFSIDE_SUB_EVENT
    raise InputError(f"{place}, event {event.id}: {code!r} isn't a Wyscout v2 `subEventId`.")


@lru_cache(maxsize=4096)
def _meaning(code: int, *tags: int) -> tuple[str, bool | None, bool]:
    """An event's type, whether it succeeded, and whether its team scored by it."""
    event_type = TYPES[code]
    if OWN_GOAL in tags:
        return "own_goal", False, False
    if event_type == "save" and GOAL in tags:
        return "goal_conceded", False, False
    if event_type == "touch" and MISSED_BALL in tags:
        return "bad_touch", False, False
    if event_type == "touch" and INTERCEPTION in tags:
        return "interception", True, False
    if code in DUELS:
        # A drawn duel is tagged accurate for both sides, but only one can have won it.
        return event_type, WON in tags, False
    success = True if ACCURATE in tags else False if INACCURATE in tags else None
    return event_type, success, GOAL in tags


def _metres(event: Event, code: int) -> tuple[float, float]:
    if not event.positions:
        return nan, nan
    start = event.positions[0]
    # Goal kicks and saves have no recorded place, and are put at one of two corner flags.
    if (start.x, start.y) in ((0, 0), (100, 100)) and TYPES[code] != "corner":
        return nan, nan
    return start.metres


def unescaped(name: str) -> str:
    """The public files escape their accents twice, so JSON decoding leaves one layer."""
    return re.sub(
        r"\\u(?![dD][89a-fA-F])([0-9a-fA-F]{4})", lambda escape: chr(int(escape[1], 16)), name
    ).strip()
