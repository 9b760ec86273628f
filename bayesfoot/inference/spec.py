"""A model's specification: the priors and constants in its TOML file."""

import json
import tomllib
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from importlib.resources import files
from inspect import signature
from math import exp, isfinite
from pathlib import Path
from typing import Any

from bayesfoot.data.notices import note_input
from bayesfoot.errors import InputError, unknown

DEEPEST = 20  # levels of tables and lists
KEYS = ("family", "description", "priors", "constants")
RETIRED = {
    "block_radius": "searched kicks now face the fitted chance of a block",
    **dict.fromkeys(("kick_error_degrees", "kick_error_power"), "`meant` now fits the kick error"),
    **dict.fromkeys(("line_height", "line_slope", "line_scatter"), "`slope_b_ratio` now places b"),
}
STRUCTURE = ("states", "transitions", "rule", "unmatched", "places", "state_for_each", "pooled_by")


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
    """A prior as a model's file states it: a distribution's PyMC name and its parameters."""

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


@dataclass(frozen=True)
class ModelSpec:
    """`family` is the built-in model whose structure this has; `name` is its file's.

    `structure` holds an automaton's own keys as they were written, and is otherwise empty.
    """

    name: str
    family: str
    description: str
    priors: Mapping[str, Prior]
    constants: Mapping[str, Any]
    structure: Mapping[str, Any] = field(default_factory=dict)

    def to_json(self) -> str:
        priors = {key: {"dist": p.dist, **p.parameters} for key, p in self.priors.items()}
        return json.dumps({**vars(self), "priors": priors})

    @classmethod
    def from_json(cls, text: str) -> "ModelSpec":
        return _from_document(json.loads(text))


def load_spec(model: str | Path | ModelSpec, families: Collection[str]) -> ModelSpec:
    """One of the built-in `families` by name, or a user's TOML file that overrides one by key."""
    if isinstance(model, ModelSpec):
        return model
    if model in families:
        return _built_in(str(model))
    path = Path(model)
    if path.suffix.lower() != ".toml" and not path.is_file():
        raise unknown("model", str(model), families)
    note_input(path)
    try:
        document = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _check_depth(document)
        return _override(document, path.stem, families)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from error
    except RecursionError as error:
        raise InputError(f"{path}: its tables or lists are nested too deeply.") from error
    except (ValueError, OverflowError) as error:
        raise InputError(f"{path}: {error}") from error


def _check_depth(entry: object, room: int = DEEPEST) -> None:
    """Dotted keys nest without limit, and would overflow the stack of whatever reads them next."""
    if not room:
        raise RecursionError
    if isinstance(entry, dict | list):
        for inner in entry.values() if isinstance(entry, dict) else entry:
            _check_depth(inner, room - 1)


def _built_in(name: str) -> ModelSpec:
    note_input(path := Path(str(files("bayesfoot.models") / f"{name}.toml")))
    document = tomllib.loads(path.read_text(encoding="utf-8"))
    structure = {key: document.pop(key) for key in STRUCTURE if key in document}
    return _from_document({"name": name, "constants": {}, "structure": structure, **document})


def _from_document(document: dict[str, Any]) -> ModelSpec:
    priors = {key: Prior.parse(entry) for key, entry in document["priors"].items()}
    return ModelSpec(**{**document, "priors": priors})


def _override(document: dict[str, Any], name: str, families: Collection[str]) -> ModelSpec:
    automata = [family for family in families if _built_in(family).structure]
    if automata and "states" in document:  # a new automaton takes only priors from a family
        document = {"family": automata[0], "description": ""} | document
    may_be_automaton = automata and document.get("family", automata[0]) in automata
    keys = KEYS + STRUCTURE if may_be_automaton else KEYS
    for key in document:
        if key not in keys:
            raise unknown("key", key, keys)
    if "family" not in document:
        raise InputError(f"Say which model it edits, with family = one of {', '.join(families)}.")
    if str(document["family"]) not in families:
        raise unknown("family", str(document["family"]), families)
    base = _built_in(document["family"])
    edited = {"priors": dict(base.priors), "constants": dict(base.constants)}
    for section, read in (("priors", _prior_like), ("constants", _constant_like)):
        entries, known = document.get(section, {}), edited[section]
        if not isinstance(entries, dict):
            raise InputError(f"{section} must be a table, headed [{section}].")
        for key, entry in entries.items():
            if key in RETIRED:
                raise InputError(f"[{section}] {key} is no longer used: {RETIRED[key]}. Delete it.")
            if key not in known:
                raise unknown(f"key in [{section}]", key, known)
            try:
                known[key] = read(entry, known[key])
            except InputError as error:
                raise InputError(f"[{section}] {key}: {error}") from error
    inherited = {} if "states" in document else base.structure
    return replace(
        base,
        name=name,
        description=str(document.get("description", base.description)),
        priors=edited["priors"],
        constants=edited["constants"],
        structure={**inherited, **{key: document[key] for key in STRUCTURE if key in document}},
    )


def _prior_like(entry: object, built_in: Prior) -> Prior:
    prior = Prior.parse(entry)
    (low, high), (least, most) = prior.distribution.support(), built_in.distribution.support()
    if low < least or high > most:
        raise InputError(f"{prior} allows values outside {least:g} to {most:g}.")
    return prior


def _constant_like(entry: Any, built_in: Any) -> Any:
    if isinstance(built_in, list):
        if not isinstance(entry, list):
            raise InputError(f"It must be a list like {built_in}, not {entry!r}.")
        return [_constant_like(item, built_in[0]) for item in entry]
    if type(built_in) is float and type(entry) is int:
        entry = float(entry)
    if type(entry) is not type(built_in):
        raise InputError(f"It must be a value like {built_in!r}, not {entry!r}.")
    if type(entry) in (int, float) and not (isfinite(entry) and entry > 0):
        raise InputError(f"It must be above 0, not {entry}.")
    return entry
