from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scenes import posterior_at, random_kicks

from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.passing.fits import pass_posterior
from bayesfoot.passing.measures.decisions import pass_decisions
from bayesfoot.passing.measures.options import for_options, pass_options, trials_of
from bayesfoot.passing.measures.search import best_kicks
from bayesfoot.passing.measures.value import value_draws
from bayesfoot.passing.measures.value_constants import PUBLISHED_VALUE
from bayesfoot.passing.prediction import predictions
from bayesfoot.passing.situations import Situations, contenders
from bayesfoot.reporting.figures.options import plot_options

POSTERIOR = posterior_at("extended")
TEAMMATES = {"free": (25, 18), "back": (-5, 0), "marked": (38, -24), "offside": (47, 6)}
OPPONENTS = {"keeper": (51, 0), "marker": (37.5, -23), "cover": (39, -25), "back": (43, -8)}


def scene(towards=(15, 18), teammates=TEAMMATES, **ball):
    launch = dict(zip(("vx", "vy"), 13 * np.divide(towards, np.hypot(*towards)), strict=True))
    rows = [{"role": "ball", "x": 10, "y": 0, **launch, **ball}]
    sides = {"passer": {"10": (10, 0)}, "teammate": teammates, "opponent": OPPONENTS}
    for role, players in sides.items():
        for name, (x, y) in players.items():
            rows.append({"role": role, "player": name, "x": x, "y": y, "vx": 0, "vy": 0})
    return read_kicks(pd.DataFrame(rows).assign(match="m", **{"pass": "1"}))


def options_in(kicks, posterior=POSTERIOR):
    return pass_options(kicks, posterior, PUBLISHED_VALUE).set_index("target")


def test_value_is_equation_11_summed_along_the_course():
    kicks = random_kicks(4, seed=5)
    value, gain = value_draws(POSTERIOR, Situations.of(kicks), PUBLISHED_VALUE)

    def f(place):
        return 0.93 * np.exp(-0.14 * np.hypot(place[..., 0] - 52.5, place[..., 1])) + 0.02

    for i in range(4):
        one = Situations.of(kicks.take([i]))
        prepared, along = POSTERIOR.chances_by_node(one)
        start, ours = one.launch[0, :2], one.side == 0
        course = start + prepared.nodes.distance.reshape(-1, 1) * one.heading
        success = along[0, ours].sum(axis=0) @ f(course)
        success += POSTERIOR.strays(one)[1][0, ours] @ f(one.players[ours])
        expected = success - (1 - POSTERIOR.chances(one).complete.item()) * f(-start)
        assert_allclose([value[0, i], gain[0, i]], [expected, expected - f(start)], atol=1e-6)


def test_a_free_player_is_safe_a_marked_one_is_not_and_an_offside_one_is_not_offered():
    options = options_in(scene())
    assert set(options.index) == {"free", "back", "marked"}
    assert options.loc["free", "p_poor"] > 0.85
    assert options.loc["marked", "p_good"] < 0.7
    assert (options["p_poor"] < options["p_good"]).all()
    assert "offside" in options_in(scene(type="throw_in")).index
    figure = plot_options(scene(), options.reset_index())
    assert len(figure.axes[1].get_yticklabels()) == 3


def test_an_options_kick_gives_its_probability_when_predicted():
    best = options_in(scene()).loc["marked"]
    kicks = scene(**best[["vx", "vy", "vz"]])
    predicted = predictions(kicks, POSTERIOR).players.set_index("player")
    assert predicted.loc["marked", "p"] == pytest.approx(best["p"], abs=1e-4)


@pytest.mark.parametrize("family", ["paper", "extended"])
def test_kicks_stay_within_the_limits(family):
    kicks, posterior = random_kicks(3, seed=6), posterior_at(family)
    kicks = replace(kicks, passes=kicks.passes.assign(header=[True, False, False]))
    options, limits = options_in(kicks, posterior), posterior.model.spec.constants
    speed, lofted = np.hypot(options["vx"], options["vy"]).round(6), options["vz"] > 0
    assert speed[~lofted].between(*limits["ground_speed"]).all()
    assert speed[lofted].between(*limits["lofted_speed"]).all()
    assert options.loc[lofted, "vz"].between(*limits["lofted_vz"]).all()
    assert speed[options["pass"] == "0"].max() <= limits["fastest_header"] < speed.max()


def test_the_search_is_as_good_as_thousands_of_random_kicks():
    tries = np.random.default_rng(0).uniform([-np.pi, 4, -6], [np.pi, 21, 11.5], (8_000, 3))
    same_pass, gains = np.zeros(len(tries), int), []
    for seed in range(7, 13):
        trials, targets = trials_of(random_kicks(1, seed=seed), for_options(POSTERIOR))
        tried = trials.kicked(same_pass, trials.within_limits(same_pass, tries))
        by_luck = trials.everyones_chances(tried).reshape(len(tries), -1).max(axis=0)[targets]
        gains += list(trials.chances(targets, best_kicks(trials, targets)) - by_luck)
    assert np.mean(np.array(gains) > -0.01) >= 0.95


def test_a_poor_choice_and_a_poor_kick_are_told_apart():
    def judged(kicks):
        return pass_decisions(kicks, POSTERIOR, PUBLISHED_VALUE).iloc[0]

    good, mishit = judged(scene()), judged(scene(vx=4, vy=18, vz=9))
    assert good["target"] == mishit["target"] == good["best_target"] == "free"
    assert good["regret"] == mishit["regret"] == 0
    assert mishit["execution"] < good["execution"] - 0.005
    risky = judged(scene(towards=(28, -24)))
    assert (risky["target"], risky["best_target"]) == ("marked", "free")
    assert risky["regret"] > 0.005
    assert np.isnan(judged(scene(teammates={"offside": (47, 6)}))["regret"])
    assert pd.isna(judged(scene(teammates={}))["target"])


def test_real_receivers_are_among_the_likelier_options(shared_data):
    kicks = read_kicks(shared_data / "aleague" / "1886347.csv").take(np.arange(0, 440, 11))
    options = pass_options(kicks, pass_posterior("aleague-2024"), PUBLISHED_VALUE)
    options["rank"] = options.groupby("pass")["p"].rank(ascending=False)
    receivers = contenders(kicks).query("received and role == 'teammate'")
    receivers = receivers.join(kicks.passes["pass"], on="kick").rename(columns={"player": "target"})
    assert (options.merge(receivers, on=["pass", "target"])["rank"] <= 4).mean() > 0.7


def test_no_option_goes_through_an_opponent_in_the_passers_face():
    scene = [("ball", None, 0, 0), ("passer", "a", -0.5, 0), ("teammate", "b", 12, 0)]
    table = pd.DataFrame([*scene, ("opponent", "c", 2.5, 0)], columns=["role", "player", "x", "y"])
    table = table.assign(match="m", vx=[10, 0, 0, 0], vy=0, **{"pass": 1})
    option = pass_options(read_kicks(table), POSTERIOR, PUBLISHED_VALUE).iloc[0]
    seconds = 2.5 / option["vx"]
    beside, above = abs(option["vy"]) * seconds, option["vz"] * seconds - 4.9 * seconds**2
    assert beside > 0.99 or above > 1.85
