"""What a possession model is fitted to: a bundled league or a user's events."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from bayesfoot.data.counts import OUTCOMES, Counts
from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.reading import EventSources, listed_sources, read_events
from bayesfoot.data.leagues import League, find_league, league_counts, published_table
from bayesfoot.errors import InputError
from bayesfoot.inference.storage import table_hash
from bayesfoot.possession.counting import count_events
from bayesfoot.possession.rule import cut_possessions
from bayesfoot.text import counted


@dataclass(frozen=True)
class PossessionData:
    """`data` is counts of possessions, or a published table of estimates."""

    name: str
    title: str
    source: str
    data: Counts | pd.DataFrame

    @property
    def default_model(self) -> str:
        return "mixture" if isinstance(self.data, Counts) else "adjusted"

    @property
    def data_hash(self) -> str:
        return table_hash(self.data.cells if isinstance(self.data, Counts) else self.data)

    @property
    def sentence(self) -> str:
        if not isinstance(self.data, Counts):
            return (
                "The evidence is the published table (López Peña 2014, Table 1), not events, "
                "and the size of its errors is assumed."
            )
        total = counted(self.data.cells[list(OUTCOMES)].to_numpy().sum(), "possession")
        return f"The evidence is {total} in {counted(self.data.sides['match'].nunique(), 'match')}."


def gather_data(
    league: str | None = None,
    events: EventSources | None = None,
    provider: str | None = None,
    fixtures: Fixtures | None = None,
) -> PossessionData:
    """A bundled league, or a user's events, for which `league` is only a name."""
    if events is not None:
        return _own_evidence(league, events, provider, fixtures)
    found = bundled_league(league, provider, fixtures)
    data = league_counts(found.name) if found.evidence == "counts" else published_table()
    return PossessionData(found.name, found.title, found.source, data)


def bundled_league(
    league: str | None, provider: str | None, fixtures: Fixtures | None = None
) -> League:
    """The league that is meant when no events are given."""
    if provider is not None:
        raise InputError("--provider says whose --events these are, so give some.")
    if fixtures is not None:
        raise InputError("Fixtures are for your own events, and a bundled league has its own.")
    if league is None:
        raise InputError("Name a bundled league with --league, or give your own --events.")
    return find_league(league)


def name_and_source(name: str | None, sources: list[Any]) -> tuple[str, str]:
    """What to call a fit of a user's events, and how to credit them."""
    paths = [source.resolve() for source in sources if isinstance(source, Path)]
    places = [path.name for path in paths] + ["memory"] * (len(paths) < len(sources))
    source = f"Events in {', '.join(places[:3])}"
    source += f" and {len(places) - 3} more" if len(places) > 3 else ""
    return name or (paths[0].stem if paths else "events"), source


def possessions(
    events: EventSources, provider: str | None = None, *, fixtures: Fixtures | None = None
) -> pd.DataFrame:
    """Every possession in these files, folders, zips, DataFrames or kloppy datasets."""
    return cut_possessions(read_events(events, provider, fixtures=fixtures))


def _own_evidence(
    name: str | None, events: EventSources, provider: str | None, fixtures: Fixtures | None
) -> PossessionData:
    sources = listed_sources(events)
    counts = count_events(read_events(sources, provider, fixtures=fixtures))
    name, source = name_and_source(name, sources)
    if counts.cells.empty:
        raise InputError(f"{source} hold no possession.")
    return PossessionData(name, name, source, counts)
