"""Expected goals, against closed forms, simulated shots and real matches."""

from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from real_seasons import wyscout_events
from scipy import stats
from scipy.special import expit

import bayesfoot
from bayesfoot.inference.draws import flat_draws
from bayesfoot.possession import shots as model

SAMPLES = Path(str(files("kloppy"))) / "tests" / "files"


def typed(*rows, **columns):
    """A match with a pass by each side, and then these events: by default, Ann's shots."""
    shot = {"team": "Reds", "player": "Ann", "type": "shot", "x": 40, "y": 0, "goal": False}
    passes = [{"type": "pass", "x": 0}, {"type": "pass", "x": 0, "team": "Blues", "player": "Bea"}]
    start = {"match": "m", "period": 1, **shot}
    return pd.DataFrame(
        [start | {"time": 30 * n} | columns | row for n, row in enumerate([*passes, *rows])]
    )


@pytest.fixture(scope="module")
def statsbomb():
    matches = ("", "15986_", "3788741_")
    return bayesfoot.read_events([SAMPLES / f"statsbomb_{match}event.json" for match in matches])


def simulated_shots(count, rng):
    return pd.DataFrame(
        {
            "x": 52.5 - rng.gamma(3, 5, count),
            "y": rng.normal(0, 9, count),
            "body_part": rng.choice(["foot", "head"], count, p=[0.8, 0.2]),
            "set_piece": rng.choice([None, "penalty", "free_kick"], count, p=[0.9, 0.04, 0.06]),
            "origin": rng.choice(model.ORIGINS, count),
            "rebound": rng.random(count) < 0.1,
            "pace": rng.uniform(0, 10, count),
            "detail": model.BUILD_UP,
        }
    )


def test_the_terms_of_simulated_shots_are_recovered():
    rows = simulated_shots(20_000, rng := np.random.default_rng(0))
    truth = {"intercept": -2, "penalty": 1.2, "free_kick": 0.7, "header": -0.9, "distance": -1.3}
    truth |= {"distance_squared": -0.2, "angle": 0.8, "set_piece": -0.4, "cross": -0.2}
    truth |= {"counter": 0.4, "high_ball": 0.2, "rebound": 0.5, "pace": 0.05}
    chance = expit(model.shot_terms(rows) @ pd.Series(truth))
    fit = model.fit_shots(rows.assign(goal=(goal := rng.random(len(rows)) < chance)))
    draws = pd.DataFrame({name: d[:, model.BUILD_UP, 1] for name, d in flat_draws(fit).items()})
    error = draws.mean() - pd.Series(truth)
    distance = error @ np.linalg.solve(draws.cov().loc[error.index, error.index], error)
    assert 0.01 < stats.chi2(len(truth)).cdf(distance) < 0.99

    # Penalties have a term to themselves, so their chance has nearly a beta posterior.
    scored = goal[rows["set_piece"] == "penalty"]
    exact = stats.beta(scored.sum(), (~scored).sum()).ppf([0.05, 0.5, 0.95])
    assert np.quantile(expit(draws["penalty"]), [0.05, 0.5, 0.95]) == pytest.approx(exact, abs=3e-3)

    # With nothing known of a shot, its chance is the share that scored.
    is_open = rows["set_piece"].isna()
    unknown = rows[is_open].head(1).assign(detail=model.NO_PLACE, body_part=None)
    assert model.goal_chances(unknown, fit).mean() == pytest.approx(goal[is_open].mean(), abs=1e-3)


def test_the_angle_is_that_between_the_posts():
    rows = model.shot_rows(bayesfoot.read_events(typed({"x": 41.5}, {"x": 45.18, "y": -3.66})))
    angle = 0.5 * np.exp(model.shot_terms(rows)["angle"])
    assert list(angle) == pytest.approx([2 * np.arctan(3.66 / 11), np.pi / 4])


def test_the_chance_falls_with_distance_and_width_and_for_a_header():
    def xg(name, values, **columns):
        return bayesfoot.shots(typed(*({name: v} for v in values), **columns))["xg"]

    assert xg("x", [53, 52, 50, 45, 40, 30, 20, 0, -40]).is_monotonic_decreasing
    assert (wide := xg("y", [0, 3, 8, 15, 30])).is_monotonic_decreasing
    assert list(xg("y", [0, -3, -8, -15, -30])) == pytest.approx(list(wide))
    foot, unknown, head = xg("body_part", ["foot", None, "head"], x=45)
    assert foot > unknown > head


def test_pace_follows_the_ball_through_both_sides():
    """The Blues have it 10 m into the Reds' half, and 5 s later the Reds shoot 50 m from there."""
    theirs = {"type": "pass", "team": "Blues", "player": "Bea", "x": 10, "time": 100}
    events = typed(theirs, {"type": "pass", "x": 0, "time": 102}, {"time": 105}, {"time": 107})
    rows = model.shot_rows(bayesfoot.read_events(events))
    assert list(rows["pace"]) == pytest.approx([10, 8])
    assert list(rows["rebound"]) == [False, True]


def test_a_shot_with_no_place_gets_the_average_for_its_kind():
    events = typed({}, {"set_piece": "penalty"}, {"set_piece": "free_kick"})
    table = bayesfoot.shots(events.drop(columns=["x", "y"]))
    assert list(table["xg"]) == pytest.approx([0.106, 0.73, 0.06], abs=0.01)
    mixed = bayesfoot.shots(typed({"x": None, "y": None}, {"x": 48}))
    assert mixed["xg"][0] == pytest.approx(table["xg"][0])
    assert mixed["xg"][1] > 0.4


def test_a_log_with_gaps_says_nothing_of_the_build_up():
    foul = {"type": "foul", "team": "Blues", "player": "Bea", "x": 0}
    table = bayesfoot.shots(typed({}, {"time": 61}, foul, {}))
    assert list(table["xg"]) == pytest.approx([table["xg"][0]] * 3)


def test_own_goals_and_shoot_outs_are_no_shots():
    own_goal = {"type": "own_goal", "x": -50}
    shoot_out = {"period": 5, "goal": True, "set_piece": "penalty"}
    events = typed({"goal": True}, own_goal, shoot_out)
    table = bayesfoot.shots(events, by="match").set_index("team")
    assert table[["shots", "goals", "other_goals"]].to_numpy().tolist() == [[1, 1, 0], [0, 0, 1]]
    assert table.loc["Blues", "xg_high"] == 0


def test_what_the_log_lacks_stays_empty():
    events = typed({"provider_xg": 0.2}, {}, {"player": None, "provider_xg": 0.1})
    table = bayesfoot.shots(events.drop(columns="goal"), by="player")
    assert list(table["shots"]) == [2, 1]
    assert table["goals"].isna().all()
    assert list(table["provider_xg"]) == pytest.approx([np.nan, 0.1], nan_ok=True)


@pytest.mark.parametrize(("by", "rows"), [("shot", 0), ("match", 2), ("team", 2), ("player", 0)])
def test_a_match_may_have_no_shots(by, rows):
    table = bayesfoot.shots(typed(), by=by)
    assert list(table["xg"]) == [0] * rows


def test_the_usual_goals_of_twenty_penalties_are_binomial():
    side = bayesfoot.shots(typed(*[{"set_piece": "penalty"}] * 20), by="team").iloc[0]
    usual = stats.binom(20, side["xg"] / 20).ppf([0.05, 0.95])
    assert [side["usual_low"], side["usual_high"]] == pytest.approx(usual, abs=1)


def test_totals_come_from_summed_draws(statsbomb):
    rows = model.shot_rows(statsbomb)
    draws = model.goal_chances(rows)[:, rows["team"] == "Barcelona"].sum(axis=1)
    table = bayesfoot.shots(statsbomb, by="team", interval=0.5).set_index("team")
    quartiles = table.loc["Barcelona", ["xg_low", "xg_high"]].tolist()
    assert quartiles == pytest.approx(np.quantile(draws, [0.25, 0.75]))
    assert table.loc["Italy", "xg_against"] == pytest.approx(table.loc["Turkey", "xg"])
    assert table.loc["Italy", ["goals", "other_goals", "goals_against"]].tolist() == [2, 1, 0]


def test_nothing_that_is_known_afterwards_moves_the_chance(statsbomb):
    blind = statsbomb.copy()
    blind.loc[blind["type"] == "shot", ["success", "end_x", "end_y", "provider_xg"]] = None
    chances = bayesfoot.shots(blind.assign(goal=False))["xg"]
    assert list(chances) == pytest.approx(list(bayesfoot.shots(statsbomb)["xg"]))


def test_statsbombs_own_figures_are_near(statsbomb):
    table = bayesfoot.shots(statsbomb)
    assert table["xg"].corr(table["provider_xg"]) > 0.6
    assert table["xg"].sum() == pytest.approx(table["provider_xg"].sum(), rel=0.3)


def test_a_tournament_that_the_fit_never_saw(shared_data):
    events = wyscout_events(shared_data, "euro-2016")
    sides = bayesfoot.shots(events, by="match")
    assert (sides["goals"] + sides["other_goals"]).sum() == 108  # with three shoot-outs left out
    table = bayesfoot.shots(events)
    goal, xg = table["goal"].to_numpy(bool), table["xg"]
    assert abs(goal.sum() - xg.sum()) < 3 * np.sqrt((xg * (1 - xg)).sum())
    loss = -stats.bernoulli.logpmf(goal, xg).mean()
    assert loss < 0.9 * stats.bernoulli(goal.mean()).entropy()


def test_the_command_writes_its_table_and_spares_its_input(run):
    typed({"goal": True}, {}).to_csv("events.csv", index=False)
    assert run("shots", "events.csv", "--out", "shots.csv").status == 0
    columns = "match period time team player x y goal xg xg_low xg_high provider_xg"
    assert list(pd.read_csv("shots.csv")) == columns.split()
    assert "Ann" in run("shots", "events.csv", "--by", "player").out
    assert run("shots", "events.csv", "--out", "events.csv").status == 2
    with pytest.raises(bayesfoot.InputError, match="player"):
        bayesfoot.shots("events.csv", by="players")


def test_the_bundle_is_fitted_to_every_league(run, statsbomb, monkeypatch, tmp_path):
    read = []
    monkeypatch.setattr(model, "read_events", lambda path: read.append(path.name) or statsbomb)
    assert run("bundle", "shots", "wyscout", "--out", tmp_path).status == 0
    assert len(set(read)) == 5
    assert "410 shots" in bayesfoot.load_fit(tmp_path / model.FIT_FILE).attrs["evidence"]
