"""A match's rows as the event table. Wyscout comes by the season, so this is built for speed."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from bayesfoot.data.events.columns import COLUMN_TYPES
from bayesfoot.data.providers.common.rows import Row, Sheet
from bayesfoot.errors import InputError

_TEXT = pa.large_string()
_WITH_BLANKS: dict[str, tuple[Any, pa.DataType]] = {
    "str": (pd.StringDtype(na_value=np.nan), _TEXT),
    "boolean": (pd.BooleanDtype(), pa.bool_()),
    "Int64": (pd.Int64Dtype(), pa.int64()),
}
_KEYS = ("team_id", "player_id", "recipient_id", "position")


def match_table(rows: Sequence[Row], sheet: Sheet, place: str) -> pd.DataFrame:
    """Each column is made once, in its final type. Times aren't rounded, as v2's are finer."""
    if not rows:
        raise InputError(f"{place}: the file holds no events.")
    given: dict[str, Any] = dict(zip(Row._fields, zip(*rows, strict=True), strict=True))
    given |= {name: pa.array(given[name], _TEXT) for name in _KEYS}
    names, shirts, roles = (
        {key: getattr(person, field) for key, person in sheet.players.items()}
        for field in ("name", "shirt", "position")
    )
    players = given["player_id"]
    day = pd.to_datetime((sheet.date or "")[:10], format="ISO8601", errors="coerce")
    given |= {
        "match": pa.repeat(pa.scalar(sheet.match, _TEXT), len(rows)),
        "home_id": pa.repeat(pa.scalar(sheet.home_id, _TEXT), len(rows)),
        "home": pa.nulls(len(rows), _TEXT),
        "date": np.full(len(rows), day.to_datetime64()),
        "team": _looked_up(given["team_id"], sheet.teams, _TEXT),
        "player": _looked_up(players, names, _TEXT),
        "shirt": _looked_up(players, shirts, pa.int64()),
        "position": given["position"].fill_null(_looked_up(players, roles, _TEXT)),
        "recipient": _looked_up(given["recipient_id"], names, _TEXT),
    }
    for name in ("x", "y", "end_x", "end_y"):
        given[name] = np.array(given[name], float).round(2)
    columns = {name: _column(given[name], dtype) for name, dtype in COLUMN_TYPES.items()}
    return pd.DataFrame(columns, copy=False)


def _looked_up(ids: pa.Array, values: Mapping[str, Any], kind: pa.DataType) -> pa.Array:
    coded = ids.dictionary_encode()
    found = [values.get(key) for key in coded.dictionary.to_pylist()]
    return pa.array(found, kind).take(coded.indices)


def _column(values: Any, dtype: str) -> Any:
    if dtype not in _WITH_BLANKS:
        return np.asarray(values, dtype)
    ours, arrows = _WITH_BLANKS[dtype]
    return ours.__from_arrow__(values if isinstance(values, pa.Array) else pa.array(values, arrows))
