"""The state of the game, in a simulated league whose scores follow from its own shots."""

import numpy as np
import pandas as pd
import pytest
from fitted_leagues import fitted, simulated
from scipy.special import expit, logit
from simulated import CORRELATION, LEAGUE, MOVED, STATE, TEAMS, TURNS, side_parameters
from standard_workflow import through_the_workflow

import bayesfoot
from bayesfoot.data.counts import states_of
from bayesfoot.inference.compiling import compile_model
from bayesfoot.possession.context import allowed_for, at_home, terms_in


def test_the_effects_are_recovered():
    fit = fitted("goals")[0]
    assert fit.attrs["problems"] == ""
    assert "allows for the lead, the numbers, the venue and the time" in fit.attrs["evidence"]
    posterior, draws = fit["posterior"].to_dataset().sel(term=list(STATE)), ("chain", "draw")
    true = {f"state_{name}": np.array([*STATE.values()])[:, i] for i, name in enumerate(MOVED)}
    true |= {"corr_match_p_k": CORRELATION, "sd_match_p_k": 0.2}
    for name, value in true.items():
        assert (abs(posterior[name].mean(draws) - value) < 3.2 * posterior[name].std(draws)).all()
    assert posterior["state_p_k"].std(draws).max() < 0.1
    assert (posterior["corr_match_p_k"] < 0).mean() > 0.85
    at_level = expit(logit(LEAGUE["p_k"]) + np.linspace(-0.3, 0.3, TEAMS))
    np.testing.assert_allclose(posterior["p_k"].mean(draws), at_level, atol=0.025)

    reactions = bayesfoot.reaction_table(fit)
    assert ((reactions["reaction_low"] < 0) & (reactions["reaction_high"] > 0)).all()


def test_the_table_is_in_the_log_odds_of_the_keep_rate():
    def keeping(shifts):
        effect = dict(zip(MOVED, shifts, strict=True), b_ratio=0)
        p_k, b, w, _ = side_parameters("mixture", effect.get)
        return np.log(w / (1 - p_k) + (1 - w) / (1 - b) - 1)

    table = bayesfoot.game_state_table(fitted("goals")[0], interval=0.999).set_index("state")
    true = pd.Series({state: keeping(STATE[state]) - keeping([0, 0, 0]) for state in STATE})
    assert true.between(table["keeping_low"], table["keeping_high"]).all()
    assert (table["keeping_high"] - table["keeping_low"]).max() < 0.5


def test_the_check_passes_the_model_and_rejects_it_without_its_state():
    fit = fitted("goals")[0].copy()
    assert "rejected" not in set(bayesfoot.game_state_check(fit)["verdict"])
    fit["posterior"] = fit["posterior"].to_dataset().drop_dims("term")
    rejected = bayesfoot.game_state_check(fit).query("verdict == 'rejected'")
    assert {"lead", "numbers", "time"} <= set(rejected["factor"])


def test_pymc_predicts_whole_sides(tmp_path):
    fit, analysis = fitted("goals")[0], simulated("goals")[0]
    _, few = through_the_workflow(fit, analysis.pymc_model(), tmp_path / "fit.nc", "state_p_k")
    counts = few["posterior_predictive"]["possessions"].sum("ending")
    assert (counts.sum("actions") == TURNS).all()
    lengths = (counts.dot(counts["actions"]) / TURNS).mean(("chain", "draw"))
    assert np.corrcoef(lengths, fit["observed_data"]["actions_per_possession"])[0, 1] > 0.9


@pytest.mark.parametrize(
    ("period", "minute", "phase"),
    [(1, 29, 0), (1, 31, 1), (1, 62, 1), (2, 14, 1), (2, 16, 2), (3, 0, 2)],
)
def test_added_time_belongs_to_its_half(period, minute, phase):
    possessions = pd.DataFrame({"period": [period], "time": 60 * minute, "lead": -4})
    assert states_of(possessions).iloc[0].tolist() == [-2, 0, phase]


def test_events_without_goals_cards_or_venue_have_no_such_terms():
    sides = pd.DataFrame({"match": [1, 1, 2, 2], "home": [False, True, False, False]})
    assert at_home(sides).tolist() == [-1, 1, 0, 0]
    terms = terms_in(pd.DataFrame({"lead": 0, "extra_players": 0, "at_home": 0, "phase": [0, 2]}))
    assert terms == ["second half hour", "last half hour"]
    assert "no term for the lead, the numbers or the venue" in allowed_for(terms)


def test_a_real_league_of_another_size_needs_no_more_compiling():
    fitted("goals")
    assert compile_model(bayesfoot.pymc_model("bundesliga-2017")).function.cache_hits == 1
