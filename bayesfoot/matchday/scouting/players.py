"""Who plays where, who passes to whom, who shoots, and who loses the ball."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from bayesfoot.data.events.columns import A_SIDE, RESTARTS, SHEET, in_order_of_play
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.inference.pooling import Pooling
from bayesfoot.matchday.scouting.measures import THIRD, band

MOST_NAMED = 5
RECENT = 6  # matches
FADING = 0.8  # the weight of a match, against that of the one after it
SAME_PLACE = 20.0  # m between where a player plays in two matches
_PLAYER = ["position", "team", "player"]


@dataclass(frozen=True)
class Network:
    """The latest usual eleven, and the `links` between them: `player, recipient, passes`.

    Each of the `players` has the `x, y` of where they now play, and their recent `passes`. `starts`
    counts every player's recent starts.
    """

    players: pd.DataFrame
    links: pd.DataFrame
    starts: pd.Series

    @classmethod
    def of(cls, events: pd.DataFrame, recent: list[str]) -> "Network | None":
        """From one team's events, and its `recent` matches with the latest first.

        A player's place is that of their latest start, and of any others near it. Each place in
        the latest line-up goes to the most regular starter near it, so no two are drawn for one.
        """
        events = in_order_of_play(events[events["match"].isin(recent)])
        events, who = events[~events["type"].isin(SHEET)], ["match", "player"]
        starts = events[who].dropna().drop_duplicates().groupby("match").head(A_SIDE)
        places = events[~events["type"].isin(RESTARTS)].groupby(who)[["x", "y"]].median()
        starts = starts.join((places["x"] + 1j * places["y"]).rename("place"), on=who).dropna()
        if starts.empty:
            return None
        starts = starts.assign(weight=FADING ** starts["match"].map(recent.index).astype(float))
        starts = starts.sort_values("weight", ascending=False).set_index("player")
        latest = starts["place"][~starts.index.duplicated()]
        weight = starts["weight"] * (abs(starts["place"] - latest[starts.index]) < SAME_PLACE)
        place = (weight * starts["place"]).groupby("player").sum() / weight.groupby("player").sum()
        line_up = place[starts.index[starts["weight"] == starts["weight"].max()]]
        apart = np.subtract.outer(place.to_numpy(), line_up.to_numpy())
        nearness = 1 - abs(apart / SAME_PLACE) ** 2
        usage = starts.groupby("player")["weight"].agg(["sum", "size"])
        place = place.iloc[linear_sum_assignment(usage[["sum"]].to_numpy() * nearness, True)[0]]
        link = completed_passes(events)[["player", "recipient"]]
        players = pd.DataFrame({"x": np.real(place), "y": np.imag(place)}, place.index)
        players["passes"] = link["player"].value_counts().reindex(place.index, fill_value=0)
        links = link[link.isin(set(place.index)).all(axis=1)].value_counts()
        return cls(players, links.reset_index(name="passes"), usage["size"])


def shooters(shots: pd.DataFrame, events: pd.DataFrame) -> pd.DataFrame:
    """Return a team's players by their goals and expected goals, with their `last` match's date."""
    kinds = {"header": shots["body_part"] == "head", "penalty": shots["set_piece"] == "penalty"}
    sums = {"goals": "goal", "xg": "xg", "headers": "header", "penalties": "penalty"}
    by_player = shots.assign(**kinds).groupby("player")
    table = by_player.agg(shots=("xg", "size"), **{k: (v, "sum") for k, v in sums.items()})
    table["last"] = events.groupby("player")["date"].max()
    return table.loc[(table["goals"] + table["xg"]).nlargest(len(table)).index].reset_index()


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
    table = touches.groupby(_PLAYER, as_index=False)[["touches", "lost", "expected"]].sum()
    if touches.empty:
        return table.assign(ratio_low=np.nan)
    pooling = Pooling.of(touches, _PLAYER, "position", rng)
    ratios = pooling.ratios(touches[["lost", "expected", "variance"]])
    ratios /= pooling.group_mean(ratios, table["expected"])
    return table.assign(**estimate("ratio", ratios, DEFAULT_INTERVAL))


def loose_players(losses: pd.DataFrame, team: str) -> pd.DataFrame:
    """Return the team's players whose whole interval lies above their position's rate."""
    named = losses[(losses["team"] == team) & (losses["ratio_low"] > 1)]
    return named.sort_values("ratio_low", ascending=False).head(MOST_NAMED).drop(columns="team")
