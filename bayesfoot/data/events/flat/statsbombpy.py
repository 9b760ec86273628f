"""statsbombpy's `sb.events()`, put back into the provider's own form and read as that."""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet

from bayesfoot.data import limits
from bayesfoot.data.events.columns import KICK_OFF_MINUTES
from bayesfoot.data.notices import refusal, tell
from bayesfoot.data.providers import statsbomb
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.columns import Column, plain_name
from bayesfoot.data.tables.formats import PARQUET, parquet_errors, place_of, read_grid

# Each type's details, which statsbombpy spreads into columns such as `pass_outcome`.
_DETAILS = re.compile(
    "(pass|shot|dribble|duel|clearance|goalkeeper|interception|block|carry|miscontrol|50_50|"
    "ball_receipt|ball_recovery|foul_committed|foul_won|bad_behaviour|substitution|player_off|"
    r"injury_stoppage|half_start|half_end)(?:[_.](.+))?"
)
_ENTITIES = {"type", "team", "player", "position", "play_pattern", "possession_team"} | (
    {"outcome", "height", "body_part", "technique", "recipient", "replacement", "card"}
)
_UNUSED = re.compile("freeze_frame|tactics|^(unnamed|$)")
_NUMBERS = {"period", "index", "minute", "second", "duration", "possession"}
_FLAGS = {"true": True, "false": False}
_NUMBER = re.compile(r"-?\d+\.?\d*(?:e[+-]?\d+)?")
# What a table of so many such events must have, or they would all be taken for the plainest kind.
_NEEDED = (
    ("Pass", "pass", "outcome", 50),
    ("Pass", "pass", "type", 50),
    ("Shot", "shot", "outcome", 5),
)

type Raw = dict[str, Any]


def read_statsbombpy(
    source: SourceFile | pd.DataFrame, header: Collection[str], match: str
) -> pd.DataFrame:
    """`match` is the id to use if the table has none."""
    place = place_of(source)
    columns = _columns(source, [name for name in header if not _UNUSED.search(name)])
    paths = {name: _path(name) for name in columns}
    raws: list[Raw] = [{} for _ in next(iter(columns.values()))]
    for name, cells in columns.items():
        for number, cell in _filled(cells):
            try:
                _put(raws[number], paths[name], _value(paths[name], cell))
            except (ValueError, TypeError, SyntaxError, RecursionError, OverflowError):
                cause = f"in row {number + 1} of the events, `{name}` is '{str(cell)[:40]}'"
                raise refusal(place, f"{cause}, which isn't as statsbombpy writes it") from None
    raws = [raw for raw in raws if raw]
    if not raws:
        raise refusal(place, "the table has a header but no rows")
    _check_columns(raws, set(paths.values()), place)
    matches: dict[str, dict[str, Raw]] = defaultdict(dict)
    for number, raw in enumerate(raws, start=1):
        if "timestamp" not in raw and {"minute", "second", "period"} <= set(raw):
            minute = raw["minute"] - KICK_OFF_MINUTES.get(raw["period"], 0)
            raw["timestamp"] = _timestamp(f"{minute}:{raw['second']}")
        stated = raw.get("match_id", raw.get("match"))
        if stated is None and {"match_id", "match"} & set(header):
            raise refusal(place, f"row {number} of the events has no `match_id`")
        key = str(raw.setdefault("id", str(number)))
        if matches[str(stated or match)].setdefault(key, raw) != raw:
            raise refusal(place, f"two events that differ have the id {key}")
    if repeats := len(raws) - sum(map(len, matches.values())):
        tell(f"{place}: {repeats:,} of the rows repeat others, and count once.")
    # statsbombpy groups the rows by type, and `index` has the order of play.
    return pd.concat(
        statsbomb.raw_events_table(
            sorted(events.values(), key=lambda raw: raw.get("index", 0)), name, place
        )
        for name, events in matches.items()
    )


def _columns(source: SourceFile | pd.DataFrame, names: list[str]) -> dict[str, list[Any]]:
    """The common reader has no use for lists and records, which a DataFrame or Parquet holds."""
    if isinstance(source, pd.DataFrame):
        return {
            plain_name(n): cells.tolist() for n, cells in source.items() if plain_name(n) in names
        }
    if source.suffix not in PARQUET:
        cells = read_grid(source, [Column(name, "text") for name in dict.fromkeys(names)]).cells
        return cells.to_pydict()
    with parquet_errors(source):
        file = pyarrow.parquet.ParquetFile(pa.py_buffer(source.read()))
        limits.check_limit(source.place, file.metadata.num_rows, limits.ROWS, "rows")
        cells = file.read([name for name in file.schema_arrow.names if plain_name(name) in names])
    return {plain_name(name): values for name, values in cells.to_pydict().items()}


def _filled(cells: list[Any]) -> Iterator[tuple[int, Any]]:
    for number, cell in enumerate(cells):
        if isinstance(cell, str):
            if cell.strip() not in ("", "nan", "NaN", "NA", "None"):
                yield number, cell.strip()
        elif isinstance(cell, list | tuple | dict | np.ndarray) or not pd.isna(cell):
            yield number, cell


def _path(column: str) -> tuple[str, ...]:
    """`pass_recipient_id` is at `pass.recipient.id`, and `pass_recipient` at its `name`."""
    detail = _DETAILS.fullmatch(column)
    *outer, field = filter(None, detail.groups()) if detail else (column,)
    entity = re.sub(r"[_.](id|name)$", "", field)
    if entity in _ENTITIES:
        return (*outer, entity, "id" if field[len(entity) + 1 :] == "id" else "name")
    return (*outer, field)


def _value(path: tuple[str, ...], cell: Any) -> Any:
    field = path[-1]
    if isinstance(cell, str) and cell.startswith("{"):
        with suppress(ValueError):
            return json.loads(cell)
        return ast.literal_eval(cell)
    if isinstance(cell, dict | list | tuple | np.ndarray):
        return _plain(cell)
    if field.endswith("location"):
        if len(numbers := _NUMBER.findall(cell)) < 2:
            raise ValueError(cell)
        return [float(number) for number in numbers]
    if field == "related_events":
        return re.findall(r"[\w-]+", cell)
    if field == "timestamp":
        return _timestamp(str(cell))
    if field in _NUMBERS:
        number = float(str(cell).replace(",", "."))
        return number if field == "duration" else int(number)
    if field in ("id", "match_id", "match", "name"):
        text = str(cell).removesuffix(".0")
        return int(text) if field == "id" and len(path) > 1 and text.isdecimal() else text
    if isinstance(cell, str):
        with suppress(ValueError):
            return _FLAGS[cell.lower()] if cell.lower() in _FLAGS else _flag_or_number(float(cell))
    return _flag_or_number(cell) if isinstance(cell, int | float) else cell


def _flag_or_number(number: float) -> bool | float:
    return bool(number) if number in (0, 1) else number


def _plain(value: Any) -> Any:
    """Parquet gives every record all the column's fields, and its lists may be arrays."""
    if isinstance(value, dict):
        return {
            key: int(inner) if key == "id" and isinstance(inner, float) else _plain(inner)
            for key, inner in value.items()
            if inner is not None
        }
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(inner) for inner in value]
    return value.item() if isinstance(value, np.generic) else value


def _timestamp(text: str) -> str:
    """A spreadsheet shortens 00:12:30.500 to 12:30.5, and pandas may put a day before it."""
    *larger, last = text.split()[-1].replace(",", ".").split(":")
    if len(larger) not in (1, 2):
        raise ValueError(text)
    hours, minutes = divmod(sum(int(part) * 60**n for n, part in enumerate(larger[::-1])), 60)
    return f"{hours:02}:{minutes:02}:{float(last):06.3f}"


def _put(raw: Raw, path: tuple[str, ...], value: Any) -> None:
    if isinstance(value, dict) and path[-1] == "name":  # an entity that wasn't flattened
        path = path[:-1]
    for key in path[:-1]:
        raw = raw.setdefault(key, {})
    raw[path[-1]] = value


def _check_columns(raws: list[Raw], paths: set[tuple[str, ...]], place: str) -> None:
    for name, details, field, most in _NEEDED:
        has_column = {(details,), (details, field, "name")} & paths
        if not has_column and sum(raw.get("type", {}).get("name") == name for raw in raws) >= most:
            cause = f"this is statsbombpy's table without its column `{details}_{field}`"
            raise refusal(place, f"{cause}. Save it with all its columns")
