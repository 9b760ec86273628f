"""The pass model for events: what it may know, and what it recovers from simulated passes."""

from itertools import permutations
from pathlib import Path

import arviz as az
import kloppy
import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy.special import expit, log_expit
from scipy.stats import chi2
from standard_workflow import QUICK

import bayesfoot
from bayesfoot import passes
from bayesfoot.errors import InputError
from bayesfoot.inference.draws import flat_draws
from bayesfoot.passing.fits import pass_spec
from bayesfoot.passing.models.events import difficulty
from bayesfoot.passing.models.events.hierarchy import Hierarchy
from bayesfoot.passing.models.events.table import pass_table

FILES = Path(kloppy.__file__).parent / "tests" / "files"
SPEC = pass_spec("events")
TEAMS, SQUAD = 8, 9
LEVELS = {"defender": 0.2, "midfielder": 0.0, "forward": -0.3}


def simulated_league(seed=1, each=500):
    """Events, and the planted effects. Better teams play easier passes, and player 0 moves."""
    rng = np.random.default_rng(seed)
    passer, team = rng.normal(0, 0.3, TEAMS * SQUAD), np.linspace(-0.35, 0.35, TEAMS)
    opponent, matches = rng.normal(0, 0.15, TEAMS), []
    for match, sides in enumerate(permutations(range(TEAMS), 2)):
        turn = np.arange(each) // 5 % 2
        ours, theirs = np.array(sides)[turn], np.array(sides)[1 - turn]
        who = ours * SQUAD + rng.integers(SQUAD, size=each)
        if match >= 28:
            who = np.select([who == 0, who == SQUAD], [SQUAD, 0], who)
        position = np.array(list(LEVELS))[who % 3]
        x, y = rng.uniform(-40, 40, each), rng.uniform(-25, 25, each)
        angle, high = rng.uniform(-np.pi, np.pi, each), rng.random(each) < 0.3 - 0.5 * team[ours]
        usual = 1.6 - 0.015 * x - 0.6 * np.cos(angle) - 1.3 * high + pd.Series(position).map(LEVELS)
        day = rng.normal(0, 0.1, 2)[turn]
        chance = expit(usual + passer[who] + team[ours] + opponent[theirs] + day)
        columns = {"match": f"m{match:02}", "period": 1, "time": np.arange(each) * 4.0 + 1}
        columns |= {"team": [f"Team {i}" for i in ours], "type": "pass", "position": position}
        columns |= {"player": [f"P{i}" for i in who], "player_id": [f"{i:02}" for i in who]}
        columns |= {"x": x, "y": y, "end_x": x + 8 * np.cos(angle), "end_y": y + 8 * np.sin(angle)}
        columns |= {"kind": np.where(high, "high", "ground"), "usual": expit(usual)}
        matches.append(pd.DataFrame(columns).assign(success=rng.random(each) < chance))
    return pd.concat(matches, ignore_index=True), passer, team


@pytest.fixture(scope="module")
def league():
    return simulated_league()


@pytest.fixture(scope="module")
def table(league):
    return pass_table(bayesfoot.read_events(league[0]))


@pytest.fixture(scope="module")
def fit(league):
    return passes.fit(league[0], model="events", seed=1)


@pytest.fixture(scope="module")
def real():
    return bayesfoot.read_events(FILES / "statsbomb_event.json")


def test_an_id_that_two_teams_use_for_different_people_is_two_passers(league, table):
    number = league[0]["player_id"].astype(int)
    shirts = (number % SQUAD).mask(number == SQUAD, 99)  # those who swap teams keep their own
    found = pass_table(bayesfoot.read_events(league[0].assign(player_id=shirts.astype(str))))
    assert found["player_id"].nunique() == table["player_id"].nunique() == TEAMS * SQUAD
    assert (found.groupby("player_id")["player"].nunique() == 1).all()


def inputs(events, rows):
    return difficulty.design(pass_table(events).loc[rows]).toarray()


def test_nothing_that_follows_the_kick_changes_an_input(real):
    rows = pass_table(real).index
    for row in rows[[40, 300, 700]]:
        changed, rng = real.copy(), np.random.default_rng(row)
        start, end = real.loc[row, ["x", "y"]].to_numpy(), real.loc[row, ["end_x", "end_y"]]
        changed.loc[row, ["end_x", "end_y"]] = start + 0.2 * (end.to_numpy() - start)
        changed.loc[row, ["success", "recipient"]] = [not real.loc[row, "success"], "Nobody"]
        later = changed.index[changed.index > row]
        for column in ("type", "team", "x", "y", "end_x", "kind", "success", "goal", "card"):
            changed.loc[later, column] = real.loc[rng.permutation(later), column].to_numpy()
        np.testing.assert_array_equal(inputs(changed, [row]), inputs(real, [row]))
        changed.loc[row, "x"] += 5
        assert (inputs(changed, [row]) != inputs(real, [row])).any()


def test_a_blocked_pass_counts_and_its_missing_end_and_kind_tell_nothing(league):
    events = league[0].head(12_000).assign(type="cross", success=True)
    blocked = np.random.default_rng(1).random(len(events)) < 0.3
    events.loc[blocked, ["success", "end_x", "end_y", "kind"]] = [False, np.nan, np.nan, None]
    table = pass_table(bayesfoot.read_events(events))
    assert len(table) == len(events)
    seen, new = table.head(9000), table.tail(3000)
    chance = difficulty.design(new) @ Hierarchy.of(seen, SPEC).coefficients
    assert abs(np.corrcoef(chance, new["complete"])[0, 1]) < 0.06


@pytest.mark.parametrize(
    "names",
    [
        ["opta_f24.xml", "opta_f7.xml"],
        ["wyscout_events_v3.json"],
        ["datafactory_events.json"],
        ["metrica_events.json", "epts_metrica_metadata.xml"],
    ],
)
def test_other_providers_events_will_do(names):
    table = pass_table(bayesfoot.read_events([FILES / name for name in names]))
    assert np.isfinite(difficulty.design(table).data).all()
    assert (table["team"] != table["opponent"]).all()


def test_only_the_passer_place_and_outcome_are_needed(league):
    bare = league[0].head(3000)[["match", "period", "time", "team", "type", "player", "x", "y"]]
    with pytest.raises(InputError, match="outcome"):
        passes.fit(bare, model="events")
    table = pass_table(bayesfoot.read_events(bare.assign(success=league[0]["success"])))
    assert table[["direction", "lead", "at_home"]].isna().all().all()
    log_odds = Hierarchy.of(table, SPEC).log_odds
    assert expit(log_odds).mean() == pytest.approx(table["complete"].mean(), abs=0.01)
    assert np.corrcoef(log_odds, table["x"])[0, 1] < -0.3


def test_an_appearances_likelihood_is_that_of_its_passes(table):
    rng = np.random.default_rng(1)
    model = Hierarchy.of(table.assign(log_odds=rng.normal(1.3, 1.3, len(table))), SPEC)
    shift = model.mode + rng.normal(0, 0.2, len(model.mode))
    log_odds = model.log_odds + shift[model.appearances.of_pass]
    exact = model.appearances.total(log_expit(np.where(table["complete"], log_odds, -log_odds)))
    np.testing.assert_allclose(model.log_likelihood(shift), exact, atol=0.01)
    for far in (-50, 50):  # or the sampler could run away
        assert (model.log_likelihood(model.mode + far) < model.log_likelihood(model.mode)).all()


@pytest.mark.slow
def test_planted_passers_and_teams_are_recovered(fit, league, table):
    events, passer, team = league
    draws = flat_draws(fit)
    assert draws["passer_effect"].shape[1] == TEAMS * SQUAD  # those who moved are one player each
    assert np.corrcoef(draws["passer_effect"].mean(axis=0), passer)[0, 1] > 0.8
    for name, planted in (("passer_effect", passer), ("team_effect", team)):
        errors = (draws[name].mean(axis=0) - planted) / draws[name].std(axis=0)
        # If the intervals are honest, their squares add up to about a chi-squared variable.
        assert 0.005 < chi2.cdf(errors @ errors, len(errors)) < 0.995
    # A squad that never changes is known far better with its team than apart from it.
    squad = draws["passer_effect"][:, -SQUAD:].mean(axis=1)
    assert np.corrcoef(squad, draws["team_effect"][:, -1])[0, 1] < -0.6
    level = fit["posterior"]["position_effect"].mean(["chain", "draw"]).to_series()
    expected = expit(difficulty.log_odds(fit, table) + table["position"].map(level))
    assert np.abs(expected - events["usual"]).mean() < 0.05


@pytest.mark.slow
def test_it_is_saved_reported_and_open_to_the_standard_workflow(fit, league, run):
    path = bayesfoot.save_fit(fit, "simulated.nc")
    result, saved = run("report", path), bayesfoot.load_fit(path, kind="events")
    assert result.status == 0
    assert "Team 7" in Path("reports/simulated.html").read_text()
    checks = passes.check(saved)
    assert {"zone", "direction", "kind", "position", "team"} <= set(checks["measure"])
    assert (checks["verdict"] == "rejected").sum() <= 1
    assert (az.loo(saved, pointwise=True).pareto_k > 0.7).mean() < 0.02
    az.plot_ppc_dist(saved, num_samples=3)

    few, model = saved.isel(draw=slice(0, 10)), passes.pymc_model(league[0], model="events")
    by_pass = pm.compute_log_likelihood(few, model=model, extend_inferencedata=False, **QUICK)
    by_block = few["log_likelihood"]["completed"].sum("block")
    np.testing.assert_allclose(by_pass["complete"].sum("pass"), by_block, atol=0.5)
    drawn = pm.sample_posterior_predictive(few, model=model, random_seed=1, **QUICK)
    rate = drawn["posterior_predictive"]["complete"].mean()
    assert rate == pytest.approx(league[0]["success"].mean(), abs=0.005)
