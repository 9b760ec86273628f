"""Automata fitted to simulated events, whose true matrices are known."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from fitted_leagues import fitted, simulated
from real_seasons import wyscout_events
from scipy.stats import binom
from simulated_chains import (
    EXAMPLES,
    random_matrices,
    remembering,
    simulated_events,
    simulated_season,
    walk,
)
from standard_workflow import through_the_workflow

import bayesfoot
from bayesfoot.inference.spec import load_spec
from bayesfoot.possession.automata import answers
from bayesfoot.possession.automata.automaton import AUTOMATA, Automaton
from bayesfoot.possession.automata.bundled import built_in
from bayesfoot.possession.automata.chain import Chain, nodes_of

COURT = {
    "back court": {"area": "back", "feet_to_basket": 70},
    "paint": {"area": "front", "feet_to_basket": 4, "type": "drive"},
    "perimeter": {"area": "front", "feet_to_basket": 24},
}


def assert_recovered(links, matrices, states):
    node = {name: i for i, name in enumerate(nodes_of(list(states)))}
    team = links["team"].str[-1].astype(int)
    truth = matrices[team, links["source"].map(node), links["target"].map(node)]
    assert ((links["p_low"] <= truth) & (truth <= links["p_high"])).mean() > 0.75
    error = np.abs(links["p"] - truth).mean()
    assert error < 0.025
    assert error < np.abs(links["pooled"] - truth).mean()


@pytest.mark.parametrize(
    "name", [n if n == "players" else pytest.param(n, marks=pytest.mark.slow) for n in EXAMPLES]
)
def test_a_simulated_matrix_is_recovered(name):
    (fit, _, matrices), states = fitted(name), EXAMPLES[name]
    links = answers.link_table(fit)
    assert_recovered(
        links[links["source"] != "start"] if name == "divided" else links, matrices, states
    )

    table = answers.chain_table(fit)
    lengths, _ = Chain(matrices[table["team"].str[-1].astype(int)]).totals()
    np.testing.assert_allclose(table["mean_length"], lengths, rtol=0.12)
    if name == "positional":
        assert (bayesfoot.check(fit)["verdict"] == "rejected").sum() <= 1
        ended = answers.states_after(fit, 6).query("state == 'shot'")["p"]
        within = answers.length_table(fit).query("x == 5")["shot_within"]
        np.testing.assert_allclose(ended, within)


@pytest.mark.slow
def test_simulated_memory_opponents_matches_and_leads_are_recovered():
    rng, states = np.random.default_rng(7), EXAMPLES["positional"]
    matrix = random_matrices(built_in("positional").allowed(list(states)), 1, rng)[0]
    memory, opponents = [-0.5, -0.1, 0.1, 0.3], [-0.3, -0.1, 0, 0.1, 0.3]
    truth = {"memory": memory, "opponents": opponents, "sd_match": 0.2, "ahead": -0.25}
    events = simulated_season(matrix, states, rng, **truth, rounds=2)
    fit = bayesfoot.fit(events=events, model="positional", seed=1)
    posterior = fit["posterior"].to_dataset()
    for draws, true in (
        (posterior["keep_step"], [0.4, 0.6, 0.8, 0.8]),
        (posterior["opponent_effect_keep"], opponents),
        (posterior["sd_match_keep"], 0.2),
        (posterior["state_keep"].sel(term=["one down", "one up"]), [0.25, -0.25]),
    ):
        mean, sd = draws.mean(("chain", "draw")), draws.std(("chain", "draw"))
        assert (abs(mean - true) < 3 * sd).all()
        assert (sd < 0.15).all()
    down, up = (posterior["state_keep"].sel(term=term) for term in ("one down", "one up"))
    assert float((down - up).mean()) == pytest.approx(0.5, abs=0.15)
    # What is reported is the level game against an average opponent.
    lengths = (walk(remembering(matrix, memory), 50_000, rng) <= len(states)).sum(axis=1)
    np.testing.assert_allclose(answers.chain_table(fit)["mean_length"], lengths.mean(), rtol=0.08)
    assert (bayesfoot.check(fit)["verdict"] == "rejected").sum() <= 1


@pytest.mark.slow
def test_changes_of_line_up_leave_the_links_between_real_players(shared_data):
    results = pd.read_csv(shared_data / "wyscout" / "results.csv", dtype="str")
    sides = results[["home", "away"]]
    is_chosen = sides.isin(["Arsenal", "Burnley", "Everton", "Liverpool", "Manchester City"])
    matches = results.loc[is_chosen.all(axis=1) & (sides == "Arsenal").any(axis=1), "match"]
    events = wyscout_events(shared_data, "epl-2017")
    fit = bayesfoot.fit(
        events=events[events["match"].isin(matches)], model="players", team="Arsenal", seed=1
    )
    links = answers.link_table(fit)
    links["n"] = links.groupby("source")["count"].transform("sum")
    busy = links[links["n"] >= 200]
    low, high = binom.interval(0.99, busy["n"], busy["p"])
    assert busy["count"].between(low, high).mean() > 0.98


def test_the_manuals_other_sport_is_fitted_and_reported(run):
    manual = (Path(__file__).parents[2] / "docs" / "automata.md").read_text()
    Path("basketball.toml").write_text(re.findall(r"```toml\n(.*?)```", manual, re.S)[1])
    rng, allowed = np.random.default_rng(4), Automaton.of(load_spec("basketball.toml", AUTOMATA))
    matrices = random_matrices(allowed.allowed(list(COURT)), 4, rng)
    events = simulated_events(matrices, COURT, rng, rounds=2, shot="Jump shot", stop="violation")
    events["team"] = events["team"].replace("Team 0", "<b>$a$ 0")
    events.assign(period=5).to_csv("games.csv", index=False)  # overtime, and no shoot-out

    command = re.search(r"bayesfoot (fit --events games.*)", manual)[1].split()
    status, out, _ = run(*command, "--seed", 1, "--table", "links.csv", "--plot", "court.png")
    assert status == 0
    assert "<b>$a$ 0" in out
    assert_recovered(pd.read_csv("links.csv"), matrices, COURT)
    page = Path("reports/games-basketball.html").read_text()
    assert "&lt;b&gt;$a$ 0" in page
    assert "<b>" not in page
    saved = bayesfoot.load_fit("fits/games-basketball.nc")
    assert saved.attrs["kind"] == "automaton"
    assert list(answers.state_table(saved)["state"].unique()) == list(COURT)


@pytest.mark.parametrize("name", ["players", pytest.param("zones", marks=pytest.mark.slow)])
def test_pymc_predicts_transitions_from_the_fitted_effects(name, tmp_path):
    model = simulated(name)[0].pymc_model()
    fit, few = through_the_workflow(fitted(name)[0], model, tmp_path / "fit.nc", "concentration")
    drawn, teams = few["posterior_predictive"]["transitions"], fit["data"]["side_team"]
    counts = drawn.sum(("chain", "draw")).groupby(teams).sum()
    shares = (counts / counts.sum("target")).rename(side_team="team").to_series()
    links = answers.link_table(fit).set_index(["team", "source", "target"])
    assert (shares - links["p"]).abs().max() < 0.02
    assert (shares - links["pooled"]).abs().max() > 0.06


@pytest.mark.slow
def test_a_team_that_seldom_reaches_the_box_is_not_given_the_leagues_shots():
    """With each route pooled only by itself, Hertha's 0.0171 shots an action became 0.0194."""
    zones = bayesfoot.chain_table(bayesfoot.fit("bundesliga-2017", model="zones", seed=1))
    zones, mixture = zones.set_index("team"), bayesfoot.team_table("bundesliga-2017")
    p_s = mixture.set_index("team").loc[zones.index, "p_s"]
    assert zones.loc["Hertha BSC", "p_s"] < 0.0189
    assert zones["p_s"].std() > 0.8 * p_s.std()
