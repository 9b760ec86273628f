"""What every provider's reader fills in, and the steps from there to the event table."""

import re
from collections.abc import Container, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import lru_cache
from math import copysign, nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from bayesfoot.data.clean.direction import event_votes, shown_directions
from bayesfoot.data.events import columns
from bayesfoot.data.events.columns import AIMED_PASSES, PASSES, SHEET, TYPES, Pitch, turned
from bayesfoot.data.notices import refusal
from bayesfoot.data.providers.records import NOWHERE

type Meaning = tuple[str | None, bool | None]  # an event's type, and its success

PERIODS = {str(period): period for period in columns.KICK_OFF_MINUTES}
_POSITIONS = {  # the first that fits: an abbreviation, or a word in a name such as "Left Wing Back"
    "goalkeeper": "^GK?$|KEEPER",
    "midfielder": "^[LRC]?[DCA]?M[LRF]?$|^[LR]W$|MIDFIELD|WING(ER)?$",
    "defender": "^[LRM]?[CWF]?B[LR]?$|^D$|BACK|DEFEN",
    "forward": "^[LRC]?W?F$|^A$|^S[ST]$|FORWARD|STRIKER|ATTACK",
}
# The types that keep each detail, so that a reader may fill them in for any event.
_DETAILS = {
    "start": TYPES - SHEET,
    "end": PASSES,
    "recipient": PASSES | {"substitution"},
    "kind": AIMED_PASSES,
    "card": {"card"},
    **{name: {"shot"} for name in ("body_part", "set_piece", "xg")},
}
# Metres from the centre spot to the circle, the arc, the box, the spot, the goal area and the goal
# line, and to the post, the goal area, the box and the touchline. The last is a pitch further on.
_ALONG = np.array([0, 9.15, 32.35, 36, 41.5, 47, 52.5, 157.5])
_ACROSS = np.array([0, 3.66, 9.16, 20.16, 34, 102])
_TEXT = pa.large_string()


class Person(NamedTuple):
    """Without an `id`, it is any of the team's unnamed players."""

    id: str | None = None
    team: str | None = None
    name: str | None = None
    shirt: int | None = None
    position: str | None = None


class Row(NamedTuple):
    """An event in the terms of docs/tables.md, with teams and players by id, and places as x + iy.

    One with no `type` is left out, though it may state a `position` that holds from then on. The
    type `player_on` only undoes a `player_off`.
    """

    event: str = ""
    period: int = 0
    time: float = 0.0
    type: str | None = None
    team: str | None = None
    player: str | None = None
    success: bool | None = None
    goal: bool = False
    start: complex = NOWHERE
    end: complex = NOWHERE
    recipient: str | None = None
    kind: str | None = None
    card: str | None = None
    position: str | None = None
    body_part: str | None = None
    set_piece: str | None = None
    xg: float = nan

    def implied(self, event_type: str, **changes: Any) -> "Row":
        """Another event at the same moment and place, which is logged as a detail of this one."""
        row = Row(f"{event_type}-{self.event}", self.period, self.time, event_type, self.team)
        row = row._replace(player=self.player, start=self.start, position=self.position)
        return row._replace(**changes)

    def offside(self) -> "Row":
        """The whistle that follows a pass to a player who is offside."""
        return self.implied("offside", player=None, position=None, start=NOWHERE)


_NUMBERS = {
    "period": int,
    "time": float,
    "goal": bool,
    "start": complex,
    "end": complex,
    "xg": float,
}
_ROW = np.dtype([(name, _NUMBERS.get(name, object)) for name in Row._fields])


def as_array(rows: Iterable[Row]) -> np.ndarray:
    """The rows as a structured array, whose fields are columns."""
    return np.array(list(rows), _ROW)


@dataclass
class Sheet:
    """What is known of a match besides its play. `place` is what a message calls its source.

    Teams and players are kept by id, and what is said of one first is kept. `aliases` has the
    other ids or names by which the same files may call them.
    """

    match: str
    place: str
    home: str | None = None
    date: str | None = None
    pitch: Pitch | None = None
    teams: dict[str, str | None] = field(default_factory=dict)
    players: dict[str, Person] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)

    def add_team(self, key: str | None, name: str | None = None) -> str | None:
        """Return its id, for which a name stands in."""
        if key := self._id(key, name):
            self.teams[key] = self.teams.get(key) or name
        return key

    def add_player(
        self,
        key: str | None,
        name: str | None = None,
        shirt: object = None,
        role: str | None = None,
        team: str | None = None,
    ) -> str | None:
        """Return the id. Without one, a player goes by a team's shirt, as `home_9`, or by name."""
        if key in self.players and self.players[key].name and not (shirt or role or team):
            return key
        number = small_number(shirt)
        if not key and team and number is not None:
            key = f"{'home' if team == self.home else 'away'}_{number}"
        if key := self._id(key, name):
            told = (key, team, name or None, number, position_of(role))
            known = zip(self.players.get(key, told), told, strict=True)
            self.players[key] = Person._make([new if old is None else old for old, new in known])
        return key

    def _id(self, key: str | None, name: str | None) -> str | None:
        if key:
            self.aliases.setdefault(name or key, key)
            self.aliases[key] = key  # even if it is somebody else's name
        return key or name or None

    def opponent(self, team: str | None) -> str | None:
        return next((other for other in self.teams if other != team), None)

    def rows(self, rows: Iterable[Row]) -> np.ndarray:
        """The rows that stand, each with the position last stated for its player.

        A substitute of no known position takes over the other's. A player who goes off hasn't
        left for good if that player then returns, or is replaced.
        """
        now = {key: person.position for key, person in self.players.items()}
        kept, positions, off = list[Row](), [], {}
        for row in rows:
            if row.player and row.position:
                now[row.player] = row.position
            if row.type == "substitution" and row.recipient and not now.get(row.recipient):
                now[row.recipient] = now.get(row.player or "")
            if row.type == "player_off":
                off[row.player] = len(kept)
            elif row.type in ("player_on", "substitution") and row.player in off:
                kept[off.pop(row.player)] = Row()
            kept.append(row)
            positions.append(now.get(row.player or ""))
        (array := as_array(kept))["position"] = positions
        return array[[row.type in TYPES for row in kept]]

    def table(self, rows: Iterable[Row]) -> pd.DataFrame:
        """The event table of these rows, with their times in milliseconds."""
        array = self.rows(rows)
        array["time"] = array["time"].round(3)
        return self.table_of(array)

    def table_of(self, rows: np.ndarray) -> pd.DataFrame:
        """From an array of rows. Each column is made once, which is what makes a season quick."""
        if not len(rows):
            raise refusal(self.place, "the file holds no events")
        for event in rows["event"][np.isnan(rows["time"])]:
            raise refusal(f"{self.place}, event {event}", "it has no time")
        codes, types = pd.factorize(rows["type"])
        for name, wanted in _DETAILS.items():
            is_other = np.array([one not in wanted for one in types])
            rows[name][is_other[codes]] = Row._field_defaults[name]
        given: dict[str, Any] = {name: rows[name] for name in Row._fields}
        for prefix, place in (("", rows["start"].round(2)), ("end_", rows["end"].round(2))):
            given |= {f"{prefix}x": place.real, f"{prefix}y": place.imag}
        for role in ("team", "player", "recipient"):
            given |= self._named(rows[role], role)
        day: Any = np.datetime64("NaT", "s")
        with suppress(ValueError):
            day = np.datetime64(datetime.fromisoformat((self.date or "")[:10]), "s")
        for name, text in (("match", self.match), ("home_id", self.home), ("home", None)):
            given[name] = pa.repeat(pa.scalar(text, _TEXT), len(rows))
        given["position"] = pa.array(rows["position"], _TEXT).fill_null(given["player_position"])
        given |= {"shirt": given["player_shirt"], "provider_xg": rows["xg"]}
        given["date"], given["score_known"] = np.full(len(rows), day), np.ones(len(rows))
        made = {name: _column(given[name], dtype) for name, dtype in columns.COLUMN_TYPES.items()}
        return pd.DataFrame(made, copy=False)

    def _named(self, ids: np.ndarray, role: str) -> dict[str, pa.Array]:
        """What the sheet says of each of these ids. Each is looked up once."""
        coded = pa.array(ids, _TEXT).dictionary_encode()
        keys = [self.aliases.get(key, key) for key in coded.dictionary.to_pylist()]
        people = [self.players.get(key, Person()) for key in keys]
        names = map(self.teams.get, keys) if role == "team" else (one.name for one in people)
        found = {
            f"{role}_id": pa.array(keys, _TEXT),
            role: pa.array(list(names), _TEXT),
            f"{role}_position": pa.array([one.position for one in people], _TEXT),
            f"{role}_shirt": pa.array([one.shirt for one in people], pa.int64()),
        }
        return {name: values.take(coded.indices) for name, values in found.items()}


_WITH_BLANKS: dict[str, tuple[Any, pa.DataType]] = {
    "str": (pd.StringDtype(na_value=np.nan), _TEXT),
    "boolean": (pd.BooleanDtype(), pa.bool_()),
    "Int64": (pd.Int64Dtype(), pa.int64()),
}


def _column(values: Any, dtype: str) -> Any:
    if dtype not in _WITH_BLANKS:
        return np.array(values, dtype)
    ours, arrows = _WITH_BLANKS[dtype]
    return ours.__from_arrow__(values if isinstance(values, pa.Array) else pa.array(values, arrows))


@lru_cache(maxsize=1024)
def position_of(role: str | None) -> str | None:
    """From English words or their usual abbreviations. Wingers are midfielders."""
    code = (role or "").strip().upper().rstrip("35")  # Wyscout's `LCB3` is in a back three
    return next((name for name, codes in _POSITIONS.items() if re.search(codes, code)), None)


def body_part_of(word: str | None) -> str | None:
    """Some providers don't tell the head from the body, so nor do we."""
    return ("foot" if re.search("(?i)foot|leg", word) else "head") if word else None


def direct_kick_of(words: str) -> str | None:
    """From a provider's words, such as `Penalty` or `DIRECT_FREE_KICK`."""
    found = re.search("(?i)(penalty)|free.?kick", words)
    return found and ("penalty" if found[1] else "free_kick")


def small_number(value: object) -> int | None:
    """A shirt, a minute or a place in a formation, if it is one. A stranger's shirt may be −1."""
    text = str(value).strip().removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 4 else None


def first_of[V](meanings: Mapping[Any, V], marks: Container[Any]) -> V | None:
    """Of the meanings of an event's tags or qualifiers, the one that is listed first."""
    return next((meaning for mark, meaning in meanings.items() if mark in marks), None)


def stretched(place: Any, along: float, across: float) -> Any:
    return place.real * along + 1j * (place.imag * across)


def by_markings(place: complex, along: np.ndarray, across: np.ndarray) -> complex:
    """Metres, for a place measured from the centre spot on a scale that isn't even.

    `along` and `across` are where that scale has the markings of `_ALONG` and `_ACROSS`. Places
    between them are interpolated, so that what was in the box stays in the box.
    """
    if place != place:
        return NOWHERE
    x, y = np.interp(abs(place.real), along, _ALONG), np.interp(abs(place.imag), across, _ACROSS)
    return complex(copysign(x, place.real), copysign(y, place.imag))


def from_fractions(place: Any, pitch: Pitch) -> Any:
    """Metres, from fractions of the pitch that run from its top left corner."""
    return stretched(place - (0.5 + 0.5j), pitch[0], -pitch[1])


def facing_forward(events: pd.DataFrame, rightwards: Mapping[int, str | None]) -> pd.DataFrame:
    """Places as on the day, turned so that each team attacks towards +x.

    `rightwards` is the team said to attack that way in each period, for where play doesn't show it.
    """
    teams, said = events["team_id"], events["period"].map(rightwards)
    side = np.where(pd.factorize(teams)[0] == 0, 1, -1)
    shown = side * shown_directions(events.assign(team=""), side * event_votes(events), agreed=0.5)
    stated = np.where(said.isna(), nan, np.where(said == teams, 1, -1))
    return turned(events, np.where(teams.isna(), nan, np.where(shown.isin([1, -1]), shown, stated)))


def changing_ends(first: str | None, sheet: Sheet) -> dict[int, str | None]:
    """`rightwards`, if the team `first` starts that way."""
    return {n: first if n % 2 else sheet.opponent(first) for n in PERIODS.values() if first}


def with_own_goals_turned(events: pd.DataFrame) -> pd.DataFrame:
    """An own goal may be placed where the other team would have scored it."""
    return turned(events, np.where((events["type"] == "own_goal") & (events["x"] > 0), -1, 1))
