"""StatsBomb 360: the players in the camera's view at each event, with no names."""

from collections.abc import Iterable, Sequence
from math import isnan
from typing import Any

from bayesfoot.data.providers.common.freeze_frames import FramedPass, Standing
from bayesfoot.data.providers.common.records import Id, Record, event_records
from bayesfoot.data.providers.statsbomb.events import metres
from bayesfoot.data.providers.statsbomb.records import Event, Location, word

# An injury clearance was meant for nobody, and an `Unknown` pass was cut short by the whistle.
_OUTCOMES = {"": "complete", "complete": "complete", "incomplete": "intercepted", "out": "out"}
_OUTCOMES |= {"pass offside": "offside"}
_FAR_FROM_BALL = 10.0  # m


class _Spot(Record):
    location: Location
    teammate: bool
    actor: bool = False
    keeper: bool = False


class _Frame(Record):
    event_uuid: Id
    freeze_frame: list[_Spot] | None = None


def framed_passes(
    events: Sequence[Event], raws: Iterable[Any], place: str
) -> dict[str, FramedPass]:
    frames = event_records(raws, _Frame, place, "event_uuid")
    spots = {str(frame.event_uuid): frame.freeze_frame for frame in frames}
    return {
        str(event.id): FramedPass(_players(seen, event), _OUTCOMES.get(word(event.detail.outcome)))
        for event in events
        if event.name == "pass" and (seen := spots.get(str(event.id)))
    }


def _players(spots: list[_Spot], event: Event) -> list[Standing]:
    players = []
    for spot in spots:
        x, y = metres(spot.location, 0)
        role = "passer" if spot.actor else "teammate" if spot.teammate else "opponent"
        if not isnan(x):
            players.append(Standing(role, complex(x, y), "goalkeeper" if spot.keeper else None))
    # A few frames are drawn from the other end, which puts the passer opposite the pass.
    ball = complex(*metres(event.location, 0))
    passer = next((one.place for one in players if one.role == "passer"), ball)
    if abs(passer - ball) > max(_FAR_FROM_BALL, 2 * abs(passer + ball)):
        return [one._replace(place=-one.place) for one in players]
    return players
