import re
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from bayesfoot.data.events.possessions import cut_actions, cut_possessions
from bayesfoot.errors import InputError

COLUMNS = ["match", "period", "time", "duration", "team", "opponent", "length", "outcome"]
CONTEXT = ["lead", "extra_players", "ending", "lost_x", "lost_y"]
RESTARTS = ["throw_in", "free_kick", "corner", "goal_kick", "kick_off"]
PLAYED = ["pass", "cross", "clearance", "shot", *RESTARTS]
STOPPAGES = ["foul", "offside", "out", "whistle", "own_goal", "goal_conceded"]
CONTESTS = ["dribble", "aerial"]


def play(script, **columns):
    """Events a second apart, from a script such as "Reds pass, Blues foul"."""
    events = pd.DataFrame([step.split() for step in script.split(",")], columns=["team", "type"])
    return events.assign(**{"match": "m", "period": 1, "time": events.index * 1.0} | columns)


def told(events):
    return ", ".join(
        f"{p.team} {p.length} {p.outcome}" for p in cut_possessions(events).itertuples()
    )


def read_markdown_table(table):
    unpadded = re.sub(r" *\| *", "|", table)
    return pd.read_csv(StringIO(unpadded), sep="|", skiprows=[1]).iloc[:, 1:-1]


def test_the_worked_example_in_the_docs():
    page = (Path(__file__).parents[2] / "docs" / "possessions.md").read_text(encoding="utf-8")
    section = page.split("## A worked example")[1].split("\n## ")[0]
    events, expected = map(read_markdown_table, re.findall(r"(?m)(?:^\|.*\n)+", section))
    events["match"] = "m"
    pd.testing.assert_frame_equal(cut_possessions(events)[list(expected)], expected)
    actions = cut_actions(events)
    assert actions["possession"].tolist() == [0, 0, 0, 0, 1, 1, 2, 2, 3, 3]
    assert actions["step"].tolist() == [1, 2, 3, 4, 1, 2, 1, 2, 1, 2]
    assert actions.index.tolist() == [0, 1, 3, 4, 6, 7, 9, 11, 13, 14]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("Reds pass, Blues tackle, Reds pass", "Reds 2 censored"),
        ("Reds pass, Blues clearance, Reds pass", "Reds 1 loss, Blues 1 loss, Reds 1 censored"),
        ("Reds shot, Blues save, Reds shot", "Reds 1 shot, Reds 1 shot"),
        ("Reds pass, Blues bad_touch, Reds throw_in", "Reds 1 loss, Reds 1 censored"),
        ("Reds pass, Blues foul", "Reds 1 loss"),
        ("Blues foul, Blues out, Reds shot, Reds out", "Reds 1 shot"),
        (
            "Reds cross, Blues pass, Blues own_goal, Blues pass",
            "Reds 1 loss, Blues 1 loss, Blues 1 censored",
        ),
        ("Reds pass, Reds aerial, Blues aerial, Blues pass", "Reds 1 loss, Blues 2 censored"),
        ("Reds dribble, Blues foul, Reds free_kick", "Reds 1 loss, Reds 1 censored"),
    ],
)
def test_short_passages(script, expected):
    assert told(play(script)) == expected


def test_periods_end_possessions_and_shoot_outs_have_none():
    events = play("Reds pass, Reds pass, Reds shot, Blues shot", period=[1, 2, 3, 5])
    assert told(events) == "Reds 1 censored, Reds 1 censored, Reds 1 shot"


def test_a_stoppage_need_not_be_anyones():
    events = play("Reds pass, Reds out, Blues pass", team=["Reds", None, "Blues"])
    assert told(events) == "Reds 1 loss, Blues 1 censored"


@pytest.mark.parametrize("rows", [0, 2])
def test_no_actions_give_an_empty_table(rows):
    events = play("Reds tackle, Blues foul").head(rows)
    assert cut_possessions(events).to_dict("list") == {name: [] for name in COLUMNS + CONTEXT}
    assert cut_actions(events).empty


def test_a_third_team_is_refused():
    with pytest.raises(InputError, match=r"Match m needs two teams.*Greens"):
        cut_possessions(play("Reds pass, Blues pass, Greens pass"))


def random_events(seed, size=400):
    rng = np.random.default_rng(seed)
    types = ["pass"] * 20 + CONTESTS * 3 + PLAYED + STOPPAGES + ["tackle", "recovery"] * 2
    return pd.DataFrame(
        {
            "match": rng.choice(["a", "b", "c"], size),
            "period": rng.integers(1, 6, size),
            "time": rng.integers(0, 60, size) * 1.0,
            "team": rng.choice(["Reds", "Blues"], size, p=[0.75, 0.25]),
            "type": rng.choice(types, size),
            "success": rng.choice([True, False, None], size),
            "goal": rng.random(size) < 0.03,
        }
    )


def is_action(event, later):
    if event.type not in CONTESTS:
        return event.type in PLAYED
    if event.success is not None:
        return event.success
    return next((other.team for other in later if other.type in PLAYED), None) == event.team


def slow_period(events):
    """The rule as the docs tell it, one event at a time."""
    held, clock = [], None

    def end(outcome, time):
        first, length = held[0], len(held)
        held.clear()
        opponent = "Blues" if first.team == "Reds" else "Reds"
        start = (first.match, first.period, first.time)
        return (*start, time - first.time, first.team, opponent, length, outcome)

    for index, event in enumerate(events):
        if is_action(event, events[index + 1 :]):
            if held and event.type in RESTARTS:
                yield end("loss", clock)
            elif held and event.team != held[0].team:
                yield end("loss", event.time)
            held.append(event)
        if event.type == "shot":
            yield end("shot", event.time)
        elif held and (event.type in STOPPAGES or event.goal):
            yield end("loss", event.time)
        clock = event.time
    if held:
        yield end("censored", clock)


@pytest.mark.parametrize("seed", range(25))
def test_the_rule_agrees_with_a_plain_loop(seed):
    events = random_events(seed)
    expected = [
        possession
        for _, period in events[events["period"] < 5].groupby(["match", "period"])
        for possession in slow_period(sorted(period.itertuples(), key=lambda event: event.time))
    ]
    possessions = cut_possessions(events)
    pd.testing.assert_frame_equal(possessions[COLUMNS], pd.DataFrame(expected, columns=COLUMNS))
    steps = cut_actions(events).groupby("possession")["step"].max()
    assert steps.tolist() == possessions["length"].tolist()
