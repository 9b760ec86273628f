"""Tell what a file is from its content: by the keys at its start, or by its header."""

import re
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from bayesfoot.data import limits
from bayesfoot.data.events.columns import COLUMNS
from bayesfoot.data.kicks import columns as kicks
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers import records
from bayesfoot.data.providers.datasets import KLOPPY_TABLE
from bayesfoot.data.providers.feeds import Feed
from bayesfoot.data.providers.registry import EVENT_TABLE, FEEDS, TRACKING_TABLE, UNREAD
from bayesfoot.data.sources import SourceFile, decoded, walk
from bayesfoot.data.tables.columns import Column, lacking, letters
from bayesfoot.data.tables.formats import HEAD_BYTES, is_table, read_header
from bayesfoot.data.tracking.table import is_tracking_table
from bayesfoot.errors import InputError

type Keys = tuple[str, ...]

ROOT = "$"


MARKUP_SUFFIXES = (".json", ".jsonl", ".xml")
KICK_TABLE, RESULT = Feed("a kick table"), Feed("a result of ours")

# Most files show their kind at once, but some list both squads first. In bytes.
_HEADS = (8_192, 131_072, 2_097_152)
# Possessions, a match's moments and questions, an extraction's account, the leagues, and shots.
_RESULTS = (
    {"duration", "opponent", "length", "outcome"},
    {"moment", "clock", "note"},
    {"topic", "subject", "finding"},
    {"pass", "logged_time"},
    {"league", "season", "evidence"},
    {"xg", "xg_low", "xg_high"},
)
# Besides intervals, what shows that a row per pass is ours, even if it has a `type`.
_OF_A_PASS = {"p", "value", "target", "receiver", "reason", "outcome"}
# Each has the first columns, and none of the second.
_SIDE_TABLES = {
    Feed("a table of fixtures"): ({"match", "home"}, {"period", "team"}),
    Feed("a table of moments"): ({"match", "group"}, {"type", "event_type", "x"}),
    Feed("a table of shirts"): ({"player", "shirt"}, {"time", "period"}),
    Feed("a table of positions"): ({"team", "position"}, {"time", "period"}),
}
# Those that aren't read have the loosest marks, and so come last.
_FLAT_FEEDS = sorted((feed for feed in FEEDS if feed.columns), key=UNREAD.__contains__)
_MARKED = {name for feed in _FLAT_FEEDS for name in re.split("[| ]", " ".join(feed.columns))}
_HEADINGS = [*COLUMNS, *kicks.COLUMNS, *(Column(name, "text") for name in _MARKED)]


class Recognised(NamedTuple):
    """A file of a feed, with the ids that it states, or one that would be but for what it lacks.

    One that couldn't be read far enough to tell has the `error`.
    """

    file: SourceFile
    feed: Feed
    match: str | None = None
    teams: frozenset[str] = frozenset()
    lacks: tuple[str, ...] = ()
    error: InputError | None = None


def recognise(file: SourceFile) -> Recognised | None:
    """None for a file of no known kind. One that is empty or broken is an `InputError`."""
    if file.suffix == ".zip":
        raise refusal(file.place, "a zip inside a zip isn't read. Unpack the outer one")
    if is_table(file) and file.suffix not in (".csv", ".txt"):
        return _recognise_table(file)
    start = decoded(file.head(HEAD_BYTES if is_table(file) else _HEADS[0])[: _HEADS[0]]).lstrip()
    if file.suffix in MARKUP_SUFFIXES or (not is_table(file) and start.startswith(("<", "[", "{"))):
        return _recognise_markup(file, is_xml=start.startswith("<"))
    for feed in FEEDS:
        if feed.opening and re.match(feed.opening, start):
            return Recognised(file, feed)
    return _recognise_table(file) if is_table(file) else None


def data_in(path: Path, but_kicks: bool) -> str | None:
    """What the file is, if it is data that no result may replace."""
    with suppress(InputError):
        for known in filter(None, map(recognise, walk(path))):
            is_spared = known.feed in FEEDS or (known.feed is KICK_TABLE and not but_kicks)
            if is_spared and not known.lacks:
                return known.feed.title
    return None


def _recognise_table(file: SourceFile) -> Recognised | None:
    header = set(read_header(file, _HEADINGS))
    lacks, spelt = tuple(lacking(header, COLUMNS)), set(map(letters, header))
    for feed in _FLAT_FEEDS:
        has_marks = all(spelt & set(map(letters, mark.split("|"))) for mark in feed.columns)
        if has_marks and (lacks or feed is KLOPPY_TABLE):  # ours may have kept a provider's columns
            return Recognised(file, feed)
    is_scene = header & {"pass", "role"} and header & {"vx", "intended"} and header >= {"x", "y"}
    if is_scene and "p" not in header:
        return Recognised(file, KICK_TABLE)
    if _is_result(header):
        return Recognised(file, RESULT)
    if header >= {"pass", "role"}:
        return Recognised(file, KICK_TABLE)
    for feed, (has, has_not) in _SIDE_TABLES.items():
        if header >= has and not header & has_not:
            return Recognised(file, feed)
    if not (lacks == ("type",) and "event_type" in header) and is_tracking_table(file, header):
        return Recognised(file, TRACKING_TABLE)
    # With a `type` it was meant for events, and reading it says what is amiss.
    meant = Recognised(file, EVENT_TABLE, lacks=lacks if "type" in lacks else ())
    return meant if len(lacks) <= 2 else None


def _is_result(header: set[str]) -> bool:
    has_interval = any(f"{name[:-4]}_high" in header for name in header if name.endswith("_low"))
    if {"match", "pass"} <= header:
        is_bare = not header & {"type", "role"}
        telling = _OF_A_PASS - {"outcome"} if "role" in header else _OF_A_PASS
        return has_interval or is_bare or bool(header & telling)
    if "type" not in header and any(header >= columns for columns in _RESULTS):
        return True
    return has_interval and not ("time" in header and header & {"type", "x"})


def _recognise_markup(file: SourceFile, is_xml: bool) -> Recognised | None:
    feeds = [feed for feed in FEEDS if feed.marks and feed.file_name in ("", file.name.lower())]
    for size in _HEADS:
        head = file.head(size)
        found = outline(file.place, head, is_xml, is_whole=len(head) < size)
        likeliest = max((_read_as(feed, file, found) for feed in feeds), key=_closeness)
        is_clear = not likeliest.lacks and (likeliest.match or not likeliest.feed.match)
        if is_clear or len(head) < size:
            break
    if 2 * len(likeliest.lacks) < len(likeliest.feed.marks):
        return likeliest
    if meant := next((feed for feed in feeds if feed.telltale in found), None):
        return _read_as(meant, file, found)
    if file.suffix in (".json", ".xml") and len(head) < size:  # to say so if it is broken
        records.read_record(file)
    return None


def _read_as(feed: Feed, file: SourceFile, found: dict[str, list[object]]) -> Recognised:
    absent = (mark for mark in feed.marks if found.keys().isdisjoint(mark.split("|")))
    if lacks := tuple(mark.split("|")[0].lstrip("$.") for mark in absent):
        return Recognised(file, feed, lacks=lacks)

    def ids(paths: str) -> list[str]:
        values = (value for path in paths.split("|") for value in found.get(path, ()) if value)
        texts = (str(value).strip().removesuffix(".0").lstrip(feed.id_prefixes) for value in values)
        return [text for text in texts if text not in ("", "0")]

    return Recognised(file, feed, next(iter(ids(feed.match)), None), frozenset(ids(feed.teams)))


def _closeness(known: Recognised) -> tuple[float, int]:
    marks = len(known.feed.marks)
    return -len(known.lacks) / marks, marks


def outline(place: str, head: bytes, is_xml: bool, is_whole: bool) -> dict[str, list[object]]:
    """The values at each path of keys, tags and attributes in a file's head, as `matchInfo.id`.

    A path may begin at any depth, unless it begins with `$.`, and doesn't mention lists. So one
    path serves a feed's JSON and its XML, and its list form too.
    """
    if is_xml:
        content = records.xml_head(place, head)
    else:
        # A value that a comma follows is complete, so no id is cut in half.
        text = decoded(head) if is_whole else decoded(head).rpartition(",")[0] or "["
        content = records.parse_json(place, text, partial=True)
    by_keys, by_path = defaultdict[Keys, list](list), defaultdict[str, list[object]](list)

    def gather(keys: Keys, value: Any) -> None:
        if len(keys) > limits.NESTING + 1:
            raise records.too_deep(place)
        by_keys[keys].append(None if isinstance(value, (dict, list)) else value)
        if isinstance(value, dict):
            for key, inner in value.items():
                gather((*keys, key), inner)
        elif isinstance(value, list):
            for inner in value:
                gather(keys, inner)

    gather((ROOT,), content)
    for keys, values in by_keys.items():
        for start in range(len(keys)):
            by_path[".".join(keys[start:])] += values
    return by_path
