"""Our own tracking table: a row per object per frame."""

from dataclasses import replace

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import KICK_OFF_SECONDS
from bayesfoot.data.kicks.columns import POSITIONS
from bayesfoot.data.names import usual_spellings
from bayesfoot.data.notices import tell
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.formats import place_of, read_header
from bayesfoot.data.tables.reading import Table, read_table
from bayesfoot.data.tracking.assembly import (
    NOT_A_PLAYER,
    SAME_PLACE,
    Sightings,
    assemble,
    in_two_places,
)
from bayesfoot.data.tracking.match import USUAL_PITCH, Pitch, Tracking
from bayesfoot.data.tracking.sense import with_sense
from bayesfoot.errors import InputError
from bayesfoot.text import printable

COLUMNS = (
    Column("match", "text", required=True),
    Column("period", "number", required=True),
    Column("time", "number", required=True),
    Column("player", "text", required=True),
    Column("team", "text", required=True),
    Column("x", "number", required=True),
    Column("y", "number", required=True),
    Column("z", "number"),
    Column("position", "choice", choices=POSITIONS),
    Column("in_play", "flag"),
    Column("visible", "flag"),
    Column("name", "text"),
    Column("shirt", "text"),
)
_BALL = "ball"
_OFFICIALS = "(ref(eree)?|official)s?"


def is_tracking_table(file: SourceFile) -> bool:
    """By its header. An event table may have the same columns, but no ball among its players."""
    header = read_header(file, COLUMNS)
    if _is_wide(header):
        return True  # reading it says what to give instead
    if not {"time", "player", "x", "y"} <= set(header) or "role" in header:
        return False
    if "type" not in header:
        return True
    players = read_table(file, [Column("player", "text")], keep_faults=True).rows["player"]
    return bool(players.cat.categories.str.fullmatch(_BALL, case=False).any())


def _is_wide(header: list[str]) -> bool:
    """As kloppy's `to_df` makes it, with a pair of columns for the ball and for each player."""
    pairs = [name for name in header if name.endswith("_x") and f"{name[:-1]}y" in header]
    return "ball_x" in pairs and len(pairs) > 2 and not {"x", "type", "event_type"} & set(header)


def matches_in_table(source: SourceFile | pd.DataFrame) -> list[str]:
    """The matches, in order of appearance. No other column is converted."""
    if _is_wide(read_header(source, COLUMNS)):
        raise InputError(
            f"{place_of(source)}: this has a column "
            "for each player, like kloppy's `to_df()`, which doesn't state the teams or the scale. "
            "Give the provider's own files, the kloppy dataset itself, or a table with a row for "
            "each player in each frame: `match, period, time, player, team, x, y`."
        )
    rows = read_table(source, COLUMNS[:1], keep_faults=True).rows
    # Where files were joined, the header is repeated.
    return [match for match in rows["match"].dropna().unique() if match.lower() != "match"]


def read_tracking_table(
    sources: list[SourceFile] | list[pd.DataFrame], match: str, pitch: Pitch | None
) -> Tracking:
    """One match, from the tables that hold its parts."""
    tables = [_rows_of(read_table(source, COLUMNS), match) for source in sources]
    source = ", ".join(table.place for table in tables)
    rows = tables[0].rows if len(tables) == 1 else _joined(tables)
    if spelt := usual_spellings(rows["team"].value_counts().index):
        rows = rows.assign(team=rows["team"].astype("str").replace(spelt).astype("category"))
    frame, period, time = _frames(rows["period"].to_numpy(), rows["time"].to_numpy())
    x, y, z = (rows[axis].to_numpy() for axis in "xyz")
    objects, which = _objects(rows)
    is_ball = objects["id"].str.fullmatch(_BALL, case=False).to_numpy()

    balls = np.flatnonzero(is_ball[which])
    ball = np.full((len(time), 3), np.nan)
    ball[frame[balls]] = np.column_stack([x[balls], y[balls], z[balls]])
    if len(clash := balls[np.abs(ball[frame[balls], 0] - x[balls]) > SAME_PLACE]):
        raise in_two_places(source, "the ball", period[frame[clash[0]]], time[frame[clash[0]]])
    in_play = np.ones(len(time), bool)
    in_play[frame[~rows["in_play"].to_numpy(bool, na_value=True)]] = False

    is_player = _are_players(objects, is_ball, source)
    who = np.where(is_player, is_player.cumsum() - 1, NOT_A_PLAYER)[which]
    visible = rows["visible"].to_numpy(bool, na_value=True)
    sightings = Sightings(objects[is_player].reset_index(drop=True), frame, who, x, y, visible)
    tracking = assemble(match, source, period, time, ball, in_play, sightings, pitch or USUAL_PITCH)
    return with_sense(tracking, printable(f"{source}, match {match}"))


def _rows_of(table: Table, match: str) -> Table:
    rows = table.rows
    for name in ("match", "period", "time"):
        if (empty := rows[name].isna()).any():
            raise table.error(empty.idxmax(), f"`{name}` has no value")
    if len(rows["match"].cat.categories) > 1:
        rows = rows[rows["match"] == match]
    if unknown := set(rows["period"].unique()) - set(KICK_OFF_SECONDS):
        line = (rows["period"] == min(unknown)).idxmax()
        raise table.error(line, f"`period` is {min(unknown):g}, and must be from 1 to 5")
    return replace(table, rows=rows)


def _joined(tables: list[Table]) -> pd.DataFrame:
    labels = tables[0].rows.select_dtypes("category").columns
    rows = pd.concat([table.rows for table in tables], ignore_index=True)
    return rows.astype(dict.fromkeys(labels, "category"))


def _frames(period: np.ndarray, time: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's frame, and each frame's period and time."""
    # A frame's rows are usually together, so only the first of them needs sorting.
    changes = (period[1:] != period[:-1]) | (time[1:] != time[:-1])
    starts = np.flatnonzero(np.concatenate([[True], changes]))
    # Complex numbers sort by their real part, then by their imaginary one.
    stretch, moments = pd.factorize(period[starts] + 1j * time[starts].round(4), sort=True)
    frame = np.repeat(stretch.astype(np.int32), np.diff(starts, append=len(time)))
    exact = np.empty(len(moments))  # the times may yet prove to be minutes
    exact[stretch] = time[starts]
    return frame, moments.real.astype(int), exact


def _objects(rows: pd.DataFrame) -> tuple[pd.DataFrame, np.ndarray]:
    """Each pair of `player` and `team`, as both teams may have a 7, and which pair each row is."""
    player, team = rows["player"].cat, rows["team"].cat
    pair = player.codes.astype(int) * (len(team.categories) + 1) + team.codes  # empty is −1
    columns = ["player", "team", "name", "shirt", "position"]
    objects = rows.loc[~pair.duplicated().to_numpy(), columns].astype("str")
    shirts = pd.to_numeric(objects["shirt"].where(objects["shirt"].str.fullmatch(r"[0-9]{1,3}")))
    return objects.rename(columns={"player": "id"}).assign(shirt=shirts), pd.factorize(pair)[0]


def _are_players(objects: pd.DataFrame, is_ball: np.ndarray, source: str) -> np.ndarray:
    people = ~is_ball & ~objects["team"].str.fullmatch(_OFFICIALS, case=False)
    if len(teamless := objects.loc[people & objects["team"].isna(), "id"].dropna()):
        names = ", ".join(teamless[:5])
        tell(f"{source}: left out the rows without a `team` ({names}).")
    is_player = people & objects["team"].notna()
    if len(teams := objects.loc[is_player, "team"].unique()) > 2:
        raise InputError(
            f"{source}: a match has two teams, and here there are more "
            f"({printable(', '.join(teams[:6]))}). Give officials the team `referee`."
        )
    return is_player.to_numpy()
