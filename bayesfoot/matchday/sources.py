"""What a match is reviewed from: its files, and the fits that it is set against."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.extraction import extract_kicks
from bayesfoot.data.extraction_account import Account
from bayesfoot.data.identities import ShirtTable
from bayesfoot.data.kicks import Kicks, KickSources, read_kicks
from bayesfoot.data.tracking_sources import TrackingSources, list_tracking
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.storage import spec_of
from bayesfoot.matchday.usual import UsualPlay, UsualZones, bundled_usual, nearest_usual
from bayesfoot.passing.control import ControlModel
from bayesfoot.passing.fits import DEFAULT_FIT, PUBLISHED_FIT, PassFit, find_fit, pass_posterior
from bayesfoot.passing.posterior import PassPosterior
from bayesfoot.passing.value import StateValue
from bayesfoot.passing.value_constants import DEFAULT_CONSTANTS, state_value
from bayesfoot.text import counted, printable


@dataclass(frozen=True)
class Fits:
    play: UsualPlay
    zones: UsualZones
    passes: xr.DataTree
    posterior: PassPosterior
    control: ControlModel
    state_value: StateValue

    @classmethod
    def of(cls, given: Sequence[PassFit], league: str | None, teams: list[str]) -> "Fits":
        """Each of the `given` fits takes the place of the bundled one of its kind."""
        by_kind: dict[str, xr.DataTree] = {}
        for fit in map(find_fit, given):
            if by_kind.setdefault(fit.attrs["kind"], fit) is not fit:
                raise InputError(f"Two fits are of the kind '{fit.attrs['kind']}'. Give one.")
        play, zones = bundled_usual(league) if league else nearest_usual(teams)
        passes = find_fit(by_kind.get("passes", DEFAULT_FIT))
        return cls(
            UsualPlay.of(by_kind["possession"]) if "possession" in by_kind else play,
            UsualZones.of(by_kind["automaton"]) if "automaton" in by_kind else zones,
            passes,
            pass_posterior(passes),
            ControlModel.of(passes if spec_of(passes).family == "paper" else PUBLISHED_FIT),
            state_value(by_kind.get("value", DEFAULT_CONSTANTS)),
        )


def one_match(names: pd.Series, match: str | None, what: str) -> str:
    known = list(names.unique())
    if match is None and len(known) > 1:
        raise InputError(
            f"The {what} hold {counted(len(known), 'match')}, and a report is of one. "
            f"Choose it, as in --match {printable(known[0])}."
        )
    if match is not None and str(match) not in known:
        raise unknown("match", str(match), known)
    return known[0] if match is None else str(match)


def extracted(
    tracking: TrackingSources,
    events: pd.DataFrame,
    by_shirt: bool,
    shirts: ShirtTable | None,
) -> tuple[Kicks, Account]:
    found, match = list_tracking(tracking), events["match"].iloc[0]
    named = [one for one in found if one.match == match] or found
    if len(named) > 1:
        raise unknown("match in the tracking", match, [one.match for one in found])
    extraction = extract_kicks(named[0].load(), events, by_shirt=by_shirt, shirts=shirts)
    if extraction.kicks.empty:
        raise InputError(f"No pass could be extracted. {' '.join(extraction.account.lines())}")
    return read_kicks(extraction.kicks), extraction.account


def kicks_of(source: KickSources, match: str | None) -> Kicks:
    """One match's passes, each with its passer's team."""
    kicks = read_kicks(source)
    match = one_match(kicks.passes["match"], match, "kick tables")
    kicks = replace(kicks, unusable=kicks.unusable[kicks.unusable["match"] == match])
    kicks = kicks.take(kicks.passes["match"] == match)
    if kicks.players["team"].isna().any():
        raise InputError(f"{kicks.source}: a match report needs every player's `team`.")
    return kicks.take(np.lexsort([kicks.passes["time"], kicks.passes["period"]]))


def with_places(events: pd.DataFrame, kicks: Kicks) -> pd.DataFrame:
    """A pass that was logged without a place takes its kick's."""
    places = kicks.passes.set_index("pass")
    return events.fillna({axis: events["event"].map(places[axis]) for axis in ("x", "y")})
