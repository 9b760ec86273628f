"""How a provider's module declares its files, and what its readers are handed and give back."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import pandas as pd

from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.rows import Person, Sheet
from bayesfoot.data.sources import SourceFile
from bayesfoot.errors import InputError

type Subject = Literal["events", "tracking", "freeze frames"]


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


@dataclass(frozen=True)
class Recognised:
    """A file of a feed, with the ids that it states, or one that would be but for what it lacks.

    One that couldn't be read far enough to tell has the `error`.
    """

    file: SourceFile
    feed: Feed
    match: str | None = None
    teams: frozenset[str] = frozenset()
    lacks: tuple[str, ...] = ()
    error: InputError | None = None


@dataclass(frozen=True)
class SeasonFiles:
    """The files that serve many matches, such as a list of players. Each is parsed once."""

    files: Mapping[Feed, list[SourceFile]]
    _parsed: dict[Any, dict[Any, Any]] = field(default_factory=dict, compare=False, repr=False)

    def lookup[K, V](self, feed: Feed, parse: Callable[[SourceFile], Mapping[K, V]]) -> dict[K, V]:
        """What `parse`, a function of a module, finds in all the feed's files."""
        if (feed, parse) not in self._parsed:
            parts = map(parse, self.files.get(feed, ()))
            self._parsed[feed, parse] = {key: part[key] for part in parts for key in part}
        return self._parsed[feed, parse]


@dataclass(frozen=True)
class Delivery:
    """A file of events or frames, with its companions. It can be pickled.

    `match` is the id that one of them states, or else one from the file's name. `doubts` has, for
    a companion that can't be told from another match's, the cause to give.
    """

    match: str
    provider: str
    reader: "Reader"
    files: Mapping[Feed, list[SourceFile]]
    season: SeasonFiles
    doubts: Mapping[Feed, str]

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
        return all(feed in self.files or feed in self.doubts for feed in apart)

    def get(self, feed: Feed) -> SourceFile | None:
        if feed in self.doubts:
            raise refusal(self.place, self.doubts[feed])
        return next(iter(self.files.get(feed, ())), None)

    def need(self, feed: Feed) -> SourceFile:
        if file := self.get(feed):
            return file
        raise InputError(
            f"{self.place}: {self.reader.feed.title} need the {feed.title} of the same match. Give "
            "that file too, with the match's id in both names or in a folder for that match."
        )


@dataclass(frozen=True)
class Reader:
    """How a file of `feed` is read.

    For events, `read(delivery)` gives the event table. For tracking, `read(delivery, pitch)` gives
    the `Tracking`, where `pitch` is the size that the user gave, if any. For freeze frames,
    `read(delivery)` gives `FreezeFrames`.
    """

    feed: Feed
    read: Callable[..., Any]
    companions: tuple[Feed, ...] = ()


class KloppyEvents(NamedTuple):
    """A dataset of events, with what its metadata says of the match."""

    dataset: Any
    sheet: Sheet
    pitch: Pitch
    place: str


@dataclass(frozen=True)
class Provider:
    """`name` is what a user types. `unused` are files that it delivers and we know, but don't read.

    `from_dataset` reads the raw events of kloppy's dataset of the provider of that name, so that
    a dataset means what its files do.
    """

    name: str
    events: tuple[Reader, ...] = ()
    tracking: tuple[Reader, ...] = ()
    freeze_frames: tuple[Reader, ...] = ()
    unused: tuple[Feed, ...] = ()
    from_dataset: Callable[[KloppyEvents], pd.DataFrame] | None = None

    def readers(self, subject: Subject) -> tuple[Reader, ...]:
        return getattr(self, subject.replace(" ", "_"))


def feeds_of(readers: Iterable[Reader]) -> list[Feed]:
    return [feed for reader in readers for feed in (reader.feed, *reader.companions)]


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
