"""Our own tracking table: a row per object per frame."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from bayesfoot.data.clean.clock import frame_clock
from bayesfoot.data.clean.direction import check_ends_as_on_the_day
from bayesfoot.data.clean.identity import NAMED, Names
from bayesfoot.data.clean.scale import check_not_yards
from bayesfoot.data.events.columns import KICK_OFF_SECONDS, USUAL_PITCH, Pitch
from bayesfoot.data.kicks.columns import POSITIONS
from bayesfoot.data.notices import listed, refusal, tell
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.formats import read_cells, read_header
from bayesfoot.data.tables.reading import Table, read_table, stacked
from bayesfoot.data.tracking.assembly import (
    NOT_A_PLAYER,
    SAME_PLACE,
    Sightings,
    assemble,
    in_two_places,
)
from bayesfoot.data.tracking.match import Tracking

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
_MOMENT = 4.0  # s between the frames by which the scale is judged
_OFFICIALS = "(ref(eree)?|official)s?"


def is_tracking_table(file: SourceFile, header: Collection[str]) -> bool:
    """An event table may have the same columns, but no ball among its players."""
    if not {"time", "player", "x", "y"} <= set(header) or "role" in header:
        return _is_wide(header)  # reading it says what to give instead
    if "type" not in header:
        return True
    if {"success", "goal", "end_x", "recipient"} & set(header):
        return False
    players = read_cells(file, [Column("player", "text")])[0]["player"].unique().to_pylist()
    return _BALL in (str(player).strip().lower() for player in players)


def _is_wide(header: Collection[str]) -> bool:
    """As kloppy's `to_df` makes it, with a pair of columns for the ball and for each player."""
    pairs = [name for name in header if name.endswith("_x") and f"{name[:-1]}y" in header]
    return "ball_x" in pairs and len(pairs) > 2 and not {"x", "type", "event_type"} & set(header)


def matches_in_table(source: SourceFile) -> list[str]:
    """The matches, in order of appearance. No other column is converted."""
    if _is_wide(read_header(source, COLUMNS)):
        raise refusal(
            source.place,
            "this has a column for each player, like kloppy's `to_df()`, which doesn't state the "
            "teams or the scale. Give the provider's own files, the kloppy dataset itself, or a "
            "table with a row for each player and frame: `match, period, time, player, team, x, y`",
        )
    rows = read_table(source, COLUMNS[:1], keep_faults=True).rows
    # Where files were joined, the header is repeated.
    return [match for match in rows["match"].dropna().unique() if match.lower() != "match"]


def read_tracking_table(sources: list[SourceFile], match: str, pitch: Pitch | None) -> Tracking:
    """One match, from the tables that hold its parts."""
    parts = [_rows_of(read_table(source, COLUMNS), match) for source in sources]
    rows, source = stacked(parts), ", ".join(s.place for s in sources)
    teams = rows["team"].value_counts(sort=False).reset_index(name="rows").astype({"team": "str"})
    teams = teams.reindex(columns=[*NAMED, "rows"], fill_value="")
    if spelt := dict(Names.among([teams]).changes[["team", "new_team"]].to_numpy()):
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
    place = f"{source}, match {match}"
    tracking = replace(tracking, time=frame_clock(tracking, place))
    moments = np.flatnonzero(tracking.in_play)[:: max(1, round(_MOMENT / tracking.frame_step))]
    furthest = np.nan_to_num(np.abs(tracking.xy[moments])).max(axis=1, initial=0)
    check_not_yards(furthest, tracking.pitch, place)
    check_ends_as_on_the_day(tracking, place)
    return tracking


def _rows_of(table: Table, match: str) -> pd.DataFrame:
    rows = table.rows
    for name in ("match", "period", "time"):
        table.check(rows[name].isna(), f"`{name}` has no value")
    if len(rows["match"].cat.categories) > 1:
        rows = rows[rows["match"] == match]
    if odd := set(rows["period"].unique()) - set(KICK_OFF_SECONDS):
        table.check(rows["period"].isin(odd), "`period` is {period:g}, and must be from 1 to 5")
    return rows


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
        tell(f"{source}: left out the rows without a `team` ({listed(teamless, 5)}).")
    is_player = people & objects["team"].notna()
    if len(teams := objects.loc[is_player, "team"].unique()) > 2:
        cause = f"a match has two teams, and here there are more ({listed(teams, 6)})"
        raise refusal(source, f"{cause}. Give officials the team `referee`")
    return is_player.to_numpy()
