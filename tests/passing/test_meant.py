"""The pass as meant: its kernel, its Op, its answers, and its fit."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
import slow_meant
from pytensor.gradient import verify_grad
from scenes import random_frames, with_simulated_launches
from scipy.optimize import minimize
from scipy.special import log_softmax
from short_chains import lenient

import bayesfoot
from bayesfoot import passes
from bayesfoot.errors import InputError
from bayesfoot.passing.fits import meant_posterior, pass_model
from bayesfoot.passing.models.meant.choices import Question
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.observed import UNCOMPILED
from bayesfoot.passing.op import arrival_chances
from bayesfoot.passing.prediction import predictions
from bayesfoot.passing.situations import Scenes, contenders


@pytest.fixture(scope="module")
def posterior():
    return meant_posterior().mean()


@pytest.fixture(scope="module")
def table():
    table = random_frames(60, seed=3)
    table.loc[table["pass"].astype(int) % 3 == 0, ["frame_age", "visible"]] = np.nan  # typed
    return table


@pytest.fixture(scope="module")
def lanes(table):
    return Lanes.of(Scenes.of(bayesfoot.read_kicks(table)))


def arriving(posterior, table):
    kicks = bayesfoot.read_kicks(table)
    return posterior.arrives(posterior.prepare(Lanes.of(Scenes.of(kicks))))[0]


@pytest.mark.parametrize(
    ("everyone", "split", "median", "most"),
    [(True, 1, 2e-5, 1e-3), (False, 1, 3e-4, 0.05), (False, 20, 0.005, 0.06)],
)
def test_the_kernel_agrees_with_a_plain_solution(
    posterior, lanes, everyone, split, median, most, monkeypatch
):
    """On its own nodes it differs only by the opponents whom it leaves out."""
    if everyone:
        monkeypatch.setattr("bayesfoot.passing.models.meant.races._HOPELESS", -100)
    options, weights = np.arange(0, len(lanes), 3), posterior.coefficients[0]
    slow = [slow_meant.wins(*slow_meant.laid_out(lanes, n, weights, split)) for n in options]
    errors = abs(posterior.prepare(lanes).arrivals(weights[None])[0, options] - slow)
    assert np.ptp(slow) > 0.8
    assert np.median(errors) < median
    assert errors.max() < most


def test_real_passes_to_beyond_a_line_agree_with_the_plain_solution(posterior, shared_data):
    kicks = bayesfoot.read_kicks(shared_data / "worldcup-2022" / "10502.parquet")
    lanes, weights = Lanes.of(Scenes.of(kicks)), posterior.coefficients[0]
    beyond = lanes.take(np.flatnonzero(lanes.off_pitch > 0.5))
    slow = [slow_meant.wins(*slow_meant.laid_out(beyond, n, weights)) for n in range(len(beyond))]
    assert len(slow) > 0
    assert posterior.prepare(beyond).arrivals(weights[None])[0] == pytest.approx(slow, abs=0.01)


def test_the_opponents_left_out_of_real_races_hardly_matter(posterior, shared_data, monkeypatch):
    kicks = bayesfoot.read_kicks(shared_data / "aleague")
    scenes = Scenes.of(kicks)
    played = Lanes.of(scenes, posterior.targets(kicks, scenes) > 0.5)
    usual = posterior.arrives(posterior.prepare(played))
    monkeypatch.setattr("bayesfoot.passing.models.meant.races._HOPELESS", -100)
    errors = abs(usual - posterior.arrives(posterior.prepare(played)))
    assert errors.mean() < 0.0005
    assert 0 < errors.max() < 0.04


def test_the_gradient(posterior, lanes):
    prepared = posterior.prepare(lanes.take(np.arange(100)))
    verify_grad(
        lambda weights: arrival_chances(prepared.races, weights),
        [posterior.coefficients[0]],
        rng=np.random.default_rng(0),
        eps=5e-4,
        abs_tol=5e-3,  # the kernel is in float32, and the differences are one-sided
        rel_tol=3e-2,
        mode=UNCOMPILED,
    )
    at, weights = posterior.coefficients[0], pt.vector()
    total = arrival_chances(prepared.races, weights).sum()
    both = pytensor.function([weights], [total, pt.grad(total, weights)], mode=UNCOMPILED)
    central = [(both(at + h)[0] - both(at - h)[0]) / 4e-3 for h in 2e-3 * np.eye(len(at))]
    np.testing.assert_allclose(both(at)[1], central, rtol=1e-3, atol=2e-3)


def test_the_chances_have_no_steps(posterior, lanes):
    at, weights = posterior.coefficients[0], pt.vector()
    total = pt.log(arrival_chances(posterior.prepare(lanes).races, weights) + 0.01).sum()
    both = pytensor.function([weights], [total, pt.grad(total, weights)], mode=UNCOMPILED)
    line = at + np.outer(np.linspace(-0.2, 0.2, 400), np.random.default_rng(0).normal(size=len(at)))
    values, slopes = map(np.array, zip(*map(both, line), strict=True))
    assert np.ptp(values) > 10
    assert abs(np.diff(values) - (slopes[1:] + slopes[:-1]) @ (line[1] - line[0]) / 2).max() < 0.01


def test_nobody_elses_share_is_lost(posterior, lanes):
    """What the target doesn't win of a clean kick, an opponent wins or it runs on."""
    prepared, weights = posterior.prepare(lanes), posterior.coefficients[0]
    theirs, ours = prepared.interceptions(weights), prepared.arrivals(weights[None])[0]
    assert (theirs.sum(axis=1) + ours < 1 + 1e-4).all()
    nearest = abs(lanes.scenes.opponents.place - lanes.nearest(lanes.scenes.opponents.place))
    contested = theirs.sum(axis=1) > 0.1
    assert (theirs.argmax(axis=1) == nearest.argmin(axis=1))[contested].mean() > 0.6


def test_a_pass_ends_with_somebody_or_goes_out(table):
    kicks = bayesfoot.read_kicks(table.assign(intended=table["intended"].mask(table.index > 500)))
    chances, who = meant_posterior().chances(kicks), contenders(kicks)
    by_pass = pd.DataFrame(chances.received.T).groupby(who["kick"])
    np.testing.assert_allclose(by_pass.sum().T + chances.out, 1, atol=1e-4)
    ours = pd.DataFrame(chances.received.T * (who[["role"]] == "teammate").to_numpy())
    np.testing.assert_allclose(ours.groupby(who["kick"]).sum().T, chances.complete, atol=1e-4)


def test_no_opponent_helps_a_pass(posterior, table):
    rng, before = np.random.default_rng(0), arriving(posterior, table)
    balls = table[table["role"] == "ball"]
    for spread in (1, 3, 8, 25):
        x, y = balls[["x", "y"]].to_numpy().T + rng.normal(0, spread, (2, len(balls)))
        vx, vy = rng.uniform(-5, 5, (2, len(balls))) + 0 * balls["vx"].to_numpy()
        place = {"x": x.clip(-52, 52), "y": y.clip(-34, 34), "vx": vx, "vy": vy}
        extra = balls.assign(role="opponent", player="extra", **place)
        change = arriving(posterior, pd.concat([table, extra], ignore_index=True)) - before
        assert change.max() < 1e-4
        assert change.min() < -0.05


def test_left_and_right_are_alike(posterior, table):
    mirrored = table.assign(y=-table["y"], vy=-table["vy"])
    np.testing.assert_allclose(arriving(posterior, mirrored), arriving(posterior, table), atol=1e-4)


def test_an_answer_owes_nothing_to_other_passes_or_to_what_followed(posterior, table):
    kicks = bayesfoot.read_kicks(table.assign(intended=table["intended"].mask(table.index > 500)))
    whole = predictions(kicks, posterior).passes["p"]
    np.testing.assert_allclose(
        predictions(kicks.take([7, 50]), posterior).passes["p"], whole[[7, 50]], atol=1e-5
    )
    received = kicks.players.assign(received=kicks.players["player"] == "p3")
    after = replace(kicks, players=received, passes=kicks.passes.assign(outcome="out", end_x=0.0))
    np.testing.assert_array_equal(predictions(after, posterior).passes["p"], whole)


def test_an_uncertain_target_mixes_the_candidates(posterior, table):
    def chance(**shares):
        meant = table.assign(intended=table["player"].map(shares).fillna(0))
        return predictions(bayesfoot.read_kicks(meant), posterior).passes["p"]

    np.testing.assert_allclose(
        chance(p0=0.7, p1=0.3), 0.7 * chance(p0=1) + 0.3 * chance(p1=1), atol=1e-5
    )


def test_a_share_left_over_is_a_pass_out_of_view_and_owes_nothing_to_the_length(posterior):
    def chances(share, end):
        rows = [("ball", None, 0, 0), ("passer", "a", 0, 0), ("teammate", "b", 8, 2)]
        table = pd.DataFrame([*rows, ("opponent", "c", 0, -20)], columns=["role", "player", *"xy"])
        table = table.assign(match="m", intended=[0, 0, share, 0], end_x=end, end_y=0, visible=1)
        return posterior.chances(bayesfoot.read_kicks(table.assign(**{"pass": 1})))

    sure, half = chances(1, 8), chances(0.5, 8)
    assert half.complete.item() < sure.complete.item() - 0.1
    assert half.complete == chances(0.5, 40).complete
    assert half.received[0, 0] == pytest.approx(sure.received[0, 0] / 2, abs=0.05)
    assert chances(0.5, np.nan).complete == sure.complete


def test_a_measured_kick_shows_whom_it_was_for(posterior, table):
    kicks = bayesfoot.read_kicks(table[table["vx"].notna()].drop(columns="intended"))
    assert (posterior.targets(kicks, Scenes.of(kicks)).argmax(axis=1) == 0).mean() > 0.5  # of 7


def test_the_conditional_logit_finds_scipys_mode():
    rng = np.random.default_rng(0)
    features, is_there = rng.normal(size=(300, 5, 3)), rng.random((300, 5)) < [1, 1, 1, 0.5, 0.5]
    scores = np.where(is_there, features @ [2, -1, 0] + rng.gumbel(size=(300, 5)), -np.inf)
    chosen = np.eye(5)[scores.argmax(axis=1)]

    def cost(weights):
        logs = log_softmax(np.where(is_there, features @ weights, -1e9), axis=1)
        return weights @ weights / 8 - (chosen * logs).sum()

    found = Question(list("abc"), features, is_there).fit(chosen, 2.0)
    weights, sd = found.mode, found.sd
    np.testing.assert_allclose(weights, minimize(cost, np.zeros(3)).x, atol=0.01)
    assert (abs(weights - [2, -1, 0]) < 3 * sd).all()


def test_the_likelihood_and_the_choices_of_simulated_passes_need_no_sampling(posterior):
    kicks, model = bayesfoot.read_kicks(random_frames(150, seed=1)), posterior.model
    kicks = with_simulated_launches(kicks, posterior, rng := np.random.default_rng(1))
    known = pm.do(model.pymc_model(kicks), {name: x[0] for name, x in posterior.values.items()})
    (complete,) = known.logp(known["complete"], sum=False)
    p, arrived = predictions(kicks, posterior).passes["p"], kicks.passes["outcome"] == "complete"
    np.testing.assert_allclose(
        np.exp(complete.eval(mode=UNCOMPILED)), p.where(arrived, 1 - p), 1e-3
    )
    assert np.isfinite(known.logp().eval(mode=UNCOMPILED))
    refitted = model.refitted(posterior.values, kicks, rng)
    assert refitted.weights.keys() == posterior.weights.keys()
    fates = refitted.fates(refitted.lanes(kicks)[0])
    assert fates.receiver[:, 0].mean() > 0.9  # here the target gets every ball that arrives


def test_the_model_follows_the_table(table):
    frames, tracked = (table[table["vx"].isna() == absent] for absent in (True, False))
    assert passes.predict(frames).equals(passes.predict(frames, "worldcup-aleague"))
    assert passes.predict(tracked, meant=True).equals(passes.predict(tracked, "worldcup-aleague"))
    assert passes.predict(tracked).equals(passes.predict(tracked, "aleague-2024"))
    with pytest.raises(InputError, match="needs the velocities"):
        passes.predict(frames, "aleague-2024")
    with pytest.raises(InputError, match="needs a fit of `meant`"):
        passes.predict(tracked, "aleague-2024", meant=True)
    with pytest.raises(InputError, match="lacks the columns `vx, vy`"):
        passes.predict(frames.drop(columns=["vx", "vy", "intended"]))


def test_it_is_calibrated_on_real_freeze_frames(shared_data):
    """The bundled fit has seen these. benchmarks/meant_skill.py holds matches out."""
    files = sorted((shared_data / "worldcup-2022").iterdir())[::8]
    kicks = pass_model("meant").select(bayesfoot.read_kicks(files))
    p = predictions(kicks, meant_posterior()).passes["p"]
    complete = kicks.passes["outcome"] == "complete"
    assert -np.log(p.where(complete, 1 - p)).mean() < 0.33
    assert (complete - p).groupby(pd.qcut(p, 5)).mean().abs().max() < 0.03


@pytest.mark.slow
def test_a_fit_recovers_simulated_parameters(posterior, tmp_path):
    kicks = bayesfoot.read_kicks(random_frames(2000, seed=1, matches=8))
    kicks = with_simulated_launches(kicks, posterior, np.random.default_rng(1))
    with lenient():
        fit = passes.fit(kicks, chains=2, tune=200, draws=250, seed=1)
    found = passes.parameter_table(fit).set_index("parameter")
    true = pd.Series({name: draws[0] for name, draws in posterior.values.items()})
    assert true.between(found["value_low"], found["value_high"]).mean() > 0.75
    for name in ("pace", "aim_error", "pace_error"):
        assert found["value"][name] == pytest.approx(true[name], rel=0.08)
    card = passes.scorecard_of(fit)
    assert card.overall["basis"] == "held out"
    assert card.overall["log_loss"] < card.base_rate["log_loss"] - 0.05
    assert (passes.check(fit)["verdict"] == "rejected").sum() <= 1
    assert (
        "Whom a pass is meant for" in bayesfoot.write_report(fit, tmp_path / "fit.html").read_text()
    )
