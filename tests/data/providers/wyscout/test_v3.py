import json

import pandas as pd
import pytest
from field_deletion import check_deletions
from provider_samples import SAMPLES, dataset_of, events_of, sample_json
from wyscout_files import BLUES, REDS, TEAMS, falling_ids, match_file, sheet, values, write

from bayesfoot.data.events.reading import read_events


def v3(clock, team, primary, *secondary, **details):
    return {
        "id": next(falling_ids),
        "matchId": 7,
        "matchPeriod": "2H",
        "matchTimestamp": f"00:{clock}",
        "type": {"primary": primary, "secondary": secondary},
        "location": {"x": 70, "y": 25},
        "team": {"id": team, "name": TEAMS[team - 1]["name"]},
        "player": {"id": 10 * team, "name": f"No. {10 * team}", "position": "LCB3"},
    } | {name.rstrip("_"): value for name, value in details.items()}


def kick(accurate=True, height=None, to=12, end=(90, 50)):
    recipient, end = {"id": to, "name": f"No. {to}"}, {"x": end[0], "y": end[1]}
    return {"accurate": accurate, "height": height, "recipient": recipient, "endLocation": end}


V3_PLAY = [
    v3("45:01.250", REDS, "pass", pass_=kick()),
    v3("45:03", REDS, "pass", "cross", pass_=kick(False, "blocked", 0, (100, 100))),
    v3("45:04", BLUES, "interception", "pass", "head_pass", pass_=kick(False, "high", 10)),
    v3("45:05", REDS, "duel", "aerial_duel", aerialDuel={"firstTouch": True, "height": 180}),
    v3("45:06", BLUES, "duel", "defensive_duel", groundDuel={"duelType": "defensive_duel"}),
    v3("45:07", BLUES, "infraction", "red_card", infraction={"yellowCard": True, "redCard": True}),
    v3("46:00", REDS, "penalty", "penalty_goal", shot={"isGoal": True, "onTarget": True}),
    v3("46:01", BLUES, "shot_against", "penalty_conceded_goal"),
    v3("48:00", REDS, "own_goal", "goal"),
    v3("49:00", BLUES, "game_interruption", "ball_out"),
]
V3_PARTS = {
    "match": sheet((1, 1), [{"playerOut": 10, "playerIn": 11, "minute": 49}]),
    "substitutions": {REDS: {"2H": {"200": {"in": [{"playerId": 11}], "out": [{"playerId": 10}]}}}},
}


def test_v3(read, caplog):
    table = read(V3_PLAY, **V3_PARTS)
    assert values(table, "time", "type", "goal", "recipient", "kind", "end_x", "card") == [
        (1.25, "pass", False, "No. 12", "ground", 42, None),
        (3, "cross", False, None, None, None, None),
        (4, "pass", False, None, "head", 42, None),
        (5, "aerial", False, None, None, None, None),
        (6, "tackle", False, None, None, None, None),
        (7, "foul", False, None, None, None, None),
        (7, "card", False, None, None, None, "red"),
        (60, "shot", True, None, None, None, None),
        (61, "goal_conceded", False, None, None, None, None),
        (180, "own_goal", False, None, None, None, None),
        (200, "substitution", False, "Red 14", None, None, None),
        (240, "out", False, None, None, None, None),
    ]
    assert values(table, "home", "position", "shirt")[0] == ("Blues", "defender", 9)
    assert not caplog.messages


def test_v3_names_a_type_that_it_does_not_know(read, caplog):
    new = [v3("50:00", REDS, "drop_ball"), v3("50:05", REDS, "kick_in", pass_=kick())]
    assert read([*V3_PLAY, *new])["type"].tolist()[-2:] == ["out", "pass"]
    assert "'drop_ball', left out" in caplog.text
    assert "'kick_in', read as `pass`" in caplog.text


def test_v3_needs_only_the_fields_that_it_uses(tmp_path):
    files = {"7.json": match_file(V3_PLAY, match=sheet((1, 1)))}
    check_deletions(files, tmp_path, seed=3, per_field=1)


def test_a_substitution_survives_the_loss_of_any_one_field(tmp_path):
    files = {"7.json": match_file(V3_PLAY[-3:], **V3_PARTS)}
    # The second is known only from the file's own `substitutions`.
    timing = ["substitutions", "substitutions.1", "2H", "200", "out", "out.playerId"]
    check_deletions(files, tmp_path, seed=4, meaningful=timing, per_field=1)


def test_the_v3_sample_agrees_with_its_raw_events():
    raw, table = sample_json("wyscout_events_v3.json"), events_of("wyscout")
    logged = raw["events"]
    kicks = table[table["type"].isin(["pass", "cross", "throw_in", "free_kick", "corner"])]
    passes = [e for e in logged if e["pass"] and e["type"]["primary"] != "fairplay"]
    assert len(kicks) + (table["type"] == "goal_kick").sum() == len(passes)
    assert (table["type"] == "shot").sum() == sum(bool(e["shot"]) for e in logged)
    named = {
        str(e["id"]): e["pass"]["recipient"]["name"]
        for e in passes
        if e["pass"]["accurate"] and e["pass"]["recipient"]["id"] != e["player"]["id"]
    }
    assert table.set_index("event")["recipient"][list(named)].to_dict() == named
    sides = {str(e["id"]): e["player"]["position"] for e in logged}
    assert table.groupby(table["event"].map(sides))["y"].mean()["LB"] > 15
    assert values(table[table["goal"]], "team", "home") == [("Juventus", "Juventus")] * 3
    assert table["card"].value_counts().to_dict() == {"yellow": 2}


def test_substitutions_from_minutes_fall_near_the_seconds_that_v3_states(tmp_path):
    raw = json.loads((SAMPLES / "wyscout_events_v3.json").read_bytes())
    stated = {
        str(player["playerId"]): int(second)
        for periods in raw.pop("substitutions").values()
        for second, swap in periods["2H"].items()
        for player in swap["out"]
    }
    table = read_events(write(tmp_path, {"match.json": json.dumps(raw)}))
    changes = table[table["type"] == "substitution"]
    assert changes["period"].tolist() == [2] * len(stated)
    assert (changes["time"] - changes["player_id"].map(stated)).abs().max() < 45


@pytest.mark.filterwarnings("ignore")
def test_a_v3_dataset_gives_what_its_file_does():
    # kloppy keeps neither the substitutions nor the home side.
    ours = events_of("wyscout").query("type != 'substitution'").reset_index(drop=True)
    theirs = read_events(dataset_of("wyscout"))
    same = [name for name in ours if not name.startswith("home")]
    pd.testing.assert_frame_equal(theirs[same], ours[same])
    assert theirs["home"].isna().all()
