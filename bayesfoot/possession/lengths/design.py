"""Counts of possessions as the integer arrays that the models index with."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.counts import OUTCOMES, SIDE, STATE, Counts, counts_from, finest_cells
from bayesfoot.errors import InputError
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.context import Context, at_home, partners, side_of, term_matrix, terms_in
from bayesfoot.possession.groups import table_in, variables_of
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.effects import (
    distribution_from_logits,
    in_states,
    logits_from_effects,
)
from bayesfoot.possession.replicates import LAST_BIN


@dataclass(frozen=True)
class Design(Context):
    """A cell is one segment's possessions of one length, and the arrays here are by cell."""

    segment: np.ndarray
    length: np.ndarray
    shot: np.ndarray
    loss: np.ndarray
    censored: np.ndarray

    @classmethod
    def of(cls, counts: Counts, terms: Sequence[str] | None = (), *, split: bool = False) -> Self:
        """A side is one segment, unless it is `split` by state or there are `terms`.

        With `terms=None`, it has all that the counts can show.
        """
        sides, cells = counts.sides, counts.cells
        segment, side = side_of(cells, sides), np.arange(len(sides))
        states = pd.DataFrame(0, side, STATE)
        if split or terms is None or terms:
            keys = (cells := finest_cells(counts)).reindex(columns=STATE, fill_value=0)
            grouped = keys.assign(side=side_of(cells, sides)).groupby(["side", *STATE])
            segment = grouped.ngroup().to_numpy()
            states = grouped.size().index.to_frame(index=False)
            side = states.pop("side").to_numpy()
        states["at_home"] = at_home(sides)[side]
        terms = terms_in(states) if terms is None else terms
        teams = sorted({*sides["team"], *sides["opponent"]})
        team, opponent = (pd.Index(teams).get_indexer(sides[name]) for name in ("team", "opponent"))
        context = teams, teams, team, opponent, partners(sides), side, states, terms
        by_cell = (cells[column].to_numpy(np.int64) for column in ("length", *OUTCOMES))
        return cls(*context, term_matrix(states, terms), segment, *by_cell)

    @cached_property
    def possessions(self) -> np.ndarray:
        """The number of possessions that each segment finished."""
        return self.by_segment(self.shot + self.loss).astype(int)

    @property
    def actions(self) -> np.ndarray:
        """The number of actions in each segment's finished possessions."""
        return self.by_segment((self.shot + self.loss) * self.length)

    def by_segment(self, per_cell: np.ndarray) -> np.ndarray:
        return np.bincount(self.segment, per_cell, len(self.side))

    def total(self, per_cell: np.ndarray) -> np.ndarray:
        """Add up a value of each cell, by side."""
        return self.by_side(self.by_segment(per_cell))

    def histograms(self, longest: int = LAST_BIN) -> np.ndarray:
        """Possessions by (segment, length, outcome), to `longest` or one more than was seen."""
        counts = np.zeros((len(self.side), max(longest, self.length.max() + 1), 3), int)
        counts[self.segment, self.length - 1] = np.c_[self.shot, self.loss, self.censored]
        return counts

    def distribution(self, spec: ModelSpec, values: Mapping[str, Any]) -> LengthDistribution:
        """The distribution of lengths in each segment, from the model's variables."""
        sides = logits_from_effects(spec, values, np, **self.levels())
        logits = {name: logit[..., self.side] for name, logit in sides.items()}
        logits = in_states(logits, values, self.matrix, self.team[self.side], self.states["lead"])
        return distribution_from_logits(spec, logits, values, np)


def counts_to_groups(counts: Counts) -> tuple[xr.Dataset, xr.Dataset]:
    """The counts as a fit keeps them: what is observed, and what is constant."""
    cells = finest_cells(counts)
    cells = cells.drop(columns=SIDE).assign(cell_side=side_of(cells, counts.sides))
    small = cells.apply(pd.to_numeric, downcast="integer")
    observed = xr.Dataset({name: ("cell", column.to_numpy()) for name, column in small.items()})
    return observed, xr.Dataset(variables_of(counts.sides, "side"))


def counts_of(fit: xr.DataTree) -> Counts:
    """The counts that a possession model was fitted to."""
    sides, cells = table_in(fit, "side"), table_in(fit, "cell").astype("int64")
    keys = sides.loc[cells.pop("side"), SIDE].reset_index(drop=True)
    return counts_from(keys.join(cells), sides)


def cells_with_scores(counts: Counts) -> pd.DataFrame:
    """The finest cells of the matches whose goals were logged."""
    cells = finest_cells(counts)
    return cells[cells["match"].isin(counts.sides.dropna(subset="goals")["match"])]


def require_whole(fit: xr.DataTree) -> None:
    """Refuses a bundled fit, for work that needs each match's own effects."""
    if league := fit.attrs.get("slimmed"):
        raise InputError(
            f"The bundled fit of {league} leaves out each match's own effects, and this needs "
            f"them. Fit the league, as in bayesfoot.fit('{league}') or with the command `fit`, "
            "and give that fit or its file."
        )
