"""kloppy's samples, read where they lie, against our own reading of each raw file."""

import bz2
import json
import re
from pathlib import Path
from zipfile import ZipFile

import kloppy
import numpy as np
import pytest
from kloppy import metrica, tracab

from bayesfoot.data import tracking_files
from bayesfoot.data.tracking.reading import list_tracking, read_tracking
from bayesfoot.errors import InputError

FILES = Path(kloppy.__file__).parent / "tests" / "files"
TRACAB = ("tracab_meta.xml", "tracab_raw.dat")
METRICA = ("metrica_home.csv", "metrica_away.csv")
PFF = ("pff_metadata_{}.json", "pff_rosters_{}.json", "pff_{}.jsonl")


def load(*names, **options):
    return read_tracking([FILES / name for name in names], **options)


def lines(name):
    return (FILES / name).read_text(encoding="utf-8").splitlines()


def place_of(tracking, frame=0, **who):
    picked = (tracking.players[list(who)] == list(who.values())).all(axis=1)
    return tracking.xy[frame, picked.to_numpy(bool)].item(0), tracking.xy[frame, picked][0, 1]


def near(*values):
    return pytest.approx([float(value) for value in values], abs=1e-3)


def directions(tracking, team):
    return [tracking.direction(team, period) for period in tracking.periods]


@pytest.mark.parametrize("metadata", ["tracab_meta.xml", "tracab_meta.json", "tracab_meta_4.xml"])
def test_tracab(metadata):
    tracking = load(metadata, "tracab_raw.dat")
    _, people, ball, _ = lines("tracab_raw.dat")[0].split(":")
    team, _, shirt, x, y, _ = people.split(";")[2].split(",")
    home = tracking.teams[1]
    assert team == "1"
    assert place_of(tracking, team=home, shirt=int(shirt)) == near(int(x) / 100, int(y) / 100)
    assert tracking.ball[0] == near(*(int(value) / 100 for value in ball.split(",")[:3]))
    assert "Dead" in ball
    assert not tracking.in_play[0]
    assert np.isfinite(tracking.xy[0, :, 0]).sum() == 22
    stated = json.loads((FILES / "tracab_meta.json").read_text())
    assert directions(tracking, home) == [2 * stated[f"Phase{n}HomeGKLeft"] - 1 for n in (1, 2)]


def test_tracab_as_json():
    as_json = load("tracab_meta.json", "tracab_raw.json")
    np.testing.assert_array_equal(as_json.xy[0, :3], load(*TRACAB).xy[0, :3])


def test_second_spectrum(tmp_path):
    frames = [json.loads(line) for line in lines("second_spectrum_fake_data.jsonl")]
    frames[1]["ball"]["xyz"][2] = -10
    (tmp_path / "frames.jsonl").write_text("\n".join(map(json.dumps, frames)))
    metadata = [f"second_spectrum_fake_metadata.{ending}" for ending in ("xml", "json")]
    tracking = load(*metadata, tmp_path / "frames.jsonl")
    first = frames[0]["homePlayers"][0]
    assert place_of(tracking, team="FK1", shirt=first["number"]) == near(*first["xyz"][:2])
    assert tracking.ball[0] == near(*frames[0]["ball"]["xyz"])
    assert np.isnan(tracking.ball[1]).all()
    assert list(tracking.in_play) == [frame["live"] for frame in frames]
    assert (tracking.pitch_length, tracking.pitch_width) == (104.85, 67.97)
    # The sample's places are random, so its direction is only whatever the means say.
    home, away = (
        np.mean([p["xyz"][0] for frame in frames if frame["period"] == 1 for p in frame[side]])
        for side in ("homePlayers", "awayPlayers")
    )
    assert tracking.direction("FK1", 1) == np.sign(away - home)


def test_skillcorner():
    tracking = load("skillcorner_meta_data.json", "skillcorner_v3_raw_data.jsonl")
    frames = map(json.loads, lines("skillcorner_v3_raw_data.jsonl"))
    frame = next(frame for frame in frames if frame["player_data"])
    for player in frame["player_data"]:
        assert place_of(tracking, id=str(player["player_id"])) == near(player["x"], player["y"])
    assert tracking.ball[0] == near(*(frame["ball_data"][axis] for axis in "xyz"))
    assert tracking.in_play.all()
    stated = json.loads((FILES / "skillcorner_meta_data.json").read_text())
    expected = [1 if side == "left_to_right" else -1 for side in stated["home_team_side"]]
    assert directions(tracking, str(stated["home_team"]["id"])) == expected
    assert tracking.match == str(stated["id"])


def test_skillcorner_keeps_players_whom_it_cannot_name(tmp_path):
    seen = [
        {"track_id": track, "group_name": "home team", "x": -9.0 * track, "y": 2.0}
        for track in (1, 2, 3)
    ]
    frames = [
        {"possession": {}, "frame": n, "data": seen[n : n + 2], "period": 1, "time": f"00:00.{n}"}
        for n in (0, 1)
    ]
    (tmp_path / "frames.json").write_text(json.dumps(frames))
    tracking = load("skillcorner_match_data.json", tmp_path / "frames.json")
    assert list(tracking.players["id"]) == ["unnamed 1", "unnamed 2"]
    assert tracking.xy[..., 0].tolist() == [[-9, -18], [-18, -27]]


def test_sportec():
    tracking = load("sportec_meta.xml", "sportec_positional_w_referee.xml")
    text = (FILES / "sportec_positional_w_referee.xml").read_text()
    pattern = r'TeamId="([^"]+)" PersonId="([^"]+)">\s*<Frame N="10000".*? X="(.*?)" Y="(.*?)"'
    firsts = re.findall(pattern, text)
    assert len(firsts) >= 2
    for team, person, x, y in firsts:
        if team == "BALL":
            assert tracking.ball[0, :2] == near(x, y)
        elif team.startswith("DFL-CLU"):
            assert place_of(tracking, id=person) == near(x, y)
        else:
            assert person not in set(tracking.players["id"])
    assert (tracking.match, tracking.pitch_length) == ("DFL-MAT-003BN1", 100)
    assert len(tracking) == text.count("BallStatus")


def test_metrica_csv_has_y_downwards():
    tracking = load(*METRICA, pitch=(106, 70))
    cells = [float(cell) for cell in lines("metrica_home.csv")[3].split(",")]
    keeper = near((cells[3] - 0.5) * 106, (0.5 - cells[4]) * 70)
    assert place_of(tracking, id="home_11") == keeper
    assert tracking.ball[0, :2] == near((cells[-2] - 0.5) * 106, (0.5 - cells[-1]) * 70)
    assert np.isnan(tracking.ball[:, 2]).all()
    assert cells[3] < 0.01
    assert directions(tracking, "Home") == [1, -1]


def test_metrica_epts():
    tracking = load("epts_metrica_metadata.xml", "epts_metrica_tracking.txt")
    _, people, ball = lines("epts_metrica_tracking.txt")[0].split(":")
    for found, raw in [(place_of(tracking, id="Track_1"), people), (tracking.ball[0, :2], ball)]:
        x, y = map(float, raw.split(",")[:2])
        assert found == near((x - 0.5) * 105, (0.5 - y) * 68)
    assert np.isfinite(tracking.xy[0, :, 0]).sum() == 22 - people.count("NaN,NaN")
    assert tracking.direction("Team A", 1) == 1


def test_pff():
    tracking = load(*(name.format(10517) for name in PFF))
    frame = json.loads(lines("pff_10517.jsonl")[0])
    for player in frame["homePlayersSmoothed"]:
        found = place_of(tracking, team="Argentina", shirt=int(player["jerseyNum"]))
        assert found == near(player["x"], player["y"])
    assert tracking.ball[0] == near(*(frame["ballsSmoothed"][axis] for axis in "xyz"))
    assert json.loads(lines("pff_metadata_10517.json")[0])[0]["homeTeamStartLeft"]
    assert directions(tracking, "Argentina") == [1, -1, 1, -1]


@pytest.mark.parametrize("ending", ["xml", "json"])
def test_stats_perform(ending):
    tracking = load(f"statsperform_tracking_ma1.{ending}", "statsperform_tracking_ma25.txt")
    _, people, ball = lines("statsperform_tracking_ma25.txt")[0].split(":")
    for side, player, _, x, y in (cells.split(",") for cells in people.split(";")[:-1]):
        assert place_of(tracking, id=player) == near(float(x) - 52.5, 34 - float(y))
        if side == "3":  # the home goalkeeper
            assert tracking.direction("Monaco", 1) == np.sign(52.5 - float(x))
    x, y, z = map(float, ball.split(";")[0].split(","))
    assert tracking.ball[0] == near(x - 52.5, 34 - y, z)
    assert tracking.match == "7ijuqohwgmplbxdj1625sxwfe"


@pytest.mark.parametrize("coordinates", [None, "tracab", "secondspectrum"])
@pytest.mark.parametrize(
    ("reader", "names"), [(tracab.load, TRACAB), (metrica.load_tracking_csv, METRICA)]
)
@pytest.mark.filterwarnings("ignore:The pitch dimensions")
def test_a_dataset_in_any_coordinates_gives_the_same_metres(reader, names, coordinates):
    with (FILES / names[0]).open("rb") as first, (FILES / names[1]).open("rb") as second:
        dataset = reader(first, second, coordinates=coordinates)
    tracking, expected = read_tracking(dataset), load(*names)
    np.testing.assert_allclose(tracking.xy, expected.xy, atol=0.01)
    np.testing.assert_allclose(tracking.ball, expected.ball, atol=0.01)


def test_a_pitch_that_turns_or_stretches_is_refused():
    dataset = tracab.load(*(FILES / name for name in TRACAB))
    with pytest.raises(InputError, match="turns round"):
        read_tracking(dataset.transform(to_orientation="BALL_OWNING_TEAM"))
    with pytest.raises(InputError, match="stretches"):
        read_tracking(dataset.transform(to_coordinate_system="opta"))


def test_a_zip_of_several_matches_is_paired_and_one_gap_loses_one_match(tmp_path):
    with ZipFile(tmp_path / "cup.zip", "w") as archive:
        for match in (10517, 3812):
            metadata, rosters, frames = ((FILES / name.format(match)).read_bytes() for name in PFF)
            archive.writestr(f"metadata/{match}.json", metadata)
            archive.writestr(f"tracking/{match}.jsonl.bz2", bz2.compress(frames, 1))
        archive.writestr(f"rosters/{match}.json", rosters)
        for name in TRACAB:
            archive.write(FILES / name, f"league/{name}")
    found = {handle.match: handle for handle in list_tracking(tmp_path)}
    assert set(found) == {"1", "10517", "3812"}
    assert set(found["3812"].load().teams) == {"Senegal", "Netherlands"}
    with pytest.raises(InputError, match=r"10517\.jsonl\.bz2: its rosters"):
        found["10517"].load()
    assert read_tracking(tmp_path, "Tracab").match == "1"


def test_companions_of_another_match_are_refused():
    with pytest.raises(InputError, match="its metadata"):
        load("pff_metadata_3812.json", "pff_rosters_3812.json", "pff_10517.jsonl")


def test_the_limit_on_size_holds_for_what_a_file_unpacks_to(tmp_path, monkeypatch):
    (tmp_path / "raw.dat.bz2").write_bytes(bz2.compress((FILES / TRACAB[1]).read_bytes() * 100, 1))
    monkeypatch.setattr(tracking_files, "PROVIDER_MEGABYTES", 1)
    with pytest.raises(InputError, match="unpacks to over 1 megabytes"):
        load(TRACAB[0], tmp_path / "raw.dat.bz2")


def test_damaged_and_unknown_files_are_refused(tmp_path):
    (tmp_path / "cut.dat").write_bytes((FILES / "tracab_raw.dat").read_bytes()[:900])
    with pytest.raises(InputError, match=r"cut\.dat: this can't be read as tracab"):
        load("tracab_meta.xml", tmp_path / "cut.dat")
    with pytest.raises(InputError, match="no frames of tracking"):
        load("opta_f24.xml")
    with pytest.raises(InputError, match="Did you mean 'tracab'"):
        load(*TRACAB, provider="trackab")
