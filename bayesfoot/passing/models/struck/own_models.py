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
from bayesfoot.passing.models.struck.pass_model import PassModel, Prepared
from bayesfoot.passing.op import reception_log_likelihood
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.situations import Situations, contenders
from bayesfoot.physics.reception import GROUP, TARGET


@dataclass(frozen=True)
class Receptions:
    """Passes that somebody received. `players` has a row for everyone but the passer, in each."""

    players: pd.DataFrame
    prepared: Prepared

    @classmethod
    def of(cls, kicks: KickSources, model: str | Path = "paper") -> "Receptions":
        """`model` gives the constants: `paper`, or your edited copy."""
        judged = judged_passes(kicks)
        judged = judged.take(judged.passes["outcome"] != "out")
        if not len(judged):
            raise InputError(f"{judged.source}: every pass went out, so nobody received one.")
        players = contenders(judged).join(judged.passes[["match", "pass"]], on="kick")
        return cls(players, PassModel(load_spec(model, ["paper"])).prepare(Situations.of(judged)))

    def log_likelihood(self, *, sigma: Any, lam: Any, lead: Any = 0.0, group: ArrayLike = 0) -> Any:
        """Of who received, as a differentiable scalar.

        `group` numbers the rows of `players` from 0. The others have one value, or one a group.
        """
        courses, contest, _ = self.prepared
        players = contest.players.copy()
        players[:, GROUP], players[:, TARGET] = np.asarray(group), self.players["received"]
        contest = contest._replace(players=players)
        return reception_log_likelihood(courses, contest, sigma=sigma, lam=lam, lead=lead)
