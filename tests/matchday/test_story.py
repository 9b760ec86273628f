"""Passages of play whose story is known."""

import pandas as pd
import pytest

from bayesfoot.data.actions import enriched_actions
from bayesfoot.data.events.columns import as_event_table
from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.matchday.story import Story, punished
from bayesfoot.passing.measures.value.model import state_value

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
    found = punished(enriched_actions(logged(play))).fillna({"player": "nobody"})
    rows = found[["player", "how", "time", "seconds", "result"]].to_numpy().tolist()
    assert rows == ([told] if told else [])


def story_of(events):
    return Story.of(events, cut_possessions(events), ["Reds", "Blues"], state_value("epl-2017"))


def test_the_score_and_who_had_the_ball():
    story = story_of(logged("0 r1 pass-, 400 b1 pass, 600 b2 own_goal, 601 r1 substitution"))
    assert list(story.sides["goals"]) == [1, 0]
    assert list(story.sides["share"]) == pytest.approx([2 / 3, 1 / 3])
    assert list(story.spells["share"]) == pytest.approx([1, 1 / 3])
    assert story.incidents[["team", "what"]].to_numpy().tolist() == [
        ["Reds", "own goal"],
        ["Reds", "substitution"],
    ]


def test_a_pass_adds_only_if_the_ball_is_kept():
    events = logged("0 r1 pass, 2 r2 pass, 4 r3 cross, 6 b1 aerial")
    events = events.assign(x=[10.0, 0, 40, -48], y=0.0, end_x=[0.0, 40, 48, 0], end_y=0.0)
    added = story_of(events).passes.set_index("passer")["added"]
    assert list(added.index) == ["r1", "r2"]
    assert added["r1"] < 0 < added["r2"]
