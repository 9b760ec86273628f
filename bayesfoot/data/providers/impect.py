"""Impect: events with their line-ups, and the season's lists of squads and players for names."""

import re
from collections.abc import Iterator
from math import isnan, nan
from typing import Any

import pandas as pd

from bayesfoot.data.events.columns import KICK_OFF_SECONDS, KICKS
from bayesfoot.data.providers import rows
from bayesfoot.data.providers.datasets import kloppy_rows
from bayesfoot.data.providers.feeds import Delivery, Feed, Reader
from bayesfoot.data.providers.records import Record
from bayesfoot.data.providers.rows import Meaning, Row, Sheet, position_of

EVENTS = Feed(
    "Impect events",
    ("actionType", "gameTime", "squadId"),
    columns=("actiontype", "squadid", "periodid"),
    teams="squadId",
)
LINEUPS = Feed(
    "Impect line-ups",
    ("squadHome|squadAway", "startingPositions|substitutions|shirtNumber"),
    match="$.id|$.data.id",
    teams="squadHome.id|squadAway.id",
)
SQUADS = Feed(
    "Impect squads", ("$.countryId|$.data.countryId", "$.name|$.data.name"), scope="season"
)
PLAYERS = Feed("Impect players", ("commonname",), scope="season")
UNUSED = [
    Feed("Impect's list of matches", ("homeSquadId", "awaySquadId")),
    Feed("Impect KPIs", ("kpiId",)),
]

_TYPES: dict[str, Meaning] = {
    **{name: (name, None) for name in ("block", "clearance", "foul", "offside", "out")},
    "gk_catch": ("keeper_pick_up", True),
    "gk_save": ("save", True),
    "ground_duel": ("tackle", True),
    "interception": ("interception", True),
    "loose_ball_regain": ("recovery", None),
    "own_goal": ("own_goal", False),
    "referee_interception": ("whistle", None),
}
_PASSES = ("pass", "kick_off", "throw_in", "free_kick", "goal_kick", "corner")
_ON_THE_BALL = ("reception", "dribble", "pass", "shot")  # its `DRIBBLE` is a carry
_CARDS = {"yellow_card": "yellow", "second_yellow_card": "red", "red_card": "red"}
_KINDS = {"hand": "hand", "throw_in": "hand", "head": "head", "header": "head"}
_KINDS |= dict.fromkeys(("low_pass", "low_cross"), "ground")
_KINDS |= dict.fromkeys(
    ("high_cross", "diagonal_pass", "chipped_pass", "short_aerial_pass"), "high"
)
_BENCH = "bank"
_CLOCK = re.compile(r"(\d{1,3}):(\d\d?(?:\.\d+)?)")  # twice in "45:00.0000 (+01:12.5000)"
_PERIOD_SECONDS = 10_000  # `gameTimeInSec` starts each period at the next multiple
_SAME_CHANGE = 30.0  # seconds between a player's going off and the substitute's coming on
_LONGEST_FLIGHT = 10.0  # seconds
_HALF_GOAL, _CROSSBAR = 3.66, 2.44


def _rows(events: list[Record], sheet: Sheet) -> list[Row]:
    played: list[Row] = []
    for event in events:
        name = event.need("actionType").word("actionType")
        action = str(event["action"].value).lower()  # a card's is a record
        event_type, success = _meaning(event, name, action)
        team, player = event.texts("squadId", "player.id")
        row = Row(event.id, *_moment(event), event_type, team, player, success)
        row = row._replace(
            start=event["start.adjCoordinates"].point(),  # as the acting team sees the pitch
            card=_CARDS.get(name),
            position=position_of(event.text("player.position")),
        )
        if event_type in KICKS:
            receiver, part = event["pass.receiver"], event.word("bodyPartExtended|bodyPart")
            is_ours = receiver.word("type") == "teammate"
            row = row._replace(
                goal=event_type == "shot" and event.word("result") == "success",
                end=event["end.adjCoordinates"].point(),
                recipient=receiver.text("playerId") if is_ours else None,
                kind=rows.first_of(_KINDS, (name, part, event.word("bodyPart"), action)),
                body_part=rows.body_part_of(part),
                set_piece=rows.direct_kick_of(f"{name} {action}"),
            )
        own = [*_duel(event, name, row, sheet), row]
        if name == "goal" or any(one.type not in (None, "whistle", "out") for one in own):
            event.need("squadId")
        elif event_type == "out":
            event.expect("squadId")
        played += own
        if name == "goal":
            _count_goal(played)
    return played


def _meaning(event: Record, name: str, action: str) -> Meaning:
    result = event.word("result")
    if name == "free_kick" and "free_kick" not in action:
        event.need("pass|shot")
    is_direct = name == "free_kick" and not event["pass"] and (event["shot"] or "direct" in action)
    if name in ("shot", "penalty_kick") or is_direct:
        aim = event["shot.targetPoint"]
        if action == "block" or event["shot.woodwork"].value or (not aim and name == "shot"):
            return "shot", result == "success"
        is_on_target = abs(aim.number("y")) < _HALF_GOAL and aim.number("z") < _CROSSBAR
        return "shot", result == "success" or (is_on_target if aim["y"] and aim["z"] else None)
    if name in _CARDS:  # one whose player is null is a coach's
        return "card" if event.expect("player")["player"] else None, None
    if name in _PASSES:
        is_cross = name == "pass" and action.endswith("cross")
        return "cross" if is_cross else name, result == "success" if result else None
    return _TYPES.get(name, (None, None))


def _duel(event: Record, name: str, row: Row, sheet: Sheet) -> Iterator[Row]:
    """A duel is logged as a detail of its winner's next touch."""
    if not (duel := event["duel"]) and name != "ground_duel":
        return
    in_the_air = duel and duel.need("duelType").word("duelType") == "aerial_duel"
    lost = row.implied("lost", team=sheet.opponent(row.team), player=duel.text("playerId"))
    lost = lost._replace(success=False, start=-row.start, position=None)
    if name == "ground_duel":
        yield lost._replace(type="tackle")
    elif duel and name == "loose_ball_regain":
        yield row.implied(contest := "aerial" if in_the_air else "loose_ball", success=True)
        yield lost._replace(type=contest)
    elif in_the_air or (duel and name in _ON_THE_BALL):
        yield row.implied("aerial" if in_the_air else "dribble", success=True)


def _count_goal(played: list[Row]) -> None:
    """`GOAL`, the last row, follows the shot that scored, or a cross or a touch that went in."""
    goal = played[-1]
    recent = [row for row in played if row.period == goal.period]
    recent = [row for row in recent if 0 <= goal.time - row.time <= _LONGEST_FLIGHT]
    if not any(row.goal or row.type == "own_goal" for row in recent):
        last = next((r for r in recent[::-1] if r.team == goal.team and r.type in KICKS), goal)
        scored = last._replace(goal=True, success=last.type == "shot" or last.success)
        played[played.index(last)] = scored._replace(type=last.type or "touch")


def _substitutions(squad: Record, played: list[Row]) -> Iterator[Row]:
    """The line-ups log going off and coming on apart, and a sending-off as going off."""
    moves = sorted(squad.expect("substitutions").each("substitutions"), key=_moment)
    sent_off = {row.player for row in played if row.card == "red"} - {None}
    # Where a move lacks its player, it isn't clear who was left without a substitute.
    took_part = {row.player for row in played if all(move["playerId"] for move in moves)}

    def row_of(move: Record) -> Row:
        player, position = move.text("playerId"), position_of(move.text("fromPosition"))
        row = Row(f"off-{player}", *_moment(move), "player_off", squad.text("id"), player)
        return row._replace(recipient=move.text("exchangedPlayerId"), position=position)

    def moved(way: str) -> list[Row]:
        return [row_of(move) for move in moves if move.expect(way).word(way) == _BENCH]

    waiting = moved("fromPosition")
    for off in (off for off in moved("toPosition") if off.player not in sent_off):
        named = [on for on in waiting if on.player and on.player == off.recipient]
        near = [on for on in waiting if on.period == off.period]
        near = [on for on in near if abs(on.time - off.time) <= _SAME_CHANGE]
        if on := next(iter(named + near), None):
            waiting.remove(on)
            row = off._replace(event=f"substitution-{off.player}-{on.player}", type="substitution")
            yield row._replace(period=on.period, time=on.time, recipient=on.player)
        elif off.player in took_part:
            yield off


def _moment(event: Record) -> tuple[int, float]:
    """The period, and the seconds into it."""
    clock, seconds = event.word("gameTime.gameTime"), event.number("gameTime.gameTimeInSec")
    parts = [60 * int(minute) + float(second) for minute, second in _CLOCK.findall(clock)]
    if not 0 <= seconds < len(KICK_OFF_SECONDS) * _PERIOD_SECONDS:
        seconds = nan
    elif clock.partition(" ")[0].count(":") > 1:  # a spreadsheet has made a time of day of it
        parts = []
    if not parts and isnan(seconds):
        raise event.fault("`gameTime` is missing, or isn't a time")
    if event["periodId"]:
        period = event.choice("periodId", rows.PERIODS)
    elif parts:  # time added on at 45:00 is the first half's
        shown = max(parts[0] - (len(parts) > 1), 0)
        period = sum(start <= shown for start in KICK_OFF_SECONDS.values())
    else:
        period = int(seconds // _PERIOD_SECONDS) + 1
    time = sum(parts) - KICK_OFF_SECONDS[period]
    return period, time if isnan(seconds) or (parts and time >= 0) else seconds % _PERIOD_SECONDS


def read_events(delivery: Delivery) -> pd.DataFrame:
    lineups, sheet = delivery.record(LINEUPS)["data|"], delivery.sheet()
    squads = [lineups[side].need("id") for side in ("squadHome", "squadAway")]
    sheet.home, sheet.date = squads[0].text("id"), lineups.text("dateTime")
    clubs, names = (delivery.lookup(feed, _names) for feed in (SQUADS, PLAYERS))
    for squad in squads:
        sheet.add_team(squad.text("id"), clubs.get(squad.word("id")))
        for one in squad.each("players") + squad.each("startingPositions"):
            key, shirt, role = one.texts("playerId|id", "shirtNumber", "position")
            sheet.add_player(key, None, shirt, role)
    played = _rows(delivery.events("data"), sheet)
    played += [row for squad in squads for row in _substitutions(squad, played)]
    for key in {key for row in played for key in (row.player, row.recipient) if key}:
        sheet.add_player(key, names.get(key))
    return sheet.table(played)


def _names(listed: Record) -> dict[str, str]:
    entries = listed.entries("data", noun="entry")
    return {e.id: e.text("name|commonname") or e.joined("firstname", "lastname") for e in entries}


def from_dataset(dataset: Any, sheet: Sheet) -> pd.DataFrame:
    logged = [event for event in dataset.events if event.raw_event]
    raws = {str(event.raw_event["id"]): event.raw_event for event in logged}
    # kloppy splits a regain from its duel, and the user may have filtered either out.
    duels = {str(event.raw_event["id"]) for event in logged if event.event_type.name == "DUEL"}
    touches = {str(event.event_id) for event in logged}

    def is_kept(row: Row) -> bool:
        key = row.event if row.event in raws else row.event.partition("-")[2]
        is_split = key != row.event and raws[key]["actionType"] == "LOOSE_BALL_REGAIN"
        return key in (duels if is_split else touches)

    played = filter(is_kept, _rows(Record([*raws.values()], sheet.place).entries(), sheet))
    # Substitutions are logged in the line-ups, so they have no raw event.
    changes = (event for event in dataset.events if event.event_type.name == "SUBSTITUTION")
    return sheet.table([*played, *(row for one in changes for row in kloppy_rows(one, sheet))])


READERS = [Reader("events", EVENTS, read_events, (LINEUPS, SQUADS, PLAYERS))]
