from pathlib import Path

import kloppy
import numpy as np
import pandas as pd
import pytest

import bayesfoot
from bayesfoot.data.events.possessions import cut_actions, cut_possessions

SAMPLES = Path(kloppy.__file__).parent / "tests" / "files"
RESTARTS = {"throw_in", "free_kick", "corner", "goal_kick", "kick_off"}


def play(script):
    """From "R pass-, B tackle+". Event i is by player i at (i, 1), and a pass goes to (i.5, 2)."""
    steps = [step.split() for step in script.split(",")]
    events = pd.DataFrame(
        [(team, kind.rstrip("+-"), {"+": True, "-": False}.get(kind[-1])) for team, kind in steps],
        columns=["team", "type", "success"],
    )
    at = events.index * 1.0
    named = {"player": events.index.astype(str), "recipient": "mate"}
    return events.assign(
        match="m", period=1, time=at, x=at, y=1.0, end_x=at + 0.5, end_y=2, **named
    )


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("R shot, B save, B pass", "shot censored"),
        ("R pass, B foul, R free_kick", "restart censored"),
        ("R pass, B foul, R shot, B goal_kick", "restart shot censored"),
        ("R pass, R foul, B free_kick", "turnover censored"),
        ("R pass, R out, B throw_in", "turnover censored"),
        ("R pass, B block, R throw_in", "restart censored"),
        ("R cross, B aerial+, B clearance, B out, R corner", "restart turnover censored"),
        ("R cross, B clearance, R pass", "turnover turnover censored"),
        ("R cross, B pass, B out, R throw_in", "turnover turnover censored"),
        (
            "R clearance, R out, B throw_in, R clearance, B corner",
            "turnover restart turnover censored",
        ),
        ("R cross, B own_goal, B kick_off", "restart censored"),
        ("B pass, R pass, R own_goal, R kick_off", "turnover restart censored"),
        ("R cross, B clearance, B own_goal, B kick_off", "restart restart censored"),
        ("R pass, B foul", "censored"),
    ],
)
def test_endings(script, expected):
    table = cut_possessions(play(script))
    assert " ".join(table["ending"]) == expected
    assert table["lost_x"].notna().equals(table["ending"] == "turnover")


@pytest.mark.parametrize(
    ("script", "x", "player"),
    [
        ("R pass-, B interception, B carry, B pass", -1, "0"),
        ("R cross-, B keeper_pick_up, B pass", -1, "0"),
        ("R pass-, B pass", 0.5, "0"),
        ("R pass-, B clearance", -1, "0"),
        ("R pass-, B touch, R out, B throw_in", -3, "0"),
        ("R pass+, B tackle+, B pass", -1, "mate"),
        ("R pass+, B tackle+, R dribble-, B pass", -1, "2"),
        ("R pass-, B interception, R recovery, R bad_touch, B recovery, B pass", -4, "3"),
        ("R pass+, R foul, B free_kick", -2, "1"),
        ("R pass-, B recovery, R foul, B free_kick", -1, "0"),
        ("R clearance, B recovery, B pass", -1, "nobody"),
    ],
)
def test_where_the_ball_was_lost_and_by_whom(script, x, player):
    lost = cut_actions(play(script), with_endings=True).fillna({"lost_by": "nobody"}).iloc[0]
    assert (lost["lost_x"], lost["lost_y"], lost["lost_by"]) == (x, 2 if x > 0 else -1, player)


def test_the_score_and_the_numbers_are_those_at_the_start():
    events = play("R shot, B kick_off, B card, R pass, R own_goal, R kick_off").assign(card="red")
    table = cut_possessions(events.assign(goal=events.index == 0))
    assert table["lead"].tolist() == [0, -1, 1, 0]
    assert table["extra_players"].tolist() == [0, 0, 1, 1]


def test_the_lead_is_empty_unless_the_events_could_show_a_goal():
    events = play("R shot, B goal_kick")
    assert cut_possessions(events)["lead"].isna().all()
    logged = events.assign(score_known=True)
    assert cut_possessions(logged)["lead"].tolist() == [0, 0]


@pytest.mark.parametrize(
    "name",
    [
        "statsbomb_event.json",
        "statsbomb_15986_event.json",
        "statsperform_event_ma3.json",
        "wyscout_events_v2.json",
        "wyscout_events_v3.json",
        "impect_events.json",
        "datafactory_events.json",
        "metrica_events.json",
        "sportec-match",
        "pff-match",
    ],
)
def test_a_side_that_restarts_play_did_not_lose_the_ball(name, request):
    """Walks back from each restart, past whatever isn't a deliberate play of the ball."""
    folder = SAMPLES if name.endswith("json") else request.getfixturevalue("shared_data")
    metadata = [SAMPLES / "epts_metrica_metadata.xml"] * name.startswith("metrica")
    events = bayesfoot.read_events([folder / name, *metadata])
    actions = cut_actions(events, with_endings=True)
    kept = given = 0
    for _, period in events.groupby("period"):
        latest = None
        for event in period.itertuples():
            if event.type in RESTARTS and latest is not None and latest.type != "shot":
                ending = actions.loc[latest.Index :, "ending"].dropna().iloc[0]
                if latest.team == event.team:
                    kept += 1
                    assert ending != "turnover", event
                else:
                    given += ending == "turnover"
            is_play = event.type in {"pass", "cross", "shot", *RESTARTS}
            is_ours = latest is not None and event.team == latest.team
            if is_play or (event.Index in actions.index and (event.type == "dribble" or is_ours)):
                latest = event
            elif event.Index in actions.index and latest is not None and latest.type != "shot":
                # If we play on after their header or clearance, that is another possession.
                later = actions.loc[event.Index :].iloc[1:]
                answer = later[(later["team"] != event.team) | later["type"].isin(RESTARTS)].head(1)
                latest = latest if answer["type"].isin(RESTARTS).all() else None
    assert kept > 10
    assert given > 10
    lost = actions[actions["ending"] == "turnover"]
    assert (np.abs(lost[["lost_x", "lost_y"]]) < [56, 38]).all(axis=None)


def test_a_ball_isnt_won_where_its_winner_cant_have_been():
    events = play("R pass-, B interception, B pass").assign(player=["r", "b", "b"])
    far = events.assign(x=[0, -40, 20])
    assert cut_possessions(events)["lost_x"][0] == -1
    assert cut_possessions(far.assign(player=["r", "b", "c"]))["lost_x"][0] == 40
    assert cut_possessions(far)["lost_x"][0] == -20
