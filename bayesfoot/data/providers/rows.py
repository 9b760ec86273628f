"""What a provider's reader builds its event table from: a match sheet, and rows."""

import re
from collections.abc import Container, Iterable, Mapping
from functools import lru_cache
from math import nan
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from bayesfoot.data.clean.direction import event_votes, shown_directions
from bayesfoot.data.events.columns import (
    COLUMN_TYPES,
    DIRECT_KICKS,
    KICK_OFF_MINUTES,
    PLACES,
    turned,
)
from bayesfoot.data.notices import refusal
from bayesfoot.data.tables.columns import letters

_POSITIONS = {  # the first that fits: an abbreviation, or a word in a name such as "Left Wing Back"
    "goalkeeper": "^GK?$|KEEPER",
    "midfielder": "^[LRC]?[DCA]?M[LRF]?$|^[LR]W$|MIDFIELD|WING(ER)?$",
    "defender": "^[LRM]?[CWF]?B[LR]?$|^D$|BACK|DEFEN",
    "forward": "^[LRC]?W?F$|^A$|^S[ST]$|FORWARD|STRIKER|ATTACK",
}


_TEXT = pa.large_string()
_WITH_BLANKS: dict[str, tuple[Any, pa.DataType]] = {
    "str": (pd.StringDtype(na_value=np.nan), _TEXT),
    "boolean": (pd.BooleanDtype(), pa.bool_()),
    "Int64": (pd.Int64Dtype(), pa.int64()),
}
_KEYS = ("team_id", "player_id", "recipient_id", "position")


class Person(NamedTuple):
    name: str | None = None
    shirt: int | None = None
    position: str | None = None


class Sheet(NamedTuple):
    """What is known of a match besides its events. Names are by id, and `date` is ISO 8601."""

    match: str
    teams: dict[str, str]
    players: dict[str, Person]
    home_id: str | None = None
    date: str | None = None


@lru_cache(maxsize=1024)
def position_of(role: str | None) -> str | None:
    """From English words or their usual abbreviations. Wingers are midfielders."""
    code = (role or "").strip().upper().rstrip("35")  # Wyscout's `LCB3` is in a back three
    return next((name for name, codes in _POSITIONS.items() if re.search(codes, code)), None)


def full_name(*parts: str | None) -> str | None:
    return " ".join(filter(None, parts)) or None


def small_number(value: object) -> int | None:
    """A shirt or a place in a formation, if it is one. An unidentified player's may be −1."""
    text = str(value).strip().removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 4 else None


def merged(first: Mapping[str, Person], second: Mapping[str, Person]) -> dict[str, Person]:
    """What `first` says of each player, and what `second` adds."""

    def both(key: str) -> Person:
        pairs = zip(first.get(key, Person()), second.get(key, Person()), strict=True)
        return Person._make(theirs if ours is None else ours for ours, theirs in pairs)

    return {key: both(key) for key in {**first, **second}}


class Row(NamedTuple):
    """An event in the table's terms, as docs/tables.md has them. One with no `type` is left out."""

    event: str
    period: int
    time: float
    type: str | None
    team_id: str | None
    player_id: str | None = None
    success: bool | None = None
    goal: bool = False
    x: float = nan
    y: float = nan
    end_x: float = nan
    end_y: float = nan
    recipient_id: str | None = None
    kind: str | None = None
    card: str | None = None
    position: str | None = None  # where the player is now, if that isn't what the sheet says
    body_part: str | None = None
    set_piece: str | None = None
    provider_xg: float = nan

    def implied(self, event_type: str, **changes: Any) -> "Row":
        """Another event at the same moment and place, which is logged as a detail of this one."""
        row = Row(f"{event_type}-{self.event}", self.period, self.time, event_type, self.team_id)
        row = row._replace(x=self.x, y=self.y, position=self.position, player_id=self.player_id)
        return row._replace(**changes)

    def shot(self, body_part: str | None, set_piece: str | None, xg: float | None = None) -> "Row":
        """As a shot, from the provider's own words, such as `Left Foot` and `FREE_KICK`."""
        return self._replace(
            type="shot",
            body_part=body_part_of(body_part),
            set_piece=direct_kick_of(set_piece),
            provider_xg=nan if xg is None else xg,
        )

    def offside(self) -> "Row":
        """The whistle that follows a pass to a player who is offside."""
        return self.implied("offside", player_id=None, position=None, x=nan, y=nan)


def event_table(
    rows: Iterable[Row], sheet: Sheet, place: str, *, exact: bool = False
) -> pd.DataFrame:
    """Times are rounded to milliseconds, unless they are to stay `exact`.

    Each column is made once, in its final type, which is what makes a season quick.
    """
    if not (rows := [row for row in _without_returns(list(rows)) if row.type]):
        raise refusal(place, "the file holds no events")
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
        "score_known": np.ones(len(rows), bool),
        "home": pa.nulls(len(rows), _TEXT),
        "date": np.full(len(rows), day.to_datetime64()),
        "team": _looked_up(given["team_id"], sheet.teams, _TEXT),
        "player": _looked_up(players, names, _TEXT),
        "shirt": _looked_up(players, shirts, pa.int64()),
        "position": given["position"].fill_null(_looked_up(players, roles, _TEXT)),
        "recipient": _looked_up(given["recipient_id"], names, _TEXT),
    }
    for name in PLACES:
        given[name] = np.array(given[name], float).round(2)
    given["time"] = given["time"] if exact else np.round(given["time"], 3)
    columns = {name: _column(given[name], dtype) for name, dtype in COLUMN_TYPES.items()}
    return pd.DataFrame(columns, copy=False)


def _without_returns(rows: list[Row]) -> list[Row]:
    """A `player_off` stands unless the player is then replaced, or is back in a row of no type."""
    for off in [row for row in rows if row.type == "player_off"]:
        later = rows[rows.index(off) :]
        if any(r.player_id == off.player_id and r.type in (None, "substitution") for r in later):
            rows.remove(off)
    return rows


def body_part_of(word: str | None) -> str | None:
    """Some providers don't tell the head from the body, so nor do we."""
    if not word:
        return None
    return "foot" if re.search("foot|leg", word, re.IGNORECASE) else "head"


def direct_kick_of(word: str | None) -> str | None:
    plain = letters(word or "")
    return next((kick for kick in DIRECT_KICKS if letters(kick) in plain), None)


def _looked_up(ids: pa.Array, values: Mapping[str, Any], kind: pa.DataType) -> pa.Array:
    coded = ids.dictionary_encode()
    found = [values.get(key) for key in coded.dictionary.to_pylist()]
    return pa.array(found, kind).take(coded.indices)


def _column(values: Any, dtype: str) -> Any:
    if dtype not in _WITH_BLANKS:
        return np.asarray(values, dtype)
    ours, arrows = _WITH_BLANKS[dtype]
    return ours.__from_arrow__(values if isinstance(values, pa.Array) else pa.array(values, arrows))


def attacking_direction(events: pd.DataFrame, stated: ArrayLike) -> np.ndarray:
    """For one match's places as on the day: +1 for an event whose team attacks towards +x, or −1.

    The play shows which way the teams face in each period. Where it doesn't, `stated` holds.
    """
    side = np.where(pd.factorize(events["team_id"])[0] == 0, 1, -1)
    shown = side * shown_directions(events.assign(team=""), side * event_votes(events), agreed=0.5)
    return np.where(shown.fillna(0) == 0, stated, shown)


def facing_forward(events: pd.DataFrame, rightwards: Mapping[int, str]) -> pd.DataFrame:
    """Places as on the day, turned so that each team attacks towards +x.

    `rightwards` is the team said to attack that way in each period, for where play doesn't show it.
    """
    teams, said = events["team_id"], events["period"].map(rightwards)
    stated = np.where(said.isna(), nan, np.where(said == teams, 1, -1))
    return turned(events, np.where(teams.isna(), nan, attacking_direction(events, stated)))


def changing_ends(first: str | None, teams: Iterable[str]) -> dict[int, str]:
    """`rightwards`, if the team `first` starts that way."""
    other = next((team for team in teams if team != first), "")
    return {period: first if period % 2 else other for period in KICK_OFF_MINUTES if first}


def first_of[K](meanings: Mapping[K, str | None], marks: Container[K]) -> str | None:
    """Of the meanings of an event's tags or qualifiers, the one that is listed first."""
    return next((meaning for mark, meaning in meanings.items() if mark in marks), None)


def with_own_goals_turned(events: pd.DataFrame) -> pd.DataFrame:
    """An own goal may be placed where the other team would have scored it."""
    return turned(events, np.where((events["type"] == "own_goal") & (events["x"] > 0), -1, 1))
