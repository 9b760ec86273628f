import json
from pathlib import Path

import kloppy
import pandas as pd
import pytest
from field_deletion import check_deletions
from kloppy import wyscout
from wyscout_files import (
    BLUES,
    PLAY,
    PLAYERS,
    REDS,
    TEAMS,
    as_match,
    event,
    match_file,
    sheet,
    values,
    write,
    write_zip,
)

from bayesfoot.data.events.columns import COLUMN_TYPES
from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.data.events.reading import read_events
from bayesfoot.errors import InputError

SAMPLES = Path(kloppy.__file__).parent / "tests" / "files"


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
        "shirt": [9, 9, None],
        "end_x": [21, None, None],
        "end_y": [17, None, None],
        "kind": ["ground", None, None],
        "date": "2031-05-04",
        "home": "Blues",
    }
    types = {name: COLUMN_TYPES[name] for name in expected}
    table = read(match=sheet())[list(expected)]
    pd.testing.assert_frame_equal(table, pd.DataFrame(expected).astype(types))


@pytest.mark.parametrize(
    ("logged", "event_type", "success", "kind"),
    [
        (event(9, REDS, 81, 1801), "pass", True, "hand"),
        (event(9, REDS, 82, 1801), "pass", True, "head"),
        (event(9, REDS, 84, 1802, 1401), "pass", False, "high"),
        (event(9, REDS, 80, 801, 1801), "cross", True, "high"),
        (event(9, REDS, 80, 1801), "cross", True, "ground"),
        (event(9, REDS, 80, 2101, 1802), "cross", False, None),
        (event(9, REDS, 36, 1801), "throw_in", True, "hand"),
        (event(9, REDS, 34), "goal_kick", None, None),
        (event(9, REDS, 70, 1801), "dribble", True, None),
        (event(9, REDS, 11, 702, 1801), "dribble", False, None),
        (event(9, REDS, 33, 1802), "shot", False, None),
        (event(9, REDS, 35, 403, 1801), "shot", True, None),
        (event(9, REDS, 72), "touch", None, None),
        (event(9, REDS, 72, 1302), "bad_touch", False, None),
        (event(9, REDS, 72, 1401), "interception", True, None),
        (event(9, REDS, 82, 102, 1801), "own_goal", False, None),
        (event(9, REDS, 71, 102, 1801), "own_goal", False, None),
        (event(9, REDS, 91, 1801), "save", True, None),
        (event(9, REDS, 60, subEventId="", subEventName=""), "offside", None, None),
        (event(9, REDS, 83, subEventId=None, subEventName="High pass"), "pass", None, "high"),
    ],
)
def test_types(read, caplog, logged, event_type, success, kind):
    last = values(read([*PLAY, logged]), "type", "success", "kind", "goal")[-1]
    assert last == (event_type, success, kind, False)
    assert not caplog.messages


def test_an_unknown_sub_event_goes_by_its_family_and_is_named(read, caplog):
    table = read([*PLAY, event(9, BLUES, 87, 1801), event(10, BLUES, 140)])
    assert values(table, "type", "kind")[3:] == [("pass", None)]
    assert "1 event with the unknown sub-event 87, read as `pass`" in caplog.text
    assert "1 event with the unknown sub-event 140, left out" in caplog.text


def test_a_duel_is_one_action_or_none(read):
    won = [event(1, REDS, 10, 701, 1802), event(1, BLUES, 10, 703, 1801)]
    drawn = [event(3, REDS, 10, 702, 1801), event(3, BLUES, 10, 702, 1801)]
    assert values(cut_possessions(read(won + drawn)), "team", "length") == [("Blues", 1)]


def test_events_follow_the_clock_and_then_the_file(read):
    events = [
        event(1, REDS, 35, period="P"),
        event(1, REDS, 80, period="E1"),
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


def test_a_corner_flag_is_a_placeholder_but_for_a_corner(read):
    corner = event(1, REDS, 30, at=(100, 100), to=(0, 0))
    table = read([corner, event(9, BLUES, 34, at=(100, 100), to=(60, 50))])
    expected = [(52.5, -34, None, None), (None, None, 10.5, 0)]
    assert values(table, "x", "y", "end_x", "end_y") == expected


def test_player_zero_is_nobody_and_an_unlisted_player_keeps_his_id(read):
    table = read([event(1, REDS, 50, playerId=0), event(2, BLUES, 36, playerId=99)])
    assert values(table, "player", "position") == [(None, None), ("99", None)]


def test_numbers_for_names_and_quotes_round_numbers(read):
    numbered = [
        {key.replace("ventId", "ventName"): value for key, value in logged.items()}
        for logged in PLAY
    ]
    numbered[0] |= {"positions": [{"x": "50", "y": "50"}, {"x": 70, "y": 25}], "subEventName": "85"}
    pd.testing.assert_frame_equal(read(numbered), read())


def test_names_escaped_once_or_twice(read):
    teams = [{"wyId": REDS, "name": "R\\u00f8\\u00adde"}, {"wyId": BLUES, "name": "Błękitni"}]
    assert set(read(teams=teams)["team"]) == {"Røde", "Błękitni"}


def test_empty_parts_as_wyscout_writes_them(read):
    table = read(players=[], substitutions={REDS: []}, match={"teamsData": []})
    assert table["player"].tolist() == ["10", "10", "20"]


@pytest.mark.parametrize("layout", ["folder", "file", "one zip", "events zip"])
def test_the_publishers_layout(tmp_path, caplog, layout):
    stated = sheet(changes=[{"playerOut": 10, "playerIn": 11, "minute": 1}])
    events = {"events_England.json": json.dumps(PLAY + as_match(8))}
    others = {
        "teams.json": json.dumps(TEAMS),
        "players.json": json.dumps(PLAYERS),
        "matches_England.json": json.dumps([stated]),
        "coaches.json": json.dumps([{"wyId": 10, "shortName": "The Boss"}]),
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
    own = {"7.json": match_file(match=stated), "8.json": match_file(as_match(8))}
    table = read_events(str(source))
    pd.testing.assert_frame_equal(table, read_events(write(tmp_path / "own", own)))
    assert values(table.query("type == 'substitution'"), "recipient") == [("Red 14",)]
    assert all(record.levelname == "INFO" for record in caplog.records)


def test_without_names_teams_keep_their_ids(tmp_path):
    table = read_events(write(tmp_path, {"events.json": json.dumps(PLAY)}))
    assert table["team"].tolist() == ["1", "1", "2"]
    assert table.dtypes.astype(str).to_dict() == COLUMN_TYPES


BAD_FILES = {
    "cut short": match_file()[:400],
    "holds no events": match_file([]),
    "event 5: `eventSec` is 'late'": match_file([*PLAY, event("late", REDS, 85, id=5)]),
    "event 5: `matchPeriod` is '3H'": match_file([*PLAY, event(9, REDS, 85, period="3H", id=5)]),
    "event 5: `teamId` is missing": match_file([*PLAY, event(9, REDS, 85, teamId=None, id=5)]),
    "event 5: `subEventId` is missing": match_file([*PLAY, event(9, REDS, 0, id=5)]),
    "event 5: `matchId` is missing": json.dumps(
        [*PLAY, *as_match(9), event(9, REDS, 85, matchId=None, id=5)]
    ),
    "match 7 needs two teams": match_file([*PLAY, event(9, 3, 85)]),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_is_named_with_the_cause(tmp_path, cause):
    write(tmp_path, {"good.json": match_file(as_match(8)), "bad.json": BAD_FILES[cause]})
    with pytest.raises(InputError, match=rf"bad\.json.*{cause}"):
        read_events(tmp_path)


def test_v2_needs_only_the_fields_that_it_uses(tmp_path):
    events = [*PLAY, event(60, BLUES, 85, subEventName="Simple pass"), event(63, BLUES, 72, 1302)]
    files = {
        "7.json": match_file(events),
        "events_Utopia.json": json.dumps(as_match(8) + as_match(9)),
        "matches_Utopia.json": json.dumps([sheet()]),
        "teams.json": json.dumps(TEAMS),
        "players.json": json.dumps(PLAYERS),
    }
    check_deletions(files, tmp_path, seed=2, per_field=1)


@pytest.mark.filterwarnings("ignore")
def test_a_v2_dataset_has_its_files_shots_and_goals():
    path = SAMPLES / "wyscout_events_v2.json"
    shots = sum(e["subEventName"] in (33, 35, 100) for e in json.loads(path.read_bytes())["events"])
    for table in (read_events(path), read_events(wyscout.load(path))):
        assert (table["type"] == "shot").sum() == shots
        assert sorted(table[table["goal"]]["team_id"].value_counts()) == [2, 3]
