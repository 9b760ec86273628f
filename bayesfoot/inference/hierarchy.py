"""Partial pooling: sets of effects whose spread is itself estimated."""

from collections.abc import Callable, Sequence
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

POOLS = "pool"


def top_level(spec: ModelSpec, name: str, **kwargs: Any) -> Any:
    """Adds the variable `name` to the open PyMC model, with the prior from the model's file."""
    prior = spec.priors[name]
    return getattr(pm, prior.dist)(name, **prior.parameters, **kwargs)


@dataclass(frozen=True)
class Pool:
    """Normal(0, spread) effects over `dims`.

    With `zero_sum` they add up to 0 along the last one, so that the level above is their mean.
    Where some have far less data than others, `informed` (0 to 1) scales each one's centring.
    `added_to` gives what they are added to, from the model's earlier variables. Effects that the
    data pin down are then sampled as that sum, or the level above could only move with all of them.
    """

    name: str
    spread: Any
    dims: str | tuple[str, ...]
    zero_sum: bool = False
    informed: np.ndarray | float = 1.0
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
    """Adds all of a model's pooled effects to the open PyMC model, as free variables.

    The model's data `centring` changes only the space that NUTS explores: 0 (non-centred) suits
    effects that the data barely inform, and 1 those that they pin down. `sample` sets it from a
    pilot run, so that one match and a whole season are both easy to sample.
    """
    model = pm.modelcontext(None)
    model.add_coord(POOLS, [pool.name for pool in pools])
    centring = pm.Data("centring", np.zeros(len(pools)), dims=POOLS)
    for i, pool in enumerate(pools):
        dims = (pool.dims,) if isinstance(pool.dims, str) else pool.dims
        effects = (_ZeroSumEffects if pool.zero_sum else _Effects).rv_op(
            pool.spread,
            centring[i] * pool.informed,
            pool.added_to() if pool.added_to else 0.0,
            size=[model.dim_lengths[dim] for dim in dims],
        )
        model.register_rv(effects, pool.name, dims=dims, default_transform=_Centring(pool.zero_sum))


class _Effects(SymbolicRandomVariable):
    """Normal(0, spread). Its other two parameters are for its transform, which sees no more."""

    name, zero_sum = "effects", False
    extended_signature = "[rng],[size],(),(),()->[rng],()"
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
def _no_effect(op: _Effects, effects: Any, *inputs: Any) -> Any:
    return pt.zeros_like(effects)


class _Centring(Transform):
    """NUTS sees effect / spread^(1 − centred) + centred × level, and the fit holds the effect."""

    name = "centred"

    def __init__(self, zero_sum: bool) -> None:
        self.to_sum = ZeroSumTransform([-1] if zero_sum else [])

    def forward(self, value: Any, *inputs: Any) -> Any:
        spread, centred, level = inputs[2:]
        return self.to_sum.forward(value) / spread ** (1 - centred) + centred * level

    def backward(self, value: Any, *inputs: Any) -> Any:
        spread, centred, level = inputs[2:]
        return self.to_sum.backward((value - centred * level) * spread ** (1 - centred))

    def log_jac_det(self, value: Any, *inputs: Any) -> Any:
        spread, centred, _ = inputs[2:]
        return (pt.zeros_like(value) + (1 - centred) * pt.log(spread)).sum(axis=-1)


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
        """Of the rotated effects."""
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


def best_centring(effects: np.ndarray) -> float:
    """The share of the effects' spread that the data have resolved, from draws on a first axis.

    The spread is taken at its low end: one that may be near zero makes a funnel when centred.
    """
    draws = effects.reshape(len(effects), -1)
    least_variance = np.quantile((draws**2).mean(axis=1), 0.05)
    unresolved = draws.var(axis=0).mean()
    return float(1 - unresolved / least_variance) if least_variance > unresolved else 0.0
