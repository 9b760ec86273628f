"""What moves all of a side's chances together: the opponent, the match and the game's state."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data.counts import PHASES
from bayesfoot.possession.automata.choices import BINARY
from bayesfoot.possession.automata.transitions import BY_PHASE, Transitions
from bayesfoot.possession.state import term_matrix, terms_in


@dataclass(frozen=True)
class Context:
    """The arrays are by segment. A fit of one team's players has no `opponents`.

    A segment isn't split by the clock. Its terms for the time are averages over its possessions.
    """

    opponents: list[str]
    terms: list[str]
    opponent: np.ndarray
    side: np.ndarray
    matrix: np.ndarray

    @classmethod
    def of(cls, data: Transitions) -> "Context":
        states = data.segments.join(data.sides[["opponent", "at_home"]], on="side")
        shares = (states[BY_PHASE].T / states[BY_PHASE].sum(axis="columns")).to_numpy()
        phases = [states.assign(phase=phase) for phase in range(PHASES)]
        terms = terms_in(pd.concat(phases)[shares.ravel() > 0])
        matrix = (shares[..., None] * [term_matrix(one, terms) for one in phases]).sum(axis=0)
        opponent, opponents = pd.factorize(states["opponent"], sort=True)
        return cls(
            [] if data.groups else list(opponents), terms, opponent, data.side_of_segment, matrix
        )

    def shifts(self, values: Mapping[str, Any], xp: Any) -> Any:
        """Log-odds by (keep or shot, segment), from the model's variables with any leading axes."""
        keep = values["match_effect_keep"][..., self.side]
        shifts = [keep, xp.zeros_like(keep)]
        for i, choice in enumerate(BINARY):
            if self.opponents:
                shifts[i] = shifts[i] + values[f"opponent_effect_{choice}"][..., self.opponent]
            if self.terms:
                shifts[i] = shifts[i] + values[f"state_{choice}"] @ self.matrix.T
        return xp.stack(shifts, axis=-2)
