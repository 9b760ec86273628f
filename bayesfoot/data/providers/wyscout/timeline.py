"""Wyscout's goals, cards and substitutions, which its events and its sheet each tell in part.

Moments are on the rising clock, which is the period and the time as one number.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from bayesfoot.data.events import columns
from bayesfoot.data.events.columns import KICK_OFF_MINUTES, PERIOD_SPAN, SHOOT_OUT_PERIOD
from bayesfoot.data.notices import tell
from bayesfoot.data.providers.rows import Row, as_array

_END = SHOOT_OUT_PERIOD * PERIOD_SPAN
_LEEWAY = 45.0  # seconds either side of a minute's middle, as the sheet's clock isn't the events'
_INSTANT = 0.001
_SAME_GOAL = 5.0  # seconds between a goal and the keeper's event, in either order
_CENTRE_SPOT = 6.0  # metres; how roughly a kick-off is placed
_RESUMES = columns.AIMED_PASSES | {"offside"}
_SAME_CARD = 10.0  # seconds
_WALK_OFF = 120.0  # seconds within which a card and a player's last touch may be in either order


class Change(NamedTuple):
    """A player leaves the pitch, in a `minute` of the match or at a known moment, its `clock`."""

    team: str
    off: str | None
    on: str | None = None
    minute: int | None = None
    clock: float | None = None


def _clock(row: Row) -> float:
    return row.period * PERIOD_SPAN + row.time


def _match_seconds(clock: float) -> float:
    return 60 * KICK_OFF_MINUTES[int(clock // PERIOD_SPAN)] + clock % PERIOD_SPAN


def _row_at(clock: float, event_type: str, change: Change) -> Row:
    moment = int(clock // PERIOD_SPAN), round(clock % PERIOD_SPAN, 3)
    event = f"{event_type}-{change.off or change.on}"
    return Row(event, *moment, event_type, change.team, change.off, recipient=change.on)


class Timeline:
    """When a match's events happened, and when each player was seen to play."""

    def __init__(self, rows: np.ndarray) -> None:
        self._rows, self._types = rows, rows["type"]
        self._clock = rows["period"] * PERIOD_SPAN + rows["time"]
        self._moments = np.sort(self._clock[self._clock < _END])

    def completed(
        self,
        score: Mapping[str, int],
        changes: Sequence[Change],
        sent_off: Sequence[Change],
        place: str,
    ) -> np.ndarray:
        """The rows, with one for each goal, card and substitution. The `score` is the sheet's."""
        cards = self._cards({change.off for change in sent_off})
        # The sheet's sending-off is added only if the player was on the pitch.
        for change in sent_off:
            if len(self._touches(change.off)) and change.off not in (one.off for one in changes):
                cards = self._with_sending_off(cards, change)
        placed = ((self._placed(change), change) for change in changes)
        swaps = (_row_at(clock, "substitution", change) for clock, change in placed if clock)
        added = as_array([*self._lost_goals(score, place), *cards])
        return np.concatenate([as_array(swaps), self._rows, added])

    def _listed(self, wanted: np.ndarray) -> list[Row]:
        return sorted(map(Row._make, self._rows[wanted].tolist()), key=_clock)

    @cached_property
    def _touchers(self) -> np.ndarray:
        """A player on the bench may be booked too."""
        return np.where((self._types != "foul") & (self._clock < _END), self._rows["player"], 0)

    def _touches(self, player: str | None) -> np.ndarray:
        return self._clock[self._touchers == (player or "")]

    def _stated(self, change: Change) -> float:
        """The middle of its minute. The 46th is half-time, unless the players' touches deny it."""
        minute, first_touch = change.minute or 1, self._touches(change.on).min(initial=_END)
        # Stoppage time shares its minutes with the next period, where a change is likelier.
        periods = {1, 2, int(self._moments.max(initial=0) // PERIOD_SPAN) or 1}
        period = max(p for p in range(1, max(periods) + 1) if KICK_OFF_MINUTES[p] < minute)
        if first_touch // PERIOD_SPAN == period - 1:
            whistle = self._moments[self._moments < period * PERIOD_SPAN][-1]
            period -= 60 * (minute - 2) <= _match_seconds(whistle)
        into = minute - KICK_OFF_MINUTES[period]
        return period * PERIOD_SPAN + (0 if into == 1 and period > 1 else 60 * into - 30)

    def _placed(self, change: Change) -> float | None:
        """Between one player's last touch and the other's first, in the longest pause in play.

        There is no moment in a period that the events lack.
        """
        after = self._touches(change.off).max(initial=0)
        before = self._touches(change.on).min(initial=_END)
        by_touches = before if before < _END else after
        stated = change.clock or (by_touches if change.minute is None else self._stated(change))
        if after >= before:  # a touch is under the wrong id, and the sheet says which
            seconds = _match_seconds(stated)
            last, first = (abs(_match_seconds(touch) - seconds) for touch in (after, before))
            after, before = (0, before) if last > first else (after, _END)
        latest = max(before - _INSTANT, before - before % PERIOD_SPAN)
        clock = min(max(stated, after + _INSTANT), latest)
        moments = self._moments[self._moments // PERIOD_SPAN == clock // PERIOD_SPAN]
        if not len(moments):
            return None
        clock, starts, ends = min(clock, moments[-1] + _INSTANT), moments[:-1], moments[1:]
        fits = (starts <= clock + _LEEWAY) & (ends >= clock - _LEEWAY)
        fits &= (after <= starts) & (ends <= before)
        if change.clock or clock % PERIOD_SPAN == 0 or not fits.any():
            return clock
        _, start, end = max(zip((ends - starts)[fits], starts[fits], ends[fits], strict=True))
        return (max(start, clock - _LEEWAY) + min(end, clock + _LEEWAY)) / 2

    def _lost_goals(self, score: Mapping[str, int], place: str) -> Iterator[Row]:
        """A goal with no shot becomes a `touch` by nobody, so that no shot is made up.

        Keepers are also logged as beaten by goals that were ruled out. The sheet's `score` says
        whether one is lacking; with no sheet, a kick-off must follow.
        """
        if len(teams := set(self._rows["team"]) - {None}) != 2:
            return
        is_notable = (self._types == "own_goal") | (self._types == "goal_conceded")
        is_notable |= self._rows["goal"]
        notable = [row for row in self._listed(is_notable & (self._clock < _END)) if row.team]
        scorers = {row.event: row.team if row.goal else min(teams - {row.team}) for row in notable}
        goals = [row for row in notable if row.type != "goal_conceded"]
        beaten = [row for row in notable if row.type == "goal_conceded"]

        def is_told(keeper: Row) -> bool:
            theirs = (goal for goal in goals if scorers[goal.event] == scorers[keeper.event])
            return any(self._is_same_goal(goal, keeper) for goal in theirs)

        lone = [row for row in beaten if not is_told(row)]
        for row in sorted(lone, key=lambda row: not self._is_kicked_off(row)):
            team = str(scorers[row.event])
            scored = sum(scorers[goal.event] == team for goal in goals)
            stands = scored < score[team] if team in score else self._is_kicked_off(row)
            if stands and not is_told(row):
                goals.append(row)
                yield Row(f"touch-{row.event}", row.period, row.time, "touch", team, goal=True)
        counts = Counter(scorers[goal.event] for goal in goals)
        if score.keys() == teams and any(counts[team] != score[team] for team in score):
            ours, theirs = ("-".join(str(one[team]) for team in score) for one in (counts, score))
            cause = f"the goals in the events make it {ours}, but the match sheet says {theirs}"
            tell(f"{place}: {cause}.")

    def _is_same_goal(self, goal: Row, keeper: Row) -> bool:
        """A keeper's event may be logged late, or twice, but before their side kicks off."""
        if goal.period != keeper.period or keeper.time - goal.time <= _SAME_GOAL:
            return abs(_clock(keeper) - _clock(goal)) <= _SAME_GOAL
        between = self._types[(_clock(goal) < self._clock) & (self._clock < _clock(keeper))]
        return _RESUMES.isdisjoint(between)

    def _is_kicked_off(self, keeper: Row) -> bool:
        """Or else the period ends there. The kick's place may be unknown."""
        later = (self._rows["period"] == keeper.period) & (self._clock > _clock(keeper))
        kick = next((one for one in self._listed(later) if one.type in _RESUMES), None)
        is_theirs = kick and (kick.type, kick.team) == ("pass", keeper.team)
        return not kick or bool(is_theirs and not abs(kick.start) > _CENTRE_SPOT)

    def _cards(self, on_sheet: set[str | None]) -> list[Row]:
        """A second yellow is a red, and a red for someone who plays on is none."""
        cards: list[Row] = []
        for foul in self._listed(self._rows["card"].astype(bool)):
            card, player = foul.implied("card", card="yellow"), foul.player
            last = next((one for one in reversed(cards) if player and one.player == player), None)
            is_again = last and foul.card == "yellow" and _clock(foul) - _clock(last) <= _SAME_CARD
            if is_again or (last and last.card == "red"):
                continue
            if (last or foul.card == "red") and (player in on_sheet or not self._plays_on(card)):
                cards.append(card._replace(card="red"))
            elif not last:
                cards.append(card)
        return cards

    def _with_sending_off(self, cards: list[Row], change: Change) -> list[Row]:
        """Unless it is among the cards already, or the player takes further part."""
        minute = 60 * (change.minute or 0)
        near = [card for card in cards if abs(_match_seconds(_clock(card)) - minute) <= _WALK_OFF]
        reds = (card for card in cards if card.card == "red" and card.team == change.team)
        if any(red.player == change.off or (red.player is None and red in near) for red in reds):
            return cards
        shown = next((card for card in reversed(near) if card.player == change.off), None)
        if self._plays_on(shown or _row_at(self._stated(change), "card", change)):
            return cards
        red = shown or _row_at(self._placed(change) or self._stated(change), "card", change)
        return [*(card for card in cards if card is not shown), red._replace(card="red")]

    def _plays_on(self, card: Row) -> bool:
        # One touch may be a team-mate's, under the wrong id.
        return int((self._touches(card.player) > _clock(card) + _WALK_OFF).sum()) > 1
