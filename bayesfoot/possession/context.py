"""What a side's possessions are played in: the opponent, the match and the state of the game.

A side is one team in one match, and a segment is a side's possessions in one state.
A table of states has the columns of `states_of`, and `at_home`: 1, -1 away, or 0 on neutral ground.
All terms are 0 at a level score, eleven against eleven, on neutral ground, over a whole match.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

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


@dataclass(frozen=True)
class Context:
    """`team`, `opponent` and `partner`, the opponents' own side, are by side.

    `side`, `states` and the `matrix` of the `terms` are by segment, in the order of the sides.
    """

    teams: list[str]
    opponents: list[str]
    team: np.ndarray
    opponent: np.ndarray
    partner: np.ndarray
    side: np.ndarray
    states: pd.DataFrame
    terms: Sequence[str]
    matrix: np.ndarray

    def levels(self, sides: Any = slice(None)) -> dict[str, Any]:
        """Which team, opponent and match effect each of these sides has."""
        return {"team": self.team[sides], "opponent": self.opponent[sides], "match": sides}

    def by_side(self, values: np.ndarray) -> np.ndarray:
        """Adds up the last axis, which is by segment."""
        return np.add.reduceat(values, np.searchsorted(self.side, range(len(self.team))), axis=-1)


def total_effect(values: Mapping[str, Any], parameter: str, **index: Any) -> Any:
    """The sum of a parameter's effects, at those of the levels in `index` that the model has.

    `values` are the model's variables, with any leading axes. A user's offset goes with the match.
    """
    names = {f"{level}_effect_{parameter}": chosen for level, chosen in index.items()}
    names |= {f"offset_{parameter}": index["match"]} if "match" in index else {}
    return sum(values[name][..., chosen] for name, chosen in names.items() if name in values)


def state_effect(values: Mapping[str, Any], parameter: str, matrix: np.ndarray) -> Any:
    """What each row of a `term_matrix` adds to a parameter's log-odds."""
    return values[key] @ matrix.T if (key := f"state_{parameter}") in values else 0


def new_match_effects(
    draws: Mapping[str, np.ndarray], name: str, partner: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """A parameter's effects by (draw, side), in matches that haven't been played."""
    spread = draws[f"sd_match_{name}"][:, None]
    normal = rng.normal(size=(len(spread), len(partner)))
    correlation = draws.get(f"corr_match_{name}", np.zeros(1))[:, None]
    correlation = correlation * (partner < np.arange(len(partner)))
    paired = correlation * normal[:, partner] + np.sqrt(1 - correlation**2) * normal
    return (spread * paired).astype(spread.dtype)


def side_of(rows: pd.DataFrame, sides: pd.DataFrame) -> np.ndarray:
    keys = ["match", "team"]
    return pd.MultiIndex.from_frame(sides[keys]).get_indexer(pd.MultiIndex.from_frame(rows[keys]))


def partners(sides: pd.DataFrame) -> np.ndarray:
    """The row of each side's opponent, or its own if that never had the ball."""
    found = side_of(sides.assign(team=sides["opponent"]), sides)
    return np.where(found < 0, np.arange(len(sides)), found)


def at_home(sides: pd.DataFrame) -> np.ndarray:
    """1 for each home side and -1 for each away side; 0 in a match with no home side."""
    if "home" not in sides:
        return np.zeros(len(sides), int)
    home = sides["home"].astype(int)
    return (2 * home - home.groupby(sides["match"]).transform("sum")).to_numpy()


def terms_in(states: pd.DataFrame) -> list[str]:
    """The terms of the factors that vary in these states."""
    varying = (factor for factor in FACTORS.values() if states[factor.column].nunique() > 1)
    return [term for factor in varying for term in factor.terms.values()]


def term_matrix(states: pd.DataFrame, terms: Sequence[str]) -> np.ndarray:
    """The design matrix of the state of the game, by (state, term)."""
    columns = {}
    for name, factor in FACTORS.items():
        values = states[factor.column].to_numpy()
        for value, term in factor.terms.items():
            centre = 1 / PHASES if name == "time" else 0
            columns[term] = values / 2 if name == "venue" else (values == value) - centre
    return np.array([columns[term] for term in terms], "float32").reshape(-1, len(states)).T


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
