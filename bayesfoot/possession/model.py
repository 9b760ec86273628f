"""What the PyMC models of possession share: their analysis, context effects and likelihood."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from pytensor.gradient import DisconnectedType, disconnected_type, grad_not_implemented
from pytensor.graph import Apply, Op
from pytensor.link.numba.dispatch.basic import numba_njit, register_funcify_default_op_cache_key

from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.analysis import Analysis, add_pointwise, by_draw
from bayesfoot.inference.draws import Draws, flat_draws
from bayesfoot.inference.hierarchy import Pool, spread, top_level
from bayesfoot.inference.marginal import marginal_log_likelihood, pointwise
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.possession import kernels
from bayesfoot.possession.context import Context
from bayesfoot.possession.data import PossessionData
from bayesfoot.possession.groups import keep_data

type Extension = Callable[[pd.DataFrame], Mapping[str, Any]]

# Not the name of the model's observed variable, under which PyMC keeps the match effects in.
SIDE_VARIABLE = "actions_per_possession"
SIDE_UNIT = "one team's possessions in one match, with that match's own effects integrated out"


@dataclass(frozen=True)
class PossessionAnalysis(Analysis):
    """A fit of the `default` model is named after its data alone."""

    data: PossessionData
    spec: ModelSpec
    extend: Extension | None = None

    kind: ClassVar[str] = "possession"
    default: ClassVar[str | None] = None

    @property
    def name(self) -> str:
        is_default = self.default and self.spec == load_spec(self.default, [self.default])
        return self.data.name if is_default else f"{self.data.name}-{self.spec.name}"

    @property
    def data_hash(self) -> str:
        return self.data.data_hash

    def description(self, fit: xr.DataTree) -> dict[str, str]:
        about = {"title": self.data.title, "evidence": self.data.sentence}
        return {"kind": self.kind, **about, "source": self.data.source}

    def reported(self, model: pm.Model) -> list[str]:
        own = [name for name in model.named_vars if name.startswith("offset_")]
        users = pm.pytensorf.rvs_in_graph([model[name] for name in own])
        return super().reported(model) + sorted(one.name for one in users)

    def add_offsets(self, parameters: Sequence[str]) -> None:
        """Adds the user's own terms to the open model, as `offset_PARAMETER` by side."""
        sides = self.data.observed.sides.copy()
        for name, offset in (self.extend(sides) if self.extend else {}).items():
            if name not in parameters:
                raise unknown(f"parameter of {self.spec.name}", name, parameters)
            offset = pt.broadcast_to(pt.as_tensor(offset), (len(sides),))
            pm.Deterministic(f"offset_{name}", offset, dims="side")

    def add_sides(self, fit: xr.DataTree, model: pm.Model, seen: Any, predicted: Any) -> None:
        """Adds ArviZ's groups, from each side's mean length as seen and as predicted."""
        likelihood = _integrated(flat_draws(fit, dtype="float32"), model)
        groups = {"observed": seen, "predicted": predicted, "log_likelihood": likelihood}
        add_pointwise(fit, SIDE_VARIABLE, "side", SIDE_UNIT, **groups)
        labels = {name: fit["data"][name].variable for name in ("side_match", "side_team")}
        for name in ("posterior", "log_likelihood"):
            fit[name] = fit[name].to_dataset().assign_coords(labels)


def add_data(fit: xr.DataTree, observed: xr.Dataset, constant: xr.Dataset) -> None:
    fit["observed_data"], fit["constant_data"] = observed, constant
    keep_data(fit)


def add_context(spec: ModelSpec, context: Context, parameters: Sequence[str]) -> None:
    """Adds who played whom to the open model, and what the state adds to the `parameters`."""
    pm.modelcontext(None).add_named_variable(pt.constant(context.partner, "partner"), ("side",))
    if context.terms:
        pm.modelcontext(None).add_coord("term", context.terms)
        for name in parameters:
            top_level(spec, f"state_{name}", dims="term")


def pool(spec: ModelSpec, level: str, parameter: str, dim: str = "team") -> Pool:
    """Teams and opponents are measured from their own mean; a match is one of many to come."""
    name, sd = f"{level}_effect_{parameter}", spread(spec, f"sd_{level}_{parameter}")
    if f"control_{level}_{parameter}" in spec.priors:
        name = f"residual_{name}"
    return Pool(name, sd, "side") if level == "match" else Pool(name, sd, dim, zero_sum=True)


def given_the_other_side(draws: Draws, partner: np.ndarray) -> dict[str, tuple[Any, Any]]:
    """The prior mean and sd of each match effect by (draw, side), given the opponents' own."""
    priors = {}
    for name in (name for name in draws if name.startswith("match_effect_")):
        spread, correlation = (name.replace("match_effect", f"{of}_match") for of in ("sd", "corr"))
        shared = draws.get(correlation, np.zeros(1, "float32"))[:, None]
        shared = shared * (partner != np.arange(len(partner)))
        priors[name] = (
            shared * draws[name][:, partner],
            draws[spread][:, None] * (1 - shared**2) ** 0.5,
        )
    return priors


def with_new_matches(draws: Draws, partner: np.ndarray, rng: np.random.Generator) -> Draws:
    """The draws with each side's match effects drawn afresh, as leaving that side out needs."""
    return dict(draws) | {
        name: mean + sd * rng.standard_normal(mean.shape, "float32")
        for name, (mean, sd) in given_the_other_side(draws, partner).items()
    }


def integrate_match_effects(draws: xr.DataTree, model: pm.Model) -> xr.DataTree:
    """Give draws that you sampled yourself the pointwise log-likelihood that a saved fit has.

    `pm.compute_log_likelihood` takes each side's match effects as known, which flatters a model. A
    saved fit has them integrated out, so only this can be compared with it.

    Parameters
    ----------
    draws
        What `pm.sample` returned.
    model
        The model that was sampled: one from `pymc_model`, with any changes of your own.

    Returns
    -------
    xarray.DataTree
        A copy of `draws` whose `log_likelihood` is by side, for `az.loo` and `az.compare`.

    Examples
    --------
    >>> az.compare({"saved": fit, "mine": bayesfoot.integrate_match_effects(draws, model)})
    """
    if "partner" not in model.named_vars:
        raise InputError("Give a model of events from `pymc_model`, which has match effects.")
    likelihood = _integrated(flat_draws(draws, dtype="float32"), model)
    draws = draws.copy()
    draws["log_likelihood"] = by_draw(draws, SIDE_VARIABLE, "side", SIDE_UNIT, likelihood)
    return draws


def _integrated(draws: Draws, model: pm.Model) -> np.ndarray:
    priors = given_the_other_side(draws, model["partner"].data)
    return marginal_log_likelihood(of_sides(model, list(priors)), draws, priors)


def of_sides(model: pm.Model, effects: Sequence[str]) -> Callable[[Draws], list[np.ndarray]]:
    """Each side's log-likelihood by draw, and its slope in each of its `effects`."""
    by_side = (one for one in model.observed_RVs if one.name in ("possessions", "transitions"))
    return pointwise(model, list(by_side), effects)


def observe(
    name: str,
    counts: np.ndarray,
    coords: Mapping[str, Any],
    terms: Mapping[str, tuple[Any, Sequence[np.ndarray]]],
    draw: Callable[..., np.ndarray],
) -> None:
    """Adds the observed `counts` by side to the open model.

    `terms` has the flat parameters and the data of each kernel in their density. Those data say in
    which states the counts arose, so other counts have no density. `draw` gives new counts from a
    generator and the kernels' parameters.
    """
    most = counts.reshape(len(counts), -1).sum(axis=1).max()
    counts = counts.astype("int16" if most < 5000 else "int32")  # a season's draws are large

    def logp(value: Any, _: Any, *parameters: Any) -> Any:
        parts = (
            LogLikelihood(kernel)(np.ones(len(counts)), one, *data)[0]
            for one, (kernel, (_, data)) in zip(parameters, terms.items(), strict=True)
        )
        return sum(parts, pt.where(pt.eq(value, counts).all(axis=(1, 2)), 0.0, -np.inf))

    def random(_: Any, *parameters: Any, rng: np.random.Generator, size: Any) -> np.ndarray:
        shape = tuple(size or ())
        arrays = [np.broadcast_to(one, (*shape, one.shape[-1])) for one in parameters]
        drawn = [draw(rng, *(one[i] for one in arrays)) for i in np.ndindex(shape)]
        return np.reshape(drawn, (*shape, *counts.shape)).astype(counts.dtype)

    pm.modelcontext(None).add_coords(dict(coords))
    pm.CustomDist(
        name,
        counts,
        *(parameters for parameters, _ in terms.values()),
        logp=logp,
        random=random,
        signature=f"(s,a,b),{','.join(f'({kernel})' for kernel in terms)}->(s,a,b)",
        dtype=counts.dtype.name,
        class_name=name.title(),
        observed=counts,
        dims=("side", *coords),
    )


class LogLikelihood(Op):
    """Each side's log-likelihood by one of `kernels`, and the gradient of their weighted sum.

    Its inputs are the kernel's: each side's weight, the flat parameters, and the counts.
    """

    __props__ = ("kernel",)

    def __init__(self, kernel: str) -> None:
        self.kernel = kernel

    def make_node(self, *inputs: Any) -> Apply:
        return Apply(self, [pt.as_tensor(one) for one in inputs], [pt.dvector(), pt.dvector()])

    def perform(self, node: Apply, inputs: Sequence[Any], outputs: list[list[Any]]) -> None:
        arrays = (one if one.flags.carray else one.copy() for one in inputs)  # or numba recompiles
        outputs[0][0], outputs[1][0] = getattr(kernels, self.kernel)(*arrays)

    def infer_shape(self, node: Apply, shapes: list[Any]) -> list[Any]:
        return shapes[:2]

    def connection_pattern(self, node: Apply) -> list[list[bool]]:
        return [[i == 1] * 2 for i in range(len(node.inputs))]

    def pullback(self, inputs: Sequence[Any], outputs: Sequence[Any], cotangents: Any) -> list[Any]:
        weights, slope = cotangents[0], grad_not_implemented(self, 1, inputs[1])
        if isinstance(cotangents[1].type, DisconnectedType):
            # Sides nearly always weigh the same, and the second sweep then has nothing to do.
            slope = weights[0] * outputs[1] + self(weights - weights[0], *inputs[1:])[1]
        return [slope if i == 1 else disconnected_type() for i in range(len(inputs))]


@register_funcify_default_op_cache_key(LogLikelihood)
def _in_numba(op: LogLikelihood, **_: Any) -> tuple[Any, int]:
    kernel = getattr(kernels, op.kernel)

    @numba_njit
    def log_likelihood(weights: Any, parameters: Any, *data: Any) -> tuple:
        return kernel(np.ascontiguousarray(weights), np.ascontiguousarray(parameters), *data)

    return log_likelihood, kernels.SOURCE_DIGEST
