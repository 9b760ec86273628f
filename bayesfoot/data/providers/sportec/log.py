"""Sportec's log of a match: each event's nested tags as one record, and its period and time."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from msgspec import field

from bayesfoot.data.events.columns import SHOOT_OUT_PERIOD
from bayesfoot.data.notices import tell
from bayesfoot.data.providers.common.kloppy_events import qualifiers_of
from bayesfoot.data.providers.common.markup import attributes
from bayesfoot.data.providers.common.records import Record, epoch_seconds, event_records
from bayesfoot.errors import InputError
from bayesfoot.text import counted, printable

_SECTIONS = {"firsthalf": 1, "secondhalf": 2, "firsthalfextra": 3, "secondhalfextra": 4}
_KICK_OFFS = {"kickoff", "kickoffwhistle"}
# The tags that kloppy replaces with its own words.
_KLOPPY_TAGS = {
    "PASS": "play",
    "SHOT": "shotatgoal",
    "RECOVERY": "ballclaiming",
    "SUBSTITUTION": "substitution",
    "CARD": "caution",
    "FOUL_COMMITTED": "foul",
}
_KLOPPY_SHOTS = {"GOAL": "successfulshot", "SAVED": "savedshot", "OWN_GOAL": "owngoal"}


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
        for tag, moment in (
            ("kickoffwhistle", period.start_timestamp),
            ("finalwhistle", period.end_timestamp),
        ):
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
            raise InputError(printable(f"{place}, event {event.event_id}: {cause}."))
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
