"""A prior as a model's file states it: a distribution's PyMC name and its parameters."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from inspect import signature
from math import exp, isfinite
from typing import Any

from bayesfoot.errors import InputError, unknown


def _stats() -> Any:
    from scipy import stats  # it takes most of a second, which many commands can save

    return stats


# SciPy's twin of each PyMC distribution: it gives densities and draws with nothing to compile.
DISTRIBUTIONS: dict[str, Callable[..., Any]] = {
    "Normal": lambda mu, sigma: _stats().norm(mu, sigma),
    "StudentT": lambda nu, mu, sigma: _stats().t(nu, mu, sigma),
    "HalfNormal": lambda sigma: _stats().halfnorm(scale=sigma),
    "LogNormal": lambda mu, sigma: _stats().lognorm(sigma, scale=exp(mu)),
    "Exponential": lambda lam: _stats().expon(scale=1 / lam),
    "Gamma": lambda alpha, beta: _stats().gamma(alpha, scale=1 / beta),
    "Beta": lambda alpha, beta: _stats().beta(alpha, beta),
    "Uniform": lambda lower, upper: _stats().uniform(lower, upper - lower),
}


@dataclass(frozen=True)
class Prior:
    dist: str
    parameters: Mapping[str, float]

    @classmethod
    def parse(cls, entry: object) -> "Prior":
        """Reads `{ dist = "Normal", mu = 0, sigma = 1 }`."""
        if not isinstance(entry, dict) or not isinstance(entry.get("dist"), str):
            raise InputError('Write a prior like { dist = "HalfNormal", sigma = 0.5 }.')
        dist = entry["dist"]
        if dist not in DISTRIBUTIONS:
            raise unknown("distribution", dist, DISTRIBUTIONS)
        parameters = {key: value for key, value in entry.items() if key != "dist"}
        needed = list(signature(DISTRIBUTIONS[dist]).parameters)
        for key, value in parameters.items():
            if key not in needed:
                raise unknown(f"parameter of {dist}", key, needed)
            if type(value) not in (int, float) or not isfinite(value):
                raise InputError(f"{key} must be a number, not {value!r}.")
            if value <= 0 and key not in ("mu", "lower", "upper"):
                raise InputError(f"{key} must be above 0, not {value}.")
        if len(parameters) < len(needed):
            raise InputError(f"{dist} needs {', '.join(needed)}.")
        if dist == "Uniform" and parameters["lower"] >= parameters["upper"]:
            raise InputError("lower must be below upper.")
        return cls(dist, {key: float(parameters[key]) for key in needed})

    @property
    def distribution(self) -> Any:
        """The frozen SciPy distribution."""
        return DISTRIBUTIONS[self.dist](**self.parameters)

    def __str__(self) -> str:
        return f"{self.dist}({', '.join(f'{k}={v:g}' for k, v in self.parameters.items())})"
