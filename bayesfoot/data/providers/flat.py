"""A provider's events, whether they are in its JSON, without its wrapper, or flattened to a table.

statsbombpy, StatsBombR and converters spread each nested field into a column, such as
`pass_outcome`, `location.x` or `qualifier/0/value`. The provider's record type says where each
column belongs, so a table is nested again and goes to the provider's one reader.
"""

import ast
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from msgspec import inspect

from bayesfoot.data.events.columns import KICK_OFF_SECONDS
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.records import event_records, read_json, unwrapped
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.cells import FLAGS, NO_VALUE, spelling_of
from bayesfoot.data.tables.columns import Column, letters
from bayesfoot.data.tables.formats import is_table, read_cells, read_header

type Raw = dict[Any, Any]
type Keys = tuple[str | int, ...]

_MATCH_COLUMNS = ("matchid", "gameid", "match")
_USUAL_HEADINGS = [Column(name, "text") for name in ("id", "x", "type", "period", "location")]
_AXES = {"x": 0, "y": 1, "z": 2}
_NUMBER = re.compile(r"-?\d+\.?\d*(?:e[+-]?\d+)?")
_TIME = re.compile(r"(?:(\d+):)?(\d+):(\d+(?:\.\d+)?)( ?[AP]M)?$")
_CLOCKS_AGREE = 2.0  # s


def raw_matches(
    file: SourceFile, shape: type, *wrappers: str, optional: str = ""
) -> dict[str, list[Any]]:
    """The file's entries by their match, which is '' unless a table's column states it.

    JSON may have them inside any of the `wrappers`, or keyed by their ids. In a table, the field
    that is `optional` is left out where it can't be read.
    """
    if is_table(file):
        return _nested(file, inspect.type_info(shape), optional)
    content = unwrapped(read_json(file), *wrappers)
    if isinstance(content, dict) and all(isinstance(entry, dict) for entry in content.values()):
        content = list(content.values())
    if not isinstance(content, list):
        example = f", as in `{wrappers[-1]}`" if wrappers else ""
        raise refusal(file.place, f"there is no list of entries{example}")
    return {"": content}


def raw_entries(file: SourceFile, shape: type, *wrappers: str) -> list[Any]:
    """The entries of a file that serves one match."""
    first, *others = raw_matches(file, shape, *wrappers).values()
    if others:
        raise refusal(file.place, "it holds several matches. Save a file for each")
    return first


def read_entries[T](file: SourceFile, shape: type[T], *wrappers: str) -> list[T]:
    """A list of teams, players or matches, as records."""
    raws = filter(None, raw_entries(file, shape, *wrappers))
    return event_records(raws, shape, file.place, noun="entry")


def _nested(file: SourceFile, shape: inspect.Type, optional: str) -> dict[str, list[Any]]:
    header = read_header(file, _USUAL_HEADINGS)
    found = {name: next(_paths(re.findall(r"[a-z]+|\d+", name), shape), None) for name in header}
    paths = {name: path for name, path in found.items() if path and path[0]}
    stated = [name for key in _MATCH_COLUMNS for name in header if letters(name) == key][:1]
    columns = [Column(name, "text") for name in dict.fromkeys([*paths, *stated])]
    cells, numbers = read_cells(file, columns, nested=True)
    raws: list[Raw] = [{} for _ in numbers]
    for name, (keys, kind) in paths.items():
        kinds = tuple(map(type, _options(kind)))
        for number, raw, cell in zip(numbers, raws, cells[name], strict=True):
            try:
                if cell is not None and (value := _value(_plain(cell), kinds)) is not None:
                    _put(raw, keys, value)
            except (ValueError, TypeError, SyntaxError, RecursionError):
                if keys[0] == optional:
                    continue
                cause = f"`{name}` is '{str(cell)[:40]}', which can't be read"
                raise refusal(f"{file.place}, {numbers.name} {number}", cause) from None
    matches = defaultdict(list)
    for at, raw in enumerate(raws):
        match = _value(_plain(cells[stated[0]][at]), (inspect.StrType,)) if stated else ""
        if raw and match is None:
            raise refusal(f"{file.place}, {numbers.name} {numbers[at]}", f"`{stated[0]}` is empty")
        if raw:
            matches[match].append(_with_lists(raw))
    if not matches:
        raise refusal(file.place, "the table has a header but no rows")
    return matches


def _options(kind: inspect.Type) -> Sequence[inspect.Type]:
    return kind.types if isinstance(kind, inspect.UnionType) else [kind]


def _paths(words: list[str], kind: inspect.Type) -> Iterator[tuple[Keys, inspect.Type]]:
    """The keys and list positions that a heading's words may spell, and the type that is there."""
    if not words:
        yield (), kind
        return
    for option in _options(kind):
        steps: list[tuple[str | int, int, inspect.Type]] = []
        if isinstance(option, inspect.StructType):
            fields = {letters(field.encode_name): field for field in option.fields}
            spelt = ((fields.get("".join(words[:n])), n) for n in range(len(words), 0, -1))
            steps = [(field.encode_name, n, field.type) for field, n in spelt if field]
        elif isinstance(option, inspect.CollectionType) and re.fullmatch(r"\d+|[xyz]", words[0]):
            steps = [(int(_AXES.get(words[0], words[0])), 1, option.item_type)]
        for key, used, inner in steps:
            yield from (((key, *keys), end) for keys, end in _paths(words[used:], inner))


def _plain(cell: Any) -> Any:
    """As JSON has it. Parquet gives every record all its column's fields, and lists as arrays."""
    if isinstance(cell, str):
        text = spelling_of(cell).replace("\N{MINUS SIGN}", "-")
        return None if text.lower() in NO_VALUE else text
    if isinstance(cell, dict):
        return {key: value for key in cell if (value := _plain(cell[key])) is not None}
    if isinstance(cell, list | tuple | np.ndarray):
        return list(map(_plain, cell))
    cell = cell.item() if isinstance(cell, np.generic) else cell
    if pd.isna(cell):
        return None
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _value(cell: Any, kinds: tuple[type, ...]) -> Any:
    """The cell as one of these kinds of field takes it."""
    if cell is None or isinstance(cell, dict | list):
        return cell
    text = re.sub(r"^(-?[\d:]+),(\d+)$", r"\1.\2", str(cell))  # a decimal comma
    if not any(issubclass(kind, inspect.StructType | inspect.CollectionType) for kind in kinds):
        text = text.removesuffix(".0")
        return FLAGS.get(text.lower(), text) if inspect.BoolType in kinds else text
    if re.fullmatch(r"c?[(\[]?[-\d.e+,; ]+[)\]]?", str(cell)) and inspect.StructType not in kinds:
        return list(map(float, _NUMBER.findall(str(cell))))  # as Python, NumPy or R writes a place
    if not text.startswith(("[", "{")) and inspect.StructType in kinds:
        return {"name": text}  # statsbombpy keeps only the name of a team, a player or a word
    with suppress(ValueError):
        return _plain(json.loads(text))
    return _plain(ast.literal_eval(text))


def _put(raw: Raw, keys: Keys, value: Any) -> None:
    for key in keys[:-1]:
        raw = raw.setdefault(key, {})
    raw[keys[-1]] = raw.get(keys[-1], {}) | value if isinstance(value, dict) else value


def _with_lists(value: Any) -> Any:
    """Columns such as `qualifier/0/id` have left dictionaries that are keyed by position."""
    if not isinstance(value, dict):
        return value
    if isinstance(next(iter(value), None), int):
        return [_with_lists(value[position]) for position in sorted(value)]
    return {key: _with_lists(inner) for key, inner in value.items()}


def restore_clocks(raws: Iterable[Raw], key: str) -> None:
    """Put back a time such as 01:02:30.500, which a spreadsheet may have cut to 02:30.5 or worse.

    The `minute` and `second` of the match settle what it lost, and stand in for a time that
    doesn't agree with them. If the events have a `period`, the time runs from its kick-off.
    """
    for raw in raws:
        text, seconds = str(raw.get(key, "")), nan
        if re.fullmatch(r"\d\d:\d\d:\d\d\.\d{3}", text):
            continue
        if parts := _TIME.search(text):
            seconds = int(parts[1] or 0) % 12 * 3600 + int(parts[2]) * 60 + float(parts[3])
        elif _NUMBER.fullmatch(text.lower()) and float(text) < 1:  # a fraction of a day
            seconds = float(text) * 86_400
        with suppress(KeyError, ValueError):
            clock = 60 * int(raw["minute"]) + int(raw["second"])
            stated = clock - KICK_OFF_SECONDS.get(int(raw.get("period", 0)), 0)
            seconds += np.round((stated - seconds) / 3600) * 3600
            seconds = seconds if abs(seconds - stated) <= _CLOCKS_AGREE else stated
        if seconds >= 0:
            minutes, seconds = divmod(round(seconds, 3), 60)
            raw[key] = "{:02.0f}:{:02.0f}:{:06.3f}".format(*divmod(minutes, 60), seconds)
