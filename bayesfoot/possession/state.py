"""The state of the game as terms of a regression: the lead, the numbers, the venue and the time.

A table of states has the columns of `states_of`, and `at_home`: 1, -1 away, or 0 on neutral ground.
All terms are 0 at a level score, eleven against eleven, on neutral ground, over a whole match.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.counts import PHASES


class Factor(NamedTuple):
    """`terms` names the values of `column` that are set `against` its `reference`."""

    column: str
    against: str
    terms: dict[int, str]
    reference: int = 0


FACTORS = {
    "lead": Factor(
        "lead",
        "level",
        {-2: "two or more down", -1: "one down", 1: "one up", 2: "two or more up"},
    ),
    "numbers": Factor("extra_players", "equal numbers", {-1: "a player fewer", 1: "a player more"}),
    "venue": Factor("at_home", "away", {1: "at home"}, reference=-1),
    "time": Factor("phase", "first half hour", {1: "second half hour", 2: "last half hour"}),
}
FACTOR_OF = {term: name for name, factor in FACTORS.items() for term in factor.terms.values()}


def at_home(sides: pd.DataFrame) -> np.ndarray:
    """By side. A match with no home side is on neutral ground."""
    if "home" not in sides:
        return np.zeros(len(sides), int)
    home = sides["home"].astype(int)
    return (2 * home - home.groupby(sides["match"]).transform("sum")).to_numpy()


def terms_in(states: pd.DataFrame) -> list[str]:
    """The terms of the factors that vary in these states."""
    varying = (factor for factor in FACTORS.values() if states[factor.column].nunique() > 1)
    return [term for factor in varying for term in factor.terms.values()]


def term_matrix(states: pd.DataFrame, terms: Sequence[str]) -> np.ndarray:
    """By (state, term)."""
    columns = {}
    for name, factor in FACTORS.items():
        values = states[factor.column].to_numpy()
        for value, term in factor.terms.items():
            centre = 1 / PHASES if name == "time" else 0
            columns[term] = values / 2 if name == "venue" else (values == value) - centre
    return np.array([columns[term] for term in terms], float).reshape(-1, len(states)).T


def allowed_for(terms: Sequence[str]) -> str:
    """A sentence on what a model with these terms allows for, and what its data didn't show."""
    has = {FACTOR_OF[term] for term in terms}
    lacks = {"lead": "goal", "numbers": "sending-off", "venue": "home side", "time": "later phase"}
    said = []
    if held := [f"the {name}" for name in FACTORS if name in has]:
        said.append(f"The model allows for {_listed(held, 'and')}.")
    if missing := [name for name in FACTORS if name not in has]:
        said.append(
            f"The events show no {_listed([lacks[name] for name in missing], 'or')}, so it has no "
            f"term for {_listed([f'the {name}' for name in missing], 'or')}."
        )
    return " ".join(said)


def _listed(words: list[str], last: str) -> str:
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
