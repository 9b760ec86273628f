"""A state's conditions on the columns of the event table."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import COLUMNS
from bayesfoot.data.tables.columns import Column, plain_name
from bayesfoot.errors import InputError, unknown

STANDARD_COLUMNS = {column.name: column for column in (*COLUMNS, Column("step", "number"))}
BOUNDS = ("from", "below")
_KINDS: dict[type, Literal["text", "number", "flag"]] = {
    str: "text",
    int: "number",
    float: "number",
    bool: "flag",
}
_NEEDS = {"text": "text", "choice": "text", "number": "numbers", "flag": "true or false"}


@dataclass(frozen=True)
class Condition:
    """The column holds one of `values` or, if there are none, lies within `bounds`."""

    column: Column
    values: tuple[Any, ...] = ()
    bounds: tuple[float, float] = (-np.inf, np.inf)

    @classmethod
    def parse(cls, name: str, entry: Any) -> "Condition":
        """Reads a value, a list of values, or `{ from = 0, below = 10 }`."""
        name = plain_name(name)
        is_range = isinstance(entry, dict)
        values = list(entry.values()) if is_range else entry if isinstance(entry, list) else [entry]
        kinds = {_KINDS.get(type(value)) for value in values}
        if len(kinds) != 1 or (kind := kinds.pop()) is None or (is_range and kind != "number"):
            raise InputError(
                f"`{name}` needs a value, a list of values of one kind, "
                "or a range like { from = 0, below = 10 }."
            )
        column = STANDARD_COLUMNS.get(name, Column(name, kind, required=True))
        if _NEEDS[column.kind] != _NEEDS[kind]:
            raise InputError(f"`{name}` holds {_NEEDS[column.kind]}, not {values[0]!r}.")
        if is_range:
            return cls(column, bounds=_bounds(name, entry))
        if name in ("x", "y"):
            raise InputError(f"`{name}` needs a range, like {{ from = 0, below = 10 }}.")
        return cls(column, tuple(values))

    def holds(self, actions: pd.DataFrame) -> np.ndarray:
        """An empty cell meets no condition."""
        cells = actions[self.column.name]
        met = cells.isin(self.values) if self.values else cells.between(*self.bounds, "left")
        return met.fillna(False).to_numpy(bool)


type State = tuple[tuple[Condition, ...], ...]  # any one of these, with all of its conditions


def parse_state(entry: Any) -> State:
    alternatives = entry if isinstance(entry, list) else [entry]
    if not alternatives or not all(isinstance(table, dict) for table in alternatives):
        raise InputError('Write conditions like { type = "pass", x = { from = 0 } }.')
    return tuple(tuple(Condition.parse(*item) for item in table.items()) for table in alternatives)


def first_match(states: Iterable[State], actions: pd.DataFrame) -> np.ndarray:
    """The number of the first state that each action matches, or -1.

    Where states test both x and y, half a place is none: it would fall through to the wrong area.
    """
    states = list(states)
    if {"x", "y"} <= {test.column.name for state in states for tests in state for test in tests}:
        actions = actions.assign(x=actions["x"].mask(actions["y"].isna()))
    matches = np.array([_matches(state, actions) for state in states])
    return np.where(matches.any(axis=0), matches.argmax(axis=0), -1)


def _matches(state: State, actions: pd.DataFrame) -> np.ndarray:
    matched = np.zeros(len(actions), bool)
    for conditions in state:
        matched |= np.all([condition.holds(actions) for condition in conditions], axis=0)
    return matched


def _bounds(name: str, entry: dict[str, float]) -> tuple[float, float]:
    for key in entry:
        if key not in BOUNDS:
            raise unknown(f"key in the range of `{name}`", key, BOUNDS)
    low, high = entry.get("from", -np.inf), entry.get("below", np.inf)
    if not low < high:
        raise InputError(f"No `{name}` is from {low:g} and below {high:g}.")
    return low, high
