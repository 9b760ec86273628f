"""The value of having the ball, in goals. Places are complex, x + iy, and the attack is to +x."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import expit

from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH, RESTARTS
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.inference.storage import describe, spec_of

DEFAULT_CONSTANTS = "epl-2017"
CORNER_FLAG = complex(PITCH_LENGTH, PITCH_WIDTH) / 2
PUBLISHED = {"a": 0.93, "b": 0.14, "c": 0.02}  # Spearman et al. (2017), equation 12
_ANKLE_TO_CHEST = (0.3, 1.3)  # m: between these, a ball goes from being under control to loose

type Constants = FitSource | StateValue


class BallState(NamedTuple):
    """Where a side has the ball, and how it came by it. The parts are arrays that broadcast."""

    place: np.ndarray
    corner_flag: Any = CORNER_FLAG  # half the pitch's length and width
    came_from: np.ndarray | None = None  # the place of the team-mate's pass, or NaN
    is_won: Any = False  # from the opponents, with this touch; a share, for a ball partly loose
    restart: Any = ""  # one of `RESTARTS`; any other word is open play

    @classmethod
    def out_of_play(cls, place: np.ndarray, corner_flag: np.ndarray) -> "BallState":
        """The restart after the other side put the ball over the line nearest to `place`."""
        by_touchline = corner_flag.imag - abs(place.imag) < corner_flag.real - abs(place.real)
        restart = np.select([by_touchline, place.real > 0], ["throw_in", "corner"], "goal_kick")
        return cls(place.real + 1j * corner_flag.imag, corner_flag, restart=restart)

    def terms(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The linear terms of the value, and those in the exponent of its threat, by constant.

        `value.toml` says what each means. The term `c` is 0 where the laws fix the ball's place.
        """
        end, side = self.corner_flag.real, self.corner_flag.imag
        x, y = self.place.real.clip(-end, end), np.minimum(abs(self.place.imag), side)
        linear = {name: self.restart == name for name in sorted(RESTARTS)}
        is_placed = np.logical_not(linear["corner"] | linear["goal_kick"] | linear["kick_off"])
        to_goal = np.sqrt((end - x) ** 2 + y**2)
        linear |= {
            "c": is_placed,
            "upfield": is_placed * x / end,
            "touchline": is_placed * -((y / side) ** 2),
            "own_end": is_placed * -np.exp((x + end) / -20),
            "won": -np.float32(self.is_won),
            "won_near_own_goal": self.is_won * -np.exp(np.sqrt((end + x) ** 2 + y**2) / -20),
        }
        threat = {"b": -to_goal, "angle": -(y**2) / (to_goal + 3), "threat_won": self.is_won}
        if self.came_from is not None:
            is_fed, start = ~np.isnan(self.came_from), np.nan_to_num(self.came_from)
            length = abs(self.place - start)
            # By its shape and not by a provider's label, which no unplayed pass has.
            from_wide = expit((start.real - end + 27.5) / 3) * expit((abs(start.imag) - 14) / 2.5)
            # Only a throw-in comes from the touchline itself.
            linear["thrown"] = -np.float32(abs(start.imag) >= side) * (abs(start.real) < end)
            threat["threat_fed"] = is_fed
            threat["threat_long"] = is_fed * np.tanh(length / 30)
            threat["threat_crossed"] = is_fed * from_wide * expit((length - 10) / 2)
        return linear, threat


def value_and_gradient(
    constants: Mapping[str, float], linear: Mapping[str, Any], threat: Mapping[str, Any]
) -> tuple[np.ndarray, dict[str, Any]]:
    """Return Σ constant × linear term + a exp(Σ constant × threat term), and its gradient.

    The terms are those of `BallState.terms`. One that is a plain 0, or has no constant, is left
    out.
    """
    gradient, threat = (
        {name: x for name, x in terms.items() if name in constants and (np.ndim(x) or x)}
        for terms in (linear, threat)
    )
    gradient["a"] = linear["c"] * np.exp(sum(constants[n] * term for n, term in threat.items()))
    value: Any = sum(np.float32(constants[name]) * term for name, term in gradient.items())
    return value, gradient | {n: constants["a"] * gradient["a"] * x for n, x in threat.items()}


@dataclass(frozen=True)
class StateValue:
    """Posterior draws of the value of having the ball.

    Value is this possession's expected goals, minus the value of the opponents' next one. With
    only the constants a, b and c it is the paper's a exp(−b d) + c, at d metres from the goal,
    which knows nothing but the place. `room` holds the `[constants]` of `value.toml`.

    `before`, `after` and `added` take a table of passes with the columns of `Kicks.passes`, and
    the metres from the passer and the receiver to the nearest opponent: `room` and
    `receiver_room`, which are NaN if unknown.
    """

    draws: Mapping[str, np.ndarray]
    room: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def mean(self) -> dict[str, float]:
        return {name: float(draws.mean()) for name, draws in self.draws.items()}

    @property
    def is_papers(self) -> bool:
        return self.draws.keys() == PUBLISHED.keys()

    def at(self, ball: BallState) -> np.ndarray:
        """Return the value of each state, at the posterior mean."""
        return self._with_gradient(ball)[0]

    def expected(self, ball: BallState, chances: Any, draws: int) -> np.ndarray:
        """Return the sum of chance × value over a last axis, by (draw, case).

        A draw is taken to first order about the mean, so that all of them cost a matrix product.
        """
        value, gradient = self._with_gradient(ball)
        mean = (chances * value).sum(axis=-1)[None]
        if draws == 1:
            return mean
        chances = np.broadcast_to(chances, value.shape)
        summed = np.stack([(chances * term).sum(axis=-1) for term in gradient.values()])
        chosen = np.linspace(0, len(self.draws["a"]) - 1, draws).round().astype(int)
        moves = np.column_stack([self.draws[name][chosen] for name in gradient])
        return mean + (moves - moves.mean(axis=0)).astype(np.float32) @ summed

    def after_loss(self, theirs: BallState, kicked_from: np.ndarray) -> BallState:
        """Return the opponents' state after a failed pass. The paper puts it at the kick."""
        if not self.is_papers:
            return theirs
        return BallState(np.broadcast_to(-kicked_from, theirs.place.shape), theirs.corner_flag)

    def at_risk(self, place: np.ndarray, corner_flag: Any) -> np.ndarray:
        """Return the cost of losing the ball on the spot, or in one's own third, of clearing it."""
        cleared_to = np.maximum(place.real, -corner_flag.real / 3) + 1j * place.imag
        theirs = BallState(-cleared_to, corner_flag, is_won=True)
        return self.at(BallState(place, corner_flag)) + self.at(theirs)

    def for_room(
        self, place: np.ndarray, corner_flag: Any, metres: np.ndarray, kind: str = "marked"
    ) -> np.ndarray:
        """Return what to add for a `marked` receiver or a `pressed` passer with so much room."""
        if self.is_papers:
            return np.zeros_like(metres)
        share = self.room[f"un{kind}"] - self.room[kind] * np.exp(-metres / self.room["room"])
        return np.nan_to_num(share * self.at_risk(place, corner_flag))

    def before(self, passes: pd.DataFrame) -> np.ndarray:
        """Return the value that each passer held. A ball to head is as loose as one just won."""
        start, _, flag = _places(passes)
        restart = passes["type"].fillna("").to_numpy(str)
        restart = np.where((restart == "corner") & (start.real <= 0), "free_kick", restart)
        bounce = np.interp(passes["z"], _ANKLE_TO_CHEST, (0, 1))
        looseness = np.maximum(passes["header"].to_numpy(float), bounce)
        pressure = self.for_room(start, flag, passes["room"].to_numpy(), "pressed")
        is_open_play = ~passes["type"].isin(RESTARTS).to_numpy()
        ball = BallState(start, flag, None, looseness * is_open_play, restart)
        return self.at(ball) + pressure * is_open_play

    def after(self, passes: pd.DataFrame) -> np.ndarray:
        """Return the value that each pass left its side with: NaN without an outcome or an end."""
        start, end, flag = _places(passes)
        complete, intercepted, out, offside = (
            passes["outcome"].isin([name]).to_numpy()
            for name in ("complete", "intercepted", "out", "offside")
        )
        ours = self.at(BallState(end, flag, start))
        ours += self.for_room(end, flag, passes["receiver_room"].to_numpy())
        in_play = BallState(-end, flag, None, intercepted, np.where(offside, "free_kick", ""))
        states = (in_play, BallState.out_of_play(-end, flag))
        won, restarted = (self.at(self.after_loss(theirs, start)) for theirs in states)
        return np.select([complete, out, intercepted | offside], [ours, -restarted, -won], np.nan)

    def added(self, passes: pd.DataFrame) -> np.ndarray:
        """Return the value after each pass, less that before it."""
        return self.after(passes) - self.before(passes)

    def added_in_events(self, events: pd.DataFrame) -> pd.Series:
        """Return `added` for rows of an event table. A pass with no end was stopped on the spot."""
        passes = events[["x", "y", "type"]].assign(
            end_x=events["end_x"].fillna(events["x"]),
            end_y=events["end_y"].fillna(events["y"]),
            header=events["kind"] == "head",
            outcome=np.where(events["success"].fillna(True), "complete", "intercepted"),
        )
        unlogged = {"z": 0.0, "room": np.nan, "receiver_room": np.nan}
        passes = passes.assign(**unlogged, pitch_length=PITCH_LENGTH, pitch_width=PITCH_WIDTH)
        return pd.Series(self.added(passes), events.index)

    def _with_gradient(self, ball: BallState) -> tuple[np.ndarray, dict[str, Any]]:
        known = BallState(ball.place, ball.corner_flag) if self.is_papers else ball
        return value_and_gradient(self.mean, *known.terms())


def lawful_place(
    ball: np.ndarray, corner_flag: Any, is_corner: Any, is_throw_in: Any
) -> np.ndarray:
    """Put a corner at its flag, a throw-in on its line, and any other ball between the lines.

    The taker is often off camera, and a provider's estimate may then be in front of the goal.
    A corner in the taker's own half is a fault in the data, and stays where it is.
    """
    is_corner = is_corner & (ball.real > 0)
    x = np.where(is_corner, corner_flag.real, ball.real)
    inside = np.minimum(abs(ball.imag), corner_flag.imag - 0.01)
    return x + 1j * np.copysign(
        np.where(is_corner | is_throw_in, corner_flag.imag, inside), ball.imag
    )


def _places(passes: pd.DataFrame) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each pass's start, its end and its pitch's corner flag."""
    start, end, size = (
        passes[x].to_numpy(float) + 1j * passes[y].to_numpy(float)
        for x, y in (("x", "y"), ("end_x", "end_y"), ("pitch_length", "pitch_width"))
    )
    is_corner, is_throw_in = (passes["type"].isin([x]).to_numpy() for x in ("corner", "throw_in"))
    return lawful_place(start, size / 2, is_corner, is_throw_in), end, size / 2


def state_value(constants: Constants = DEFAULT_CONSTANTS) -> StateValue:
    """Return the posterior of a fit of value."""
    if isinstance(constants, StateValue):
        return constants
    value = StateValue(flat_draws(fit := load_fit(constants, kind="value")))
    return value if value.is_papers else StateValue(value.draws, spec_of(fit).constants)


def value_fit(draws: Mapping[str, Any], **description: str) -> xr.DataTree:
    """Return the constants' draws as a fit of one chain. `describe` takes the `description`."""
    posterior = xr.Dataset({name: (("chain", "draw"), [np.ravel(x)]) for name, x in draws.items()})
    fit = xr.DataTree(xr.Dataset(attrs={"problems": "", "model": "value"}))
    return describe(fit.assign(posterior=xr.DataTree(posterior)), kind="value", **description)


def published_fit() -> xr.DataTree:
    """Return the published constants, as a fit with one draw."""
    title, source = "Spearman et al. (2017)", "Spearman, Basye, Dick, Hotovy and Pop (2017)"
    evidence = "The evidence is the published constants, which have no errors."
    return value_fit(PUBLISHED, title=title, evidence=evidence, source=source, data_hash="")


def constants_table(
    constants: Constants = DEFAULT_CONSTANTS, interval: float = DEFAULT_INTERVAL
) -> pd.DataFrame:
    """Sets the constants of pass value beside the published ones.

    Parameters
    ----------
    constants
        What a place on the pitch is worth: `epl-2017`, `published`, or a fit by `fit_value`.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        `constant, value, value_low, value_high, published`. `value.toml` says what each constant
        means, and the paper has only a, b and c.
    """
    draws = pd.DataFrame(state_value(constants).draws)
    table = pd.DataFrame({"constant": draws.columns, **estimate("value", draws, interval)})
    return table.assign(published=table["constant"].map(PUBLISHED))
