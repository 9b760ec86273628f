"""What the readers of line-ups share."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd

from bayesfoot.data.providers.common.rows import Person, attacking_direction, turned

if TYPE_CHECKING:
    from bayesfoot.data.tracking.match import Tracking

STAND_IN_SHIRT = 1000  # kloppy wants one for every player


def stated(element: Element | None) -> dict[str, str]:
    """Its attributes, less the empty ones."""
    items = () if element is None else element.items()
    return {name: value.strip() for name, value in items if value.strip()}


def text_at(element: Element, path: str) -> str | None:
    return element.findtext(path, "").strip() or None


def small_number(value: object) -> int | None:
    """A shirt or a place in a formation, if it is one."""
    text = str(value).strip().removesuffix(".0")
    return int(text) if text.isdecimal() and len(text) < 4 else None


def merged(first: Mapping[str, Person], second: Mapping[str, Person]) -> dict[str, Person]:
    """What `first` says of each player, and what `second` adds."""

    def both(key: str) -> Person:
        pairs = zip(first.get(key, Person()), second.get(key, Person()), strict=True)
        return Person._make(theirs if ours is None else ours for ours, theirs in pairs)

    return {key: both(key) for key in {**first, **second}}


def with_squads(tracking: "Tracking", people: Mapping[str, Person]) -> "Tracking":
    """The tracking, with its players as our own reading of the line-ups has them."""
    players = tracking.players
    listed = pd.DataFrame(
        [people.get(key, Person()) for key in players["id"]], players.index, list(Person._fields)
    ).astype(players.dtypes[list(Person._fields)].to_dict())
    shirts = players["shirt"].mask(players["shirt"].isin([STAND_IN_SHIRT]))
    listed["shirt"] = listed["shirt"].fillna(shirts)
    return replace(tracking, players=players.assign(**listed))


def facing_forward(events: pd.DataFrame, rightwards: Mapping[int, str]) -> pd.DataFrame:
    """Places as on the day, turned so that each team attacks towards +x.

    `rightwards` is the team said to attack that way in each period, for where play doesn't show it.
    """
    teams, said = events["team_id"], events["period"].map(rightwards)
    direction = attacking_direction(events)
    told = np.where(said.isna(), np.nan, np.where(said == teams, 1, -1))
    direction = np.where(direction == 0, told, direction)
    return turned(events, np.where(teams.isna(), np.nan, direction))
