"""Join matches from many files: each match once, and each team and player under one name."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import COLUMN_TYPES, as_event_table, in_order_of_play
from bayesfoot.data.events.fixtures import team_called, teams_by_match
from bayesfoot.data.events.joining.copies import each_match_once
from bayesfoot.data.events.joining.recipients import with_recipients
from bayesfoot.data.events.names import across_providers, named_as_written, named_by_id
from bayesfoot.data.events.sense.places import mixed_scales
from bayesfoot.data.notices import listed, refusal, tell

# Our table's names are the user's choice, and Metrica's ids are places in one match's metadata.
_KNOWN_BY_NAME = ("table", "metrica")


class Batch(NamedTuple):
    """The events of one or more matches, where they came from, and why if they are unplaced."""

    place: str
    provider: str
    events: pd.DataFrame
    unplaced: str | None = None


def join_matches(batches: Iterable[Batch]) -> pd.DataFrame:
    events = _stacked(batches)
    parts = [
        named_as_written(own) if provider in _KNOWN_BY_NAME else named_by_id(own)
        for provider, own in events.groupby("provider", sort=False)
    ]
    events = across_providers(pd.concat(parts)) if len(parts) > 1 else parts[0]
    _check_teams(events, ["batch", "match"])
    events = each_match_once(events)
    _check_teams(events, ["match"])
    _tell_of_unshared_teams(events)
    events = _with_one_fixture_each(events)[list(COLUMN_TYPES)]
    return with_recipients(in_order_of_play(events).reset_index(drop=True))


def _stacked(batches: Iterable[Batch]) -> pd.DataFrame:
    """One table, so that every later step is done once and not once a file."""
    read = [batch._replace(events=as_event_table(batch.events)) for batch in batches]
    if any(batch.provider == "table" and batch.events["x"].notna().any() for batch in read):
        for batch in read:
            if batch.unplaced:
                raise mixed_scales(batch.place, batch.unplaced)
    number = np.repeat(np.arange(len(read)), [len(batch.events) for batch in read])
    return (
        pd.concat([batch.events for batch in read], ignore_index=True)
        .assign(
            batch=number,
            provider=pd.array([batch.provider for batch in read], dtype="str").take(number),
            place=np.array([batch.place for batch in read], dtype=object)[number],
        )
        .astype({"place": "category"})
    )


def _check_teams(events: pd.DataFrame, within: list[str]) -> None:
    sides = events[[*within, "team", "place"]].dropna().drop_duplicates([*within, "team"])
    for _, third in sides[sides.groupby(within).cumcount() > 1].iterrows():
        teams = sides["team"][(sides[within] == third[within]).all(axis="columns")]
        cause = f"match {third['match']} needs two teams, but has {listed(teams, most=6)}"
        raise refusal(third["place"], cause)


def _tell_of_unshared_teams(events: pd.DataFrame) -> None:
    sides = events[["provider", "team"]].dropna().drop_duplicates()
    alone = sides.drop_duplicates("team", keep=False).groupby("provider")["team"]
    if alone.ngroups > 1:
        whose = "; ".join(
            f"{provider} has {listed(sorted(teams), 30)}" for provider, teams in alone
        )
        tell(f"Several providers' teams are matched by name, and these are kept apart: {whose}.")


def _with_one_fixture_each(events: pd.DataFrame) -> pd.DataFrame:
    """A date or a home side in any of a match's rows holds for all of them."""
    teams = teams_by_match(events)
    homes: dict[str, str] = {}
    said = events[["match", "home", "place", "provider"]].dropna().drop_duplicates()
    for match, name, place, provider in said.itertuples(index=False):
        playing = teams.get(match, {})
        home = team_called(name, playing) or (name if len(playing) < 2 else None)
        if home is None and provider == "table":
            cause = f"`home` is {name}, but match {match} is between {' and '.join(playing)}"
            raise refusal(place, cause)
        if home and homes.setdefault(match, home) != home:
            raise refusal(place, f"match {match} has both {homes[match]} and {home} at home")
    ids = {match: teams.get(match, {}).get(home) for match, home in homes.items()}
    matches = events.groupby("match")
    return events.assign(
        date=matches["date"].transform("min"),
        home=events["match"].map(homes).astype("str"),
        home_id=events["match"].map(ids).astype("str"),
    )
