"""Kick tables for a season of tracking and events."""

import logging
from collections.abc import Callable, Sequence
from functools import partial

import pandas as pd

from bayesfoot.data.kicks.extraction import extract_kicks
from bayesfoot.data.kicks.identities import ShirtTable, read_shirts
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.data.tracking.reading import TrackedMatch
from bayesfoot.errors import InputError
from bayesfoot.seasons.matches import Match
from bayesfoot.text import printable

log = logging.getLogger(__name__)

type Logged = tuple[Tracking, pd.DataFrame]


def logged_matches(found: Sequence[TrackedMatch], events: pd.DataFrame) -> list[Match[Logged]]:
    """Each match's tracking, with the events of that name."""

    def pack(match: TrackedMatch) -> Callable[[], Logged]:
        own = events[events["match"] == match.match].reset_index(drop=True)
        # With none of its name, `extract_kicks` tries a lone match, and refuses several.
        if own.empty:
            own = events if events["match"].nunique() == 1 else events.drop_duplicates("match")
        return partial(_load, match, own)

    return [Match(match.match, partial(pack, match)) for match in found]


def extractor(by_shirt: bool, shirts: ShirtTable | None) -> Callable[[Logged], pd.DataFrame]:
    """The work for `logged_matches`. The shirts are read now, so that a worker needs no file."""
    if shirts is not None:
        shirts = pd.DataFrame(read_shirts(shirts).items(), columns=["player", "shirt"])
    return partial(_extract, by_shirt=by_shirt, shirts=shirts)


def _load(match: TrackedMatch, events: pd.DataFrame) -> Logged:
    return match.load(), events


def _extract(logged: Logged, *, by_shirt: bool, shirts: ShirtTable | None) -> pd.DataFrame:
    tracking, events = logged
    extraction = extract_kicks(tracking, events, by_shirt=by_shirt, shirts=shirts)
    for line in extraction.account.lines():
        log.info(line)
    if extraction.kicks.empty:
        place = printable(f"{tracking.source}, match {tracking.match}")
        raise InputError(f"{place}: no pass could be extracted.")
    return extraction.kicks
