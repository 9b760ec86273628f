"""Why a pass can't be used. Each check gives reasons, indexed by the pass's number `kick`."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.columns import BALL_DEFAULTS, KNOWN_AFTERWARDS, OF_BALL, OF_PLAYERS
from bayesfoot.data.tables.reading import Table
from bayesfoot.text import printable

FASTEST_BALL, FASTEST_PLAYER = 45.0, 13.0  # m/s
FAR_OFF_PITCH = 15.0  # m; broadcast tracking puts real players up to 8 m off
BALL_RANGES = {
    "z": (-1, 50, "m"),
    "pitch_length": (15, 130, "m"),
    "pitch_width": (10, 100, "m"),
    "frame_age": (0, 10, "s"),
}

_BESIDE_LINE = 5.0  # m; room for a corner or a throw-in
_LONGEST_SCALE = 130.0  # providers' scales end at 100, 105 or 120
_TOO_MANY_FOR_A_QUARTER = 20
_NEARLY_ALL = 0.8
_NO_REASONS = pd.Series(dtype="str")


def pass_place(place: str, match: str, name: str) -> str:
    return printable(f"{place}, match {match}, pass {name}")


def wrong_units(rows: pd.DataFrame) -> pd.Series:
    """The passes whose places, taken together, aren't metres from the centre spot."""
    x, y = rows["x"].to_numpy(), rows["y"].to_numpy()
    scenes = pd.DataFrame(
        {
            "size": np.maximum(np.abs(x), np.abs(y)),
            "lowest": np.minimum(x, y),
            "outside": _metres_off_pitch(rows) > _BESIDE_LINE,
        }
    ).groupby(rows["kick"].to_numpy())
    count, largest = scenes["size"].count(), scenes["size"].max()
    # A scene may well lie in one quarter of the pitch. It can't lie beyond it, and two teams don't
    # crowd into it for most of a match.
    in_quarter = (scenes["lowest"].min() > -_BESIDE_LINE) & (largest <= _LONGEST_SCALE)
    match = rows["match"].groupby(rows["kick"].to_numpy()).first()
    is_habit = in_quarter.groupby(match).transform("mean") >= 0.5
    crowded = is_habit & (count >= _TOO_MANY_FOR_A_QUARTER)
    from_corner = in_quarter & ((scenes["outside"].sum() >= 2) | crowded)
    suspicions = {
        "centimetres or another small unit": scenes["size"].median() > _LONGEST_SCALE,
        "fractions of the pitch": (largest <= 1.5) & (count >= 3),
        "distances from a corner, or a scale of 0 to 100": from_corner,
    }
    suspected = _first_of_each_pass(
        [pd.Series(look, seen.index[seen]) for look, seen in suspicions.items()]
    )
    if suspected.empty:
        return suspected
    spans = rows.groupby("kick").agg(
        x0=("x", "min"), x1=("x", "max"), y0=("y", "min"), y1=("y", "max")
    )
    spans = spans.assign(look=suspected).reset_index()
    return _reasons(
        spans,
        spans["look"].notna(),
        "the coordinates aren't metres from the centre spot: x runs from {x0:g} to {x1:g} and "
        "y from {y0:g} to {y1:g}, which looks like {look}",
    )


def scene_faults(table: Table) -> pd.Series:
    """The first fault of each pass in what a prediction reads."""
    rows = table.rows
    is_ball = rows["role"] == "ball"
    balls, players = rows[is_ball], rows[~is_ball]
    return _first_of_each_pass(
        [
            _unreadable_cells(table, afterwards=False),
            *_empty_cells(rows),
            *_wrong_roles(rows),
            *_wrong_players(players),
            *_wrong_targets(rows),
            wrong_units(rows),
            *_impossible_values(rows, balls, players),
        ]
    )


def unreadable_results(table: Table) -> pd.Series:
    """Faults in cells that only fitting and scoring read."""
    return _first_of_each_pass([_unreadable_cells(table, afterwards=True)])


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


def _unreadable_cells(table: Table, afterwards: bool) -> pd.Series:
    if table.faults.empty:
        return _NO_REASONS
    faults = table.faults.join(table.rows[["kick", "role"]])
    column = faults["column"]
    is_read = np.where(faults["role"] == "ball", column.isin(OF_BALL), column.isin(OF_PLAYERS))
    return _reasons(faults, is_read & (column.isin(KNOWN_AFTERWARDS) == afterwards), "{complaint}")


def _empty_cells(rows: pd.DataFrame) -> Iterator[pd.Series]:
    for name in ("role", "x", "y"):
        yield _reasons(rows, rows[name].isna(), f"`{name}` has no value")
    # A match that says whom passes are meant for may do without the ball's velocities, or the
    # players'. But where nearly all have one, an empty cell is a slip.
    is_moving = rows[["vx", "vy"]].notna().any(axis="columns")
    usually = is_moving.groupby([rows["match"], rows["role"] == "ball"]).transform("mean")
    is_needed = is_moving | (usually > _NEARLY_ALL) | rows["intended"].isna().all()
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


def _wrong_players(players: pd.DataFrame) -> Iterator[pd.Series]:
    opposes = players["role"] == "opponent"
    players = players[["kick", "player", "team", "x", "y"]].assign(opposes=opposes)
    # Both sides may have a number 7, though not on the same spot.
    twice = players.duplicated(["kick", "player", "opposes"])
    twice |= players.duplicated(["kick", "player", "x", "y"])
    yield _reasons(players, twice, "{player} is listed twice")

    sides = players.dropna(subset="team").drop_duplicates(["kick", "team", "opposes"])
    yield _reasons(sides, sides.duplicated(["kick", "team"]), "{team} has players on both sides")


def _wrong_targets(rows: pd.DataFrame) -> Iterator[pd.Series]:
    share = rows["intended"].fillna(0)
    yield _reasons(
        rows, ~share.between(0, 1), "`intended` is {intended:g}, and must be from 0 to 1"
    )
    yield _reasons(
        rows, (share > 0) & (rows["role"] != "teammate"), "it is `intended` for the {role}"
    )
    total = share.groupby(rows["kick"]).transform("sum")
    yield _reasons(rows, total > 1.05, "it is `intended` for more than one team-mate")


def _impossible_values(
    rows: pd.DataFrame, balls: pd.DataFrame, players: pd.DataFrame
) -> Iterator[pd.Series]:
    for name, (low, high, unit) in BALL_RANGES.items():
        yield _reasons(
            balls,
            (balls[name] < low) | (balls[name] > high),
            f"`{name}` is {{{name}:g}}, and must be from {low} to {high} {unit}",
        )
    far_off = _metres_off_pitch(rows) > FAR_OFF_PITCH
    yield _reasons(rows, far_off, "the {role} at ({x:g}, {y:g}) is far off the pitch")
    along_ground = np.hypot(balls["vx"], balls["vy"])
    balls = balls.assign(speed=np.hypot(along_ground, balls["vz"].fillna(0)))
    players = players.assign(speed=np.hypot(players["vx"], players["vy"]))
    yield _reasons(
        balls,
        balls["speed"] > FASTEST_BALL,
        f"the ball's speed is {{speed:.4g}} m/s, and above {FASTEST_BALL:g} is impossible",
    )
    yield _reasons(
        players,
        players["speed"] > FASTEST_PLAYER,
        f"{{player}}'s speed is {{speed:.4g}} m/s, and above {FASTEST_PLAYER:g} is impossible",
    )


def _metres_off_pitch(rows: pd.DataFrame) -> np.ndarray:
    kick, is_ball = rows["kick"].to_numpy(), (rows["role"] == "ball").to_numpy()

    def beyond(axis: str, side: str) -> np.ndarray:
        lengths = np.full(kick.max() + 1, BALL_DEFAULTS[side])
        stated = is_ball & rows[side].notna().to_numpy()
        lengths[kick[stated]] = rows[side].to_numpy()[stated]
        return np.abs(rows[axis].to_numpy()) - lengths[kick] / 2

    return np.maximum(beyond("x", "pitch_length"), beyond("y", "pitch_width"))


def _reasons(rows: pd.DataFrame, at_fault: pd.Series | np.ndarray, reason: str) -> pd.Series:
    """The reason, filled in from each pass's first row at fault, with its line if it has one."""
    if not at_fault.any():
        return _NO_REASONS
    rows = rows[at_fault].drop_duplicates("kick")
    said = [reason.format_map(row) for row in rows.to_dict("records")]
    if unit := rows.index.name:
        said = [f"{text} ({unit} {line})" for text, line in zip(said, rows.index, strict=True)]
    return pd.Series(said, rows["kick"].to_numpy())


def _first_of_each_pass(reasons: list[pd.Series]) -> pd.Series:
    joined = pd.concat([_NO_REASONS, *(found for found in reasons if len(found))])
    return joined[~joined.index.duplicated()].sort_index()
