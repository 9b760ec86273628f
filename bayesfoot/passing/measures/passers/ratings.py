"""From a fit's effects, in log odds, to completions per 100 of each player's own passes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.special import expit

from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.intervals import estimate
from bayesfoot.inference.pooling import Pooling
from bayesfoot.passing.measures import by_player
from bayesfoot.passing.measures.passers.reading import PassLog
from bayesfoot.passing.models.events import difficulty
from bayesfoot.passing.models.events.table import UNKNOWN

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
            p_top_quarter=in_top_quarter,
            **estimate("above", above, interval),
            from_team=(above - own).mean(axis=0),
            difficulty=100 * (1 - players["expected"] / players["passes"]),
            position=players["position"].mask(players["position"] == UNKNOWN),
        )
        table[names := ["added_above", "added_above_low", "added_above_high"]] = np.nan
        if len(valued := self.passes.dropna(subset="added").assign(player="", team="")):
            added = by_player.mean_table(valued, ["added_above"], interval)
            table[names] = 100 * added.set_index("player_id")[names]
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
