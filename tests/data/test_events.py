import json
from itertools import count
from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
import pytest

from bayesfoot.data.events.columns import COLUMN_TYPES
from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.data.events.reading import read_events
from bayesfoot.errors import InputError

REDS, BLUES = 1, 2
TEAMS = [{"wyId": REDS, "name": "Reds"}, {"wyId": BLUES, "name": "Blues"}]
PLAYERS = [
    {"wyId": 10, "shortName": "Red 9", "role": {"code2": "FW"}},
    {"wyId": 20, "shortName": "Blue 1", "role": {"code2": "GK"}},
]
falling_ids = count(10**6, -1)


def event(time, team, code, *tags, at=(50, 50), **fields):
    return {
        "id": next(falling_ids),
        "matchId": 7,
        "matchPeriod": "1H",
        "eventSec": time,
        "teamId": team,
        "playerId": 10 * team,
        "eventId": code // 10,
        "subEventId": code,
        "tags": [{"id": tag} for tag in tags],
        "positions": [{"x": at[0], "y": at[1]}],
    } | fields


PLAY = [
    event(1.5, REDS, 85, 1801),
    event(4, REDS, 100, 101, 1801, at=(90, 25)),
    event(5, BLUES, 90, 101, 1802, at=(100, 100)),
]


def match_file(events=PLAY, teams=TEAMS):
    return json.dumps(
        {
            "events": events,
            "teams": {team["wyId"]: {"team": team} for team in teams},
            "players": {REDS: [None, *({"player": player} for player in PLAYERS)]},
        }
    )


def as_match(match, events=PLAY):
    return [logged | {"matchId": match} for logged in events]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def write_zip(path, files):
    with ZipFile(path, "w", ZIP_DEFLATED) as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


@pytest.fixture
def read(tmp_path):
    def read(events=PLAY, teams=TEAMS):
        return read_events(write(tmp_path, {"7.json": match_file(events, teams)}) / "7.json")

    return read


def test_a_match_becomes_the_event_table(read):
    expected = {
        "match": "7",
        "period": 1,
        "time": [1.5, 4, 5],
        "team": ["Reds", "Reds", "Blues"],
        "type": ["pass", "shot", "goal_conceded"],
        "event": [str(logged["id"]) for logged in PLAY],
        "player": ["Red 9", "Red 9", "Blue 1"],
        "position": ["forward", "forward", "goalkeeper"],
        "success": [True, True, False],
        "goal": [False, True, False],
        "x": [0, 42, None],
        "y": [0, 17, None],
        "team_id": ["1", "1", "2"],
        "player_id": ["10", "10", "20"],
        "shirt": None,
    }
    table = pd.DataFrame(expected).astype({name: COLUMN_TYPES[name] for name in expected})
    pd.testing.assert_frame_equal(read()[list(expected)], table)


@pytest.mark.parametrize(
    ("logged", "event_type", "success"),
    [
        (event(9, REDS, 81, 1801), "pass", True),
        (event(9, REDS, 84, 1802, 1401), "pass", False),
        (event(9, REDS, 70, 1801), "dribble", True),
        (event(9, REDS, 11, 702, 1801), "dribble", False),
        (event(9, REDS, 33, 1802), "shot", False),
        (event(9, REDS, 35, 1801), "shot", True),
        (event(9, REDS, 34), "goal_kick", pd.NA),
        (event(9, REDS, 72), "touch", pd.NA),
        (event(9, REDS, 72, 1302), "bad_touch", False),
        (event(9, REDS, 72, 1401), "interception", True),
        (event(9, REDS, 71, 102, 1801), "own_goal", False),
        (event(9, REDS, 91, 1801), "save", True),
        (event(9, REDS, 60, subEventId="", subEventName=""), "offside", pd.NA),
    ],
)
def test_types(read, logged, event_type, success):
    last = read([*PLAY, logged]).iloc[-1]
    assert (last["type"], str(last["success"]), last["goal"]) == (event_type, str(success), False)


def test_a_duel_is_one_action_or_none(read):
    won = [event(1, REDS, 10, 701, 1802), event(1, BLUES, 10, 703, 1801)]
    drawn = [event(3, REDS, 10, 702, 1801), event(3, BLUES, 10, 702, 1801)]
    possessions = cut_possessions(read(won + drawn))
    assert possessions[["team", "length"]].to_numpy().tolist() == [["Blues", 1]]


def test_events_follow_the_clock_and_then_the_file(read):
    events = [
        event(1, REDS, 35, matchPeriod="P"),
        event(1, REDS, 80, matchPeriod="E1"),
        event(9, REDS, 71),
        event(9, BLUES, 50),
        event(2, BLUES, 85),
    ]
    table = read(events)
    assert table["type"].tolist() == ["pass", "clearance", "out", "cross", "shot"]
    assert table["period"].tolist() == [1, 1, 1, 3, 5]


def test_the_last_of_a_repeated_pass_is_kept(read):
    table = read([event(0.5, REDS, 85, 1801), event(0.5, REDS, 85, 1802), *PLAY])
    assert table.loc[table["time"] == 0.5, "success"].tolist() == [False]


def test_only_a_corner_is_taken_at_the_corner_flag(read):
    table = read([event(1, REDS, 30, at=(100, 100)), event(9, BLUES, 34, at=(100, 100))])
    assert table.loc[0, ["x", "y"]].tolist() == [52.5, -34]
    assert table.loc[1, ["x", "y"]].isna().all()


def test_player_zero_is_nobody_and_an_unlisted_player_keeps_his_id(read):
    table = read([event(1, REDS, 50, playerId=0), event(2, BLUES, 36, playerId=99)])
    assert table["player"].fillna("").tolist() == ["", "99"]
    assert table["position"].isna().all()


def test_numbers_for_names_and_quotes_round_numbers(read):
    numbered = [
        {key.replace("ventId", "ventName"): value for key, value in logged.items()}
        for logged in PLAY
    ]
    numbered[0]["positions"] = [{"x": "50", "y": "50"}]
    pd.testing.assert_frame_equal(read(numbered), read())


def test_names_escaped_once_or_twice(read):
    teams = [{"wyId": REDS, "name": "R\\u00f8de"}, {"wyId": BLUES, "name": "Błękitni"}]
    assert set(read(teams=teams)["team"]) == {"Røde", "Błękitni"}


def test_namesakes_stay_distinct(read):
    teams = [team | {"name": "Reds"} for team in TEAMS]
    assert set(read(teams=teams)["team"]) == {"Reds (1)", "Reds (2)"}


def test_folders_and_zips_are_searched_without_their_litter(tmp_path):
    files = {
        "7.json": match_file(),
        "spring/late/8.JSON": "\ufeff" + match_file(as_match(8)),
        "__MACOSX/7.json": "litter",
        "spring/._8.json": "litter",
        ".cache/9.json": "litter",
        "notes.txt": "litter",
    }
    from_folder = read_events(write(tmp_path / ".club", files))
    assert from_folder["match"].tolist() == ["7"] * 3 + ["8"] * 3
    pd.testing.assert_frame_equal(read_events(write_zip(tmp_path / "all.zip", files)), from_folder)
    assert sorted(path.name for path in tmp_path.iterdir()) == [".club", "all.zip"]


@pytest.mark.parametrize("layout", ["folder", "file", "one zip", "events zip"])
def test_the_publishers_layout(tmp_path, layout):
    events = {"events_England.json": json.dumps(PLAY + as_match(8))}
    others = {
        "teams.json": json.dumps(TEAMS),
        "players.json": json.dumps(PLAYERS),
        "matches_England.json": json.dumps([{"wyId": 7}]),
    }
    folder = tmp_path / "published"
    match layout:
        case "folder":
            source = write(folder, events | others)
        case "file":
            source = write(folder, events | others) / "events_England.json"
        case "one zip":
            source = write_zip(tmp_path / "all.zip", events | others)
        case "events zip":
            source = write_zip(write(folder, others) / "events.zip", events)
    per_match = write(tmp_path / "own", {"7.json": match_file(), "8.json": match_file(as_match(8))})
    pd.testing.assert_frame_equal(read_events(str(source)), read_events(per_match))


def test_without_names_teams_keep_their_ids(tmp_path):
    table = read_events(write(tmp_path, {"events.json": json.dumps(PLAY)}))
    assert table["team"].tolist() == ["1", "1", "2"]
    assert table.dtypes.astype(str).to_dict() == COLUMN_TYPES


def test_a_match_given_twice_counts_once(tmp_path):
    write(tmp_path, {"a.json": match_file(), "b.json": json.dumps(PLAY[::-1])})
    assert len(read_events([tmp_path, tmp_path / "a.json"])) == len(PLAY)


def test_copies_that_differ_are_refused(tmp_path):
    write(tmp_path, {"a.json": match_file(), "b.json": match_file(PLAY[1:])})
    with pytest.raises(InputError, match=r"b\.json: match 7 is also in .*a\.json.*differ"):
        read_events(tmp_path)


BAD_FILES = {
    "is empty": " \n",
    "cut short": match_file()[:200],
    "holds no events": match_file([]),
    "`eventSec`": match_file([*PLAY, event("late", REDS, 85)]),
    "`matchPeriod`": match_file([*PLAY, event(9, REDS, 85, matchPeriod="3H")]),
    "match 7 needs two teams": match_file([*PLAY, event(9, 3, 85)]),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_the_cause(tmp_path, cause):
    files = {"good.json": match_file(as_match(8)), "bad.json": BAD_FILES[cause]}
    for source in (write(tmp_path / "folder", files), write_zip(tmp_path / "all.zip", files)):
        with pytest.raises(InputError, match=rf"{source.name}.bad\.json.*{cause}"):
            read_events(source)


def test_a_bad_zip_is_named(tmp_path):
    path = write_zip(tmp_path / "all.zip", {"7.json": match_file()})
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    with pytest.raises(InputError, match=r"all\.zip: the zip is empty, cut short or damaged"):
        read_events(path)
    path.write_bytes(whole[:60] + bytes(20) + whole[80:])
    with pytest.raises(InputError, match=r"all\.zip/7\.json: the file can't be read"):
        read_events(path)
    with pytest.raises(InputError, match=r"all\.zip/inner\.zip: a zip inside a zip"):
        read_events(write_zip(path, {"inner.zip": whole}))


def test_nothing_to_read(tmp_path):
    with pytest.raises(InputError, match="No event files"):
        read_events([])
    with pytest.raises(InputError, match=r"gone\.json: there is no such file"):
        read_events(tmp_path / "gone.json")
    with pytest.raises(InputError, match="there are no events here"):
        read_events(tmp_path)
    with pytest.raises(InputError, match="there are no events here"):
        read_events(write(tmp_path, {"teams.json": json.dumps(TEAMS)}))
