"""Do Wyscout's events give the scores and sendings-off that its match sheets state?

    python benchmarks/match_sheets.py ../shared/data

Each set is read twice: from the events alone, which know nothing of the sheets, and with them.
The sheets are read here as plain JSON, and a score is taken from its label, which the reader skips.
"""

import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd

from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.data.events.reading import read_events
from bayesfoot.data.leagues import LEAGUES, league_counts
from bayesfoot.possession.counting import count_possessions

SETS = ("epl-2017", "laliga-2017", "seriea-2017", "bundesliga-2017", "ligue1-2017", "euro-2016")

type Sheets = dict[str, dict[str, Any]]


def read_sheets(folder: Path) -> Sheets:
    files = folder.glob("matches_*.json")
    return {str(one["wyId"]): one for file in files for one in json.loads(file.read_bytes())}


def disagreements(events: pd.DataFrame, sheets: Sheets) -> dict[str, list[str]]:
    """The matches with another score than the sheet's, and those with other players sent off."""
    play = events[events["period"] < 5]
    scored, own = (
        Counter(zip(rows["match"], rows["team_id"], strict=True))
        for rows in (play[play["goal"]], play[play["type"] == "own_goal"])
    )
    reds = events[events["card"] == "red"].groupby("match")["player_id"].agg(sorted)
    wrong: dict[str, list[str]] = {"score": [], "sent off": []}
    for match in events["match"].unique():
        sides = sheets[match]["teamsData"]
        home, away = sorted(sides, key=lambda team: sides[team]["side"] != "home")
        ours = (scored[match, home] + own[match, away], scored[match, away] + own[match, home])
        if ours != tuple(map(int, re.findall(r", (\d+) - (\d+)", sheets[match]["label"])[0])):
            wrong["score"].append(match)
        squads = (
            side["formation"][part] for side in sides.values() for part in ("lineup", "bench")
        )
        theirs = [str(one["playerId"]) for all_ in squads for one in all_ if one["redCards"] != "0"]
        if list(reds.get(match, [])) != sorted(theirs):
            wrong["sent off"].append(match)
    return wrong


def misplaced_substitutions(events: pd.DataFrame) -> pd.DataFrame:
    """Those after which the player who went off still plays, or before which the other does."""
    events = events.assign(order=range(len(events)))
    play = events[~events["type"].isin(["foul", "card", "substitution"])]
    spans = play.groupby(["match", "player_id"])["order"]
    changes = events[events["type"] == "substitution"]
    changes = changes.join(spans.max().rename("last"), on=["match", "player_id"])
    changes = changes.join(spans.min().rename("first"), on=["match", "recipient_id"])
    return changes[(changes["last"] > changes["order"]) | (changes["first"] < changes["order"])]


def has_bundled_counts(name: str, events: pd.DataFrame) -> bool:
    ours, bundled = count_possessions(cut_possessions(events)), league_counts(name)
    return ours.cells.equals(bundled.cells) and ours.sides.equals(bundled.sides[list(ours.sides)])


def report(name: str, data: Path, sheets: Sheets) -> pd.DataFrame:
    archive = data / "wyscout" / f"{name}.zip"
    alone, whole = read_events(archive), read_events([archive, data / "wyscout-sheets"])
    print(f"{name}: {whole['match'].nunique()} matches")
    for title, events in {"events alone": alone, "with sheets": whole}.items():
        goals = (events["goal"] | (events["type"] == "own_goal"))[events["period"] < 5].sum()
        reds = (events["card"] == "red").sum()
        print(f"  {title}: {goals} goals, {reds} sent off; unlike the sheet: ", end="")
        print(disagreements(events, sheets))
    changes, misplaced = (whole["type"] == "substitution").sum(), misplaced_substitutions(whole)
    print(f"  {changes} substitutions; against a player's events: {misplaced['match'].tolist()}")
    if name in [league.name for league in LEAGUES]:
        same = [has_bundled_counts(name, events) for events in (alone, whole)]
        print(f"  possession counts equal the bundled ones, alone and with sheets: {same}")
    return whole


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    all_sheets = read_sheets(folder / "wyscout-sheets")
    for one_set in SETS:
        report(one_set, folder, all_sheets)
