"""Who is offside when a pass is played."""

import numpy as np

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.passing.situations import contenders, is_typed

_NO_OFFSIDE = ("throw_in", "goal_kick", "corner")
_PARTIAL = 10  # a frame with fewer opponents shows only a part of the pitch


def offside(kicks: Kicks) -> np.ndarray:
    """Whether each of `contenders` is a team-mate beyond halfway, the ball and the second-last
    opponent. A goalkeeper whom a camera's frame lacks is taken to be behind the others.
    """
    players, passes = contenders(kicks), kicks.passes
    kick, x = players["kick"].to_numpy(), players["x"].to_numpy(float)
    theirs = (players["role"] == "opponent").to_numpy()
    opponents = np.bincount(kick, theirs, len(passes))
    keepers = np.bincount(kick, theirs & (players["position"] == "goalkeeper"), len(passes))
    keeper_unseen = ~is_typed(kicks) & (keepers == 0) & (opponents < _PARTIAL)
    rank = np.where(keeper_unseen, 1, 2)
    deepest_last = np.lexsort([np.where(theirs, x, -np.inf), kick])
    ends = np.searchsorted(kick, np.arange(len(passes)), side="right")
    line = np.where(opponents >= rank, x[deepest_last[np.maximum(ends - rank, 0)]], np.inf)
    line = np.maximum(np.maximum(line, passes["x"].to_numpy(float)), 0)
    line[passes["type"].isin(_NO_OFFSIDE).to_numpy()] = np.inf
    return ~theirs & (x > line[kick])
