"""The space that each side held near the other's goal, while passing in the other's half."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.events.columns import RESTARTS
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.passing.control.frames import Frames, Whose
from bayesfoot.passing.control.goalmouth import FEWEST_MOMENTS, RESAMPLES
from bayesfoot.passing.control.maps import ControlModel
from bayesfoot.passing.fits import Posterior

CELLS = (70, 44)
SPELL = 5  # passes in a row, which are resampled together because they look alike
WHOLE = 20  # players
THIRD, BOX, HALF_BOX = 17.5, 36.0, 20.16  # m from the centre spot


@dataclass(frozen=True)
class Space:
    """The attackers' mean `control`, as they play towards +x, and by the defenders' `areas`."""

    passes: int
    control: xr.DataArray
    areas: pd.DataFrame

    @classmethod
    def of(cls, kicks: Kicks, fit: Posterior, rng: np.random.Generator) -> "Space | None":
        """From one side's passes. None if too few were in open play, in the other's half."""
        if not kicks.are_struck:  # a freeze frame may leave out whoever is off camera
            kicks = kicks.take(np.bincount(kicks.players["kick"], minlength=len(kicks)) >= WHOLE)
        kicks = kicks.take((kicks.passes["x"] > 0) & ~kicks.passes["type"].isin(RESTARTS))
        if len(kicks) < SPELL * FEWEST_MOMENTS:
            return None
        maps = ControlModel.of(fit).map(Frames.of_kicks(kicks, Whose()), CELLS)["control"]
        x, y = maps["x"], maps["y"]
        areas = {
            "box": (x > BOX) & (abs(y) < HALF_BOX),
            "in front of the box": (x > THIRD) & (x <= BOX) & (abs(y) < HALF_BOX),
            "left flank": (x > THIRD) & (y <= -HALF_BOX),
            "right flank": (x > THIRD) & (y >= HALF_BOX),
        }
        held = np.column_stack([maps.where(inside).mean(["x", "y"]) for inside in areas.values()])
        is_tracked = np.isfinite(held).all(axis=1)
        maps, held = maps[is_tracked], held[is_tracked]
        if len(held) < SPELL * FEWEST_MOMENTS:
            return None
        spells = np.arange(len(held)) // SPELL
        weights = rng.exponential(size=(RESAMPLES, spells[-1] + 1))[:, spells]
        draws = weights @ held / weights.sum(axis=1, keepdims=True)
        table = pd.DataFrame(estimate("control", draws, DEFAULT_INTERVAL), list(areas))
        for axis in (x, y):
            table[axis.name] = [float(axis.where(inside).mean()) for inside in areas.values()]
        return cls(len(held), maps.mean("frame"), table)
