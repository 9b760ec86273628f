"""Where on the pitch, and in which directions, a player beats expectation."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy.special import expit

from bayesfoot.data.events.columns import PITCH_LENGTH, PITCH_WIDTH
from bayesfoot.inference.intervals import estimate
from bayesfoot.inference.pooling import pool_means
from bayesfoot.passing.measures.passers.ratings import Ratings, gained

ALONG = ("own quarter", "own midfield", "their midfield", "final quarter")
ACROSS = ("right", "centre", "left")
ZONES = tuple(f"{along}, {across}" for along in ALONG for across in ACROSS)
DIRECTIONS = (  # anticlockwise
    *("forward", "forward left", "left", "back left"),
    *("back", "back right", "right", "forward right"),
)
PARTS = {"zone": ZONES, "direction": DIRECTIONS}
_CELL = ["player_id", "part"]


def parts_of(passes: pd.DataFrame) -> dict[str, pd.Series]:
    """Each pass's place in `ZONES` and in `DIRECTIONS`."""
    along = (len(ALONG) * (passes["x"] / PITCH_LENGTH + 0.5) // 1).clip(0, len(ALONG) - 1)
    across = (len(ACROSS) * (passes["y"] / PITCH_WIDTH + 0.5) // 1).clip(0, len(ACROSS) - 1)
    turns = (passes["direction"] * len(DIRECTIONS) / (2 * np.pi)).round()
    return {"zone": len(ACROSS) * along + across, "direction": turns % len(DIRECTIONS)}


def local_ratings(ratings: Ratings, ids: Sequence[str], interval: float) -> pd.DataFrame:
    """`player_id, by, part, passes, above, above_low, above_high`, by zone and by direction.

    In each part he has his overall rating, plus a departure from it. The departures of all the
    players in his position are pooled, so one counts only as far as players' parts differ.
    """
    passes = ratings.passes
    passes = passes[passes["position"].isin(ratings.players.loc[list(ids), "position"])]
    p = expit(passes["log_odds"] + passes["shift"])
    passes = passes[["player_id", "position", "x", "y", "direction", "log_odds"]].assign(
        score=passes["complete"] - p, information=p * (1 - p)
    )
    rng, found = np.random.default_rng(0), []
    for by, codes in parts_of(passes).items():
        placed = passes.assign(part=codes).dropna(subset="part").astype({"part": int})
        for _, there in placed.groupby("position"):
            sums = there.groupby(_CELL)[["score", "information"]].sum()
            everyone = sums.groupby("part").transform("sum")
            excess = sums["score"] / sums["information"]
            excess -= everyone["score"] / everyone["information"]
            departure = pool_means(sums["information"].to_numpy(), excess.to_numpy(), 1.0, rng)
            asked = there[there["player_id"].isin(ids)]
            if len(asked):
                cell, cells = pd.MultiIndex.from_frame(asked[_CELL]).factorize()
                players, parts = cells.get_level_values(0), cells.get_level_values(1)
                overall = ratings.shift[:, ratings.players.index.get_indexer(players)]
                shift = overall[np.arange(len(departure)) % len(overall)]
                shift += departure[:, sums.index.get_indexer(cells)]
                count = np.bincount(cell)
                above = 100 * gained(asked["log_odds"].to_numpy(), cell, [shift])[0] / count
                named = {"player_id": players, "by": by, "part": np.take(PARTS[by], parts)}
                table = pd.DataFrame(named | {"passes": count} | estimate("above", above, interval))
                found.append(table.iloc[np.lexsort([parts, players])])
    return pd.concat(found, ignore_index=True)
