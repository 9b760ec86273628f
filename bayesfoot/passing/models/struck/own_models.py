"""The Op, ready for a PyMC model of a user's own."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from bayesfoot.data.kicks.reading import KickSources
from bayesfoot.errors import InputError
from bayesfoot.inference.spec import load_spec
from bayesfoot.passing.models.struck.model import Prepared, StruckModel
from bayesfoot.passing.op import reception_log_likelihood
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.situations import Situations, contenders
from bayesfoot.physics.reception import GROUP, TARGET


@dataclass(frozen=True)
class Receptions:
    """Passes that somebody received, as a likelihood for a PyMC model of your own.

    Make it with `Receptions.of`.

    Attributes
    ----------
    players
        A row for everyone but the passer, in each pass. Groups of players are made from it.

    Examples
    --------
    >>> observed = passes.Receptions.of("kicks.csv")
    >>> with pm.Model():
    ...     sigma, lam = pm.LogNormal("sigma", -0.8, 0.5), pm.LogNormal("lam", 1.4, 0.6)
    ...     pm.Potential("passes", observed.log_likelihood(sigma=sigma, lam=lam))
    """

    players: pd.DataFrame
    prepared: Prepared

    @classmethod
    def of(cls, kicks: KickSources, model: str | Path = "paper") -> "Receptions":
        """Reads the passes, and works out all that doesn't depend on σ or λ.

        Parameters
        ----------
        kicks
            Kick tables with their outcomes.
        model
            Gives the constants: `paper`, or the path of your edited copy.

        Returns
        -------
        Receptions
        """
        judged = judged_passes(kicks)
        judged = judged.take(judged.passes["outcome"] != "out")
        if not len(judged):
            raise InputError(f"{judged.source}: every pass went out, so nobody received one.")
        players = contenders(judged).join(judged.passes[["match", "pass"]], on="kick")
        return cls(players, StruckModel(load_spec(model, ["paper"])).prepare(Situations.of(judged)))

    def log_likelihood(self, *, sigma: Any, lam: Any, lead: Any = 0.0, group: ArrayLike = 0) -> Any:
        """The log-likelihood of who received each pass.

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
            A differentiable scalar.
        """
        grid, contest, _ = self.prepared
        players = contest.players.copy()
        players[:, GROUP], players[:, TARGET] = np.asarray(group), self.players["received"]
        contest = contest._replace(players=players)
        return reception_log_likelihood(grid, contest, sigma=sigma, lam=lam, lead=lead)
