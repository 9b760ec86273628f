"""Cut the event table into possessions, by the rule of López Peña (2014, section 2).

A possession is a run of deliberate on-ball actions by one team, with the ball in play.
docs/possessions.md has the rule in full, and a worked example.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesfoot.data.events.columns import (
    CONTESTS,
    OPEN_PLAY,
    REQUIRED_COLUMNS,
    RESTARTS,
    SHEET,
    SHOOT_OUT_PERIOD,
    STOPPAGES,
    in_order_of_play,
)
from bayesfoot.data.events.order import Mask, Rows, next_in_period, period_numbers
from bayesfoot.data.events.score import margins_at
from bayesfoot.data.events.turnovers import endings
from bayesfoot.errors import InputError


@dataclass(frozen=True)
class Rule:
    """What each type of event does to a possession. A type that isn't named does nothing."""

    actions: frozenset[str] = frozenset()
    restarts: frozenset[str] = frozenset()  # actions that always start a new possession
    shots: frozenset[str] = frozenset()  # actions that end it as `shot`
    contests: frozenset[str] = frozenset()  # actions only for the side that wins them
    stoppages: frozenset[str] = frozenset()  # no actions, but they end it as `loss`
    divided: frozenset[str] = frozenset()  # actions of the side that has the ball, won or lost
    shoot_out_period: int | None = None

    @property
    def certain(self) -> frozenset[str]:
        """The types that are always actions."""
        return self.actions | self.restarts | self.shots | self.divided


_SHOTS = frozenset({"shot"})
FOOTBALL = Rule(
    OPEN_PLAY - _SHOTS, RESTARTS, _SHOTS, CONTESTS, STOPPAGES, shoot_out_period=SHOOT_OUT_PERIOD
)


def cut_possessions(events: pd.DataFrame, rule: Rule = FOOTBALL) -> pd.DataFrame:
    """A row per possession: `match, period, time, duration, team, opponent, length, outcome`.

    `length` counts its actions, the last included. `outcome` is `shot`, `loss`, or `censored` if
    the period ended first. `duration` runs from the first action to the event that ended it.
    Then come `lead, extra_players` at its start, and `ending, lost_x, lost_y`.
    """
    play = _play(events, rule)
    cuts = _cut(play, rule)
    first = play.iloc[cuts.actions[cuts.opens]].reset_index(drop=True)
    table = first[["match", "period", "time"]].assign(
        duration=play["time"].to_numpy()[cuts.stops] - first["time"],
        team=first["team"],
        opponent=opponents(first, events),
        length=np.bincount(cuts.opens.cumsum() - 1),
        outcome=pd.array(cuts.outcomes, dtype="str"),
    )
    ended = _endings(play, cuts).drop(columns="lost_by")
    return pd.concat([table, margins_at(events, table), ended], axis="columns")


def cut_actions(
    events: pd.DataFrame, rule: Rule = FOOTBALL, *, with_endings: bool = False
) -> pd.DataFrame:
    """The rows of `events` that are actions, in the order of play, with two more columns.

    `possession` is the action's row in `cut_possessions(events)`, and `step` counts from 1 in it.
    `with_endings`, each possession's last action also has `ending, lost_x, lost_y, lost_by`.
    """
    play = _play(events, rule)
    cuts = _cut(play, rule)
    possession = cuts.opens.cumsum() - 1
    step = np.arange(len(possession)) - np.flatnonzero(cuts.opens)[possession] + 1
    actions = play.iloc[cuts.actions].assign(possession=possession, step=step)
    if not with_endings:
        return actions
    last = np.flatnonzero(np.roll(cuts.opens, -1))
    ended = _endings(play, cuts).set_axis(last).reindex(range(len(actions)))
    return actions.assign(**{name: ended[name].array for name in ended})


def _endings(play: pd.DataFrame, cuts: "_Cuts") -> pd.DataFrame:
    marked = play.assign(
        spell=cuts.roles.period,
        success=_flag(play, "success"),
        goal=_flag(play, "goal").fillna(False),
        is_restart=cuts.roles.restart,
        is_stoppage=cuts.roles.stoppage,
    )
    return endings(marked, cuts.actions, cuts.opens, cuts.outcomes)


class _Cuts(NamedTuple):
    roles: "_Roles"
    actions: Rows
    opens: Mask  # for each action: is it the first of a possession?
    stops: Rows  # for each possession: the event at which its clock stops
    outcomes: NDArray[np.str_]


class _Roles(NamedTuple):
    period: Rows
    team: Rows
    action: Mask
    restart: Mask
    shot: Mask
    stoppage: Mask


def _roles(play: pd.DataFrame, rule: Rule) -> _Roles:
    period = period_numbers(play)
    team = pd.factorize(play["team"])[0]
    restart = play["type"].isin(rule.restarts).to_numpy()
    shot = play["type"].isin(rule.shots).to_numpy()
    # Any goal stops play, so a kick-off opens a possession even where it is logged as a pass.
    goal = _flag(play, "goal").fillna(False).to_numpy(bool)
    stoppage = play["type"].isin(rule.stoppages).to_numpy() | goal
    return _Roles(period, team, _is_action(play, rule, team, period), restart, shot, stoppage)


def _cut(play: pd.DataFrame, rule: Rule) -> _Cuts:
    period, team, action, restart, shot, stoppage = roles = _roles(play, rule)

    # An action's fate is settled by the next thing that matters: another action, or a stoppage.
    actions = np.flatnonzero(action)
    following, period_goes_on = (
        part[actions] for part in next_in_period(action | stoppage, period)
    )
    is_final = (shot | stoppage)[actions]
    kept = period_goes_on & ~is_final & (action & ~restart)[following]
    kept &= team[following] == team[actions]

    # The wait for a restart is nobody's time, even if the stoppage before it wasn't logged.
    stops = np.where(is_final, actions, following - (period_goes_on & restart[following]))
    outcomes = np.where(
        shot[actions], "shot", np.where(is_final | period_goes_on, "loss", "censored")
    )
    return _Cuts(roles, actions, np.roll(~kept, 1), stops[~kept], outcomes[~kept])


def _is_action(play: pd.DataFrame, rule: Rule, team: Rows, period: Rows) -> Mask:
    certain = play["type"].isin(rule.certain).to_numpy()
    # Where the table doesn't say who won a contest, it is the side that next plays the ball.
    following, period_goes_on = next_in_period(certain, period)
    plays_next = period_goes_on & (team[following] == team)
    success = _flag(play, "success")
    won = np.where(success.isna(), plays_next, success.fillna(False).to_numpy(bool))
    return certain | (play["type"].isin(rule.contests).to_numpy() & won)


def _with_divided_balls(play: pd.DataFrame, rule: Rule) -> pd.DataFrame:
    """Makes each run of duels, which both sides log, one event of the side that has the ball.

    If neither has it, that is the side that plays it next. If play stops first, it is nobody's.
    """
    clear = replace(rule, contests=rule.contests - rule.divided, divided=frozenset())
    period, team, action, restart, shot, stoppage = _roles(play, clear)
    matters, is_duel = action | stoppage, play["type"].isin(rule.divided).to_numpy()
    before = np.maximum.accumulate(np.where(matters, np.arange(len(play)), 0))
    after, period_goes_on = next_in_period(matters, period)
    is_held = (action & ~shot & ~stoppage)[before] & (period[before] == period)
    is_claimed = period_goes_on & (action & ~restart)[after]
    owner = np.where(is_held, before, after)

    duels = pd.DataFrame({"period": period, "run": matters.cumsum(), "theirs": team != team[owner]})
    duels = duels[is_duel & (is_held | is_claimed)].sort_values("theirs", kind="stable")
    chosen = np.isin(np.arange(len(play)), duels.drop_duplicates(["period", "run"]).index)
    # Where only the opponent's entry exists, its place is mirrored, and its player isn't ours.
    theirs = chosen & (team != team[owner])
    ours = {"team": play["team"].mask(theirs, play["team"].to_numpy()[owner])}
    ours |= {name: play[name].mask(theirs, -play[name]) for name in ("x", "y") if name in play}
    ours |= {name: play[name].mask(theirs) for name in ("player", "position") if name in play}
    return play.assign(**ours)[chosen | ~is_duel]


def _flag(play: pd.DataFrame, column: str) -> pd.Series:
    """An optional yes-or-no column, in which a value may be missing."""
    try:
        return play.reindex(columns=[column])[column].astype("boolean")
    except (TypeError, ValueError) as error:
        raise InputError(f"The event table's `{column}` must be true, false or empty.") from error


def _play(events: pd.DataFrame, rule: Rule) -> pd.DataFrame:
    """The events that can belong to a possession, checked and in order."""
    if lacking := [column for column in REQUIRED_COLUMNS if column not in events]:
        raise InputError(f"The event table has no column `{lacking[0]}`.")
    for column in REQUIRED_COLUMNS:
        blank = events[column].isna()
        if column == "team":  # the ball going out, say, need not be anyone's event
            blank &= events["type"].isin(rule.certain | rule.contests)
        if blank.any():
            raise InputError(f"The event table has no `{column}` in row {blank.idxmax()}.")
    for column in ("period", "time"):
        if len(events) and not pd.api.types.is_numeric_dtype(events[column]):
            raise InputError(f"The event table's `{column}` must hold numbers.")
    # A card or a change after the last action mustn't keep a possession's clock running.
    idle = events["type"].isin(SHEET - rule.certain - rule.contests - rule.stoppages)
    play = in_order_of_play(events[(events["period"] != rule.shoot_out_period) & ~idle])
    return _with_divided_balls(play, rule) if rule.divided and len(play) else play


def opponents(possessions: pd.DataFrame, events: pd.DataFrame) -> pd.Series:
    """For rows with `match, team`, the other team in those `events`."""
    sides = events[["match", "team"]].dropna().drop_duplicates().groupby("match")["team"]
    for match, teams in sides:
        if len(teams) != 2:
            raise InputError(
                f"Match {match} needs two teams, but its events name {', '.join(map(str, teams))}."
            )
    one, other = (possessions["match"].map(team) for team in (sides.first(), sides.last()))
    return other.where(possessions["team"] == one, one)
