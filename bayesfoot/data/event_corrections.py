"""What kloppy leaves untyped, or types in another sense than ours, put right from the raw event.

docs/providers.md has the resulting mapping.
"""

from collections.abc import Callable, Iterator
from datetime import timedelta

from kloppy.domain import Event, Player, Point, Provider
from kloppy.infra.serializers.event.statsbomb.helpers import parse_str_ts

from bayesfoot.data.event_acts import Act, act_of
from bayesfoot.data.event_columns import KICK_OFF_MINUTES, RESTARTS

type Correction = Callable[[Act, Event], Iterator[Act]]

_CLOCKS_AGREE = 10.0  # seconds


def _statsbomb(act: Act, event: Event) -> Iterator[Act]:
    raw = event.raw_event
    name = raw["type"]["name"]
    if act.type == "out":
        # kloppy times it by the kick, or by a receipt, whose clock may have wrapped at half-time.
        flight = timedelta(seconds=raw.get("duration") or 0)
        yield act._replace(time=(parse_str_ts(raw["timestamp"]) + flight).total_seconds())
    elif act.type == "foul" and raw.get("foul_committed", {}).get("advantage"):
        yield act.meaning("advantage")
    elif act.type == "dribble":
        # kloppy takes a complete dribble for lost if the ball then runs out.
        yield act.meaning("dribble", raw["dribble"]["outcome"]["name"] == "Complete")
    elif name == "Injury Stoppage" and not raw.get("injury_stoppage", {}).get("in_chain"):
        yield act.meaning("whistle")
    elif name == "Goal Keeper" and act.type is None:
        kind = raw["goalkeeper"]["type"]["name"]
        if "Conceded" in kind:
            yield act.meaning("goal_conceded", False)
        elif "Save" in kind:
            yield act.meaning("save", True)
    else:
        untyped = {"Offside": "offside", "Referee Ball-Drop": "whistle", "Block": "block"}
        yield act if act.type else act.meaning(untyped.get(name))


def _opta(act: Act, event: Event) -> Iterator[Act]:
    raw = event.raw_event
    if act.period in KICK_OFF_MINUTES:
        # The timestamp is finer, but for an event added afterwards it may be when that was done.
        clock = 60.0 * (raw.time_min - KICK_OFF_MINUTES[act.period]) + raw.time_sec
        if clock >= 0 and abs(clock - act.time) > _CLOCKS_AGREE:
            act = act._replace(time=clock)
    untyped = {10: "block", 27: "whistle", 57: "foul", 61: "touch", 68: "whistle"}
    if act.type == "out" and raw.outcome:  # logged again for the side that gains by it
        return
    if raw.type_id == 1:  # kloppy counts a deflected pass as complete
        yield act._replace(success=bool(raw.outcome))
    elif raw.type_id == 45:  # dribbled past
        yield act.meaning("tackle", False)
    else:
        yield act if act.type else act.meaning(untyped.get(raw.type_id))


def _sportec(act: Act, event: Event) -> Iterator[Act]:
    raw = event.raw_event
    # kloppy goes by the order of the file, which ends with events that were added afterwards.
    moment = event.period.start_timestamp + event.timestamp
    periods = event.dataset.metadata.periods
    period = next((p for p in reversed(periods) if p.start_timestamp <= moment), periods[0])
    act = act._replace(period=period.id, time=(moment - period.start_timestamp).total_seconds())
    if "X-Source-Position" in raw:  # where a kick began; kloppy's point may be where it ended
        act = act._replace(point=Point(*(float(raw[f"{axis}-Source-Position"]) for axis in "XY")))
    elif "X-Position" in raw:
        act = act._replace(point=Point(*(float(raw[f"{axis}-Position"]) for axis in "XY")))
    if event.event_name == "TacklingGame":
        yield from _sportec_duel(act, event)
    elif "Evaluation" in raw and act.type:
        # kloppy fails a pass if a throw-in comes next, and doesn't mark crosses.
        is_cross = act.type == "pass" and "Side" in raw
        complete = raw["Evaluation"] in ("successfullyCompleted", "successful")
        yield act.meaning("cross" if is_cross else act.type, complete)
    elif event.event_name == "OtherBallAction":
        yield act.meaning("clearance" if raw.get("DefensiveClearance") == "true" else "touch")
    else:
        untyped = {"Offside": "offside", "RefereeBall": "whistle"}
        yield act if act.type else act.meaning(untyped.get(event.event_name))


def _sportec_duel(act: Act, event: Event) -> Iterator[Act]:
    raw = event.raw_event
    teams = {team.team_id: team for team in event.dataset.metadata.teams}
    # The winner of a duel that ends in a foul is the player who was fouled.
    played_on = raw.get("WinnerResult") != "fouled"
    for side, won in (("Loser", False), ("Winner", True)):
        team = teams[raw[f"{side}Team"]]
        if raw.get("Type") == "air":
            event_type = "aerial"
        elif raw.get(f"{side}Role") != "withBallControl":
            event_type = "tackle"
        else:
            took_on = raw.get("WinnerResult") == "dribbledAround" or "DribbleEvaluation" in raw
            event_type = "dribble" if took_on else "loose_ball"
        duel = act._replace(team=team, player=team.get_player_by_id(raw[side]))
        yield duel.meaning(event_type, played_on) if won else duel.implied(event_type, False)


def _impect(act: Act, event: Event) -> Iterator[Act]:
    raw = event.raw_event
    name, duel = raw["actionType"], (raw.get("duel") or {}).get("duelType")
    if act.team and act.team.team_id != str(raw["squadId"]):  # the loser of a duel
        yield act._replace(mirrored=True)
        return
    # A duel is a detail of the winner's next touch, and kloppy reads it only for a regain.
    if duel and name not in ("LOOSE_BALL_REGAIN", "GROUND_DUEL"):
        if duel == "AERIAL_DUEL":
            yield act.implied("aerial", True)
        elif name in ("RECEPTION", "DRIBBLE", "PASS", "SHOT"):
            yield act.implied("dribble", True)
    if name == "PENALTY_KICK":
        scored = raw["result"] == "SUCCESS"
        yield act._replace(type="shot", success=scored or None, goal=scored)
    else:
        untyped = {"OFFSIDE": "offside", "REFEREE_INTERCEPTION": "whistle", "BLOCK": "block"}
        yield act if act.type else act.meaning(untyped.get(name))


def _datafactory(act: Act, event: Event) -> Iterator[Act]:
    own_goal, goal_kick = 10, 48
    untyped = {"clearances": "clearance", "offsides": "offside"}
    if act.type == "out":  # made up by kloppy, at the time of the restart
        return
    if event.raw_event["type"] == own_goal:
        yield act.meaning("own_goal", False)
    elif event.raw_event["type"] == goal_kick:
        logged_again = event.next_record and act_of(event.next_record).type == "goal_kick"
        yield act.meaning(None if logged_again else "goal_kick")
    elif event.event_name in ("nutmegs", "sombreroFlick"):
        yield act.meaning("dribble", True)
    else:
        yield (
            act._replace(offside=False) if act.type else act.meaning(untyped.get(event.event_name))
        )


def _metrica(act: Act, event: Event) -> Iterator[Act]:
    raw = event.raw_event
    name, subtypes = raw["type"]["name"], raw["subtypes"] or []
    details = {entry["name"] for entry in (subtypes if isinstance(subtypes, list) else [subtypes])}
    if act.player is None:  # the metadata lists him under another id
        player = Player(raw["from"]["id"], act.team, jersey_no=None, name=raw["from"]["name"])
        act = act._replace(player=player)
    if act.type == "out":
        yield act.implied("out")
    elif name == "FAULT RECEIVED":  # kloppy takes the victim for the offender
        return
    elif name == "CHALLENGE":
        yield _metrica_challenge(act, details)
    elif name in ("PASS", "BALL LOST", "BALL OUT"):
        yield _metrica_kick(act, details, travelled=raw["end"]["x"] is not None)
    elif name == "RECOVERY":
        kinds = {"SAVED": "save", "BLOCKED": "block", "INTERCEPTION": "interception"}
        yield act.meaning(next((kinds[kind] for kind in kinds if kind in details), "recovery"))
    else:
        yield act


def _metrica_challenge(act: Act, details: set[str]) -> Act:
    won = "WON" in details
    if "FAULT" in details:
        return act.meaning(None if won else "foul")
    if "ADVANTAGE" in details and not won:
        return act.meaning("advantage")
    kinds = {"AERIAL": "aerial", "DRIBBLE": "dribble", "TACKLE": "tackle"}
    return act.meaning(next((kinds[kind] for kind in kinds if kind in details), "loose_ball"), won)


def _metrica_kick(act: Act, details: set[str], travelled: bool) -> Act:
    """kloppy takes every lost ball for a pass, even one that was stolen or handled."""
    act = act._replace(offside="OFFSIDE" in details)
    if "GOAL" in details:
        return act.meaning("own_goal", False)
    if act.type in RESTARTS:
        return act
    if "HAND BALL" in details:
        return act.meaning("foul")
    if details == {"END HALF"}:
        return act.meaning(None)
    if "CLEARANCE" in details:
        return act.meaning("clearance", act.success)
    if details & {"THEFT", "FORCED"} or not (travelled or details or act.success):
        return act.meaning("bad_touch", False)
    return act.meaning("cross" if "CROSS" in details else "pass", act.success and not act.offside)


CORRECTIONS: dict[Provider, Correction] = {
    Provider.STATSBOMB: _statsbomb,
    Provider.OPTA: _opta,
    Provider.STATSPERFORM: _opta,
    Provider.SPORTEC: _sportec,
    Provider.IMPECT: _impect,
    Provider.DATAFACTORY: _datafactory,
    Provider.METRICA: _metrica,
}
