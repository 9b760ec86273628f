"""One name for each team and player, and a different one for each namesake."""

import pandas as pd

from bayesfoot.data.names import club_key, club_words, usual_spellings
from bayesfoot.data.notices import listed, tell

# Each subject, and the other column that names one.
_ROLES = (("team", "home"), ("player", "recipient"))


def named_by_id(events: pd.DataFrame) -> pd.DataFrame:
    """For one provider: the last name met for each id. Namesakes keep their ids."""
    for roles in _ROLES:
        ids, names = (
            pd.concat([events[role + end] for role in roles[::-1]], ignore_index=True)
            for end in ("_id", "")
        )
        known = names.mask(names == "").groupby(ids).last()
        keys = known.index.to_series()
        # A flat table may have only names, which then stand in for ids.
        is_id = known != keys
        known = known.fillna(keys).astype("str")
        is_shared = known.where(is_id).duplicated(keep=False) & is_id
        known = known.mask(is_shared, known + " (" + keys.astype("str") + ")")
        events = events.assign(**{r: events[f"{r}_id"].map(known).astype("str") for r in roles})
    return events


def named_as_written(events: pd.DataFrame) -> pd.DataFrame:
    """For tables: names are the user's choice, but ids tell namesakes apart and fill in blanks."""
    events = renamed(
        events, usual_spellings(pd.concat([events["team"], events["home"]]).dropna().unique())
    )
    for subject, other in _ROLES:
        if events[f"{subject}_id"].notna().any():
            events = _told_apart(events, subject, other)
    return events


def without_needless_ids(events: pd.DataFrame, among: pd.Series) -> pd.DataFrame:
    """A player's name keeps its id only if a namesake is `among` these rows too."""
    roles, events = list(_ROLES[1]), events.copy()
    names = events.loc[among, roles].melt()["value"].dropna().drop_duplicates()
    plain = names.str.replace(r" \(\S*\d\S*\)$", "", regex=True).set_axis(names)
    plain = plain.drop_duplicates(keep=False)
    for role in roles:
        events.loc[among, role] = events.loc[among, role].replace(plain[plain != plain.index])
    return events


def renamed(events: pd.DataFrame, teams: dict[str, str]) -> pd.DataFrame:
    if not teams:
        return events
    pairs = listed((f"'{other}' is '{ours}'" for other, ours in teams.items()), most=40)
    tell(f"A team is spelt in more than one way: {pairs}.")
    return events.assign(
        **{role: events[role].map(teams).astype("str").fillna(events[role]) for role in _ROLES[0]}
    )


def _told_apart(events: pd.DataFrame, subject: str, other: str) -> pd.DataFrame:
    columns = ["match", subject, f"{subject}_id"]
    seen = events[columns].dropna().drop_duplicates().set_axis(["match", "name", "id"], axis=1)
    scope = ["name"] if _ids_last(seen) else ["match", "name"]
    is_shared = seen.groupby(scope)["id"].transform("nunique") > 1
    seen["called"] = seen["name"].mask(is_shared, seen["name"] + " (" + seen["id"] + ")")
    if is_shared.any():
        tell(f"Namesakes are told apart by their ids: {listed(seen['called'][is_shared])}.")
    if subject == "team":  # in one match, one id is one team however it is written
        crowded = seen.groupby("match")["called"].transform("nunique") > 2
        first = seen.groupby(["match", "id"])["called"].transform("first")
        seen["called"] = seen["called"].mask(crowded, first)

    def look_up(keys: dict[str, pd.Series]) -> pd.Series:
        sure = seen.drop_duplicates([*keys, "called"]).drop_duplicates(list(keys), keep=False)
        found = pd.DataFrame(keys).merge(sure[[*keys, "called"]], how="left")
        return found["called"].set_axis(events.index)

    named = {}
    for role in (subject, other):
        match, name, key = events["match"], events[role], events[f"{role}_id"]
        by_name = look_up({"match": match, "name": name}).where(key.isna())
        by_id = look_up({"match": match, "id": key})
        named[role] = by_id.fillna(by_name).fillna(name)
    return events.assign(**named)


def _ids_last(seen: pd.DataFrame) -> bool:
    """Do ids mean the same in every match, unlike `home`, `1` or a place in one line-up?"""
    is_reused = seen.groupby("id")["name"].nunique() > 1
    by_name = seen.groupby("name").agg(matches=("match", "nunique"), ids=("id", "nunique"))
    is_renumbered = by_name["ids"][by_name["matches"] > 1] > 1
    return is_reused.mean() <= 0.2 and (is_renumbered.sum() < 2 or is_renumbered.mean() <= 0.5)


def across_providers(events: pd.DataFrame) -> pd.DataFrame:
    """A team that an earlier provider has under nearly the same name takes that name."""
    earlier: dict[str, list[str]] = {}
    spelt = {}
    for _, teams in events.groupby("provider", sort=False)["team"]:
        own: dict[str, list[str]] = {}
        for team in teams.dropna().unique():
            own.setdefault(club_key(team), []).append(team)
        for key, names in own.items():
            known = earlier.setdefault(key, names)
            if len(known) == len(names) == 1 and known != names and _may_be_one(*known, *names):
                spelt[names[0]] = known[0]
    return renamed(events, spelt)


def _may_be_one(name: str, other: str) -> bool:
    """`FC Barcelona` may be `Barcelona`, but isn't `Barcelona SC`."""
    ours, theirs = club_words(name), club_words(other)
    return ours <= theirs or theirs <= ours
