"""A match's rows as the event table. Wyscout comes by the season, so this is built for speed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayesfoot.data.events.columns import COLUMN_TYPES
from bayesfoot.data.events.rows import Row, Sheet
from bayesfoot.errors import InputError

_TEXT = pd.StringDtype(na_value=np.nan)


def match_table(rows: Sequence[Row], sheet: Sheet, place: str) -> pd.DataFrame:
    """Each column is made once, in its final type. Times aren't rounded, as v2's are finer."""
    if not rows:
        raise InputError(f"{place}: the file holds no events.")
    given: dict[str, Any] = dict(zip(Row._fields, zip(*rows, strict=True), strict=True))
    players, positions = given["player_id"], given["position"]
    names, shirts, roles = (
        {key: getattr(person, field) for key, person in sheet.players.items()}
        for field in ("name", "shirt", "position")
    )
    day = pd.to_datetime((sheet.date or "")[:10], format="ISO8601", errors="coerce")
    given |= {
        "match": [sheet.match] * len(rows),
        "team": _looked_up(given["team_id"], sheet.teams),
        "player": _looked_up(players, names),
        "shirt": _looked_up(players, shirts),
        "position": [now or roles.get(key) for now, key in zip(positions, players, strict=True)],
        "recipient": _looked_up(given["recipient_id"], names),
        "home_id": [sheet.home_id] * len(rows),
        "date": np.full(len(rows), day.to_datetime64()),
    }
    for name in ("x", "y", "end_x", "end_y"):
        given[name] = np.array(given[name]).round(2)
    empty = [None] * len(rows)
    columns = {name: _column(given.get(name, empty), kind) for name, kind in COLUMN_TYPES.items()}
    return pd.DataFrame(columns, copy=False)


def _looked_up(keys: Sequence[Any], values: Mapping[Any, Any]) -> list[Any]:
    return list(map(values.get, keys))


def _column(values: Any, dtype: str) -> Any:
    if dtype == "str":
        return _TEXT.__from_arrow__(pa.array(values, pa.large_string()))
    if dtype in ("boolean", "Int64"):
        numbers = pa.array(values, pa.bool_() if dtype == "boolean" else pa.int64())
        return pd.api.types.pandas_dtype(dtype).__from_arrow__(numbers)
    return np.asarray(values, dtype)
