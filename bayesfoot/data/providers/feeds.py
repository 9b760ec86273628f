"""How a provider's module declares its files, and what its readers are handed and give back.

The module lists its `READERS`. It may list as `UNUSED` other feeds that the provider delivers.
With `from_dataset(dataset, sheet)`, it reads the raw events in kloppy's dataset of its files.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import pandas as pd

from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.records import Record, read_record
from bayesfoot.data.providers.rows import Person, Sheet
from bayesfoot.data.sources import SourceFile

type Subject = Literal["events", "tracking", "freeze frames"]

_MATCH = "matchId|match_id|gameId|match"


@dataclass(frozen=True)
class Feed:
    """A kind of file. Its `title` is what a message calls it, as in "Opta F24 events".

    JSON or XML is of this feed if it has all the `marks`, which are paths as `outline` lists them;
    of several such feeds, the one with most marks. Plain text is if it starts like `opening`, a
    regular expression. A table is if it has all the `columns`. In both, `a|b` is either.
    `file_name` is for lists that can't be told apart by their content. A file
    with the `telltale` path was meant to be of this feed, however many marks it lacks.

    `match` and `teams` are the paths at which the file states those ids, less any of the letters
    in `id_prefixes`. The `scope` of a file is a match, a part of one, or a season of them.
    """

    title: str
    marks: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()
    opening: str = ""
    file_name: str = ""
    telltale: str = ""
    match: str = ""
    teams: str = ""
    id_prefixes: str = ""
    scope: Literal["match", "part", "season"] = "match"
    holds_freeze_frames: bool = False


class Reader(NamedTuple):
    """How a file of `feed` is read, with any `companions` that are found for it.

    For events, `read(delivery)` gives the event table. For tracking, `read(delivery, pitch)` gives
    the `Tracking`, where `pitch` is the size that the user gave, if any. For freeze frames,
    `read(delivery)` gives `FreezeFrames`.
    """

    subject: Subject
    feed: Feed
    read: Callable[..., Any]
    companions: tuple[Feed, ...] = ()


@dataclass(frozen=True)
class Delivery:
    """A file of events or frames, with its companions. It can be pickled.

    `match` is the id that one of them states, or else one from the file's name. Where a match's
    companion can't be told from another's, `files` has both. A season's deliveries share `parsed`.
    """

    match: str
    provider: str
    reader: Reader
    files: Mapping[Feed, list[SourceFile]]
    parsed: dict[Any, Any] = field(compare=False, repr=False)

    @property
    def file(self) -> SourceFile:
        """The events or frames, or their first part."""
        return self.files[self.reader.feed][0]

    @property
    def place(self) -> str:
        return self.file.place

    @property
    def has_freeze_frames(self) -> bool:
        """Whether the file that holds them was found, if the events don't hold them themselves."""
        apart = (feed for feed in self.reader.companions if feed.holds_freeze_frames)
        return all(feed in self.files for feed in apart)

    def sheet(self, match: str | None = None) -> Sheet:
        return Sheet(match or self.match, self.place)

    def need(self, feed: Feed) -> SourceFile:
        if len(files := self.files.get(feed, [])) > 1 and feed.scope == "match":
            cause = f"its {feed.title} could be {files[0].place} or {files[1].place}"
            raise refusal(self.place, f"{cause}. Put the match's id in both files' names")
        if files:
            return files[0]
        raise refusal(
            self.place,
            f"{self.reader.feed.title} need the {feed.title} of the same match. Give that file "
            "too, with the match's id in both names or in a folder for that match",
        )

    def record(self, feed: Feed, *, optional: bool = False) -> Record:
        """A companion's content, which is empty if it is `optional` and wasn't found."""
        is_absent = optional and feed not in self.files
        return Record(None, self.place) if is_absent else read_record(self.need(feed))

    def lookup[V](self, feed: Feed, parse: Callable[[Record], dict[str, V]]) -> dict[str, V]:
        """What `parse` finds by id in files that serve many matches. Each is parsed once."""
        if feed not in self.parsed:
            parts = (parse(read_record(file)) for file in self.files.get(feed, ()))
            self.parsed[feed] = {key: part[key] for part in parts for key in part}
        return self.parsed[feed]

    def events(self, path: str = "", id_path: str = "id") -> list[Record]:
        """The log of a provider whose files hold one match each."""
        first, *others = by_match(read_record(self.file).entries(path, id_path), "").values()
        if others:
            raise refusal(self.place, "it holds several matches. Save a file for each")
        return first


def by_match(events: list[Record], unstated: str) -> dict[str, list[Record]]:
    """If they name several matches, each event must name its own."""
    found: dict[str | None, list[Record]] = {}
    for event in events:
        found.setdefault(event.text(_MATCH), []).append(event)
    if len(stated := [match for match in found if match]) > 1:
        for event in found.get(None, ()):
            event.need("matchId")
        return {match: found[match] for match in stated}
    return {next(iter(stated), unstated): events}


class Standing(NamedTuple):
    """`place` is x + iy in metres, with the passer's team attacking towards +x."""

    role: str
    place: complex
    position: str | None = None
    player_id: str | None = None
    visible: bool = True


class FramedPass(NamedTuple):
    """`outcome` is the kick table's, if it is known. The ids are among those of the `players`.

    `ball` is its place, if the frame has one apart from the event's.
    """

    players: list[Standing]
    outcome: str | None
    target_id: str | None = None
    receiver_id: str | None = None
    ball: complex | None = None


class FreezeFrames(NamedTuple):
    """A match's event table, and its `passes` by their `event`.

    `people` are by id. If there are none, the frames hold only those in the camera's view, unnamed.
    """

    events: pd.DataFrame
    passes: dict[str, FramedPass]
    people: Mapping[str, Person] | None
    pitch: Pitch
