"""Dates and home sides from a table of fixtures, for event files that don't state them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from bayesfoot.data.names import club_key, spelling_key
from bayesfoot.data.notices import listed, matches_called, refusal, tell
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.dates import read_dates
from bayesfoot.data.tables.folders import table_files
from bayesfoot.data.tables.reading import Table, read_table

type Fixtures = str | Path | pd.DataFrame

COLUMNS = tuple(Column(name, "text", required=True) for name in ("match", "date", "home"))


def read_fixtures(source: Fixtures, *others: Column) -> Table:
    """A row per match: `match, date, home`, and any `others`. A date or a side may be empty."""
    file, *more = [source] if isinstance(source, pd.DataFrame) else table_files(source)
    if more:
        raise refusal(str(source), "this holds several tables. Name the one with the fixtures")
    table = read_table(file, (*COLUMNS, *others))
    rows = table.rows.astype({"match": "str", "home": "str"}).assign(date=read_dates(table))
    # A row of units under the header reads like `-`, `(id)` or `[text]`.
    is_units = rows["match"].str.fullmatch(r"[-–]+|\(.*\)|\[.*\]") & rows["date"].isna()
    rows = rows[~is_units].drop_duplicates()
    if (blank := rows["match"].isna()).any():
        raise table.error(blank.idxmax(), "`match` is empty")
    if (again := rows["match"].duplicated()).any():
        match = rows["match"][again].iloc[0]
        raise table.error(again.idxmax(), f"match {match} is listed twice, and differently")
    return replace(table, rows=rows)


def with_fixtures(events: pd.DataFrame, fixtures: Table) -> pd.DataFrame:
    """The events, with the date and the home side wherever their files gave none."""
    teams = teams_by_match(events)
    rows = fixtures.rows[fixtures.rows["match"].isin(list(teams))]
    if rows.empty:
        theirs = listed(fixtures.rows["match"], most=3)
        cause = f"none of its matches ({theirs}) is among the events' ({listed(teams, most=3)})"
        raise refusal(fixtures.place, cause)
    homes, ids = {}, {}
    for number, match, name in rows[["match", "home"]].dropna().itertuples():
        if (home := team_called(name, teams[match])) is None:
            cause = f"`home` is {name}, but match {match} is between {' and '.join(teams[match])}"
            raise fixtures.error(number, cause)
        homes[match], ids[match] = home, teams[match][home]

    matches = events["match"]
    date = matches.map(rows.set_index("match")["date"]).astype(events["date"].dtype)
    home = matches.map(homes).astype("str")
    differs = (date - events["date"]).abs() > pd.Timedelta(days=1)
    differs |= home.notna() & events["home"].notna() & (home != events["home"])
    if differs.any():
        tell(
            f"{fixtures.place}: for {matches_called(matches[differs].unique())}, the event files "
            "state another date or home side, and theirs is kept."
        )
    events = events.assign(
        date=events["date"].fillna(date),
        home=events["home"].fillna(home),
        home_id=events["home_id"].mask(events["home"].isna(), matches.map(ids).astype("str")),
    )
    if len(lacking := matches[events["date"].isna() | events["home"].isna()].unique()):
        tell(f"{fixtures.place}: there is no date or no home side for {matches_called(lacking)}.")
    return events


def teams_by_match(events: pd.DataFrame) -> dict[str, dict[str, str]]:
    """Each match's teams, with their ids."""
    teams: dict[str, dict[str, str]] = {}
    sides = events[["match", "team", "team_id"]].dropna(subset="team").drop_duplicates()
    for match, team, team_id in sides.itertuples(index=False):
        teams.setdefault(match, {})[team] = team_id
    return teams


def team_called(name: str, teams: Mapping[str, str]) -> str | None:
    """Which of a match's teams, given with their ids, is meant, if just one is."""
    for key in (str, spelling_key, club_key):
        if len(found := [team for team in teams if key(team) == key(name)]) == 1:
            return found[0]
    # An id, or a namesake without the id that we put after its name.
    found = [team for team, key in teams.items() if name == key or team == f"{name} ({key})"]
    return found[0] if len(found) == 1 else None
