"""Who is who in the events and the tracking: by ids and names, or by shirt numbers."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import AIMED_PASSES
from bayesfoot.data.finding.search import table_files
from bayesfoot.data.kicks.columns import UNNAMED
from bayesfoot.data.tables.columns import Column
from bayesfoot.data.tables.reading import read_table
from bayesfoot.data.tracking.match import Tracking
from bayesfoot.errors import InputError
from bayesfoot.text import printable

type ShirtTable = str | Path | pd.DataFrame

NOBODY = -1
SHIRT_COLUMNS = (Column("player", "text", required=True), Column("shirt", "number", required=True))
_MOST_FAILURES = 2 / 3


@dataclass(frozen=True, eq=False)
class Link:
    """`teams` is the events' name for each tracked team; `who` is each event's tracked player."""

    teams: tuple[str, ...]
    who: np.ndarray


def possible_links(
    tracking: Tracking, events: pd.DataFrame, by_shirt: bool, shirts: dict[str, float]
) -> list[Link]:
    """The ways round in which the two files' teams share most players. By shirt, it may be both."""
    players = tracking.players
    if events[["player", "player_id", "shirt"]].isna().all(axis=None):
        raise InputError("the events name no players")
    if by_shirt:
        tracked = [_shirts(players, ["id", "name"], shirts, "the tracking")]
        logged = [_shirts(events, ["player_id", "player"], shirts, "the events")]
    else:
        tracked = [players["id"], players["name"]]
        logged = [events["player_id"], events["player"]]

    teams = tuple(events["team"].value_counts().index[:2])
    teams += tuple(tracking.teams[: 2 - len(teams)])
    links = []
    for order in (teams, teams[::-1]):
        team_of, who = np.array(order)[tracking.side], np.full(len(events), NOBODY)
        for theirs, ours in product(logged, tracked):
            who = np.where(who >= 0, who, _rows_in(team_of, ours, events["team"], theirs))
        links.append(Link(order, who))
    named = pd.concat(logged, axis=1).notna().any(axis=1).sum()
    if possible := [link for link in links if 2 * np.count_nonzero(link.who >= 0) > named]:
        return possible
    examples = f"the events have {_some(logged)} and the tracking has {_some(tracked)}"
    if by_shirt:
        raise InputError(f"the shirt numbers differ: {examples}. They may be of different matches")
    raise InputError(
        f"the players differ: {examples}. If it is the same match from two providers, pair the "
        "players by shirt number, from the files or from a table of shirts"
    )


def _rows_in(team_of: Any, labels: pd.Series, teams: pd.Series, sought: pd.Series) -> list[int]:
    """For each label that is `sought` in one of `teams`, the one row that has it in that team."""
    rows: dict[tuple[str, str], int] = {}
    for row, key in enumerate(zip(team_of, labels, strict=True)):
        rows[key] = NOBODY if key in rows or pd.isna(key[1]) else row
    return [rows.get(key, NOBODY) for key in zip(teams.tolist(), sought.tolist(), strict=True)]


def _shirts(rows: pd.DataFrame, names: list[str], given: dict[str, float], what: str) -> pd.Series:
    """The user's table goes before the file's own numbers."""
    shirts = rows["shirt"].astype(float)
    for name in names:
        shirts = rows[name].astype("str").map(given).astype(float).fillna(shirts)
    if shirts.isna().all():
        raise InputError(
            f"there are no shirt numbers for {what}. Give a table of shirts, with the columns "
            f"`player, shirt`, for players such as {_some([rows[name] for name in names])}"
        )
    return shirts.map("{:g}".format, na_action="ignore")


def read_shirts(source: ShirtTable) -> dict[str, float]:
    shirts: dict[str, float] = {}
    for file in table_files(source, SHIRT_COLUMNS):
        table = read_table(file, SHIRT_COLUMNS)
        for line, player, shirt in table.rows.dropna().itertuples():
            if shirts.setdefault(player, shirt) != shirt:
                raise table.error(line, f"{player} has two shirt numbers")
    return shirts


def _some(columns: list[pd.Series]) -> str:
    labels = pd.concat([column.dropna().astype("str") for column in columns]).unique()
    return printable(", ".join(labels[:3]))


def targets(events: pd.DataFrame, link: Link) -> np.ndarray:
    """Each event's recipient as a tracked team-mate, or NOBODY.

    Events that name one only for complete passes would give the outcome away, and name nobody here.
    """
    known = events[["team", "player"]].assign(who=link.who)[link.who >= 0].dropna()
    known = known.drop_duplicates(["team", "player"]).rename(columns={"player": "recipient"})
    target = events[["team", "recipient"]].merge(known, "left")["who"].fillna(NOBODY).to_numpy(int)
    target = np.where(target == link.who, NOBODY, target)
    has_failed = events["type"].isin(AIMED_PASSES) & events["success"].astype("boolean").eq(False)
    named = target[has_failed.fillna(False).to_numpy(bool)] != NOBODY
    return target if named.size and named.mean() >= _MOST_FAILURES else np.full_like(target, NOBODY)


def labels_of_players(tracking: Tracking, events: pd.DataFrame, link: Link) -> pd.DataFrame:
    """Names where either file has them, since some providers' ids hold for one match only."""
    players = tracking.players
    logged = events[["player", "player_id", "position"]].groupby(link.who).first()
    logged = logged.reindex(players.index)
    names = players["name"].fillna(logged["player"]).fillna(players["id"])
    namesakes = pd.DataFrame({"name": names, "side": tracking.side}).duplicated(keep=False)
    return pd.DataFrame(
        {
            "player": names.mask(namesakes, names + " (" + players["id"] + ")"),
            "player_id": _ids(players["id"], logged["player_id"]),
            "team": [link.teams[side] for side in tracking.side],
            "position": players["position"].fillna(logged["position"]),
        }
    )


def _ids(tracked: pd.Series, logged: pd.Series) -> pd.Series:
    """The events' ids, so that the tables can be joined. Two providers' are never mixed."""
    if (logged.notna() & (logged != tracked)).any():
        return logged
    return tracked.mask(tracked.str.fullmatch(rf"{UNNAMED} \d+"))
