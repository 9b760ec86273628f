"""Partial pooling: sets of effects whose spread is itself estimated."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from pymc.distributions.distribution import SymbolicRandomVariable, _support_point
from pymc.distributions.transforms import Transform, ZeroSumTransform
from pymc.logprob.abstract import _logprob
from pymc.pytensorf import normalize_rng_param
from pytensor.tensor.random.utils import normalize_size_param

from bayesfoot.inference.spec import ModelSpec

USUAL_SPREAD = 0.2  # a guess, for until there are draws; it changes no posterior


def top_level(spec: ModelSpec, name: str, **kwargs: Any) -> Any:
    """Adds the variable `name` to the open PyMC model, with the prior from the model's file."""
    prior = spec.priors[name]
    if prior.dist == "Uniform":
        kwargs.setdefault("default_transform", _Probit())
    return getattr(pm, prior.dist)(name, **prior.parameters, **kwargs)


class _Probit(Transform):
    """Makes a uniform prior a normal one. In log-odds, mass at a bound is a long, slow tail."""

    name = "probit"

    def forward(self, value: Any, *inputs: Any) -> Any:
        lower, upper = inputs[-2:]
        return pt.erfinv((2 * value - lower - upper) / (upper - lower))

    def backward(self, value: Any, *inputs: Any) -> Any:
        lower, upper = inputs[-2:]
        return lower + (upper - lower) * (1 + pt.erf(value)) / 2

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        lower, upper = inputs[-2:]
        return pt.log((upper - lower) / np.sqrt(np.pi)) - value**2


@dataclass(frozen=True)
class Pool:
    """Normal(0, spread) effects over `dims`.

    With `zero_sum` they add up to 0 along the last one, so that the level above is their mean.
    `information` is a guess at what the data add to each one's precision; a pilot run replaces it.
    `added_to` gives what they are added to, from the model's earlier variables. Effects that the
    data pin down are then sampled as that sum, or the level above could only move with all of them.
    """

    name: str
    spread: Any
    dims: str | tuple[str, ...]
    zero_sum: bool = False
    information: np.ndarray | float = USUAL_SPREAD**-2
    added_to: Callable[[], Any] | None = None


def spread(spec: ModelSpec, name: str, **kwargs: Any) -> Any:
    """Adds a pool's standard deviation to the open model, with the prior from the model's file."""
    prior = spec.priors[name]
    if prior.dist == "HalfNormal":
        kwargs["default_transform"] = _Softplus(prior.parameters["sigma"] / 8)
    return top_level(spec, name, **kwargs)


class _Softplus(Transform):
    """A logarithm below `scale`, and a line above it.

    A spread that may be zero has a long tail and then a cliff in its logarithm, which NUTS crosses
    badly.
    """

    name = "softplus"

    def __init__(self, scale: float) -> None:
        self.scale = scale

    def forward(self, value: Any, *inputs: Any) -> Any:
        return value / self.scale + pt.log1mexp(-value / self.scale)

    def backward(self, value: Any, *inputs: Any) -> Any:
        return self.scale * pt.softplus(value)

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        return np.log(self.scale) - pt.softplus(-value)


def add_pools(pools: Sequence[Pool]) -> None:
    """Adds pooled effects to the open PyMC model, as free variables."""
    model = pm.modelcontext(None)
    for pool in pools:
        dims = (pool.dims,) if isinstance(pool.dims, str) else pool.dims
        effects = (_ZeroSumEffects if pool.zero_sum else _Effects).rv_op(
            pool.spread,
            pool.added_to() if pool.added_to else 0.0,
            size=[model.dim_lengths[dim] for dim in dims],
        )
        no_score = np.zeros([len(model.coords[dim]) for dim in dims])
        evidence = _evidence(no_score, pool.information, USUAL_SPREAD)
        named = _Setting(pt.as_tensor(evidence).type, evidence, f"{pool.name}_evidence")
        transform = _GivenTheSpread(named, pool)
        model.register_rv(effects, pool.name, dims=dims, default_transform=transform)


def pooled_in(model: pm.Model) -> list[str]:
    """The names of the model's pools."""
    return [one.name for one in model.free_RVs if isinstance(one.owner.op, _Effects)]


def evidence_from(model: pm.Model, draws: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """What some draws show of the data's say in each pool, as new values for its transform."""
    found = {}
    for name in pooled_in(model):
        effects, is_zero_sum = draws[name], model[name].owner.op.zero_sum
        prior, posterior, count = (effects**2).mean(), effects.var(axis=0), len(effects)
        if is_zero_sum:  # these are mixed along their last axis, and so share one scale
            posterior, count = posterior.mean(axis=-1, keepdims=True), count * effects.shape[-1]
        if not posterior.all():  # one effect that sums to zero, or chains that are stuck
            continue
        # Both are damped by the draws' own noise, which would make up evidence where there is none.
        resolved = (1 - posterior / prior / (1 - 2 / np.sqrt(count))).clip(0)
        precision = 1 / (prior * (1 - resolved))
        score = precision * effects.mean(axis=0) * resolved / (resolved + 2 / len(effects))
        found[f"{name}_evidence"] = _evidence(score, precision * resolved, np.sqrt(prior))
    return found


def _evidence(score: np.ndarray, information: Any, spread: float) -> np.ndarray:
    """A normal likelihood's slope at 0 and its curvature, and the weight of the level above."""
    weight = information / np.sqrt(information + spread**-2)
    return np.array(np.broadcast_arrays(score, information, weight))


class _Effects(SymbolicRandomVariable):
    """Normal(0, spread). Its other parameter is for its transform, which sees no more."""

    name, zero_sum = "effects", False
    extended_signature = "[rng],[size],(),()->[rng],()"
    _print_name = ("PooledNormal", "\\operatorname{PooledNormal}")

    @classmethod
    def rv_op(cls, *parameters: Any, size: Any, rng: Any = None) -> Any:
        inputs = [normalize_rng_param(rng), normalize_size_param(size)]
        inputs += map(pt.as_tensor, parameters)
        rng, size, spread, *_ = inner = [one.type() for one in inputs]
        rng, drawn = pt.random.normal(0, spread, size=size, rng=rng, return_next_rng=True)
        drawn = drawn - drawn.mean(axis=-1, keepdims=True) if cls.zero_sum else drawn
        return cls(inputs=inner, outputs=[rng, drawn])(*inputs)


class _ZeroSumEffects(_Effects):
    zero_sum = True
    _print_name = ("PooledZeroSumNormal", "\\operatorname{PooledZeroSumNormal}")


@_logprob.register(_Effects)
def _log_density(op: _Effects, values: Sequence[Any], *inputs: Any, **_: Any) -> Any:
    (value,), spread = values, inputs[2]
    free = 1 - 1 / value.shape[-1] if op.zero_sum else 1
    return -0.5 * (value / spread) ** 2 - free * pt.log(np.sqrt(2 * np.pi) * spread)


@_support_point.register(_Effects)
def _no_effect(op: _Effects, effects: Any, rng: Any, size: Any, *inputs: Any) -> Any:
    return pt.zeros(tuple(size))  # `zeros_like` would draw the effects, and compile C code for that


class _Setting(pt.TensorConstant):
    """A constant to PyMC, which `CompiledModel.with_data` can set by its name."""

    def merge_signature(self) -> Any:
        return self.name, self.signature()  # two pools' may be equal, and must stay two


class _GivenTheSpread(Transform):
    """NUTS sees each effect less its posterior mean given the spread, over its posterior sd.

    That is the non-centred form where the data say nothing, and the centred one where they say
    much. In between, it frees the spread from its effects as neither does. The mean and sd are
    those of a normal likelihood, the `evidence`. A poor one costs speed, and never correctness.
    """

    name = "standardised"

    def __init__(self, evidence: Any, pool: Pool) -> None:
        self.evidence, self.has_level = evidence, pool.added_to is not None
        self.to_sum = ZeroSumTransform([-1] if pool.zero_sum else [])

    def _mean_and_sd(self, spread: Any, level: Any) -> tuple[Any, Any]:
        score, information, weight = (self.evidence[i] for i in range(3))
        sd = spread / pt.sqrt(1 + information * spread**2)
        return sd * (sd * score - weight * level if self.has_level else sd * score), sd

    def forward(self, value: Any, *inputs: Any) -> Any:
        mean, sd = self._mean_and_sd(*inputs[2:])
        return self.to_sum.forward((value - mean) / sd)

    def backward(self, value: Any, *inputs: Any) -> Any:
        mean, sd = self._mean_and_sd(*inputs[2:])
        return mean + sd * self.to_sum.backward(value)

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        _, sd = self._mean_and_sd(*inputs[2:])
        return pt.log(sd).mean(axis=-1) * value.shape[-1]


@dataclass(frozen=True)
class Pairs:
    """Effects that come in twos. `partner` is each one's other half, or itself if it has none."""

    partner: np.ndarray

    @property
    def sign(self) -> np.ndarray:
        return np.sign(self.partner - np.arange(len(self.partner))).astype(float)

    def rotated(self, values: Any) -> Any:
        """Each pair's sum and difference, which are independent. It is its own inverse."""
        return _rotated(values, self.sign, self.partner)

    def variances(self, spread: Any, correlation: Any) -> Any:
        """The prior variances of the rotated effects."""
        return spread**2 * (1 + correlation * self.sign)


def _rotated(values: Any, sign: Any, partner: Any) -> Any:
    return (sign * values + values[..., partner]) / (1 + sign**2) ** 0.5


def add_paired(
    name: str, pairs: Pairs, spread: Any, correlation: Any, mean: Any, sd: Any, dims: str
) -> Any:
    """Adds Normal(0, spread) effects, with a correlation within each pair, to the open model.

    NUTS sees them rotated, less `mean` and over `sd`. Any values give the same posterior, and the
    effects' own, given the model's earlier variables, give it soonest.
    """
    given = (spread, correlation, pairs.sign, pairs.partner, mean, sd)
    effects = _PairedEffects.rv_op(*given, size=[len(pairs.partner)])
    return pm.modelcontext(None).register_rv(
        effects, name, dims=(dims,), default_transform=_Standardising()
    )


class _PairedEffects(SymbolicRandomVariable):
    name = "paired_effects"
    extended_signature = "[rng],[size],(),(),(),(),(),()->[rng],()"
    _print_name = ("PairedNormal", "\\operatorname{PairedNormal}")

    @classmethod
    def rv_op(cls, *parameters: Any, size: Any, rng: Any = None) -> Any:
        inputs = [normalize_rng_param(rng), normalize_size_param(size)]
        inputs += map(pt.as_tensor, parameters)
        rng, size, spread, correlation, sign, partner, *_ = inner = [one.type() for one in inputs]
        sd = spread * pt.sqrt(1 + correlation * sign)
        rng, drawn = pt.random.normal(0, sd, size=size, rng=rng, return_next_rng=True)
        return cls(inputs=inner, outputs=[rng, _rotated(drawn, sign, partner)])(*inputs)


@_logprob.register(_PairedEffects)
def _paired_log_density(op: _PairedEffects, values: Sequence[Any], *inputs: Any, **_: Any) -> Any:
    (value,), (spread, correlation, sign, partner) = values, inputs[2:6]
    squares = _rotated(value, sign, partner) ** 2 / (spread**2 * (1 + correlation * sign))
    narrowing = sign**2 * pt.log1p(-(correlation**2)) / 4
    return -squares / 2 - pt.log(np.sqrt(2 * np.pi) * spread) - narrowing


_support_point.register(_PairedEffects, _no_effect)


class _Standardising(Transform):
    name = "standardised"

    def forward(self, value: Any, *inputs: Any) -> Any:
        sign, partner, mean, sd = inputs[4:]
        return (_rotated(value, sign, partner) - mean) / sd

    def backward(self, value: Any, *inputs: Any) -> Any:
        sign, partner, mean, sd = inputs[4:]
        return _rotated(mean + sd * value, sign, partner)

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        return pt.zeros_like(value) + pt.log(inputs[-1])
