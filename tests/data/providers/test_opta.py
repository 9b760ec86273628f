"""Opta's F24 and F7, on made-up logs and kloppy's sample."""

from datetime import datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree

import kloppy
import numpy as np
import pandas as pd
import pytest
from field_deletion import check_deletions
from kloppy import opta

from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.data.events.reading import read_events
from bayesfoot.errors import InputError

SAMPLES = Path(kloppy.__file__).parent / "tests" / "files"
MINUTES = {1: 0, 2: 45, 3: 90, 4: 105, 5: 120}
GAME = (
    'id="77" game_date="2022-05-07T12:00:00" home_team_id="4" home_team_name="Larks" '
    'away_team_id="9" away_team_name="Owls"'
)
F7 = """<SoccerFeed><SoccerDocument uID="f77"><MatchData>
<MatchInfo><Date>20220508T003000+0900</Date></MatchInfo>
<TeamData Side="Home" TeamRef="t4" Formation="442"><PlayerLineUp>
<MatchPlayer PlayerRef="p41" ShirtNumber="5" Formation_Place="5"/></PlayerLineUp></TeamData>
<TeamData Side="Away" TeamRef="t9" Formation="1234"><PlayerLineUp>
<MatchPlayer PlayerRef="p91" Position="Striker" Formation_Place="9"/></PlayerLineUp></TeamData>
</MatchData><Team uID="t4"><Name>Larks FC</Name><Player uID="p41"><PersonName><First>Ann</First>
<Last>Ek</Last></PersonName></Player></Team><Team uID="t9"><Name>Owls FC</Name></Team>
</SoccerDocument></SoccerFeed>"""


def event(kind, clock, team=4, *, q=(), stamp=None, period=1, **changes):
    moment = datetime(2022, 5, 7, 11 + period % 10) + timedelta(seconds=stamp or clock)
    fields = {
        "type_id": kind,
        "period_id": period,
        "min": MINUTES.get(period, 0) + clock // 60,
        "sec": clock % 60,
        "timestamp": moment.isoformat(timespec="milliseconds"),
        "team_id": team,
        "player_id": f"{team}1",
        "outcome": 1,
        "x": 50,
        "y": 50,
    } | changes
    details = q if isinstance(q, dict) else dict.fromkeys(q, "")
    inner = "".join(f'<Q qualifier_id="{key}" value="{value}"/>' for key, value in details.items())
    return " ".join(f'{key}="{value}"' for key, value in fields.items()) + f">{inner}</Event>"


def f24(*events, game=GAME):
    logged = "".join(f'<Event id="{n}" {text}' for n, text in enumerate(events, start=1))
    return f"<Games><Game {game}>{logged}</Game></Games>"


@pytest.fixture
def read(tmp_path):
    def read(*events, lineups=None):
        (tmp_path / "a.xml").write_text(f24(*events))
        if lineups:
            (tmp_path / "b.xml").write_text(lineups)
        return read_events(tmp_path)

    return read


def test_every_period_is_read_whatever_the_line_ups_say(read):
    play = [event(1, 7, stamp=7.25, period=period) for period in MINUTES]
    starts = [event(32, 0, period=period) for period in MINUTES]
    events = read(*starts, *play, event(1, 0, period=16), event(1, 0, period=14), lineups=F7)
    assert events[["period", "time"]].to_numpy().tolist() == [[p, 7.25] for p in MINUTES]


def test_a_period_without_its_start_keeps_its_fractions(read):
    events = read(*(event(1, int(time), stamp=time, period=2) for time in (2.0, 5.75, 9.5)))
    assert events["time"].tolist() == [2.0, 5.75, 9.5]


def test_the_second_half_of_a_shorter_match_starts_at_zero(read):
    events = read(event(32, 0, period=2, min=40), event(1, 30, period=2, min=40))
    assert events["time"].tolist() == [30]


def test_the_clock_and_the_file_order_events_before_the_timestamps(read):
    events = read(
        event(32, 0),
        event(1, 10, stamp=17.5),  # stamped late, which must not delay the next two
        event(1, 12, 9, stamp=12.5),
        event(1, 14, 9, stamp=14.7),
        event(1, 14, stamp=14.4),
        event(1, 30, stamp=30.125),
        event(12, 20, stamp=9000),  # added afterwards
    )
    assert events["event"].tolist() == ["2", "3", "4", "5", "7", "6"]
    assert events["time"].iloc[[1, 4, 5]].tolist() == [12.5, 20, 30.125]


def test_milliseconds_are_not_padded(read):
    events = read(event(32, 0), event(1, 3, timestamp="2022-05-07T12:00:03.45"))
    assert events["time"].tolist() == [3.045]


def test_goals_are_those_that_stood(read):
    events = read(
        event(32, 0),
        event(16, 10, x=88.5, stamp=10.9, q={374: "2022-05-07 13:00:10.100"}),
        event(16, 20, 9, q=[28], x=5.8),
        *(event(kind, 30, x=90) for kind in (43, 84)),
        event(38, 35, x=88.5),  # a live feed's goal, which awaits its details
        event(16, 40, q=[8]),
    )
    assert events[["type", "team", "goal", "x", "time"]].to_numpy().tolist() == [
        ["shot", "Larks", True, 52.5 - 11, 10.1],
        ["own_goal", "Owls", False, 5.5 - 52.5, 20],
        ["shot", "Larks", True, 52.5 - 11, 35],
    ]


def test_cards_and_substitutions(read):
    events = read(
        event(17, 5, q=[31]),
        event(17, 6, 9, q=[33, 171]),
        event(47, 7, 9, q=[31]),
        event(17, 8, 9, q=[33, 283], player_id=""),
        event(17, 9, q=[32]),
        event(17, 0, 9, q=[31], period=10),
        *(event(18, 60, 9, period=2, player_id=off) for off in (91, 92)),
        *(event(19, 60, 9, period=2, player_id=on, q={44: "Forward"}) for on in (95, 96)),
        event(1, 70, 9, period=2, player_id=95),
    )
    cards = events.query("type == 'card'")[["period", "team", "card"]].to_numpy().tolist()
    assert cards == [
        [1, "Larks", "yellow"],
        [1, "Owls", "red"],
        [1, "Larks", "red"],
        [2, "Owls", "yellow"],
    ]
    changes = events.query("type == 'substitution'")[["player_id", "recipient_id"]]
    assert changes.to_numpy().tolist() == [["91", "95"], ["92", "96"]]
    assert events["position"].iloc[-1] == "forward"


def test_a_pass_has_its_end_and_kind(read):
    marks = [{140: 83, 141: 78.9}, [155, 1], [3], [107], [123], [2]]
    events = read(*(event(1, clock, q=q) for clock, q in enumerate(marks)))
    assert events["kind"].tolist() == ["ground", "high", "head", "hand", "hand", "ground"]
    assert events[["end_x", "end_y"]].iloc[0].tolist() == [36, 20.16]  # the corner of the box
    assert events["end_x"].iloc[1:].isna().all()


def test_the_sheet_from_an_f24_alone_and_with_its_f7(read):
    set_up = event(34, 0, period=16, q={30: "40, 41", 59: "1, 15", 44: "1, 3", 131: "1, 2"})
    play = (set_up, event(1, 1), event(1, 2, 9))
    columns = ["match", "team", "home", "player", "shirt", "position", "date"]
    assert read(*play)[columns].iloc[0].tolist() == [
        *("77", "Larks", "Larks", "41", 15, "midfielder", pd.Timestamp("2022-05-07"))
    ]
    events = read(*play, lineups=F7)
    assert events[columns].iloc[0].tolist() == [
        *("77", "Larks FC", "Larks FC", "Ann Ek", 5, "defender", pd.Timestamp("2022-05-08"))
    ]
    assert events["position"].iloc[1] == "forward"


def test_a_refusal_names_the_event(read):
    with pytest.raises(InputError, match=r"a\.xml, event 2: `outcome` is missing"):
        read(event(1, 1), event(44, 2, outcome=""))


def test_no_field_is_lost_in_silence(tmp_path):
    log = f24(
        event(32, 0),
        event(1, 1, q=[279]),
        event(44, 3, 9),
        event(44, 3, outcome=0),
        event(4, 5, outcome=0),
        event(4, 5, 9),
        event(17, 6, q=[31]),
        event(15, 9, 9),
        event(32, 0, period=2),
        event(2, 4, 9, period=2),
    )
    whole_events = ("Games.Game", "Game.Event", "Event.Q")
    check_deletions({"a.xml": log, "b.xml": F7}, tmp_path, seed=24, meaningful=whole_events)


def test_the_sample_has_no_shot_for_an_own_goal_or_a_shoot_out():
    shots = sum(
        event.get("type_id") in ("13", "14", "15", "16")
        and event.get("period_id") != "5"
        and event.find("Q[@qualifier_id='28']") is None
        for event in ElementTree.parse(SAMPLES / "opta_f24.xml").iter("Event")
    )
    events = read_events([SAMPLES / "opta_f24.xml", SAMPLES / "opta_f7.xml"])
    assert (cut_possessions(events)["outcome"] == "shot").sum() == shots
    assert (events["type"] == "own_goal").sum() == 1


@pytest.mark.filterwarnings("ignore")
def test_a_kloppy_dataset_gives_what_its_files_do():
    files = [SAMPLES / "opta_f7.xml", SAMPLES / "opta_f24.xml"]
    ours, theirs = read_events(files), read_events(opta.load(*files))
    columns = ["event", "period", "team", "type", "x", "y", "end_x", "kind", "card", "home", "date"]
    pd.testing.assert_frame_equal(ours[columns], theirs[columns])
    np.testing.assert_allclose(ours["time"], theirs["time"], atol=0.002)


@pytest.mark.parametrize(("case", "periods"), [("f7-lacks-period", "1122"), ("order", "11")])
def test_reported_cases(shared_data, case, periods):
    possessions = cut_possessions(read_events(shared_data.parent / "cases" / f"opta-{case}"))
    assert "".join(map(str, possessions["period"])) == periods
