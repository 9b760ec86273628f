"""What a match is reviewed from: its files, and the fits that it is set against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
from bayesfoot.matchday.baseline import PlayBaseline, is_stale, league_of
from bayesfoot.matchday.zone_baseline import ZoneBaseline
from bayesfoot.passing.control.maps import ControlModel
from bayesfoot.passing.fits import (
    PUBLISHED_FIT,
    meant_posterior,
    struck_and_meant,
    struck_posterior,
)
from bayesfoot.passing.measures.value.model import DEFAULT_CONSTANTS, StateValue, state_value
from bayesfoot.passing.models.meant.posterior import MeantPosterior
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.possession.groups import table_in
from bayesfoot.text import counted, printable

USED_KINDS = ("possession", "automaton", "passes", "value")


@dataclass(frozen=True)
class Fits:
    play: PlayBaseline
    zones: ZoneBaseline
    passes: xr.DataTree
    posterior: StruckPosterior
    meant_fit: xr.DataTree
    meant: MeantPosterior
    control: ControlModel
    state_value: StateValue
    titles: dict[str, str]  # of the fits behind the last two
    given_kinds: set[str]

    @classmethod
    def of(
        cls, given: Sequence[FitSource], league: str | None, events: pd.DataFrame | None = None
    ) -> "Fits":
        """Each of the `given` fits takes the place of the bundled one of its kind."""
        by_kind: dict[str, xr.DataTree] = {}
        fits = [load_fit(fit) for fit in given]
        passes, meant = struck_and_meant([fit for fit in fits if fit.attrs["kind"] == "passes"])
        for fit in (fit for fit in fits if fit.attrs["kind"] != "passes"):
            if by_kind.setdefault(fit.attrs["kind"], fit) is not fit:
                raise InputError(f"Two fits are of the kind '{fit.attrs['kind']}'. Give one.")
            if fit.attrs["kind"] not in USED_KINDS:
                raise InputError(
                    f"A match has no use for a fit of the kind '{fit.attrs['kind']}'. "
                    "Give fits of possession, zones, passes or value."
                )
        known = league or (None if events is None else league_of(events))
        league = find_league(known or COUNTED_LEAGUES[0]).name
        day = None if events is None else events["date"].iloc[0]

        def is_same_season(kind: str, sides: pd.DataFrame) -> bool:
            return bool(known or kind in by_kind) and not is_stale(sides, day)

        posterior = struck_posterior(passes)
        space = load_fit(PUBLISHED_FIT) if posterior.model.variant.sides_differ else passes
        value, areas = by_kind.get("value"), by_kind.get("automaton")
        play = PlayBaseline.of(by_kind.get("possession", league))
        zones = ZoneBaseline.of_league(league) if areas is None else ZoneBaseline.of(areas)
        return cls(
            replace(play, is_same_season=is_same_season("possession", table_in(play.fit, "side"))),
            replace(zones, is_same_season=is_same_season("automaton", zones.sides)),
            passes,
            posterior,
            meant,
            meant_posterior(meant),
            ControlModel.of(space),
            state_value(DEFAULT_CONSTANTS if value is None else value),
            {
                "space": space.attrs["title"],
                "value": find_league(DEFAULT_CONSTANTS).title
                if value is None
                else value.attrs["title"],
            },
            {fit.attrs["kind"] for fit in fits},
        )

    def require(self, kind: str, has_data: bool, data: str) -> None:
        """Refuse a fit of this kind that was given, if the match lacks the `data` to use it."""
        if kind in self.given_kinds and not has_data:
            raise InputError(f"The {kind} fit can't be used without {data}. Leave it out.")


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
