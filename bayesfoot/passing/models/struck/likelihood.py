"""A struck ball's PyMC models, and the Op for one of a user's own. See docs/pass-models.md."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
from numpy.typing import ArrayLike
from pymc.distributions.transforms import Transform

from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.errors import InputError
from bayesfoot.inference.hierarchy import spread, top_level
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.passing import op
from bayesfoot.passing.models.struck.model import Prepared, StruckModel, loft
from bayesfoot.passing.situations import OPPONENT, OUT, TEAMMATE, Situations, contenders
from bayesfoot.physics.likelihood import IMPOSSIBLE
from bayesfoot.physics.reception import GROUP, TARGET

SIGNS = {"complete": 1, "intercepted": -1, "out": 0}  # in the order of the strays
SKILLS = op.OutcomeProbability.parameters
# The Fisher information in one pass about its match's log σ and log λ. It sets only the speed.
INFORMATION = {"sigma": 0.4, "lam": 0.12}


def build_model(kicks: Kicks, struck: StruckModel, matches_differ: bool) -> pm.Model:
    situations, spec = Situations.of(kicks), struck.spec
    match, matches = pd.factorize(kicks.passes["match"])
    coords = {"match": list(matches), "side": ["teammate", "opponent"], "kick": range(len(kicks))}
    with pm.Model(coords=coords) as model:
        by_side = ("side",) if struck.variant.sides_differ else ()
        values, means, passes = {}, {}, np.bincount(match).astype(float)
        for name, sides in (("sigma", ()), ("lam", by_side)):
            counts = passes[:, None].repeat(2, axis=1) if sides else passes
            effects, transform = 0 * counts, _Standardising(INFORMATION[name] * counts)
            if matches_differ:
                sd, dims = spread(spec, f"sd_match_{name}"), ("match", *sides)
                effects = pm.Normal(
                    f"match_effect_{name}", 0, sd, dims=dims, default_transform=transform
                )
            values[f"match_effect_{name}"], means[name] = effects, transform.mean(effects)
        if by_side:
            means["lam"], means["lam_opponent"] = means["lam"][TEAMMATE], means["lam"][OPPONENT]
        for name in struck.parameters:
            values[name] = _level(spec, name, means.get(name) if matches_differ else None)
        skills = [pt.as_tensor(x).ravel() for x in struck.skills(values, pt)]
        strays = pt.stack(struck.strays(values, loft(situations), situations.takers, pt))
        _add_receivers(kicks, struck, situations, match, skills, strays)
    return model


def _add_receivers(
    kicks: Kicks,
    struck: StruckModel,
    s: Situations,
    match: np.ndarray,
    skills: list[Any],
    strays: Any,
) -> None:
    """Adds `receiver`: 1, 2, … for a pass's team-mates, −1, −2, … for its opponents, 0 for out.

    The paper asks only which side got the ball, and so everyone on a side has the same number.
    """
    number = np.where(s.side == TEAMMATE, 1, -1)
    observed = kicks.passes["outcome"].map(SIGNS).to_numpy(int, copy=True)
    if struck.variant.names_receiver:
        number *= 1 + pd.Series(s.side).groupby([s.kick, s.side]).cumcount().to_numpy()
        received = contenders(kicks)["received"].to_numpy()
        observed[s.kick[received]] = number[received]
    grid, contest, _ = struck.prepare(s)
    contest.players[:, GROUP] = 2 * match[s.kick] + s.side
    most, takers = abs(number).max(), np.maximum(s.takers, 1)
    arrays = op.reception_data(grid, contest, False)

    def logp(value: Any, strays: Any, *inputs: Any) -> Any:
        skills, data = inputs[:SKILLS], dict(zip(arrays, inputs[SKILLS:], strict=True))
        players = pt.as_tensor(contest.players)[:, TARGET].set(pt.eq(number, value[s.kick]))
        data |= {"went_out": pt.eq(value, 0).astype("int64"), "players": players}
        chance = op.OutcomeProbability()(*skills, *data.values())[0]
        # A stray ball is as likely to reach one player of a side as another.
        each = pt.eq(pt.sign(value), np.c_[list(SIGNS.values())]) / takers.T
        return op.safe_log(chance + (strays * (each - chance)).sum(axis=0) + IMPOSSIBLE)

    def dist(strays: Any, *inputs: Any) -> Any:
        received, out = op.ReceiverProbability()(*inputs[:-1])  # the last is PyMC's `size`
        clean, each = 1 - strays.sum(axis=0), strays.T / takers
        p = pt.zeros((len(s), 2 * most + 1))[:, most].set(clean * out + each[:, OUT])
        p = p[s.kick, most + number].inc(clean[s.kick] * received + each[s.kick, s.side])
        return pm.Categorical.dist(p / p.sum(axis=-1, keepdims=True)) - most

    pm.CustomDist(
        "receiver",
        strays,
        *skills,
        *arrays.values(),
        dist=dist,
        logp=logp,
        observed=observed,
        dims="kick",
        dtype="int64",
        class_name="Reception",
    )


def _level(spec: ModelSpec, name: str, mean_effect: Any) -> Any:
    """Adds σ or λ with its usual prior, which NUTS sees with the matches' mean effect added.

    That sum is what the passes show. With only a few matches its two parts trade off along a
    curved ridge, on which the sampler would diverge.
    """
    prior = spec.priors[name]
    if mean_effect is None or prior.distribution.support() != (0, np.inf):
        return top_level(spec, name)
    usual = partial(getattr(pm, prior.dist).dist, **prior.parameters)
    return pm.CustomDist(
        name,
        mean_effect,
        logp=lambda value, _: pm.logp(usual(), value),
        random=lambda _, rng, size: prior.distribution.rvs(size, random_state=rng),
        support_point=lambda *_: pt.as_tensor(prior.distribution.median(), dtype="float64"),
        default_transform=_ShiftedLog(),
    )


class _ShiftedLog(Transform):
    name = "shifted"

    def forward(self, value: Any, *inputs: Any) -> Any:
        return pt.log(value) + inputs[-1]

    def backward(self, value: Any, *inputs: Any) -> Any:
        return pt.exp(value - inputs[-1])

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        return value - inputs[-1]


class _Standardising(Transform):
    """NUTS sees the matches' effects over their rough posterior sd, given their spread.

    The passes show how the matches differ, but not their mean effect, which `_level` absorbs. So
    that mean is over the spread itself. Neither then has a funnel, for two matches or a season.
    """

    name = "standardised"

    def __init__(self, information: np.ndarray) -> None:
        self.information, self.shares = information, information / information.sum(axis=0)

    def mean(self, by_match: Any) -> Any:
        return (self.shares * by_match).sum(axis=0)

    def scales(self, spread: Any) -> tuple[Any, Any]:
        """Returns each effect's sd, and how many times wider than that their mean is."""
        sd = spread / pt.sqrt(1 + self.information * spread**2)
        return sd, spread / self.mean(sd)

    def forward(self, value: Any, *inputs: Any) -> Any:
        sd, wider = self.scales(inputs[-1])
        return (value + (1 / wider - 1) * self.mean(value)) / sd

    def backward(self, value: Any, *inputs: Any) -> Any:
        sd, wider = self.scales(inputs[-1])
        return sd * value + (wider - 1) * self.mean(sd * value)

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        sd, wider = self.scales(inputs[-1])
        return pt.log(sd) + self.shares * pt.log(wider)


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
        return op.safe_log(self._chance(self.players["received"], group, sigma, lam, lead)).sum()

    def _chance(self, is_target: pd.Series, group: ArrayLike, *skills: Any) -> Any:
        grid, contest, _ = self.prepared
        players = contest.players.copy()
        players[:, GROUP], players[:, TARGET] = np.asarray(group), is_target
        chance = op.outcome_probability(grid, contest._replace(players=players), False, *skills)
        return IMPOSSIBLE + chance
