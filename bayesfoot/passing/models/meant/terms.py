"""The parameters of `meant`: what each acts on in a passing lane, and the kicks that they imply."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.special import log_expit

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.physics import meant as channel

TAILS = 3  # Student's degrees of freedom: a few kicks go nowhere near where they were meant to
_SLOWEST = 0.5  # m/s


class Term(NamedTuple):
    """The parameter, on the scale of its `link`, times its `feature`, is added to its `channel`."""

    channel: int
    meaning: str
    feature: Callable[[Lanes], Any] = lambda lanes: 1.0
    link: Literal["identity", "log", "logit", "log radians"] = "identity"
    unit: str = ""


def _forward(lanes: Lanes) -> np.ndarray:
    return lanes.heading.real


def _positive(channel: int, meaning: str, unit: str = "") -> Term:
    return Term(channel, meaning, link="log", unit=unit)


def _power_of_length(channel: int, what: str) -> Term:
    return Term(channel, f"the power of the length in that {what}", lambda lanes: lanes.log_length)


def _for_header(channel: int) -> Term:
    return Term(channel, "added to its log, for a header", _header)


def _where_tracked(channel: int, meaning: str) -> Term:
    return Term(channel, f"{meaning}, where velocities are known", _tracked)


def _tracked(lanes: Lanes) -> np.ndarray:
    return lanes.scenes.has_velocities


def _header(lanes: Lanes) -> np.ndarray:
    return lanes.scenes.is_header


def _miskick(meaning: str, feature: Callable[[Lanes], Any]) -> Term:
    return Term(channel.MISKICK, f"log-odds of a miskick, {meaning}", feature)


def _opponents_late(meaning: str, feature: Callable[[Lanes], Any]) -> Term:
    return Term(
        channel.REACTION_OPPONENT, f"added to an opponent's delay, {meaning}", feature, unit="s"
    )


TERMS: Mapping[str, Term] = {
    "sigma": _positive(channel.LOG_SIGMA, "the uncertainty of a time to intercept", "s"),
    "lam": _positive(channel.LOG_LAM, "the receiver's rate of control", "per s"),
    "lam_opponent": _positive(channel.LOG_LAM_OPPONENT, "an opponent's rate of control", "per s"),
    "reaction": Term(channel.REACTION, "the receiver's delay", unit="s"),
    "reaction_opponent": Term(channel.REACTION_OPPONENT, "an opponent's delay", unit="s"),
    "height_cost": Term(channel.HEIGHT_COST, "the fall in log λ for a metre of height"),
    "sigma_tracked": _where_tracked(channel.LOG_SIGMA, "added to log σ"),
    "lam_opponent_tracked": _where_tracked(
        channel.LOG_LAM_OPPONENT, "added to an opponent's log λ"
    ),
    "opponent_advanced": _opponents_late(
        "for each 20 m that the receiver is ahead of the team", lambda lanes: lanes.advance
    ),
    "opponent_upfield": _opponents_late(
        "for each 50 m that the ball is upfield", lambda lanes: lanes.scenes.ball.real / 50
    ),
    "opponent_forward": _opponents_late("for a pass straight forward", _forward),
    "opponent_goalmouth": _opponents_late("in front of their goal", lambda lanes: lanes.goalmouth),
    "opponent_retreating": _opponents_late(
        "for each 3 m/s at which the passer's team runs upfield",
        lambda lanes: lanes.scenes.teammates.velocity.real.sum(axis=1) / 30,
    ),
    "opponent_pressing": Term(
        channel.REACTION_OPPONENT,
        "taken off it, for each 20 m of a pass under pressure",
        lambda lanes: -lanes.pressure * lanes.length / 20,
        unit="s",
    ),
    "pace": _positive(channel.LOG_PACE, "a ground pass of 15 m", "m/s"),
    "pace_length": _power_of_length(channel.LOG_PACE, "pace"),
    "pace_header": _for_header(channel.LOG_PACE),
    "lofted_pace": _positive(channel.LOG_LOFTED_PACE, "a lofted pass of 15 m", "m/s"),
    "lofted_pace_length": _power_of_length(channel.LOG_LOFTED_PACE, "pace"),
    "lofted_pace_header": _for_header(channel.LOG_LOFTED_PACE),
    "pace_error": _positive(
        channel.LOG_PACE_ERROR, "the spread of the pace at 15 m, as a share of it"
    ),
    "pace_error_length": _power_of_length(channel.LOG_PACE_ERROR, "spread"),
    "aim_error": Term(
        channel.LOG_AIM_ERROR,
        "the spread of the direction at 15 m",
        link="log radians",
        unit="degrees",
    ),
    "aim_error_length": _power_of_length(channel.LOG_AIM_ERROR, "spread"),
    "aim_error_header": _for_header(channel.LOG_AIM_ERROR),
    "loft": Term(
        channel.LOFT, "the chance that a square pass of up to 15 m is lofted", link="logit"
    ),
    "loft_length": Term(
        channel.LOFT,
        "its log-odds, for each unit of log length beyond",
        lambda lanes: lanes.log_length.clip(0),
    ),
    "loft_forward": Term(channel.LOFT, "its log-odds, for a pass straight forward", _forward),
    "loft_header": Term(
        channel.LOFT,
        "its log-odds, for a header or a throw-in",
        lambda lanes: lanes.scenes.is_header | lanes.scenes.is_throw_in,
    ),
    "miskick": Term(channel.MISKICK, "the chance that an easy pass is miskicked", link="logit"),
    "miskick_header": _miskick("for a header", _header),
    "miskick_tracked": _miskick("where velocities are known", _tracked),
    "miskick_header_tracked": _miskick(
        "for a header there, which is told from the ball's height",
        lambda lanes: _tracked(lanes) & _header(lanes),
    ),
    "miskick_pressure": _miskick(
        "for opponents near a passer who isn't heading it",
        lambda lanes: lanes.pressure * ~lanes.scenes.is_header,
    ),
    "miskick_marking": _miskick("for opponents near the receiver", lambda lanes: lanes.marking),
    "miskick_advanced": _miskick(
        "for each 20 m that the receiver is ahead of the team, levelling off",
        lambda lanes: np.tanh(lanes.advance),
    ),
    "miskick_upfield": _miskick(
        "for each 50 m that the ball is upfield", lambda lanes: lanes.scenes.ball.real / 50
    ),
    "miskick_long": _miskick(
        "for a long pass: 0.7 of it at 35 m", lambda lanes: np.log1p((lanes.length / 35) ** 4)
    ),
    "miskick_short": _miskick(
        "for a pass of a few metres", lambda lanes: np.exp(-lanes.length / 4)
    ),
    "miskick_cross": _miskick(
        "for a cross or a corner",
        lambda lanes: lanes.crossing + lanes.scenes.is_corner * lanes.goalmouth,
    ),
    "miskick_restart": _miskick(
        "for a throw-in, free kick, goal kick or kick-off",
        lambda lanes: lanes.scenes.is_dead_ball | lanes.scenes.is_throw_in,
    ),
    "miskick_unseen": _miskick(
        "for a receiver who is out of view",
        lambda lanes: lanes.of_target(lanes.scenes.teammates.is_unseen),
    ),
    "miskick_partial": _miskick(
        "for a frame that lacks all the other team-mates", lambda lanes: lanes.missing
    ),
    "block": _positive(
        channel.LOG_BLOCK, "the chance that a ball straight at an opponent is blocked"
    ),
    "reach": _positive(channel.LOG_REACH, "the width of a block, as a standard deviation", "m"),
    "reach_backward": Term(
        channel.LOG_REACH,
        "added to its log, for a square or backward pass",
        lambda lanes: 1 - _forward(lanes).clip(0) ** 2,
    ),
    "reach_unseen": Term(
        channel.LOG_REACH,
        "added to its log, if the whole team is out of view",
        lambda lanes: lanes.out_of_view,
    ),
    "position_error": _positive(
        channel.LOG_POSITION_ERROR, "the error in a blocker's tracked distance from the line", "m"
    ),
}
# Each parameter's unit and meaning.
GLOSSARY = {name: (term.unit, term.meaning) for name, term in TERMS.items()} | {
    "second_ball": ("", "the chance that a ball which the target loses still falls to a team-mate"),
    "second_ball_tracked": ("", "added to its log-odds, where velocities are known"),
}


def features(lanes: Lanes) -> np.ndarray:
    """By (option, term)."""
    table = np.empty((len(lanes), len(TERMS)), np.float32)
    for column, term in enumerate(TERMS.values()):
        table[:, column] = term.feature(lanes)
    return table


def coefficients(values: Mapping[str, Any], xp: Any) -> Any:
    """The parameters on their links' scales, along a last axis. `xp` is NumPy or PyTensor's.

    A term for which a fit has no parameter has no effect.
    """
    links: dict[str, Callable[[Any], Any]] = {
        "identity": lambda value: value,
        "log": xp.log,
        "logit": lambda value: xp.log(value) - xp.log1p(-value),
        "log radians": lambda value: xp.log(value * (np.pi / 180)),
    }
    none = 0 * values["sigma"]
    linked = [links[term.link](values.get(name, none)) for name, term in TERMS.items()]
    return xp.stack(linked, axis=-1)


def with_second_balls(won: Any, values: Mapping[str, Any], is_tracked: Any, xp: Any) -> Any:
    """Adds to the chances of winning the race those of a lost one that still falls to the side."""
    usual = values["second_ball"]
    odds = usual / (1 - usual) * xp.exp(values.get("second_ball_tracked", 0 * usual))
    second = xp.where(is_tracked, (odds / (1 + odds))[..., None], usual[..., None])
    return won + (1 - won) * second.astype(won.dtype)


class Launches(NamedTuple):
    """By option. `speed` is NaN where the kick wasn't measured."""

    is_lofted: np.ndarray
    speed: np.ndarray
    angle: np.ndarray  # radians from the lane

    @classmethod
    def of(cls, kicks: Kicks, lanes: Lanes) -> "Launches":
        vx, vy, vz = kicks.passes[["vx", "vy", "vz"]].to_numpy(float)[lanes.kick].T
        velocity = vx + 1j * vy
        return cls(
            vz > 0, np.maximum(abs(velocity), _SLOWEST), np.angle(velocity * lanes.heading.conj())
        )

    def take(self, options: np.ndarray) -> "Launches":
        return Launches(*(part[options] for part in self))


class UsualKick(NamedTuple):
    """How the ball is struck down each lane. Its parts are linear in the coefficients."""

    log_odds_of_loft: Any
    log_pace: Any
    log_pace_error: Any
    log_aim_error: Any

    @classmethod
    def features(cls, table: np.ndarray, is_lofted: Any) -> "UsualKick":
        """Each part's matrix, by (option, term), for balls of these styles."""
        channels = np.array([term.channel for term in TERMS.values()])
        pace = np.where(is_lofted, channel.LOG_LOFTED_PACE, channel.LOG_PACE)[..., None]
        parts = channel.LOFT, pace, channel.LOG_PACE_ERROR, channel.LOG_AIM_ERROR
        return cls(*(table * (channels == part).astype(float) for part in parts))

    @classmethod
    def of(cls, table: np.ndarray, is_lofted: Any, coefficients: np.ndarray) -> "UsualKick":
        return cls(*(part @ coefficients for part in cls.features(table, is_lofted)))

    def log_density(self, launches: Launches) -> np.ndarray:
        """The log-density of each launch, but for a constant; 0 for one that wasn't measured."""
        density = log_expit(np.where(launches.is_lofted, 1, -1) * self.log_odds_of_loft)
        pace_error = np.log(launches.speed) - self.log_pace
        errors = (pace_error, self.log_pace_error), (launches.angle, self.log_aim_error)
        for error, log_scale in errors:
            squares = (error / np.exp(log_scale)) ** 2
            density -= log_scale + (TAILS + 1) / 2 * np.log1p(squares / TAILS)
        return np.nan_to_num(density)
