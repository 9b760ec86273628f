"""Why a pass can't be used.

Rows have their pass's number `kick`, and their `place`, `unit` and `line`. A check of passes gives
reasons, indexed by `kick`. A check of a whole match's export refuses it.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bayesfoot.data.clean.scale import FAR_OFF_PITCH, beyond_lines, check_not_yards, wrong_scales
from bayesfoot.data.events.columns import USUAL_PITCH
from bayesfoot.data.kicks import columns
from bayesfoot.data.kicks.columns import BOUNDS, FASTEST_BALL, FASTEST_PLAYER, OF_BALL, OF_PLAYERS
from bayesfoot.data.notices import listed, refusal
from bayesfoot.text import printable

_NEARLY_ALL = 0.8
_A_FEW, _MANY = 3, 20  # passes that make a habit, of what is blatant and of what is not
# In real matches the median pass leaves at 9 to 11 m/s. The median player runs at 2 m/s, and one in
# twenty at 5.
_SLOW_BALL, _FAST_BALL, _SLOW_PLAYER, _FAST_PLAYER = 2.0, 30.0, 0.7, 3.5
_NO_REASONS = pd.Series(dtype="str")


def pass_place(place: str, match: str, name: str) -> str:
    return printable(f"{place}, match {match}, pass {name}")


def check_exports(rows: pd.DataFrame) -> None:
    """Refuse the mistakes of a whole match, which no single pass shows."""
    match = rows.groupby(["place", "match"], sort=False).ngroup().to_numpy()
    length, width = _pitches(rows)
    scales = wrong_scales(rows["x"], rows["y"], match, (length, width), fewest=3)
    facts = rows[["place", "match", "kick", "role", "team"]].assign(
        x=abs(rows["x"]), y=abs(rows["y"]), speed=np.hypot(rows["vx"], rows["vy"])
    )
    for number, own in facts.assign(length=length, width=width).groupby(match):
        place, is_ball = "{place}, match {match}".format_map(own.iloc[0]), own["role"] == "ball"
        if number in scales:
            raise refusal(place, scales[number])
        others = own[~is_ball & (own["role"] != "passer")]  # who may be taking a throw-in
        furthest = others.groupby("kick")[["x", "y"]].max().dropna().to_numpy()
        check_not_yards(furthest, (own["length"].median(), own["width"].median()), place)
        if len(teams := own["team"][~is_ball].dropna().unique()) > 2:
            cause = f"it has {len(teams)} teams ({listed(teams, 6)})"
            raise refusal(place, f"{cause}. Spell each of the two one way")
        # A scene may be typed with the ball or the players at rest.
        speeds = own["speed"].set_axis(own["kick"]).where(lambda speed: speed > 0)
        _check_speeds(speeds[is_ball.array].dropna(), speeds[~is_ball.array].dropna(), place)


def _check_speeds(ball: pd.Series, player: pd.Series, place: str) -> None:
    passes, racing = player.index.nunique(), player.index[player > FASTEST_PLAYER].nunique()
    per_frame, per_hour = "metres per frame", "km/h or another small unit"
    suspicions = {
        ("ball's", per_frame): ball.median() < _SLOW_BALL,
        ("ball's", per_hour): ball.median() > _FAST_BALL and (ball > FASTEST_BALL).mean() > 0.1,
        ("players'", per_frame): len(player) >= _MANY and player.quantile(0.95) < _SLOW_PLAYER,
        ("players'", per_hour): player.median() > _FAST_PLAYER and racing >= max(2, passes / 10),
    }
    for (whose, look), is_suspected in suspicions.items():
        speeds = ball if whose == "ball's" else player
        if is_suspected and speeds.index.nunique() >= _A_FEW:
            raise refusal(
                place,
                f"the {whose} `vx, vy` aren't metres per second: the median speed is "
                f"{speeds.median():.3g} and the highest {speeds.max():.3g}, as in {look}",
            )


def scene_faults(rows: pd.DataFrame, unread: pd.DataFrame) -> pd.Series:
    """The first fault of each pass in what a prediction reads. `unread` has the faulty cells."""
    checks = (_empty_cells, _wrong_roles, _wrong_players, _wrong_targets, _impossible_values)
    found = [reasons for check in checks for reasons in check(rows)]
    return _first_of_each_pass([unreadable_cells(unread, afterwards=False), *found])


def result_faults(passes: pd.DataFrame, receivers: pd.DataFrame, needs_receiver: bool) -> pd.Series:
    """The passes whose result is unknown, or contradicts itself."""
    results = passes[["outcome"]].join(receivers.set_index("kick")[["role", "player"]])
    results = results.rename_axis("kick").reset_index()
    outcome, role = results["outcome"], results["role"]
    contradicted = (
        ((outcome == "complete") & (role == "opponent"))
        | ((outcome == "intercepted") & (role == "teammate"))
        | ((outcome == "out") & role.notna())
    )
    faults = {
        "more than one player has `received` it": results["kick"].duplicated(),
        "the passer, {player}, has `received` it": role == "passer",
        "nobody has `received` it, and its `outcome` isn't out or offside": (
            role.isna() & (~outcome.isin(["out", "offside"]) if needs_receiver else outcome.isna())
        ),
        "its `outcome` is {outcome}, but the {role} {player} has `received` it": contradicted,
    }
    said = [_reasons(results, found, reason) for reason, found in faults.items()]
    return _first_of_each_pass([passes["result_fault"].dropna(), *said])


def unreadable_cells(unread: pd.DataFrame, afterwards: bool) -> pd.Series:
    """Faults in the cells that only fitting and scoring read, or else in the others."""
    column = unread["column"]
    is_read = np.where(unread["role"] == "ball", column.isin(OF_BALL), column.isin(OF_PLAYERS))
    is_late = column.isin(columns.KNOWN_AFTERWARDS)
    return _reasons(unread, is_read & (is_late == afterwards), "{complaint}")


def _empty_cells(rows: pd.DataFrame) -> Iterator[pd.Series]:
    for name in ("role", "x", "y"):
        yield _reasons(rows, rows[name].isna(), f"`{name}` has no value")
    # A match that says whom passes are meant for may do without the ball's velocities, or the
    # players'. But where nearly all have one, an empty cell is a slip.
    is_moving = rows["vx"].notna() | rows["vy"].notna()
    names_targets = rows["intended"].notna().groupby(rows["file"]).transform("any")
    alike = [rows["file"], rows["match"], rows["role"] == "ball"]
    usually = is_moving.groupby(alike).transform("mean")
    is_needed = is_moving | (usually > _NEARLY_ALL) | ~names_targets
    for name in ("vx", "vy"):
        yield _reasons(rows, rows[name].isna() & is_needed, f"`{name}` has no value")
    yield _reasons(rows, rows["player"].isna() & (rows["role"] != "ball"), "`player` has no value")


def _wrong_roles(rows: pd.DataFrame) -> Iterator[pd.Series]:
    def count(*roles: str) -> pd.Series:
        return pd.Series(np.bincount(rows["kick"], rows["role"].isin(roles)).astype(int))

    for role in ("ball", "passer"):
        found = count(role)
        yield found[found != 1].map(
            lambda number, role=role: f"it has {number} {role}s" if number else f"it has no {role}"
        )
    others = count("teammate", "opponent")
    yield pd.Series("it has nobody who could receive the ball", others.index[others == 0])


def _wrong_players(rows: pd.DataFrame) -> Iterator[pd.Series]:
    players = rows[["kick", "unit", "line", "player", "team", "x", "y"]]
    players = players.assign(opposes=rows["role"] == "opponent")[rows["role"] != "ball"]
    # Both sides may have a number 7, though not on the same spot.
    twice = players.duplicated(["kick", "player", "opposes"])
    twice |= players.duplicated(["kick", "player", "x", "y"])
    yield _reasons(players, twice, "{player} is listed twice")

    sides = players.dropna(subset="team").drop_duplicates(["kick", "team", "opposes"])
    yield _reasons(sides, sides.duplicated(["kick", "team"]), "{team} has players on both sides")


def _wrong_targets(rows: pd.DataFrame) -> Iterator[pd.Series]:
    share = rows["intended"].fillna(0)
    faults = {
        "`intended` is {intended:g}, and must be from 0 to 1": ~share.between(0, 1),
        "it is `intended` for the {role}": (share > 0) & (rows["role"] != "teammate"),
        "it is `intended` for more than one team-mate": share.groupby(rows["kick"]).transform("sum")
        > 1.05,
    }
    return (_reasons(rows, found, reason) for reason, found in faults.items())


def _impossible_values(rows: pd.DataFrame) -> Iterator[pd.Series]:
    is_ball, pitch = rows["role"] == "ball", _pitches(rows)
    for name, (low, high) in BOUNDS.items():
        reason = f"`{name}` is {{{name}:g}}, and must be from {low} to {high}"
        yield _reasons(rows, is_ball & ((rows[name] < low) | (rows[name] > high)), reason)
    yield wrong_scales(rows["x"], rows["y"], rows["kick"], pitch, fewest=3)
    far_off = beyond_lines(rows["x"], rows["y"], pitch) > FAR_OFF_PITCH
    yield _reasons(rows, far_off, "the {role} at ({x:g}, {y:g}) is far off the pitch")
    rising = rows["vz"].fillna(0) * is_ball
    rows = rows.assign(speed=np.sqrt(rows["vx"] ** 2 + rows["vy"] ** 2 + rising**2))
    movers = ("the ball", is_ball, FASTEST_BALL), ("{player}", ~is_ball, FASTEST_PLAYER)
    for who, among, most in movers:
        reason = f"{who}'s speed is {{speed:.4g}} m/s, and above {most:g} is impossible"
        yield _reasons(rows, among & (rows["speed"] > most), reason)


def _pitches(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """For each row, the length and the width that its pass's ball states."""
    kick, is_ball = rows["kick"].to_numpy(), (rows["role"] == "ball").to_numpy()
    sizes = np.full((kick.max() + 1, 2), np.nan)
    sizes[kick[is_ball]] = rows[["pitch_length", "pitch_width"]].to_numpy()[is_ball]
    length, width = np.where(np.isnan(sizes), USUAL_PITCH, sizes)[kick].T
    return length, width


def _reasons(rows: pd.DataFrame, at_fault: pd.Series | np.ndarray, reason: str) -> pd.Series:
    """The reason, filled in from each pass's first row at fault, with its line if it has one."""
    if not at_fault.any():
        return _NO_REASONS
    rows = rows[at_fault].drop_duplicates("kick")
    reason += " ({unit} {line})" * ("line" in rows)
    return pd.Series(
        [reason.format_map(row) for row in rows.to_dict("records")], rows["kick"].array
    )


def _first_of_each_pass(reasons: list[pd.Series]) -> pd.Series:
    joined = pd.concat([_NO_REASONS, *(found for found in reasons if len(found))])
    return joined[~joined.index.duplicated()].sort_index()
