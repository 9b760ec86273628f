import json
import re
from collections import Counter
from itertools import count
from pathlib import Path
from zipfile import ZipFile

import kloppy
import pandas as pd
import pytest
from field_deletion import check_deletions
from kloppy import wyscout

from bayesfoot.data.events.columns import COLUMN_TYPES
from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.data.events.reading import read_events
from bayesfoot.data.leagues import league_counts
from bayesfoot.errors import InputError
from bayesfoot.possession.counting import count_possessions

SAMPLES = Path(kloppy.__file__).parent / "tests" / "files"
REDS, BLUES = 1, 2
TEAMS = [{"wyId": REDS, "name": "Reds"}, {"wyId": BLUES, "name": "Blues"}]
PLAYERS = [
    {"wyId": 10, "shortName": "Red 9", "role": {"code2": "FW"}},
    {"wyId": 11, "shortName": "Red 14", "role": {"code2": "MD"}},
    {"wyId": 20, "shortName": "Blue 1", "role": {"code2": "GK"}},
]
falling_ids = count(10**6, -1)


def event(time, team, code, *tags, at=(50, 50), to=None, period="1H", **fields):
    return {
        "id": next(falling_ids),
        "matchId": 7,
        "matchPeriod": period,
        "eventSec": time,
        "teamId": team,
        "playerId": 10 * team,
        "eventId": code // 10,
        "subEventId": code,
        "tags": [{"id": tag} for tag in tags],
        "positions": [{"x": x, "y": y} for x, y in filter(None, (at, to))],
    } | fields


PLAY = [
    event(1.5, REDS, 85, 1801, to=(70, 25)),
    event(4, REDS, 100, 101, 1801, at=(90, 25), to=(0, 0)),
    event(5, BLUES, 90, 101, 1802, at=(100, 100)),
]


def sheet(score=(1, 0), changes="null", red=0):
    """Player 10 starts for the Reds, who are away, and 11 is on their bench."""
    formation = {
        "lineup": [{"playerId": 10, "redCards": str(red), "shirtNumber": 9}],
        "bench": [{"playerId": 11, "redCards": "0"}],
        "substitutions": changes,
    }
    return {
        "wyId": 7,
        "dateutc": "2031-05-04 18:30:00",
        "teamsData": {
            REDS: {"side": "away", "score": score[0], "scoreET": 0, "formation": formation},
            BLUES: {"side": "home", "score": score[1], "scoreET": 0, "formation": None},
        },
    }


def match_file(events=PLAY, teams=TEAMS, **parts):
    return json.dumps(
        {
            "events": events,
            "teams": {team["wyId"]: {"team": team} for team in teams},
            "players": {REDS: [None, *({"player": player} for player in PLAYERS)]},
        }
        | parts
    )


def as_match(match, events=PLAY):
    return [logged | {"matchId": match} for logged in events]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def write_zip(path, files):
    with ZipFile(path, "w") as archive:
        for name, text in files.items():
            archive.writestr(name, text)
    return path


def values(table, *columns):
    part = table[list(columns)].astype(object)
    return [tuple(row) for row in part.where(part.notna(), None).to_numpy()]


@pytest.fixture
def read(tmp_path):
    def read(events=PLAY, teams=TEAMS, **parts):
        return read_events(write(tmp_path, {"7.json": match_file(events, teams, **parts)}))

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
    teams = [{"wyId": REDS, "name": "R\\u00f8de"}, {"wyId": BLUES, "name": "Błękitni"}]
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


BAD_FILES = {
    "cut short": match_file()[:400],
    "holds no events": match_file([]),
    "event 5: `eventSec` isn't": match_file([*PLAY, event("late", REDS, 85, id=5)]),
    "event 5: `matchPeriod` isn't": match_file([*PLAY, event(9, REDS, 85, period="3H", id=5)]),
    "event 5: `teamId` is empty": match_file([*PLAY, event(9, REDS, 85, teamId=None, id=5)]),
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


BEATEN = [event(1, REDS, 85, 1802), event(5, BLUES, 91, 101, 1802, at=(0, 0))]
KICK_OFF, FREE_KICK = event(70, BLUES, 85, at=(49, 51)), event(70, BLUES, 31, at=(15, 30))


@pytest.mark.parametrize(
    ("events", "score", "goals"),
    [
        ([*BEATEN, KICK_OFF], None, [(5, "Reds", "touch")]),
        ([*BEATEN, event(12, BLUES, 90, 101), KICK_OFF], None, [(5, "Reds", "touch")]),
        (BEATEN, None, [(5, "Reds", "touch")]),  # at the final whistle
        ([*BEATEN, FREE_KICK], None, []),  # ruled out
        ([*BEATEN, event(70, BLUES, 85, at=(20, 20))], (1, 0), [(5, "Reds", "touch")]),
        (BEATEN, (0, 0), []),
        ([*PLAY, event(40, BLUES, 90, 101), KICK_OFF], None, [(4, "Reds", "shot")]),
        ([event(4, BLUES, 71, 102), *BEATEN, KICK_OFF], None, [(4, "Blues", "own_goal")]),
    ],
)
def test_each_goal_has_one_row(read, caplog, events, score, goals):
    table = read(events, match=score and sheet(score))
    rows = table[table["goal"] | (table["type"] == "own_goal")]
    assert values(rows, "time", "team", "type") == goals
    assert not caplog.messages


def test_a_score_unlike_the_sheets_is_named(read, caplog):
    read(match=sheet((2, 0)))
    assert (
        "match 7: the goals in the events make it 1-0, but the match sheet says 2-0" in caplog.text
    )


def booked(time, *tags, code=20, **fields):
    return event(time, REDS, code, *tags, **fields)


PLAYS_ON = [event(1500, REDS, 85), event(1600, REDS, 85)]


@pytest.mark.parametrize(
    ("events", "minute", "cards"),
    [
        ([booked(100, 1702), booked(900, 1703)], 0, [(100, "yellow"), (900, "red")]),
        ([booked(100, 1702), booked(900, 1702)], 0, [(100, "yellow"), (900, "red")]),
        ([booked(900, 1702, 1703)], 0, [(900, "red")]),
        ([booked(900, 1701), booked(930, 1701, code=24)], 15, [(900, "red")]),
        ([booked(100, 1702), booked(101, 1702, code=24)], 0, [(100, "yellow")]),
        ([booked(100, 1702), booked(101, 1703, code=24), *PLAYS_ON], 0, [(100, "yellow")]),
        ([booked(100, 1703), *PLAYS_ON], 0, [(100, "yellow")]),
        ([booked(100, 1701), *PLAYS_ON], 2, [(100, "red")]),
        ([booked(100, 1701, code=24, playerId=0)], 0, []),
        ([booked(880, 1702)], 15, [(880, "red")]),  # the sheet knows it was his second
        ([], 15, [(870, "red")]),
        (PLAYS_ON, 15, []),
    ],
)
def test_cards(read, events, minute, cards):
    table = read([*PLAY, *events, event(2700, BLUES, 85)], match=sheet(red=minute))
    shown = table[table["type"] == "card"]
    assert values(shown, "time", "card") == cards
    assert set(values(shown, "team", "player")) <= {("Reds", "Red 9")}


LENGTHS = {"1H": 2880, "2H": 2940, "E1": 930, "E2": 930}


@pytest.mark.parametrize(
    ("minute", "periods", "last", "first", "period", "between"),
    [
        (61, 2, ("2H", 100), ("2H", 2000), 2, (925, 975)),  # in the pause
        (46, 2, ("1H", 2800), ("2H", 100), 2, (0, 0)),
        (47, 2, ("1H", 2700), ("1H", 2851), 1, (2700, 2851)),
        (47, 2, ("1H", 2700), ("2H", 400), 2, (45, 135)),
        (93, 2, ("2H", 100), None, 2, (2805, 2895)),
        (99, 2, ("2H", 100), None, 2, (2880, 2941)),
        (90, 2, ("2H", 2871), ("2H", 2921), 2, (2871, 2921)),
        (91, 4, ("2H", 2900), ("E1", 50), 3, (0, 0)),
        (92, 4, ("2H", 2700), ("2H", 2901), 2, (2700, 2901)),
        (110, 4, ("E1", 100), ("P", 30), 4, (225, 315)),
        (61, 2, ("2H", 2800), ("2H", 1001), 2, (925, 975)),  # a touch under the wrong id
    ],
)
def test_a_substitution_fits_its_minute_and_the_players_touches(
    read, minute, periods, last, first, period, between
):
    events = [
        event(time, BLUES, 85, period=name)
        for name, length in list(LENGTHS.items())[:periods]
        for time in range(0, length, 5)
        if not 925 < time < 975
    ]
    for touch, player in ((last, 10), (first, 11)):
        events += [event(touch[1], REDS, 85, period=touch[0], playerId=player)] if touch else []
    change = {"playerOut": 10, "playerIn": 11, "minute": minute}
    table = read(events, match=sheet((0, 0), [change]))
    (found,) = table.query("type == 'substitution'").itertuples()
    assert (found.period, found.player, found.recipient) == (period, "Red 9", "Red 14")
    assert between[0] <= found.time <= between[1]
    pd.testing.assert_frame_equal(cut_possessions(table), cut_possessions(read(events)))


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


def test_v3_needs_only_the_fields_that_it_uses(tmp_path):
    files = {"7.json": match_file(V3_PLAY, match=sheet((1, 1)))}
    check_deletions(files, tmp_path, seed=3, per_field=1)


def test_a_substitution_survives_the_loss_of_any_one_field(tmp_path):
    files = {"7.json": match_file(V3_PLAY[-3:], **V3_PARTS)}
    # The second is known only from the file's own `substitutions`.
    timing = ["substitutions", "substitutions.1", "2H", "200", "out", "out.playerId"]
    check_deletions(files, tmp_path, seed=4, meaningful=timing, per_field=1)


def test_the_v3_sample_agrees_with_its_raw_events():
    path = SAMPLES / "wyscout_events_v3.json"
    raw, table = json.loads(path.read_bytes()), read_events(path)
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
    path = SAMPLES / "wyscout_events_v3.json"
    # kloppy keeps neither the substitutions nor the home side.
    ours = read_events(path).query("type != 'substitution'").reset_index(drop=True)
    theirs = read_events(wyscout.load(path))
    same = [name for name in ours if not name.startswith("home")]
    pd.testing.assert_frame_equal(theirs[same], ours[same])
    assert theirs["home"].isna().all()


@pytest.mark.filterwarnings("ignore")
def test_a_v2_dataset_has_its_files_shots_and_goals():
    path = SAMPLES / "wyscout_events_v2.json"
    shots = sum(e["subEventName"] in (33, 35, 100) for e in json.loads(path.read_bytes())["events"])
    for table in (read_events(path), read_events(wyscout.load(path))):
        assert (table["type"] == "shot").sum() == shots
        assert sorted(table[table["goal"]]["team_id"].value_counts()) == [2, 3]


@pytest.mark.parametrize(
    ("name", "country"), [("euro-2016", "European_Championship"), ("epl-2017", "England")]
)
def test_real_events_alone_give_the_sheets_scores_and_sendings_off(shared_data, name, country):
    events = read_events(shared_data / "wyscout" / f"{name}.zip")
    assert events["home"].isna().all()  # the reader saw no sheet
    play = events[events["period"] < 5]
    scored = Counter(values(play[play["goal"]], "match", "team_id"))
    own = Counter(values(play[play["type"] == "own_goal"], "match", "team_id"))
    sent_off = []
    for one in json.loads((shared_data / f"wyscout-sheets/matches_{country}.json").read_bytes()):
        match, sides = str(one["wyId"]), one["teamsData"]
        home, away = sorted(sides, key=lambda team: sides[team]["side"] != "home")
        goals = [scored[match, us] + own[match, them] for us, them in ((home, away), (away, home))]
        assert re.search(rf", {goals[0]} - {goals[1]}\b", one["label"])
        for side in sides.values():
            squad = side["formation"]["lineup"] + side["formation"]["bench"]
            sent_off += [(match, str(p["playerId"])) for p in squad if p["redCards"] != "0"]
    assert sorted(values(events[events["card"] == "red"], "match", "player_id")) == sorted(sent_off)


def test_real_sheets_add_dates_and_substitutions_and_change_no_possession(shared_data):
    sheets = shared_data / "wyscout-sheets"
    events = read_events([shared_data / "wyscout" / "epl-2017.zip", sheets])
    counts, bundled = count_possessions(cut_possessions(events)), league_counts("epl-2017")
    pd.testing.assert_frame_equal(counts.cells, bundled.cells)
    pd.testing.assert_frame_equal(counts.sides, bundled.sides[list(counts.sides)], check_exact=True)
    homes = bundled.sides[bundled.sides["home"]]
    assert set(values(events, "match", "date", "home")) == set(
        values(homes, "match", "date", "team")
    )
    stated = (sheets / "matches_England.json").read_text().count('"playerOut"')
    assert (events["type"] == "substitution").sum() == stated
