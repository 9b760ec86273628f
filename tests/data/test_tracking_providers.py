"""kloppy's samples, read where they lie, against our own reading of each raw file."""

import bz2
import json
import re
from pathlib import Path
from zipfile import ZipFile

import kloppy
import numpy as np
import pytest
from kloppy import hawkeye, metrica, pff, signality, tracab

from bayesfoot.data import limits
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
    assert (tracking.pitch_length, tracking.pitch_width) == (104.8512, 67.9704)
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
    shown = dict(zip(tracking.players["id"], tracking.visible[0], strict=True))
    assert all(shown[str(one["player_id"])] == one["is_detected"] for one in frame["player_data"])
    assert 0 < tracking.visible[0].sum() < 22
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
    assert tracking.xy[..., 0].tolist() == [[-18, -9], [-18, -27]]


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
    seen = frame["homePlayersSmoothed"] + frame["awayPlayersSmoothed"]
    assert list(tracking.visible[0, :22]) == [one["visibility"] == "VISIBLE" for one in seen]
    assert not tracking.visible[np.isfinite(tracking.xy[..., 0])].all()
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
    with pytest.raises(InputError, match=r"10517\.jsonl\.bz2: .* need the PFF rosters"):
        found["10517"].load()
    assert read_tracking(tmp_path, "Tracab").match == "1"


def test_companions_of_another_match_are_refused(tmp_path):
    for name in ("pff_metadata_3812.json", "pff_rosters_3812.json", "pff_10517.jsonl"):
        (tmp_path / name).write_bytes((FILES / name).read_bytes())
    with pytest.raises(InputError, match="need the PFF metadata"):
        read_tracking(tmp_path)
    with pytest.raises(InputError, match="rosters of another match"):
        load("pff_metadata_10517.json", "pff_rosters_3812.json", "pff_10517.jsonl")


def test_the_limit_on_size_holds_for_what_a_file_unpacks_to(tmp_path, monkeypatch):
    (tmp_path / "raw.dat.bz2").write_bytes(bz2.compress((FILES / TRACAB[1]).read_bytes() * 100, 1))
    monkeypatch.setattr(limits, "FRAMES_MEGABYTES", 1)
    with pytest.raises(InputError, match="unpacks to over 1 megabytes"):
        load(TRACAB[0], tmp_path / "raw.dat.bz2")


def test_damaged_and_unknown_files_are_refused(tmp_path):
    (tmp_path / "cut.dat").write_bytes((FILES / "tracab_raw.dat").read_bytes()[:900])
    with pytest.raises(InputError, match=r"cut\.dat, line 2: this is cut short"):
        load("tracab_meta.xml", tmp_path / "cut.dat")
    with pytest.raises(InputError, match=r"not tracking|isn't tracking"):
        load("opta_f24.xml")
    with pytest.raises(InputError, match="Did you mean 'tracab'"):
        load(*TRACAB, provider="trackab")


def assert_same_places(tracking, expected):
    order = [list(tracking.players["id"]).index(one) for one in expected.players["id"]]
    np.testing.assert_allclose(tracking.time, expected.time, atol=0.002)
    np.testing.assert_allclose(tracking.xy[:, order], expected.xy, atol=0.01)
    np.testing.assert_allclose(tracking.ball, expected.ball, atol=0.01)


def write(folder, name, *values):
    (folder / name).parent.mkdir(exist_ok=True)
    (folder / name).write_text("\n".join(map(json.dumps, values)))
    return folder / name


@pytest.mark.parametrize("turned", [False, True])
def test_a_pff_dataset_with_extra_time_is_as_its_files(tmp_path, turned):
    frames = [json.loads(line) for line in lines("pff_10517.jsonl")]
    for frame in frames:
        if turned and frame["period"] > 2:
            sides = (frame[f"{side}PlayersSmoothed"] or [] for side in ("home", "away"))
            for one in (one for side in sides for one in side):
                one["x"] *= -1
    paths = [*(FILES / name.format(10517) for name in PFF[:2]), write(tmp_path, "f.jsonl", *frames)]
    dataset = pff.load_tracking(*paths, only_alive=False)
    assert_same_places(read_tracking(dataset), read_tracking(paths))


def test_signality():
    parts = [FILES / f"signality_p{period}_raw_data_subset.json" for period in (1, 2)]
    sheets = [FILES / f"signality_{name}.json" for name in ("meta_data", "venue_information")]
    tracking = read_tracking([*parts[::-1], *sheets])
    dataset = signality.load(sheets[0], parts, sheets[1])
    assert_same_places(tracking, read_tracking(dataset))
    assert (tracking.pitch_length, tracking.pitch_width) == (104.82, 68.407)
    assert list(tracking.players.query("position == 'goalkeeper'")["shirt"]) == [45, 1]


def signality_match(folder, name, day):
    write(folder, f"{name}_meta.json", {"team_home_name": f"Reds {day}", "team_away_name": "Blues"})
    for phase in (1, 2):
        frame = {"phase": phase, "match_time": 40, "utc_time": (24 * day + phase) * 3_600_000}
        sides = {"home_team": [{"jersey_number": 4, "position": [day, phase]}], "away_team": []}
        write(folder, f"{name}_p{phase}_raw.json", [frame | sides])


@pytest.mark.parametrize("names", [("a/", "b/"), ("501", "502")])
def test_signality_periods_go_to_their_own_match(tmp_path, names):
    for day, name in enumerate(names, start=1):
        signality_match(tmp_path, name, day)
    matches = [handle.load() for handle in list_tracking(tmp_path)]
    assert [one.teams for one in matches] == [["Reds 1"], ["Reds 2"]]
    assert [one.xy[:, 0].tolist() for one in matches] == [[[1, 1], [1, 2]], [[2, 1], [2, 2]]]


def test_signality_periods_of_different_days_are_refused(tmp_path):
    for day, name in enumerate(("first", "second")):
        signality_match(tmp_path, name, day)
    (tmp_path / "second_meta.json").unlink()
    with pytest.raises(InputError, match="are of different matches"):
        read_tracking(tmp_path)


@pytest.mark.filterwarnings("ignore:Could not determine orientation")
def test_hawkeye_files_and_dataset_agree():
    parts = [FILES / f"hawkeye_2_46.football.samples.{kind}" for kind in ("ball", "centroids")]
    tracking = read_tracking([*parts, FILES / "hawkeye_meta.xml"])
    assert (tracking.match, tracking.pitch_length, tracking.pitch_width) == ("142925", 106, 69)
    assert tracking.xy.shape == (3001, 22, 2)
    assert 0.85 < tracking.in_play.mean() < 0.95
    other = read_tracking(hawkeye.load(*parts, FILES / "hawkeye_meta.xml", limit=100))
    assert list(other.players["position"]) == list(tracking.players["position"])
    frames = np.searchsorted(tracking.time, other.time[:100] - 0.001)
    np.testing.assert_allclose(other.xy[:100], tracking.xy[frames], atol=0.2)


def hawkeye_minute(folder, match, name, minute, clock):
    team, player = {"heId": "t"}, {"heId": "p"}
    common = {
        "details": {
            "match": {"id": {"uefaId": match}},
            "teams": [{"id": team, "name": "Reds"}],
            "players": [{"id": player, "teamId": team, "jerseyNumber": None}],
        },
        "sequences": {"segment": 1, "match-minute": minute},
        "segments": [{"segment": 1, "startTimeUTC": "2024-03-02T15:00:00.000Z"}],
        "time": {"startUTC": f"2024-03-02T15:{clock:02}:00.000Z"},
    }
    people = [{"personId": player, "centroid": [{"time": 0.5, "pos": [clock, match]}]}]
    ball = [{"time": 0.5, "pos": [-clock, match, 0.1], "play": "In"}]
    write(folder, f"{match}_{name}.samples.centroids", common | {"samples": {"people": people}})
    write(folder, f"{match}_{name}.samples.ball", common | {"samples": {"ball": ball}})


def test_hawkeye_minutes_are_joined_by_match_with_added_time_in_its_place(tmp_path, caplog):
    for match in (7, 8):
        for name, minute, clock in [("1_9", 9, 8), ("1_45", 45, 44), ("1_45_1", 45, 45)]:
            hawkeye_minute(tmp_path, match, name, minute, clock)
    write(tmp_path, "m.json", {"MatchId": 8, "Stadium": {"PitchLength": 100, "PitchWidth": 64}})
    (tmp_path / "7_1_9.samples.ball").unlink()
    first, second = (handle.load() for handle in list_tracking(tmp_path))
    assert list(second.time) == [480.5, 2640.5, 2700.5]
    assert second.xy[:, 0].tolist() == [[8, 8], [44, 8], [45, 8]]
    np.testing.assert_array_equal(first.ball[:, 0], [np.nan, -44, -45])
    assert "7_1_9.samples.centroids: the ball is missing" in caplog.text
    assert (first.pitch_length, second.pitch_length) == (105, 100)


@pytest.mark.parametrize("form", ["older", "newer", "xml"])
def test_second_spectrum_needs_no_shirt_or_known_position(tmp_path, form):
    home = [{"name": "Ann", "number": 3, "position": "LWB"}, {"name": "Bea", "position": "?"}]
    sheet = {"description": "Red-Star - Blues : 2024-3-2", "pitchLength": 100, "pitchWidth": 64}
    if form == "older":
        listed = [one | {"optaId": f"p{n}"} for n, one in enumerate(home)]
        write(tmp_path, "meta.json", sheet | {"homePlayers": listed})
    elif form == "newer":
        listed = [one | {"externalIds": {"optaId": f"p{n}"}} for n, one in enumerate(home)]
        write(tmp_path, "meta.json", {"data": sheet | {"homeTeam": {"players": listed}}})
    else:
        match = '<match fPitchXSizeMeters="100" fPitchYSizeMeters="64"/>'
        (tmp_path / "meta.xml").write_text(f"<MetaData>{match}</MetaData>")
    seen = [{"playerId": "p0", "number": 3, "xyz": [5, 1, 0]}, {"playerId": "p1", "xyz": [9, 2, 0]}]
    frame = {"period": 2, "frameIdx": 0, "gameClock": 0, "homePlayers": seen, "awayPlayers": []}
    tracking = read_tracking(write(tmp_path, "frames.jsonl", frame))
    assert (list(tracking.players["id"]), tracking.pitch_length) == (["p0", "p1"], 100)
    if form != "xml":
        assert tracking.players.loc[0].tolist() == ["p0", "Red-Star", "Ann", 3, "defender"]
        assert tracking.players.loc[1, "name"] == "Bea"


@pytest.mark.parametrize("shirt", [-1, 6])
def test_tracab_keeps_players_without_a_shirt_of_their_own(tmp_path, shirt):
    people = f"1,1,{shirt},-900,0,0;1,2,{shirt},800,300,0;0,3,4,100,100,0;"
    (tmp_path / "raw.dat").write_text(f"1848508:{people}:0,0,10,0,H,Alive;:\n")
    tracking = load("tracab_meta_2.xml", tmp_path / "raw.dat")
    assert sorted(tracking.xy[0, :, 0]) == [-9, 1, 8]


def test_a_fault_in_a_frame_is_named_by_its_line(tmp_path):
    frames = [json.loads(line) for line in lines("second_spectrum_fake_data.jsonl")[:3]]
    del frames[2]["gameClock"]
    with pytest.raises(InputError, match=r"f\.jsonl, line 3: `gameClock` is missing"):
        load("second_spectrum_fake_metadata.json", write(tmp_path, "f.jsonl", *frames))


def test_what_kloppy_cannot_read_is_put_in_our_words(tmp_path):
    (tmp_path / "cut.xml").write_bytes((FILES / "sportec_positional.xml").read_bytes()[:3000])
    with pytest.raises(InputError, match=r"cut\.xml: the file is cut short"):
        load("sportec_meta.xml", tmp_path / "cut.xml")


def test_datasets_and_files_may_be_listed_together():
    dataset = tracab.load(*(FILES / name for name in TRACAB))
    found = list_tracking([dataset, *(FILES / name for name in METRICA)])
    assert [len(one.load().teams) for one in found] == [2, 2]
    with pytest.raises(InputError, match="This int isn't a kloppy dataset of tracking"):
        list_tracking([7])
