"""From a fit's effects, in log odds, to completions per 100 of each player's own passes."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.intervals import estimate
from bayesfoot.passing.measures import squads
from bayesfoot.passing.measures.passers.fitting import difficulty_of
from bayesfoot.passing.measures.passers.reading import Played
from bayesfoot.passing.models.events.table import UNKNOWN

DRAWS = 2_000
LEAST_RANKED = 50  # passes; with fewer, a rating is nearly all his team's
LEAST_LEAGUE = 8  # teams; fewer that only meet each other are a group, or some odd matches
_STEP = 0.05  # of log odds; a straight line between steps is within 0.005 per 100 passes


@dataclass(frozen=True)
class Ratings:
    """`players` is by `player_id`, and `above`, `own` and `shift` are by (draw, player).

    `shift` is his rating in log odds. Each of `passes` has the `log_odds` of an average player
    in his position and league, and the `shift` that he, his team and its opponent add to them.
    """

    players: pd.DataFrame
    passes: pd.DataFrame
    above: np.ndarray
    own: np.ndarray
    shift: np.ndarray

    @classmethod
    def of(cls, played: Played, fit: xr.DataTree) -> "Ratings":
        passes, players = played.passes, played.roster()
        players["position"] = fit["players"]["position"].to_series()
        who = players.index.get_indexer(passes["player_id"])

        def effect(name: str, dim: str) -> pd.DataFrame:
            draws = flat_draws(fit, DRAWS, variables=[f"{name}_effect"])[f"{name}_effect"]
            return pd.DataFrame(draws.T, fit["posterior"].indexes[dim])

        # Leagues that never meet can't be told apart from their defences, so each is its own zero.
        league = leagues_of(passes)
        team, opponent = effect("team", "team"), effect("opponent", "opponent")
        team_level, opponent_level = (x.groupby(league).transform("mean") for x in (team, opponent))
        usual = (
            difficulty_of(played, fit)
            + players["position"].map(effect("position", "position").mean(axis=1)).to_numpy()[who]
            + passes["team"].map(team_level.mean(axis=1))
            + passes["opponent"].map(opponent_level.mean(axis=1))
        ).to_numpy()

        spell, spells = pd.MultiIndex.from_frame(passes[["player_id", "team"]]).factorize()
        his = effect("passer", "player").loc[spells.get_level_values(0)].to_numpy().T
        both = his + (team - team_level).loc[spells.get_level_values(1)].to_numpy().T
        count = np.bincount(who)
        to_player = sparse.eye_array(len(players), format="csr")[
            players.index.get_indexer(spells.get_level_values(0))
        ]
        above, own = (100 * x @ to_player / count for x in gained(usual, spell, [both, his]))
        players = players.assign(
            passes=count,
            completed=np.bincount(who, passes["complete"]).astype(int),
            expected=np.bincount(who, expit(usual)),
            minutes=played.minutes.round().astype("Int64"),
            league=players["team"].map(league),
        )
        against = passes["opponent"].map((opponent - opponent_level).mean(axis=1))
        passes = passes.assign(log_odds=usual, shift=both.mean(axis=0)[spell] + against)
        passes["position"] = players["position"].to_numpy()[who]
        return cls(players, passes, above, own, both * np.bincount(spell) @ to_player / count)

    def table(self, interval: float) -> pd.DataFrame:
        """A row for each of `players`, in their order."""
        players = self.players
        table = players[["player", "team", "position", "passes", "completed", "expected"]].assign(
            **estimate("above", self.above, interval),
            rank=self._ranks(),
            p_top_quarter=self._in_top_quarter(),
            **estimate("own", self.own, interval),
            from_team=(self.above - self.own).mean(axis=0),
            difficulty=100 * (1 - players["expected"] / players["passes"]),
        )
        table = table.join(self._added(interval)).join(players[["minutes", "other_teams"]])
        table["position"] = table["position"].mask(table["position"] == UNKNOWN)
        return table.assign(player_id=table.index).reset_index(drop=True)

    def _ranks(self) -> pd.Series:
        ranked = self.players[is_ranked := (self.players["passes"] >= LEAST_RANKED).to_numpy()]
        if ranked.empty:
            return pd.Series(pd.NA, self.players.index, "Int64")
        return squads.ranks(self.above[:, is_ranked], ranked["position"], ranked["passes"])

    def _in_top_quarter(self) -> np.ndarray:
        chances = np.full(len(self.players), np.nan)
        for rows in squads.groups(self.players["position"]):
            if len(rows) >= 4:
                places = (-self.above[:, rows]).argsort(axis=1).argsort(axis=1)
                chances[rows] = (len(rows) / 4 - places).clip(0, 1).mean(axis=0)
        return chances

    def _added(self, interval: float) -> pd.DataFrame:
        names = ["added_above", "added_above_low", "added_above_high"]
        rows = self.passes[["match", "player_id", "position", "x", "y", "added"]].dropna()
        if rows.empty:
            return pd.DataFrame(columns=names, dtype=float)
        tallies = squads.sums(rows.assign(player=rows["player_id"], team=""), ["added"])
        return 100 * squads.above_usual(tallies, "added", interval).set_index("player")[names]


def gained(log_odds: np.ndarray, group: np.ndarray, shifts: list[np.ndarray]) -> list[np.ndarray]:
    """For each array of shifts by (draw, group), the completions that they add to its passes."""
    reach = np.ceil(max(abs(shift).max() for shift in shifts) / _STEP) + 1
    steps = _STEP * np.arange(-reach, reach + 1)
    curves = np.array([np.bincount(group, expit(log_odds + step)) for step in steps])
    curves -= curves[int(reach)].copy()
    return [
        np.column_stack([np.interp(x, steps, y) for x, y in zip(shift.T, curves.T, strict=True)])
        for shift in shifts
    ]


def leagues_of(passes: pd.DataFrame) -> pd.Series:
    """By team, a number for each large set that only meet each other, and −1 for the rest."""
    meetings = passes[["team", "opponent"]].drop_duplicates().to_numpy()
    codes, teams = pd.factorize(meetings.ravel())
    links = sparse.coo_array((np.ones(len(meetings)), codes.reshape(-1, 2).T), (len(teams),) * 2)
    league = connected_components(links, directed=False)[1]
    return pd.Series(np.where(np.bincount(league)[league] >= LEAST_LEAGUE, league, -1), teams)
