"""PFF's events, on a made-up match and on a real one."""

import json

import pandas as pd
import pytest
from field_deletion import check_deletions

from bayesfoot import match_sheets, passes, possessions, read_events, read_kicks
from bayesfoot.errors import InputError

# The home side, 1 to 3, defends the goal at −x in the first half.
PLACES = {1: (-45, 0), 2: (-10, 5), 3: (15, 20), 11: (45, 0), 12: (5, 12), 13: (20, -20)}
POSITIONS = {1: "GK", 2: "CM", 3: "CF", 11: "GK", 12: "LCB", 13: "RW"}


def event(time, player=None, kind=None, game=(), period=1, turn=1, fouls=None, **action):
    def side(players):
        return [
            {"playerId": one, "x": PLACES[one][0] * turn, "y": PLACES[one][1] * turn}
            | {"visibility": "ESTIMATED" if one == 1 else "VISIBLE"}
            for one in players
        ]

    return {
        "gameId": 77,
        "gameEventId": time,
        "eventTime": time,
        "gameEvents": {"gameEventType": "OTB", "period": period, "playerId": player} | dict(game),
        "possessionEvents": {"possessionEventType": kind} | action,
        "fouls": fouls,
        "homePlayers": side((1, 2, 3)),
        "awayPlayers": side((11, 12, 13)),
    }


def complete(time, passer, to, **details):
    named = {"targetPlayerId": to, "receiverPlayerId": to}
    return event(time, passer, "PA", passOutcomeType="C", **named, **details)


def out(time, cause):
    return event(time, game={"gameEventType": "OUT", "outType": cause})


def kick_off(name):
    return {"gameEventType": f"{name}KICKOFF", "setpieceType": "K"}


def play():
    offside = {"finalCulpritPlayerId": 3, "finalOffenseType": "O", "foulType": "I"}
    booked = {"finalCulpritPlayerId": 12, "finalFoulOutcomeType": "S", "foulType": "I"}
    duel = {"homeDuelPlayerId": 3, "awayDuelPlayerId": 12, "challengeWinnerPlayerId": 12}
    return [
        complete(100, 2, 3, game=kick_off("FIRST")),
        event(102, 3, "SH", shotOutcomeType="G"),
        out(103, "H"),
        event(150, 2, "CR", crossOutcomeType="D", defenderPlayerId=12),
        event(151, 12, "CH", challengeType="A", **duel),
        event(152, 12, "CL"),
        out(153, "T"),
        complete(160, 2, 3, fouls=offside),
        complete(161, 3, 2, nonEvent=True),
        out(162, "W"),
        event(170, 12, "RE", fouls=booked),
        event(180, 1, "RE"),
        out(181, "A"),
        event(200, game={"gameEventType": "END"}),
        event(210, game={"gameEventType": "SUB", "playerOffId": 3, "playerOnId": 4}),
        complete(300, 13, 12, game=kick_off("SECOND"), period=2, turn=-1, bodyType="HE"),
        # The metadata says that the home side starts extra time on the left.
        complete(500, 2, 3, game=kick_off("THIRD"), period=3, turn=-1),
    ]


def files(events=None):
    teams = [{"id": "5", "name": "Reds"}, {"id": "6", "name": "Blues"}]
    metadata = {"id": "77", "homeTeam": teams[0], "awayTeam": teams[1], "date": "2022-12-03T15:00"}
    metadata |= {"homeTeamKit": {}, "homeTeamStartLeft": True, "homeTeamStartLeftExtraTime": True}
    rosters = [
        {"player": {"id": str(one), "nickname": f"P{one}"}, "team": teams[one > 10]}
        | {"shirtNumber": str(one), "positionGroupType": position}
        for one, position in (POSITIONS | {4: "CF"}).items()
    ]
    content = {"events": events or play(), "metadata": [metadata], "rosters": rosters}
    return {f"{name}/77.json": json.dumps(value) for name, value in content.items()}


def written(folder, events=None):
    for name, text in files(events).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text)
    return folder / "events" / "77.json"


def test_each_event_has_its_meaning(tmp_path):
    events = read_events(written(tmp_path))
    assert events["type"].tolist() == [
        *("kick_off", "shot", "cross", "aerial", "aerial", "clearance", "out", "pass", "offside"),
        *("touch", "foul", "card", "touch", "own_goal", "substitution", "kick_off", "kick_off"),
    ]
    assert events.query("type == 'aerial' and success")["player"].tolist() == ["P12"]
    change = events.query("type == 'substitution'").iloc[0]
    assert change[["period", "time", "player", "recipient"]].tolist() == [2, 0, "P3", "P4"]
    assert events.loc[0, ["x", "y", "end_x", "end_y"]].tolist() == [-10, 5, 15, 20]
    assert events.loc[5, ["time", "x", "y"]].tolist() == [52, -5, -12]
    sheet = match_sheets(events).iloc[0]
    assert sheet[["home", "home_goals", "away_goals", "away_sent_off"]].tolist() == [
        "Reds",
        1,
        1,
        1,
    ]


def test_no_field_is_lost_in_silence(tmp_path):
    meaningful = ["possessionEvents", "possessionEventType", "nonEvent", "setpieceType", "outType"]
    meaningful += ["fouls", "fouls.*", "challengeType", "*DuelPlayerId"]
    check_deletions(files(), tmp_path, 0, meaningful, per_field=1)


def test_the_frames_become_a_kick_table(tmp_path):
    kicks = read_kicks(table := passes.extract(events=written(tmp_path)))
    assert kicks.passes["outcome"].tolist() == [
        *("complete", "intercepted", "offside", "complete", "complete")
    ]
    assert kicks.passes["header"].tolist() == [False, False, False, True, False]
    # Whatever the metadata says of extra time, the passer's own keeper is behind them.
    assert table.query("role == 'teammate' and position == 'goalkeeper'")["x"].eq(-45).all()
    assert kicks.players.query("received")["player"].tolist() == ["P3", "P12", "P12", "P3"]
    assert set(kicks.players.query("not visible")["player"]) == {"P1"}
    # The cross names no target, and was stopped on its way to the centre-forward.
    assert kicks.players.query("kick == 1 and intended > 0.9")["player"].tolist() == ["P3"]


def test_a_shoot_out_is_no_part_of_the_score(tmp_path):
    late = {"period": 4, "game": {"setpieceType": "P"}}
    events = [
        *play(),
        complete(700, 2, 3, game=kick_off("FOURTH"), period=4),
        event(800, game={"gameEventType": "END"}, period=4),
        event(900, 2, "SH", shotOutcomeType="G", **late),
    ]
    read = read_events(written(tmp_path, events))
    assert read.iloc[-1][["period", "goal"]].tolist() == [5, True]
    assert match_sheets(read)["home_goals"].item() == 1


def test_events_need_their_rosters(tmp_path):
    path = written(tmp_path)
    (tmp_path / "rosters" / "77.json").unlink()
    with pytest.raises(InputError, match="need the PFF rosters"):
        read_events(path)


def test_a_real_match_has_its_score_and_possessions(shared_data):
    events = read_events(shared_data / "pff-match")
    sheet = match_sheets(events).iloc[0]
    assert sheet[["home", "home_goals", "away_goals"]].tolist() == ["Netherlands", 3, 1]
    cut = possessions(events)
    assert 200 <= len(cut) <= 480
    assert 50 < cut["duration"].sum() / 60 < 70
    shots = events.query("type == 'shot'")
    assert shots.groupby(["period", "team"])["x"].median().between(25, 52.5).all()


def test_a_real_match_agrees_with_a_table_that_was_made_apart(shared_data):
    ours = passes.extract(events=shared_data / "pff-match")
    theirs = pd.read_parquet(shared_data / "worldcup-2022" / "10502.parquet")
    key = ["pass", "role", "player_id"]
    theirs = theirs.astype(dict.fromkeys(key, "str")).set_index(key)
    # That table gives an offside pass the outcome that it would have had.
    offside = ours.loc[ours["outcome"] == "offside", "pass"]
    assert len(offside) == 3
    theirs = theirs.drop(offside, level="pass")
    same = ["x", "y", "period", "time", "player", "team", "type", "header", "visible", "intended"]
    same += ["received", "outcome"]
    found = ours.set_index(key).loc[theirs.index, same]
    # A passer who is far from the provider's own ball isn't taken as seen.
    is_astray = found.eval("role == 'passer' and visible == 0") & (theirs["visible"] == 1)
    assert 30 < is_astray.sum() < 80
    theirs.loc[is_astray, "visible"] = 0
    pd.testing.assert_frame_equal(found, theirs[same].astype(found.dtypes), atol=0.011)
    # It also lacks the failures that name no target.
    added = ours[~ours["pass"].isin([*theirs.index.unique("pass"), *offside])]
    assert added["outcome"].dropna().tolist() == ["intercepted"] * 8
    assert added.groupby("pass")["intended"].sum().tolist() == pytest.approx([1] * 8)
