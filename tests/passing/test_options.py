from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scenes import posterior_at, random_kicks

from bayesfoot import passes
from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.errors import InputError
from bayesfoot.passing.fits import meant_posterior, struck_and_meant
from bayesfoot.passing.measures.decisions import pass_decisions
from bayesfoot.passing.measures.options import Models, pass_options
from bayesfoot.passing.measures.search import best_kicks, for_options, trials_of
from bayesfoot.passing.measures.value.model import state_value
from bayesfoot.passing.measures.value.table import pass_values
from bayesfoot.passing.prediction import predictions
from bayesfoot.passing.situations import Situations
from bayesfoot.reporting.figures.options import plot_options

POSTERIOR = posterior_at("extended")
MODELS = Models(POSTERIOR, meant_posterior(), state_value("published"))
KEY = ["match", "pass"]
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
    return pass_options(kicks, MODELS._replace(struck=posterior)).set_index("target")


def frame(target="free", teammates=TEAMMATES, **ball):
    """The same scene as a freeze frame."""
    table = scene(teammates=teammates, **ball).to_table().drop(columns=["vx", "vy", "vz"])
    is_target = (table["role"] == "teammate") & (table["player"] == target)
    return read_kicks(table.assign(intended=is_target * 1))


def judged(kicks):
    return pass_decisions(kicks, MODELS).iloc[0]


@pytest.fixture(scope="module")
def bundled():
    models = Models.of(None, "epl-2017", 0, None)
    return models._replace(meant=models.meant.mean())


def test_value_is_equation_11_summed_along_the_course():
    kicks = random_kicks(4, seed=5)
    found = pass_values(kicks, POSTERIOR, state_value("published"))[["value", "gain"]]

    def f(place):
        return 0.93 * np.exp(-0.14 * np.hypot(place[..., 0] - 52.5, place[..., 1])) + 0.02

    for i in range(4):
        one = Situations.of(kicks.take([i]))
        prepared, along = POSTERIOR.chances_by_node(one)
        start, ours = one.launch[0, :2], one.side == 0
        course = start + prepared.nodes.distance.reshape(-1, 1) * one.heading
        success = along[0, ours].sum(axis=0) @ f(course)
        success += POSTERIOR.strays(one)[1][0, ours] @ f(one.players[ours])
        complete = along[0, ours].sum() + POSTERIOR.strays(one)[1][0, ours].sum()
        expected = success - (1 - complete) * f(-start)
        assert_allclose(found.loc[i], [expected, expected - f(start)], atol=1e-6)


def test_a_free_player_is_safe_a_marked_one_is_not_and_an_offside_one_is_not_offered():
    options = options_in(scene())
    assert set(options.index) == {"free", "back", "marked"}
    assert options.loc["free", "p_typical"] > 0.8 > 0.6 > options.loc["marked", "p_typical"]
    assert options.loc["free", "p_poor"] > options.loc["marked", "p_good"]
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
    good, mishit = judged(scene()), judged(scene(vx=4, vy=18, vz=9))
    assert good["target"] == mishit["target"] == good["best_target"] == "free"
    assert good["regret"] == mishit["regret"] == 0
    assert mishit["execution"] < good["execution"] - 0.005
    risky = judged(scene(towards=(28, -24)))
    assert (risky["target"], risky["best_target"]) == ("marked", "free")
    assert risky["regret"] > 0.005
    assert np.isnan(judged(scene(teammates={"offside": (47, 6)}))["regret"])
    assert pd.isna(judged(scene(teammates={}))["target"])


@pytest.mark.parametrize("frame_age", [np.nan, 0])
def test_one_pass_has_one_chance_and_a_freeze_frame_has_no_best_kick(frame_age):
    kicks = frame("marked", frame_age=frame_age)
    options, predicted = options_in(kicks), passes.predict(kicks, meant=True).iloc[0]
    assert_allclose(
        options.loc["marked", ["p_typical", "p_typical_low", "p_typical_high"]].astype(float),
        predicted[["p", "p_low", "p_high"]].astype(float),
        atol=1e-4,
    )
    assert options[["vx", "p", "p_poor", "value"]].isna().all(axis=None)
    decision = judged(kicks)
    assert decision["p_chosen"] == pytest.approx(predicted["p"], abs=1e-4)
    assert np.isnan(decision["execution"])
    bars = plot_options(kicks, options.reset_index()).axes[1].patches
    assert_allclose([bar.get_width() for bar in bars], sorted(options["p_choice"], reverse=True))


def test_error_in_the_positions_widens_intervals_and_moves_no_mean():
    kicks = frame("marked", time=60, period=1, frame_age=0)
    exact, rough = (pass_options(kicks, MODELS._replace(position_error=m)) for m in (0, 1))
    assert_allclose(exact["value_typical"], rough["value_typical"], atol=1e-7)
    width = "value_typical_high - value_typical_low"
    assert (rough.eval(width) > exact.eval(width)).all()


def test_the_search_can_be_skipped_and_changes_nothing_else():
    searched, skipped = (pass_options(scene(), MODELS, search=s) for s in (True, False))
    assert skipped["p"].isna().all()
    pd.testing.assert_frame_equal(searched.filter(like="typical"), skipped.filter(like="typical"))


def test_a_fit_of_each_kind_replaces_its_own():
    struck, meant = struck_and_meant(["worldcup-aleague", "spearman-2017"])
    assert (struck.attrs["model"], meant.attrs["model"]) == ("paper", "meant")
    assert struck_and_meant("worldcup-aleague")[0].attrs["model"] == "extended"
    with pytest.raises(InputError, match="at most one"):
        struck_and_meant(["aleague-2024", "spearman-2017"])


def test_no_advice_is_offside_out_of_range_or_to_a_player_out_of_view():
    assert judged(frame("back"))["best_target"] == "free"
    far = {"back": (5, 5), "far": (40, 20)}
    assert judged(frame("back", far))["best_target"] == "far"
    assert judged(frame("back", far, type="throw_in"))["best_target"] == "back"
    kicks = frame("back")
    kicks.players.loc[kicks.players["player"] == "free", "visible"] = False
    assert judged(kicks)["best_target"] == "back"


@pytest.mark.parametrize("ball", [{"header": 1}, {"type": "corner", "frame_age": 0}])
def test_a_header_or_a_corner_from_midfield_is_rated_but_not_second_guessed(ball):
    decision = judged(frame("back", **ball))
    assert decision["p_chosen"] > 0.5
    assert decision[["best_target", "regret"]].isna().all()


@pytest.mark.parametrize(
    ("player", "column", "cell"),
    [
        ("10", "visible", False),
        ("back", "visible", False),
        ("back", "intended", 0.6),
        ("10", "x", 17),
        ("free", ["x", "y"], (10.5, 0)),  # and so nearer to the ball than the passer
    ],
)
def test_a_frame_that_may_mistake_the_passer_or_the_target_gets_no_advice(player, column, cell):
    kicks = frame("back", time=60, period=1, frame_age=0, x=11)
    assert judged(kicks)["regret"] > 0
    kicks.players.loc[kicks.players["player"] == player, column] = cell
    kicks.players.loc[kicks.players["player"] == "marked", "intended"] = 0.4 * (cell == 0.6)
    assert judged(kicks)[["best_target", "regret"]].isna().all()


def test_a_ball_struck_away_from_its_stated_target_gets_no_advice():
    def regret(towards):
        kicks = scene(towards, time=60, period=1, frame_age=0)
        kicks.players["intended"] = (
            1.0 * (kicks.players["player"] == "back") * (kicks.players["role"] == "teammate")
        )
        return judged(kicks)["regret"]

    assert regret((-15, 0)) > 0
    assert np.isnan(regret((15, 5)))


def test_a_real_spell_of_swapped_names_gets_no_advice(shared_data, bundled):
    kicks = read_kicks(shared_data / "worldcup-2022" / "10510.parquet")
    is_advised = pass_decisions(kicks, bundled)["regret"].notna()
    is_swapped = kicks.passes["period"] > 2  # whose corners are taken at the side's own end
    assert is_advised[is_swapped].mean() < 0.03
    assert is_advised[~is_swapped].mean() > 0.5


def test_a_clearance_under_pressure_is_no_free_choice():
    def clearance(gap):
        rows = [("ball", None, -45, 3), ("passer", "a", -45, 3), ("teammate", "b", -20, 25)]
        rows += [("teammate", "c", -46, -9), ("opponent", "d", -45 + gap, 2)]
        table = pd.DataFrame(rows, columns=["role", "player", "x", "y"])
        return read_kicks(table.assign(match="m", intended=[0, 0, 1, 0, 0], **{"pass": 1}))

    assert np.isnan(judged(clearance(2))["regret"])
    assert judged(clearance(12))["regret"] >= 0


def test_real_kicks_are_as_good_as_meant_on_average_and_the_worst_fail(shared_data, bundled):
    kicks = read_kicks(shared_data / "aleague" / "1886347.csv")
    table = pass_decisions(kicks, bundled).join(kicks.passes["outcome"].eq("complete"))
    assert abs(table["execution"].mean()) < 0.25 * table["execution"].std()
    worst = table.nsmallest(60, "execution")
    assert worst["outcome"].mean() < worst["p_chosen"].mean() - 0.15


def test_the_best_option_arrives_as_often_as_is_said_where_it_is_played(shared_data, bundled):
    kicks = read_kicks(shared_data / "worldcup-2022" / "10502.parquet")
    table = pass_decisions(kicks, bundled).join(kicks.passes["outcome"].eq("complete"))
    best = table[table["target"] == table["best_target"]]
    assert len(best) > 100
    assert best["outcome"].mean() == pytest.approx(best["p_best"].mean(), abs=0.05)


def test_options_that_analysts_marked_as_better_are_rated_above_others(shared_data, bundled):
    def marked_in(file):
        table = pd.read_parquet(file)
        marked = table.loc[table["better_option"].eq(1) & table["intended"].eq(0), "pass"]
        return table[table["pass"].isin(marked)]

    table = pd.concat(map(marked_in, sorted((shared_data / "worldcup-2022").glob("*.parquet"))))
    labels = table[[*KEY, "player", "intended", "better_option"]].rename(
        columns={"player": "target"}
    )
    options = pass_options(read_kicks(table), bundled).merge(labels.astype(dict.fromkeys(KEY, str)))
    played = options[options["intended"] == 1].set_index(KEY)["value_typical"].rename("played")
    others = options[options["intended"] == 0].join(played, on=KEY, how="inner")
    wins = (others["value_typical"] > others["played"]).groupby(others["better_option"]).mean()
    assert wins[1] > 0.55 > wins[0] + 0.1


def test_no_option_goes_through_an_opponent_in_the_passers_face():
    scene = [("ball", None, 0, 0), ("passer", "a", -0.5, 0), ("teammate", "b", 12, 0)]
    table = pd.DataFrame([*scene, ("opponent", "c", 2.5, 0)], columns=["role", "player", "x", "y"])
    table = table.assign(match="m", vx=[10, 0, 0, 0], vy=0, **{"pass": 1})
    option = pass_options(read_kicks(table), MODELS).iloc[0]
    seconds = 2.5 / option["vx"]
    beside, above = abs(option["vy"]) * seconds, option["vz"] * seconds - 4.9 * seconds**2
    assert beside > 0.99 or above > 1.85
