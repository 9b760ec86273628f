"""The Premier League of 2017-18, from the bundled counts."""

import pytest

import bayesfoot
from bayesfoot.data.leagues import league_counts


@pytest.fixture(scope="module")
def mixture():
    return bayesfoot.fit("epl-2017", seed=1)


def teams_passing_the_length_check(fit):
    checks = bayesfoot.check(fit).dropna(subset="team")
    return (checks.loc[checks["check"] == "length histogram", "p_value"] > 0.01).sum()


def test_the_length_check_passes_mixture(mixture):
    assert teams_passing_the_length_check(mixture) >= 18


@pytest.mark.slow
def test_the_length_check_rejects_adjusted():
    adjusted = bayesfoot.fit("epl-2017", model="adjusted", seed=1)
    assert teams_passing_the_length_check(adjusted) < 5


def test_the_estimates_are_near_the_plain_rates(mixture):
    cells = league_counts("epl-2017").cells
    ended = cells["shot"] + cells["loss"]
    totals = cells.assign(ended=ended, actions=ended * cells["length"]).groupby("team")
    totals = totals[["ended", "actions", "shot"]].sum()
    table = bayesfoot.team_table(mixture).set_index("team")
    # Ours are at a level score, and a team that often trails keeps the ball more than that.
    plain = 1 - totals["ended"] / totals["actions"]
    assert (table["keep_rate"] - plain).abs().max() < 0.035
    assert table["keep_rate"].corr(plain) > 0.99
    assert (table["p_s"] - totals["shot"] / totals["actions"]).abs().max() < 0.0025
    assert table.index[0] == "Manchester City"
