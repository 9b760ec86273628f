"""Find the period and second of what a sheet dates only by its minute."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from math import inf

from bayesfoot.data.events.columns import KICK_OFF_MINUTES, SHOOT_OUT_PERIOD
from bayesfoot.data.providers.common.rows import Row
from bayesfoot.data.providers.wyscout.sheets import Change, Moment

_LEEWAY = 45.0  # seconds either side of a minute's middle, as the sheet's clock isn't the events'
_INSTANT = 0.001


class Timeline:
    """When a match's events happened, and when each player was seen to play."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows

    @cached_property
    def _times(self) -> dict[int, list[float]]:
        times = defaultdict(list)
        for row in self._rows:
            times[row.period].append(row.time)
        return {period: sorted(times[period]) for period in times.keys() - {SHOOT_OUT_PERIOD}}

    @cached_property
    def _touches(self) -> dict[str | None, list[Moment]]:
        touches = defaultdict(list)
        for row in self._rows:
            # A player on the bench may be booked too.
            if row.type not in ("foul", "card") and row.period != SHOOT_OUT_PERIOD:
                touches[row.player_id].append((row.period, row.time))
        return touches

    def touches(self, player: str | None) -> list[Moment]:
        return self._touches.get(player, []) if player else []

    def substitutions(self, changes: Iterable[Change]) -> Iterator[Row]:
        for change in changes:
            if moment := self.moment(change):
                event = f"substitution-{change.off or change.on}"
                who = (change.team, change.off)
                yield Row(event, *moment, "substitution", *who, recipient_id=change.on)

    def stated(self, change: Change) -> Moment:
        """The middle of its minute. The 46th is half-time, unless the players' touches deny it."""
        if change.moment:
            return change.moment
        minute = change.minute or 1
        first_on = min(self.touches(change.on), default=(inf, 0))
        # Stoppage time shares its minutes with the next period, where a change is likelier.
        period = max(
            (
                period
                for period in {1, 2, *self._times}
                if KICK_OFF_MINUTES[period] < minute and not self._was_on(first_on, period, minute)
            ),
            default=1,
        )
        into = minute - KICK_OFF_MINUTES[period]
        return period, 0.0 if into == 1 and period > 1 else 60.0 * into - 30

    def moment(self, change: Change) -> Moment | None:
        """Between one player's last touch and the other's first, in the longest pause in play.

        There is none in a period that the events lack.
        """
        after = max(self.touches(change.off), default=(0, 0.0))
        before = min(self.touches(change.on), default=(SHOOT_OUT_PERIOD, 0.0))
        if change.moment or change.minute is not None:
            stated = self.stated(change)
        else:
            stated = before if before[0] in self._times else after
        if after >= before:  # a touch is under the wrong id, and the sheet says which
            if _apart(after, stated) > _apart(before, stated):
                after = (0, 0.0)
            else:
                before = (SHOOT_OUT_PERIOD, 0.0)
        period, time = min(max(stated, (after[0], after[1] + _INSTANT)), before)
        if period not in self._times:
            return None
        times = self._times[period]
        time = min(time, times[-1] + _INSTANT)
        if change.moment or time == 0:
            return period, time
        pauses = [
            (end - start, start, end)
            for start, end in pairwise(times)
            if start <= time + _LEEWAY and end >= time - _LEEWAY
            if after <= (period, start) and (period, end) <= before
        ]
        if not pauses:
            return period, time
        _, start, end = max(pauses)
        return period, round((max(start, time - _LEEWAY) + min(end, time + _LEEWAY)) / 2, 3)

    def _was_on(self, first_touch: tuple[float, float], period: int, minute: int) -> bool:
        """Did the substitute play in the stoppage time before this period, at about that minute?"""
        if first_touch[0] != period - 1 or period == 1:
            return False
        return 60 * (minute - 2 - KICK_OFF_MINUTES[period - 1]) <= self._times[period - 1][-1]


def _apart(first: Moment, second: Moment) -> float:
    minutes = KICK_OFF_MINUTES[first[0]] - KICK_OFF_MINUTES[second[0]]
    return abs(60 * minutes + first[1] - second[1])
