"""Final league positions: published, worked out from the scores, or from a user's table."""

from pathlib import Path

import pandas as pd
import xarray as xr

from bayesfoot.data.finding.search import table_files
from bayesfoot.data.leagues import find_league
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.reading import read_table
from bayesfoot.errors import InputError, find_team
from bayesfoot.possession.groups import team_names
from bayesfoot.possession.lengths.design import counts_of
from bayesfoot.possession.published.table import is_of_table, table_of

type PositionSource = str | Path | pd.DataFrame

COLUMNS = (Column("team", "text", required=True), Column("position", "number", required=True))
HEAD_TO_HEAD_FIRST = ("laliga-2017", "seriea-2017")


def final_positions(fit: xr.DataTree, given: PositionSource | None) -> tuple[pd.Series, str]:
    """Each team's position, and a sentence on where they come from."""
    if given is not None:
        return _read_positions(given, team_names(fit)), "Positions are from your table."
    if is_of_table(fit):
        return table_of(fit)["position"], "Positions are the published ones."
    sides = counts_of(fit).sides
    if "goals" not in sides or not _is_round_robin(sides):
        raise InputError(
            f"{fit.attrs['title']} was fitted to events, which aren't a whole league's results. "
            "Give the positions: a table with the columns team and position.",
            see=["positions"],
        )
    head_to_head = fit.attrs["title"] in [find_league(name).title for name in HEAD_TO_HEAD_FIRST]
    ties = "the matches between the tied teams, then " * head_to_head
    basis = f"Positions are by points, then {ties}goal difference, then goals scored."
    return positions_from_scores(sides, head_to_head=head_to_head), basis


def _is_round_robin(sides: pd.DataFrame) -> bool:
    """Points rank teams only if every two have met equally often."""
    meetings, teams = sides.groupby(["team", "opponent"]).size(), sides["team"].nunique()
    return len(meetings) == teams * (teams - 1) and meetings.nunique() == 1


def positions_from_scores(sides: pd.DataFrame, *, head_to_head: bool) -> pd.Series:
    """From `match, team, opponent, goals`, with three points for a win."""
    margin = 2 * sides["goals"] - sides.groupby("match")["goals"].transform("sum")
    sides = sides.assign(margin=margin, points=3 * (margin > 0) + (margin == 0))
    points = sides.groupby("team")["points"].sum()
    counts = head_to_head & (sides["team"].map(points) == sides["opponent"].map(points))
    sides = sides.assign(tied_points=sides["points"] * counts, tied_margin=margin * counts)
    criteria = ["points", "tied_points", "tied_margin", "margin", "goals"]
    order = sides.groupby("team")[criteria].sum().sort_values(criteria, ascending=False).index
    return pd.Series(range(1, len(order) + 1), index=order, name="position")


def _read_positions(source: PositionSource, teams: list[str]) -> pd.Series:
    if isinstance(source, pd.DataFrame):
        table = read_table(source, COLUMNS)
    else:
        file, *others = table_files(source, COLUMNS)
        if others:
            raise InputError(f"{source} holds several tables. Name the one with the positions.")
        table = read_table(file, COLUMNS)
    positions: dict[str, int] = {}
    for number, name, position in table.rows[["team", "position"]].itertuples():
        if pd.isna(name) or not (1 <= position < 2**31 and position % 1 == 0):
            raise table.error(number, "each row needs a team, and a whole position from 1 up")
        try:
            team = find_team(name, teams)
        except InputError as error:
            raise table.error(number, str(error).removesuffix(".")) from error
        if team in positions:
            raise table.error(number, f"{team} is listed twice")
        positions[team] = int(position)
    if missing := [team for team in teams if team not in positions]:
        raise InputError(f"{table.place} has no position for {', '.join(missing)}.")
    return pd.Series(positions, name="position")
