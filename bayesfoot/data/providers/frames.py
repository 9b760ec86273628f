"""What the readers of providers' raw frames share: the frames of a file, and a match from them."""

import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from math import nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data import limits
from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.records import Id, parse_json, record
from bayesfoot.data.providers.rows import position_of, small_number
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tracking.assembly import PLAYER_TYPES, Sightings, assemble, pitch_or_usual
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError

type Place = list[float | None] | None


class Tracked(NamedTuple):
    """A row of `Tracking.players`. Without an `id`, it is any of the team's unnamed players."""

    id: str | None
    team: str
    name: str | None = None
    shirt: int | None = None
    position: str | None = None


class Squad:
    """A team's players by id and by shirt. One who isn't listed plays as `home_9`, or unnamed."""

    def __init__(self, side: str, team: str) -> None:
        self.prefix, self.team = f"{side}_", team
        self._by_id: dict[str, Tracked] = {}
        self._by_shirt: dict[int | None, Tracked] = {}
        self.player = cache(self._player)  # it is asked for in every frame

    def add(
        self, ids: Iterable[Id | None], name: str | None, shirt: Id | None, role: str | None
    ) -> Tracked:
        """The player goes by the first of the `ids` that is stated."""
        keys, number = [str(key) for key in ids if key], small_number(shirt)
        known_as = keys[0] if keys else None if number is None else f"{self.prefix}{number}"
        person = Tracked(known_as, self.team, name or None, number, position_of(role))
        self._by_id.update(dict.fromkeys(keys, person))
        if number is not None:
            self._by_shirt[number] = person
        return person

    def _player(self, shirt: Id | None, key: Id | None = None) -> Tracked:
        listed = self._by_id.get(str(key)) or self._by_shirt.get(small_number(shirt))
        return listed or self.add([key], None, shirt, None)


def squads(home: str | None, away: str | None) -> tuple[Squad, Squad]:
    if not home or not away or home == away:
        home, away = "home", "away"
    return Squad("home", home), Squad("away", away)


def text_of(file: SourceFile) -> str:
    return file.text(limits.FRAMES_MEGABYTES)


def numbered_lines(text: str) -> Iterator[tuple[int, str]]:
    """Those that aren't blank, one at a time: a match's may fill a gigabyte."""
    lines = (line[0].strip() for line in re.finditer(r".*\n?", text))
    return ((number, line) for number, line in enumerate(lines, start=1) if line)


def for_each_line(file: SourceFile, text: str, add: Callable[[str], None]) -> None:
    """Give each line to `add`, which splits it into a frame."""
    for number, line in numbered_lines(text):
        try:
            add(line)
        except (ValueError, LookupError, TypeError) as error:
            cause = "this is cut short, or isn't one of the provider's frames"
            raise refusal(f"{file.place}, line {number}", cause) from error


def json_frames[T](file: SourceFile, shape: type[T]) -> Iterator[T]:
    """From a list of frames, or a frame a line."""
    text = text_of(file)
    if re.match(r"\s*\[", text):
        for number, raw in enumerate(parse_json(file.place, text), start=1):
            yield record(raw, shape, f"{file.place}, frame number {number}")
    else:
        for number, line in numbered_lines(text):
            place = f"{file.place}, line {number}"
            yield record(parse_json(place, line), shape, place)


class Frames:
    """A match, gathered frame by frame in any order. Of a repeated frame, the last is kept.

    `positions` is for a provider whose frames, and not its line-ups, say who keeps goal.
    """

    def __init__(self) -> None:
        self.positions: dict[Tracked, str] = {}
        self._frames: list[tuple[float | None, ...]] = []
        self._people: dict[Tracked, int] = {}
        self._sightings = array("f")

    def begin(
        self, period: int, time: float, ball: Sequence[float | None] | None, in_play: bool = True
    ) -> None:
        self._frames.append((period, time, in_play, *(*(ball or ()), nan, nan, nan)[:3]))

    def see(
        self, person: Tracked, place: Sequence[float | None] | None, visible: bool = True
    ) -> None:
        """A player in the frame that was begun last."""
        if place and len(place) > 1 and (x := place[0]) is not None and (y := place[1]) is not None:
            who = self._people.setdefault(person, len(self._people))
            self._sightings.extend((len(self._frames) - 1, who, x, y, visible))

    def tracking(self, match: str, source: str, pitch: Pitch | None, unit: float = 1.0) -> Tracking:
        """`unit` is the metres in one unit of the places."""
        if not self._frames:
            raise InputError(f"{source}: no frame lies within the periods of the match.")
        frames = np.array(self._frames, float)
        if not np.isfinite(frames[:, 1]).all():
            raise InputError(f"{source}: a frame's time isn't a number.")
        # Complex numbers sort by their real part, then by their imaginary one.
        _, from_end = np.unique(
            (frames[:, 0] + 1j * frames[:, 1].round(4))[::-1], return_index=True
        )
        kept = len(frames) - 1 - from_end
        numbers = np.full(len(frames), -1)
        numbers[kept] = np.arange(len(kept))
        period, time, in_play = frames[kept, 0].astype(int), frames[kept, 1], frames[kept, 2] > 0
        ball, seen = frames[kept, 3:] * unit, self._seen(numbers, unit)
        pitch = pitch_or_usual(source, pitch)
        return assemble(match, source, period, time.round(6), ball, in_play, seen, pitch)

    def _seen(self, numbers: np.ndarray, unit: float) -> Sightings:
        rows = np.frombuffer(self._sightings, np.float32).reshape(-1, 5)
        rows = rows[numbers[rows[:, 0].astype(int)] >= 0]
        frame, who = numbers[rows[:, 0].astype(int)], rows[:, 1].astype(int)
        people = dict(self._people)
        listed = list(people)
        # A tracker may give one shirt to two players. The second is still somebody.
        again = pd.Index(frame * len(listed) + who).duplicated()
        for row in np.flatnonzero(again):
            same_frame = rows[max(0, row - limits.PLAYERS_PER_PASS) : row]
            if listed[who[row]].id and not (same_frame == rows[row]).all(axis=1).any():
                who[row] = people.setdefault(Tracked(None, listed[who[row]].team), len(people))
        players = pd.DataFrame(list(people), columns=list(PLAYER_TYPES))
        players["position"] = [self.positions.get(one, one.position) for one in people]
        return Sightings(players, frame, who, rows[:, 2] * unit, rows[:, 3] * unit, rows[:, 4] > 0)
