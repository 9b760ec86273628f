"""Shots, goals and players who leave, from the providers' files to the table of actions."""

import json
from collections import Counter
from pathlib import Path

import kloppy
import numpy as np
import pandas as pd
import pytest
from real_seasons import wyscout_events

import bayesfoot
from bayesfoot import InputError, label_actions, read_events

SAMPLES = Path(kloppy.__file__).parent / "tests" / "files"


def typed(script, columns="time team type player goal x y"):
    rows = [line.split() for line in script.strip().splitlines()]
    return pd.DataFrame(rows, columns=columns.split()).assign(match="m", period=1)


def test_each_goal_is_told_once_with_its_kind():
    events = typed("""
        0 Reds kick_off Ann 0 0 0
        3 Reds pass Bea 0 -10 0
        5 Blues pass Cat 0 20 5
        8 Blues shot Dot 1 40 2
        60 Reds kick_off Ann 0 0 0
        63 Reds pass Bea 0 30 0
        65 Blues foul Cat 0 -40 0
        120 Reds shot Ann 1 41.5 0
        180 Blues kick_off Dot 0 0 0
        182 Reds out Ann 0 -52 20
        200 Blues corner Cat 0 52 34
        202 Reds clearance Bea 0 -45 0
        204 Blues shot Dot 1 35 0
        260 Reds kick_off Ann 0 0 0
        263 Reds cross Bea 0 40 20
        265 Blues own_goal Cat 0 -50 0
        320 Blues kick_off Dot 0 0 0
        380 Blues shot Cat 1 38 0
    """)
    actions = label_actions(events)
    goals = actions[["goal_for", "goal_kind", "goal_time", "scorer"]].dropna()
    assert goals.to_numpy().tolist() == [
        ["Blues", "turnover", 8, "Dot"],
        ["Reds", "penalty", 120, "Ann"],
        ["Blues", "set_piece", 204, "Dot"],
        ["Reds", "own_goal", 265, "Cat"],
        ["Blues", "build_up", 380, "Cat"],
    ]
    lost = actions[["player", "led_to", "led_after", "shooter"]].dropna()
    assert lost.to_numpy().tolist() == [["Bea", "goal", 5, "Dot"]]


def test_a_tournaments_goals_are_those_of_its_results(shared_data):
    goals = label_actions(wyscout_events(shared_data, "euro-2016")).value_counts(
        ["match", "goal_for"]
    )
    results = pd.read_csv(shared_data / "wyscout" / "results.csv", dtype={"match": str})
    totals = goals.groupby("match").sum()
    stated = results.set_index("match")[["home_goals", "away_goals"]].sum(axis="columns")
    assert totals.to_dict() == stated[totals.index].to_dict()
    assert totals.sum() == 108


def test_shots_keep_what_the_provider_says_of_them():
    raws = json.loads((path := SAMPLES / "statsbomb_15986_event.json").read_bytes())
    raws = [raw["shot"] for raw in raws if "shot" in raw]
    shots = read_events(path).query("type == 'shot'")
    assert list(shots["provider_xg"]) == [raw["statsbomb_xg"] for raw in raws]
    assert list(shots["body_part"] == "foot") == [
        "Foot" in raw["body_part"]["name"] for raw in raws
    ]
    assert list(shots["set_piece"].notna()) == [raw["type"]["name"] == "Free Kick" for raw in raws]

    raws = json.loads((path := SAMPLES / "wyscout_events_v2.json").read_bytes())["events"]
    shots, codes = (
        read_events(path).query("type == 'shot'"),
        Counter(r["subEventName"] for r in raws),
    )
    assert Counter(shots["set_piece"].dropna()) == {"free_kick": codes[33], "penalty": codes[35]}
    headers = [raw for raw in raws if raw["subEventName"] == 100 and {"id": 403} in raw["tags"]]
    assert (shots["body_part"] == "head").sum() == len(headers) > 0


def test_a_typed_shot_may_say_the_same_in_its_own_words():
    script = (
        "1 Reds pass Header - -\n3 Reds shot Left_Foot Free-Kick 0.06\n9 Blues Penalty R - 0.76"
    )
    events = read_events(typed(script, "time team type body_part set_piece provider_xg"))
    assert events[["body_part", "set_piece", "provider_xg"]].dropna(
        how="all"
    ).to_numpy().tolist() == [
        ["foot", "free_kick", 0.06],
        ["foot", "penalty", 0.76],
    ]


def a_match(**same):
    rng = np.random.default_rng(0)
    team = np.array(["Reds", "Blues"])[np.arange(800) // 4 % 2]
    names = np.array(["Ann Hazel", "Bea Alder", "Cat Rowan"])[rng.integers(3, size=800)]
    events = {"time": 3.0 * np.arange(800), "team": team, "player": names, "type": "pass"}
    places = {"x": rng.uniform(-52, 52, 800), "y": rng.uniform(-34, 34, 800)}
    return pd.DataFrame(events | places).assign(match="m", period=1, **same)


@pytest.mark.parametrize("how", ["red card", "player_off", "Retired"])
@pytest.mark.parametrize(
    ("name", "players"),
    [
        *((name, 10) for name in ("Ann Hazel", "ANN  HAZEL", "A.Hazel", "Hazel", "Ann Hazell")),
        ("Bo Hazel", 11),  # who is on the bench
    ],
)
def test_a_side_is_short_however_the_name_was_typed(how, name, players):
    leaving = pd.DataFrame([{"time": 1500.5, "team": "Reds", "player": name, "type": how}])
    events = read_events(pd.concat([a_match(), leaving.assign(match="m", period=1)]))
    moments = events.query("team == 'Reds'").iloc[[0, -1]]
    assert list(bayesfoot.score_at(events, moments)["players"]) == [11, players]


def test_teams_that_differ_only_in_case_and_id_can_be_named_at_home():
    events = a_match(home="REDS").replace({"team": {"Blues": "REDS"}})
    events["team_id"] = np.where(events["team"] == "Reds", 1, 2)
    assert read_events(events)[["home", "home_id"]].iloc[0].tolist() == ["REDS", "2"]
    fixtures = pd.DataFrame({"match": ["m"], "date": ["2024-02-03"], "home": ["Reds"]})
    assert set(read_events(events.drop(columns="home"), fixtures=fixtures)["home_id"]) == {"1"}


@pytest.mark.parametrize("scale", [(1 / 0.9144, 1 / 0.9144), (120 / 105, 80 / 68)])
def test_events_in_yards_are_refused_and_a_large_pitch_is_not(scale):
    events = a_match()
    assert (
        read_events(events.assign(x=events["x"] * 110 / 105, y=events["y"] * 75 / 68))["x"]
        .notna()
        .all()
    )
    with pytest.raises(InputError, match=r"match m: .* yards"):
        read_events(events.assign(x=events["x"] * scale[0], y=events["y"] * scale[1]))


def test_only_a_table_that_could_show_goals_is_goalless():
    for events, is_known in ((a_match(goal=0), True), (a_match(), False)):
        again = read_events(read_events(events))
        assert bayesfoot.possessions(again)["lead"].notna().all() == is_known
