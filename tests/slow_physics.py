"""The paper's equations, solved slowly by SciPy and by other methods than the package's."""

import numpy as np
from scipy.integrate import cumulative_trapezoid, solve_ivp
from scipy.optimize import minimize
from scipy.optimize.elementwise import find_root
from scipy.special import expit

GRAVITY, DRAG = 9.8, 1.22 * 0.25 * 0.038 / (2 * 0.42)


def ball_path(launch, times):
    """Equation 1, in three dimensions: (times, 3)."""

    def motion(_, state, gravity):
        velocity = state[3:]
        return [*velocity, *(-DRAG * np.linalg.norm(velocity) * velocity - [0, 0, gravity])]

    def landing(_, state, gravity):
        return state[2] + 1e-12

    landing.terminal, landing.direction = True, -1
    options = {"dense_output": True, "rtol": 1e-9, "atol": 1e-9}
    start = np.array(launch, float)
    start[2] = max(start[2], 0)
    air = solve_ivp(motion, (0, 20), start, args=(GRAVITY,), events=landing, **options)
    down, landed = air.t[-1], air.y[:, -1] * [1, 1, 0, 1, 1, 0]
    ground = solve_ivp(motion, (down, down + times[-1]), landed, args=(0,), **options)
    return np.where(times < down, air.sol(times.clip(0, down)), ground.sol(times.clip(down)))[:3].T


def straight_run_time(spot, velocity, v_max=5.0, a_max=7.0):
    """The quickest run that accelerates one way, and goes straight on once at top speed."""
    distance, speed = np.hypot(*spot.T), np.hypot(*velocity.T)
    top, closing = np.maximum(speed, v_max), (spot * velocity).sum(axis=1)

    # Still accelerating on arrival: |spot − v t| = a t² / 2, a quartic in t.
    companion = np.tile(np.eye(4, k=-1), (len(spot), 1, 1))
    companion[:, 0, 1:] = np.stack([speed**2, -2 * closing, distance**2], 1) * 4 / a_max**2
    roots = np.linalg.eigvals(companion)
    t = np.where((abs(roots.imag) < 1e-7) & (roots.real > 0), roots.real, np.nan)
    arrival = np.linalg.norm(2 * spot[:, None] / t[..., None] - velocity[:, None], axis=2)
    accelerating = np.where(arrival <= top[:, None] + 1e-9, t, np.inf).min(axis=1)

    # At top speed on arrival: the mean velocity lies on the line from the first to the last.
    def spare_acceleration(mean, along, across, top, distance):
        gap = np.hypot(mean - along, across)
        outward = (along * (mean - along) - across**2) / gap
        change = np.sqrt(outward**2 + top**2 - along**2 - across**2 + 1e-12) - outward
        return 2 * a_max * distance * (change - gap) - mean * change**2

    along = closing / distance
    across = np.sqrt((speed**2 - along**2).clip(1e-12))
    least_mean = (along + np.sqrt((top**2 - across**2).clip(0))) / 2
    mean = find_root(spare_acceleration, (least_mean, top), args=(along, across, top, distance))
    cruising = np.where(mean.success & (mean.x > 0), distance / mean.x, np.inf)
    # At top speed and all but straight at the spot, the root is at the very end of its bracket.
    straight_on = np.where((speed >= v_max) & (along > top * (1 - 1e-6)), distance / top, np.inf)
    return np.min([accelerating, cruising, straight_on], axis=0)


def run_time(spot, velocity, v_max=5.0, a_max=7.0):
    """The same, less the allowance for a curved run that docs/pass-models.md states."""
    time = straight_run_time(spot, velocity, v_max, a_max)
    top = np.maximum(np.hypot(*velocity.T), v_max)

    def too_fast(c, x, y, vx, vy, time, top):
        return np.hypot(x - vx * c, y - vy * c) - top * (time - c)

    found = find_root(too_fast, (0 * time, time / 2), args=(*spot.T, *velocity.T, time, top))
    c = np.where(found.success, found.x, time / 2)
    last = (spot - velocity * c[:, None]) / (time - c)[:, None]
    turn = (velocity[:, 0] * last[:, 1] - velocity[:, 1] * last[:, 0]) / top**2
    change, cruising = np.hypot(*(last - velocity).T) / top, 1 - c / (time - c)
    return time - top / a_max * turn**2 * change * cruising * (0.15 - 0.02 * change**2)


def optimal_time(spot, velocity, v_max=5.0, a_max=7.0, knots=10):
    """The quickest run of any shape, for one case, by numerical optimal control.

    The unknowns are the velocity at even knots, the time that those span, and the time of a last
    straight stretch. The search starts from the one-way run, or failing that, from a slower one.
    """
    top = max(np.hypot(*velocity), v_max)
    spot, velocity = spot * a_max / top**2, velocity / top  # so that both limits are 1

    def unpack(x):
        return x[0] / knots, x[1], np.vstack([velocity, x[2:].reshape(-1, 2)])

    def miss(x):
        step, straight, v = unpack(x)
        return np.trapezoid(v, dx=step, axis=0) + straight * v[-1] - spot

    def slack(x):
        step, _, v = unpack(x)
        change = (np.diff(v, axis=0) ** 2).sum(axis=1)
        return np.concatenate([1 - (v[1:] ** 2).sum(axis=1), (step**2 - change) * knots**2])

    best = np.inf
    one_way = straight_run_time(spot[None], velocity[None], 1, 1)[0]
    for time in (one_way, np.hypot(*spot) + 2):
        if best <= one_way + 1e-3:
            break
        last = 2 * spot / time - velocity if time < 2 else spot
        last = last / max(np.hypot(*last), 1)
        turning = min(time, 2) if time < 2 else np.hypot(*(last - velocity))
        start = [turning, time - turning, *np.linspace(velocity, last, knots + 1)[1:].ravel()]
        found = minimize(
            lambda x: x[0] + x[1],
            start,
            jac=lambda x: 1.0 * (np.arange(len(x)) < 2),
            method="SLSQP",
            bounds=[(1e-4, 4), (0, None)] + [(-1, 1)] * (2 * knots),
            constraints=[{"type": "eq", "fun": miss}, {"type": "ineq", "fun": slack}],
            options={"maxiter": 60, "ftol": 1e-5},
        )
        if abs(miss(found.x)).max() < 1e-4 and slack(found.x).min() > -1e-3:
            best = min(best, found.fun)
    return best * top / a_max


def reception(launch, players, sigma, lam, step=3e-4):
    """Equations 3, 5 and 6 in steps that grow from `step` seconds: each player's probability."""
    times = np.expm1(np.arange(0, 4.7, step))
    path = ball_path(launch, times)[:, :2]
    sigma, lam = np.broadcast_to(sigma, len(players)), np.broadcast_to(lam, len(players))
    shares, survival = np.zeros(len(players)), 1.0
    for first in range(0, len(times) - 1, 1000):
        part = slice(first, first + 1001)
        t, hazard = times[part], np.zeros((len(players), len(times[part])))
        for j, (x, y, vx, vy) in enumerate(players):
            spot = path[part] - [x, y]
            if (np.hypot(*spot.T) / max(np.hypot(vx, vy), 5) - t).min() < 6 * sigma[j]:
                margin = t - run_time(spot, np.tile([vx, vy], (len(t), 1)))
                hazard[j] = lam[j] * expit(margin / (np.sqrt(3) * sigma[j] / np.pi))
        alive = survival * np.exp(-cumulative_trapezoid(hazard.sum(axis=0), t, initial=0))
        shares, survival = shares + np.trapezoid(hazard * alive, t), alive[-1]
        if survival < 1e-5:
            break
    return shares


def real_runs(situations, count):
    """Players of real passes, each with a spot on the ball's line in its first 2 s."""
    rng = np.random.default_rng(0)
    chosen = rng.choice(len(situations.players), count, replace=False)
    launch, players = situations.launch[situations.kick[chosen]], situations.players[chosen]
    spots = launch[:, :2] + launch[:, 3:5] * rng.uniform(0, 2, (count, 1))
    return spots - players[:, :2], players[:, 2:]
