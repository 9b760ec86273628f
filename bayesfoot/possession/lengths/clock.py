"""What makes possessions into a match: how many it has, when they come, and whose they are."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesfoot.data.counts import OUTCOMES, PHASES, Counts, finest_cells
from bayesfoot.possession.context import at_home
from bayesfoot.possession.lengths.design import Design

LEAST_SD = 0.01  # of the logarithm of a count; matches that are all alike would otherwise give 0


@dataclass(frozen=True)
class Line:
    """A regression over matches. `terms` has the column that each coefficient multiplies."""

    observed: np.ndarray
    terms: dict[str, np.ndarray]


@dataclass(frozen=True)
class Played:
    """The matches in which both teams had the ball, by (side, match). `sides` are their rows.

    `phases` is the share of the possessions that began in each half hour, and `in_normal_time` is
    each match's number of them. Both leave out extra time, since a new match has none.
    """

    sides: np.ndarray
    possessions: np.ndarray
    actions: np.ndarray
    shots: np.ndarray
    at_home: np.ndarray
    phases: np.ndarray
    in_normal_time: np.ndarray

    @classmethod
    def of(cls, counts: Counts) -> "Played":
        design = Design.of(counts)
        partner = design.partner
        first = np.flatnonzero(partner > np.arange(len(partner)))
        sides = np.array([first, partner[first]])
        begun = design.shot + design.loss + design.censored
        possessions, actions, shots = (
            design.total(n)[sides] for n in (begun, begun * design.length, design.shot)
        )
        extra = counts.sides.reindex(columns=["in_extra_time"], fill_value=0).to_numpy()[:, 0]
        phases = np.ones(PHASES)
        if "phase" in (cells := finest_cells(counts)):
            phases = np.bincount(cells["phase"], cells[list(OUTCOMES)].sum(axis=1), PHASES)
            phases[-1] -= extra.sum()
        venues = at_home(counts.sides)[sides]
        normal = (possessions - extra[sides]).sum(axis=0).clip(1)
        return cls(sides, possessions, actions, shots, venues, phases / phases.sum(), normal)

    @property
    def usual_length(self) -> float:
        return float(self.actions.sum() / self.possessions.sum())

    def lines(self) -> dict[str, Line]:
        """Long possessions leave time for fewer, and a side that keeps the ball restarts more."""
        if not self.sides.size:
            return {}
        possessions, lengths = self.possessions.sum(axis=0), self.actions / self.possessions
        length = np.log(self.actions.sum(axis=0) / possessions / self.usual_length)
        clock = {"clock_level": np.ones(len(length)), "clock_slope": length}
        return {
            "clock": Line(np.log(self.in_normal_time), clock),
            "split": Line(
                np.log(self.possessions[0] / self.possessions[1]),
                {"split_slope": np.log(lengths[0] / lengths[1]), "split_home": self.at_home[0]},
            ),
        }


def scatter(sd: Any) -> Any:
    """The residual standard deviation about a line, from its `sd_` variable."""
    return (sd**2 + LEAST_SD**2) ** 0.5
