"""The ball's flight: gravity, drag and the ground, with no spin (the paper's equation 1).

Without spin the ball keeps its heading, so a flight is a distance and a height over time.
"""

from math import expm1, hypot, log1p
from typing import NamedTuple

import numpy as np

from bayesfoot.physics.compiling import inlined, kernel

STEP = 0.02  # s; straight lines between steps are within a millimetre of the curve
MOST_STEPS = 600  # the hardest kick, straight up, is down in under 8 s


class Ball(NamedTuple):
    gravity: float  # m/s²
    drag: float  # per metre: ρ C_D A / 2m


@inlined
def _acceleration(forward: float, up: float, ball: Ball) -> tuple[float, float]:
    resistance = ball.drag * hypot(forward, up)
    return -resistance * forward, -ball.gravity - resistance * up


@kernel
def fly(height: float, forward: float, up: float, ball: Ball) -> np.ndarray:
    """Distance, height and forward speed every `STEP`, until the ball is on the ground."""
    flight = np.empty((MOST_STEPS, 3))
    distance, height = 0.0, max(height, 0.0)
    for step in range(MOST_STEPS):
        flight[step] = distance, height, forward
        if height == 0 and up <= 0:
            break
        ahead, above = _acceleration(forward, up, ball)
        mid_forward, mid_up = forward + ahead * STEP / 2, up + above * STEP / 2
        ahead, above = _acceleration(mid_forward, mid_up, ball)
        distance, height = distance + mid_forward * STEP, height + mid_up * STEP
        forward, up = forward + ahead * STEP, up + above * STEP
        if height <= 0:
            # For the part of the step after landing, only the forward speed made drag.
            rolled = min(height / mid_up, STEP) if mid_up < 0 else 0.0
            forward += (-ball.drag * mid_forward**2 - ahead) * rolled
            height, up = 0.0, 0.0
    return flight[: step + 1]


@inlined
def ball_at(flight: np.ndarray, time: float, ball: Ball) -> tuple[float, float, float]:
    """Distance, height and forward speed at any time."""
    last, place = len(flight) - 1, time / STEP
    if place < last:
        i = int(place)
        late, early = place - i, 1 - (place - i)
        return (
            early * flight[i, 0] + late * flight[i + 1, 0],
            early * flight[i, 1] + late * flight[i + 1, 1],
            early * flight[i, 2] + late * flight[i + 1, 2],
        )
    # On the ground, v' = -drag v² has a closed form.
    start, speed = flight[last, 0], flight[last, 2]
    slowing = ball.drag * speed * (time - last * STEP)
    return start + log1p(slowing) / ball.drag, 0.0, speed / (1 + slowing)


@kernel
def time_to_cover(flight: np.ndarray, distance: float, ball: Ball) -> float:
    """When the ball has gone this far; infinite if it isn't moving."""
    last = len(flight) - 1
    if distance <= 0:
        return 0.0
    if distance <= flight[last, 0]:
        i = np.searchsorted(flight[:, 0], distance)
        return STEP * (i - (flight[i, 0] - distance) / (flight[i, 0] - flight[i - 1, 0]))
    start, speed = flight[last, 0], flight[last, 2]
    return last * STEP + expm1(ball.drag * (distance - start)) / (ball.drag * speed)


@kernel
def trajectory(flight: np.ndarray, times: np.ndarray, ball: Ball) -> np.ndarray:
    """A row of `ball_at` for each time."""
    states = np.empty((len(times), 3))
    for i in range(len(times)):
        states[i] = ball_at(flight, times[i], ball)
    return states
