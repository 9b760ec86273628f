"""What an automaton is fitted to: a bundled league's counts or a user's events.

Events come from any provider, or from tables with a user's own types and columns.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from bayesfoot.data.clean.direction import events_facing_forward
from bayesfoot.data.events.columns import COLUMNS, REQUIRED_COLUMNS
from bayesfoot.data.events.fixtures import Fixtures, read_fixtures, with_fixtures
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.events.table import TABLE_COLUMNS, cleaned, table_events
from bayesfoot.data.finding.search import table_files
from bayesfoot.data.notices import tell
from bayesfoot.data.providers.registry import EVENT_TABLE
from bayesfoot.data.tables.columns import Column, letters
from bayesfoot.data.tables.dates import read_dates
from bayesfoot.data.tables.reading import Table, read_table
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.automata.automaton import Automaton
from bayesfoot.possession.automata.bundled import league_transitions
from bayesfoot.possession.automata.chain import STATES
from bayesfoot.possession.automata.conditions import STANDARD_COLUMNS
from bayesfoot.possession.automata.transitions import Transitions, check_allowed, count_transitions
from bayesfoot.possession.data import PossessionData, gather
from bayesfoot.possession.dates import ALL_DATES, Dates
from bayesfoot.text import printable


def gather_transitions(
    spec: ModelSpec,
    league: str | None = None,
    events: EventSources | None = None,
    provider: str | None = None,
    team: str | None = None,
    fixtures: Fixtures | None = None,
    dates: Dates = ALL_DATES,
) -> PossessionData:
    automaton = Automaton.of(spec)

    def count(sources: list[Any]) -> Transitions:
        if automaton.state_for_each and team is None:
            raise InputError(
                f"The {spec.name} model is of one team, so name the team.", see=["team"]
            )
        # Before counting, so that a player who isn't in the chosen matches is no state.
        chosen = dates.rows_of(events_for(automaton, sources, provider, fixtures))
        return count_transitions(chosen, automaton, team)

    bundled = partial(league_transitions, automaton=automaton)
    data = gather(league, events, provider, fixtures, bundled=bundled, count=count)
    seen: Transitions = data.observed
    check_allowed(seen, automaton)
    for state, visits in zip(seen.states, seen.counts.sum(axis=(0, 1))[STATES], strict=True):
        if not visits:
            tell(f"No action is in '{state}', so only priors describe it.")
    if automaton.state_for_each:
        if dates.splits:
            raise InputError(
                f"The {spec.name} model is of one team, so fit each of its spells by itself.",
                see=["since", "until"],
            )
        slug = "-".join(seen.teams[0].lower().replace("/", " ").replace("\\", " ").split())
        name, title = f"{data.name}-{printable(slug)}", f"{seen.teams[0]}, {data.title}"
        return replace(data, name=name, title=title)
    if len(seen.teams) < 2:
        raise InputError(f"{data.source} hold possessions of only one team, and pooling needs two.")
    return data


def events_for(
    automaton: Automaton, sources: list[Any], provider: str | None, fixtures: Fixtures | None = None
) -> pd.DataFrame:
    own_columns = [c for name, c in automaton.columns.items() if name not in STANDARD_COLUMNS]
    if automaton.is_football and not own_columns:
        return read_events(sources, provider, fixtures=fixtures)
    rule = automaton.rule
    types = rule.certain | rule.contests | rule.stoppages
    # Another sport has other positions.
    columns = [Column(c.name, "text") if c.kind == "choice" else c for c in COLUMNS]
    columns = [*(TABLE_COLUMNS if automaton.is_football else columns), *own_columns]
    places: dict[tuple, str] = {}
    parts = []
    for source in _tables(automaton, sources, provider, own_columns):
        table = read_table(source, columns)
        rows = table_events(table) if automaton.is_football else _rows(table, automaton, types)
        parts.append(rows)
        for period in rows[["match", "period"]].drop_duplicates().itertuples(index=False):
            if period in places:
                cause = f"match {period[0]} is also in {places[period]}"
                raise InputError(f"{table.place}: {printable(cause)}. Give only one of them.")
            places[period] = table.place
    events = pd.concat(parts, ignore_index=True)
    if automaton.is_football:
        events = events_facing_forward(cleaned(events)).assign(provider="table")
        events = with_fixtures(events, None if fixtures is None else read_fixtures(fixtures))
        return events.drop(columns=["place", "provider"])
    if idle := sorted(set(events["type"]) - types):
        tell(f"These types aren't in the rule, and count for nothing: {', '.join(idle[:10])}.")
    return events


def _tables(
    automaton: Automaton, sources: list[Any], provider: str | None, own_columns: list[Column]
) -> Iterator[Any]:
    refusal = f"The model {automaton.name} has its own types, so it reads only event tables."
    if own_columns:
        strange = unknown("column", own_columns[0].name, STANDARD_COLUMNS)
        refusal = f"The model {automaton.name}: {strange} Only an event table can have others."
    if not sources:
        raise InputError("No event files were given.")
    for source in sources:
        is_file = isinstance(source, Path) and source.suffix.lower() not in (".json", ".xml")
        if provider not in (None, "table") or not (is_file or isinstance(source, pd.DataFrame)):
            raise InputError(refusal)
        try:
            yield from table_files(source, COLUMNS, EVENT_TABLE) if is_file else [source]
        except InputError as error:
            raise InputError(f"{error} {refusal}" if source.exists() else str(error)) from error


def _rows(table: Table, automaton: Automaton, types: frozenset[str]) -> pd.DataFrame:
    """The table's rows with plain text, and with types spelt as the rule has them."""
    rows = table.rows.astype(dict.fromkeys(table.rows.select_dtypes("category"), "str"))
    rows["date"] = read_dates(table)
    ours = {letters(name): name for name in types if letters(name)}
    seen = rows["type"].dropna().unique()
    rows["type"] = rows["type"].map(
        {name: name if name in types else ours.get(letters(name), name) for name in seen}
    )
    for name in REQUIRED_COLUMNS:
        blank = rows[name].isna()
        if name == "team":
            blank &= rows["type"].isin(automaton.rule.certain | automaton.rule.contests)
        if blank.any():
            raise table.error(blank.idxmax(), f"`{name}` is empty")
    return rows
