"""Kick tables with no velocities: from StatsBomb's 360 frames, and as people type them."""

import json
from io import StringIO
from pathlib import Path

import kloppy
import numpy as np
import pandas as pd
import pytest
from made_up_match import play
from matplotlib.path import Path as Outline

import bayesfoot
from bayesfoot import passes, read_kicks
from bayesfoot.data.events.reading import Batch, join_matches
from bayesfoot.data.kicks.freeze_frames import framed_kicks, list_framed
from bayesfoot.errors import InputError
from bayesfoot.passing.matches import kick_matches

SAMPLE = Path(kloppy.__file__).parent / "tests" / "files" / "statsbomb_3788741_event.json"
TEAMMATES = [(75, 41), (90, 38), (60, 10)]


def logged(number, end, outcome=None):
    detail = {"end_location": end, "recipient": {"id": 9, "name": "Nine"}}
    return {
        "id": f"e{number}",
        "period": 1,
        "timestamp": f"00:00:{10 * number:02}.000",
        "type": {"name": "Pass"},
        "play_pattern": {"name": "Regular Play"},
        "team": {"id": 1, "name": "Reds"},
        "player": {"id": 8, "name": "Eight"},
        "location": [60.5, 40.5],
        "pass": detail | ({"outcome": {"name": outcome}} if outcome else {}),
    }


def open_data(folder, match=7, framed=True):
    """Three passes in one direction, which end differently; one at nobody; one with no frame."""
    events = [
        logged(1, [90.5, 40.5]),
        logged(2, [66.5, 40.5], "Incomplete"),
        logged(3, [120, 40.5], "Out"),
        logged(4, [30.5, 60.5]),
        logged(5, [90.5, 40.5]),
    ]
    spots = [{"location": [60, 40], "teammate": True, "actor": True}]
    spots += [{"location": place, "teammate": True} for place in TEAMMATES]
    spots += [{"location": [67, 41], "teammate": False}]
    spots += [{"location": [114, 40], "teammate": False, "keeper": True}]
    frames = [{"event_uuid": f"e{number}", "freeze_frame": spots} for number in range(1, 5)]
    for name, content in [("events", events), ("three-sixty", frames)][: 1 + framed]:
        (folder / name).mkdir(exist_ok=True)
        (folder / name / f"{match}.json").write_text(json.dumps(content))
    return folder / "events" / f"{match}.json"


def test_the_target_follows_from_the_direction_whatever_the_outcome(tmp_path):
    kicks = read_kicks(passes.extract(events=open_data(tmp_path)))
    assert kicks.passes["outcome"].tolist() == ["complete", "intercepted", "out"]
    shares = kicks.players.query("role == 'teammate'")["intended"].to_numpy().reshape(3, 3)
    assert (shares == shares[0]).all()
    assert 0.5 < shares[0].sum() < 0.95  # seven team-mates are out of view
    assert shares[0, 0] == 0 < shares[0, 2] < shares[0, 1]
    got = kicks.players.query("received")[["kick", "role", "player"]].to_numpy().tolist()
    assert got == [[0, "teammate", "Nine"], [1, "opponent", "unnamed 1"]]
    assert kicks.passes["passer"].eq("Eight").all()
    assert kicks.players.query("position == 'goalkeeper'")["x"].tolist() == [47] * 3


def test_a_passer_far_from_the_logged_ball_is_not_taken_as_seen(tmp_path):
    file = open_data(tmp_path)
    events = json.loads(file.read_text())
    events[1]["location"] = [50, 40.5]
    file.write_text(json.dumps(events))
    assert passes.extract(events=file).query("role == 'passer'")["visible"].tolist() == [1, 0, 1]


def test_a_season_is_extracted_with_an_account(run, tmp_path):
    for match in (7, 8, 9):
        open_data(tmp_path, match, framed=match < 9)
    result = run("passes", "extract", "--events", "events", "--folder", "kicks", "--workers", 1)
    assert result.status == 0
    assert "Match 8: kept 3 of 5 passes." in result.err
    assert "Left out 1: it has no freeze frame." in result.err
    assert "Left out 1: no team-mate in view is within 60° of its direction." in result.err
    assert "Left out match 9, whose freeze frames aren't here." in result.err
    assert read_kicks("kicks").passes["match"].tolist() == ["7"] * 3 + ["8"] * 3


def test_events_without_frames_are_refused(tmp_path):
    with pytest.raises(InputError, match="need the StatsBomb 360 frames"):
        passes.extract(events=open_data(tmp_path, framed=False))
    with pytest.raises(InputError, match="no freeze frames, so its passes need tracking"):
        passes.extract(events=SAMPLE.with_name("wyscout_events_v3.json"))
    with pytest.raises(InputError, match="an event table, with no freeze frames"):
        passes.extract(events=play(passes=3)[1])


@pytest.fixture(scope="module")
def table():
    return passes.extract(events=SAMPLE)


def test_a_real_match_keeps_failures_as_often_as_complete_passes(table):
    raws = [raw for raw in json.loads(SAMPLE.read_bytes()) if "pass" in raw]
    outcome = [raw["pass"].get("outcome", {}).get("name", "Complete") for raw in raws]
    kept = pd.Series([raw["id"] for raw in raws]).isin(table["pass"]).groupby(outcome).mean()
    assert kept["Complete"] > 0.75
    assert kept["Incomplete"] == pytest.approx(kept["Complete"], abs=0.04)
    assert table.query("role == 'opponent' and position == 'goalkeeper'")["x"].min() > 25
    assert read_kicks(table).unusable.empty


def test_targets_are_put_out_of_view_as_often_as_real_passes_end_there(table):
    frames = json.loads(SAMPLE.with_name("statsbomb_3788741_360.json").read_bytes())
    area = {frame["event_uuid"]: np.reshape(frame["visible_area"], (-1, 2)) for frame in frames}
    logged = {raw["id"]: raw.get("pass") for raw in json.loads(SAMPLE.read_bytes())}
    unseen = 1 - table.groupby("pass")["intended"].sum()
    is_out = unseen.index.to_series().map(
        lambda name: not Outline(area[name]).contains_point(logged[name]["end_location"])
    )
    assert unseen.mean() == pytest.approx(is_out.mean(), abs=0.04)
    assert unseen[is_out].mean() > 2 * unseen[~is_out].mean()


def test_hiding_the_names_and_those_out_of_view_does_not_raise_the_chances(shared_data):
    (match,) = list_framed([shared_data / "pff-match"]).values()
    frames = match.copies[0].reader.read(match.copies[0])

    def filmed(one):
        seen = [player for player in one.players if player.visible or player.role == "passer"]
        return one._replace(players=seen, target_id=None)

    def joined(frames):
        events = join_matches([Batch("pff", "pff", frames.events)])
        return framed_kicks(frames._replace(events=events))[0]

    def chances(table):
        return passes.predict(table, position_error=0).set_index("pass")["p"]

    hidden = {name: filmed(one) for name, one in frames.passes.items()}
    guessed = chances(joined(frames._replace(passes=hidden, people=None)))
    table = joined(frames)
    assert guessed.mean() == pytest.approx(chances(table)[guessed.index].mean(), abs=0.015)
    middling = guessed[guessed.between(0.6, 0.8)]
    outcomes = table.groupby("pass")["outcome"].first()[middling.index]
    error = (middling * (1 - middling)).sum() ** 0.5 / len(middling)
    assert abs(middling.mean() - outcomes.isin(["complete", "offside"]).mean()) < 2.5 * error < 0.1


def test_unnamed_players_are_not_rated(tmp_path):
    with pytest.raises(InputError, match="most players in the frames are unnamed"):
        passes.players(passes.extract(events=open_data(tmp_path)))


def typed(yes="1", no="0"):
    return f"""match,pass,role,player,x,y,intended
a,1,ball,,10,5,
a,1,passer,Red 8,9.5,5,{no}
a,1,teammate,Red 9,28,12,{yes}
a,1,opponent,Blue 5,24,4,{no}
b,1,ball,,10,5,
b,1,passer,Red 8,9.5,5,
b,1,teammate,Red 9,28,12,
b,1,opponent,Blue 5,24,4,
"""


@pytest.mark.parametrize("words", [("1", "0"), ("TRUE", "FALSE"), (" Yes", "no"), ("1.0", "")])
def test_intended_may_be_a_flag(tmp_path, words):
    (tmp_path / "kicks.csv").write_text(typed(*words))
    for source in (tmp_path / "kicks.csv", pd.read_csv(tmp_path / "kicks.csv")):
        assert read_kicks(source).players["intended"].fillna(0).tolist() == [0, 1, 0, 0, 0, 0]


def test_a_match_with_no_target_is_read_if_its_table_has_some():
    assert [len(match.load()) for match in kick_matches(pd.read_csv(StringIO(typed())))] == [1, 1]


def test_control_takes_players_without_velocities_to_stand_still(caplog):
    table = pd.read_csv(StringIO(typed()))
    maps = bayesfoot.control(table, cells=(8, 4))
    assert "taken to be standing still" in caplog.text
    assert maps.equals(bayesfoot.control(table.assign(vx=0, vy=0), cells=(8, 4)))


def test_tracking_names_targets_only_if_the_events_do_so_for_failures():
    tracking, events = play(passes=20)
    teammate = events.groupby("team")["player"].transform(lambda players: np.roll(players, 1))
    success = events["to"].str.split().str[0] == events["team"]
    events = events.assign(success=success, recipient=teammate)
    table = passes.extract(tracking, events)
    named = events[events["recipient"] != events["player"]]
    assert table.query("intended == 1")["player"].tolist() == named["recipient"].tolist()
    leaky = passes.extract(tracking, events.assign(recipient=teammate.where(success)))
    assert leaky["intended"].isna().all()
    # Naming targets doesn't excuse a tracked pass from having its velocity.
    table.loc[0, ["vx", "vy"]] = np.nan
    assert read_kicks(table).unusable["reason"].str.startswith("`vx` has no value").tolist() == [1]
