"""Sportec, the German league's provider: events and positions, each with the match information."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from io import BytesIO
from math import nan
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import pandas as pd
from defusedxml import ElementTree
from msgspec import field

from bayesfoot.data import limits
from bayesfoot.data.events.columns import (
    AIMED_PASSES,
    PITCH_LENGTH,
    PITCH_WIDTH,
    SHOOT_OUT_PERIOD,
    USUAL_PITCH,
    Pitch,
)
from bayesfoot.data.notices import refusal, tell
from bayesfoot.data.providers.feeds import Delivery, Feed, KloppyEvents, Provider, Reader
from bayesfoot.data.providers.frames import Frames, Tracked
from bayesfoot.data.providers.kloppy_events import qualifiers_of
from bayesfoot.data.providers.records import (
    XML_ERRORS,
    Record,
    attributes,
    epoch_seconds,
    event_records,
    missing,
    positive,
    read_xml,
    unparsed_xml,
)
from bayesfoot.data.providers.rows import (
    Person,
    Row,
    Sheet,
    event_table,
    facing_forward,
    first_of,
    full_name,
    merged,
    small_number,
    with_own_goals_turned,
)
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError
from bayesfoot.text import counted

# German abbreviations, many with a last letter for left, centre or right. Wingers (LA, RA) are
# midfielders, as they are for the other providers.
_CODES = {
    "goalkeeper": "TW",
    "defender": "IV IVL IVZ IVR LV RV LIV RIV ZIV AV LAV RAV LIB",
    "midfielder": "DM DML DMZ DMR DLM DRM ZD ZDM LM RM ZM MZ ML MR HL HR "
    "OM OML OMZ OMR OLM ORM OHL OHR ZO ZOM LA RA",
    "forward": "ST STL STZ STR HST MS",
}
_POSITIONS = {code: position for position, codes in _CODES.items() for code in codes.split()}


_SECTIONS = {"firsthalf": 1, "secondhalf": 2, "firsthalfextra": 3, "secondhalfextra": 4}
_FIRST_FRAMES, _FRAME_RATE = {1: 10_000, 2: 100_000, 3: 200_000, 4: 250_000}, 25
_KICK_OFFS = {"kickoff", "kickoffwhistle"}
# The tags that kloppy replaces with its own words.
_KLOPPY_TAGS = {
    "PASS": "play",
    "SHOT": "shotatgoal",
    "RECOVERY": "ballclaiming",
    "CARD": "caution",
    "FOUL_COMMITTED": "foul",
}
_KLOPPY_SHOTS = {"GOAL": "successfulshot", "SAVED": "savedshot", "OWN_GOAL": "owngoal"}

_TYPES = {  # of an event's tags, the first here applies
    "owngoal": "own_goal",
    "shotatgoal": "shot",
    "faultexecution": "foul",
    "fairplay": None,
    "throwin": "throw_in",
    "goalkick": "goal_kick",
    "cornerkick": "corner",
    "kickoff": "kick_off",
    "freekick": "free_kick",
    "penalty": "free_kick",  # one that is passed
    "cross": "cross",
    "play": "pass",
    "ballclaiming": "recovery",
    "otherballaction": "touch",
    "foul": "foul",
    "offside": "offside",
    "refereeball": "whistle",
    "caution": "card",
    "substitution": "substitution",
}
_AFTER_OUT = {"throwin", "goalkick", "cornerkick"}
_STOPS = {"foul", "offside", "refereeball", "kickoff", "freekick", "penalty", "goalkick"}
_TOUCHES = {"play", "shotatgoal", "otherballaction", "ballclaiming", "owngoal"}
_CARDS = {"yellow": "yellow", "yellowred": "red", "red": "red"}
_HEIGHTS = {"flat": "ground", "high": "high"}
_LOOK_AHEAD = 6  # events

EVENTS = Feed(
    "Sportec events",
    ("PutDataRequest", "PutDataRequest.Event", "Event.EventTime"),
    telltale="Event.EventTime",
    match="Event.MatchId",
)
INFORMATION = Feed("Sportec match information", ("MatchInformation",), match="General.MatchId")
FRAMES = Feed("Sportec positions", ("FrameSet",), match="FrameSet.MatchId|MetaData.MatchId")


class Information(NamedTuple):
    sheet: Sheet
    team_of: dict[str, str]
    pitch: Pitch | None


def read_information(file: SourceFile, match: str) -> Information:
    root = read_xml(file)
    general, ground = attributes(root.find(".//General")), attributes(root.find(".//Environment"))
    teams = {
        general[f"{role}TeamId"]: general[f"{role}TeamName"]
        for role in ("Home", "Guest")
        if general.keys() >= {f"{role}TeamId", f"{role}TeamName"}
    }
    home, players, team_of = general.get("HomeTeamId"), {}, {}
    for element in root.iter("Team"):
        team = attributes(element)
        role = team.get("Role", "").title()
        if key := team.get("TeamId") or general.get(f"{role}TeamId"):
            teams[key] = team.get("TeamName") or teams.get(key, key)
            home = key if role == "Home" else home
            for player in map(attributes, element.iter("Player")):
                if person := player.get("PersonId"):
                    players[person], team_of[person] = _person(player), key
    pitch = pitch_size(ground.get("PitchX"), ground.get("PitchY"))
    return Information(Sheet(match, teams, players, home), team_of, pitch)


def pitch_size(length: str | None, width: str | None) -> Pitch | None:
    along, across = positive(length), positive(width)
    return (along, across) if along and across and max(along, across) < 200 else None


def _person(player: dict[str, str]) -> Person:
    name = player.get("Shortname") or full_name(player.get("FirstName"), player.get("LastName"))
    position = _POSITIONS.get(player.get("PlayingPosition", "").upper())
    return Person(name, small_number(player.get("ShirtNumber")), position)


class Event(Record, rename="pascal"):
    """`tags` are in lower case, since their capitals have changed over the years."""

    tags: frozenset[str]
    event_time: datetime
    event_id: str | None = None
    x: float | None = field(default=None, name="X-Position")
    y: float | None = field(default=None, name="Y-Position")
    source_x: float | None = field(default=None, name="X-Source-Position")
    source_y: float | None = field(default=None, name="Y-Source-Position")
    game_section: str = ""
    team_left: str | None = None
    decision_timestamp: datetime | None = None
    team: str | None = None
    player: str | None = None
    recipient: str | None = None
    evaluation: str | None = None
    type_of_shot: str | None = None
    xg: float | None = field(default=None, name="xG")
    height: str = ""
    defensive_clearance: str = ""
    type: str | None = None
    winner: str | None = None
    winner_team: str | None = None
    winner_role: str | None = None
    winner_result: str | None = None
    loser: str | None = None
    loser_team: str | None = None
    loser_role: str | None = None
    dribble_evaluation: str | None = None
    fouler: str | None = None
    team_fouler: str | None = None
    card_color: str | None = None
    player_out: str | None = None
    player_in: str | None = None
    playing_position: str = ""


class Timed(NamedTuple):
    period: int
    time: float
    event: Event


def from_xml(root: Element, place: str) -> list[Event]:
    """A later event with the same id corrects the earlier, or deletes it."""
    raws = {}
    for number, element in enumerate(root.iter("Event"), start=1):
        raw: dict[str, Any] = {"EventId": str(number)}
        for part in reversed(list(element.iter())):
            if part.tag != "BlockedShot":  # whose `Player` is the blocker
                raw |= attributes(part)
        raw["Tags"] = {part.tag.lower() for part in element.iter() if part is not element}
        raws[raw["EventId"]] = raw
    kept = (raw for raw in raws.values() if "delete" not in raw["Tags"])
    return event_records(kept, Event, place, "EventId")


def from_kloppy(dataset: Any, place: str) -> list[Event]:
    """kloppy flattens an event's tags into one, and keeps their names only in its own terms."""
    raws: list[Mapping[str, Any]] = []
    for period, section in zip(dataset.metadata.periods, _SECTIONS, strict=False):
        whistles = {"kickoffwhistle": period.start_timestamp, "finalwhistle": period.end_timestamp}
        for tag, moment in whistles.items():
            if moment:
                raws.append({"Tags": {tag}, "EventTime": moment, "GameSection": section})
    for event in dataset.events:
        if raw := event.raw_event:
            tags = {_KLOPPY_TAGS.get(event.event_type.name, event.event_name.lower())}
            tags |= qualifiers_of(event)
            if "shotatgoal" in tags and event.result:
                tags.add(_KLOPPY_SHOTS.get(event.result.name, "othershot"))
            if "play" in tags and "Side" in raw:
                tags.add("cross")
            raws.append({**raw, "Tags": {tag.lower().replace("_", "") for tag in tags}})
    return event_records(raws, Event, place, "EventId")


def in_order(events: Iterable[Event], place: str) -> Iterator[Timed]:
    """An event's period follows from its time: the file ends with those added afterwards."""
    period, start, over, early = 0, 0.0, True, 0
    interval: list[Event] = []
    for event in sorted(
        events, key=lambda e: (epoch_seconds(e.event_time), not e.tags & _KICK_OFFS)
    ):
        moment, section = epoch_seconds(event.event_time), _SECTIONS.get(event.game_section.lower())
        if not event.tags:
            cause = "it holds no tag, such as `Play`, that says what happened"
            raise refusal(f"{place}, event {event.event_id}", cause)
        begins = section or (period + 1 if over else period) if event.tags & _KICK_OFFS else 0
        if over and period and "penalty" in event.tags and period % 2 == 0:
            begins = SHOOT_OUT_PERIOD
        if begins > period:
            period, start, over = begins, moment, False
            yield from (Timed(period, 0.0, change) for change in interval)
            interval.clear()
        if "finalwhistle" in event.tags:
            if (section or 0) > period:
                raise _no_kick_off(place, event.game_section)
            over = True
        elif over and event.tags & {"substitution", "caution"} and period:
            interval.append(event)
        elif period:
            yield Timed(period, moment - start, event)
        else:
            early += 1
    if not period:
        raise _no_kick_off(place, "firstHalf")
    # Cards are still shown after the last whistle.
    yield from (Timed(period, epoch_seconds(e.event_time) - start, e) for e in interval)
    if early:
        tell(f"{place}: left out {counted(early, 'event')} before the first kick-off.")


def _no_kick_off(place: str, section: str) -> InputError:
    return InputError(f"{place}: the `KickOff` of the {section} is missing, and so is its clock.")


def match_table(events: Sequence[Event], information: Information, place: str) -> pd.DataFrame:
    play = list(in_order(events, place))
    reader = _Reader(play, information, place)
    substitutes = {
        event.player_in: Person(position=_POSITIONS.get(event.playing_position.upper()))
        for event in events
        if event.player_in
    }
    sheet = information.sheet
    sheet = sheet._replace(
        players=merged(substitutes, sheet.players),
        date=str(play[0].event.event_time) if play else None,  # in local time
    )
    rows = (row for number in range(len(play)) for row in reader.rows(number))
    rightwards = {period: event.team_left for period, _, event in play if event.team_left}
    return with_own_goals_turned(facing_forward(event_table(rows, sheet, place), rightwards))


def from_dataset(loaded: KloppyEvents) -> pd.DataFrame:
    dataset, sheet, pitch, place = loaded
    team_of = {p.player_id: team.team_id for team in dataset.metadata.teams for p in team.players}
    return match_table(from_kloppy(dataset, place), Information(sheet, team_of, pitch), place)


class _Reader:
    def __init__(self, play: list[Timed], information: Information, place: str) -> None:
        self.play, self.information, self.place = play, information, place
        self.pitch = information.pitch or USUAL_PITCH
        # A smaller pitch may be logged on the usual grid, which the centre spot shows.
        spots = {(event.x, event.y) for *_, event in play if "kickoff" in event.tags}
        is_usual = (PITCH_LENGTH / 2, PITCH_WIDTH / 2) in spots
        self.grid = USUAL_PITCH if is_usual else self.pitch

    def rows(self, number: int) -> Iterator[Row]:
        period, time, event = self.play[number]
        event_type = first_of(_TYPES, event.tags)
        x, y = self._metres(event.x, event.y)
        row = Row(str(event.event_id), period, time, event_type, None, x=x, y=y)
        if "tacklinggame" in event.tags:
            yield from self._duel(row, event)
        elif event_type == "whistle":
            yield row
        elif event_type == "kick_off" and not (event.team or "play" in event.tags):
            return  # the whistle alone, with the kick logged next
        elif event_type:
            row = self._detailed(row, number)
            if event.tags & _AFTER_OUT:
                yield self._out(row, number)
            yield row

    def _detailed(self, row: Row, number: int) -> Row:
        event = self.play[number].event
        if "foul" in event.tags:
            return self._by(row, event.team_fouler, event.fouler, "TeamFouler")
        row = self._by(row, event.team, event.player or event.player_out, "Team")
        if row.type == "substitution":
            return row._replace(recipient_id=event.player_in, x=nan, y=nan)
        if row.type == "card":
            if (card := _CARDS.get((event.card_color or "").lower())) is None:
                raise missing(self.place, row.event, "CardColor")
            return row._replace(card=card, x=nan, y=nan)
        if row.type == "own_goal":
            return row._replace(success=False)
        if row.type == "shot":
            row = row.shot(event.type_of_shot, " ".join(event.tags), event.xg)
            goal = "successfulshot" in event.tags
            return row._replace(success=goal or "savedshot" in event.tags, goal=goal)
        if row.type == "touch" and event.defensive_clearance == "true":
            row = row._replace(type="clearance")
        elif row.type in AIMED_PASSES:
            row = self._passed(row, event)
        else:
            return row
        end_x, end_y = self._end(number)
        return row._replace(end_x=end_x, end_y=end_y)

    def _passed(self, row: Row, event: Event) -> Row:
        # A failed pass's `Recipient` may be the opponent who got it.
        team = self.information.team_of.get(event.recipient or "", row.team_id)
        return row._replace(
            success=event.evaluation.startswith("successful") if event.evaluation else None,
            recipient_id=event.recipient if team == row.team_id else None,
            kind="hand" if row.type == "throw_in" else _HEIGHTS.get(event.height),
        )

    def _end(self, number: int) -> tuple[float, float]:
        """The next touch's source, which is where its player got the ball, or else the duel."""
        period, _, kick = self.play[number]
        duel = None
        for later, _, event in self.play[number + 1 : number + 1 + _LOOK_AHEAD]:
            if later != period or event.tags & {*_STOPS, "cornerkick"}:
                break
            if "tacklinggame" in event.tags:
                duel = duel or event
            elif event.tags & _TOUCHES:
                if event.source_x is not None and (not duel or event.player == kick.recipient):
                    return self._metres(event.source_x, event.source_y)
                duel = duel or event
                break
        return self._metres(duel.x, duel.y) if duel else (nan, nan)

    def _out(self, restart: Row, number: int) -> Row:
        """The ball was out when the restart was given, or else after the last event before it."""
        event, before = self.play[number].event, self.play[max(number - 1, 0)]
        time = before.time if before.period == restart.period else 0.0
        if event.decision_timestamp:
            wait = epoch_seconds(event.event_time) - epoch_seconds(event.decision_timestamp)
            time = min(max(restart.time - wait, 0.0), restart.time)
        others = (team for team in self.information.sheet.teams if team != restart.team_id)
        return Row(f"{restart.event}-ball-out", restart.period, time, "out", next(others, None))

    def _duel(self, row: Row, event: Event) -> Iterator[Row]:
        if event.type is None:
            raise missing(self.place, row.event, "Type")
        took_on = event.winner_result == "dribbledAround" or event.dribble_evaluation is not None
        winner_had_ball = _had_ball(event.winner_role, event.loser_role)
        loser_had_ball = _had_ball(event.loser_role, event.winner_role)

        def duel(had_ball: bool) -> str:
            if event.type == "air":
                return "aerial"
            return ("dribble" if took_on else "loose_ball") if had_ball else "tackle"

        loser = self._by(row, event.loser_team, event.loser, "LoserTeam")
        yield loser.implied(duel(loser_had_ball), success=False)
        winner = self._by(row, event.winner_team, event.winner, "WinnerTeam")
        # The winner of a duel that ends in a foul is the player who was fouled.
        yield winner._replace(type=duel(winner_had_ball), success=event.winner_result != "fouled")

    def _by(self, row: Row, team: str | None, player: str | None, field: str) -> Row:
        if not (team := team or self.information.team_of.get(player or "")):
            raise missing(self.place, row.event, field)
        return row._replace(team_id=team, player_id=player)

    def _metres(self, x: float | None, y: float | None) -> tuple[float, float]:
        if x is None or y is None:
            return nan, nan
        return (x / self.grid[0] - 0.5) * self.pitch[0], (y / self.grid[1] - 0.5) * self.pitch[1]


def _had_ball(role: str | None, opponents_role: str | None) -> bool:
    return role == "withBallControl" if role else opponents_role == "withoutBallControl"


def read_events(delivery: Delivery) -> pd.DataFrame:
    events = from_xml(read_xml(delivery.file), delivery.place)
    information = read_information(delivery.need(INFORMATION), delivery.match)
    logged = {team: team for e in events for team in (e.team, e.winner_team, e.loser_team) if team}
    sheet = information.sheet._replace(teams=logged | information.sheet.teams)
    return match_table(events, information._replace(sheet=sheet), delivery.place)


def read_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    """The file has a set of frames for each player, and for the ball, in each period."""
    sheet, team_of, stated = read_information(file := delivery.need(INFORMATION), delivery.match)
    if len(set(team_of.values())) != 2:
        raise refusal(file.place, "it must list two teams, each with its `Players`")
    names = sheet.teams if len(set(sheet.teams.values())) > 1 else {}
    people = {
        key: Tracked(key, names.get(team, team), *sheet.players[key])
        for key, team in team_of.items()
    }
    balls: dict[Any, tuple[list[float], bool]] = {}
    seen = defaultdict(list)
    content = BytesIO(delivery.file.read(limits.FRAMES_MEGABYTES).lstrip())
    try:
        for _, element in ElementTree.iterparse(content):
            if element.tag == "PitchSize":
                stated = stated or pitch_size(element.get("X"), element.get("Y"))
            if element.tag != "FrameSet":
                continue
            period = _SECTIONS.get(element.get("GameSection", "").lower())
            person = people.get(element.get("PersonId"))
            for frame in (one.attrib for one in element.iter("Frame") if period):
                when = period, int(frame["N"])
                place = [float(frame.get(axis, nan)) for axis in "XYZ"]
                if element.get("TeamId", "").upper() == "BALL":
                    balls[when] = place, frame.get("BallStatus") != "0"
                elif person:
                    seen[when].append((person, place))
            element.clear()
    except XML_ERRORS as error:
        raise unparsed_xml(delivery.place, error) from error
    frames = Frames()
    for (period, number), (ball, in_play) in sorted(balls.items()):
        frames.begin(period, (number - _FIRST_FRAMES[period]) / _FRAME_RATE, ball, in_play)
        for person, place in seen[period, number]:
            frames.see(person, place)
    return frames.tracking(delivery.match, delivery.place, stated or pitch)


PROVIDER = Provider(
    "sportec",
    events=(Reader(EVENTS, read_events, (INFORMATION,)),),
    tracking=(Reader(FRAMES, read_frames, (INFORMATION,)),),
    from_dataset=from_dataset,
)
