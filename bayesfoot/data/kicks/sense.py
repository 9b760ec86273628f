"""Mistakes of a whole match's export, which no single pass shows.

What has one reading is put right, and the rest is refused. Rows carry their pass's number, `kick`.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import KICK_OFF_SECONDS
from bayesfoot.data.kicks.columns import BALL_DEFAULTS, KEY, MOTION
from bayesfoot.data.kicks.faults import FASTEST_BALL, FASTEST_PLAYER, pass_place, wrong_units
from bayesfoot.data.notices import refusal, tell
from bayesfoot.data.scales import check_scale
from bayesfoot.data.tables.reading import Table
from bayesfoot.errors import InputError
from bayesfoot.text import counted, printable

_A_FEW, _MANY = 3, 20  # passes that make a habit, of what is blatant and of what is not
# In real matches the median pass leaves at 9 to 11 m/s. The median player runs at 2 m/s, and one in
# twenty at 5.
_SLOW_BALL, _FAST_BALL, _SLOW_PLAYER, _FAST_PLAYER = 2.0, 30.0, 0.7, 3.5
_OUTSIDE = 4.0  # m; further than a throw-in is taken from
_KEEPER_DEPTH, _LAST_MAN_DEPTH = 5.0, 25.0  # m from the halfway line
_FULL_SCENE = 18  # players
_AGREED = 0.8
_LONGEST_MATCH = 4 * 3600.0  # s
_TURNED = [*MOTION, "end_x", "end_y"]


def with_sense(table: Table) -> Table:
    """The table with every pass played towards +x, and every period timed from its start."""
    _check_units(table)
    rows = table.rows
    backward: list[int] = []
    late: dict[int, float] = {}
    for match, own in rows.groupby("match", sort=False, observed=True):
        place = printable(f"{table.place}, match {match}")
        balls = own[own["role"] == "ball"].drop_duplicates("kick").set_index("kick")
        players = own[own["role"] != "ball"]
        _check_players_on_pitch(place, balls, players)
        for cause in (_third_team(players), _wrong_speeds(balls, players), _balls_off_pitch(balls)):
            if cause:
                raise refusal(place, cause)
        backward.extend(_played_backward(place, balls, players))
        late |= _clock_ahead(place, balls)
    if backward:
        turn = np.where(rows["kick"].isin(backward), -1, 1)
        rows = rows.assign(**{name: rows[name] * turn + 0.0 for name in _TURNED})
    if late:
        rows = rows.assign(time=rows["time"] - rows["kick"].map(late).fillna(0))
    return replace(table, rows=rows)


def _check_units(table: Table) -> None:
    """Units belong to a match's export, so its passes that happen to look right are wrong too."""
    passes = table.rows.drop_duplicates("kick").set_index("kick")[KEY]
    passes["reason"] = wrong_units(table.rows)
    is_habit = passes["reason"].notna().groupby(passes["match"]).transform("mean") >= 0.5
    for match, name, reason in passes[is_habit].dropna().itertuples(index=False):
        raise refusal(pass_place(table.place, match, name), reason)


def _third_team(players: pd.DataFrame) -> str | None:
    teams = players["team"].dropna().unique()
    if len(teams) <= 2:
        return None
    return f"it has {len(teams)} teams ({', '.join(teams[:6])}). Spell each of the two one way"


def _wrong_speeds(balls: pd.DataFrame, players: pd.DataFrame) -> str | None:
    # A scene may be typed with the ball or the players at rest.
    ball, player = (
        pd.Series(np.hypot(rows["vx"], rows["vy"]).to_numpy(), kick).loc[lambda speed: speed > 0]
        for rows, kick in ((balls, balls.index), (players, players["kick"]))
    )
    per_frame, per_hour = "metres per frame", "km/h or another small unit"
    if len(ball) >= _A_FEW and ball.median() < _SLOW_BALL:
        return _not_per_second("ball's", ball, per_frame)
    if len(ball) >= _A_FEW and ball.median() > _FAST_BALL and (ball > FASTEST_BALL).mean() > 0.1:
        return _not_per_second("ball's", ball, per_hour)
    if (passes := player.index.nunique()) < _A_FEW:
        return None
    if len(player) >= _MANY and player.quantile(0.95) < _SLOW_PLAYER:
        return _not_per_second("players'", player, per_frame)
    with_a_racer = player.index[player > FASTEST_PLAYER].nunique()
    if player.median() > _FAST_PLAYER and with_a_racer >= max(2, passes / 10):
        return _not_per_second("players'", player, per_hour)
    return None


def _not_per_second(whose: str, speeds: pd.Series, look: str) -> str:
    return (
        f"the {whose} `vx, vy` aren't metres per second: the median speed is "
        f"{speeds.median():.3g} and the highest {speeds.max():.3g}, which looks like {look}"
    )


def _balls_off_pitch(balls: pd.DataFrame) -> str | None:
    """Scales about the centre spot, on which most passes still fit on the pitch."""
    for axis, side in (("x", "pitch_length"), ("y", "pitch_width")):
        size = balls[side].fillna(BALL_DEFAULTS[side])
        outside = (balls[axis].abs() > size / 2 + _OUTSIDE).sum()
        if len(balls) >= _MANY and outside >= max(_A_FEW, len(balls) / 20):
            return (
                f"the coordinates aren't metres from the centre spot, or `{side}` isn't "
                f"{size.median():g}: {outside:,} of {len(balls):,} passes start well off the "
                f"pitch, and the ball's {axis} runs from {balls[axis].min():g} to "
                f"{balls[axis].max():g}"
            )
    return None


def _check_players_on_pitch(place: str, balls: pd.DataFrame, players: pd.DataFrame) -> None:
    others = players[players["role"] != "passer"]  # who may be taking a throw-in
    furthest = others[["x", "y"]].abs().groupby(others["kick"]).max().dropna()
    length, width = balls[["pitch_length", "pitch_width"]].fillna(BALL_DEFAULTS).median()
    check_scale(furthest.to_numpy(), (length, width), place)


def _played_backward(place: str, balls: pd.DataFrame, players: pd.DataFrame) -> list[int]:
    """The passes in which the passer's team attacks towards -x."""
    facing, is_sure = _facing(players)
    if not (facing < 0).any():
        return []
    passers = players[players["role"] == "passer"].drop_duplicates("kick").set_index("kick")
    passes = balls[["pass", "period"]].assign(team=passers["team"], facing=facing)
    passes["is_sure"] = passes.index.isin(is_sure.index[is_sure])
    backward = []
    # A team attacks one way for a period, so its clear passes speak for the others.
    for _, spell in passes.groupby(["period", "team"], dropna=False, observed=True):
        shown = spell.dropna(subset="facing")
        wrong = shown[shown["facing"] < 0]
        if not (wrong["is_sure"].any() or len(wrong) >= max(_A_FEW, len(spell) / 4)):
            continue
        if len(wrong) >= _AGREED * len(shown):
            backward.extend(spell.index[~(spell["is_sure"] & (spell["facing"] > 0))])
        elif len(wrong) <= (1 - _AGREED) * len(shown) or len(shown) == len(spell):
            backward.extend(wrong.index[wrong["is_sure"] | (len(shown) == len(spell))])
        else:
            raise InputError(
                f"{place}: the passer's team must attack towards +x, but by the goalkeepers' places"
                f" it attacks towards -x in {len(wrong):,} of {counted(len(spell), 'pass')}, such "
                f"as {printable(wrong['pass'].iloc[0])}, and others don't show their direction. "
                "Turn them, or give each pass its `period` and each player his `team`."
            )
    if backward:
        tell(
            f"{place}: turned {len(backward):,} of {counted(len(balls), 'pass')} round, since the "
            "goalkeepers' places show the passer's team attacking towards -x."
        )
    return backward


def _facing(players: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """By pass, +1 or -1 where the direction shows, and whether the opponents' keeper shows it."""
    players = players[["kick", "role", "position", "x"]].dropna(subset=["role", "x"])
    opposes = players["role"] == "opponent"
    depth = players["x"].where(opposes, -players["x"])  # towards a player's own goal
    is_keeper = players["position"] == "goalkeeper"
    keepers = depth[is_keeper].groupby(players["kick"][is_keeper])
    facing = _sign(keepers.min(), keepers.max(), _KEEPER_DEPTH)
    # The passer's own keeper may have gone up for a corner.
    is_sure = (is_keeper & opposes).groupby(players["kick"]).any()

    # Where none is marked, a full scene's last man at each end is the keeper.
    scenes = players.groupby("kick")["x"]
    ends = [depth[scenes.idxmin()].to_numpy(), depth[scenes.idxmax()].to_numpy()]
    least, most = (pd.Series(pick(*ends), is_sure.index) for pick in (np.minimum, np.maximum))
    is_wide = (scenes.min() < -_LAST_MAN_DEPTH) & (scenes.max() > _LAST_MAN_DEPTH)
    unmarked = is_wide & (scenes.size() >= _FULL_SCENE) & ~is_sure.index.isin(keepers.size().index)
    by_last_men = _sign(least[unmarked], most[unmarked], 0)
    if len(by_last_men) >= max(_A_FEW, len(is_sure) / 4):
        facing = pd.concat([facing, by_last_men])
    return facing, is_sure


def _sign(least: pd.Series, most: pd.Series, margin: float) -> pd.Series:
    sign = (least > margin).astype(float) - (most < -margin)
    return sign[sign != 0]


def _clock_ahead(place: str, balls: pd.DataFrame) -> dict[int, float]:
    """By pass, what a clock that runs on has added. Times that aren't seconds are refused."""
    timed = balls.dropna(subset="time")
    time, gaps = timed["time"], timed["time"].drop_duplicates().sort_values().diff()
    look = None
    if len(timed) >= _A_FEW and time.median() > _LONGEST_MATCH and gaps.median() > 10:
        look = "milliseconds or frames"
    elif time.nunique() >= _MANY and time.max() < 130 and np.ptp(time) < len(timed) / 2:
        look = "minutes"
    if look:
        raise InputError(
            f"{place}: `time` isn't seconds from the start of the period: it runs from "
            f"{time.min():g} to {time.max():g} in {len(timed):,} passes, which looks like {look}."
        )
    ahead: dict[int, float] = {}
    for period in (2, 3, 4):
        start = KICK_OFF_SECONDS[period]
        own, before = time[timed["period"] == period], time[timed["period"] == period - 1]
        # Passes from stoppage time alone are late on either clock.
        if len(own) < _A_FEW or own.min() < start or own.max() < 3600:
            continue
        if before.max() > start and before.max() <= own.min() < before.max() + 60:
            raise InputError(
                f"{place}: `time` runs on from {before.max():g} to {own.min():g} in period "
                f"{period}, whose start can't be told. Count it from the start of each period."
            )
        tell(f"{place}: period {period} is timed from {start:g} s, which was taken off.")
        ahead |= dict.fromkeys(own.index, start)
    return ahead
