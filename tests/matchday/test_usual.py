"""What is usual for a side, against real matches that it wasn't pooled from."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from scipy.stats import binom

import bayesfoot
from bayesfoot.data.leagues import find_league
from bayesfoot.matchday import usual
from bayesfoot.matchday.usual import PlayBaseline, ZoneBaseline, course_of
from bayesfoot.possession.automata.bundled import built_in, league_transitions
from bayesfoot.possession.automata.chain import LOSS
from bayesfoot.possession.automata.transitions import BY_PHASE

LEVEL = pd.DataFrame({"lead": 0, "extra_players": 0, "at_home": 0, "phase": [0, 1, 2]}), np.zeros(2)


@cache
def second_half(league):
    """By side and zone: the real losses, their place among the predicted, and the log score."""
    zones, rng = built_in("zones"), np.random.default_rng(0)
    data = league_transitions(find_league(league), zones)
    is_early = data.sides["date"] <= data.sides["date"].median()
    early, late = (data.of_matches(data.sides["match"][half]) for half in (is_early, ~is_early))
    baseline, overall = ZoneBaseline.pooled(early, zones), early.fates.sum(axis=(0, 1))
    states = late.segments.melt(["side", "lead", "extra_players"], BY_PHASE, "phase")
    states = states.loc[states.index.repeat(states["value"])]
    states["phase"] = states["phase"].map(BY_PHASE.index)
    rows = []
    for (_, own), side, fates in zip(
        states.groupby("side"),
        late.sides.itertuples(),
        late.context.by_side(late.fates.sum(axis=1).T).T,
        strict=True,
    ):
        own, course = own.assign(at_home=side.at_home), course_of(own)
        for zone, seen, league_wide in zip(late.states, fates, overall, strict=True):
            log_odds = baseline.log_odds(zone, side.team, side.opponent, own, course)
            rates = expit(rng.normal(*log_odds, 300))
            actions, lost = seen.sum(), seen[LOSS]
            drawn = rng.binomial(actions, rates) + rng.random(300)  # with ties broken at random
            ours = np.log(binom.pmf(lost, actions, rates).mean())
            gain = ours - binom.logpmf(lost, actions, league_wide[LOSS] / league_wide.sum())
            rows.append((zone, own["lead"].mean(), (drawn < lost + rng.random()).mean(), gain))
    return pd.DataFrame(rows, columns=["zone", "lead", "place", "gain"])


@pytest.mark.parametrize("league", ["epl-2017", "laliga-2017"])
def test_half_a_season_gives_ranges_that_hold_the_other_half(league):
    table = second_half(league)
    covered = table["place"].between(0.05, 0.95).mean()
    print(f"{league}: {covered:.1%} within 90% ranges; log score {table['gain'].mean():+.2f}")
    assert 0.86 < covered < 0.94
    assert table["gain"].mean() > 0.1


def test_a_lead_is_allowed_for_at_both_ends_of_the_pitch():
    table = pd.concat(map(second_half, ["epl-2017", "laliga-2017"]))
    is_deep = table["zone"].str.startswith("own")
    apart = table["lead"].abs() > 0.5
    places = table[apart].groupby([table["lead"][apart] > 0, is_deep[apart]])["place"].mean()
    print(places)
    np.testing.assert_allclose(places, 0.5, atol=0.04)


def test_a_stranger_has_the_spread_of_the_leagues_teams():
    baseline = ZoneBaseline.of_league("epl-2017")
    known = np.array(
        [baseline.log_odds("own box", t, "Everton", *LEVEL) for t in baseline.data.teams]
    )
    mean, sd = baseline.log_odds("own box", "Rovers", "EVERTON", *LEVEL)
    assert mean == pytest.approx(known[:, 0].mean(), abs=0.02)
    assert sd == pytest.approx(np.hypot(known[:, 0].std(), known[:, 1].mean()), rel=0.1)


def test_a_first_format_fit_gives_its_own_zones():
    fit = bayesfoot.load_fit(Path(__file__).parents[1] / "saved_fits/format-1/automaton.nc")
    baseline, states = ZoneBaseline.of(fit), bayesfoot.state_table(fit).dropna(subset="team")
    assert "own third" in baseline.automaton.states
    log_odds = [
        baseline.log_odds(one.state, one.team, "", *LEVEL)[0] for one in states.itertuples()
    ]
    assert np.abs(expit(log_odds) - states["loss"]).mean() < 0.025


def test_a_planted_link_between_the_course_and_the_day_is_recovered(monkeypatch):
    baseline = PlayBaseline.of("epl-2017")
    counts, before = usual.counts_of(baseline.fit), baseline.slopes
    cells = counts.by_state.loc[counts.by_state.index.repeat(counts.by_state.eval("shot + loss"))]
    lead = cells.groupby(["match", "team"])["lead"].transform("mean")
    kept = (cells["length"] - 1) * np.exp(0.2 * lead) + np.random.default_rng(0).random(len(cells))
    cells = cells.assign(length=1 + kept.astype(int), shot=0, loss=1, censored=0)
    monkeypatch.setattr(usual, "counts_of", lambda _: replace(counts, by_state=cells))
    assert replace(baseline).slopes - before == pytest.approx([0.2, 0], abs=0.02)
