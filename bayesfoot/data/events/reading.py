"""Read any providers' events into one table, in which each match stands once."""

import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.clean.copies import each_match_once
from bayesfoot.data.clean.direction import events_facing_forward
from bayesfoot.data.clean.identity import across_providers, named_as_written, named_by_id
from bayesfoot.data.events import columns
from bayesfoot.data.events.columns import PASSES, RESTARTS, SHEET, STOPPAGES, next_in_period
from bayesfoot.data.events.fixtures import Fixtures, read_fixtures, with_fixtures
from bayesfoot.data.events.score import sheet_table
from bayesfoot.data.events.table import cleaned
from bayesfoot.data.finding.search import find
from bayesfoot.data.providers.datasets import DATASET, read_dataset
from bayesfoot.data.providers.registry import PROVIDERS
from bayesfoot.data.sources import listed_sources
from bayesfoot.data.tables.reading import Table
from bayesfoot.errors import InputError

if TYPE_CHECKING:
    from kloppy.domain import EventDataset

logger = logging.getLogger(__name__)

# A table's names are the user's choice, and Metrica's ids are places in one match's metadata.
_KNOWN_BY_NAME = {"table": cleaned, "metrica": named_as_written}
_OFF_THE_BALL = SHEET | {"pressure", "keeper_off_line", "advantage"}
_LONGEST_WAIT = 30.0  # s for a pass to be received; after that, some of the play is missing

type EventSource = str | Path | pd.DataFrame | EventDataset
type EventSources = EventSource | Iterable[EventSource]


def read_events(
    sources: EventSources, provider: str | None = None, *, fixtures: Fixtures | None = None
) -> pd.DataFrame:
    """Read any providers' events into one table. A match that is given twice counts once.

    Parameters
    ----------
    sources : path, DataFrame, kloppy EventDataset, or a list of them
        Files, folders and zips are recognised by content, and line-ups are found beside them.
    provider : str, optional
        Read only this provider's files, such as "opta", or "table" for your own.
    fixtures : path or DataFrame, optional
        A table of `match, date, home`, for files that don't state those two.

    Returns
    -------
    DataFrame
        A row per event, in the order of play. `time` is in seconds from the start of the period.
        `x` and `y` are in metres from the centre spot, with the acting team attacking towards +x.

    Examples
    --------
    >>> events = bayesfoot.read_events("season.zip", fixtures="fixtures.csv")
    """
    if not (given := listed_sources(sources)):
        raise InputError("No event files were given.")
    known = None if fixtures is None else read_fixtures(fixtures)
    deliveries = find([one for one in given if isinstance(one, Path)], "events", provider)
    deliveries += find([one for one in given if isinstance(one, pd.DataFrame)], "events")
    batches = []
    for number, delivery in enumerate(deliveries, start=1):
        if number % 100 == 0:
            logger.info("Reading match %d of %d.", number, len(deliveries))
        batches.append(Batch(delivery.place, delivery.provider, delivery.reader.read(delivery)))
    datasets = (one for one in given if not isinstance(one, Path | pd.DataFrame))
    batches += [Batch(DATASET, *read_dataset(dataset, PROVIDERS)) for dataset in datasets]
    del deliveries  # with the lists of a season that they have parsed
    return join_matches(batches, known)


def match_sheets(
    events: EventSources, provider: str | None = None, *, fixtures: Fixtures | None = None
) -> pd.DataFrame:
    """List each match with its result and sendings-off.

    Parameters
    ----------
    events, provider, fixtures
        As for `read_events`.

    Returns
    -------
    DataFrame
        `match, date, home, away, home_goals, away_goals, home_sent_off, away_sent_off` and
        `home_known`. Where that is false, `home` is only the first team to appear.
    """
    return sheet_table(read_events(events, provider, fixtures=fixtures))


class Batch(NamedTuple):
    """The events of one or more matches, and where they came from."""

    place: str
    provider: str
    events: pd.DataFrame


def join_matches(batches: Sequence[Batch], fixtures: Table | None = None) -> pd.DataFrame:
    """One table, with each match once and each team and player under one name."""
    # Stacked first, so that every later step is done once and not once a file.
    number = np.repeat(np.arange(len(batches)), [len(batch.events) for batch in batches])
    places, providers, tables = zip(*batches, strict=True)
    events = columns.as_event_table(pd.concat(tables, ignore_index=True)).assign(
        batch=number,
        provider=pd.array(providers, "str").take(number),
        place=pd.Categorical(pd.array(places, object)).take(number),
    )
    parts = [
        events_facing_forward(_KNOWN_BY_NAME.get(name, named_by_id)(own))
        for name, own in events.groupby("provider", sort=False)
    ]
    events = across_providers(pd.concat(parts, ignore_index=True)) if len(parts) > 1 else parts[0]
    if fixtures and len(parts) > 1:  # dates show which matches two providers share
        days = fixtures.rows.set_index("match")["date"]
        events["date"] = events["date"].fillna(events["match"].map(days))
    events = with_fixtures(each_match_once(events), fixtures)[list(columns.COLUMN_TYPES)]
    return _with_recipients(columns.in_order_of_play(events).reset_index(drop=True))


def _with_recipients(events: pd.DataFrame) -> pd.DataFrame:
    """A complete pass went to the team-mate who touched the ball next. `events` are in order.

    An opponent's challenge may be logged before that touch, but not their pass, or a stoppage.
    """
    types = events["type"]
    is_pass = types.isin(PASSES).to_numpy()
    is_unnamed = events["recipient"].isna().to_numpy()
    passes = np.flatnonzero(is_pass & is_unnamed & events["success"].fillna(False).to_numpy(bool))
    if not passes.size:
        return events

    period = columns.period_numbers(events)
    team, player = (pd.factorize(events[name])[0] for name in ("team", "player"))
    time = events["time"].to_numpy()
    stops = types.isin(STOPPAGES | RESTARTS).to_numpy()
    touches = ~types.isin(_OFF_THE_BALL).to_numpy()
    # In each match one team is side 0, so two searches serve a whole season.
    side = team != pd.Series(team).groupby(period).transform("max").to_numpy()
    ends_wait = stops | is_pass | (types == "shot").to_numpy()
    by_side = (next_in_period(ends_wait | (touches & own), period) for own in (side, ~side))
    following, period_goes_on = np.where(side, *by_side)[:, passes]
    received = (
        (period_goes_on > 0)
        & (team[following] == team[passes])
        & ~stops[following]
        & (player[following] != player[passes])
        & (time[following] - time[passes] <= _LONGEST_WAIT)
    )
    source = np.full(len(events), -1)
    source[passes[received]] = following[received]
    name, key = (events[c].array.take(source, allow_fill=True) for c in ("player", "player_id"))
    return events.assign(
        recipient=events["recipient"].mask(source >= 0, name),
        recipient_id=events["recipient_id"].mask(source >= 0, key),
    )
