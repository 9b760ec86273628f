import json
from collections import Counter

import pandas as pd
import pytest
from field_deletion import check_deletions
from provider_samples import SAMPLES, events_of

from bayesfoot.data.events.reading import read_events


def event(clock, name, player, period=1, **fields):
    """A player's tens are their squad."""
    return {
        "gameTime": {"gameTime": clock},
        "periodId": period,
        "squadId": player // 10,
        "player": {"id": player, "position": "LEFT_WINGBACK_DEFENDER"},
        "actionType": name,
        "start": {"adjCoordinates": {"x": 10.0, "y": 5.0}},
    } | fields


def to(player, side="TEAMMATE"):
    return {"pass": {"receiver": {"playerId": player, "type": side}}}


def move(clock, player, was, now):
    return {
        "gameTime": {"gameTime": clock},
        "playerId": player,
        "fromPosition": was,
        "toPosition": now,
    }


END = {"end": {"adjCoordinates": {"x": 40.0, "y": -3.0}}}
EVENTS = [
    event("00:00.0000", "KICK_OFF", 11, result="SUCCESS", **to(12), **END),
    event("00:03.0000", "PASS", 12, action="HIGH_CROSS", result="FAIL", **to(21, "OPPONENT")),
    event("00:05.0000", "LOOSE_BALL_REGAIN", 21, duel={"duelType": "AERIAL_DUEL", "playerId": 11}),
    event("00:07.0000", "OUT", 21),
    event("45:00.0000 (+01:30.5000)", "FREE_KICK", 11, result="SUCCESS", shot={}),
    event("45:00.0000 (+01:31.5000)", "GOAL", 11),
    event("50:00.0000", "SECOND_YELLOW_CARD", 22, period=2),
    event("60:00.0000", "CORNER", 13, period=2, result="FAIL"),
    event("60:02.0000", "GOAL", 13, period=2),
    event("91:00.0000", "OWN_GOAL", 11, period=3),
]
LINEUPS = {
    "id": 505,
    "dateTime": "2022-08-06T13:30:00Z",
    "squadHome": {
        "id": 2,
        "players": [{"id": 21, "shirtNumber": 4}],
        "substitutions": [
            move("50:00.0000", 22, "CENTER_FORWARD", "BANK"),
            move("50:10.0000", 21, "CENTRAL_DEFENDER", "BANK"),
            move("50:10.0000", 23, "BANK", "CENTER_FORWARD"),
        ],
    },
    "squadAway": {"id": 1, "substitutions": []},
}


def files(wrap=lambda content: content):
    held = {
        "events.json": [one | {"id": number} for number, one in enumerate(EVENTS)],
        "lineups.json": LINEUPS,
        "squads.json": [{"id": 2, "name": "Uplands", "countryId": 7}],
        "players.json": [{"id": 23, "commonname": None, "firstname": "Ana", "lastname": "Ek"}],
    }
    return {name: json.dumps(wrap(content)) for name, content in held.items()}


@pytest.mark.parametrize("wrap", [lambda bare: bare, lambda bare: {"data": bare}])
def test_each_event_has_its_rows(tmp_path, wrap):
    for name, text in files(wrap).items():
        (tmp_path / name).write_text(text)
    events = read_events(tmp_path)
    assert events[["period", "time", "type", "team_id"]].to_numpy().tolist() == [
        *[[1, 0, "kick_off", "1"], [1, 3, "cross", "1"], [1, 5, "aerial", "2"]],
        *[[1, 5, "aerial", "1"], [1, 5, "recovery", "2"], [1, 7, "out", "2"]],
        *[[1, 2790.5, "shot", "1"], [2, 300, "card", "2"], [2, 310, "substitution", "2"]],
        *[[2, 900, "corner", "1"], [3, 60, "own_goal", "1"]],
    ]
    assert events.loc[events["goal"], "type"].tolist() == ["shot", "corner"]
    assert events.loc[0, ["end_x", "end_y", "recipient_id"]].tolist() == [40, -3, "12"]
    assert events.loc[1, "kind"] == "high"
    assert pd.isna(events.loc[1, "recipient_id"])
    assert events.loc[3, ["x", "y", "success"]].tolist() == [-10, -5, False]
    assert events.loc[7, "card"] == "red"
    assert events.loc[8, ["player_id", "shirt", "recipient"]].tolist() == ["21", 4, "Ana Ek"]
    sheet = events.loc[0, ["match", "home", "date"]].tolist()
    assert sheet == ["505", "Uplands", pd.Timestamp("2022-08-06")]


def test_no_field_is_lost_in_silence(tmp_path):
    # Only `action` tells a cross from a pass.
    check_deletions(files(), tmp_path, 2, ["duel", "action"], per_field=2)


def test_the_sample_has_the_goals_duels_and_changes_that_it_logs():
    events = events_of("impect")
    raws = json.loads((SAMPLES / "impect_events.json").read_bytes())
    goals = Counter(str(raw["squadId"]) for raw in raws if raw["actionType"] == "GOAL")
    assert Counter(events.loc[events["goal"], "team_id"]) == goals
    duels = [raw["duel"]["duelType"] for raw in raws if raw["duel"]]
    assert events.query("type == 'aerial'")["success"].sum() == duels.count("AERIAL_DUEL")
    lineups = json.loads((SAMPLES / "impect_lineups.json").read_bytes())
    moves = [*lineups["squadHome"]["substitutions"], *lineups["squadAway"]["substitutions"]]
    came_on = {str(one["playerId"]) for one in moves if one["fromPosition"] == "BANK"}
    assert set(events.query("type == 'substitution'")["recipient_id"]) == came_on
