"""Choosing matches by date, and taking a team's spells for teams of their own."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import date
from itertools import pairwise
from typing import Any

import pandas as pd

from bayesfoot.data.counts import Counts, of_matches
from bayesfoot.data.tables.dates import read_date
from bayesfoot.errors import InputError, find_team
from bayesfoot.text import counted, printable

type Day = str | date
type Splits = Mapping[str, Day] | Iterable[tuple[str, Day]]

_DAY = r"\d{4}-\d\d-\d\d"
_SPELL = re.compile(rf"(.*) \((?:before {_DAY}|since {_DAY}|{_DAY} to {_DAY})\)", re.DOTALL)


@dataclass(frozen=True)
class Dates:
    """`since` and `until` are both included. A split is a team, and a spell's first day."""

    since: pd.Timestamp | None = None
    until: pd.Timestamp | None = None
    splits: list[tuple[str, pd.Timestamp]] = field(default_factory=list)

    @classmethod
    def of(
        cls, since: Day | None = None, until: Day | None = None, split: Splits | None = None
    ) -> "Dates":
        first, last = (None if day is None else read_date(day) for day in (since, until))
        if first and last and first > last:
            raise InputError(
                f"No match can be both since {first:%F} and until {last:%F}.",
                see=["since", "until"],
            )
        try:
            pairs = [
                (t, d) for t, d in (split.items() if isinstance(split, Mapping) else split or ())
            ]
        except (TypeError, ValueError) as error:
            raise InputError(
                'A split is a team and a date, as in {"Everton": "2017-11-30"}.', see=["split"]
            ) from error
        return cls(first, last, [(str(team), read_date(day)) for team, day in pairs])

    @property
    def _limits(self) -> list[str]:
        days = {"since": self.since, "until": self.until}
        return [f"{word} {day:%F}" for word, day in days.items() if day]

    def rows_of(self, table: pd.DataFrame) -> pd.DataFrame:
        """The rows of the chosen matches, from a table with `match` and `date`."""
        if not self._limits:
            return table
        days = match_days(table)
        is_chosen = days.between(self.since or days.min(), self.until or days.max())
        if not is_chosen.any():
            raise InputError(
                f"No match was played {' and '.join(self._limits)}. "
                f"They run from {days.min():%F} to {days.max():%F}.",
                see=["since", "until"],
            )
        return table[is_chosen].reset_index(drop=True)

    def chosen(self, seen: Any) -> tuple[Any, list[str]]:
        """Counts or transitions of the chosen matches, with the spells as teams; and the labels."""
        matches = set(self.rows_of(seen.sides)["match"])
        seen = of_matches(seen, matches) if isinstance(seen, Counts) else seen.of_matches(matches)
        teams, starts = sorted(set(seen.sides["team"])), dict[str, set[pd.Timestamp]]()
        for team, day in self.splits:
            starts.setdefault(find_team(team, teams), set()).add(day)
        labels = self._limits
        for team, days in sorted(starts.items()):
            seen = _in_spells(seen, team, sorted(days))
            labels.append(f"{team} split at {' and '.join(f'{day:%F}' for day in sorted(days))}")
        return seen, labels


ALL_DATES = Dates()


def match_days(table: pd.DataFrame) -> pd.Series:
    """The `date` column, which every row must have."""
    days = table.reindex(columns=["date"])["date"]
    if days.isna().any():
        undated = table.loc[days.isna(), "match"].unique()
        which = (
            "The matches don't all have dates"
            if days.isna().all()
            else f"There is no date for {counted(len(undated), 'match')}, such as {undated[0]}"
        )
        raise InputError(
            printable(f"{which}. Give the events with fixtures: a table of `match, date, home`."),
            see=["fixtures"],
        )
    return pd.to_datetime(days).dt.normalize()


def without_spell(name: str) -> str:
    return found[1] if (found := _SPELL.fullmatch(name)) else name


def spells_in(teams: Iterable[str]) -> dict[str, list[str]]:
    """The teams that were split, each with its spells, the latest first."""
    spells: dict[str, list[str]] = {}
    for name in sorted(teams, key=lambda t: (re.findall(_DAY, t), "(before" not in t))[::-1]:
        if found := _SPELL.fullmatch(name):
            spells.setdefault(found[1], []).append(name)
    return spells


def find_spells(name: str, teams: list[str]) -> list[str]:
    """The team of that name or, if it was split, its spells."""
    spells = spells_in(teams)
    team = find_team(name, [*spells, *(team for team in teams if team not in spells)])
    return spells.get(team, []) + [team] * (team in teams)


def _in_spells(seen: Any, team: str, starts: list[pd.Timestamp]) -> Any:
    """Counts or transitions, in each of whose tables the team has the name of its spell."""
    played = seen.sides[(seen.sides[["team", "opponent"]] == team).any(axis="columns")]
    days, eve = match_days(played), pd.Timedelta(days=1)
    middles = (f"{start:%F} to {end - eve:%F}" for start, end in pairwise(starts))
    spans = [f"before {starts[0]:%F}", *middles, f"since {starts[-1]:%F}"]
    spell = pd.DatetimeIndex(starts).searchsorted(days, side="right")
    if empty := [span for i, span in enumerate(spans) if i not in spell]:
        raise InputError(
            f"{team} have no match in the spell {empty[0]}. "
            f"Theirs run from {days.min():%F} to {days.max():%F}.",
            see=["split"],
        )
    named = pd.Series([f"{team} ({spans[i]})" for i in spell], played["match"]).groupby("match")
    names, matches = named.first(), seen.sides["match"].to_numpy()

    def renamed(table: pd.DataFrame) -> pd.DataFrame:
        match = table["match"] if "match" in table else matches[table["side"]]
        name = names.reindex(match).set_axis(table.index)
        columns = table.columns.intersection(["team", "opponent"])
        return table.assign(**{c: table[c].mask(table[c] == team, name) for c in columns})

    parts = {one.name: getattr(seen, one.name) for one in fields(seen)}
    return replace(seen, **{k: renamed(t) for k, t in parts.items() if isinstance(t, pd.DataFrame)})
