"""Cut the event table into possessions, by the rule of López Peña (2014, section 2).

A possession is a run of deliberate on-ball actions by one team, with the ball in play.
docs/possessions.md has the rule in full, and a worked example.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesfoot.data.events.columns import (
    CONTESTS,
    OPEN_PLAY,
    PASSES,
    RESTARTS,
    SHEET,
    SHOOT_OUT_PERIOD,
    STOPPAGES,
    Mask,
    Rows,
    in_order_of_play,
    next_in_period,
    period_numbers,
)
from bayesfoot.data.events.score import margins_at
from bayesfoot.errors import InputError

_SHOTS = frozenset({"shot"})
WITHOUT_CONTROL = frozenset({"clearance", "aerial"})
_TAKEN = frozenset(  # the player has the ball, unless the event is marked as a failure
    {"interception", "recovery", "keeper_pick_up", "save", "touch", "carry", "receipt"}
)
_WON = frozenset({"tackle", "loose_ball"})  # the player has it only if it is marked as a success
_GIVEN_AWAY = frozenset({"bad_touch", "dribble"})
_SPRINT, _SLACK = 8.0, 15.0  # m/s, and m for the errors of a place and a time that were typed
_GOAL_KICK = -47 + 0j  # which providers often give no place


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


FOOTBALL = Rule(
    OPEN_PLAY - _SHOTS, RESTARTS, _SHOTS, CONTESTS, STOPPAGES, shoot_out_period=SHOOT_OUT_PERIOD
)


class _Cut:
    """Events in the order of play, cut into possessions by a rule.

    For each event there are the numbers of its `period` and `team`, and whether it is an `action`,
    a `restart`, a `shot` or a `stoppage`. `actions` are the rows of those, and `possession` has
    each one's number. For each possession there are the rows of its `first` and `last` action and
    of the event at which its clock `stops`, and its `outcome`.
    """

    def __init__(self, play: pd.DataFrame, rule: Rule) -> None:
        self.play, self.period, self.team = play, period_numbers(play), play["team"].factorize()[0]
        roles = (rule.restarts, rule.shots, rule.stoppages, rule.certain, rule.contests)
        self.restart, self.shot, stoppage, certain, contest = (
            play["type"].isin(types).to_numpy() for types in roles
        )
        # Any goal stops play, so a kick-off opens a possession even where it is logged as a pass.
        self.stoppage = stoppage | _is(play, "goal")
        # Where the table doesn't say who won a contest, it is the side that next plays the ball.
        next_play, has_next_play = next_in_period(certain, self.period)
        plays_next = has_next_play & (self.team[next_play] == self.team)
        won = _is(play, "success") | plays_next & ~_is(play, "success", False)
        self.action = certain | contest & won

        # An action's fate is settled by the next thing that matters: another action, or a stoppage.
        self.actions = actions = np.flatnonzero(self.action)
        following, period_goes_on = (
            part[actions] for part in next_in_period(self.action | self.stoppage, self.period)
        )
        is_final = (self.shot | self.stoppage)[actions]
        kept = period_goes_on & ~is_final & (self.action & ~self.restart)[following]
        closes = ~(kept & (self.team[following] == self.team[actions]))
        self.possession = closes.cumsum() - closes
        self.first, self.last = actions[np.roll(closes, 1)], actions[closes]
        # The wait for a restart is nobody's time, even if the stoppage before it wasn't logged.
        waits = period_goes_on & self.restart[following]
        self.stops = np.where(is_final, actions, following - waits)[closes]
        endings = [self.shot[self.last], (is_final | period_goes_on)[closes]]
        self.outcome = np.select(endings, ["shot", "loss"], "censored")


def cut_possessions(events: pd.DataFrame, rule: Rule = FOOTBALL) -> pd.DataFrame:
    """A row per possession: `match, period, time, duration, team, opponent, length, outcome`.

    `length` counts its actions, the last included. `outcome` is `shot`, `loss`, or `censored` if
    the period ended first. `duration` runs from the first action to the event that ended it.
    Then come `lead, extra_players` at its start, and `ending, lost_x, lost_y`.
    """
    cut = _cut(events, rule)
    first = cut.play.iloc[cut.first].reset_index(drop=True)
    table = first[["match", "period", "time"]].assign(
        duration=cut.play["time"].to_numpy()[cut.stops] - first["time"],
        team=first["team"],
        opponent=opponents(first, events),
        length=np.bincount(cut.possession),
        outcome=pd.array(cut.outcome, dtype="str"),
    )
    ended = _endings(cut).drop(columns="lost_by")
    return pd.concat([table, margins_at(events, table), ended], axis="columns")


def cut_actions(
    events: pd.DataFrame, rule: Rule = FOOTBALL, *, with_endings: bool = False
) -> pd.DataFrame:
    """The rows of `events` that are actions, in the order of play, with two more columns.

    `possession` is the action's row in `cut_possessions(events)`, and `step` counts from 1 in it.
    `with_endings`, each possession's last action also has `ending, lost_x, lost_y, lost_by`.
    """
    cut = _cut(events, rule)
    step = np.arange(len(cut.actions)) - cut.actions.searchsorted(cut.first)[cut.possession] + 1
    actions = cut.play.iloc[cut.actions].assign(possession=cut.possession, step=step)
    if not with_endings:
        return actions
    ended = _endings(cut).set_axis(cut.last).reindex(cut.actions)
    return actions.assign(**{name: ended[name].array for name in ended})


def _cut(events: pd.DataFrame, rule: Rule) -> _Cut:
    # A card or a change after the last action mustn't keep a possession's clock running.
    idle = events["type"].isin(SHEET - rule.certain - rule.contests - rule.stoppages)
    play = in_order_of_play(events[(events["period"] != rule.shoot_out_period) & ~idle])
    return _Cut(_with_divided_balls(play, rule) if rule.divided and len(play) else play, rule)


def _with_divided_balls(play: pd.DataFrame, rule: Rule) -> pd.DataFrame:
    """Makes each run of duels, which both sides log, one event of the side that has the ball.

    If neither has it, that is the side that plays it next. If play stops first, it is nobody's.
    """
    cut = _Cut(play, replace(rule, contests=rule.contests - rule.divided, divided=frozenset()))
    period, team = cut.period, cut.team
    matters, is_duel = cut.action | cut.stoppage, play["type"].isin(rule.divided).to_numpy()
    before = np.maximum.accumulate(np.where(matters, np.arange(len(play)), 0))
    after, period_goes_on = next_in_period(matters, period)
    is_held = (cut.action & ~cut.shot & ~cut.stoppage)[before] & (period[before] == period)
    is_claimed = period_goes_on & (cut.action & ~cut.restart)[after]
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


def _is(play: pd.DataFrame, column: str, value: bool = True) -> Mask:
    """Where an optional yes-or-no column has that value."""
    flags = play.reindex(columns=[column])[column].astype("boolean")
    return (flags == value).to_numpy(bool, na_value=False)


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


def _endings(cut: _Cut) -> pd.DataFrame:
    """What became of the ball after each possession: `ending, lost_x, lost_y, lost_by`.

    The paper's `loss` is any ending but a shot, so it takes in every foul and corner won.
    """
    play, team, first, last = cut.play, cut.team, cut.first, cut.last
    has_next = _next(cut.period[first]) == cut.period[first]
    has_next[-1:] = False
    is_theirs_next = has_next & (_next(team[first]) != team[first])

    def before_the_next(wanted: Mask) -> Mask:
        so_far = np.append(0, wanted.cumsum())
        return has_next & (so_far[_next(first)] > so_far[last])

    is_goal = before_the_next(_is(play, "goal") | (play["type"] == "own_goal").to_numpy())
    is_dead = before_the_next(cut.stoppage) | _next(cut.restart[first])
    # A side that only heads or clears the ball out of play never had it: that is a corner won.
    controlled = ~play["type"].isin(WITHOUT_CONTROL).to_numpy()[cut.actions]
    is_cleared = np.bincount(cut.possession, controlled) == 0
    is_put_out = is_cleared & (is_theirs_next & is_dead | is_goal)
    is_turnover = is_theirs_next & ~is_goal & (is_dead | ~_next(is_put_out))
    fits = [cut.shot[last], ~has_next, is_turnover]
    ending = np.select(fits, ["shot", "censored", "turnover"], "restart")
    lost = np.flatnonzero(ending == "turnover")
    table = _losses(play, team, last[lost], first[lost + 1], is_dead[lost]).set_axis(lost)
    return pd.DataFrame({"ending": ending}, dtype="str").join(table)


def _losses(
    play: pd.DataFrame, team: Rows, ours: Rows, theirs: Rows, is_dead: Mask
) -> pd.DataFrame:
    """From the events between our last action and their first, which are at these rows."""
    kind, rows = play["type"], np.arange(len(play))
    succeeded, failed = _is(play, "success"), _is(play, "success", False)
    has_ball = kind.isin(_TAKEN).to_numpy() & ~failed | kind.isin(_WON).to_numpy() & succeeded
    loser = np.append(-1, team[ours])[np.searchsorted(ours, rows)]  # in the latest turnover
    is_ours, is_theirs = team == loser, (team != loser) & (team >= 0)

    def latest(wanted: Mask) -> Rows:
        """Or our last action, if there is none after it."""
        return np.maximum(np.maximum.accumulate(np.where(wanted, rows, 0))[theirs - 1], ours)

    # A ball that they touch isn't theirs yet if we get it back, or if it runs out of play.
    place, end = _places(play, "x", "y"), _places(play, "end_x", "end_y")
    gains = np.append(np.flatnonzero(is_theirs & has_ball & ~np.isnan(place)), len(play))
    held = latest(is_ours & has_ball | (kind == "out").to_numpy())
    won = np.minimum(gains[np.searchsorted(gains, held, side="right")], theirs)
    is_misplaced = _is_misplaced(play, place, won, theirs)
    won = np.where(is_misplaced, theirs, won)
    is_goal_kick = (kind == "goal_kick").to_numpy()[won] & ~np.isnan(place).all()
    where = -np.where(is_goal_kick & np.isnan(place[won]), _GOAL_KICK, place[won])

    # Where nobody is logged as taking a stray pass, they got it where it ended.
    touched = latest(is_ours & (has_ball | kind.isin(_GIVEN_AWAY).to_numpy()))
    is_pass = kind.isin(PASSES).to_numpy()[ours]
    is_first_time = kind.isin(WITHOUT_CONTROL).to_numpy()
    is_stray = is_pass & failed[ours] & (touched == ours) & (won == theirs)
    # A provider may copy a pass's end from the next event, even from a misplaced one.
    is_stray &= ~is_dead & ~is_first_time[theirs] & ~is_misplaced
    where = np.where((is_stray | np.isnan(where)) & ~np.isnan(end[ours]), end[ours], where)

    fouled = latest(is_ours & (kind == "foul").to_numpy())
    culprit = np.where((fouled > touched) & (fouled < won), fouled, touched)
    names = play.reindex(columns=["player", "recipient"]).astype("str")
    player = names["player"].iloc[culprit].reset_index(drop=True)
    is_received = (culprit == ours) & is_pass & succeeded[ours]
    player = player.mask(is_received, names["recipient"].iloc[ours].reset_index(drop=True))
    player = player.mask((culprit == ours) & is_first_time[ours])
    x, y = (np.where(np.isnan(where), np.nan, part + 0.0) for part in (where.real, where.imag))
    return pd.DataFrame({"lost_x": x, "lost_y": y, "lost_by": player})


def _is_misplaced(play: pd.DataFrame, place: np.ndarray, won: Rows, played: Rows) -> Mask:
    """Did one player win the ball further from where they then played it than anyone could run?"""
    time, player = play["time"].to_numpy(float), play.reindex(columns=["player"])["player"]
    code = pd.factorize(player)[0]
    reach = _SLACK + _SPRINT * (time[played] - time[won])
    return (
        (code[won] == code[played]) & (code[won] >= 0) & (abs(place[played] - place[won]) > reach)
    )


def _places(play: pd.DataFrame, *columns: str) -> NDArray[np.complex128]:
    table = play.reindex(columns=list(columns))
    x, y = (pd.to_numeric(table[name], errors="coerce").to_numpy(float) for name in columns)
    return x + 1j * y


def _next(values: np.ndarray) -> np.ndarray:
    """For each possession, the next one's value. The last gets the first's."""
    return np.roll(values, -1)
