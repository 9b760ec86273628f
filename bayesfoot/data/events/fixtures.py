"""Dates and home sides from a table of fixtures, for event files that don't state them."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from bayesfoot.data.finding.search import table_files
from bayesfoot.data.notices import listed, matches_called, refusal, tell
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.dates import read_dates
from bayesfoot.data.tables.reading import Table, read_table
from bayesfoot.errors import teams_called

type Fixtures = str | Path | pd.DataFrame

COLUMNS = tuple(Column(name, "text", required=True) for name in ("match", "date", "home"))


def read_fixtures(source: Fixtures, *others: Column) -> Table:
    """A row per match: `match, date, home`, and any `others`. A date or a side may be empty."""
    file, *more = table_files(source)
    if more:
        raise refusal(str(source), "this holds several tables. Name the one with the fixtures")
    table = read_table(file, (*COLUMNS, *others))
    rows = table.rows.astype({"match": "str", "home": "str"}).assign(date=read_dates(table))
    # A row of units under the header reads like `-`, `(id)` or `[text]`.
    is_units = rows["match"].str.fullmatch(r"[-–]+|\(.*\)|\[.*\]") & rows["date"].isna()
    table = replace(table, rows=rows[~is_units].drop_duplicates())
    table.check(table.rows["match"].isna(), "`match` is empty")
    table.check(table.rows["match"].duplicated(), "match {match} is listed twice, and differently")
    return table


def with_fixtures(events: pd.DataFrame, fixtures: Table) -> pd.DataFrame:
    """The events, with the date and the home side wherever their files gave none."""
    teams, matches = _teams_by_match(events), events["match"]
    rows = fixtures.rows[fixtures.rows["match"].isin(list(teams))]
    if rows.empty:
        theirs = listed(fixtures.rows["match"], most=3)
        cause = f"none of its matches ({theirs}) is among the events' ({listed(teams, most=3)})"
        raise refusal(fixtures.place, cause)
    homes = {
        match: _home(name, match, teams[match], f"{fixtures.place}, {rows.index.name} {number}")
        for number, match, name in rows[["match", "home"]].dropna().itertuples()
    }
    date = matches.map(rows.set_index("match")["date"]).astype(events["date"].dtype)
    home = matches.map(homes).astype("str")
    differs = (date - events["date"]).abs() > pd.Timedelta(days=1)
    if (differs := differs | home.notna() & events["home"].fillna(home).ne(home)).any():
        tell(
            f"{fixtures.place}: for {matches_called(matches[differs].unique())}, the event files "
            "state another date or home side, and theirs is kept."
        )
    events = events.assign(date=events["date"].fillna(date), home=events["home"].fillna(home))
    if len(lacks := matches[events["date"].isna() | events["home"].isna()].unique()):
        tell(f"{fixtures.place}: there is no date or no home side for {matches_called(lacks)}.")
    placed = events.assign(place=fixtures.place, provider="table")
    return with_one_fixture_each(placed)[events.columns]


def with_one_fixture_each(events: pd.DataFrame) -> pd.DataFrame:
    """A date or a home side in any of a match's rows holds for all of them."""
    teams, homes = _teams_by_match(events), dict[str, str]()
    said = events[["match", "home", "place", "provider"]].dropna().drop_duplicates()
    for match, name, place, provider in said.to_numpy():
        sides = teams.get(match, {})
        if provider != "table" and len(sides) > 1 and len(teams_called(name, sides)) != 1:
            continue  # a provider's metadata, which may be another match's
        home = _home(name, match, sides, place)
        if homes.setdefault(match, home) != home:
            raise refusal(place, f"match {match} has both {homes[match]} and {home} at home")
    number, matches = pd.factorize(events["match"])
    ids = {match: teams.get(match, {}).get(home) for match, home in homes.items()}
    return events.assign(
        date=events["date"].groupby(number).transform("min"),
        home=pd.array(matches.map(homes), "str").take(number),
        home_id=pd.array(matches.map(ids), "str").take(number),
    )


def _home(name: str, match: str, teams: Mapping[str, str], place: str) -> str:
    """Which of a match's teams, given with their ids, has that id or name."""
    found = [team for team in teams if name == teams[team] and name not in teams]
    if len(found := found or teams_called(name, teams)) != 1 and len(teams) > 1:
        cause = f"`home` is {name}, but match {match} is between {' and '.join(teams)}"
        raise refusal(place, cause)
    return found[0] if found else name  # in a clip, the home side may not have had the ball


def _teams_by_match(events: pd.DataFrame) -> dict[str, dict[str, str]]:
    """Each match's teams, with their ids."""
    teams: dict[str, dict[str, str]] = {}
    sides = events[["match", "team", "team_id"]].dropna(subset="team").drop_duplicates()
    for match, team, team_id in sides.itertuples(index=False):
        teams.setdefault(match, {})[team] = team_id
    return teams
