"""The Op, ready for a PyMC model of a user's own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pytensor.tensor as pt
from numpy.typing import ArrayLike

from bayesfoot.data.kicks.reading import KickSources
from bayesfoot.errors import InputError
from bayesfoot.inference.spec import load_spec
from bayesfoot.passing.models.struck.model import StruckModel
from bayesfoot.passing.models.struck.physics import Prepared
from bayesfoot.passing.op import outcome_probability, safe_log
from bayesfoot.passing.situations import Situations, contenders
from bayesfoot.physics.likelihood import IMPOSSIBLE
from bayesfoot.physics.reception import GROUP, TARGET


@dataclass(frozen=True)
class Receptions:
    """Passes that somebody received, with the paper's physics, for a PyMC model of your own.

    Make it with `Receptions.of`.

    Attributes
    ----------
    passes
        A row for each pass: `match, pass, outcome` and the rest of the ball's row.
    players
        A row for everyone but the passer, in each pass. Groups of players are made from it.

    Examples
    --------
    >>> observed = passes.Receptions.of("kicks.csv")
    >>> with pm.Model():
    ...     sigma, lam = pm.LogNormal("sigma", -0.8, 0.5), pm.LogNormal("lam", 1.4, 0.6)
    ...     p = observed.completion(sigma=sigma, lam=lam)
    ...     pm.Bernoulli("complete", p, observed=observed.complete)
    """

    passes: pd.DataFrame
    players: pd.DataFrame
    prepared: Prepared

    @classmethod
    def of(
        cls, kicks: KickSources, model: str | Path = "paper", *, paper_filter: bool = False
    ) -> "Receptions":
        """Reads the passes, and works out all that doesn't depend on σ or λ.

        Parameters
        ----------
        kicks
            Kick tables with their outcomes.
        model
            Gives the constants: `paper`, or the path of your edited copy.
        paper_filter
            Keep only the passes that the paper would, as a fit of `paper` does.

        Returns
        -------
        Receptions
        """
        struck = StruckModel(load_spec(model, ["paper"]))
        judged = struck.select(kicks, paper_filter)
        judged = judged.take(judged.passes["outcome"] != "out")
        if not len(judged):
            raise InputError(f"{judged.source}: every pass went out, so nobody received one.")
        players = contenders(judged).join(judged.passes[["match", "pass"]], on="kick")
        return cls(judged.passes, players, struck.prepare(Situations.of(judged)))

    @property
    def complete(self) -> np.ndarray:
        """Whether each pass reached a team-mate."""
        return (self.passes["outcome"] == "complete").to_numpy()

    def completion(self, *, sigma: Any, lam: Any, lead: Any = 0.0, group: ArrayLike = 0) -> Any:
        """The chance that each pass reaches a team-mate.

        Parameters
        ----------
        sigma, lam, lead
            σ in seconds, λ per second, and seconds to take off the time to intercept. Each has
            one value, or one for each group.
        group
            The group of each row of `players`, numbered from 0.

        Returns
        -------
        pytensor.tensor.TensorVariable
            A differentiable vector, strictly between 0 and 1. It is NaN unless every σ and λ is
            positive, which PyMC's distributions turn into a log-likelihood of −inf.
        """
        # The side that got the ball is integrated, since a small chance is exact and 1 − p isn't.
        won = (self.players["role"] == "teammate") == self.complete[self.players["kick"]]
        chance = self._chance(won, group, sigma, lam, lead)
        # A certain pass would have the same log-likelihood in every draw, but for rounding, and
        # ArviZ's LOO refuses that. So its gap below 1, a few millionths, moves with the parameters.
        size = sum(pt.mean(abs(pt.as_tensor(x))) for x in (sigma, lam, lead))
        chance *= 1 - 1e-6 * pt.minimum(1 + size, 100)
        return pt.specify_shape(pt.switch(self.complete, chance, 1 - chance), len(self.passes))

    def log_likelihood(self, *, sigma: Any, lam: Any, lead: Any = 0.0, group: ArrayLike = 0) -> Any:
        """The log-likelihood of which player received each pass, and not only of which side did.

        Parameters
        ----------
        sigma, lam, lead
            σ in seconds, λ per second, and seconds to take off the time to intercept. Each has
            one value, or one for each group.
        group
            The group of each row of `players`, numbered from 0.

        Returns
        -------
        pytensor.tensor.TensorVariable
            A differentiable scalar, which is −inf unless every σ and λ is positive.
        """
        return safe_log(self._chance(self.players["received"], group, sigma, lam, lead)).sum()

    def _chance(self, is_target: pd.Series, group: ArrayLike, *skills: Any) -> Any:
        grid, contest, _ = self.prepared
        players = contest.players.copy()
        players[:, GROUP], players[:, TARGET] = np.asarray(group), is_target
        chance = outcome_probability(grid, contest._replace(players=players), False, *skills)
        return IMPOSSIBLE + chance
