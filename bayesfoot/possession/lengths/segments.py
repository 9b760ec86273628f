"""A segment is one side's possessions in one state of the game: the unit of the likelihood."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.counts import OUTCOMES, STATE, Counts, finest_cells
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.lengths.design import Design, side_of_cells
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.effects import distribution_from_logits, logits_from_effects
from bayesfoot.possession.state import at_home, term_matrix, terms_in

KEEPING = ("p_k", "w")
MOVED = (*KEEPING, "shot_share")  # by the state


@dataclass(frozen=True)
class Segments:
    """`design` has a segment in the place of each of its sides, and `sides` is the usual one.

    `side` and `states` are by segment, and `terms` are the model's.
    """

    sides: Design
    design: Design
    side: np.ndarray
    states: pd.DataFrame
    terms: Sequence[str]

    @classmethod
    def of(cls, counts: Counts, terms: Sequence[str] | None = None) -> "Segments":
        """By default, with all the terms that the counts can show."""
        sides, cells = Design.of(counts), finest_cells(counts)
        keys = cells.reindex(columns=STATE, fill_value=0)
        grouped = keys.assign(side=side_of_cells(cells, counts.sides)).groupby(["side", *STATE])
        states = grouped.size().index.to_frame(index=False)
        side = states.pop("side").to_numpy()
        states["at_home"] = at_home(counts.sides)[side]
        design = Design(
            sides.teams,
            sides.team[side],
            sides.opponent[side],
            grouped.ngroup().to_numpy(),
            *(cells[column].to_numpy(np.int64) for column in ("length", *OUTCOMES)),
        )
        return cls(sides, design, side, states, terms_in(states) if terms is None else terms)

    @classmethod
    def whole(cls, sides: Design) -> "Segments":
        """A segment for each side, for a model with no state."""
        side = np.arange(len(sides.team))
        return cls(sides, sides, side, pd.DataFrame(0, side, [*STATE, "at_home"]), [])

    @classmethod
    def for_terms(cls, counts: Counts, terms: Sequence[str]) -> "Segments":
        return cls.of(counts, terms) if terms else cls.whole(Design.of(counts))

    @cached_property
    def possessions(self) -> np.ndarray:
        """How many each segment finished."""
        return self.design.by_side(self.design.shot + self.design.loss).astype(int)

    def by_side(self, values: np.ndarray) -> np.ndarray:
        """Adds up the last axis."""
        starts = np.flatnonzero(np.diff(self.side, prepend=-1))
        return np.add.reduceat(values, starts, axis=-1)

    def logits(self, spec: ModelSpec, values: Mapping[str, Any], xp: Any = np) -> dict[str, Any]:
        sides = logits_from_effects(spec, values, xp, **self.sides.levels())
        logits = {name: logit[..., self.side] for name, logit in sides.items()}
        if not self.terms:
            return logits
        matrix, state = self._distinct_states
        return in_states(logits, values, matrix, self.design.team, self.states["lead"], state)

    @cached_property
    def _distinct_states(self) -> tuple[np.ndarray, np.ndarray]:
        """Thousands of segments share a few dozen rows of the `term_matrix`: those, and whose."""
        return np.unique(term_matrix(self.states, self.terms), axis=0, return_inverse=True)

    def distribution(self, spec: ModelSpec, values: Mapping[str, Any]) -> LengthDistribution:
        return distribution_from_logits(spec, self.logits(spec, values), values, np)


def in_states(
    logits: Mapping[str, Any],
    values: Mapping[str, Any],
    matrix: Any,
    team: Any,
    lead: Any,
    state: Any = slice(None),
) -> dict[str, Any]:
    """Moves log-odds from the neutral state to the rows `state` of a `term_matrix`."""
    moved = dict(logits)
    for name in MOVED:
        if f"state_{name}" in values:
            moved[name] = moved[name] + (values[f"state_{name}"] @ matrix.T)[..., state]
    if "reaction" in values:
        own = values["reaction"][..., team] * np.asarray(lead, float)
        moved |= {name: moved[name] + own for name in KEEPING}
    return moved


def terms_of(fit: xr.DataTree) -> list[str]:
    """The terms of the state that a fit's model has."""
    posterior = fit["posterior"]
    return [str(term) for term in posterior["term"].to_numpy()] if "term" in posterior.dims else []
