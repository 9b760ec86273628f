"""Sportec, the German league's provider: events and positions, each with the match information."""

from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from math import isnan, nan
from typing import Any, NamedTuple

import pandas as pd
from defusedxml import ElementTree

from bayesfoot.data import limits
from bayesfoot.data.events.columns import AIMED_PASSES, SHOOT_OUT_PERIOD, USUAL_PITCH, Pitch
from bayesfoot.data.notices import refusal, tell
from bayesfoot.data.providers import records, rows
from bayesfoot.data.providers.datasets import qualifiers_of
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader
from bayesfoot.data.providers.frames import Frames, each_frame
from bayesfoot.data.providers.records import NOWHERE, Record
from bayesfoot.data.providers.rows import Person, Row, Sheet
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.text import counted

EVENTS = Feed(
    "Sportec events",
    ("PutDataRequest", "PutDataRequest.Event", "Event.EventTime"),
    telltale="Event.EventTime",
    match="Event.MatchId",
)
INFORMATION = Feed("Sportec match information", ("MatchInformation",), match="General.MatchId")
FRAMES = Feed("Sportec positions", ("FrameSet",), match="FrameSet.MatchId|MetaData.MatchId")

# German abbreviations, many with a last letter for left, centre or right. Wingers (LA, RA) are
# midfielders, as they are for the other providers.
_CODES = {
    "goalkeeper": "TW",
    "defender": "IV IVL IVZ IVR LV RV LIV RIV ZIV AV LAV RAV LIB",
    "midfielder": "DM DML DMZ DMR DLM DRM ZD ZDM LM RM ZM MZ ML MR HL HR "
    "OM OML OMZ OMR OLM ORM OHL OHR ZO ZOM LA RA",
    "forward": "ST STL STZ STR HST MS",
}
_POSITIONS = {code: role for role, codes in _CODES.items() for code in codes.lower().split()}
_SECTIONS = {"firsthalf": 1, "secondhalf": 2, "firsthalfextra": 3, "secondhalfextra": 4}
_FIRST_FRAMES, _FRAME_RATE = {1: 10_000, 2: 100_000, 3: 200_000, 4: 250_000}, 25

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
_KICK_OFFS, _AFTER_OUT = {"kickoff", "kickoffwhistle"}, {"throwin", "goalkick", "cornerkick"}
_STOPS = {
    "foul",
    "offside",
    "refereeball",
    "kickoff",
    "freekick",
    "penalty",
    "goalkick",
    "cornerkick",
}
_TOUCHES = {"play", "shotatgoal", "otherballaction", "ballclaiming", "owngoal"}
_CARDS = {"yellow": "yellow", "yellowred": "red", "red": "red"}
_KINDS = {"throw_in": "hand", "flat": "ground", "high": "high"}
_PLACE, _SOURCE = ("X-Position", "Y-Position"), ("X-Source-Position", "Y-Source-Position")
_LOOK_AHEAD = 6  # events
# The tags that kloppy replaces with its own words, for a type or for a shot's result.
_KLOPPY_TAGS = {"PASS": "play", "SHOT": "shotatgoal", "RECOVERY": "ballclaiming", "CARD": "caution"}
_KLOPPY_TAGS |= {"FOUL_COMMITTED": "foul", "GOAL": "successfulshot", "SAVED": "savedshot"}


class _Event(NamedTuple):
    """`record` has the attributes of all its `tags`, whose capitals have changed over the years."""

    record: Record
    tags: set[str]
    period: int = 0
    time: float = 0.0

    @property
    def moment(self) -> float:
        if isnan(moment := self.record.need("EventTime").moment("EventTime")):
            raise self.record.fault("`EventTime` isn't a date and a time")
        return moment


def _in_order(events: list[_Event], place: str) -> Iterator[_Event]:
    """An event's period follows from its time: the file ends with those added afterwards."""
    period, start, is_over, early, interval = 0, 0.0, True, 0, list[_Event]()
    no_kick_off = "the `KickOff` of the {} is missing, and so is its clock"
    for event in sorted(events, key=lambda event: (event.moment, not event.tags & _KICK_OFFS)):
        section, tags = _SECTIONS.get(event.record.word("GameSection"), 0), event.tags
        if not tags:
            raise event.record.fault("it holds no tag, such as `Play`, that says what happened")
        begins = section or period + is_over if tags & _KICK_OFFS else 0
        if is_over and "penalty" in tags and period in (2, 4):
            begins = SHOOT_OUT_PERIOD
        if begins > period:
            period, start, is_over = begins, event.moment, False
            yield from (change._replace(period=period) for change in interval)
            interval.clear()
        if "finalwhistle" in tags:
            if section > period:
                raise refusal(place, no_kick_off.format(event.record.text("GameSection")))
            is_over = True
        elif is_over and period and tags & {"substitution", "caution"}:
            interval.append(event)
        elif period:
            yield event._replace(period=period, time=event.moment - start)
        else:
            early += 1
    if not period:
        raise refusal(place, no_kick_off.format("firstHalf"))
    # Cards are still shown after the last whistle.
    yield from (event._replace(period=period, time=event.moment - start) for event in interval)
    if early:
        tell(f"{place}: left out {counted(early, 'event')} before the first kick-off.")


def _match_table(events: list[_Event], sheet: Sheet) -> pd.DataFrame:
    play, pitch = list(_in_order(events, sheet.place)), sheet.pitch or USUAL_PITCH
    sheet.date = play[0].record.text("EventTime")  # in local time
    # A smaller pitch may be logged on the usual grid, which the centre spot shows.
    spots = {event.record.point(*_PLACE) for event in play if "kickoff" in event.tags}
    grid = USUAL_PITCH if complex(*USUAL_PITCH) / 2 in spots else pitch
    table = sheet.table(row for number in range(len(play)) for row in _rows(play, number, sheet))
    for axis, size, logged in zip("xy", pitch, grid, strict=True):
        both = [axis, f"end_{axis}"]
        table[both] = ((table[both] / logged - 0.5) * size).round(2)
    rightwards = {one.period: one.record.text("TeamLeft") for one in play if one.record["TeamLeft"]}
    return rows.with_own_goals_turned(rows.facing_forward(table, rightwards))


def _rows(play: list[_Event], number: int, sheet: Sheet) -> Iterator[Row]:
    record, tags, period, time = play[number]
    event_type = rows.first_of(_TYPES, tags)
    row = Row(record.id, period, time, event_type, start=record.point(*_PLACE))

    def by(team_path: str, player_path: str) -> Row:
        player = record.text(player_path)
        team = record.text(team_path) or sheet.players.get(player or "", Person()).team
        return row._replace(team=sheet.add_team(team or record.need(team_path).id), player=player)

    if "tacklinggame" in tags:
        yield by("LoserTeam", "Loser").implied(_duel(record, "Loser", "Winner"), success=False)
        # The winner of a duel that ends in a foul is the player who was fouled.
        success, duel = record.word("WinnerResult") != "fouled", _duel(record, "Winner", "Loser")
        yield by("WinnerTeam", "Winner")._replace(type=duel, success=success)
    elif event_type == "whistle":
        yield row
    # A kick-off with no team is the whistle alone, with the kick logged next.
    elif event_type and (event_type != "kick_off" or record["Team"] or "play" in tags):
        row = by("TeamFouler", "Fouler") if "foul" in tags else by("Team", "Player|PlayerOut")
        if tags & _AFTER_OUT:
            # The ball was out when the restart was given, or else after the last event before it.
            before = play[max(number - 1, 0)]
            wait = play[number].moment - record.moment("DecisionTimestamp")
            since = before.time * (before.period == period) if isnan(wait) else time - max(wait, 0)
            other = sheet.opponent(row.team)
            yield Row(f"{row.event}-ball-out", period, max(since, 0), "out", other)
        yield _detailed(row, play, number, sheet)
        position = _POSITIONS.get(record.word("PlayingPosition"))
        yield Row(player=record.text("PlayerIn"), position=position)


def _detailed(row: Row, play: list[_Event], number: int, sheet: Sheet) -> Row:
    record, tags, *_ = play[number]
    goal, evaluation = row.type == "shot" and "successfulshot" in tags, record.word("Evaluation")
    successes = {"own_goal": False, "shot": goal or "savedshot" in tags}
    if row.type in AIMED_PASSES and evaluation:
        successes[row.type] = evaluation.startswith("successful")
    # A failed pass's `Recipient` may be the opponent who got it.
    recipient = record.text("PlayerIn|Recipient")
    is_theirs = sheet.players.get(recipient or "", Person()).team not in (None, row.team)
    is_cleared = row.type == "touch" and record.word("DefensiveClearance") == "true"
    return row._replace(
        type="clearance" if is_cleared else row.type,
        success=successes.get(row.type or ""),
        goal=goal,
        end=_end(play, number),
        recipient=None if is_theirs else recipient,
        kind=rows.first_of(_KINDS, (row.type, record.word("Height"))),
        card=record.choice("CardColor", _CARDS) if row.type == "card" else None,
        body_part=rows.body_part_of(record.text("TypeOfShot")),
        set_piece=rows.direct_kick_of(" ".join(tags)),
        xg=record.number("xG"),
    )


def _end(play: list[_Event], number: int) -> complex:
    """The next touch's source, which is where its player got the ball, or else the duel."""
    kick, duel = play[number], None
    for record, tags, period, _ in play[number + 1 : number + 1 + _LOOK_AHEAD]:
        if period != kick.period or tags & _STOPS:
            break
        if "tacklinggame" in tags:
            duel = duel or record
        elif tags & _TOUCHES:
            is_theirs = not duel or record.text("Player") == kick.record.text("Recipient")
            has_source = is_theirs and record[_SOURCE[0]]
            return record.point(*_SOURCE) if has_source else (duel or record).point(*_PLACE)
    return duel.point(*_PLACE) if duel else NOWHERE


def _duel(record: Record, side: str, other: str) -> str:
    if record.need("Type").word("Type") == "air":
        return "aerial"
    role = record.word(f"{side}Role")
    if role != "withballcontrol" and (role or record.word(f"{other}Role") != "withoutballcontrol"):
        return "tackle"
    took_on = record.word("WinnerResult") == "dribbledaround" or record["DribbleEvaluation"]
    return "dribble" if took_on else "loose_ball"


def _sheet(delivery: Delivery) -> Sheet:
    sheet, root = delivery.sheet(), delivery.record(INFORMATION)
    information = next(root.within("MatchInformation"), root)
    sheet.pitch = information.pitch("Environment.PitchX", "Environment.PitchY")
    sheet.home = information.text("General.HomeTeamId")
    for team in information.within("Team"):
        general = f"General.{team.word('Role').title()}Team"
        name = team.text("TeamName") or information.text(f"{general}Name")
        key = information.text(f"{general}Id") or team.need("TeamId").text("TeamId")
        sheet.add_team(key, name)
        sheet.home = key if team.word("Role") == "home" else sheet.home
        for one in team.within("Player"):
            name = one.text("Shortname") or one.joined("FirstName", "LastName")
            role = _POSITIONS.get(one.word("PlayingPosition"))
            sheet.add_player(one.text("PersonId"), name, one.text("ShirtNumber"), role, key)
    return sheet


def read_events(delivery: Delivery) -> pd.DataFrame:
    events = {}  # a later one with the same id corrects the earlier, or deletes it
    for number, element in enumerate(records.read_xml(delivery.file).iter("Event"), start=1):
        # A `BlockedShot`'s `Player` is the blocker.
        parts = [part for part in element.iter() if part.tag != "BlockedShot"]
        fields = {name: value for part in parts[::-1] for name, value in part.items() if value}
        key = fields.get("EventId", str(number))
        tags = {part.tag.lower() for part in element.iter() if part is not element}
        events[key] = _Event(Record(fields, f"{delivery.place}, event {key}", id=key), tags)
    kept = [event for event in events.values() if "delete" not in event.tags]
    return _match_table(kept, _sheet(delivery))


def from_dataset(dataset: Any, sheet: Sheet) -> pd.DataFrame:
    """kloppy flattens an event's tags into one, and keeps their names only in its own terms."""
    events = [
        _Event(Record({"EventTime": moment, "GameSection": section}, sheet.place), {tag})
        for one, section in zip(dataset.metadata.periods, _SECTIONS, strict=False)
        for tag, moment in (
            ("kickoffwhistle", one.start_timestamp),
            ("finalwhistle", one.end_timestamp),
        )
        if moment
    ]
    for event in (event for event in dataset.events if event.raw_event):
        raw, result = event.raw_event, getattr(event.result, "name", "")
        tags = {_KLOPPY_TAGS.get(event.event_type.name, event.event_name), *qualifiers_of(event)}
        tags |= {_KLOPPY_TAGS.get(result, result)} if "shotatgoal" in tags else set()
        tags |= {"cross"} if "play" in tags and "Side" in raw else set()
        record = Record(raw, f"{sheet.place}, event {raw['EventId']}", id=raw["EventId"])
        events.append(_Event(record, {tag.lower().replace("_", "") for tag in tags}))
    return _match_table(events, sheet)


def read_frames(delivery: Delivery, pitch: Pitch | None) -> Tracking:
    """The file has a set of frames for each player, and for the ball, in each period."""
    frames, balls, seen = Frames(sheet := _sheet(delivery)), {}, defaultdict(list)
    if len({person.team for person in sheet.players.values()}) != 2:
        raise delivery.record(INFORMATION).fault("it must list two teams with their `Players`")
    content = BytesIO(delivery.file.read(limits.FRAMES_MEGABYTES).lstrip())
    try:
        for _, element in ElementTree.iterparse(content):
            if element.tag == "PitchSize":
                sheet.pitch = sheet.pitch or Record(element.attrib, delivery.place).pitch("X", "Y")
            if element.tag != "FrameSet":
                continue
            period = _SECTIONS.get(element.get("GameSection", "").lower(), 0)
            person = sheet.players.get(element.get("PersonId"), Person())
            with each_frame(delivery.place, "frame number", element.iter("Frame")) as own:
                for frame in (one.attrib for one in own if period):
                    when = period, int(frame["N"])
                    place = [float(frame.get(axis, nan)) for axis in "XYZ"]
                    if element.get("TeamId", "").upper() == "BALL":
                        balls[when] = place, frame.get("BallStatus") != "0"
                    seen[when].append((place, person.team, person.id))
            element.clear()
    except ElementTree.ParseError as error:
        raise records.unparsed_xml(delivery.place, error) from error
    for (period, number), (ball, in_play) in sorted(balls.items()):
        frames.begin(period, (number - _FIRST_FRAMES[period]) / _FRAME_RATE, ball, in_play)
        for sighting in seen[period, number]:
            frames.see(*sighting)
    return frames.tracking(pitch)


READERS = [
    Reader("events", EVENTS, read_events, (INFORMATION,)),
    Reader("tracking", FRAMES, read_frames, (INFORMATION,)),
]
