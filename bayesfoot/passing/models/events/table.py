"""The passes in an event table, each with only what was known when it was struck."""

from hashlib import sha256
from pathlib import Path

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import (
    KICK_OFF_MINUTES,
    KINDS,
    OPEN_PLAY,
    RESTARTS,
    SHEET,
    SHOOT_OUT_PERIOD,
    STOPPAGES,
)
from bayesfoot.data.events.score import margins_at
from bayesfoot.data.notices import listed, tell
from bayesfoot.errors import InputError
from bayesfoot.text import counted

PASS_KINDS = (*KINDS, "cross")
UNKNOWN = "unknown"
_PLAYS = {
    **{kind: kind for kind in (*PASS_KINDS, "aerial", "dribble", "tackle", "loose_ball")},
    **dict.fromkeys(("clearance", "shot", "block", "bad_touch"), "rebound"),
    **dict.fromkeys(("save", "keeper_pick_up"), "save"),
    **dict.fromkeys(("touch", "interception", "recovery"), "touch"),
    **dict.fromkeys(RESTARTS | STOPPAGES, "restart"),
    "throw_in": "hand",
}
PLAYS = (
    "none",
    *(f"{whose} {play}" for whose in ("own", "their") for play in sorted(set(_PLAYS.values()))),
)
_ZONE = (17.5, 17.0)  # m along and across, within which a direction is borrowed


def pass_table(events: pd.DataFrame) -> pd.DataFrame:
    """Return a row per pass or cross in open play, under its index in `events`.

    Only `complete` tells what came of it. docs/pass-models.md says what the other columns are.
    """
    play = events[events["type"].isin({"pass", *_PLAYS}) & (events["period"] != SHOOT_OUT_PERIOD)]
    # A cross that is blocked has no height, so the lack of one would tell the outcome.
    kind = play["kind"].fillna("ground").mask(play["type"] == "cross", "cross")
    is_pass = play["type"].isin(["pass", "cross"])
    table = play[["match", "period", "time", "date", "team", "player", "x", "y"]].assign(
        opponent=_opponents(play, events),
        player_id=_people(play),
        position=play["position"].fillna(UNKNOWN),
        kind=kind,
        complete=play["success"],
        minute=play["period"].map(KICK_OFF_MINUTES) + play["time"] / 60,
        at_home=(play["home"] == play["team"]).astype(float).where(play["home"].notna()),
        **_play_before(play, play["type"].mask(is_pass, kind)),
    )
    table = _usable(table[is_pass]).astype({"complete": bool})
    return table.assign(
        player=table["player"].fillna(table["player_id"]),
        direction=_directions(table, events.loc[table.index, ["end_x", "end_y"]]),
        **margins_at(events, table).astype(float),
    )


def pass_hashes(passes: pd.DataFrame) -> dict[str, str]:
    """Return a hash of which passes these are, and one of all else that is known about them.

    `table_hash` writes every cell as text, which for a season takes too long.
    """

    def digest(columns: list[str]) -> str:
        rows = pd.util.hash_pandas_object(passes[columns].round(2), index=False).to_numpy()
        return sha256(np.sort(rows).astype("<u8").tobytes()).hexdigest()

    identity = ["match", "period", "time", "player_id", "x", "y", "complete"]
    inputs = sorted({*passes} - {"date", "player", "added", "log_odds"})
    return {"data_hash": digest(identity), "inputs_hash": digest(inputs)}


def source_names(sources: list) -> str:
    return listed((one.name if isinstance(one, Path) else "a table" for one in sources), 3)


def _people(play: pd.DataFrame) -> pd.Series:
    """Return an id for each player. Across teams it needs the same name, since ids may clash."""
    ids = play["player_id"]
    name = play.groupby(["team", "player_id"])["player"].transform("first")
    name = name.str.replace(r" \(.*\)$", "", regex=True)  # a namesake's id
    is_shared = name.groupby(ids).transform("nunique") > 1
    return ids.mask(is_shared, ids + "/" + name).fillna(play["team"] + "/" + play["player"])


def _usable(passes: pd.DataFrame) -> pd.DataFrame:
    if passes.empty:
        raise InputError("The events have no pass or cross in open play.")
    needs = {"outcome (`success`)": ["complete"], "place": ["x", "y"], "`player`": ["player_id"]}
    for what, columns in needs.items():
        lacks = passes[columns].isna().any(axis="columns")
        if lacks.all():
            raise InputError(f"The pass model needs each pass's {what}, and these have none.")
        if lacks.any():
            tell(f"Left out {counted(int(lacks.sum()), 'pass')} with no {what}.")
        passes = passes[~lacks]
    return passes


def _opponents(play: pd.DataFrame, events: pd.DataFrame) -> pd.Series:
    sides = events.loc[~events["type"].isin(SHEET), ["match", "team"]].dropna().drop_duplicates()
    teams = sides.groupby("match")["team"]
    first, last = play["match"].map(teams.first()), play["match"].map(teams.last())
    return first.mask(first == play["team"], last).mask(first == last, UNKNOWN)


def _play_before(play: pd.DataFrame, what: pd.Series) -> dict[str, object]:
    """Return the last two events, how the ball came, and how long the side has had it."""
    rows = np.arange(len(play))
    period = play.groupby(["match", "period"], sort=False).ngroup().to_numpy()
    team, time = pd.factorize(play["team"])[0], play["time"].to_numpy()
    place = play["x"].to_numpy() + 1j * play["y"].to_numpy()
    codes = {name: PLAYS.index(f"own {one}") for name, one in _PLAYS.items()}
    code = what.map(codes).to_numpy(int)

    def earlier(steps: int) -> tuple[np.ndarray, np.ndarray, pd.Categorical]:
        row = (rows - steps).clip(0)
        exists, is_theirs = (rows >= steps) & (period[row] == period), team[row] != team
        named = exists * (code[row] + is_theirs * (len(PLAYS) // 2))
        came = place - np.where(is_theirs, -1, 1) * place[row]
        found = np.where(exists, 1, np.nan)
        return found * (time - time[row]), found * came, pd.Categorical.from_codes(named, PLAYS)

    wait, came, previous = earlier(1)
    # The possession rule may look ahead, so a spell is counted here, from earlier rows alone.
    is_kick = play["type"].isin(OPEN_PLAY | RESTARTS).to_numpy()
    kicks, is_restart = rows[is_kick], play["type"].isin(RESTARTS).to_numpy()
    changes = (np.diff(team[kicks], prepend=-2) != 0) | (np.diff(period[kicks], prepend=-1) != 0)
    starts = is_restart.copy()
    starts[kicks[changes]] = True
    start, count = np.maximum.accumulate(rows * starts), is_kick.cumsum()
    return {
        "previous": previous,
        "before_that": earlier(2)[2],
        "wait": wait,
        "came_x": came.real,
        "came_y": came.imag,
        "number": count - count[start] + 1,
        "held": time - time[start],
    }


def _directions(passes: pd.DataFrame, ends: pd.DataFrame) -> pd.Series:
    """Return radians anticlockwise from straight upfield, or NaN in a match that logs no ends.

    A pass with no end was nearly always blocked. Dropping it, or marking it, would excuse that
    failure, so it borrows the direction of the last like pass from the same part of the pitch.
    """
    along, across = ends["end_x"] - passes["x"], ends["end_y"] - passes["y"]
    # Rounded, so that no trace of the length is left in the last digits.
    own = np.arctan2(across, along).round(3).mask((along == 0) & (across == 0))
    like = [passes["kind"], passes["x"] // _ZONE[0], passes["y"] // _ZONE[1]]
    borrowed = own.groupby(like).ffill().fillna(own.ffill()).fillna(0.0)
    return borrowed.where(own.notna().groupby(passes["match"]).transform("any"))
