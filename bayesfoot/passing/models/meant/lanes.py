"""A passing lane: the line from the ball to one team-mate, and how the others stand to it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit

from bayesfoot.data.kicks.directions import TEAMMATES
from bayesfoot.passing.position_error import JITTERS
from bayesfoot.passing.situations import Scenes

USUAL_LENGTH = 15.0  # m; the parameters are those of a pass this long
_SHORTEST = 1.5  # m
_LINE_MARGIN = 2.0  # m; tracking often puts a player who is on the pitch this far off it


@dataclass(frozen=True)
class Lanes:
    """A lane for each option: a pass (`kick`), and the `slot` of the team-mate whom it is for.

    `scenes` has each option's own copy of its pass.
    """

    kick: np.ndarray
    slot: np.ndarray
    scenes: Scenes

    @classmethod
    def of(cls, scenes: Scenes, wanted: np.ndarray | None = None) -> "Lanes":
        """To every team-mate, or to those `wanted` by (pass, slot)."""
        kick, slot = np.nonzero(scenes.teammates.row >= 0 if wanted is None else wanted)
        return cls(kick, slot, scenes.take(kick))

    def __len__(self) -> int:
        return len(self.kick)

    def take(self, options: np.ndarray) -> "Lanes":
        return Lanes(self.kick[options], self.slot[options], self.scenes.take(options))

    def jittered(self, metres: float) -> "Lanes":
        """All the lanes under the first jitter of the positions, then the second, and so on."""
        many = self.take(np.tile(np.arange(len(self)), JITTERS))
        jitter = np.arange(JITTERS).repeat(len(self))
        return Lanes(many.kick, many.slot, many.scenes.jittered(metres, jitter))

    def of_target(self, by_slot: np.ndarray) -> np.ndarray:
        return by_slot[np.arange(len(self)), self.slot]

    @cached_property
    def row(self) -> np.ndarray:
        """The target's row in `contenders`."""
        return self.of_target(self.scenes.teammates.row)

    @cached_property
    def lead(self) -> np.ndarray:
        """How many seconds ahead of a runner the ball is aimed, as A-League passes are."""
        apart = abs(self.of_target(self.scenes.teammates.place) - self.scenes.ball)
        return np.minimum(0.1 + 0.04 * apart, 2.0)

    @cached_property
    def ahead(self) -> np.ndarray:
        """Where the target is going."""
        mates = self.scenes.teammates
        return self.of_target(mates.place) + self.of_target(mates.velocity) * self.lead

    @cached_property
    def off_pitch(self) -> np.ndarray:
        """The metres by which the target is surely beyond a line, and isn't coming back."""
        now, margin = self.of_target(self.scenes.teammates.place), ~self.scenes.is_typed
        inside = np.maximum(self.inside(now), self.inside(self.ahead)) + _LINE_MARGIN * margin
        return (-inside).clip(0)

    @cached_property
    def aim(self) -> np.ndarray:
        """The ball is aimed ahead of the target but inside the lines, unless the target isn't."""
        limit = self.scenes.corner_flag + (self.off_pitch - 0.5) * (1 + 1j)
        x, y = self.ahead.real, self.ahead.imag
        x, y = x.clip(-limit.real, limit.real), y.clip(-limit.imag, limit.imag)
        return (x + 1j * y).astype("complex64")

    def inside(self, places: np.ndarray) -> np.ndarray:
        """The metres from places, by option, to the nearest line; negative beyond one."""
        flag = self.scenes.corner_flag
        return np.minimum(flag.real - abs(places.T.real), flag.imag - abs(places.T.imag)).T

    @cached_property
    def length(self) -> np.ndarray:
        return np.maximum(abs(self.aim - self.scenes.ball), _SHORTEST)

    @cached_property
    def log_length(self) -> np.ndarray:
        return np.log(self.length / USUAL_LENGTH)

    @cached_property
    def heading(self) -> np.ndarray:
        return np.exp(1j * np.angle(self.aim - self.scenes.ball)).astype("complex64")

    def along(self, places: np.ndarray) -> np.ndarray:
        """Places by (option, slot), with the ball at the origin and the aim on the real axis."""
        return (places - self.scenes.ball[:, None]) * self.heading.conj()[:, None]

    def nearest(self, places: np.ndarray) -> np.ndarray:
        """The point of the lane that is nearest to each place."""
        metres = self.along(places).real.clip(0, self.length[:, None])
        return self.scenes.ball[:, None] + metres * self.heading[:, None]

    @cached_property
    def pressure(self) -> np.ndarray:
        return _crowding(self.scenes.opponents.place - self.scenes.ball[:, None], 6.0)

    @cached_property
    def marking(self) -> np.ndarray:
        opponents = self.scenes.opponents
        arriving = opponents.place + opponents.velocity * np.minimum(self.lead, 1)[:, None]
        return _crowding(arriving - self.aim[:, None], 3.0)

    @cached_property
    def advance(self) -> np.ndarray:
        """How far the target is ahead of the team, in units of 20 m.

        A team-mate who isn't in the frame is put where such a one usually is, given the ball.
        The goalkeeper is 32 m behind the rest. These are least squares on the World Cup's frames.
        """
        mates = self.scenes.teammates
        listed = (mates.row >= 0).sum(axis=1)
        missing = np.maximum(TEAMMATES - listed, 0)
        total = (mates.place.real * (mates.row >= 0)).sum(axis=1)
        lacks_keeper = (missing > 0) & ~mates.is_keeper.any(axis=1)
        total += missing * (0.24 * self.scenes.ball.real + 3) - 32 * lacks_keeper
        return (self.aim.real - total / (listed + missing)) / 20

    @cached_property
    def missing(self) -> np.ndarray:
        """The share of the team-mates that a camera's frame lacks. One may have been sent off."""
        listed = (self.scenes.teammates.row >= 0).sum(axis=1)
        return np.maximum(1 - listed / (TEAMMATES - 1), 0) * ~self.scenes.is_typed

    @cached_property
    def out_of_view(self) -> np.ndarray:
        """The share of the team-mates who are missing, or whose places are estimates."""
        return self.missing + self.scenes.teammates.is_unseen.sum(axis=1) / TEAMMATES

    @cached_property
    def goalmouth(self) -> np.ndarray:
        """1 for an aim at the opponents' goal, and 0.37 for one 20 m from it."""
        return np.exp(-((abs(self.aim - self.scenes.corner_flag.real) / 20) ** 2))

    @cached_property
    def crossing(self) -> np.ndarray:
        """How like a cross it is. The provider's label would fit only the pass that was played."""
        s = self.scenes
        depth = s.corner_flag.real - s.ball.real, s.corner_flag.real - self.aim.real
        from_wide = expit((27.5 - depth[0]) / 3) * expit((abs(s.ball.imag) - 14) / 2.5)
        into_box = expit((19.5 - depth[1]) / 2) * expit((17 - abs(self.aim.imag)) / 2.5)
        return from_wide * into_box * expit((self.length - 10) / 2) * ~(s.is_corner | s.is_throw_in)

    @cached_property
    def near_line(self) -> np.ndarray:
        """1 for an aim on a touchline or a goal line, and 0.37 for one 4 m inside."""
        return np.exp(-self.inside(self.aim) / 4)

    @cached_property
    def way_out(self) -> np.ndarray:
        """The point of the lines that is nearest to where an overhit ball would stop."""
        flag, beyond = self.scenes.corner_flag, self.aim + self.heading * self.length / 2
        x, y = beyond.real.clip(-flag.real, flag.real), beyond.imag.clip(-flag.imag, flag.imag)
        by_touchline = flag.imag - abs(y) < flag.real - abs(x)
        return np.where(
            by_touchline, x + 1j * np.copysign(flag.imag, y), np.copysign(flag.real, x) + 1j * y
        )


def _crowding(offsets: np.ndarray, radius: float) -> np.ndarray:
    """log(1 + the opponents within about `radius`). Each one only ever adds to it."""
    closeness = 1 / (1 + (offsets.real**2 + offsets.imag**2) / radius**2)
    return np.log1p((closeness**2).sum(axis=1))
