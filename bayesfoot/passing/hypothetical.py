"""Hypothetical passes: a real scene with its players moved (the paper's section 6.2)."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesfoot.data.clean.scale import FAR_OFF_PITCH, beyond_lines
from bayesfoot.data.kicks.columns import FASTEST_BALL, FASTEST_PLAYER, MOTION
from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.data.limits import PLAYERS_PER_PASS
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

    Each player gains a `shift`, which is how far they have moved as seen along the ball's path.
    """
    if fault := _fault(real, pieces):
        raise InputError(printable(f"That scene can't be judged: {fault}."))
    ball, new = pieces.iloc[0], pieces.iloc[1:].reset_index(drop=True)
    was = real.players.reindex(new["row"].astype(float).fillna(-1)).reset_index(drop=True)
    (place, velocity), (real_place, real_velocity) = _motion(pieces), _motion(real.passes)
    turn = np.exp(1j * np.nan_to_num(np.angle(velocity[0]) - np.angle(real_velocity[0])))
    shift = place[1:] - place[0] - turn * (_motion(was)[0] - real_place[0])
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
        shift=np.where(np.isnan(shift), _FROM_NOWHERE, shift),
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


def _fault(real: Kicks, pieces: pd.DataFrame) -> str | None:
    """The kick table's own rules, as far as an edit can break them, in a twentieth of the time."""
    roles, names = pieces["role"].tolist(), pieces["player"].fillna("the ball").to_numpy()
    if roles[:1] != ["ball"] or roles.count("ball") != 1 or roles.count("passer") != 1:
        return "it needs the ball first, and one passer"
    if len(roles) < 3 or len(roles) - 1 > PLAYERS_PER_PASS:
        return f"it needs somebody to receive the ball, and at most {PLAYERS_PER_PASS} players"
    x, y, vx, vy = pieces[MOTION].to_numpy(float).T
    pitch = real.passes["pitch_length"][0], real.passes["pitch_width"][0]
    fastest = np.where(np.equal(roles, "ball"), FASTEST_BALL, FASTEST_PLAYER)
    faults = {
        "is far off the pitch": ~(beyond_lines(x, y, pitch) <= FAR_OFF_PITCH),
        "is impossibly fast": np.hypot(vx, vy) > fastest,
        "needs a velocity": np.isnan(vx + vy) & real.are_struck,
        "is listed twice": pieces.duplicated(["role", "player"]).to_numpy(),
    }
    return next((f"{names[at][0]} {fault}" for fault, at in faults.items() if at.any()), None)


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
