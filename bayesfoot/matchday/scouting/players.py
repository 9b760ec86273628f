"""Who passes to whom, and who loses the ball."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import A_SIDE
from bayesfoot.data.events.score import minutes_played
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.inference.pooling import Pooling
from bayesfoot.matchday.scouting.measures import THIRD, band
from bayesfoot.matchday.scouting.traits import pool_shares

MOST_NAMED = 5
_PLAYER = ["position", "team", "player"]


@dataclass(frozen=True)
class Network:
    """`players` are the most used, with `x, y, passes`, and `links` are between them.

    A link has its `passes`, and their `share` of the passer's in the matches that both played.
    """

    players: pd.DataFrame
    links: pd.DataFrame

    @classmethod
    def of(cls, own: pd.DataFrame, events: pd.DataFrame, rng: np.random.Generator) -> Self | None:
        """From one team's actions and events, if they say who passed to whom, and where."""
        passes = completed_passes(own).dropna(subset=["x", "y"])
        players = passes.groupby("player").agg(
            x=("x", "median"),
            y=("y", "median"),
            passes=("x", "size"),
            position=("position", "last"),
        )
        players["minutes"] = minutes_played(events).groupby("player")["minutes"].sum()
        players = players.sort_values(["minutes", "passes"], ascending=False)
        is_keeper = players["position"] == "goalkeeper"
        keeper = players[is_keeper].head(1)
        players = pd.concat([keeper, players[~is_keeper]]).head(A_SIDE)

        made = passes[passes["player"].isin(players.index)].value_counts(["player", "match"])
        made = made.reset_index(name="tries")
        pairs = made.merge(made[["player", "match"]].rename(columns={"player": "recipient"}))
        link = ["player", "recipient", "match"]
        tries = pairs[pairs["player"] != pairs["recipient"]].set_index(link)["tries"]
        hits = passes.value_counts(link).reindex(tries.index, fill_value=0)
        if not hits.any():
            return None
        draws = pool_shares(hits, tries, rng)
        links = pd.DataFrame(estimate("share", draws, DEFAULT_INTERVAL), draws.columns)
        links = links.rename_axis(link[:2]).assign(passes=hits.groupby(link[:2]).sum())
        return cls(players, links.sort_values("passes", ascending=False).reset_index())


def completed_passes(play: pd.DataFrame) -> pd.DataFrame:
    is_complete = play["type"].isin(["pass", "cross"]) & play["success"].fillna(False)
    return play[is_complete].dropna(subset=["player", "recipient"])


def ball_losses(play: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """By `position, team, player`: their `touches`, those `lost` and `expected`, and their `ratio`.

    A touch is an action in open play, or a ball lost before it could be played. What is
    expected is the rate of players in the same position, in the same thirds of the pitch.
    """
    acted = play.loc[play["is_open"], ["match", *_PLAYER, "x", "is_lost", "lost_by", "lost_x"]]
    is_own = acted["is_lost"] & (acted["lost_by"] == acted["player"])
    robbed = acted[acted["is_lost"] & ~is_own]
    touches = pd.concat(
        [
            acted.assign(lost=is_own),
            robbed.assign(player=robbed["lost_by"], x=robbed["lost_x"], lost=True),
        ],
        ignore_index=True,
    )
    usual = acted.value_counts(_PLAYER).reset_index().drop_duplicates(["team", "player"])
    touches = touches.drop(columns="position").merge(usual[_PLAYER])
    like = touches.groupby(["position", band(touches["x"], THIRD)], dropna=False)
    chance = like["lost"].transform("mean")
    touches = touches.assign(touches=1, expected=chance, variance=chance * (1 - chance))
    touches = touches[touches.groupby("position")["variance"].transform("max") > 0]
    columns = [*_PLAYER, "touches", "lost", "expected", "ratio", "ratio_low", "ratio_high"]
    if touches.empty:
        return pd.DataFrame(columns=columns)
    pooling = Pooling.of(touches, _PLAYER, "position", rng)
    table = touches.groupby(_PLAYER, as_index=False)[["touches", "lost", "expected"]].sum()
    ratios = pooling.ratios(touches[["lost", "expected", "variance"]])
    ratios /= pooling.group_mean(ratios, table["expected"])
    return table.assign(**estimate("ratio", ratios, DEFAULT_INTERVAL))


def loose_players(losses: pd.DataFrame, team: str) -> pd.DataFrame:
    """The team's players whose whole interval lies above their position's rate."""
    named = losses[(losses["team"] == team) & (losses["ratio_low"] > 1)]
    return named.sort_values("ratio_low", ascending=False).head(MOST_NAMED).drop(columns="team")
