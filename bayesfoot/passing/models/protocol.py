"""What a family of pass models provides. Fitting, predicting and scoring know nothing else.

Nothing here imports PyMC, which predicting from a saved fit does without.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Protocol

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse
from threadpoolctl import ThreadpoolController

from bayesfoot.batch import THREADS
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.passing.selection import judged_passes

if TYPE_CHECKING:
    import pymc as pm

DRAWS, REFIT_DRAWS = 500, 100
BATCH = 384  # passes; with all their players' draws, about 16 MB


class Chances(NamedTuple):
    """By draw. In each pass, the players' chances and that of going out add up to 1."""

    received: np.ndarray  # (draws, players), in the order of `contenders`
    out: np.ndarray  # (draws, passes)
    complete: np.ndarray  # (draws, passes)


class PassPosterior(Protocol):
    """Draws of a model's parameters, for a new match."""

    @property
    def model(self) -> "PassModel": ...

    def mean(self) -> "PassPosterior":
        """One set of parameters: the posterior mean."""

    def chances(self, kicks: Kicks) -> Chances:
        """It is given `BATCH` passes at a time, on several threads."""

    def chances_and_jitters(self, kicks: Kicks, metres: float) -> tuple[Chances, Chances]:
        """`chances`, and those at the posterior mean under each jitter of the tracked positions."""


@dataclass(frozen=True)
class PassModel(ABC):
    """A family's structure, with the priors and constants of a model's file."""

    spec: ModelSpec

    sampler: ClassVar[Mapping[str, Any]] = {}  # its own defaults for `Sampler`
    needs_receiver: ClassVar[bool] = True  # or else a pass counts on its `outcome` alone
    unread: ClassVar[tuple[str, ...]] = ("player_id", "visible", "intended")  # of the kick table
    glossary: ClassVar[Mapping[str, tuple[str, str]]] = {}  # each parameter's unit and meaning

    @property
    def is_filtered(self) -> bool:
        """Whether it is fitted under the paper's filter, whose limits its file then holds."""
        return False

    def select(self, kicks: KickSources, paper_filter: bool | None = None) -> Kicks:
        """The passes that it is fitted and scored on, by default with its own choice of filter."""
        limits = None
        if self.is_filtered if paper_filter is None else paper_filter:
            limits = self.spec if self.is_filtered else load_spec("paper", ["paper"])
        return judged_passes(kicks, limits, needs_receiver=self.needs_receiver)

    @abstractmethod
    def pymc_model(self, kicks: Kicks, *, matches_differ: bool = True) -> "pm.Model":
        """Each observed variable has one dimension, whose coordinates are rows of `kicks.passes`.

        The first has every pass, and is above 0 for one that is completed. Effects of single
        matches have the dimension `match`, and are left out unless `matches_differ`.
        """

    @abstractmethod
    def posterior(self, draws: Mapping[str, np.ndarray], rng: np.random.Generator) -> PassPosterior:
        """From draws of the free variables of `pymc_model`, with a first axis of draws."""

    def posterior_of(self, fit: xr.DataTree, seed: int | None = None) -> PassPosterior:
        """Without a seed, its draws are the same each time."""
        rng = np.random.default_rng(fit.attrs["seed"] if seed is None else seed)
        return self.posterior(flat_draws(fit, DRAWS), rng)

    def refits(
        self, kicks: Kicks, folds: np.ndarray, rng: np.random.Generator
    ) -> Iterator[PassPosterior]:
        """A posterior that hasn't seen the passes of fold 0, then one for fold 1, and so on.

        These take all matches to be alike, because a hierarchy's joint mode overstates its
        spreads. So they give good point predictions, with intervals too narrow for a new match.
        """
        from bayesfoot.inference.compiling import compile_model
        from bayesfoot.inference.mode import normal_approximation

        normal = None
        for fold in np.unique(folds):
            seen = kicks.take(folds != fold)
            model = compile_model(self.pymc_model(seen, matches_differ=False))
            normal = normal_approximation(model.log_density, normal or model.initial_point)
            yield self.refitted(model.variables(normal.draws(REFIT_DRAWS, rng)), seen, rng)

    def refitted(
        self, draws: Mapping[str, np.ndarray], kicks: Kicks, rng: np.random.Generator
    ) -> PassPosterior:
        """`posterior`, with whatever else a family learns from the passes that it was fitted to."""
        return self.posterior(draws, rng)

    def own_groups(self, fit: xr.DataTree, kicks: Kicks) -> dict[str, xr.Dataset]:
        """What to add to a fit once it is sampled. It may hold no pass, position or name."""
        return {}

    @abstractmethod
    def measures(self, kicks: Kicks, fit: xr.DataTree) -> dict[str, pd.Categorical]:
        """Groupings of the passes, in which completions are checked. None may use the outcome."""


def repeated(draws: np.ndarray) -> np.ndarray:
    """Repeats all the draws until there are `DRAWS`, enough to carry an error of position too."""
    return draws if len(draws) >= DRAWS else np.tile(draws, (-(-DRAWS // len(draws)), 1))


def summed(values: np.ndarray, into: np.ndarray, weights: Any = 1) -> np.ndarray:
    """Adds each column of `values`, times its weight, to the column that `into` names."""
    weights = np.broadcast_to(weights, len(into)).astype(np.float32)
    return (sparse.csr_array((weights, (into, np.arange(len(into))))) @ values.T).T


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
