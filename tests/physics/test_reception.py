from dataclasses import replace

import numpy as np
import pytest
import slow_physics as slow
from numpy.testing import assert_allclose
from scenes import posterior_at, random_kicks
from scipy.integrate import cumulative_trapezoid
from scipy.special import expit

from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.passing.models.struck.model import VARIANTS
from bayesfoot.passing.situations import Situations

SITUATIONS = Situations.of(random_kicks(200, seed=0, a_side=10))


def players_of(situations, i):
    return slice(*situations.first_player[i : i + 2])


def assert_agrees_with_scipy(situations, passes, sigma, lam):
    ours = posterior_at("paper", sigma=sigma, lam=lam).chances(situations).received[0]
    for i in passes:
        rows = players_of(situations, i)
        expected = slow.reception(situations.launch[i], situations.players[rows], sigma, lam)
        assert_allclose(ours[rows], expected, atol=1e-3)


@pytest.mark.parametrize(("sigma", "lam"), [(0.45, 4.3), (0.25, 7.0), (0.7, 2.0)])
def test_simulated_passes_agree_with_scipy(sigma, lam):
    assert_agrees_with_scipy(SITUATIONS, range(2), sigma, lam)


def test_real_passes_agree_with_scipy(shared_data):
    situations = Situations.of(read_kicks(shared_data / "aleague" / "1886347.csv"))
    assert_agrees_with_scipy(situations, range(0, 400, 40), 0.45, 4.3)


def test_extended_is_its_documented_formula():
    posterior = posterior_at("extended")
    v, ours = (
        {name: x.flat[0] for name, x in posterior.values.items()},
        posterior.chances(SITUATIONS),
    )
    lofted, going_out = SITUATIONS.launch[:, 5].argmax(), ours.out[0].argmax()
    for i in (0, 1, lofted, going_out):
        launch, rows = SITUATIONS.launch[i], players_of(SITUATIONS, i)
        t = np.expm1(np.arange(0, 3, 5e-4))
        path = slow.ball_path(launch, t)
        inside = (abs(path[:, :2]) <= [52.5 + 2, 34 + 2]).all(axis=1)
        t, path = t[inside], path[inside]
        peak, forward = 1 + launch[5] ** 2 / 19.6, launch[3] / np.hypot(*launch[3:5])
        sigma = v["sigma"] * ((t.clip(0, 6) + 0.3) / 1.3) ** v["sigma_growth"]
        sigma *= np.exp(v["sigma_staleness"] * SITUATIONS.frame_age[i])
        hazards = []
        for (x, y, vx, vy), side in zip(
            SITUATIONS.players[rows], SITUATIONS.side[rows], strict=True
        ):
            own = "_opponent" * side
            tau = slow.run_time(path[:, :2] - [x, y], np.tile([vx, vy], (len(t), 1)), v_max=6.5)
            rate = v["lam" + own] * np.exp(v["forward_contest"] * forward * side)
            rate /= peak ** v["loft_cost" + own] * np.exp(v["height_cost"] * path[:, 2].clip(0, 4))
            hazards.append(rate * expit((t - tau - v["reaction" + own]) * np.pi / 3**0.5 / sigma))
        alive = np.exp(-cumulative_trapezoid(np.sum(hazards, axis=0), t, initial=0))
        lost = peak ** v["stray_loft"]
        odds = np.array([v["stray_teammate"], v["stray_opponent"] * lost, v["stray_out"] * lost])
        expected = np.trapezoid(hazards * alive, t) + odds[SITUATIONS.side[rows]] / 10
        assert_allclose(ours.received[0, rows], expected / (1 + odds.sum()), atol=3e-3)
        assert ours.out[0, i] == pytest.approx((alive[-1] + odds[2]) / (1 + odds.sum()), abs=3e-3)


@pytest.mark.parametrize("family", VARIANTS)
class TestProperties:
    def test_the_shares_add_up_to_one(self, family):
        chances = posterior_at(family).chances(SITUATIONS)
        assert chances.received.min() >= 0
        assert_allclose(np.bincount(SITUATIONS.kick, chances.received[0]) + chances.out[0], 1, 1e-5)
        assert (chances.out.max() > 0.5) == (family == "extended")

    def test_many_draws_at_once_are_each_draw_alone(self, family):
        sigmas, some = np.linspace(0.25, 0.6, 19), SITUATIONS.take(np.arange(40))
        alone = [posterior_at(family, sigma=sigma, lam=10 * sigma) for sigma in sigmas]
        values = {n: np.concatenate([one.values[n] for one in alone]) for n in alone[0].values}
        each = zip(*(one.chances(some) for one in alone), strict=True)
        for ours, theirs in zip(replace(alone[0], values=values).chances(some), each, strict=True):
            assert_allclose(ours, np.concatenate(theirs), atol=1e-3)

    def test_mirroring_changes_nothing(self, family):
        mirrored = replace(
            SITUATIONS,
            launch=SITUATIONS.launch * [1, -1, 1, 1, -1, 1],
            players=SITUATIONS.players * [1, -1, 1, -1],
        )
        chances = posterior_at(family).chances
        assert_allclose(chances(mirrored).received, chances(SITUATIONS).received, atol=1e-6)

    def test_the_order_of_players_changes_nothing(self, family):
        order = np.lexsort([np.random.default_rng(1).random(len(SITUATIONS.kick)), SITUATIONS.kick])
        mixed = replace(SITUATIONS, players=SITUATIONS.players[order], side=SITUATIONS.side[order])
        chances = posterior_at(family).chances
        assert_allclose(chances(mixed).received, chances(SITUATIONS).received[:, order], atol=1e-5)

    @pytest.mark.parametrize("launch", [(0, 0, 0), (45, 0, 0), (0.01, 0, 44), (-30, 30, 5)])
    @pytest.mark.parametrize("place", [(0, 0, 0, 0), (-60, 40, -13, 0)])
    def test_a_lone_player_and_any_kick_get_probabilities(self, family, launch, place):
        alone = replace(
            SITUATIONS.take(np.array([0])),
            launch=np.array([[0.0, 0, 0, *launch]]),
            first_player=np.array([0, 1]),
            players=np.array([place], float),
            side=np.array([0]),
            shift=np.zeros(1),
        )
        chances = posterior_at(family).chances(alone)
        assert chances.complete.item() + chances.out.item() == pytest.approx(1, abs=1e-5)

    def test_shares_along_the_course_add_up_to_the_shares(self, family):
        posterior, one = posterior_at(family), SITUATIONS.take(np.array([5]))
        twice = {name: draws.repeat(2, axis=0) for name, draws in posterior.values.items()}
        posterior = replace(posterior, values=twice)  # a single draw has a kernel of its own
        along = posterior.chances_by_node(one)[1].sum(axis=2) + posterior.strays(one)[1]
        assert_allclose(along, posterior.chances(one).received, atol=1e-6)
