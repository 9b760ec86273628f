"""Join matches from many files: each match once, and each team and player under one name."""

import logging
from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

from bayesfoot.data.events.columns import as_event_table, in_order_of_play
from bayesfoot.data.events.recipients import with_recipients
from bayesfoot.errors import InputError
from bayesfoot.text import printable

logger = logging.getLogger(__name__)

# Our table's names are the user's choice, and Metrica's ids are places in one match's metadata.
_KNOWN_BY_NAME = ("table", "metrica")
_PLAY = ["period", "time", "type"]


class Batch(NamedTuple):
    """The events of one or more matches, and where they came from."""

    place: str
    provider: str
    events: pd.DataFrame


def join_matches(batches: Iterable[Batch]) -> pd.DataFrame:
    by_provider: dict[str, list[pd.DataFrame]] = {}
    seen: dict[tuple[str, int], Batch] = {}
    first_events: dict[str, str] = {}
    for given in batches:
        batch = given._replace(events=as_event_table(given.events))
        _check_teams(batch)
        if not _is_renamed_copy(batch, first_events):
            by_provider.setdefault(batch.provider, []).append(_unseen(batch, seen))
    tables = {
        provider: _with_one_name_each(events, provider)
        for provider, parts in by_provider.items()
        if len(events := pd.concat(parts, ignore_index=True))
    }
    if len(tables) > 1:
        logger.warning(
            "The events are from several providers (%s). Teams are matched by name, "
            "and a match that two of them logged counts twice.",
            ", ".join(tables),
        )
    return with_recipients(in_order_of_play(pd.concat(tables.values())).reset_index(drop=True))


def _check_teams(batch: Batch) -> None:
    column = "team" if batch.provider == "table" else "team_id"
    sides = batch.events[["match", column]].dropna().drop_duplicates()
    if (crowded := sides[sides.groupby("match").cumcount() > 1]["match"]).size:
        teams = sides.loc[sides["match"] == crowded.iloc[0], column]
        cause = f"match {crowded.iloc[0]} needs two teams, but has {', '.join(teams[:6])}"
        raise InputError(f"{batch.place}: {printable(cause)}.")


def _is_renamed_copy(batch: Batch, first_events: dict[str, str]) -> bool:
    """StatsBomb's matches are known only by their files' names, but its event ids are unique."""
    if batch.provider != "statsbomb":
        return False
    match, event = batch.events[["match", "event"]].iloc[0]
    original = first_events.setdefault(event, match)
    if original != match:
        logger.warning(printable(f"{batch.place} is match {original} again, and counts once."))
    return original != match


def _unseen(batch: Batch, seen: dict[tuple[str, int], Batch]) -> pd.DataFrame:
    """The periods that no earlier batch had. Those that one had must be the same."""
    events = batch.events
    for match, period in events[["match", "period"]].drop_duplicates().itertuples(index=False):
        earlier = seen.setdefault((match, period), batch)
        if earlier is not batch:
            ours, theirs = (
                table[(table["match"] == match) & (table["period"] == period)]
                for table in (events, earlier.events)
            )
            if not _play(ours).equals(_play(theirs)):
                raise InputError(
                    f"{batch.place}: match {printable(match)} is also in {earlier.place}, "
                    "and the copies differ. Give only one of them."
                )
            events = events.drop(ours.index)
    return events


def _play(events: pd.DataFrame) -> pd.DataFrame:
    return events[_PLAY].round(3).sort_values(_PLAY, ignore_index=True)


def _with_one_name_each(events: pd.DataFrame, provider: str) -> pd.DataFrame:
    if provider in _KNOWN_BY_NAME:
        return events
    for roles in (("team", "home"), ("player", "recipient")):
        ids = pd.concat([events[f"{role}_id"] for role in roles], ignore_index=True)
        names = pd.concat([events[role] for role in roles], ignore_index=True)
        known = names.mask(names == "").groupby(ids).last()
        keys = known.index.to_series()
        known = known.fillna(keys)
        known = known.mask(known.duplicated(keep=False), known + " (" + keys + ")")
        events = events.assign(**{r: events[f"{r}_id"].map(known).astype("str") for r in roles})
    return events
