"""Tell what a file is from its content."""

import re
from collections.abc import Iterator

from bayesfoot.data.decoding import decoded
from bayesfoot.data.finding.outline import Outline
from bayesfoot.data.finding.own_tables import recognise_table
from bayesfoot.data.providers.common.feeds import Feed, Recognised
from bayesfoot.data.providers.common.markup import parse_json, parse_xml
from bayesfoot.data.providers.registry import FEEDS
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tables.formats import SUFFIXES

MARKUP_SUFFIXES = (".json", ".jsonl", ".xml")
# Most files show their kind at once, but some list both squads first. In bytes.
_HEADS = (8_192, 131_072, 2_097_152)
_NO_ID = "0"


def recognise(file: SourceFile) -> Recognised | None:
    """A file that is broken is refused even if it isn't recognised: it may have been a match."""
    if not (file.size or file.named or file.suffix in (*MARKUP_SUFFIXES, ".csv")):
        return None
    start = decoded(file.head(_HEADS[0])).lstrip()
    is_markup = file.suffix not in SUFFIXES and start.startswith(("<", "[", "{"))
    if is_markup or file.suffix in MARKUP_SUFFIXES:
        return _recognise_markup(file, is_xml=start.startswith("<"))
    for feed in FEEDS:
        if feed.opening and re.match(feed.opening, start):
            return Recognised(file, feed)
    return recognise_table(file) if file.suffix in SUFFIXES else None


def _recognise_markup(file: SourceFile, is_xml: bool) -> Recognised | None:
    feeds = [feed for feed in FEEDS if feed.marks and feed.file_name in ("", file.name.lower())]
    likeliest = None
    for outline in _outlines(file, is_xml):
        likeliest = max(
            (_read_as(feed, file, outline) for feed in feeds), key=_closeness, default=None
        )
        if likeliest and not likeliest.lacks and (likeliest.match or not likeliest.feed.match):
            break
    if likeliest and 2 * len(likeliest.lacks) < len(likeliest.feed.marks):
        return likeliest
    if meant := next((feed for feed in feeds if feed.telltale and feed.telltale in outline), None):
        return _read_as(meant, file, outline)
    if file.suffix in (".json", ".xml") and len(whole := file.head(_HEADS[-1])) < _HEADS[-1]:
        parse_xml(file.place, whole) if is_xml else parse_json(file.place, decoded(whole))
    return None


def _outlines(file: SourceFile, is_xml: bool) -> Iterator[Outline]:
    for size in _HEADS:
        head = file.head(size)
        whole = len(head) < size
        if is_xml:
            yield Outline.of_xml(file.place, head)
        else:
            yield Outline.of_json(file.place, decoded(head), whole)
        if whole:
            return


def _read_as(feed: Feed, file: SourceFile, outline: Outline) -> Recognised:
    if lacks := tuple(mark for mark in feed.marks if mark not in outline):
        return Recognised(
            file, feed, lacks=tuple(mark.split("|")[0].lstrip("$.") for mark in lacks)
        )
    matches, teams = (
        [value.lstrip(feed.id_prefixes) for value in outline.values(path) if value != _NO_ID]
        for path in (feed.match, feed.teams)
    )
    return Recognised(file, feed, next(iter(matches), None), frozenset(teams))


def _closeness(known: Recognised) -> tuple[float, int]:
    marks = len(known.feed.marks)
    return -len(known.lacks) / marks, marks
