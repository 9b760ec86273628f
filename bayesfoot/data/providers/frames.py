"""What the readers of providers' raw frames share: the frames of a file, and a match from them.

A match has millions of places, so these readers take them from plain lists and dictionaries, within
a block that puts any fault in our words.
"""

import re
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data import limits
from bayesfoot.data.events.columns import Pitch
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.records import Record, parse_json
from bayesfoot.data.providers.rows import Person, Sheet, position_of, small_number
from bayesfoot.data.sources import SourceFile
from bayesfoot.data.tracking.assembly import Sightings, assemble, pitch_or_usual
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError


@contextmanager
def each_frame(place: str, unit: str, frames: Iterable[Any]) -> Iterator[Iterator[Any]]:
    """The frames that aren't blank. A fault within the block is put down to the one last taken."""
    where = place

    def numbered() -> Iterator[Any]:
        nonlocal where
        for number, frame in enumerate(frames, start=1):
            where = f"{place}, {unit} {number}"
            if frame != "":
                yield frame

    try:
        yield numbered()
    except InputError:
        raise
    except KeyError as error:
        raise refusal(where, f"`{error.args[0]}` is missing") from error
    except (ValueError, LookupError, TypeError, AttributeError, OverflowError) as error:
        cause = f"this is cut short, or isn't one of the provider's frames ({str(error)[:80]})"
        raise refusal(where, cause) from error


def lines_of(file: SourceFile, *, as_json: bool = False, wrapper: str = "") -> Any:
    """`each_frame` of a file's lines, one at a time. JSON may instead be one list of them."""
    text = file.text(limits.FRAMES_MEGABYTES)
    if wrapper or (as_json and re.match(r"\s*\[", text)):
        listed = parse_json(file.place, text)
        frames = Record(listed, file.place).need(wrapper)[wrapper].value
        return each_frame(file.place, "frame number", frames)
    lines: Iterator[Any] = (line[0].strip() for line in re.finditer(r".*\n?", text))
    if as_json:
        lines = (s and parse_json(f"{file.place}, line {n}", s) for n, s in enumerate(lines, 1))
    return each_frame(file.place, "line", lines)


def axes(target: Any, names: str = "xyz") -> list[float | None]:
    """The place in a record, or in the first of a list of them."""
    target = (target[0] if target and isinstance(target, list) else target) or {}
    return [target.get(name) for name in names]


class Frames:
    """A match, gathered frame by frame in any order. Of a repeated frame, the last is kept."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet = sheet
        self._frames: list[tuple[float, ...]] = []
        self._labels: dict[tuple[Any, ...], int] = {}
        self._sightings = array("f")

    def begin(
        self, period: int, time: float, ball: Sequence[Any] | None, in_play: bool = True
    ) -> None:
        place = [nan if value is None else float(value) for value in (*(ball or ()), nan, nan, nan)]
        self._frames.append((int(period), float(time), in_play, *place[:3]))

    def see(
        self,
        place: Sequence[Any] | None,
        team: str | None,
        key: object = None,
        shirt: object = None,
        role: str | None = None,
        visible: bool = True,
    ) -> None:
        """Somebody in the frame that was begun last, who is no player if of no `team`."""
        if team and place and len(place) > 1 and place[0] is not None and place[1] is not None:
            who = self._labels.setdefault((team, key, shirt, role), len(self._labels))
            seen = (len(self._frames) - 1, who, float(place[0]), float(place[1]), visible)
            self._sightings.extend(seen)

    def tracking(self, pitch: Pitch | None, unit: float = 1.0) -> Tracking:
        """`pitch` serves if the sheet has none. `unit` is the metres in one unit of the places."""
        match, source = self.sheet.match, self.sheet.place
        if not self._frames:
            raise refusal(source, "no frame lies within the periods of the match")
        frames = np.array(self._frames)
        if not np.isfinite(frames[:, 1]).all():
            raise refusal(source, "a frame's time isn't a number")
        # Complex numbers sort by their real part, then by their imaginary one.
        moments = frames[:, 0] + 1j * frames[:, 1].round(4)
        kept = len(frames) - 1 - np.unique(moments[::-1], return_index=True)[1]
        numbers = np.full(len(frames), -1)
        numbers[kept] = np.arange(len(kept))
        period, time, in_play = frames[kept, 0].astype(int), frames[kept, 1], frames[kept, 2] > 0
        ball, seen = frames[kept, 3:] * unit, self._seen(numbers, unit)
        pitch = pitch_or_usual(source, self.sheet.pitch or pitch)
        return assemble(match, source, period, time.round(6), ball, in_play, seen, pitch)

    def _seen(self, numbers: np.ndarray, unit: float) -> Sightings:
        keys = [self._identify(*label) for label in self._labels]
        people: dict[Person, int] = {}
        found = (self.sheet.players[key] if isinstance(key, str) else key for key in keys)
        person = np.array([people.setdefault(one, len(people)) for one in found], int)
        rows = np.frombuffer(self._sightings, np.float32).reshape(-1, 5)
        rows = rows[numbers[rows[:, 0].astype(int)] >= 0]
        frame, who = numbers[rows[:, 0].astype(int)], person[rows[:, 1].astype(int)]
        listed = list(people)
        # A tracker may give one shirt to two players. The second is still somebody.
        for row in np.flatnonzero(pd.Index(frame * len(listed) + who).duplicated()):
            same_frame = rows[max(0, row - limits.PLAYERS_PER_PASS) : row]
            if listed[who[row]].id and not (same_frame == rows[row]).all(axis=1).any():
                who[row] = people.setdefault(Person(team=listed[who[row]].team), len(people))
        players, names = pd.DataFrame(people.keys(), columns=Person._fields), self.sheet.teams
        if len({*names.values()} - {None}) == len(names):  # or else both go by their ids
            players["team"] = players["team"].map(lambda team: names.get(team, team))
        return Sightings(players, frame, who, rows[:, 2] * unit, rows[:, 3] * unit, rows[:, 4] > 0)

    def _identify(self, team: str, key: object, shirt: object, role: str | None) -> str | Person:
        """The player's id on the sheet, by that or by the shirt. Or else an unnamed player."""
        sheet, number = self.sheet, small_number(shirt)
        known = sheet.aliases.get(str(key), str(key)) if key else None
        if known not in sheet.players and number is not None:
            wearers = (p.id for p in sheet.players.values() if (p.team, p.shirt) == (team, number))
            known = next(wearers, known)
        unnamed = Person(team=team, position=position_of(role))
        return sheet.add_player(known, None, shirt, role, team) or unnamed


def home_and_away(sheet: Sheet, home: str | None, away: str | None) -> Sheet:
    """For a provider whose frames have no ids for the teams."""
    sheet.home, sheet.teams = "home", {"home": home or None, "away": away or None}
    return sheet
