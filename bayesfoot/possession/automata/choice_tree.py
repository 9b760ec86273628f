"""A transition as a short series of choices, each of which is pooled on its own scale.

After an action the ball is kept or not (`keep`). If it is, it goes to some state (`route`). If it
isn't, the action was a shot or a loss (`shot`). A link's probability is the product along it.
"""

from dataclasses import dataclass

import numpy as np

from bayesfoot.possession.automata.chain import SHOT

KINDS = ("keep", "shot", "route")


@dataclass(frozen=True)
class ChoiceTree:
    """A fork has two branches or more. The first of a `keep` or `shot` fork is the one so named."""

    allowed: np.ndarray
    kind: np.ndarray  # by fork
    source: np.ndarray  # by fork: the node that it leaves
    fork: np.ndarray  # by branch
    target: np.ndarray  # by branch: for a route, the node that it reaches
    path: np.ndarray  # by link, its two branches; one past the last stands for "no choice"

    @classmethod
    def of(cls, allowed: np.ndarray) -> "ChoiceTree":
        sources, targets = np.nonzero(allowed)
        ends = targets >= len(allowed) + SHOT
        kinds, leaves, fork, target = [], [], [], []  # type: ignore[var-annotated]
        path = np.full((2, len(sources)), -1)
        for source in np.unique(sources):
            kept, ended = (np.flatnonzero((sources == source) & part) for part in (~ends, ends))
            choices = {
                "keep": [links for links in (kept, ended) if len(links)],
                "shot": list(ended[:, None]),
                "route": list(kept[:, None]),
            }
            for kind, branches in choices.items():
                if len(branches) > 1:
                    for links in branches:
                        path[int(kind != "keep"), links] = len(fork)
                        fork.append(len(kinds))
                        target.append(targets[links[0]])
                    kinds.append(kind)
                    leaves.append(source)
        path[path < 0] = len(fork)
        return cls(
            allowed, np.array(kinds), np.array(leaves), np.array(fork), np.array(target), path
        )

    @property
    def first_branch(self) -> np.ndarray:
        return np.searchsorted(self.fork, np.arange(len(self.kind)))

    def to_branches(self, links: np.ndarray) -> np.ndarray:
        """Adds up links' counts, or probabilities, along the branches that they take."""
        takes = (self.path[..., None] == np.arange(len(self.fork))).any(axis=0)
        return links @ takes.astype(float)

    def totals(self, branches: np.ndarray) -> np.ndarray:
        return np.add.reduceat(branches, self.first_branch, axis=-1)

    def shares(self, branches: np.ndarray) -> np.ndarray:
        """Each branch's share of its fork."""
        return branches / self.totals(branches)[..., self.fork]

    def to_links(self, shares: np.ndarray) -> np.ndarray:
        padded = np.concatenate([shares, np.ones_like(shares[..., :1])], axis=-1)
        return padded[..., self.path[0]] * padded[..., self.path[1]]
