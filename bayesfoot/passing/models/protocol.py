"""What a family of pass models provides. Fitting, predicting and scoring know nothing else.

Nothing here imports PyMC, which predicting from a saved fit does without.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cache
from importlib import import_module
from itertools import chain, pairwise
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse
from threadpoolctl import ThreadpoolController

from bayesfoot.batch import THREADS
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.inference.draws import Draws, flat_draws
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.passing.selection import judged_passes

if TYPE_CHECKING:
    import pymc as pm

type Groups = Mapping[str, Any]  # of a fit, as datasets or trees

DRAWS = 500
BATCH = 384  # passes; with all their players' draws, about 16 MB


class Chances(NamedTuple):
    """By draw. In each pass, the players' chances and that of going out add up to 1."""

    received: np.ndarray  # (draws, players), in the order of `contenders`
    out: np.ndarray  # (draws, passes)
    complete: np.ndarray  # (draws, passes)


@dataclass(frozen=True)
class PassModel(ABC):
    """A family's structure, with the priors and constants of a model's file."""

    spec: ModelSpec

    likelihood: ClassVar[str]  # the module with its `build_model`, imported only to fit
    sampler: ClassVar[Mapping[str, Any]] = {}  # its own defaults for `Sampler`
    draws: ClassVar[int] = DRAWS  # of a fit's, that predictions use
    needs_receiver: ClassVar[bool] = True  # or else a pass counts on its `outcome` alone
    unread: ClassVar[tuple[str, ...]] = ("player_id", "visible", "intended")  # of the kick table
    glossary: ClassVar[Mapping[str, tuple[str, str]]] = {}  # each parameter's unit and meaning

    @property
    def is_filtered(self) -> bool:
        """Whether it is fitted under the paper's filter, whose limits its file then holds."""
        return self.spec.family == "paper"

    def select(self, kicks: KickSources, paper_filter: bool | None = None) -> Kicks:
        """The passes that it is fitted and scored on, by default with its own choice of filter."""
        limits = None
        if self.is_filtered if paper_filter is None else paper_filter:
            limits = self.spec if self.is_filtered else load_spec("paper", ["paper"])
        return judged_passes(kicks, limits, needs_receiver=self.needs_receiver)

    def pymc_model(self, kicks: Kicks, *, matches_differ: bool = True) -> "pm.Model":
        """Each observed variable has one dimension, whose coordinates are rows of `kicks.passes`.

        The first has every pass, and is above 0 for one that is completed. Effects of single
        matches have the dimension `match`, and are left out unless `matches_differ`.
        """
        return import_module(self.likelihood).build_model(kicks, self, matches_differ)

    @abstractmethod
    def posterior(self, draws: Draws, rng: np.random.Generator, groups: Groups) -> "PassPosterior":
        """From draws of the free variables of `pymc_model`, and from its `own_groups`."""

    @abstractmethod
    def own_groups(self, draws: Draws, kicks: Kicks) -> Groups:
        """What else a family learns from its passes. It may hold no pass, position or name."""

    @abstractmethod
    def measures(self, kicks: Kicks, fit: xr.DataTree) -> dict[str, pd.Categorical]:
        """Groupings of the passes, in which completions are checked. None may use the outcome."""

    def posterior_of(self, fit: xr.DataTree, seed: int | None = None) -> "PassPosterior":
        """Without a seed, its draws are the same each time."""
        rng = np.random.default_rng(fit.attrs["seed"] if seed is None else seed)
        seen = fit["matches"].data_vars.values() if "matches" in fit.children else []
        posterior = self.posterior(flat_draws(fit, self.draws), rng, fit.children)
        return replace(posterior, attrs=fit.attrs | {"matches": np.ravel([*seen]).tolist()})

    def refitted(self, draws: Draws, kicks: Kicks, rng: np.random.Generator) -> "PassPosterior":
        """`posterior`, for draws from a refit to these passes."""
        return self.posterior(draws, rng, self.own_groups(draws, kicks))


@dataclass(frozen=True)
class PassPosterior[Model: PassModel](ABC):
    """Draws of a model's parameters in a new match, along the first axis of `values`.

    `attrs` are those of its fit, with the names and fingerprints of that fit's `matches`.
    """

    model: Model
    values: Draws
    attrs: Mapping[Any, Any] = field(default_factory=dict, kw_only=True)

    def mean(self) -> Self:
        """One set of parameters: the posterior mean, in a typical match."""
        values = {
            name: draws.mean(axis=0, keepdims=True) * (not name.startswith("match_effect"))
            for name, draws in self.values.items()
        }
        return replace(self, values=values)

    @abstractmethod
    def chances(self, kicks: Kicks) -> Chances:
        """It is given `BATCH` passes at a time, on several threads."""

    @abstractmethod
    def chances_and_jitters(self, kicks: Kicks, metres: float) -> tuple[Chances, Chances]:
        """`chances`, and those at the posterior mean under each jitter of the tracked positions."""


class ByPass(NamedTuple):
    """Posteriors that share out a table's passes. `keys` has the key of each pass's posterior."""

    posteriors: Mapping[Any, PassPosterior]
    keys: np.ndarray

    @classmethod
    def of(cls, kicks: Kicks, posterior: "PassPosterior | ByPass") -> "ByPass":
        alone = np.zeros(len(kicks))
        return posterior if isinstance(posterior, ByPass) else cls({0: posterior}, alone)

    @property
    def models(self) -> np.ndarray:
        """The name of each pass's model."""
        return np.array([self.posteriors[key].model.spec.name for key in self.keys])

    def map[T](self, work: Callable[[Kicks, PassPosterior], T], kicks: Kicks) -> Iterator[T]:
        """`work` on batches of the passes, for one posterior after another."""

        def of_key(key: Any) -> Iterator[T]:
            rows, posterior = np.flatnonzero(self.keys == key), self.posteriors[key]
            return in_batches(lambda batch: work(kicks.take(rows[batch]), posterior), len(rows))

        return chain.from_iterable(map(of_key, np.unique(self.keys)))

    def order(self, kick: Any = slice(None)) -> np.ndarray:
        """Where each pass is among the results of `map`, or each row whose pass is in `kick`."""
        return self.keys[kick].argsort(kind="stable").argsort()


def repeated(draws: np.ndarray) -> np.ndarray:
    """Repeats all the draws until there are `DRAWS`, enough to carry an error of position too."""
    return draws if len(draws) >= DRAWS else np.tile(draws, (-(-DRAWS // len(draws)), 1))


def summed(values: np.ndarray, into: np.ndarray, weights: Any = 1) -> np.ndarray:
    """Adds each column of `values`, times its weight, to the column that `into` names."""
    weights = np.broadcast_to(weights, len(into)).astype(np.float32)
    return (sparse.csr_array((weights, (into, np.arange(len(into))))) @ values.T).T


def as_group(table: pd.DataFrame, dim: str = "row") -> xr.Dataset:
    """A table as a fit keeps it."""
    return xr.Dataset({name: (dim, cells.tolist()) for name, cells in table.items()})


def in_metres(metres: np.ndarray, *edges: float) -> pd.Categorical:
    """A grouping for `PassModel.measures`."""
    between = [f"{low:g} to {high:g} m" for low, high in pairwise(edges)]
    labels = [f"under {edges[0]:g} m", *between, f"over {edges[-1]:g} m"]
    return pd.cut(metres, [-np.inf, *edges, np.inf], labels=labels)


_libraries = cache(ThreadpoolController)


def in_batches[T](work: Callable[[np.ndarray], T], passes: int, size: int = BATCH) -> Iterator[T]:
    """`work` on each batch of pass numbers, in order, on the cores that `THREADS` allows."""
    batches = np.array_split(np.arange(passes), -(-passes // size))
    pool = ThreadPoolExecutor(THREADS.get())
    try:
        with _libraries().limit(limits=1):  # or BLAS would spin threads of its own in each
            yield from pool.map(work, batches)
    finally:
        pool.shutdown(cancel_futures=True)  # so that Ctrl-C doesn't wait for the whole queue
