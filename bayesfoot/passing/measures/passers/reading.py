"""The passes to rate, as one table, whether they come as events or as kick tables."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import logit

from bayesfoot.batch import Season
from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH, RESTARTS
from bayesfoot.data.events.minutes import minutes_played
from bayesfoot.data.events.reading import EventSources, listed_sources, read_events
from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.data.notices import listed
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.passing.fits import MEANT_FIT, meant_posterior
from bayesfoot.passing.matches import kick_matches
from bayesfoot.passing.measures import squads
from bayesfoot.passing.measures.value_constants import Constants, state_value
from bayesfoot.passing.measures.value_stakes import meant_stakes, worth_after, worth_before
from bayesfoot.passing.measures.value_surface import Ball, StateValue
from bayesfoot.passing.models.events.table import UNKNOWN, pass_table
from bayesfoot.passing.models.meant.posterior import MeantPosterior
from bayesfoot.passing.models.meant.scenes import Scenes
from bayesfoot.passing.models.protocol import in_batches
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.sources import has_kicks, place_of_events

type PassSources = EventSources | KickSources


@dataclass(frozen=True)
class Played:
    """`passes` is a `pass_table` with the value that each `added`; `minutes` is by `player_id`.

    From kick tables, `meant` is the fit that gave each pass its `log_odds`.
    """

    passes: pd.DataFrame
    minutes: pd.Series
    source: str
    meant: xr.DataTree | None = None

    @classmethod
    def of(
        cls,
        sources: PassSources,
        constants: Constants,
        provider: str | None = None,
        meant_fit: FitSource | None = None,
        season: Season | None = None,
    ) -> "Played":
        given = [sources] if isinstance(sources, Kicks) else listed_sources(sources)
        source = listed((one.name if isinstance(one, Path) else "a table" for one in given), 3)
        worth = state_value(constants)
        if provider is None and has_kicks(given):
            if place := place_of_events(given):
                raise InputError(
                    f"{place} holds events, and there are kick tables too. Passers are "
                    "rated from one or the other, so give only one kind."
                )
            meant = load_fit(MEANT_FIT if meant_fit is None else meant_fit, kind="passes")
            work = partial(_of_kicks, meant_posterior(meant).mean(), worth)
            passes = _identified((season or Season()).table(kick_matches(_joined(given)), work))
            return cls(passes, pd.Series(dtype=float), source, meant)
        if meant_fit is not None:
            raise InputError("These are events, and `meant` needs kick tables.", see=["meant_fit"])
        events = read_events(given, provider)
        passes = pass_table(events)
        passes["added"] = _added(passes, events.loc[passes.index, ["end_x", "end_y"]], worth)
        ids = passes[["team", "player", "player_id"]].drop_duplicates(["team", "player"])
        minutes = minutes_played(events).merge(ids).groupby("player_id")["minutes"]
        return cls(passes.reset_index(drop=True), minutes.sum(skipna=False), source)

    def roster(self) -> pd.DataFrame:
        """By `player_id`: his `player` name, the `team` with most of his passes, `other_teams`."""
        spells = self.passes.groupby(["player_id", "team"])["player"].agg(["last", "size"])
        spells = spells.sort_values("size", ascending=False, kind="stable").reset_index()
        is_other = spells.duplicated("player_id")
        first = spells[~is_other].set_index("player_id").sort_index()
        others = spells[is_other].groupby("player_id")["team"].agg(", ".join)
        return pd.DataFrame({"player": first["last"], "team": first["team"], "other_teams": others})


def _joined(given: list) -> KickSources:
    if all(isinstance(one, Path) for one in given):
        return given
    if len(given) == 1:
        return given[0]
    return pd.concat([read_kicks(one).to_table() for one in given], ignore_index=True)


def _added(passes: pd.DataFrame, ends: pd.DataFrame, f: StateValue) -> pd.Series:
    """The worth after each pass, less that before. One with no end was stopped on the spot."""
    start = (passes["x"] + 1j * passes["y"]).to_numpy()
    end = (ends["end_x"] + 1j * ends["end_y"]).to_numpy()
    end, flag = np.where(np.isnan(end), start, end), complex(PITCH_LENGTH, PITCH_WIDTH) / 2
    ours, theirs = f.worth(Ball(end, flag, start)), f.worth(Ball(-end, flag, is_won=True))
    before = f.worth(Ball(start, flag, is_won=(passes["kind"] == "head").to_numpy()))
    added = pd.Series(np.where(passes["complete"], ours, -theirs) - before, passes.index)
    return added.where(passes["direction"].notna())


def _of_kicks(posterior: MeantPosterior, f: StateValue, kicks: Kicks) -> pd.DataFrame:
    """One match's passes in open play."""
    kicks = judged_passes(kicks, needs_receiver=False)

    def judged(batch: np.ndarray) -> pd.DataFrame:
        scenes, stakes = Scenes.of(some := kicks.take(batch)), meant_stakes(f, posterior, some)
        added = worth_after(f, some, scenes, stakes) - worth_before(f, scenes, 1)[0]
        chance = stakes.complete[0].astype(float).clip(1e-4, 1 - 1e-4)
        return pd.DataFrame({"log_odds": logit(chance), "added": added})

    balls, players = kicks.passes, kicks.players
    targets = players[players["intended"].fillna(0) > 0.5].groupby("kick")[["x", "y"]].first()
    aim = (targets - balls[["x", "y"]]).fillna({"x": balls["vx"], "y": balls["vy"]})
    table = balls[["match", "pass", "period", "time", "x", "y"]].assign(
        opponent=players[players["role"] == "opponent"].groupby("kick")["team"].first(),
        direction=np.arctan2(aim["y"], aim["x"]),
        kind=balls["header"].map({True: "head", False: "foot"}),
        complete=balls["outcome"] == "complete",
        lead=np.nan,
        extra_players=np.nan,
    )
    table = table.join(squads.passers(kicks))
    table = table.join(pd.concat(in_batches(judged, len(kicks)), ignore_index=True))
    return table[~balls["type"].isin(RESTARTS)]


def _identified(passes: pd.DataFrame) -> pd.DataFrame:
    """With a `player_id` that is one player's alone, and nothing missing that the model needs."""
    if passes.empty:
        raise InputError("The kick tables have no pass in open play.")
    who = squads.identified(passes[squads.WHO].assign(passes=1))
    label = who["team"].fillna(UNKNOWN) + "/" + who["player"]
    is_his_own = label.groupby(who["player_id"]).transform("nunique") == 1
    ids = who["player_id"].where(is_his_own, label)
    passes = passes.assign(player=who["player"], player_id=ids)
    return passes.astype({"opponent": "str"}).fillna(
        dict.fromkeys(["team", "opponent", "position"], UNKNOWN)
    )
