"""Every provider's reader, on the sample matches that come with kloppy."""

import json
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import kloppy
import pandas as pd
import pytest
from kloppy import sportec, statsbomb, statsperform, wyscout

from bayesfoot.data.events.columns import COLUMN_TYPES, TYPES
from bayesfoot.data.events.reading import read_events
from bayesfoot.errors import InputError
from bayesfoot.possession.evidence import gather_evidence
from bayesfoot.possession.rule import cut_possessions

SAMPLES = Path(kloppy.__file__).parent / "tests" / "files"


def statsbomb_shots(raw):
    return sum(event["type"]["name"] == "Shot" for event in raw)


def opta_shots(raw):
    return sum(event["typeId"] in (13, 14, 15, 16) for event in raw["liveData"]["event"])


WHOLE_MATCHES = {
    "statsbomb_event.json": statsbomb_shots,
    "statsbomb_15986_event.json": statsbomb_shots,
    "statsbomb_3788741_event.json": statsbomb_shots,
    "statsperform_event_ma3.json": opta_shots,
    "wyscout_events_v2.json": lambda raw: sum(
        event["subEventName"] in (33, 35, 100) for event in raw["events"]
    ),
    "wyscout_events_v3.json": lambda raw: sum(bool(event["shot"]) for event in raw["events"]),
    "impect_events.json": lambda raw: sum(bool(event["shot"]) for event in raw),
    "datafactory_events.json": lambda raw: sum(
        event["type"] != 10 for event in raw["incidences"]["shots"].values()
    ),
    "metrica_events.json": lambda raw: sum(e["type"]["name"] == "SHOT" for e in raw["data"]),
}


@cache
def sample(name):
    # Three files of Metrica's metadata lie beside its events, so one has to be named.
    metadata = [SAMPLES / "epts_metrica_metadata.xml"] * name.startswith("metrica")
    return read_events([SAMPLES / name, *metadata])


def raw(name):
    return json.loads((SAMPLES / name).read_bytes())


def count(name, *types):
    return sample(name)["type"].isin(types).sum()


@pytest.mark.parametrize("name", WHOLE_MATCHES)
def test_a_whole_match_has_its_possessions_and_shots(name):
    possessions = cut_possessions(sample(name))
    assert 200 <= len(possessions) <= 480
    assert (possessions["outcome"] == "shot").sum() == WHOLE_MATCHES[name](raw(name))
    assert 50 < possessions["duration"].sum() / 60 < 70


@pytest.mark.parametrize("name", WHOLE_MATCHES)
def test_clocks_and_places_mean_the_same_for_all(name):
    events = sample(name)
    assert events.dtypes.astype(str).to_dict() == COLUMN_TYPES
    assert set(events["type"]) <= TYPES
    assert events["event"].is_unique
    clock = events.groupby("period")["time"]
    assert clock.min().between(0, 10).all()
    assert clock.max().between(44 * 60, 55 * 60).all()
    shots = events[events["type"] == "shot"]
    assert shots.groupby(["period", "team"])["x"].median().between(25, 52.5).all()
    assert events["y"].abs().quantile(0.99) == pytest.approx(34, abs=2)


@pytest.mark.parametrize("name", [name for name in WHOLE_MATCHES if "metrica" not in name])
def test_passers_are_known(name):
    passes = sample(name).query("type == 'pass'")
    assert passes[["player", "player_id", "team_id", "position"]].notna().all(axis=None)
    assert passes["shirt"].notna().all() or name == "wyscout_events_v2.json"
    by_depth = passes.groupby("position")["x"].mean().sort_values()
    assert list(by_depth.index) == ["goalkeeper", "defender", "midfielder", "forward"]


def test_a_left_back_plays_at_positive_y():
    name = "statsbomb_3788741_event.json"
    sides = {e["id"]: e["position"]["name"] for e in raw(name) if "position" in e}
    assert sample(name).groupby(sample(name)["event"].map(sides))["y"].mean()["Left Back"] > 15
    name = "wyscout_events_v3.json"
    sides = {str(e["id"]): e["player"]["position"] for e in raw(name)["events"]}
    assert sample(name).groupby(sample(name)["event"].map(sides))["y"].mean()["LB"] > 15


def test_statsbomb_flags_become_events():
    name = "statsbomb_3788741_event.json"
    logged, events = raw(name), sample(name)
    won = events[events["success"].fillna(False)]["type"].value_counts()
    assert won["aerial"] == sum('"aerial_won"' in json.dumps(event) for event in logged)
    dribbles = [event["dribble"]["outcome"]["name"] for event in logged if "dribble" in event]
    assert won["dribble"] == dribbles.count("Complete")
    fouls = [e.get("foul_committed", {}) for e in logged if e["type"]["name"] == "Foul Committed"]
    assert count(name, "foul") == sum("advantage" not in foul for foul in fouls) < len(fouls)
    outcomes = [e["pass"].get("outcome", {}).get("name") for e in logged if "pass" in e]
    assert count(name, "offside") == outcomes.count("Pass Offside") + 1  # and one of its own
    assert count(name, "own_goal") == 1
    kicks = ("pass", "cross", "throw_in", "free_kick", "corner", "goal_kick", "kick_off")
    assert count(name, *kicks) == len(outcomes)


def test_carries_receipts_and_pressures_change_nothing(tmp_path):
    name, idle = "statsbomb_15986_event.json", ("Carry", "Ball Receipt*", "Pressure")
    kept = [event for event in raw(name) if event["type"]["name"] not in idle]
    (tmp_path / name).write_text(json.dumps(kept))
    without = read_events([tmp_path / name, SAMPLES / "statsbomb_15986_lineup.json"])
    columns = ["team", "length", "outcome"]
    assert cut_possessions(without)[columns].equals(cut_possessions(sample(name))[columns])


def test_what_kloppy_leaves_untyped_or_mistypes():
    logged = raw("datafactory_events.json")["incidences"]
    for ours, theirs in {"clearance": "clearances", "goal_kick": "goalkick"}.items():
        assert count("datafactory_events.json", ours) == len(logged[theirs])
    assert count("datafactory_events.json", "own_goal") == 1

    duels = [event["duel"]["duelType"] for event in raw("impect_events.json") if event["duel"]]
    aerials = sample("impect_events.json").query("type == 'aerial'")
    assert aerials["success"].sum() == duels.count("AERIAL_DUEL")

    logged = raw("wyscout_events_v3.json")["events"]
    kicks = ("pass", "cross", "throw_in", "free_kick", "corner", "goal_kick")
    passes = sum(bool(e["pass"]) and e["type"]["primary"] != "fairplay" for e in logged)
    assert count("wyscout_events_v3.json", *kicks) == passes


def test_stats_perform_xml_is_its_json():
    pd.testing.assert_frame_equal(
        sample("statsperform_event_ma3.xml"), sample("statsperform_event_ma3.json")
    )


def test_opta_has_no_shot_for_an_own_goal_or_a_shoot_out():
    logged = ElementTree.parse(SAMPLES / "opta_f24.xml").iter("Event")
    shots = sum(
        event.get("type_id") in ("13", "14", "15", "16")
        and event.get("period_id") != "5"
        and event.find("Q[@qualifier_id='28']") is None
        for event in logged
    )
    assert (cut_possessions(sample("opta_f24.xml"))["outcome"] == "shot").sum() == shots
    assert count("opta_f24.xml", "own_goal") == 1


def test_sportec():
    logged, events = ElementTree.parse(SAMPLES / "sportec_events.xml"), sample("sportec_events.xml")
    assert set(events["match"]) == {logged.find("Event").get("MatchId")}
    assert count("sportec_events.xml", "shot") == len(logged.findall(".//ShotAtGoal"))
    assert (events.query("type == 'shot'")["x"] > 25).all()
    # From 1.40, 5.42 on a pitch of 100 by 68, by the team that attacks leftwards.
    assert events.query("type == 'cross'")[["x", "y"]].to_numpy().tolist() == [[48.6, 28.58]]


DATASETS = {
    "statsbomb_15986_event.json": lambda events: statsbomb.load(
        events, SAMPLES / "statsbomb_15986_lineup.json"
    ),
    "statsperform_event_ma3.json": lambda events: statsperform.load_event(
        SAMPLES / "statsperform_event_ma1.json", events
    ).transform(to_orientation="STATIC_HOME_AWAY"),
    "sportec_events.xml": lambda events: sportec.load_event(events, SAMPLES / "sportec_meta.xml"),
    "wyscout_events_v3.json": wyscout.load,
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", DATASETS)
def test_a_kloppy_dataset_gives_what_its_file_does(name):
    events = read_events(DATASETS[name](SAMPLES / name))
    pd.testing.assert_frame_equal(
        events.drop(columns="match"), sample(name).drop(columns="match"), atol=0.02
    )


def test_a_wyscout_v2_dataset_is_evidence():
    evidence = gather_evidence(events=wyscout.load(SAMPLES / "wyscout_events_v2.json"))
    assert (evidence.name, evidence.data.cells["shot"].sum()) == ("events", 33)
    assert set(evidence.data.sides["team"]) == {"Leicester City FC", "Liverpool FC"}


def test_our_table_holds_all_that_was_read(tmp_path):
    events = sample("impect_events.json")
    events.to_csv(tmp_path / "events.csv", index=False)
    for source in (events, tmp_path / "events.csv"):
        pd.testing.assert_frame_equal(read_events(source), events)


def test_line_ups_that_could_be_either_are_not_guessed():
    with pytest.raises(InputError, match=r"metrica_events\.json: its line-ups could be"):
        read_events(SAMPLES / "metrica_events.json")
