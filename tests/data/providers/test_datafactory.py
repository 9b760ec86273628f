import json
from collections import Counter
from pathlib import Path

import kloppy
import pandas as pd
import pytest
from field_deletion import check_deletions

from bayesfoot.data.events.reading import read_events
from bayesfoot.errors import InputError

SAMPLE = Path(kloppy.__file__).parent / "tests" / "files" / "datafactory_events.json"


def incident(number, minute, second, player, *points, **fields):
    """A player's tens are his team."""
    places = {str(which): {"x": x, "y": y} for which, (x, y) in enumerate(points, start=1)}
    return {
        "type": number,
        "t": {"half": 1 + (minute >= 45), "m": minute, "s": second},
        "team": player // 10,
        "plyrId": player,
        "coord": places or [],
    } | fields


def match():
    players = {
        str(key): {"teamId": key // 10, "posnId": key % 10, "name": {"shortName": f"P{key}"}}
        for key in (11, 12, 13, 15, 21, 22)
    }
    incidences = {
        "correctPasses": {
            "99": incident(180, 0, 1, 12, (0, 0), (0.2, 0.5), recvId=13),
            "103": incident(180, 0, 30, 21),
        },
        "incorrectPasses": {"106": incident(181, 1, 20, 12, recvId=22)},
        "shots": {
            "100": incident(33, 0, 1, 13, (-0.8, 0.1)),
            "109": incident(10, 50, 0, 22),
            "110": incident(9, 51, 0, 12),
        },
        "goalkick": {"102": incident(48, 0, 29, 21)},
        "fouls": {"104": incident(36, 0, 50, 22)},
        "yellowCards": {"105": incident(3, 1, 0, 15)},
        "redCards": {"107": incident(4, 1, 5, 22)},
        "substitutions": {"108": incident(7, 45, None, 12, offId=12, inId=11)},
        "offsides": [],
    }
    counted = ("incorrectPasses", "fouls", "redCards", "substitutions")
    return {
        "match": {"matchId": 808, "homeTeamId": 2, "awayTeamId": 1, "date": "20210417"},
        "teams": {"1": {"name": "Harbour"}, "2": {"name": "Uplands"}},
        "players": players,
        "incidences": incidences,
        "deletedIncidences": ["110"],
        "summary": {group: {"homeQty": 1} for group in counted},
    }


def read(content, folder):
    (folder / "match.json").write_text(json.dumps(content))
    return read_events(folder)


def test_each_incident_has_its_row(tmp_path):
    events = read(match(), tmp_path)
    assert events[["period", "time", "type", "player"]].to_numpy().tolist() == [
        *[[1, 1, "kick_off", "P12"], [1, 1, "shot", "P13"], [1, 30, "goal_kick", "P21"]],
        *[[1, 50, "foul", "P22"], [1, 65, "card", "P22"], [1, 80, "free_kick", "P12"]],
        *[[2, 0, "substitution", "P12"], [2, 300, "own_goal", "P22"]],
    ]
    # The shot shows that Harbour attack towards −x.
    assert events.loc[0, ["end_x", "end_y"]].tolist() == [-10.5, 17]
    assert events["recipient"].dropna().tolist() == ["P13", "P11"]
    assert events.loc[4, "card"] == "red"
    sheet = events.loc[0, ["match", "home", "date"]].tolist()
    assert sheet == ["808", "Uplands", pd.Timestamp("2021-04-17")]


def test_a_match_covered_without_its_passes_is_refused(tmp_path):
    content = match()
    del content["incidences"]["correctPasses"]
    with pytest.raises(InputError, match=r"match\.json: `incidences\.correctPasses` is missing"):
        read(content, tmp_path)


def test_no_field_is_lost_in_silence(tmp_path):
    content = match()
    del content["incidences"]["yellowCards"]  # the coach's, which is known as his by the players
    # The keys within a group are whole events, and the summary doesn't count goal kicks.
    meaningful = ["incidences.*.1[0-9][0-9]", "incidences.*.99", "goalkick", "deletedIncidences"]
    check_deletions({"match.json": json.dumps(content)}, tmp_path, 3, meaningful)


def test_the_sample_agrees_with_its_own_score_and_summary():
    events, stated = read_events(SAMPLE), json.loads(SAMPLE.read_bytes())
    home, away = (str(stated["match"][f"{side}TeamId"]) for side in ("home", "away"))
    against = events.query("type == 'own_goal'")["team_id"].map({home: away, away: home})
    score = Counter([*events.loc[events["goal"], "team_id"], *against])
    assert score == {team: one["score"] for team, one in stated["scoreStatus"].items()}
    groups = {"clearance": "clearances", "card": "yellowCards", "substitution": "substitutions"}
    for ours, theirs in (groups | {"shot": "shots", "offside": "offsides"}).items():
        summary = stated["summary"][theirs]
        counts = Counter(events.loc[events["type"] == ours, "team_id"])
        assert counts == {home: summary["homeQty"], away: summary["awayQty"]}
    assert (events["type"] == "goal_kick").sum() == len(stated["incidences"]["goalkick"])
