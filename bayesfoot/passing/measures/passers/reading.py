"""The passes to rate, as one table whether they come as events or as kick tables, and their fit."""

import logging
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import logit

from bayesfoot.batch import Season
from bayesfoot.data.events.columns import RESTARTS
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.events.score import minutes_played
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.data.sources import listed_sources
from bayesfoot.errors import InputError
from bayesfoot.files import claiming
from bayesfoot.inference.fits import FitSource, load_fit, save_fit
from bayesfoot.inference.spec import load_spec
from bayesfoot.inference.storage import check_destination, require_sound, spec_of
from bayesfoot.passing.fits import MEANT_FIT, meant_posterior
from bayesfoot.passing.matches import kick_matches
from bayesfoot.passing.measures import by_player
from bayesfoot.passing.measures.value.model import Constants, StateValue, state_value
from bayesfoot.passing.measures.value.table import pass_values
from bayesfoot.passing.models.events import FAMILY, difficulty
from bayesfoot.passing.models.events.table import UNKNOWN, pass_hashes, pass_table, source_names
from bayesfoot.passing.models.meant.posterior import MeantPosterior
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.sources import has_kicks, place_of_events

log = logging.getLogger(__name__)

type PassSources = EventSources | KickSources


@dataclass(frozen=True)
class PassLog:
    """A `pass_table` with the value that each pass `added`, and the `minutes` by `player_id`.

    From kick tables each pass has its `log_odds`, and `meant` identifies the fit that gave them.
    """

    passes: pd.DataFrame
    minutes: pd.Series
    source: str
    meant: str = ""

    @classmethod
    def of(
        cls,
        sources: PassSources,
        constants: Constants,
        provider: str | None = None,
        meant_fit: FitSource | None = None,
        season: Season | None = None,
    ) -> "PassLog":
        given = [sources] if isinstance(sources, Kicks) else listed_sources(sources)
        source, f = source_names(given), state_value(constants)
        if provider is None and has_kicks(given):
            if place := place_of_events(given):
                raise InputError(
                    f"{place} holds events, and there are kick tables too. Passers are "
                    "rated from one or the other, so give only one kind."
                )
            meant = load_fit(MEANT_FIT if meant_fit is None else meant_fit, kind="passes")
            work = partial(_of_kicks, meant_posterior(meant).mean(), f)
            matches = kick_matches(given if isinstance(given[0], Path) else sources)
            passes = _identified((season or Season()).table(matches, work))
            return cls(
                passes, pd.Series(dtype=float), source, "{data_hash} {seed}".format_map(meant.attrs)
            )
        if meant_fit is not None:
            raise InputError("These are events, and `meant` needs kick tables.", see=["meant_fit"])
        events = read_events(given, provider)
        passes = pass_table(events)
        passes["added"] = f.added_in_events(events.loc[passes.index]).where(
            passes["direction"].notna()
        )
        ids = passes[["team", "player", "player_id"]].drop_duplicates(["team", "player"])
        minutes = minutes_played(events).merge(ids).groupby("player_id")["minutes"]
        return cls(passes.reset_index(drop=True), minutes.sum(skipna=False), source)

    def roster(self) -> pd.DataFrame:
        """Return, by `player_id`: the `player`, the `team` of most passes, and `other_teams`."""
        spells = self.passes.groupby(["player_id", "team"])["player"].agg(["last", "size"])
        spells = spells.sort_values("size", ascending=False, kind="stable").reset_index()
        is_other = spells.duplicated("player_id")
        first = spells[~is_other].set_index("player_id").sort_index()
        others = spells[is_other].groupby("player_id")["team"].agg(", ".join)
        return pd.DataFrame({"player": first["last"], "team": first["team"], "other_teams": others})

    def fitted(
        self, given: FitSource | None, save: str | Path | None, force: bool, seed: int | None
    ) -> xr.DataTree:
        """Return a sound fit of these very passes. One of other events lends its difficulty."""
        passes, spec, lent = self.passes, load_spec(FAMILY, [FAMILY]), np.empty(0)
        if given is not None:
            fit = load_fit(given, kind="events")
            if ("difficulty" in fit.children) == bool(self.meant):
                kinds = ("events", "kick tables")[:: 1 if self.meant else -1]
                raise InputError("The fit is of {}, and these are {}.".format(*kinds), see=["fit"])
            marks = pass_hashes(passes) | {"meant": self.meant}
            if all(fit.attrs.get(name, mark) == mark for name, mark in marks.items()):
                if save is not None:
                    log.info(f"Wrote {save_fit(fit, save, force=force)}")
                return fit
            if self.meant:
                fault = "The fit is of other kick tables, or used another fit of `meant`."
                raise InputError(fault, see=["fit", "meant_fit"])
            log.info("The fit is of other passes, so it only says how hard these are.")
            passes = passes.assign(log_odds=difficulty.log_odds(fit, passes))
            spec, lent = spec_of(fit), fit["difficulty"]["coefficient"].to_numpy()

        from bayesfoot.passing.models.events.fitting import EventAnalysis  # PyMC is slow to load

        analysis = EventAnalysis(passes, spec, self.source, self.meant, lent, save is not None)
        path = None if save is None else Path(save)
        with claiming(filter(None, [path]), analysis.data_hash):
            if path:
                check_destination(path, analysis.data_hash, force=force)
            fit = analysis.sample(seed=seed or 0)
            if path:
                log.info(f"Wrote {save_fit(fit, path, force=force)}")
        require_sound(fit)
        return fit


def _of_kicks(posterior: MeantPosterior, f: StateValue, kicks: Kicks) -> pd.DataFrame:
    """Return one match's passes in open play, as a `pass_table` with their `log_odds`."""
    kicks = judged_passes(kicks, needs_receiver=False)
    balls, players, values = kicks.passes, kicks.players, pass_values(kicks, posterior, f)
    seen = players[["role", "x", "y", "vx", "vy", "intended"]].round(2)
    targets = players[players["intended"].fillna(0) > 0.5].groupby("kick")[["x", "y"]].first()
    aim = (targets - balls[["x", "y"]]).fillna({"x": balls["vx"], "y": balls["vy"]})
    table = balls[["match", "pass", "period", "time", "x", "y"]].assign(
        opponent=players[players["role"] == "opponent"].groupby("kick")["team"].first(),
        direction=np.arctan2(aim["y"], aim["x"]),
        kind=balls["header"].map({True: "head", False: "foot"}),
        complete=balls["outcome"] == "complete",
        lead=np.nan,
        extra_players=np.nan,
        log_odds=logit(values["p"].clip(1e-4, 1 - 1e-4)),
        added=values["added"],
        # So that a fit is known to be of other passes once any player has moved.
        scene=pd.util.hash_pandas_object(seen, index=False).groupby(players["kick"]).sum(),
    )
    return table.join(by_player.passers_of(kicks))[~balls["type"].isin(RESTARTS)]


def _identified(passes: pd.DataFrame) -> pd.DataFrame:
    """Give each player a `player_id` of their own, and fill in what the model needs."""
    if passes.empty:
        raise InputError("The kick tables have no pass in open play.")
    who = by_player.identified(passes[by_player.WHO])
    label = who["team"].fillna(UNKNOWN) + "/" + who["player"]
    is_unique = label.groupby(who["player_id"]).transform("nunique") == 1
    passes = passes.assign(player=who["player"], player_id=who["player_id"].where(is_unique, label))
    unknown = dict.fromkeys(["team", "opponent", "position"], UNKNOWN)
    return passes.astype({"opponent": "str"}).fillna(unknown)
