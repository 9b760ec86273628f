"""Stats Perform's MA3, MA1 and MA25. The meaning of the events is tested with Opta's."""

import json
import shutil

import pandas as pd
import pytest
from field_deletion import check_deletions
from provider_samples import SAMPLES, dataset_of, sample_events

from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.data.events.reading import read_events
from bayesfoot.data.tracking.reading import read_tracking
from bayesfoot.errors import InputError

FRAMES = "".join(
    f"{1651924800000 + ms};{ms},1,0:3,a1,1,5.0,34.0;0,a2,8,40.0,30.0;1,b1,9,60.0,30.0;:50,30,0;\n"
    for ms in range(0, 500, 100)
)


def sample(ending="json"):
    return sample_events(*(f"statsperform_event_ma{n}.{ending}" for n in (1, 3)))


def raw(number):
    return json.loads((SAMPLES / f"statsperform_event_ma{number}.json").read_bytes())


def info(match, day="2022-05-07Z"):
    sides = [("b", "Owls", "away"), ("a", "Larks", "home")]
    contestants = [dict(zip(("id", "name", "position"), side, strict=True)) for side in sides]
    return {"id": match, "date": day, "contestant": contestants}


def ma1(match, name="A. Ek", day="2022-05-07Z"):
    larks = [{"playerId": "a2", "matchName": name, "position": "Wing Back"}]
    owls = [{"playerId": "b1", "shirtNumber": 9, "position": "Libero"}]
    lineups = [{"contestantId": "a", "player": larks}, {"contestantId": "b", "player": owls}]
    return {"matchInfo": info(match, day), "liveData": {"lineUp": lineups}}


def ma3(match):
    events = [
        {"id": second, "typeId": kind, "periodId": 1, "timeMin": 0, "timeSec": second}
        | {"timeStamp": f"2022-05-07T12:00:{second:02}Z", "contestantId": player[0]}
        | {"playerId": player, "outcome": 1, "x": 40, "y": 30, "qualifier": [{"qualifierId": 56}]}
        for second, kind, player in [(0, 32, "a2"), (1, 1, "a2"), (4, 3, "b1"), (6, 13, "b1")]
    ]
    return {"matchInfo": info(match), "liveData": {"event": events}}


def write(folder, **files):
    for name, content in files.items():
        (folder / f"{name}.json").write_text(json.dumps(content))
    return folder


def test_the_whole_match_agrees_with_its_sheet():
    events, sheet = sample(), raw(1)["liveData"]
    possessions = cut_possessions(events)
    shots = sum(event["typeId"] in (13, 14, 15, 16) for event in raw(3)["liveData"]["event"])
    assert (possessions["outcome"] == "shot").sum() == shots
    assert 50 < possessions["duration"].sum() / 60 < 70
    assert events[events["goal"]]["player_id"].tolist() == [g["scorerId"] for g in sheet["goal"]]
    cards = events.query("type == 'card'")
    assert list(zip(cards["player_id"], cards["card"] == "yellow", strict=True)) == [
        (card["playerId"], card["type"] == "YC") for card in sheet["card"] if "playerId" in card
    ]
    changes = events.query("type == 'substitution'")
    assert set(zip(changes["player_id"], changes["recipient_id"], strict=True)) == {
        (change["playerOffId"], change["playerOnId"]) for change in sheet["substitute"]
    }
    assert (events["home"] == "Hamburger SV").all()
    assert (events["date"] == "2021-09-11").all()
    by_depth = events.query("type == 'pass'").groupby("position")["x"].mean().sort_values()
    assert list(by_depth.index) == ["goalkeeper", "defender", "midfielder", "forward"]


def test_xml_is_its_json():
    pd.testing.assert_frame_equal(sample("xml"), sample())


@pytest.mark.parametrize("ending", ["json", "xml"])
def test_an_ma3_alone_holds_its_line_ups(tmp_path, ending):
    events = read_events(shutil.copy(SAMPLES / f"statsperform_event_ma3.{ending}", tmp_path))
    names = ["player", "recipient"]  # MA1 may spell them otherwise
    pd.testing.assert_frame_equal(events.drop(columns=names), sample().drop(columns=names))
    assert (events["player"] == sample()["player"]).mean() > 0.9


@pytest.mark.filterwarnings("ignore")
def test_a_kloppy_dataset_gives_what_its_files_do():
    dataset = dataset_of("statsperform").transform(to_orientation="STATIC_HOME_AWAY")
    pd.testing.assert_frame_equal(read_events(dataset), sample(), atol=0.002)


def test_a_list_of_line_ups_serves_each_of_its_matches(tmp_path):
    listed = {"match": [ma1("m0"), ma1("m1", "B. Oz"), ma1("m2")]}
    events = read_events(write(tmp_path, x=ma3("m1"), y=ma3("m2"), z=listed))
    assert events.query("type == 'pass'")[["match", "position"]].to_numpy().tolist() == [
        ["m1", "defender"],
        ["m2", "defender"],
    ]
    assert read_events(tmp_path / "x.json")["player"].iloc[0] == "B. Oz"


def test_a_list_of_line_ups_in_xml(tmp_path):
    matches = "".join(
        f'<match><matchInfo id="{match}"/><liveData><lineUp><player playerId="a2" '
        f'matchName="{name}"/></lineUp></liveData></match>'
        for match, name in (("m0", "A. Ek"), ("m1", "B. Oz"))
    )
    (tmp_path / "z.xml").write_text(f"<matches>{matches}</matches>")
    assert read_events(write(tmp_path, x=ma3("m1")))["player"].iloc[0] == "B. Oz"


def test_a_refusal_uses_the_feeds_own_names(tmp_path):
    match = ma3("m1")
    del match["liveData"]["event"][1]["contestantId"]
    with pytest.raises(InputError, match=r"x\.json, event 1: .*`contestantId` is missing"):
        read_events(write(tmp_path, x=match))


def test_no_field_is_lost_in_silence(tmp_path):
    files = {"x.json": json.dumps(ma3("m1")), "y.json": json.dumps(ma1("m1"))}
    check_deletions(files, tmp_path, seed=3)


@pytest.mark.parametrize(
    "lineups", [ma1("m1"), {"match": [ma1("m0", "B. Oz", "2022-04-30Z"), ma1("m1")]}]
)
def test_tracking_needs_no_shirts_formations_or_periods(tmp_path, lineups):
    (write(tmp_path, lineups=lineups) / "frames.txt").write_text(FRAMES)
    tracking = read_tracking(tmp_path, pitch=(105, 68))
    players = tracking.players.set_index("id")
    assert (tracking.match, len(tracking)) == ("m1", 5)
    assert players.loc["a2"].tolist()[:4] == ["Larks", "A. Ek", 8, "defender"]
    assert players.loc["b1", "team"] == "Owls"
