"""Made-up passes that show what a fit of `meant` has learnt."""

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.scenes import Scenes

_START = -15.0  # m: the passer's x


def forward_passes(length: np.ndarray | float, opponent: np.ndarray | complex) -> Lanes:
    """Typed passes straight upfield, with everybody at rest.

    The one `opponent` stands at that place, as x + iy from the ball.
    """
    length, opponent = np.broadcast_arrays(length, opponent)
    places = {
        "ball": 0 * opponent,
        "passer": 0 * opponent,
        "teammate": length,
        "opponent": opponent,
    }
    table = pd.concat(
        pd.DataFrame({"role": role, "x": _START + place.real, "y": place.imag}).rename_axis("pass")
        for role, place in places.items()
    )
    table = table.assign(
        match="made up", player=table["role"], intended=table["role"] == "teammate"
    )
    return Lanes.of(Scenes.of(read_kicks(table.astype({"intended": int}))))
