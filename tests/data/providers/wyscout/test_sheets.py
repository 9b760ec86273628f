import json
import re
from collections import Counter
from zipfile import ZipFile

import pandas as pd
import pytest
from real_seasons import wyscout_events
from wyscout_files import BLUES, PLAY, REDS, event, sheet, values

from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.data.events.reading import read_events
from bayesfoot.data.leagues import league_counts
from bayesfoot.possession.counting import count_possessions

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
        ([booked(880, 1702)], 15, [(880, "red")]),  # the sheet knows it was the second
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


@pytest.mark.parametrize(
    ("name", "country"), [("euro-2016", "European_Championship"), ("epl-2017", "England")]
)
def test_real_events_alone_give_the_sheets_scores_and_sendings_off(shared_data, name, country):
    events = wyscout_events(shared_data, name)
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


def test_the_bundled_counts_are_those_of_the_real_events(shared_data):
    counts = count_possessions(cut_possessions(wyscout_events(shared_data, "epl-2017")))
    bundled = league_counts("epl-2017")
    pd.testing.assert_frame_equal(counts.cells, bundled.cells)
    pd.testing.assert_frame_equal(counts.sides, bundled.sides[list(counts.sides)], check_exact=True)


def test_a_half_that_wyscout_logged_mirrored_is_turned(shared_data, tmp_path, caplog):
    with ZipFile(shared_data / "wyscout" / "bundesliga-2017.zip") as season:
        shots = read_events(season.extract("2516989.json", tmp_path)).query("type == 'shot'")
    assert len(shots.query("team == 'RB Leipzig' and period == 2")) > 3
    assert (shots["x"] > 0).all()
    assert "the places are turned" in caplog.text


def test_real_sheets_add_dates_and_substitutions_and_change_no_possession(shared_data, tmp_path):
    sheets = shared_data / "wyscout-sheets" / "matches_England.json"
    with ZipFile(shared_data / "wyscout" / "epl-2017.zip") as season:
        season.extractall(tmp_path, season.namelist()[::10])
    events, alone = read_events([tmp_path, sheets]), wyscout_events(shared_data, "epl-2017")
    matches = set(events["match"])
    alone = alone[alone["match"].isin(matches)]
    pd.testing.assert_frame_equal(cut_possessions(events), cut_possessions(alone))
    homes = league_counts("epl-2017").sides.query("home and match in @matches")
    fixtures = set(values(events.drop_duplicates("match"), "match", "date", "home"))
    assert fixtures == set(values(homes, "match", "date", "team"))
    stated = [one for one in json.loads(sheets.read_bytes()) if str(one["wyId"]) in matches]
    assert (events["type"] == "substitution").sum() == json.dumps(stated).count('"playerOut"') > 200
