"""One name for each team and each player, and a different one for each namesake.

Spellings that differ only in case, accents, spaces or punctuation are one name, unless ids tell
them apart. One name with two ids is two people, who become `Silva (7)` and `Silva (8)`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import SHEET
from bayesfoot.data.notices import listed, tell
from bayesfoot.data.tables.reading import Table
from bayesfoot.text import CLUB_WORD, club_key, spelling_key, words_of

NAMED = ["match", "team", "team_id", "player", "player_id"]


def roster(rows: pd.DataFrame) -> pd.DataFrame:
    """Who appears in each match, with '' for what isn't stated, and in how many `rows`."""
    named = [name for name in NAMED if name in rows]
    people = rows.groupby(named, dropna=False, sort=False).size().reset_index(name="rows")
    people = people.reindex(columns=[*NAMED, "rows"])
    return people.astype(dict.fromkeys(NAMED, "str")).fillna("")


@dataclass(frozen=True, eq=False)
class Names:
    """The rows of a roster that need another name, with their `new_team` and `new_player`."""

    changes: pd.DataFrame

    @classmethod
    def among(cls, rosters: Iterable[pd.DataFrame], *, across_teams: bool = False) -> Self:
        """Namesakes in different teams are told apart only `across_teams`."""
        people = [row for one in rosters for row in one[[*NAMED, "rows"]].to_numpy().tolist()]
        sides = [_Mention(match, "", "", name, key, n) for match, name, key, _, _, n in people]
        teams = _told_apart(_spelt_one_way(sides, "team"))
        mentions = [
            _Mention(match, team, "" if across_teams else team, name, key, n)
            for (match, _, _, name, key, n), team in zip(people, teams, strict=True)
        ]
        called = zip(people, teams, _told_apart(_spelt_one_way(mentions, "player")), strict=True)
        changes = {(*old[:5], *new): None for old, *new in called if new != [old[1], old[3]]}
        return cls(
            pd.DataFrame([*changes], columns=[*NAMED, "new_team", "new_player"], dtype="str")
        )

    def renamed(self, rows: pd.DataFrame) -> pd.DataFrame:
        if self.changes.empty:
            return rows
        found = rows.reindex(columns=NAMED).astype("str").fillna("").merge(self.changes, "left")
        for name in ("team", "player"):
            new = found[f"new_{name}"].set_axis(rows.index).replace("", np.nan).astype("str")
            kind = "category" if rows[name].dtype == "category" else "str"
            rows = rows.assign(**{name: new.fillna(rows[name].astype("str")).astype(kind)})
        return rows

    def put_right(self, table: Table) -> Table:
        return replace(table, rows=self.renamed(table.rows))


class _Mention(NamedTuple):
    """A team or a player in a match. Spellings are compared in a `team`, namesakes in a `scope`."""

    match: str
    team: str
    scope: str
    name: str
    key: str
    rows: int


def _sets[K](pairs: Iterable[tuple[K, str]]) -> dict[K, set[str]]:
    """Each key's distinct values, of those that are stated."""
    found = defaultdict[K, set[str]](set)
    for key, value in pairs:
        found[key].update([value] if value else ())
    return found


def _spelt_one_way(mentions: list[_Mention], subject: str) -> list[_Mention]:
    """Each name as it is most often spelt, unless two of its spellings have different ids."""
    by_id = {(m.match, m.team, m.key): m.name for m in reversed(mentions) if m.key and m.name}
    in_match = _sets((m.match, m.name) for m in mentions if subject == "team")
    # In one match, one id is one team however it is written.
    for at, m in enumerate(mentions):
        if not m.name or len(in_match[m.match]) > 2:
            mentions[at] = m._replace(name=by_id.get((m.match, m.team, m.key), m.name))
    matches, rows = _sets(((m.team, m.name), m.match) for m in mentions), Counter[object]()
    for m in mentions:
        rows[m.team, m.name] += m.rows
    alike = {(team, name): (team, spelling_key(name)) for team, name in matches if name}
    usual: dict[object, str] = {}
    for one in sorted(alike, key=lambda one: (len(matches[one]), rows[one]), reverse=True):
        usual.setdefault(alike[one], one[1])
    ids = _sets(((m.match, alike[m.team, m.name]), m.key) for m in mentions if m.name)
    are_two = {spelling for (_, spelling), own in ids.items() if len(own) > 1}
    spelt = {one: usual[key] for one, key in alike.items() if key not in are_two}
    if spelt := {one: name for one, name in spelt.items() if name != one[1]}:
        _tell_of_spellings(subject, ((typed, name) for (_, typed), name in spelt.items()))
    return [m._replace(name=spelt.get((m.team, m.name), m.name)) for m in mentions]


def _told_apart(mentions: list[_Mention]) -> list[str]:
    """Each one's name, with its id after it if a namesake has another."""
    known = [m for m in mentions if m.key and m.name]
    in_match = _sets(((m.match, m.scope, m.name), m.key) for m in known)
    ever, lasting = _sets(((m.scope, m.name), m.key) for m in known), _lasting(known)
    ids = {m: in_match[m.match, m.scope, m.name] for m in known}
    ids |= {m: ever[m.scope, m.name] for m in known if m.scope in lasting}
    called = {m: f"{m.name} ({m.key})" for m in known if len(ids[m]) > 1}
    if called:
        tell(f"Namesakes are told apart by their ids: {listed(called.values())}.")
    # A row without the id means whoever alone has that name in its match.
    labels = _sets(((m.match, m.team, m.name), called.get(m, m.name)) for m in known)
    meant = ((m, labels[m.match, m.team, m.name]) for m in mentions)
    return [min(own) if len(own) == 1 else called.get(m, m.name) for m, own in meant]


def _tell_of_spellings(subject: str, spelt: Iterable[tuple[str, str]]) -> None:
    pairs = listed((f"'{other}' is '{ours}'" for other, ours in spelt), most=40)
    tell(f"A {subject} is spelt in more than one way: {pairs}.")


def _lasting(known: list[_Mention]) -> set[str]:
    """The scopes whose ids mean the same in every match, unlike `home` or a place in a line-up."""
    reused, renumbered = defaultdict[str, list](list), defaultdict[str, list](list)
    for (scope, _), names in _sets(((m.scope, m.key), m.name) for m in known).items():
        reused[scope].append(len(names) > 1)
    matches = _sets(((m.scope, m.name), m.match) for m in known)
    for (scope, name), keys in _sets(((m.scope, m.name), m.key) for m in known).items():
        renumbered[scope] += [len(keys) > 1] * (len(matches[scope, name]) > 1)
    kept = (scope for scope in reused if sum(reused[scope]) <= 0.2 * len(reused[scope]))
    return {scope for scope in kept if sum(renumbered[scope]) <= max(1, len(renumbered[scope]) / 2)}


def named_as_written(events: pd.DataFrame) -> pd.DataFrame:
    """For tables of events, in which a recipient is a player too."""
    recipients = events.assign(player=events["recipient"], player_id=events["recipient_id"])
    names = Names.among([roster(events), roster(recipients)], across_teams=True)
    events = names.renamed(events).assign(recipient=names.renamed(recipients)["player"])
    homes = events["team"].where(events["team_id"] == events["home_id"]).groupby(events["match"])
    events["home"] = homes.transform("first").fillna(events["home"])
    # A card or a change is often typed in afterwards, under a shorter name or with a slip.
    is_sheet, side = events["type"].isin(SHEET), ["match", "team"]
    asked = events.loc[is_sheet & events["player_id"].isna(), [*side, "player"]].dropna()
    rows_of = events.groupby(side).indices if len(asked) else {}
    for row, match, team, name in asked.itertuples():
        own = events.iloc[rows_of[match, team]]
        playing = {*own["player"][~own["type"].isin(SHEET)].dropna(), *own["recipient"].dropna()}
        if name not in playing and len(meant := _like(name, playing)) == 1:
            tell(f"In match {match}, '{name}' is taken to be '{meant[0]}'.")
            events.loc[row, "player"] = meant[0]
    return events


def _like(name: str, others: Iterable[str]) -> list[str]:
    """`Hazel`, `Ann Hazel` and `A. Hazell` are like `A. Hazel`, and `B. Hazel` isn't."""

    def is_like(other: str) -> bool:
        short, long = sorted((words_of(one.replace(".", " ")) for one in (name, other)), key=len)
        fits = (any(a.startswith(b) or b.startswith(a) for b in long) for a in short)
        is_short_for = all(fits) and any(len(word) > 2 and word in long for word in short)
        is_slip = short[:1] == long[:1] and get_close_matches(name, [other], cutoff=0.85)
        is_same_number = re.findall(r"\d+", name) == re.findall(r"\d+", other)
        return is_same_number and bool(is_short_for or is_slip)

    return list(filter(is_like, others))


def named_by_id(events: pd.DataFrame) -> pd.DataFrame:
    """For a provider, whose ids are sure: the last name met for each. Namesakes keep theirs."""
    for roles in (("home", "team"), ("recipient", "player")):
        coded = {role: pd.factorize(events[f"{role}_id"]) for role in roles}
        known: dict[str, str] = {}
        for role, (codes, ids) in coded.items():
            named, last = np.flatnonzero(events[role].notna() & (codes >= 0)), np.full(len(ids), -1)
            last[codes[named]] = named
            known |= dict(zip(ids[last >= 0], events[role].iloc[last[last >= 0]], strict=True))
        # A flat table may have only names, which then stand in for ids.
        uses = Counter(name for key, name in known.items() if name != key)
        shared = {key: name for key, name in known.items() if name != key and uses[name] > 1}
        known |= {key: f"{name} ({key})" for key, name in shared.items()}
        for role, (codes, ids) in coded.items():
            names = pd.array([known.get(key, key) for key in ids], "str")
            events = events.assign(**{role: names.take(codes, allow_fill=True)})
    return events


def without_needless_ids(events: pd.DataFrame, among: pd.Series) -> pd.DataFrame:
    """A player's name keeps its id only if a namesake is `among` these rows too."""
    roles, events = ["player", "recipient"], events.copy()
    names = events.loc[among, roles].melt()["value"].dropna().drop_duplicates()
    plain = names.str.replace(r" \(\S*\d\S*\)$", "", regex=True).set_axis(names)
    plain = plain.drop_duplicates(keep=False)
    shortened = plain[plain != plain.index].to_dict()
    events.loc[among, roles] = events.loc[among, roles].replace(shortened)
    return events


def across_providers(events: pd.DataFrame) -> pd.DataFrame:
    """`FC Barcelona` takes an earlier provider's name `Barcelona`, but not its `Barcelona SC`."""
    sides = events[["provider", "team"]].dropna().drop_duplicates()
    sides["key"] = sides["team"].map(club_key)
    clear = sides.drop_duplicates(["provider", "key"], keep=False)
    spelt = {}
    firsts = clear.groupby("key")["team"].transform("first")
    for team, first in zip(clear["team"], firsts, strict=True):
        ours, theirs = (set(filter(CLUB_WORD.fullmatch, words_of(name))) for name in (team, first))
        if team != first and (ours <= theirs or theirs <= ours):
            spelt[team] = first
    if spelt:
        _tell_of_spellings("team", spelt.items())
    alone = sides.replace({"team": spelt}).drop_duplicates("team", keep=False).groupby("provider")
    if alone.ngroups > 1:
        whose = "; ".join(f"{name} has {listed(sorted(own['team']), 30)}" for name, own in alone)
        tell(f"Several providers' teams are matched by name, and these are kept apart: {whose}.")
    return events.replace({"team": spelt, "home": spelt}) if spelt else events
