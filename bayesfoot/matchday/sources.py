"""What a match is reviewed from: its files, and the fits that it is set against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.events.reading import EventSources
from bayesfoot.data.finding.search import find
from bayesfoot.data.kicks.freeze_frames import FramedMatch, list_framed
from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.data.leagues import COUNTED_LEAGUES, find_league
from bayesfoot.data.sources import listed_sources
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.matchday.usual import PlayBaseline, ZoneBaseline, league_of
from bayesfoot.passing.fits import PUBLISHED_FIT, struck_and_meant, struck_posterior
from bayesfoot.passing.measures.options import Models
from bayesfoot.passing.measures.value.model import DEFAULT_CONSTANTS, state_value
from bayesfoot.passing.models.struck.model import StruckPosterior
from bayesfoot.text import counted, printable

USED_KINDS = ("possession", "automaton", "passes", "value")
SHELF_LIFE = pd.Timedelta(days=365)  # the same club in another season is another team


@dataclass(frozen=True)
class Fits:
    """Each of the `given` fits takes the place of the bundled one of its kind.

    `league` is the bundled one that the match is known to belong to, if any, and `day` its date.
    A fit is opened when it is first needed.
    """

    given: dict[str, list[xr.DataTree]]
    league: str | None
    day: pd.Timestamp | None

    @classmethod
    def of(
        cls, given: Sequence[FitSource], league: str | None, events: pd.DataFrame | None = None
    ) -> "Fits":
        by_kind: dict[str, list[xr.DataTree]] = {}
        for fit in map(load_fit, given):
            if (kind := fit.attrs["kind"]) not in USED_KINDS:
                raise InputError(
                    f"A match has no use for a fit of the kind '{kind}'. "
                    "Give fits of possession, zones, passes or value."
                )
            if kind in by_kind and kind != "passes":
                raise InputError(f"Two fits are of the kind '{kind}'. Give one.")
            by_kind.setdefault(kind, []).append(fit)
        named = league and find_league(league).name
        if events is None:
            return cls(by_kind, named, None)
        return cls(by_kind, named or league_of(events), events["date"].iloc[0])

    def require(self, kind: str, has_data: bool, data: str) -> None:
        """Refuse a fit of this kind that was given, if the match lacks the `data` to use it."""
        if kind in self.given and not has_data:
            raise InputError(f"The {kind} fit can't be used without {data}. Leave it out.")

    def _baseline(self, kind: str, baseline: Any) -> Any:
        """It knows the teams only if the match is known to be of its season."""
        given, league = self.given.get(kind), self.league or COUNTED_LEAGUES[0]
        usual = baseline.of(*given) if given else baseline.of_league(league)
        is_dated = "date" in usual.sides and pd.notna(self.day)
        is_stale = is_dated and (usual.sides["date"] - self.day).abs().min() > SHELF_LIFE
        is_known = (given or self.league) and not is_stale
        return usual if is_known else replace(usual, is_same_season=False)

    @cached_property
    def play(self) -> PlayBaseline:
        return self._baseline("possession", PlayBaseline)

    @cached_property
    def zones(self) -> ZoneBaseline:
        return self._baseline("automaton", ZoneBaseline)

    @cached_property
    def value_fit(self) -> xr.DataTree:
        return load_fit(*self.given.get("value", [DEFAULT_CONSTANTS]), kind="value")

    @cached_property
    def models(self) -> Models:
        return Models(*struck_and_meant(self.given.get("passes")), state_value(self.value_fit))

    @cached_property
    def space_fit(self) -> StruckPosterior:
        """Space needs a fit in which both sides are alike."""
        sides_differ = self.models.struck.model.variant.sides_differ
        return struck_posterior(PUBLISHED_FIT) if sides_differ else self.models.struck


def one_match(names: pd.Series, match: str | None, what: str) -> str:
    known = list(names.unique())
    if match is None and len(known) > 1:
        raise InputError(
            f"The {what} hold {counted(len(known), 'match')}, and a report is of one. "
            f"Choose it with `match`, such as {printable(known[0])}.",
            see=["match"],
        )
    if match is not None and str(match) not in known:
        raise unknown(f"match in the {what}", str(match), known)
    return known[0] if match is None else str(match)


def kicks_of(source: KickSources, match: str | None, events: pd.DataFrame | None) -> Kicks:
    """One match's passes, with their teams spelt as in its `events`.

    Two files may name a match differently, so beside events a lone one is taken by its teams.
    """
    kicks = read_kicks(source)
    if events is not None and kicks.passes["match"].nunique() == 1:
        match = None
    match = one_match(kicks.passes["match"], match, "kick tables")
    kicks = replace(kicks, unusable=kicks.unusable[kicks.unusable["match"] == match])
    kicks = kicks.take(kicks.passes["match"] == match)
    if kicks.players["team"].isna().any():
        raise InputError(f"{kicks.source}: a match report needs every player's `team`.")
    if events is not None:
        spelt = {team.casefold(): team for team in events["team"].dropna().unique()}
        passes, players = (
            table.assign(team=table["team"].str.casefold().map(spelt).fillna(table["team"]))
            for table in (kicks.passes, kicks.players)
        )
        kicks = replace(kicks, passes=passes, players=players)
    return kicks.take(np.lexsort([kicks.passes["time"], kicks.passes["period"]]))


def split_freeze_frames(
    events: EventSources, provider: str | None
) -> tuple[list[Any], dict[str, FramedMatch]]:
    """The sources, less any file of freeze frames alone; and the matches that have such frames."""
    sources = listed_sources(events)
    try:
        found = list_framed([path for path in sources if isinstance(path, Path)], provider)
    except InputError:  # most providers have none, and reading the events names any real fault
        return sources, {}
    framed = {match: one for match, one in found.items() if one.copies[0].has_freeze_frames}
    apart = {
        file.path
        for one in framed.values()
        for copy in one.copies
        for feed, files in copy.files.items()
        for file in files
        if feed.holds_freeze_frames and not file.member
    }
    return [one for one in sources if not (isinstance(one, Path) and one in apart)], framed


def provider_of(sources: list[Any], provider: str | None) -> str:
    """Return the name of the one provider whose files these are, or nothing."""
    found = find([path for path in sources if isinstance(path, Path)], "events", provider)
    names = {delivery.provider for delivery in found} - {"table"}
    return names.pop().title().replace("bomb", "Bomb") if len(names) == 1 else ""


def with_places(events: pd.DataFrame, kicks: Kicks) -> pd.DataFrame:
    """A pass that was logged without a place takes its kick's."""
    places = kicks.passes.set_index("pass")
    if kicks.passes["match"].iloc[0] != events["match"].iloc[0]:  # nor need their ids agree
        return events
    return events.fillna({axis: events["event"].map(places[axis]) for axis in ("x", "y")})
