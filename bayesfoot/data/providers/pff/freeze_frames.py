"""PFF's freeze frames: all the players by name, at their estimated places if they were unseen."""

from bayesfoot.data.providers.common.freeze_frames import FramedPass, Standing
from bayesfoot.data.providers.common.records import id_of
from bayesfoot.data.providers.pff.log import Log

# `S` is a stoppage. The rest, such as `U` for a cross that nobody touched, end as play shows.
_OUTCOMES = {"C": "complete", "D": "intercepted", "B": "intercepted", "O": "out", "S": None}


def framed_passes(log: Log) -> dict[str, FramedPass]:
    return {
        entry.id: _framed(log, number)
        for number, entry in enumerate(log.entries)
        if entry.event.kind in ("PA", "CR") and not entry.event.is_void
    }


def _framed(log: Log, number: int) -> FramedPass:
    entry = log.entries[number]
    event, action = entry.event, entry.event.action
    passer, team = id_of(event.actor), log.team_of(event.actor, entry)
    players = []
    for side, spots in ((log.home, event.home_players), (log.away, event.away_players)):
        for spot in spots or ():
            if (place := spot.place) is not None:
                player = id_of(spot.player_id)
                role = "passer" if player == passer else "teammate" if side == team else "opponent"
                position = log.position(player, spot.position_group_type)
                place *= log.direction(team, entry.period)
                seen = spot.visibility != "ESTIMATED"
                players.append(Standing(role, place, position, player, seen))
    outcome = "offside" if event.is_offside else _outcome(log, number)
    receivers = {
        "complete": action.receiver_player_id,
        "intercepted": action.defender_player_id or action.blocker_player_id,
    }
    receiver = id_of(receivers.get(outcome or ""))
    if (ball := event.place_of(None)) is not None:
        ball *= log.direction(team, entry.period)
    return FramedPass(players, outcome, id_of(action.target_player_id), receiver, ball)


def _outcome(log: Log, number: int) -> str | None:
    action = log.entries[number].event.action
    stated = action.pass_outcome_type or action.cross_outcome_type or "S"
    following = log.entries[number + 1 : number + 2]
    goes_out = any(one.event.game_events.game_event_type == "OUT" for one in following)
    return _OUTCOMES.get(stated, "out" if goes_out else "intercepted")
