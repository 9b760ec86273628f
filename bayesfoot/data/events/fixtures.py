"""Dates and home sides from a table of fixtures, for event files that don't state them."""

from collections import defaultdict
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


def with_fixtures(events: pd.DataFrame, fixtures: Table | None) -> pd.DataFrame:
    """A date or a home side in any of a match's rows holds for all, or else that in `fixtures`.

    Events that are being joined have a `place` and a `provider`. A third team is refused.
    """
    teams, homes = defaultdict[str, dict[str, str]](dict), dict[str, str]()
    told = events.reindex(columns=["match", "team", "team_id", "home", "place", "provider"])
    sides = told[["match", "team", "team_id", "place"]].drop_duplicates(["match", "team"])
    for match, team, team_id, place in sides.dropna(subset="team").to_numpy():
        teams[match][team] = team_id
        if len(teams[match]) > 2:
            raise refusal(place, f"match {match} needs two teams, but has {listed(teams[match])}")
    said = told.loc[events["home"].notna(), ["match", "home", "place", "provider"]]
    for match, name, place, provider in said.drop_duplicates().to_numpy():
        if provider != "table" and len(teams[match]) > 1 and not teams_called(name, teams[match]):
            continue  # a provider's metadata, which may be another match's
        if homes.setdefault(match, home := _home(name, match, teams[match], place)) != home:
            raise refusal(place, f"match {match} has both {homes[match]} and {home} at home")
    number, matches = pd.factorize(events["match"])
    sheets = pd.DataFrame({"date": events["date"].groupby(number).min().array}, matches)
    sheets["home"] = pd.array([homes.get(match) for match in matches], "str")
    if fixtures:
        sheets = _completed(sheets, fixtures, teams)
    ids = [teams[match].get(home) for match, home in sheets["home"].items()]
    sheets["home_id"] = pd.array(ids, "str")
    return events.assign(**{name: sheets[name].array.take(number) for name in sheets})


def _completed(
    sheets: pd.DataFrame, fixtures: Table, teams: Mapping[str, Mapping[str, str]]
) -> pd.DataFrame:
    """`sheets` has each match's `date` and `home` as far as the events state them."""
    place, rows = fixtures.place, fixtures.rows[fixtures.rows["match"].isin(sheets.index)]
    if rows.empty:
        theirs, ours = listed(fixtures.rows["match"], most=3), listed(sheets.index, most=3)
        raise refusal(place, f"none of its matches ({theirs}) is among the events' ({ours})")
    given = rows.set_index("match")[["date", "home"]].reindex(sheets.index)
    for number, match, name in rows[["match", "home"]].dropna().itertuples():
        where = f"{place}, {rows.index.name} {number}"
        given.loc[match, "home"] = _home(name, match, teams[match], where)
    sheets = sheets.fillna(given)
    differs = (given["date"] - sheets["date"]).abs() > pd.Timedelta(days=1)
    if (differs := differs | given["home"].notna() & given["home"].ne(sheets["home"])).any():
        cause = "the event files state another date or home side, and theirs is kept"
        tell(f"{place}: for {matches_called(sheets.index[differs])}, {cause}.")
    if len(lacks := sheets.index[sheets.isna().any(axis="columns")]):
        tell(f"{place}: there is no date or no home side for {matches_called(lacks)}.")
    return sheets


def _home(name: str, match: str, teams: Mapping[str, str], place: str) -> str:
    """Which of a match's teams, given with their ids, has that id or name."""
    found = [team for team in teams if name == teams[team] and name not in teams]
    if len(found := found or teams_called(name, teams)) != 1 and len(teams) > 1:
        cause = f"`home` is {name}, but match {match} is between {' and '.join(teams)}"
        raise refusal(place, cause)
    return found[0] if found else name  # in a clip, the home side may not have had the ball
