"""One name for each team and each player, and a different one for each namesake.

Spellings that differ only in case, accents, spaces or punctuation are one name, unless ids tell
them apart. One name with two ids is two people, who become `Silva (7)` and `Silva (8)`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from typing import Self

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
        people = pd.concat(rosters, ignore_index=True)
        nowhere = pd.Series("", people.index)
        teams = _called(people, "team", nowhere, nowhere)
        players = _called(people, "player", teams, nowhere if across_teams else teams)
        is_changed = (teams != people["team"]) | (players != people["player"])
        changes = people[NAMED].assign(new_team=teams, new_player=players)[is_changed]
        return cls(changes.drop_duplicates(NAMED))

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


def _called(people: pd.DataFrame, subject: str, team: pd.Series, scope: pd.Series) -> pd.Series:
    """Spellings are compared within a `team`, and namesakes within a `scope`."""
    match, typed = people["match"], people[subject].where(people[subject] != "")
    key = people[f"{subject}_id"].where(people[f"{subject}_id"] != "")
    typed = typed.fillna(typed.groupby([match, team, key]).transform("first"))
    if subject == "team":  # in one match, one id is one team however it is written
        is_crowded = typed.groupby(match).transform("nunique") > 2
        typed = typed.mask(is_crowded & key.notna(), typed.groupby([match, key]).transform("first"))

    alike = [team, typed.map({name: spelling_key(name) for name in typed.dropna().unique()})]
    uses = people.groupby([team, typed])
    uses = pd.DataFrame({0: uses["match"].transform("nunique"), 1: uses["rows"].transform("sum")})
    commonest_first = uses.sort_values([0, 1], ascending=False, kind="stable").index
    usual = typed[commonest_first].groupby(alike).transform("first").sort_index()
    meet = key.groupby([match, *alike]).transform("nunique") > 1
    are_two = meet.groupby(alike).transform("any")
    name = typed.where(are_two.eq(True), usual)
    if len(spelt := pd.DataFrame({0: typed, 1: name})[typed != name].dropna().to_numpy()):
        _tell_of_spellings(subject, spelt)

    is_shared = key.groupby([match, scope, name]).transform("nunique") > 1
    has_two_ids = key.groupby([scope, name]).transform("nunique") > 1
    is_shared |= has_two_ids & _ids_last(match, scope, name, key)
    called = name.mask(is_shared & key.notna(), name + " (" + key + ")")
    if (is_shared & key.notna()).any():
        tell(f"Namesakes are told apart by their ids: {listed(called[is_shared & key.notna()])}.")
    # A row without the id means whoever alone has that name in its match.
    labels = called.where(key.notna()).groupby([match, team, name])
    is_meant = key.isna() & (labels.transform("nunique") == 1)
    return called.mask(is_meant, labels.transform("first")).fillna("")


def _tell_of_spellings(subject: str, spelt: Iterable[tuple[str, str]]) -> None:
    pairs = listed((f"'{other}' is '{ours}'" for other, ours in spelt), most=40)
    tell(f"A {subject} is spelt in more than one way: {pairs}.")


def _ids_last(match: pd.Series, scope: pd.Series, name: pd.Series, key: pd.Series) -> pd.Series:
    """Do the ids mean the same in every match, unlike `home`, `1` or a place in one line-up?"""
    seen = pd.DataFrame({"match": match, "scope": scope, "name": name, "id": key}).dropna()
    reused = (seen.groupby(["scope", "id"])["name"].nunique() > 1).groupby("scope").mean()
    by_name = seen.groupby(["scope", "name"]).nunique()
    renumbered = (by_name["id"][by_name["match"] > 1] > 1).groupby("scope")
    is_renumbered = (renumbered.sum() > 1) & (renumbered.mean() > 0.5)
    return ~scope.isin([*reused.index[reused > 0.2], *is_renumbered.index[is_renumbered]])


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
        return re.findall(r"\d+", name) == re.findall(r"\d+", other) and bool(
            is_short_for or is_slip
        )

    return list(filter(is_like, others))


def named_by_id(events: pd.DataFrame) -> pd.DataFrame:
    """For a provider, whose ids are sure: the last name met for each. Namesakes keep theirs."""
    for roles in (("home", "team"), ("recipient", "player")):
        ids, names = (
            pd.concat([events[role + end] for role in roles], ignore_index=True)
            for end in ("_id", "")
        )
        known = names.mask(names == "").groupby(ids).last()
        keys = known.index.to_series()
        is_id = known != keys  # a flat table may have only names, which then stand in for ids
        known = known.fillna(keys).astype("str")
        is_shared = known.where(is_id).duplicated(keep=False) & is_id
        known = known.mask(is_shared, known + " (" + keys.astype("str") + ")")
        events = events.assign(**{r: events[f"{r}_id"].map(known).astype("str") for r in roles})
    return events


def without_needless_ids(events: pd.DataFrame, among: pd.Series) -> pd.DataFrame:
    """A player's name keeps its id only if a namesake is `among` these rows too."""
    roles, events = ["player", "recipient"], events.copy()
    names = events.loc[among, roles].melt()["value"].dropna().drop_duplicates()
    plain = names.str.replace(r" \(\S*\d\S*\)$", "", regex=True).set_axis(names)
    plain = plain.drop_duplicates(keep=False)
    events.loc[among, roles] = events.loc[among, roles].replace(
        plain[plain != plain.index].to_dict()
    )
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
