"""Metrica's events and tracking, on made-up logs and kloppy's samples."""

import json
import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest
from field_deletion import check_deletions
from provider_samples import SAMPLES, dataset_of, events_of, sample_json

from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.data.events.reading import read_events
from bayesfoot.data.tracking.reading import read_tracking
from bayesfoot.errors import InputError

FILES = [SAMPLES / "metrica_events.json", SAMPLES / "epts_metrica_metadata.xml"]


def parameter(name, value):
    return f"<ProviderParameter><Name>{name}</Name><Value>{value}</Value></ProviderParameter>"


def metadata(position="Left Back"):
    return f"""<main><Metadata><GlobalConfig><FrameRate>25</FrameRate>
{parameter("first_half_start", 250)}</GlobalConfig><Sessions><Session>
<Start>2022-05-07T12:00:00Z</Start><Score idLocalTeam="B"/>
<FieldSize><Width>100</Width><Height>60</Height></FieldSize></Session></Sessions><Teams>
<Team id="A"><Name>Larks</Name>{parameter("attack_direction_first_half", "left_to_right")}</Team>
<Team id="B"><Name>Owls</Name></Team></Teams><Players><Player id="A1" teamId="A"><Name>Ek</Name>
{parameter("position_type", position)}</Player></Players></Metadata></main>"""


def event(name, time, player="A1", *words, to=None):
    return {
        "team": {"id": player[0], "name": f"Team {player[0]}"},
        "type": {"name": name},
        "subtypes": [{"name": word} for word in words] or None,
        "start": {"time": time, "x": 0.6, "y": 0.25},
        "end": {"time": time, "x": 0.7, "y": 0.5},
        "period": 1,
        "from": {"id": player, "name": f"Player {player}"},
        "to": to and {"id": to, "name": f"Player {to}"},
    }


def log(*events):
    return json.dumps({"data": [{"index": n} | event for n, event in enumerate(events, start=1)]})


def read(folder, *events, sheet=None):
    (folder / "events.json").write_text(log(*events))
    if sheet:
        (folder / "metadata.xml").write_text(sheet)
    return read_events(folder)


def test_a_pass_has_its_recipient_end_and_kind(tmp_path):
    play = event("PASS", 12, "A1", "HEAD", to="A2"), event("PASS", 15, "B1")
    events = read(tmp_path, *play, sheet=metadata())
    columns = ["time", "player", "recipient", "kind", "x", "y", "end_x", "end_y", "home", "date"]
    assert events[columns].iloc[0].tolist() == [
        *(2, "Ek", "Player A2", "head", 10, 15, 20, 0, "Owls", pd.Timestamp("2022-05-07"))
    ]
    assert events[["x", "end_x"]].iloc[1].tolist() == [-10, -20]


@pytest.mark.parametrize(
    ("stated", "position"),
    [
        ("Goalkeeper", "goalkeeper"),
        ("Right Wing Back", "defender"),
        ("Defensive Midfield", "midfielder"),
        ("Attacking Midfielder", "midfielder"),
        ("Left Forward", "forward"),
        ("Unknown", ""),
    ],
)
def test_stated_positions_are_kept(tmp_path, stated, position):
    events = read(tmp_path, event("PASS", 12), event("PASS", 15, "B1"), sheet=metadata(stated))
    assert events["position"].fillna("").iloc[0] == position


def test_cards_and_goals_without_metadata(tmp_path):
    events = read(
        tmp_path,
        event("CARD", 10, "B1", "YELLOW"),
        event("SHOT", 20, "A1", "WOODWORK", "GOAL"),
        event("CARD", 30, "B1", "YELLOW"),
        event("CARD", 30, "B1", "RED"),
        event("BALL OUT", 40, "B2", "GOAL"),
    )
    assert events["type"].tolist() == ["card", "shot", "card", "own_goal"]
    assert events["card"].dropna().tolist() == ["yellow", "red"]
    assert events[events["goal"]]["team"].tolist() == ["Team A"]


def test_no_field_is_lost_in_silence(tmp_path):
    events = log(
        event("SET PIECE", 10, "A1", "KICK OFF"),
        event("PASS", 10, to="A2"),
        event("CHALLENGE", 12, "B1", "AERIAL", "WON"),
        event("BALL OUT", 14, "B1"),
        event("CARD", 15, "B1", "RED"),
        event("SHOT", 20, "A1", "SAVED"),
    )
    check_deletions(
        {"events.json": events, "metadata.xml": metadata()}, tmp_path, seed=5, meaningful=["data"]
    )


def test_the_whole_match():
    logged, events = sample_json(FILES[0].name)["data"], events_of("metrica")
    possessions = cut_possessions(events)
    assert (possessions["outcome"] == "shot").sum() == sum(e["type"]["id"] == 2 for e in logged)
    assert 50 < possessions["duration"].sum() / 60 < 70
    assert events["event"].is_unique
    assert events.groupby("period")["time"].min().between(0, 10).all()
    shots = events.query("type == 'shot'")
    assert shots.groupby(["period", "team"])["x"].median().between(25, 52.5).all()
    named = {str(e["index"]): e["to"]["name"] for e in logged if e["type"]["id"] == 1}
    assert events.set_index("event")["recipient"][list(named)].to_dict() == named


@pytest.mark.filterwarnings("ignore")
def test_a_kloppy_dataset_gives_what_its_files_do():
    ours, theirs = events_of("metrica"), read_events(dataset_of("metrica"))
    unknown = ["match", "date"]  # to kloppy
    pd.testing.assert_frame_equal(ours.drop(columns=unknown), theirs.drop(columns=unknown))


def test_metadata_that_could_be_either_is_not_guessed(tmp_path):
    (tmp_path / "one.xml").write_text(metadata())
    (tmp_path / "other.xml").write_text(metadata("Striker"))
    with pytest.raises(InputError, match=r"events\.json: its Metrica EPTS metadata could be"):
        read(tmp_path, event("PASS", 12), event("PASS", 15, "B1"))


def test_tracking_keeps_positions_and_needs_no_shirt(tmp_path):
    tree = ElementTree.parse(FILES[1])
    player = tree.find(".//Player[@id='Track_1']")
    player.remove(player.find("ShirtNumber"))
    player.find(".//ProviderParameter[Name='position_type']/Value").text = "Left Center Back"
    tree.write(tmp_path / "metadata.xml")
    shutil.copy(SAMPLES / "epts_metrica_tracking.txt", tmp_path)
    players = read_tracking(tmp_path).players.set_index("id")
    assert players.loc["Track_1", "position"] == "defender"
    assert pd.isna(players.loc["Track_1", "shirt"])
    assert players.loc["Track_2", "shirt"] == 2


@pytest.mark.parametrize("within", ["Session", "MatchParameters"])
def test_the_pitch_is_found_beside_the_match_parameters_or_among_them(tmp_path, within):
    tree = ElementTree.parse(FILES[1])
    tree.find(".//Session").remove(size := tree.find(".//FieldSize"))
    size.find("Width").text = "100.5"
    tree.find(f".//{within}").append(size)
    tree.write(tmp_path / "metadata.xml")
    shutil.copy(SAMPLES / "epts_metrica_tracking.txt", tmp_path)
    assert read_tracking(tmp_path).pitch == (100.5, 68)
    far = {"start": {"time": 12, "x": 0.9, "y": 0.5}}
    assert abs(read(tmp_path, event("SHOT", 12) | far)["x"][0]) == 40.2


def test_tracking_whose_metadata_has_no_pitch_takes_the_one_given(tmp_path):
    tree = ElementTree.parse(FILES[1])
    tree.find(".//Session").remove(tree.find(".//FieldSize"))
    tree.write(tmp_path / "metadata.xml")
    frames = shutil.copy(SAMPLES / "epts_metrica_tracking.txt", tmp_path)
    half = read_tracking(tmp_path, pitch=(52.5, 34))
    assert 2 * half.ball[0, :2] == pytest.approx(read_tracking([frames, FILES[1]]).ball[0, :2])
