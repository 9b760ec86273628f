"""What a provider's reader of freeze frames gives: where the players stood at each pass."""

from collections.abc import Mapping
from typing import NamedTuple

import pandas as pd

from bayesfoot.data.providers.common.squads import Person
from bayesfoot.data.tracking.match import Pitch


class Standing(NamedTuple):
    """`place` is x + iy in metres, with the passer's team attacking towards +x."""

    role: str
    place: complex
    position: str | None = None
    player_id: str | None = None
    visible: bool = True


class FramedPass(NamedTuple):
    """`outcome` is the kick table's, if it is known. The ids are among those of the `players`.

    `ball` is its place, if the frame has one apart from the event's.
    """

    players: list[Standing]
    outcome: str | None
    target_id: str | None = None
    receiver_id: str | None = None
    ball: complex | None = None


class FreezeFrames(NamedTuple):
    """A match's event table, and its `passes` by their `event`.

    `people` are by id. If there are none, the frames hold only those in the camera's view, unnamed.
    """

    events: pd.DataFrame
    passes: Mapping[str, FramedPass]
    people: Mapping[str, Person] | None
    pitch: Pitch
