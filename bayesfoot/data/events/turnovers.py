"""What became of the ball after each possession: who had it next, where, and who lost it.

The paper's `loss` is any ending but a shot, so it takes in every foul and corner won.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from bayesfoot.data.events.columns import PASSES
from bayesfoot.data.events.order import Mask, Rows

WITHOUT_CONTROL = frozenset({"clearance", "aerial"})
_TAKEN = frozenset(  # the player has the ball, unless the event is marked as a failure
    {"interception", "recovery", "keeper_pick_up", "save", "touch", "carry", "receipt"}
)
_WON = frozenset({"tackle", "loose_ball"})  # he has it only if it is marked as a success
_GIVEN_AWAY = frozenset({"bad_touch", "dribble"})
_SPRINT, _SLACK = 8.0, 15.0  # m/s, and m for the errors of a place and a time that were typed
_GOAL_KICK = -47 + 0j  # which providers often give no place


def endings(
    play: pd.DataFrame, actions: Rows, opens: Mask, outcomes: NDArray[np.str_]
) -> pd.DataFrame:
    """A row per possession: `ending, lost_x, lost_y, lost_by`.

    `play` is the events in order, with `spell` numbering their periods, the flags `success` and
    `goal`, and `is_restart` and `is_stoppage`. `opens` marks the first of each run of `actions`.
    """
    first, last = actions[opens], actions[np.roll(opens, -1)]
    spell, team = play["spell"].to_numpy()[first], pd.factorize(play["team"])[0]
    has_next = _next(spell) == spell
    has_next[-1:] = False
    is_theirs_next = has_next & (_next(team[first]) != team[first])

    def before_the_next(wanted: pd.Series) -> Mask:
        so_far = np.append(0, wanted.to_numpy(bool).cumsum())
        return has_next & (so_far[_next(first)] > so_far[last])

    is_goal = before_the_next(play["goal"] | (play["type"] == "own_goal"))
    is_dead = before_the_next(play["is_stoppage"]) | _next(play["is_restart"].to_numpy()[first])
    # A side that only heads or clears the ball out of play never had it: that is a corner won.
    controlled = ~play["type"].isin(WITHOUT_CONTROL).to_numpy()[actions]
    is_cleared = np.bincount(opens.cumsum() - 1, controlled, len(first)) == 0
    is_put_out = is_cleared & (is_theirs_next & is_dead | is_goal)
    is_turnover = is_theirs_next & ~is_goal & (is_dead | ~_next(is_put_out))
    ending = np.select(
        [outcomes == "shot", ~has_next, is_turnover], ["shot", "censored", "turnover"], "restart"
    )
    lost = np.flatnonzero(ending == "turnover")
    table = _losses(play, team, last[lost], first[lost + 1], is_dead[lost]).set_axis(lost)
    table = table.reindex(range(len(first)))
    table.insert(0, "ending", pd.array(ending, dtype="str"))
    return table


def _losses(
    play: pd.DataFrame, team: Rows, ours: Rows, theirs: Rows, is_dead: Mask
) -> pd.DataFrame:
    """From the events between our last action and their first, which are at these rows."""
    kind, rows = play["type"], np.arange(len(play))
    succeeded, failed = ((play["success"] == v).fillna(False).to_numpy(bool) for v in (True, False))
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
    """Did one player win the ball further from where he then played it than he could have run?"""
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
