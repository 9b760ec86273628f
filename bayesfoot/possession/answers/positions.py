"""League positions: published, worked out from the scores, or from a user's table."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.finding.search import table_files
from bayesfoot.data.leagues import find_league
from bayesfoot.data.notices import matches_called, refusal
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.reading import Table, read_table
from bayesfoot.errors import InputError, find_team
from bayesfoot.possession.context import at_home
from bayesfoot.possession.groups import table_in, team_names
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
    teams, results = pd.Index(team_names(fit)), results_of(fit, see="positions")
    sides = np.array([teams.get_indexer(results[side]) for side in ("home", "away")])
    goals, rule = results[["home_goals", "away_goals"]].to_numpy().T[:, None], TableRule.of(fit)
    _, places = rule.table(sides, goals, len(teams), per_match=True)
    is_even = len(set(np.bincount(sides.ravel()))) == 1
    return pd.Series(places[0], teams, name="position"), rule.sentence(is_even)


def results_of(fit: xr.DataTree, see: str) -> pd.DataFrame:
    """A fit's matches: `home, away, home_goals, away_goals, date`, and whether it `knows_home`."""
    sides = table_in(fit, "side")
    if "goals" not in sides:
        raise InputError(
            f"{fit.attrs['title']} was fitted to events that show no goals, so it has no results.",
            see=[see],
        )
    if len(unlogged := sides.loc[sides["goals"].isna(), "match"]):
        raise refusal(
            fit.attrs["title"], f"no score is known for {matches_called(unlogged)}", [see]
        )
    sides = sides.reindex(columns=["match", "team", "opponent", "goals", "date"]).assign(
        venue=at_home(sides), against=sides.groupby("match")["goals"].transform("sum")
    )
    hosts = sides.sort_values("venue", ascending=False, kind="stable").drop_duplicates("match")
    named = hosts.rename(columns={"team": "home", "opponent": "away", "goals": "home_goals"})
    return named.assign(away_goals=hosts["against"] - hosts["goals"], knows_home=hosts["venue"] > 0)


@dataclass(frozen=True)
class TableRule:
    """Three points for a win. Some leagues part tied teams by the matches between them."""

    head_to_head: bool

    @classmethod
    def of(cls, fit: xr.DataTree) -> "TableRule":
        titles = tuple(find_league(name).title for name in HEAD_TO_HEAD_FIRST)
        return cls(fit.attrs["title"].startswith(titles))

    def sentence(self, is_even: bool = True) -> str:
        points = "points" if is_even else "points for each match played"
        ties = "the matches between the tied teams, then " * self.head_to_head
        return f"Positions are by {points}, then {ties}goal difference, then goals scored."

    def table(
        self, sides: np.ndarray, goals: np.ndarray, teams: int, *, per_match: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Points and places by (season, team).

        `sides` is each match's two teams, and `goals` is by (side, season, match). With
        `per_match`, places go by the points for each match played.
        """
        plays = np.eye(teams, dtype="float32")[sides]

        def by_team(values: np.ndarray) -> np.ndarray:
            return (values.astype("float32") @ plays).sum(axis=0)

        margin = goals - goals[::-1]
        won = np.int8(3) * (margin > 0) + (margin == 0)
        points = by_team(won)
        played = plays.sum(axis=(0, 1)).clip(1) if per_match else 1
        criteria = [points / played, by_team(margin), by_team(goals)]
        if self.head_to_head:
            is_tied = criteria[0][:, sides[0]] == criteria[0][:, sides[1]]
            criteria[1:1] = by_team(won * is_tied), by_team(margin * is_tied)
        return points.astype(int), np.lexsort(-np.array(criteria[::-1])).argsort() + 1


def read_teams(source: PositionSource, columns: Sequence[Column], teams: Sequence[str]) -> Table:
    """One table, whose required columns of text name teams, as `teams` spell them."""
    file, *others = table_files(source, columns)
    if others:
        raise InputError(f"{source} holds several tables. Name the one that you mean.")
    table = read_table(file, columns)

    def known(number: int, name: str) -> str:
        try:
            return find_team(name, teams)
        except InputError as error:
            raise table.error(number, str(error).removesuffix(".")) from error

    for column in (one.name for one in columns if one.required and one.kind == "text"):
        table.check(table.rows[column].isna(), f"`{column}` is empty")
        table.rows[column] = [known(*row) for row in table.rows[column].items()]
    return table


def _read_positions(source: PositionSource, teams: list[str]) -> pd.Series:
    table = read_teams(source, COLUMNS, teams)
    team, position = table.rows["team"], table.rows["position"]
    is_whole = position.between(1, 2**31, "left") & (position % 1 == 0)
    table.check(~is_whole, "each row needs a whole position from 1 up")
    table.check(team.duplicated(), "{team} is listed twice")
    if missing := [name for name in teams if name not in set(team)]:
        raise InputError(f"{table.place} has no position for {', '.join(missing)}.")
    return position.astype(int).set_axis(team.to_list())
