"""The passes to rate, from events or kick tables, and from their fit to each passer's rating.

A fit's effects are in log odds, and ratings in completions per 100 of the player's own passes.
"""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, logit

from bayesfoot.batch import Season
from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH, RESTARTS
from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.events.score import minutes_played
from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.data.sources import listed_sources
from bayesfoot.errors import InputError
from bayesfoot.files import claiming
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit, save_fit
from bayesfoot.inference.intervals import estimate
from bayesfoot.inference.pooling import Pooling
from bayesfoot.inference.spec import load_spec
from bayesfoot.inference.storage import check_destination, require_sound, spec_of
from bayesfoot.passing.fits import meant_posterior
from bayesfoot.passing.matches import has_kicks, kick_matches, place_of_events
from bayesfoot.passing.measures import by_player
from bayesfoot.passing.measures.value.model import Constants, StateValue, state_value
from bayesfoot.passing.measures.value.table import pass_values
from bayesfoot.passing.models.events import FAMILY, difficulty
from bayesfoot.passing.models.events.table import UNKNOWN, pass_hashes, pass_table, source_names
from bayesfoot.passing.models.meant.model import MeantPosterior
from bayesfoot.passing.selection import judged_passes

log = logging.getLogger(__name__)

type PassSources = EventSources | KickSources
DRAWS = 2_000
LEAST_RANKED = 50  # passes; with fewer, a rating is nearly all the position's
# The share of the spread in `own` that must be real, for ranks. It is under the usual half because
# a whole squad shares some of its uncertainty, and a full season's defenders reach only 0.44.
LEAST_REAL = 1 / 3
LEAST_LEAGUE = 8  # teams; fewer that only meet each other are a group, or some odd matches
ALONG = ("own quarter", "own midfield", "their midfield", "final quarter")
ACROSS = ("right", "centre", "left")
ZONES = tuple(f"{along}, {across}" for along in ALONG for across in ACROSS)
DIRECTIONS = (  # anticlockwise
    *("forward", "forward left", "left", "back left"),
    *("back", "back right", "right", "forward right"),
)
PARTS = {"zone": ZONES, "direction": DIRECTIONS}
_STEP = 0.05  # of log odds; a straight line between steps is within 0.005 per 100 passes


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
            meant = meant_posterior(meant_fit)
            work, mark = partial(_of_kicks, meant.mean(), f), "{data_hash} {seed}"
            matches = kick_matches(given if isinstance(given[0], Path) else sources)
            passes = _identified((season or Season()).table(matches, work))
            return cls(passes, pd.Series(dtype=float), source, mark.format_map(meant.attrs))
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


@dataclass(frozen=True)
class Ratings:
    """Passers' ratings: `own`, in an average team, and `above`, with their teams' parts.

    `players` is by `player_id`. Both ratings are by (draw, player): in `per_hundred` as
    completions, and in `shifts` as log odds. Each of `passes` has the `log_odds` of an average
    player of that position and league, and the `shift` that its passer, team and opponent add.
    """

    players: pd.DataFrame
    passes: pd.DataFrame
    per_hundred: dict[str, np.ndarray]
    shifts: dict[str, np.ndarray]

    @classmethod
    def of(cls, played: PassLog, fit: xr.DataTree) -> "Ratings":
        players = played.roster().assign(position=fit["players"]["position"].to_series())
        who = players.index.get_indexer(played.passes["player_id"])
        passes = played.passes.assign(position=players["position"].array[who])

        def effect(name: str, dim: str) -> pd.DataFrame:
            draws = flat_draws(fit, DRAWS, variables=[f"{name}_effect"])[f"{name}_effect"]
            return pd.DataFrame(draws.T, fit["posterior"].indexes[dim])

        # Leagues that never meet can't be told apart from their defences, so each is its own zero.
        league = leagues_of(passes)
        team, opponent = effect("team", "team"), effect("opponent", "opponent")
        levels = {"position": effect("position", "position")}
        levels |= {x.index.name: x.groupby(league).transform("mean") for x in (team, opponent)}
        usual = difficulty.log_odds(fit, passes) + sum(
            passes[column].map(level.mean(axis=1)).to_numpy() for column, level in levels.items()
        )

        spell, spells = pd.MultiIndex.from_frame(passes[["player_id", "team"]]).factorize()
        ids, teams, count = spells.get_level_values(0), spells.get_level_values(1), np.bincount(who)
        own = effect("passer", "player").loc[ids].to_numpy().T
        shifts = {"above": own + (team - levels["team"]).loc[teams].to_numpy().T, "own": own}
        per_pass = sparse.diags_array(1 / count, format="csr")[players.index.get_indexer(ids)]
        players = players.assign(
            passes=count,
            completed=np.bincount(who, passes["complete"]).astype(int),
            expected=np.bincount(who, expit(usual)),
            minutes=played.minutes.round().astype("Int64"),
            league=players["team"].map(league),
        )
        against = passes["opponent"].map((opponent - levels["opponent"]).mean(axis=1))
        return cls(
            players,
            passes.assign(log_odds=usual, shift=shifts["above"].mean(axis=0)[spell] + against),
            {name: 100 * x @ per_pass for name, x in _gained(usual, spell, shifts).items()},
            {name: x * np.bincount(spell) @ per_pass for name, x in shifts.items()},
        )

    def table(self, interval: float) -> pd.DataFrame:
        """Return the table of `passers`, with a row for each of `players` in their order."""
        players, above, own = self.players, self.per_hundred["above"], self.per_hundred["own"]
        is_ranked = (players["passes"] >= LEAST_RANKED).to_numpy()
        in_top_quarter = np.full(len(players), np.nan)
        for rows in players.groupby("position").indices.values():
            if len(rows) >= 4:
                places = (-own[:, rows]).argsort(axis=1).argsort(axis=1)
                in_top_quarter[rows] = (len(rows) / 4 - places).clip(0, 1).mean(axis=0)
        table = players[["player", "team", "position", "passes", "completed", "expected"]].assign(
            **estimate("own", own, interval),
            rank=by_player.ranks(own[:, is_ranked], players[is_ranked], LEAST_REAL),
            rank_added=pd.Series(dtype="Int64"),
            p_top_quarter=in_top_quarter,
            **estimate("above", above, interval),
            from_team=(above - own).mean(axis=0),
            difficulty=100 * (1 - players["expected"] / players["passes"]),
            position=players["position"].mask(players["position"] == UNKNOWN),
        )
        table[names := ["added_above", "added_above_low", "added_above_high"]] = np.nan
        if len(valued := self.passes.dropna(subset="added").assign(player="", team="")):
            added = by_player.mean_table(valued, ["added_above"], interval).set_index("player_id")
            order = added["rank"].reindex(players.index)[is_ranked].groupby(players["position"])
            table[names], table["rank_added"] = 100 * added[names], order.rank().astype("Int64")
        table = table.join(players[["minutes", "other_teams"]])
        return table.assign(player_id=table.index).reset_index(drop=True)

    def parts(self, ids: Sequence[str], interval: float) -> pd.DataFrame:
        """Return these players' two ratings, and their `passes`, `by` zone and by direction.

        In each `part` a player has their overall rating, plus a departure from it. The departures
        of a whole position are pooled, so one counts only as far as players' parts really differ.
        """
        passes = self.passes[self.passes["position"].isin(self.players["position"][list(ids)])]
        p = expit(passes["log_odds"] + passes["shift"])
        passes = passes.drop(columns="match").assign(
            score=passes["complete"] - p, weight=p * (1 - p)
        )
        found = []
        for by, codes in parts_of(passes).items():
            placed = passes.assign(part=codes).dropna(subset="part").astype({"part": int})
            everyone = placed.groupby(["position", "part"])[["score", "weight"]].transform("sum")
            excess = placed["score"] - placed["weight"] * everyone["score"] / everyone["weight"]
            pooling = Pooling.of(placed, ["player_id", "part"], "position")
            is_asked = placed["player_id"].isin(ids).to_numpy()
            members, member = np.unique(pooling.member[is_asked], return_inverse=True)
            if not len(members):
                continue
            table = pooling.members.iloc[members].assign(by=by, passes=np.bincount(member))
            who = self.players.index.get_indexer(table["player_id"])
            departure = pooling.means(excess, placed["weight"], 1.0)[:, members]
            shifts = {name: x[:, who] + departure[: len(x)] for name, x in self.shifts.items()}
            for name, x in _gained(placed["log_odds"].to_numpy()[is_asked], member, shifts).items():
                table = table.assign(**estimate(name, 100 * x / np.bincount(member), interval))
            table.insert(2, "part", np.take(PARTS[by], table.pop("part")))
            found.append(table)
        return pd.concat(found, ignore_index=True)


def parts_of(passes: pd.DataFrame) -> dict[str, pd.Series]:
    """Return each pass's place in `ZONES` and in `DIRECTIONS`."""
    along = (len(ALONG) * (passes["x"] / PITCH_LENGTH + 0.5) // 1).clip(0, len(ALONG) - 1)
    across = (len(ACROSS) * (passes["y"] / PITCH_WIDTH + 0.5) // 1).clip(0, len(ACROSS) - 1)
    turns = (passes["direction"] * len(DIRECTIONS) / (2 * np.pi)).round()
    return {"zone": len(ACROSS) * along + across, "direction": turns % len(DIRECTIONS)}


def _gained(
    log_odds: np.ndarray, group: np.ndarray, shifts: dict[str, np.ndarray]
) -> dict[str, np.ndarray]:
    """Return the completions that each array of shifts, by (draw, group), adds to the passes."""
    reach = np.ceil(max(abs(shift).max() for shift in shifts.values()) / _STEP) + 1
    steps, against = _STEP * np.arange(-reach, reach + 1), np.exp(-log_odds)
    curves = np.array([np.bincount(group, 1 / (1 + against * np.exp(-step))) for step in steps]).T
    curves = curves - curves[:, [int(reach)]]
    return {
        name: np.column_stack([np.interp(x, steps, y) for x, y in zip(by.T, curves, strict=True)])
        for name, by in shifts.items()
    }


def leagues_of(passes: pd.DataFrame) -> pd.Series:
    """Number each large set of teams that only meet each other. The other teams get −1."""
    meetings = passes[["team", "opponent"]].drop_duplicates().to_numpy()
    codes, teams = pd.factorize(meetings.ravel())
    links = sparse.coo_array((np.ones(len(meetings)), codes.reshape(-1, 2).T), (len(teams),) * 2)
    league = connected_components(links, directed=False)[1]
    return pd.Series(np.where(np.bincount(league)[league] >= LEAST_LEAGUE, league, -1), teams)
