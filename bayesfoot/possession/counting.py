"""From possessions to the counts that the models are fitted to, and that the package bundles."""

from dataclasses import replace
from pathlib import Path

import pandas as pd
from scipy.special import bdtrc

from bayesfoot.data.actions import enriched_actions
from bayesfoot.data.counts import (
    OUTCOMES,
    SCORING,
    SIDE,
    STATE,
    Counts,
    counts_from,
    finest_cells,
    states_of,
)
from bayesfoot.data.events.fixtures import Fixtures, read_fixtures, with_fixtures
from bayesfoot.data.events.possessions import cut_actions, cut_possessions
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.events.score import side_sheets
from bayesfoot.data.leagues import LEAGUES, League, league_file
from bayesfoot.data.notices import matches_called, tell
from bayesfoot.data.tables.columns import Column
from bayesfoot.errors import InputError
from bayesfoot.files import replacing
from bayesfoot.possession.dates import Dates, Day
from bayesfoot.text import printable

MOST_GOALLESS = 0.2  # of matches; leagues have about 0.08


def label_actions(
    events: EventSources,
    provider: str | None = None,
    *,
    fixtures: Fixtures | None = None,
    since: Day | None = None,
    until: Day | None = None,
) -> pd.DataFrame:
    """List the actions that make up each possession.

    Parameters
    ----------
    events, provider, fixtures, since, until
        As for `possessions`.

    Returns
    -------
    pandas.DataFrame
        The events that are actions, in the order of play, with more columns: `possession` is
        the action's row in `possessions(events)`, and `step` counts from 1 within it. A
        possession's last action has its `ending, lost_x, lost_y`, and `lost_by`: the player who
        lost the ball in a turnover, who is nobody after a clearance or a won header. Further
        columns say what each turnover led to, and how each goal came about.
    """
    dates = Dates.of(since, until)
    return enriched_actions(dates.rows_of(read_events(events, provider, fixtures=fixtures)))


def count_possessions(possessions: pd.DataFrame) -> Counts:
    """Count possessions by match, team, length and ending, as the models see them.

    Parameters
    ----------
    possessions
        The table that `possessions` returns, or some of its rows.

    Returns
    -------
    Counts
        The tables `cells` and `sides`, and `by_state` if the possessions have a `lead`.

    Examples
    --------
    >>> bayesfoot.count_possessions(bayesfoot.possessions("events.csv")).cells
    """
    needed = [*SIDE, "length", "outcome", "duration"]
    if not set(needed) <= set(getattr(possessions, "columns", ())):
        raise InputError(f"Give the table that `possessions` returns, with {', '.join(needed)}.")
    endings = {outcome: possessions["outcome"] == outcome for outcome in OUTCOMES}
    state = STATE if "lead" in possessions else []
    marked = possessions.assign(**endings, **states_of(possessions))
    counted = [name for name in (*OUTCOMES, *SCORING) if name in marked]
    cells = marked.groupby([*SIDE, *state, "length"])[counted].sum()
    sides = possessions.groupby(SIDE)["duration"].sum().round(3).to_frame("seconds")
    if "period" in marked and (is_extra := marked["period"] > 2).any():
        sides["in_extra_time"] = marked.assign(extra=is_extra).groupby(SIDE)["extra"].sum()
    return counts_from(cells.reset_index(), sides.reset_index())


def count_events(events: pd.DataFrame) -> Counts:
    """The counts of an event table, whose sides also have what it knows of `date, home, goals`.

    `goals` is empty for a match whose source has no way to log them.
    """
    possessions, sheets = cut_possessions(events), side_sheets(events)
    if sheets["goals"].any():
        shots = cut_actions(events).query("type == 'shot'").set_index("possession")
        goal, penalty = shots["goal"], shots["set_piece"] == "penalty"
        for name, is_so in zip(SCORING, (goal, penalty, goal & penalty), strict=True):
            possessions[name] = is_so.reindex(possessions.index, fill_value=False)
        logged = {*events.loc[events["score_known"], "match"], *sheets.query("goals > 0")["match"]}
        if unlogged := sorted(set(sheets["match"]) - logged):
            sheets["goals"] = sheets["goals"].mask(sheets["match"].isin(unlogged))
            tell(
                f"With no goal and no `goal` column in {matches_called(unlogged)}, the score is "
                "unknown, and finishing is fitted to the rest. For a 0-0, add that column."
            )
        goalless = sheets.groupby("match")["goals"].max().dropna() == 0
        if bdtrc(goalless.sum() - 1, len(goalless), MOST_GOALLESS) < 0.001:
            tell(
                f"{goalless.sum()} of {len(goalless)} matches show no goal, and count as 0-0. "
                "If their goals weren't logged, leave out their `goal` column."
            )
    counts = count_possessions(possessions)
    is_known = {
        "date": sheets["date"].notna().all(),
        "home": sheets["home"].any(),
        "goals": sheets["goals"].any(),
    }
    sheets = sheets.astype({"date": "datetime64[us]"})
    sheets = sheets[["match", "team", *(name for name in is_known if is_known[name])]]
    return replace(counts, sides=counts.sides.merge(sheets, on=["match", "team"], how="left"))


def season_counts(events: pd.DataFrame, results: Path) -> Counts:
    """The counts with the official scores, from fixtures that have `home_goals, away_goals`."""
    scores = (Column(name, "number", required=True) for name in ("home_goals", "away_goals"))
    fixtures = read_fixtures(results, *scores)
    counts = count_events(with_fixtures(events, fixtures))
    listed = fixtures.rows.set_index("match").reindex(counts.sides["match"])
    if len(lacking := listed.index[listed.isna().any(axis="columns")]):
        raise InputError(f"{results}: there is no result for match {printable(lacking[0])}.")
    goals = listed["home_goals"].where(counts.sides["home"].to_numpy(), listed["away_goals"])
    return replace(counts, sides=counts.sides.assign(goals=goals.to_numpy("int64")))


def bundle_leagues(wyscout_folder: Path, out: Path) -> None:
    """Recompute the bundled counts from `LEAGUE.zip` and `results.csv`, and write them to `out`."""
    counted = {}
    for league in LEAGUES:
        if league.evidence == "counts":
            events = read_events(wyscout_folder / f"{league.name}.zip")
            counted[league] = season_counts(events, wyscout_folder / "results.csv")
    try:
        out.mkdir(parents=True, exist_ok=True)
        for league, counts in counted.items():
            write_league(league, counts, out)
    except OSError as error:
        raise InputError(f"{out}: the counts can't be written there ({error}).") from error


def write_league(league: League, counts: Counts, folder: Path) -> None:
    """Store counts as `league_counts` reads them. The same counts give the same bytes."""
    # A cell points at its row of `sides`, which spares the package 200,000 copies of the names.
    cells = finest_cells(counts)
    side = cells.groupby(SIDE, sort=False).ngroup().rename("side")
    cells = pd.concat([side, cells.drop(columns=SIDE)], axis="columns")
    for part, table in {"cells": cells, "sides": counts.sides}.items():
        write_bundled(table, league_file(folder, league, part))


def write_bundled(table: pd.DataFrame, path: Path) -> None:
    # gzip stores a name and a time, which must be neither the scratch file's nor now.
    packing = {"method": "gzip", "mtime": 0, "filename": path.name}
    with replacing(path) as scratch, scratch.open("wb") as file:
        table.to_csv(file, index=False, lineterminator="\n", compression=packing)
