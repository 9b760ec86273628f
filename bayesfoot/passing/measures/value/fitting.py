"""A posterior for the value of having the ball, from events.

A state's return is its spell's goal, or else minus the value of the state in which the opponents
take over. The constants are those at which value and return agree on average, so values add up.
A kick-off's return is the value of the next touch. Kick-offs fall to the weaker sides, so by their
goals they would seem worth little, and every one of them would seem to gain.

The touches of one spell share its outcome, so their likelihoods can't be multiplied. The likelihood
is instead that of the summed errors, which are normal, with a covariance measured between spells.
"""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse
from scipy.linalg import eigh
from scipy.special import ndtr

from bayesfoot.data.events.columns import PASSES, RESTARTS
from bayesfoot.data.events.possessions import FOOTBALL, cut_actions
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.leagues import find_league
from bayesfoot.data.sources import listed_sources
from bayesfoot.errors import InputError
from bayesfoot.files import check_writable
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import save_fit
from bayesfoot.inference.mode import normal_approximation
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import table_hash
from bayesfoot.passing.measures.value.model import (
    CORNER_FLAG,
    DEFAULT_CONSTANTS,
    BallState,
    StateValue,
    lawful_place,
    value_and_gradient,
    value_fit,
)
from bayesfoot.text import counted

DRAWS = 1_000
FEWEST_GOALS = 20  # the spread among fewer understates how little is known
# A pass ends at the next touch, even if the ball then runs loose or the player is tackled.
_TOUCHES = frozenset({"interception", "recovery", "block", "touch", "bad_touch", "dribble"})
_RULE = replace(FOOTBALL, actions=FOOTBALL.actions | _TOUCHES | {"foul", "own_goal"})
_FIXED_PLACES = {"goal_kick": -47.0, "kick_off": 0.0}  # which providers often leave out
_SCORES = np.linspace(-7, 7, 2_801)  # of a standard normal, each standing for a prior's quantile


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
    return fit_states(ball_states(read_events(sources, provider)), model, source, seed)


def bundle_value(wyscout_folder: Path, out: Path) -> Path:
    """Fit the bundled constants to `epl-2017.zip` in the folder, and save them in `out`."""
    league = find_league(DEFAULT_CONSTANTS)
    check_writable(path := out / f"{league.name}-value.nc")
    fit = fit_value(wyscout_folder / f"{league.name}.zip")
    fit.attrs |= {"title": league.title, "source": league.source}
    return save_fit(fit, path, force=True)


def ball_states(events: pd.DataFrame) -> pd.DataFrame:
    """Return a row for each touch, in order, with its `match`, `type` and `place` (x + iy).

    `spell` numbers a side's runs of touches, which last through its own restarts. `goals` is 1 if
    the spell ended in a goal for it and −1 for one against it, and `is_handed_over` says that the
    next spell follows on. `is_won` marks a spell's first touch in open play, and `came_from` is
    the place of the team-mate's pass that brought the ball, if one did.
    """
    rows = cut_actions(events, _RULE).reset_index(drop=True)
    rows = rows.reindex(columns=["match", "period", "team", "type", "x", "y", "goal"])
    kind, team = rows["type"].astype(str), pd.factorize(rows["team"])[0]
    place = rows["x"].astype(float) + 1j * rows["y"].astype(float)
    period = rows.groupby(["match", "period"], sort=False).ngroup()
    goals = rows["goal"].fillna(False).astype(int) - (kind == "own_goal")
    passage = (period.diff().ne(0) | goals.shift().ne(0)).cumsum()  # of play, up to a goal
    kind = kind.mask(passage.diff().ne(0) & (kind == "pass") & (place.abs() < 5), "kick_off")
    place = place.mask(kind.isin(_FIXED_PLACES), kind.map(_FIXED_PLACES))
    place[:] = lawful_place(
        place.to_numpy(complex), CORNER_FLAG, kind == "corner", kind == "throw_in"
    )

    # A penalty's goal counts, but it says nothing of what the spot is worth in open play.
    is_dead_shot = (kind == "shot") & (kind.shift() == "foul")
    is_state = place.notna() & ~is_dead_shot & ~kind.isin(["foul", "own_goal"])
    is_passed = kind.shift().isin(PASSES) & ~kind.isin(RESTARTS)
    states = pd.DataFrame({"match": rows["match"], "type": kind, "place": place, "team": team})
    states = states.assign(passage=passage, came_from=place.shift().where(is_passed))
    states = states[is_state]

    opens = states["passage"].diff().ne(0) | states["team"].diff().ne(0)
    spell = opens.cumsum() - 1
    is_last = spell == spell.groupby(states["passage"]).transform("max")
    ending = pd.DataFrame({"goals": goals, "team": team}).groupby(passage).last()
    ending = ending.loc[states["passage"]].set_axis(states.index)
    return (
        states.drop(columns=["team", "passage"])
        .assign(
            spell=spell,
            goals=is_last * ending["goals"] * np.where(ending["team"] == states["team"], 1, -1),
            is_handed_over=~is_last,
            is_won=opens & ~states["type"].isin(RESTARTS),
            came_from=states["came_from"].mask(opens),
        )
        .reset_index(drop=True)
    )


def ball_of(states: pd.DataFrame) -> BallState:
    place, came_from, is_won = (states[n].to_numpy() for n in ("place", "came_from", "is_won"))
    return BallState(place, CORNER_FLAG, came_from, is_won, states["type"].to_numpy(str))


def fit_states(
    states: pd.DataFrame, model: str | Path = "value", source: str = "The events", seed: int = 0
) -> xr.DataTree:
    """Fit the constants to `ball_states`, by a normal approximation at their mode."""
    spec, goals = load_spec(model, ("value",)), states.groupby("spell")["goals"].first().ne(0)
    if goals.sum() < FEWEST_GOALS:
        raise InputError(
            f"{source}: {counted(int(goals.sum()), 'possession')} with a placed "
            f"touch ended in a goal, and a fit needs {FEWEST_GOALS}, or about 15 matches. Check "
            "that there are `x`, `y` and `goal`, or use the bundled constants."
        )
    draws = _posterior(states, spec, np.random.default_rng(seed))
    evidence = f"The evidence is {len(states):,} touches in {counted(len(goals), 'possession')}"
    evidence += f", of which {goals.sum():,} ended in a goal."
    tally = (
        states.groupby([np.round(states["place"].to_numpy().real), "goals"]).size().reset_index()
    )
    fit = value_fit(
        draws, title=source, evidence=evidence, source=source, data_hash=table_hash(tally)
    )
    fit["observed_data"] = _rings(
        states, StateValue(draws), spec.constants["ring_width"]
    ).to_xarray()
    fit.attrs |= {"model": spec.name, "specification": spec.to_json(), "seed": seed}
    return fit


def _returns(states: pd.DataFrame) -> tuple[np.ndarray, sparse.csr_array]:
    """Return `goals` and `onward`, such that what came of each state is goals + onward @ values."""
    spell, rows = states["spell"].to_numpy(), np.arange(len(states))
    following = np.searchsorted(spell, spell, side="right")
    plays_on = (states["type"] == "kick_off").to_numpy() & (rows + 1 < following)
    sign = np.where(plays_on, 1.0, -states["is_handed_over"].to_numpy(float))
    successor = np.where(plays_on, rows + 1, following % len(rows))
    onward = sparse.csr_array((sign, (rows, successor)), (len(rows), len(rows)))
    return states["goals"].to_numpy() * ~plays_on, onward


def _posterior(
    states: pd.DataFrame, spec: ModelSpec, rng: np.random.Generator
) -> dict[str, np.ndarray]:
    """Return draws of the constants, from a normal approximation.

    The search is among standard normal scores, each of which stands for a quantile of its prior.
    """
    quantiles = {name: p.distribution.ppf(ndtr(_SCORES)) for name, p in spec.priors.items()}
    slopes = {name: np.gradient(values, _SCORES) for name, values in quantiles.items()}
    terms, (goals, onward) = ball_of(states).terms(), _returns(states)
    opens, prior = np.flatnonzero(states["spell"].diff().ne(0)), np.eye(len(quantiles))

    def at(scores: np.ndarray, curves: dict[str, np.ndarray]) -> dict:
        return {n: np.interp(z, _SCORES, curves[n]) for n, z in zip(curves, scores, strict=True)}

    def equations(scores: np.ndarray) -> tuple[None, np.ndarray, np.ndarray]:
        values, by_name = value_and_gradient(constants := at(scores, quantiles), *terms)
        gradient = np.array([by_name[name] * slope for name, slope in at(scores, slopes).items()])
        # A return's variance is about the chance of a goal.
        weighted = gradient / np.minimum(0.01 + constants["a"] * by_name["a"], 0.25)
        errors = np.add.reduceat(weighted * (goals + onward @ values - values), opens, axis=1)
        if_independent = weighted @ gradient.T
        response = if_independent - weighted @ (onward @ gradient.T)
        # Where few goals bear on a constant, the spells' errors would flatter it.
        excess, axes = eigh(errors @ errors.T, if_independent + 1e-6 * prior)
        whiten = (axes / np.sqrt(excess.clip(1))).T
        response = whiten @ response
        by_score = response.T @ whiten @ errors.sum(axis=1) - scores
        return None, by_score, response.T @ response + prior

    normal = normal_approximation(equations, np.zeros(len(prior)), tolerance=0.1, longest_step=1)
    return at(normal.draws(DRAWS, rng).T, quantiles)


def _rings(states: pd.DataFrame, f: StateValue, width: float) -> pd.DataFrame:
    """Return open play by distance from goal: its `touches`, and mean value `seen` and `fitted`."""
    values, distance = f.at(ball_of(states)), abs(states["place"] - CORNER_FLAG.real)
    goals, onward = _returns(states)
    rows = pd.DataFrame({"distance": distance, "seen": goals + onward @ values, "fitted": values})
    by_ring = rows[~states["type"].isin(RESTARTS)].groupby([states["is_won"], distance // width])
    table = by_ring.mean().assign(touches=by_ring.size())
    return table.reset_index("is_won").reset_index(drop=True).rename_axis("ring")


def add_rings(fit: xr.DataTree) -> xr.DataTree:
    """Migrate a fit that counted `passes` and those that `scored`, to the columns of `_rings`."""
    if "observed_data" in fit.children and "scored" in (old := fit["observed_data"].to_dataset()):
        fitted = StateValue(flat_draws(fit)).at(BallState(CORNER_FLAG.real - old["distance"].data))
        rings = old.assign(touches=old["passes"], seen=old["scored"] / old["passes"], is_won=False)
        fit["observed_data"] = rings.assign(fitted=("distance", fitted))
    return fit
