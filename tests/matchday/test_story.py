"""The story, against passages of play whose story is known and against a provider's raw files."""

import json
import zipfile
from collections import Counter
from itertools import product

import numpy as np
import pandas as pd
import pytest

import bayesfoot
from bayesfoot.data.events.columns import as_event_table
from bayesfoot.matchday.chances import Luck, goal_distribution, rated_shots
from bayesfoot.matchday.clips import OF_A_MATCH, clip_table
from bayesfoot.matchday.story import Story
from bayesfoot.passing.measures.value.model import state_value

GOAL, OWN_GOAL, ASSIST, ACCURATE = 101, 102, 301, 1801  # Wyscout's tags
SET_PIECES = ("Corner", "Free Kick", "Free kick cross", "Free kick shot")
TEAMS = {"r": "Reds", "b": "Blues"}


def logged(play):
    """From "time player type", where a type ends in - if it failed, and in ! for a goal."""
    table = pd.DataFrame(map(str.split, play.split(",")), columns=["time", "player", "type"])
    return as_event_table(
        table.assign(
            match="m",
            period=1,
            team=table["player"].str[0].map(TEAMS),
            success=~table["type"].str.endswith("-"),
            goal=table["type"].str.endswith("!"),
            type=table["type"].str.rstrip("-!"),
            recipient=table["player"].shift(-1),
        )
    )


@pytest.mark.parametrize(
    ("play", "told"),
    [
        ("0 r1 pass, 2 r2 pass-, 4 b1 pass, 7 b2 shot", ["r2", "pass", 2, 5, "shot"]),
        ("0 r1 pass-, 4 b1 shot, 5 r2 clearance-, 7 b2 shot!", ["r1", "pass", 0, 7, "goal"]),
        ("0 r1 pass-, 4 b1 cross-, 5 r2 own_goal", ["r1", "pass", 0, 5, "own goal"]),
        ("0 r1 pass-, 4 b1 pass, 30 b2 shot!", ["r1", "pass", 0, 30, "goal"]),
        ("0 r1 pass, 3 r2 dribble-, 6 b1 shot", ["r2", "duel or touch", 3, 3, "shot"]),
        ("0 r1 pass, 2 r2 clearance-, 4 b1 shot", ["nobody", "clearance", 2, 2, "shot"]),
        ("0 r1 pass, 2 r2 aerial-, 2 b1 aerial, 4 b2 shot", ["nobody", "header", 2, 2, "shot"]),
        ("0 r1 pass-, 4 b1 pass, 30 b2 shot", None),
        ("0 r1 pass-, 4 b1 pass, 5 r2 foul, 9 b2 shot!", None),
        ("0 r1 pass, 1 b1 foul, 5 r2 free_kick, 9 r1 shot", None),
        ("0 r1 shot, 4 b1 pass, 9 b2 shot", None),
        ("0 b1 corner-, 2 r1 clearance-, 4 b2 shot!", None),
    ],
)
def test_the_turnover_that_led_to_a_shot(play, told):
    found = story_of(logged(play)).turnovers.fillna({"player": "nobody"})
    rows = found[["player", "how", "time", "duration", "result"]].to_numpy().tolist()
    assert rows == ([told] if told else [])


def test_a_loss_is_told_in_the_games_words():
    (words,) = story_of(logged("0 r1 throw_in-, 4 b1 pass, 7 b2 shot")).turnovers["words"]
    assert words == "r1 lost the ball with a throw-in"


def story_of(events):
    return Story(events, ["Reds", "Blues"])


def clips_of(story):
    return clip_table(story.clips, OF_A_MATCH).sort_values(["period", "time"], ignore_index=True)


def test_the_score_and_who_had_the_ball():
    story = story_of(logged("0 r1 pass-, 400 b1 pass, 600 b2 own_goal, 601 r1 substitution"))
    assert list(story.sides["goals"]) == [1, 0]
    assert list(story.sides["share"]) == pytest.approx([2 / 3, 1 / 3])
    edges, shares = story.spells(pd.Series({1: 0}), 600)
    assert (list(edges), list(shares)) == ([0, 300, 600], pytest.approx([1, 1 / 3]))
    assert story.decisive[["team", "kind"]].to_numpy().tolist() == [["Reds", "Own goal"]]
    assert list(story.told["score"]) == ["1–0"]


def test_a_pass_adds_only_if_the_ball_is_kept():
    events = logged("0 r1 pass, 2 r2 pass, 4 r3 cross, 6 b1 aerial")
    events = events.assign(x=[10.0, 0, 40, -48], y=0.0, end_x=[0.0, 40, 48, 0], end_y=0.0)
    added = story_of(events).passes(state_value("epl-2017")).set_index("passer")["added"]
    assert list(added.index) == ["r1", "r2"]
    assert added["r1"] < 0 < added["r2"]


def raw_goals(raw):
    """Each goal's event, and the events of its half up to it, from Wyscout's JSON alone."""
    squads = [one["player"] for squad in raw["players"].values() for one in squad if one]
    names = {
        one["wyId"]: one["shortName"].encode().decode("unicode_escape")
        if "\\u" in one["shortName"]
        else one["shortName"]
        for one in squads
    }
    events = [
        one | {"tags": {tag["id"] for tag in one["tags"]}, "name": names.get(one["playerId"])}
        for one in raw["events"]
    ]
    for place, one in enumerate(events):
        if OWN_GOAL in one["tags"] or (GOAL in one["tags"] and one["eventName"] != "Save attempt"):
            yield one, [e for e in events[:place] if e["matchPeriod"] == one["matchPeriod"]]


def test_every_goal_of_twenty_matches_agrees_with_the_raw_events(shared_data, tmp_path):
    with zipfile.ZipFile(shared_data / "wyscout" / "epl-2017.zip") as season:
        season.extractall(tmp_path, sorted(season.namelist())[:20])
    seen = Counter()
    for match, events in bayesfoot.read_events(tmp_path).groupby("match"):
        raw, teams = (
            json.loads((tmp_path / f"{match}.json").read_bytes()),
            events["team"].dropna().unique(),
        )
        clips = clips_of(Story(events, list(teams))).query("moment.str.startswith('goal')")
        for (goal, before), clip in zip(raw_goals(raw), clips.itertuples(), strict=True):
            kind, when, side = clip.note.split(".")[0], goal["eventSec"], goal["teamId"]
            is_ours = raw["teams"][str(side)]["team"]["name"] == teams[0]
            assert (clip.moment == "goal for") == (is_ours != (OWN_GOAL in goal["tags"]))
            assert clip.player.startswith(goal["name"])
            assert clip.time + clip.duration == pytest.approx(when, abs=0.02)
            assert (kind == "Own goal") == (OWN_GOAL in goal["tags"])
            assert (kind == "Penalty") == (goal["subEventName"] == "Penalty")
            recent = [e for e in [*before, goal] if when - e["eventSec"] <= 15]
            kicks = [e for e in recent if e["teamId"] == side and e["subEventName"] in SET_PIECES]
            kicks = [e for e in kicks if e["positions"][0]["x"] > 50]
            assert kind == "Own goal" or (kind == "Set piece") == bool(kicks)
            move = [e for e in before if e["eventSec"] >= clip.time - 0.02]
            if kind == "Set piece" and kicks[-1] is not goal:
                what = "corner" if kicks[-1]["subEventName"] == "Corner" else "free kick"
                assert f"From a {what} by {kicks[-1]['name']}" in clip.note
            elif kind == "Penalty":
                foul = [e for e in before if e["eventName"] == "Foul"][-1]
                assert f"a foul by {foul['name']}" in clip.note
            elif kind == "Turnover":
                losers = [
                    e for e in move if e["teamId"] != side and e["eventSec"] < clip.time + 0.02
                ]
                assert losers
                blamed = clip.note.removeprefix("Turnover. ").partition(" lost the ball")[0]
                nobody = "They" if is_ours else "We"
                assert blamed == nobody or any(blamed.startswith(e["name"]) for e in losers)
                assert not [e for e in move[1:] if e["eventName"] in ("Foul", "Free Kick")]
            elif kind == "Build-up":
                assert not [e for e in move if e["teamId"] != side and e["eventName"] == "Pass"]
            tagged = [e["name"] for e in recent if ASSIST in e["tags"]]
            assist = clip.note.partition("Assist by ")[2]
            if tagged:
                assert assist.startswith(tagged[-1])
            elif assist:  # Wyscout leaves some last passes untagged
                given = [e for e in before if e["eventName"] in ("Pass", "Free Kick")][-1]
                assert assist.startswith(given["name"])
                assert ACCURATE in given["tags"]
            seen.update([kind, f"tagged {bool(tagged)}, told {bool(assist)}"])
    print(seen)
    assert {"Own goal", "Penalty", "Set piece", "Turnover", "Build-up"} <= set(seen)


def test_a_penalty_has_its_giveaway_and_its_foul_among_the_clips():
    events = logged("0 r1 pass, 2 r2 pass-, 4 b1 pass, 9 r3 foul, 70 b2 shot!")
    events.loc[4, "set_piece"] = "penalty"
    clips = clips_of(story_of(events))
    assert clips[["moment", "time", "duration"]].to_numpy().tolist() == [
        ["we lost it", 2, 7],
        ["penalty against", 9, 0],
        ["goal against", 70, 0],
    ]
    assert clips["note"][2] == (
        "Penalty. For a foul by r3. r2 lost the ball with a pass, 7 seconds before the foul"
    )


def test_a_missed_penalty_and_a_red_card_are_told():
    events = logged("0 r1 pass, 9 b3 foul, 20 b3 card, 70 r2 shot, 72 b1 clearance")
    events.loc[2, "card"], events.loc[3, "set_piece"] = "red", "penalty"
    clips = clips_of(story := story_of(events))
    assert clips[["moment", "time", "note"]].to_numpy().tolist() == [
        ["penalty for", 9, "For a foul by b3"],
        ["their red card", 20, "Red card"],
        ["missed penalty for", 70, "Missed penalty. For a foul by b3"],
    ]
    assert not story.decisive["is_goal"].any()


def test_the_results_are_those_of_every_way_that_the_shots_could_go():
    events = logged("0 r1 shot, 50 b1 shot!, 100 r1 shot, 150 b1 shot, 200 r2 shot")
    xg, signs = np.array([0.6, 0.1, 0.5, 0.05, 0.4]), np.array([1, -1, 1, -1, 1])
    exact = Counter()
    for scored in product([0, 1], repeat=5):
        exact[np.sign(signs @ scored)] += np.where(scored, xg, 1 - xg).prod()
    shots = rated_shots(events.assign(provider_xg=xg))
    luck = Luck.of(shots, "Reds")
    assert list(luck.replayed) == pytest.approx([exact[1], exact[0], exact[-1]])
    assert [luck.verdict(margin)[:3] for margin in (-1, 0, 1)] == ["Yes", "Yes", "No:"]
    assert "fortunate" in Luck.of(shots, "Blues").verdict(1)


def test_real_results_are_more_even_than_replayed_ones():
    win, draw, lose = Luck(np.array([0.9, 0.08, 0.02])).real
    assert 0.8 < win < 0.9
    assert 0.02 < lose < draw
    assert Luck(np.array([0.02, 0.08, 0.9])).real == pytest.approx([lose, draw, win])
    assert Luck(np.array([0.0, 1, 0])).real == pytest.approx([0, 1, 0])


def test_a_shot_and_its_rebound_score_at_most_once():
    shots = pd.DataFrame({"xg": [0.5, 0.5], "rebound": [False, True]})
    assert goal_distribution(shots).tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    ("play", "assist"),
    [
        ("0 r1 pass, 2 r2 dribble, 4 r2 shot!", "r1"),
        ("0 r1 cross, 2 r3 touch, 4 r2 shot!", "r3"),
        ("0 r1 pass, 2 r3 dribble, 4 r2 shot!", ""),
        ("0 r1 pass, 2 b1 touch, 4 r2 shot!", ""),
        ("0 r1 pass, 2 b1 foul, 60 r2 shot!", ""),
    ],
)
def test_an_assist_is_a_team_mates_last_touch_with_no_stoppage_since(play, assist):
    (account,) = story_of(logged(f"{play}, 99 b1 kick_off")).decisive["account"]
    assert account.partition("Assist by ")[2].rstrip(".") == assist
