"""A posterior for a, b and c of equation 12: the chance of a goal, by where a pass is played.

The passes of one possession share its outcome, so their likelihoods can't simply be multiplied.
Each draw is instead the mode under random weights on whole possessions and a randomly moved prior:
the Bayesian bootstrap, which gives back the prior where the data say nothing.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse
from scipy.optimize import least_squares
from scipy.special import ndtr, rel_entr

from bayesfoot.data.events.columns import PITCH_LENGTH
from bayesfoot.data.events.possessions import cut_actions
from bayesfoot.data.events.reading import EventSources, listed_sources, read_events
from bayesfoot.data.leagues import find_league
from bayesfoot.errors import InputError
from bayesfoot.files import check_writable
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit, save_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import describe, require_sound, table_hash
from bayesfoot.text import counted

DEFAULT_CONSTANTS, PUBLISHED_CONSTANTS = "epl-2017", "published"
BUNDLED_FILE = f"{DEFAULT_CONSTANTS}-value.nc"
NAMES = ("a", "b", "c")
DRAWS = 1_000
FEWEST_GOALS = 20  # a bootstrap of fewer understates how little is known

type Constants = FitSource | StateValue

_SCORES = np.linspace(-7, 7, 2_801)  # of a standard normal, each standing for a prior's quantile


@dataclass(frozen=True)
class StateValue:
    """Draws of f = a exp(−b d) + c: the worth of having the ball d metres from the goal."""

    a: np.ndarray
    b: np.ndarray
    c: np.ndarray

    def paired_with(self, draws: int) -> "StateValue":
        """As many draws as a pass posterior has; for a single one, the mean."""
        if draws == 1:
            return StateValue(*(x.mean(keepdims=True) for x in (self.a, self.b, self.c)))
        chosen = np.linspace(0, len(self.a) - 1, draws).round().astype(int)
        return StateValue(self.a[chosen], self.b[chosen], self.c[chosen])

    def at(self, distance: np.ndarray) -> np.ndarray:
        """f by (draw, distance)."""
        return self.a[:, None] * np.exp(-self.b[:, None] * distance) + self.c[:, None]


PUBLISHED_VALUE = StateValue(np.array([0.93]), np.array([0.14]), np.array([0.02]))


def fit_value(
    events: EventSources, model: str | Path = "value", *, provider: str | None = None, seed: int = 0
) -> xr.DataTree:
    """Fits what a place on the pitch is worth to your own events, for use as `constants`.

    Parameters
    ----------
    events
        Events with `x`, `y` and `goal`. The fit needs 20 goals, or about 15 matches.
    model
        The path of your edited copy of `value.toml`, for other priors.
    provider
        Whose events these are. By default it is recognised.
    seed
        Changes the draws.

    Returns
    -------
    xarray.DataTree
        A posterior for the constants `a`, `b` and `c`: see `constants_table`.
    """
    sources = listed_sources(events)
    actions = cut_actions(read_events(sources, provider))
    first = sources[0].name if isinstance(sources[0], Path) else "Your events"
    return fit_constants(
        actions, model, source=first + " and others" * (len(sources) > 1), seed=seed
    )


def bundle_value(wyscout_folder: Path, out: Path) -> Path:
    """Fits the bundled constants to `epl-2017.zip` in the folder, and saves them in `out`."""
    league = find_league(DEFAULT_CONSTANTS)
    check_writable(out / BUNDLED_FILE)
    fit = fit_value(wyscout_folder / f"{league.name}.zip")
    require_sound(fit)
    fit.attrs |= {"title": league.title, "source": league.source}
    return save_fit(fit, out / BUNDLED_FILE, force=True)


def state_value(constants: Constants = DEFAULT_CONSTANTS) -> StateValue:
    """The draws of a fit of value."""
    if isinstance(constants, StateValue):
        return constants
    return StateValue(**flat_draws(load_fit(constants, kind="value"), variables=NAMES))


def published_fit() -> xr.DataTree:
    """The published constants, as a fit with one draw."""
    posterior = {name: (("chain", "draw"), [getattr(PUBLISHED_VALUE, name)]) for name in NAMES}
    fit = xr.DataTree.from_dict({"posterior": xr.Dataset(posterior)})
    fit.attrs = {"problems": "", "model": "value"}
    return describe(
        fit,
        kind="value",
        title="Spearman et al. (2017)",
        evidence="The evidence is the published constants, which have no errors.",
        source="Spearman, Basye, Dick, Hotovy and Pop (2017)",
        data_hash="",
    )


def fit_constants(
    actions: pd.DataFrame,
    model: str | Path | ModelSpec = "value",
    *,
    source: str = "",
    draws: int = DRAWS,
    seed: int = 0,
) -> xr.DataTree:
    """Fits the constants to actions: `possession, type, x, y, goal`, as `cut_actions` gives."""
    spec = load_spec(model, ("value",))
    passes = _passes(actions)
    possession, scored = pd.factorize(passes["possession"])[0], passes["scored"].to_numpy()
    scorers = np.bincount(possession, scored) > 0
    if scorers.sum() < FEWEST_GOALS:
        raise InputError(
            f"{source or 'The events'}: {counted(int(scorers.sum()), 'possession')} with a placed "
            f"pass ended in a goal, and a fit needs {FEWEST_GOALS}, or about 15 matches. Check "
            "that there are `x`, `y` and `goal`, or use the bundled constants."
        )
    ring = np.unique(passes["distance"] // spec.constants["ring_width"], return_inverse=True)[1]
    in_ring = sparse.csr_array((np.ones(len(ring)), (ring, possession)))
    distance = np.bincount(ring, passes["distance"]) / np.bincount(ring)

    constants_at, rng, found = _prior_transform(spec), np.random.default_rng(seed), []
    start = np.zeros(len(NAMES))
    for _ in range(draws):
        weights = rng.exponential(size=len(scorers))
        data = (distance, in_ring @ weights, in_ring @ (weights * scorers))
        moved = rng.normal(size=len(NAMES))
        mode = least_squares(_misfit, start, method="lm", args=(constants_at, moved, *data))
        found.append([*constants_at(mode.x), mode.success])
        start = mode.x
    *constants, converged = np.transpose(found)

    rings = pd.DataFrame({"passes": np.bincount(ring), "scored": in_ring @ scorers.astype(float)})
    rings = rings.astype(int).set_axis(pd.Index(distance, name="distance"))
    posterior = {name: (("chain", "draw"), [x]) for name, x in zip(NAMES, constants, strict=True)}
    fit = xr.DataTree.from_dict(
        {"posterior": xr.Dataset(posterior), "observed_data": rings.to_xarray()}
    )
    problems = "" if converged.all() else "the search for a mode didn't converge"
    fit.attrs = {"problems": problems, "model": spec.name, "specification": spec.to_json()}
    fit.attrs["seed"] = seed
    return describe(
        fit,
        kind="value",
        title=source,
        evidence=(
            f"The evidence is {counted(len(passes), 'pass')} in "
            f"{counted(len(scorers), 'possession')}, of which {scorers.sum():,} ended in a goal."
        ),
        source=source,
        data_hash=table_hash(rings.reset_index()),
    )


def constants_table(
    constants: Constants = DEFAULT_CONSTANTS, interval: float = DEFAULT_INTERVAL
) -> pd.DataFrame:
    """Sets the constants of pass value beside the published ones.

    Parameters
    ----------
    constants
        What a place on the pitch is worth: `epl-2017`, `published`, or a fit by `fit_value`.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        `constant, value, value_low, value_high, published`, with a row for each of a, b and c.
    """
    own, published = (
        np.column_stack([f.a, f.b, f.c]) for f in (state_value(constants), PUBLISHED_VALUE)
    )
    return pd.DataFrame(
        {"constant": NAMES, **estimate("value", own, interval), "published": published[0]}
    )


def _passes(actions: pd.DataFrame) -> pd.DataFrame:
    """Each pass in open play: its `possession`, `distance` from goal, and whether that `scored`."""
    goal = actions["goal"].fillna(False).astype(bool)
    passes = pd.DataFrame(
        {
            "possession": actions["possession"],
            "distance": np.hypot(PITCH_LENGTH / 2 - actions["x"], actions["y"]),
            "scored": goal.groupby(actions["possession"]).transform("any"),
        }
    )
    return passes[actions["type"].isin(("pass", "cross"))].dropna()


def _prior_transform(spec: ModelSpec) -> Callable[[np.ndarray], list[float]]:
    """From three standard normal scores to the constants at those quantiles of their priors."""
    quantiles = [spec.priors[name].distribution.ppf(ndtr(_SCORES)) for name in NAMES]
    return lambda scores: [np.interp(z, _SCORES, q) for z, q in zip(scores, quantiles, strict=True)]


def _misfit(
    scores: np.ndarray,
    constants_at: Callable[[np.ndarray], list[float]],
    prior_centre: np.ndarray,
    distance: np.ndarray,
    passes: np.ndarray,
    scored: np.ndarray,
) -> np.ndarray:
    """Residuals whose squares add up to −2 log posterior: the binomial deviance, and the prior."""
    a, b, c = constants_at(scores)
    expected = passes * np.clip(a * np.exp(-b * distance) + c, 1e-9, 1 - 1e-9)
    deviance = rel_entr(scored, expected) + rel_entr((passes - scored).clip(0), passes - expected)
    return np.append(
        np.sign(scored - expected) * np.sqrt(2 * deviance.clip(0)), scores - prior_centre
    )
