"""StatsBomb: events, with their line-ups, list of matches and 360 frames if those are at hand."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, pairwise
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import KICK_OFF_SECONDS, USUAL_PITCH
from bayesfoot.data.notices import refusal, tell
from bayesfoot.data.providers import feeds, rows
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader, Standing
from bayesfoot.data.providers.records import Record, read_record
from bayesfoot.data.providers.rows import Meaning, Row, Sheet, position_of
from bayesfoot.data.tables.formats import is_table
from bayesfoot.errors import InputError

EVENTS = Feed(
    "StatsBomb events",
    ("possession_team|play_pattern", "type.name", "timestamp"),
    columns=(
        *("type|type.name", "team|team.name", "period", "timestamp|minute"),
        "location|location.x|location.0|possession_team|play_pattern|pass_outcome|pass_type"
        "|pass.outcome.name",
    ),
    telltale="play_pattern.name",
    teams="team.id",
)
LINEUPS = Feed(
    "StatsBomb line-ups",
    ("lineup.player_id|lineup.player_name", "team_id|team_name"),
    teams="team_id",
)
MATCHES = Feed(
    "StatsBomb lists of matches", ("match_id", "match_date|home_team.home_team_id"), scope="season"
)
FRAMES = Feed(
    "StatsBomb 360 frames",
    ("event_uuid|$.actor", "freeze_frame|$.teammate"),
    columns=("id|event_uuid", "teammate|freeze_frame|freeze_frame.0.teammate"),
    holds_freeze_frames=True,
)
UNUSED = [Feed("StatsBomb's list of competitions", ("$.competition_id", "$.season_id"))]

_DETAILS = {"50/50": "50_50", "goal keeper": "goalkeeper"}  # the others' are under their own names
_IDLE = ("carry", "ball receipt*", "ball receipt", "pressure")
_CARDS = {"yellow card": "yellow", "second yellow": "red", "red card": "red"}
_PLAIN: dict[str, Meaning] = {
    **{name: (name, None) for name in ("block", "clearance", "offside", "substitution")},
    "miscontrol": ("bad_touch", None),
    "own goal against": ("own_goal", False),  # `Own Goal For` is the same goal
    "referee ball-drop": ("whistle", None),
}
_RESTARTS = ("corner", "free kick", "goal kick", "kick off", "throw-in")
_KICKS = ("pass", "shot", "clearance", "goal keeper", "own goal against")
_WON = ("won", "success", "success in play", "success to team")
_OUT = ("out", "off t", "lost out", "success out", "touched out")
_SHOT_BY_KEEPER = {"conceded": "goal", "saved": "saved"}
_KEEPER_BY_OUTCOME = {"collected twice": "collected", "punched out": "punch"}
_KEEPER_BY_OUTCOME |= dict.fromkeys(("claim", "clear"), "keeper sweeper")
# A low pass leaves the grass but stays under the shoulder, so it isn't played over anyone.
_KINDS = {"throw-in": "hand", "keeper arm": "hand", "head": "head", "high pass": "high"}
_KINDS |= dict.fromkeys(("ground pass", "low pass"), "ground")
# An injury clearance was meant for nobody, and an `Unknown` pass was cut short by the whistle.
_OUTCOMES = {"incomplete": "intercepted", "out": "out", "pass offside": "offside"}
_OUTCOMES |= dict.fromkeys(("", "complete"), "complete")

# From the centre spot, on its pitch of 120 by 80 yards.
_MARKINGS = np.r_[0.0, 10, 38, 42, 48, 54, 60, 180], np.r_[0.0, 4, 10, 22, 40, 120]
_FAR_FROM_BALL = 10.0  # m


class _Event:
    """`detail` is what it has under its type's own key. `action` and `outcome` are in that."""

    def __init__(self, record: Record) -> None:
        self.record, self.name = record, record.need("type.name").word("type.name")
        self.detail = record[_DETAILS.get(self.name) or self.name.replace(" ", "_")]
        self.action, self.outcome = _term(self.detail, "type"), _term(self.detail, "outcome")
        self.place = record["location"].point()


def _term(detail: Record, key: str) -> str:
    """A word of StatsBomb's that changes the play. Flat tables keep its name but not its number."""
    return term.need("name").word("name") if (term := detail[key]) else ""


def _in_order(records: list[Record]) -> list[_Event]:
    """In StatsBomb's order, which a dictionary or a flat table may have lost, and each once."""
    if np.isfinite(numbers := [record.number("index") for record in records]).all():
        records = [records[at] for at in np.argsort(numbers, kind="stable")]
    once = {(e.record.id, e.record.text("timestamp"), e.name): e for e in map(_Event, records)}
    events, ids = list(once.values()), set()
    for number, event in enumerate(events, start=1):
        if event.record.id in ids:  # two events under one id are both kept
            event.record.id += f"-{number}"
        ids.add(event.record.id)
    _fill_gaps(events)
    return events


def _fill_gaps(events: list[_Event]) -> None:
    """Older matches lack an outcome here and there, which the other side's event often gives."""
    for kick, keeper in pairwise(event for event in events if event.name in _KICKS):
        if keeper.name == "goal keeper":
            keeper.action = keeper.action or _KEEPER_BY_OUTCOME.get(keeper.outcome, "")
        if (kick.name, keeper.name) == ("shot", "goal keeper"):
            if not kick.outcome:
                kick.outcome = rows.first_of(_SHOT_BY_KEEPER, keeper.action.split()) or ""
            elif not keeper.action:
                saved = "shot saved" if kick.outcome.startswith("saved") else "shot faced"
                keeper.action = "goal conceded" if kick.outcome == "goal" else saved
    beaten = {event.record.text("timestamp") for event in events if event.name == "dribbled past"}
    for event in events:
        if event.name == "dribble" and not event.outcome:
            event.outcome = "complete" * (event.record.text("timestamp") in beaten)


def _meaning(event: _Event, names_recipients: bool) -> Meaning:
    detail, action, outcome = event.detail, event.action, event.outcome
    match event.name:
        case "pass":
            restart = action.replace(" ", "_").replace("-", "_") if action in _RESTARTS else None
            # Among passes that name their recipients, one with neither was only partly logged.
            is_logged = outcome or detail["recipient"] or not names_recipients
            success = outcome in ("", "complete") if is_logged and outcome != "unknown" else None
            return restart or ("cross" if detail.flag("cross") else "pass"), success
        case "shot" if "off t" in outcome or detail.flag("saved_off_target"):
            return "shot", False
        case "shot":
            return "shot", outcome.startswith(("goal", "saved")) if outcome else None
        case "duel" if action == "aerial lost" or not (action or outcome):
            return "aerial", False  # the only duel that has no outcome
        case "duel":
            return "tackle", outcome in (*_WON, "success out") if outcome else None
        case "dribble" | "interception" | "50/50":
            success = outcome in (*_WON, "complete") if outcome else None
            return event.name.replace("50/50", "loose_ball"), success
        case "ball recovery":
            return ("loose_ball", False) if detail.flag("recovery_failure") else ("recovery", None)
        case "foul committed":
            return "advantage" if detail.flag("advantage") else "foul", None
        case "injury stoppage":
            return None if detail.flag("in_chain") else "whistle", None
        case "player off":
            return "player_off" if detail.flag("permanent") else None, None
        case "goal keeper":
            return _keepers(action, outcome, detail.word("body_part.name"))
    return _PLAIN.get(event.name, (None, None))


def _keepers(action: str, outcome: str, part: str) -> Meaning:
    if "conceded" in action:
        return "goal_conceded", False
    if "save" in action or action == "punch":
        return "save", True
    if action in ("collected", "smother"):
        return "keeper_pick_up", True
    if action != "keeper sweeper":
        return None if action == "shot faced" else "touch", None
    if outcome == "claim":
        return ("keeper_pick_up", True) if "hand" in part or not part else ("recovery", None)
    if outcome in ("clear", "success"):
        return ("clearance", None) if part.endswith(("foot", "head")) else ("save", True)
    return "keeper_off_line", None


def _rows(events: list[_Event], sheet: Sheet) -> Iterator[Row]:
    """The sheet gains the names and shirts that it lacks."""
    names_recipients = any(event.detail["recipient"] for event in events if event.name == "pass")
    shot_cell, cell = _cell(events, ("shot",)), _cell(events, ("pass", "carry", "dribble"))

    def person(who: Record, shirt: str | None = None) -> str | None:
        return sheet.add_player(who.text("id"), who.text("name"), shirt)

    for event in (event for event in events if event.name not in _IDLE):
        record, detail = event.record, event.detail
        with suppress(InputError):  # R writes formations in a way of its own, and play needs none
            for slot in record.each("tactics.lineup"):
                player = person(slot["player"], slot.text("jersey_number"))
                yield Row(player=player, position=position_of(slot.text("position.name")))
        event_type, success = _meaning(event, names_recipients)
        card = _CARDS.get(_term(detail, "card"))
        goes_out = event.outcome in _OUT or record.flag("out")
        if not (event_type or card or goes_out):
            continue
        period, team = record.choice("period", rows.PERIODS), record.need("team")["team"]
        part, own_cell = detail.word("body_part.name"), shot_cell if event.name == "shot" else cell
        row = Row(
            record.id if record.text("id") else f"{sheet.match}-{record.id}",
            period,
            record.clock("timestamp", KICK_OFF_SECONDS[period]),
            event_type,
            sheet.add_team(team.need("id|name").text("id"), team.text("name")),
            person(record["player"]),
            success,
            goal=event.name == "shot" and event.outcome == "goal",
            start=_metres(event.place, own_cell),
            end=_metres(detail["end_location"].point(), own_cell),
            recipient=person(detail["recipient|replacement"]),
            kind=rows.first_of(_KINDS, (event.action, part, detail.word("height.name"))),
            position=position_of(record.text("position.name")),
            body_part=rows.body_part_of(part),
            set_piece=rows.direct_kick_of(event.action),
            xg=detail.number("statsbomb_xg"),
        )
        if detail.flag("aerial_won"):
            yield row.implied("aerial", success=True)
        if (event.name, event.action) == ("pass", "interception"):
            yield row.implied("interception", success=True)
        yield row
        if event.outcome == "pass offside":
            yield row.offside()
        if card:
            yield row.implied("card", card=card)
        if goes_out:
            where = row.end if event.name in ("pass", "shot") else row.start
            flight = np.fmax(record.number("duration"), 0)
            yield row.implied("out", time=row.time + flight, start=where)


def _cell(events: list[_Event], names: tuple[str, ...]) -> float:
    """A place is a cell of a grid: of yards in older matches, and of tenths in newer ones."""
    places = (event.place for event in events if event.name in names)
    return 0.1 if any(place.real % 1 > 0 or place.imag % 1 > 0 for place in places) else 1.0


def _metres(place: complex, cell: float = 0.0) -> complex:
    x, y = place.real - cell / 2 - 60, 40 + cell / 2 - place.imag
    return rows.by_markings(complex(x, y), *_MARKINGS)


def _logs(delivery: Delivery) -> dict[str, list[_Event]]:
    """Each match's events. Only a table holds several."""
    records, is_flat = read_record(delivery.file).entries(), is_table(delivery.file)
    logs = {key: _in_order(own) for key, own in feeds.by_match(records, delivery.match).items()}
    # These say whether it was a restart, went out or went in. In a table, a row may have none.
    for name, most in (("pass", 50), ("shot", 5)):
        own = [event for event in chain(*logs.values()) if event.name == name]
        for event in own:
            event.record.expect(name)
        if is_flat and len(own) >= most and not any(event.detail["outcome"] for event in own):
            cause = f"this is StatsBomb's table without its column `{name}_outcome`"
            raise refusal(delivery.place, cause)
    if is_flat and not any(record["location"] for record in records):
        tell(f"{delivery.place}: no column such as `location` or `location.x` gives the places.")
    return logs


def _table(match: str, events: list[_Event], delivery: Delivery) -> pd.DataFrame:
    sheet, lineups = delivery.sheet(match), delivery.record(LINEUPS, optional=True)
    for squad in lineups.entries(id_path="team_id", noun="team") if lineups else ():
        sheet.add_team(squad.text("team_id"), squad.text("team_name"))
        for one in squad.each("lineup"):
            sheet.add_player(
                *one.texts("player_id", "player_nickname|player_name", "jersey_number")
            )
    played = list(_rows(events, sheet))
    if fixture := delivery.lookup(MATCHES, _fixtures).get(match):
        stated = set(fixture["home_team"].texts("home_team_id", "home_team_name")) - {None}
        home = next((key for key, name in sheet.teams.items() if {key, name} & stated), None)
        # Events that are known only by their file's name may have another match's id.
        if home or not stated or len(sheet.teams) < 2:
            sheet.home, sheet.date = home, fixture.text("match_date")
    return sheet.table(played)


def _fixtures(listed: Record) -> dict[str, Record]:
    return {one.id: one for one in listed.entries(id_path="match_id", noun="match")}


def read_events(delivery: Delivery, logs: dict[str, list[_Event]] | None = None) -> pd.DataFrame:
    tables = [_table(*log, delivery) for log in (logs or _logs(delivery)).items()]
    return pd.concat(tables, ignore_index=True)


def read_freeze_frames(delivery: Delivery) -> feeds.FreezeFrames:
    if not delivery.has_freeze_frames:
        cause = f"without tracking, passes need the {FRAMES.title} of the same match"
        advice = "Give that file too, or keep it in a folder `three-sixty` beside the events'"
        raise refusal(delivery.place, f"{cause}. {advice}", see=["tracking"])
    frames, logs, spots = delivery.record(FRAMES), _logs(delivery), defaultdict(list)
    for frame in frames.entries(id_path="event_uuid|id"):
        if frame["freeze_frame"]:
            spots[frame.id] = frame.each("freeze_frame")
        elif frame["location"]:  # statsbombpy may give each player a row
            spots[frame.id].append(frame)
    passes = {
        event.record.id: feeds.FramedPass(_players(seen, event), _OUTCOMES.get(event.outcome))
        for event in chain(*logs.values())
        if event.name == "pass" and (seen := spots.get(event.record.id))
    }
    if not passes:
        raise frames.fault(f"none of its frames is of a pass in {delivery.place}")
    return feeds.FreezeFrames(read_events(delivery, logs), passes, None, USUAL_PITCH)


def _players(spots: list[Record], event: _Event) -> list[Standing]:
    players = []
    for spot in spots:
        place = _metres(spot.expect("teammate", "location")["location"].point())
        side = "teammate" if spot.flag("teammate") else "opponent"
        role = "passer" if spot.flag("actor") else side
        if place == place:
            players.append(Standing(role, place, "goalkeeper" if spot.flag("keeper") else None))
    # A few frames are drawn from the other end, which puts the passer opposite the pass.
    ball = _metres(event.place)
    passer = next((one.place for one in players if one.role == "passer"), ball)
    if abs(passer - ball) > max(_FAR_FROM_BALL, 2 * abs(passer + ball)):
        return [one._replace(place=-one.place) for one in players]
    return players


def from_dataset(dataset: Any, sheet: Sheet) -> pd.DataFrame:
    """A raw event may be several of kloppy's, of which the user may have filtered some out."""
    sheet.home = None  # kloppy takes the first team in the file for it
    logged = [event for event in dataset.events if event.raw_event]
    events = _in_order(Record([event.raw_event for event in logged], sheet.place).entries())
    kept = {""}  # the rows that only state a position
    for event in logged:
        key = event.raw_event.get("id")
        implied = {"BALL_OUT": "out", "CARD": "card"}.get(event.event_type.name)
        implied = "aerial" if event.event_id == f"duel-{key}" else implied
        kept |= {f"{implied}-{key}"} if implied else {event.event_id, f"offside-{event.event_id}"}
    return sheet.table(row for row in _rows(events, sheet) if row.event in kept)


READERS = [
    Reader("events", EVENTS, read_events, (LINEUPS, MATCHES)),
    Reader("freeze frames", EVENTS, read_freeze_frames, (LINEUPS, MATCHES, FRAMES)),
]
