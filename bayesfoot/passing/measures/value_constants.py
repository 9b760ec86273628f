"""A posterior for what having the ball is worth, from events.

A state is worth its spell's goal, or else minus the worth of the state in which the opponents take
over. The constants are those at which that holds on average, so the worths add up. The touches of
one spell share its outcome, so their likelihoods can't be multiplied. The likelihood is instead
that of the summed errors, which are normal, with a covariance that is measured between spells.
"""

from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.linalg import eigh
from scipy.special import ndtr

from bayesfoot.data.events.columns import RESTARTS
from bayesfoot.data.events.reading import EventSources, listed_sources, read_events
from bayesfoot.data.leagues import find_league
from bayesfoot.errors import InputError
from bayesfoot.files import check_writable
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit, save_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import describe, require_sound, spec_of, table_hash
from bayesfoot.passing.measures.value_states import ball_of, ball_states, next_spell, returns
from bayesfoot.passing.measures.value_surface import NAMES, NetValue, PaperValue, StateValue
from bayesfoot.text import counted

DEFAULT_CONSTANTS = "epl-2017"
BUNDLED_FILE = f"{DEFAULT_CONSTANTS}-value.nc"
DRAWS = 1_000
FEWEST_GOALS = 20  # the spread among fewer understates how little is known

type Constants = FitSource | StateValue

_SCORES = np.linspace(-7, 7, 2_801)  # of a standard normal, each standing for a prior's quantile
_MOST_STEPS = 200
_SMALL_STEP = 0.01  # squared, in units of the posterior's own spread

PUBLISHED_VALUE = PaperValue(np.array([0.93]), np.array([0.14]), np.array([0.02]))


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
        A posterior for the constants of `value.toml`: see `constants_table`.
    """
    sources = listed_sources(events)
    first = sources[0].name if isinstance(sources[0], Path) else "Your events"
    source = first + " and others" * (len(sources) > 1)
    return fit_constants(read_events(sources, provider), model, source=source, seed=seed)


def bundle_value(wyscout_folder: Path, out: Path) -> Path:
    """Fits the bundled constants to `epl-2017.zip` in the folder, and saves them in `out`."""
    league = find_league(DEFAULT_CONSTANTS)
    check_writable(out / BUNDLED_FILE)
    fit = fit_value(wyscout_folder / f"{league.name}.zip")
    require_sound(fit)
    fit.attrs |= {"title": league.title, "source": league.source}
    return save_fit(fit, out / BUNDLED_FILE, force=True)


def state_value(constants: Constants = DEFAULT_CONSTANTS) -> StateValue:
    """The draws of a fit of value. One of a, b and c alone serves by the paper's equations."""
    if isinstance(constants, StateValue):
        return constants
    fit = load_fit(constants, kind="value")
    if set(fit["posterior"].data_vars) == set(PUBLISHED_VALUE.draws):
        return PaperValue(**flat_draws(fit))
    return NetValue(flat_draws(fit, variables=NAMES), spec_of(fit).constants)


def published_fit() -> xr.DataTree:
    """The published constants, as a fit with one draw."""
    posterior = {name: (("chain", "draw"), [x]) for name, x in PUBLISHED_VALUE.draws.items()}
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
    events: pd.DataFrame,
    model: str | Path | ModelSpec = "value",
    *,
    source: str = "",
    seed: int = 0,
) -> xr.DataTree:
    """Fits the constants to an event table."""
    spec, states = load_spec(model, ("value",)), ball_states(events)
    goals = states.groupby("spell")["goals"].first().ne(0)
    if goals.sum() < FEWEST_GOALS:
        raise InputError(
            f"{source or 'The events'}: {counted(int(goals.sum()), 'possession')} with a placed "
            f"touch ended in a goal, and a fit needs {FEWEST_GOALS}, or about 15 matches. Check "
            "that there are `x`, `y` and `goal`, or use the bundled constants."
        )
    quantiles = np.array([spec.priors[name].distribution.ppf(ndtr(_SCORES)) for name in NAMES])
    mode, precision, converged = _mode(states, quantiles)
    scores = np.random.default_rng(seed).multivariate_normal(mode, np.linalg.inv(precision), DRAWS)
    f = _at_scores(scores.T, quantiles)

    rings = _rings(states, f, spec.constants["ring_width"])
    posterior = {name: (("chain", "draw"), [x]) for name, x in f.draws.items()}
    fit = xr.DataTree.from_dict(
        {"posterior": xr.Dataset(posterior), "observed_data": rings.to_xarray()}
    )
    problems = "" if converged else "the search for a mode didn't converge"
    fit.attrs = {"problems": problems, "model": spec.name, "specification": spec.to_json()}
    fit.attrs["seed"] = seed
    return describe(
        fit,
        kind="value",
        title=source,
        evidence=(
            f"The evidence is {len(states):,} touches in "
            f"{counted(len(goals), 'possession')}, of which {goals.sum():,} ended in a goal."
        ),
        source=source,
        data_hash=table_hash(_tally(states)),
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
        `constant, value, value_low, value_high, published`. `value.toml` says what each constant
        means, and the paper has only a, b and c.
    """
    draws = state_value(constants).draws
    own = estimate("value", np.column_stack(list(draws.values())), interval)
    published = [PUBLISHED_VALUE.draws.get(name, [np.nan])[0] for name in draws]
    return pd.DataFrame({"constant": list(draws), **own, "published": published})


def _at_scores(scores: np.ndarray, quantiles: np.ndarray) -> NetValue:
    """From standard normal scores by (constant, draw) to those quantiles of the priors."""
    each = zip(NAMES, scores, quantiles, strict=True)
    return NetValue({name: np.interp(z, _SCORES, q) for name, z, q in each}, {})


def _mode(states: pd.DataFrame, quantiles: np.ndarray) -> tuple[np.ndarray, np.ndarray, bool]:
    """By Newton's method, the scores' mode, the precision there, and whether it was found."""
    ball, following = ball_of(states), next_spell(states)
    is_handed_over = states["is_handed_over"].to_numpy()
    opens = np.flatnonzero(states["spell"].diff().ne(0))
    scores, prior = np.zeros(len(NAMES)), np.eye(len(NAMES))
    rate, last = 0.8, np.zeros(len(NAMES))
    stretches = np.gradient(quantiles, _SCORES, axis=1)
    for _ in range(_MOST_STEPS):
        f = _at_scores(scores[:, None], quantiles)
        worth, by_name = f.worth_and_slopes(ball)
        stretch = _at_scores(scores[:, None], stretches).mean
        slopes = np.array([by_name[name] * stretch[name] for name in NAMES])
        # A return's variance is about the chance of a goal.
        weighted = slopes / np.minimum(0.01 + f.mean["a"] * by_name["a"], 0.25)
        errors = np.add.reduceat(weighted * (returns(states, worth) - worth), opens, axis=1)
        if_independent = weighted @ slopes.T
        handed_over = np.add.reduceat(weighted * is_handed_over, opens, axis=1)
        response = if_independent + handed_over @ slopes[:, following[opens]].T
        # Where few goals bear on a constant, the spells' errors would flatter it.
        excess, axes = eigh(errors @ errors.T, if_independent + 1e-6 * prior)
        whiten = (axes / np.sqrt(excess.clip(1))).T
        response = whiten @ response
        precision = response.T @ response + prior
        step = np.linalg.solve(precision, response.T @ whiten @ errors.sum(axis=1) - scores)
        rate = rate / 2 if step @ last < 0 else min(1.2 * rate, 0.8)  # slower after an overshoot
        scores, last = (scores + rate * step / abs(step).max(initial=1)).clip(-6, 6), step
        if step @ precision @ step < _SMALL_STEP:
            return scores, precision, True
    return scores, precision, False


def _rings(states: pd.DataFrame, f: NetValue, width: float) -> pd.DataFrame:
    """Open play by distance from the goal: the `touches`, and their mean worth, seen and fitted."""
    ball = ball_of(states)
    worth, distance = f.worth(ball), abs(ball.place - ball.corner_flag.real)
    rows = pd.DataFrame({"distance": distance, "seen": returns(states, worth), "fitted": worth})
    rings = rows[~states["type"].isin(RESTARTS)]
    by_ring = rings.groupby([states["is_won"], rows["distance"] // width])
    table = by_ring.mean().assign(touches=by_ring.size())
    return table.reset_index("is_won").reset_index(drop=True).rename_axis("ring")


def _tally(states: pd.DataFrame) -> pd.DataFrame:
    """What identifies the data, whatever the priors."""
    metres = np.round(states["place"].to_numpy().real)
    return states.groupby([metres, "goals"]).size().reset_index()
