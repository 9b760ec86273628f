"""The usual losses by zone, against real matches that they weren't pooled from."""

from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import binom

import bayesfoot
from bayesfoot.data.leagues import find_league
from bayesfoot.matchday.zone_baseline import ZoneBaseline, pooled
from bayesfoot.possession.automata.bundled import built_in, league_transitions
from bayesfoot.possession.automata.chain import fates_of
from bayesfoot.possession.automata.context import Context


def terms_and_losses(data):
    """By segment: its opponent and state as terms, and its actions and losses in each zone."""
    context, fates = Context.of(data), data.fates.sum(axis=1)
    terms = np.hstack([np.eye(len(context.opponents))[context.opponent], context.matrix])
    return terms, fates.sum(axis=-1), fates[..., -1]


def pressures(early, late, mean, rng):
    """What a match report adds for the opponent and the state, by (draw, late side)."""
    terms, actions, lost = terms_and_losses(early)
    chance = expit(mean[early.team_of_segment])
    weight = (actions * chance * (1 - chance)).sum(axis=1)
    spread = np.linalg.inv(terms.T @ (weight[:, None] * terms) + 16 * np.eye(terms.shape[1]))
    effects = spread @ terms.T @ (lost - actions * chance).sum(axis=1)
    terms, actions, _ = terms_and_losses(late)
    played = actions.sum(axis=1, keepdims=True)
    by_side = late.by_side(terms * played) / late.by_side(played)
    return rng.multivariate_normal(effects, spread, 300) @ by_side.T


@pytest.mark.parametrize("league", ["epl-2017", "laliga-2017"])
def test_half_a_season_gives_ranges_that_hold_the_other_half(league):
    data, rng = league_transitions(find_league(league), built_in("zones")), np.random.default_rng(0)
    is_early = data.sides["date"] <= data.sides["date"].median()
    early, late = (data.of_matches(data.sides["match"][half]) for half in (is_early, ~is_early))
    (mean, sd), team = pooled(early), late.team_of_side
    rates = expit(rng.normal(mean[team] + pressures(early, late, mean, rng)[..., None], sd[team]))

    before, after = fates_of(early.counts).sum(axis=0), fates_of(late.counts)
    actions, lost = after.sum(axis=-1), after[..., -1]
    drawn = rng.binomial(actions, rates) + rng.random(rates.shape)  # with ties broken at random
    place = (drawn < lost + rng.random(lost.shape)).mean(axis=0)[actions > 0]
    covered = (abs(place - 0.5) < 0.45).mean()
    ours = np.log(binom.pmf(lost, actions, rates).mean(axis=0))
    leagues = binom.logpmf(lost, actions, before[:, -1] / before.sum(axis=1))
    print(f"{league}: {covered:.1%} within 90% ranges; log score {np.mean(ours - leagues):+.2f}")
    assert 0.85 < covered < 0.95
    assert np.mean(ours - leagues) > 0.1


def test_a_first_format_fit_gives_its_own_zones():
    fit = bayesfoot.load_fit(Path(__file__).parents[1] / "saved_fits/format-1/automaton.nc")
    baseline, states = ZoneBaseline.of(fit), bayesfoot.state_table(fit).dropna(subset="team")
    assert "own third" in baseline.automaton.states
    assert np.abs(expit(baseline.mean).ravel() - states["loss"]).mean() < 0.025
