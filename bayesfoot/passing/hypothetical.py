"""Hypothetical passes: a real scene with its players moved (the paper's section 6.2)."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.columns import MOTION, MOVED, as_kick_table
from bayesfoot.data.kicks.faults import scene_faults
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.data.limits import PLAYERS_PER_PASS, check_limit
from bayesfoot.errors import InputError, unknown
from bayesfoot.text import printable

type Moves = Mapping[str, tuple[float, float]]

_FROM_NOWHERE = 500.0  # m by which a player who was added has come


def moved(kick: Kicks, moves: Moves) -> Kicks:
    """Returns one pass with these players, or the `ball`, moved by (dx, dy) metres.

    The ball goes with the passer.
    """
    pieces = pieces_of(kick)
    for name, (dx, dy) in moves.items():
        row = _row_of(str(name), pieces)
        with_ball = (pieces["role"] == "ball") & (pieces["role"][row] == "passer")
        pieces.loc[with_ball | (pieces.index == row), ["x", "y"]] += np.array([dx, dy])
    return edited(kick, pieces)


def pieces_of(kick: Kicks) -> pd.DataFrame:
    """Returns the ball and then the players of one pass, each with its `row` in `kick.players`."""
    players = kick.players[["role", "player", *MOTION]].reset_index(names="row")
    return pd.concat([kick.passes[MOTION].assign(role="ball"), players], ignore_index=True)


def edited(real: Kicks, pieces: pd.DataFrame) -> Kicks:
    """Returns a real pass with edited `pieces_of` it. A player with no `row` has been added.

    Each player's `moved_x, moved_y` say how far they have moved, as seen along the ball's path.
    """
    _check(real, pieces)
    ball, new = pieces.iloc[0], pieces.iloc[1:].reset_index(drop=True)
    was = real.players.reindex(new["row"].astype(float).fillna(-1)).reset_index(drop=True)
    (place, velocity), (real_place, real_velocity) = _motion(pieces), _motion(real.passes)
    turn = np.exp(1j * np.nan_to_num(np.angle(velocity[0]) - np.angle(real_velocity[0])))
    at_the_kick = _motion(was)[0] - np.nan_to_num(was[MOVED].to_numpy(float)) @ [1, 1j]
    shift = place[1:] - place[0] - turn * (at_the_kick - real_place[0])
    teams = real.players.groupby("role")["team"].first()
    players = was.assign(
        **new,
        kick=0,
        team=was["team"].fillna(new["role"].map(teams)),
        received=False,
        # One who was added is in view, or else the frame would be taken for a typed one.
        visible=was["visible"].mask(
            new["row"].isna() & real.players["visible"].notna().all(), True
        ),
        moved_x=np.nan_to_num(shift.real, nan=_FROM_NOWHERE),
        moved_y=np.nan_to_num(shift.imag),
    )
    passes = real.passes.assign(**ball[MOTION].astype(float), outcome=None)
    return replace(real, passes=passes, players=players)


def paired_with(real: Kicks, kick: Kicks) -> Kicks:
    """Returns the real pass with whoever its edit has removed put last.

    Errors of position go by the order of the players, so those of the two scenes then agree.
    """
    is_gone = ~real.players.index.isin(kick.players["row"].dropna())
    players = real.players.iloc[np.argsort(is_gone, kind="stable")]
    return replace(real, players=players.reset_index(drop=True))


def _motion(table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    x, y, vx, vy = table[MOTION].to_numpy(float).T
    return x + 1j * y, vx + 1j * vy


def _check(real: Kicks, pieces: pd.DataFrame) -> None:
    """Refuses a scene that would be a faulty pass in a kick table."""
    check_limit("That scene", len(pieces) - 1, PLAYERS_PER_PASS, "players")
    if pieces["role"].tolist()[:1] != ["ball"]:
        raise InputError("That scene can't be judged: it needs the ball first.")
    rows = pieces.join(real.passes[["match", "pitch_length", "pitch_width", "vz"]])
    # A fault is then said to be of "opponent 9", and not of "line 9".
    rows = as_kick_table(rows).assign(kick=0, file=0, unit=rows["role"], line=rows["player"])
    rows = rows.fillna({"line": "itself", "intended": 0, "match": real.passes["match"][0]})
    for fault in scene_faults(rows, rows[:0].assign(column="")):
        raise InputError(printable(f"That scene can't be judged: {fault}."))


def _row_of(name: str, pieces: pd.DataFrame) -> int:
    """Finds the row that a name means: in full, after its role, or by any part that fits one."""
    names = pieces["player"].fillna("ball")
    full, asked = pieces["role"] + " " + names, name.casefold()
    is_part = [asked in one.casefold() for one in names]
    for is_meant in (names == name, full.str.casefold() == asked, is_part):
        if len(rows := np.flatnonzero(is_meant)) == 1:
            return int(rows[0])
        if len(rows):
            choices = "' or '".join(full[rows])
            raise InputError(printable(f"'{name}' fits more than one player. Give '{choices}'."))
    raise unknown("player in this pass", name, names)
