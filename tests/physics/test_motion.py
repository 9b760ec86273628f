import numba
import numpy as np
import pytest
import slow_physics as slow
from numpy.testing import assert_allclose
from run_times import intercept_times

from bayesfoot.physics import simd
from bayesfoot.physics.ball import Ball, fly, time_to_cover, trajectory
from bayesfoot.physics.player import MotionLimits

BALL, LEGS = Ball(slow.GRAVITY, slow.DRAG), MotionLimits(5.0, 7.0)


def test_exp_in_lanes_is_exp():
    @numba.njit
    def in_place(rows):
        for i in range(len(rows)):
            simd.store(rows, i, simd.exp(simd.load(rows, i)))
        return rows

    x = np.linspace(-20, 20, 1600, dtype=np.float32).reshape(-1, simd.WIDTH)
    assert_allclose(in_place(x.copy()), np.exp(x.astype(float)), rtol=2e-6)


@pytest.mark.parametrize(("z", "speed", "vz"), [(0, 15, 0), (0.2, 25, 11), (2, 8, -3), (0, 4, 30)])
def test_the_flight_solves_equation_1(z, speed, vz):
    times = np.linspace(0, 8, 81)
    flight = fly(float(z), float(speed), float(vz), BALL)
    states = trajectory(flight, times, BALL)
    assert_allclose(
        states[:, :2], slow.ball_path([0, 0, z, speed, 0, vz], times)[:, ::2], atol=0.01
    )
    assert_allclose([time_to_cover(flight, s, BALL) for s in states[:, 0]], times, atol=1e-6)


@pytest.mark.parametrize("speed", [0, 2, 5, 7.5])
def test_the_time_is_exact_from_rest_and_on_a_straight_run(speed):
    distance, heading = np.geomspace(0.01, 90, 200), np.array([0.6, -0.8])
    top = max(speed, 5)
    to_top = (top**2 - speed**2) / 14
    accelerating = (np.sqrt(speed**2 + 14 * distance) - speed) / 7
    exact = np.where(distance < to_top, accelerating, (top - speed) / 7 + (distance - to_top) / top)
    found = intercept_times(np.outer(distance, heading), np.tile(speed * heading, (200, 1)), LEGS)
    assert_allclose(found, exact, atol=2e-5)


def test_a_player_on_the_spot_needs_no_time():
    assert (intercept_times(np.zeros((2, 2)), np.array([[0, 0], [4.0, 1]]), LEGS) == 0).all()


def test_the_search_finds_the_least_root():
    rng = np.random.default_rng(0)
    spots = rng.normal(size=(5000, 2)) * rng.choice([0.5, 2, 20], (5000, 1))
    velocities = rng.normal(0, 3, (5000, 2))
    errors = abs(intercept_times(spots, velocities, LEGS) - slow.run_time(spots, velocities))
    assert np.quantile(errors, 0.999) < 1e-3


def test_the_time_is_near_the_numerical_optimum():
    rng = np.random.default_rng(1)
    spots = rng.normal(size=(25, 2)) * rng.choice([2, 15], (25, 1))
    velocities = rng.normal(0, 3.5, (25, 2))  # fast, since slow players are the easy case
    best = [slow.optimal_time(*case) for case in zip(spots, velocities, strict=True)]
    assert max(slow.straight_run_time(spots, velocities) - best) > 0.05
    assert_allclose(intercept_times(spots, velocities, LEGS), best, atol=0.03)
