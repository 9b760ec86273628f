"""Sportec's events and positions, on made-up logs and real matches."""

from pathlib import Path
from xml.etree import ElementTree

import kloppy
import numpy as np
import pandas as pd
import pytest
from field_deletion import check_deletions
from kloppy import sportec

from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.data.events.reading import read_events
from bayesfoot.data.tracking.reading import read_tracking
from bayesfoot.errors import InputError

SAMPLES = Path(kloppy.__file__).parent / "tests" / "files"
INFORMATION = """<PutDataRequest><MatchInformation><General MatchId="M7"/>
<Environment PitchX="105" PitchY="68"/><Teams>
<Team TeamId="B" TeamName="Eulen" Role="guest"><Players>
<Player PersonId="b1" ShirtNumber="3" Shortname="B. Oz" PlayingPosition="IVZ"/>
<Player PersonId="b2" PlayingPosition="??"/></Players></Team>
<Team TeamId="A" TeamName="Lerchen" Role="home"><Players>
<Player PersonId="a1" FirstName="Ann" LastName="Ek" PlayingPosition="DMZ"/>
<Player PersonId="a2" ShirtNumber="14"/></Players></Team>
</Teams></MatchInformation></PutDataRequest>"""


def play(player="a1", more="", leaf="Pass"):
    team = player[0].upper()
    return f'<Play Team="{team}" Player="{player}" Evaluation="successful" {more}><{leaf}/></Play>'


def kick_off(section="firstHalf", tag="KickOff"):
    return f'<{tag} GameSection="{section}" TeamLeft="A">{play()}</{tag}>'


def shot(outcome="SuccessfulShot"):
    return f'<ShotAtGoal Team="A" Player="a2"><{outcome}/></ShotAtGoal>'


def log(*events):
    """Each is its second, its tags, and perhaps its place."""
    logged = "".join(
        f'<Event MatchId="M7" EventId="{number}" {"".join(place)} '
        f'EventTime="2022-05-07T{12 + second // 3600}:{second // 60 % 60:02}:{second % 60:02}'
        f'.000+02:00">{tags}</Event>'
        for number, (second, tags, *place) in enumerate(events, start=1)
    )
    return f"<PutDataRequest>{logged}</PutDataRequest>"


@pytest.fixture
def read(tmp_path):
    def read(*events):
        (tmp_path / "a.xml").write_text(log(*events))
        (tmp_path / "b.xml").write_text(INFORMATION)
        return read_events(tmp_path)

    return read


def test_a_kick_is_where_it_was_struck_and_a_pass_ends_where_it_was_got(read):
    place = 'X-Position="94" Y-Position="34" X-Source-Position="60" Y-Source-Position="44"'
    events = read(
        (0, kick_off()), (3, play(more='Recipient="a2" Height="high"')), (9, shot(), place)
    )
    assert events[["x", "y", "goal"]].iloc[2].tolist() == [41.5, 0, True]
    columns = ["end_x", "end_y", "kind", "recipient_id", "player", "position", "home"]
    assert events[columns].iloc[1].tolist() == [
        *(7.5, 10, "high", "a2", "Ann Ek", "midfielder", "Lerchen")
    ]
    assert (events["date"] == "2022-05-07").all()


def test_older_spellings(read):
    events = read(
        (0, '<KickoffWhistle GameSection="firstHalf"/>'),
        (2, f"<Kickoff>{play()}</Kickoff>"),
        (9, f"<Throwin>{play('b1')}</Throwin>"),
        (20, f"<Freekick>{shot('ShotWoodwork')}</Freekick>"),
        (3600, kick_off("secondHalf", "Kickoff")),
    )
    assert events[["period", "time", "type"]].to_numpy().tolist() == [
        *([1, 2, "kick_off"], [1, 2, "out"], [1, 9, "throw_in"], [1, 20, "shot"]),
        [2, 0, "kick_off"],
    ]


def test_the_match_sheet(read):
    events = read(
        (0, kick_off()),
        (5, '<Caution Team="B" Player="b1" CardColor="yellow"/>'),
        (6, '<CautionTeamofficial Team="B" CardColor="red"/>'),
        (7, "<Delete/>"),
        (9, '<OwnGoal Team="B" Player="b2"/>'),
        (2700, '<FinalWhistle GameSection="firstHalf"/>'),
        (3500, '<Substitution Team="A" PlayerOut="a1" PlayerIn="a2" PlayingPosition="STZ"/>'),
        (3600, f'<KickOff GameSection="secondHalf">{play("a2")}</KickOff>'),
        (6300, '<FinalWhistle GameSection="secondHalf"/>'),
        (6600, f"<Penalty>{shot()}</Penalty>"),
        (3700, '<Caution Team="B" Player="b1" CardColor="yellowRed"/>'),
    )
    assert events[["period", "time", "type", "team"]].iloc[1:].to_numpy().tolist() == [
        [1, 5, "card", "Eulen"],
        [1, 9, "own_goal", "Eulen"],
        [2, 0, "substitution", "Lerchen"],
        [2, 0, "kick_off", "Lerchen"],
        [2, 100, "card", "Eulen"],
        [5, 0, "shot", "Lerchen"],
    ]
    assert events["card"].dropna().tolist() == ["yellow", "red"]
    assert (events["recipient_id"].iloc[3], events["position"].iloc[4]) == ("a2", "forward")


def test_a_half_without_its_kick_off_is_refused(read):
    with pytest.raises(InputError, match="`KickOff` of the secondHalf is missing"):
        read((0, kick_off()), (3700, play()), (6300, '<FinalWhistle GameSection="secondHalf"/>'))


def test_no_field_is_lost_in_silence(tmp_path):
    duel = (
        '<TacklingGame Type="ground" Winner="b1" WinnerTeam="B" WinnerRole="withBallControl" '
        'WinnerResult="dribbledAround" DribbleEvaluation="successful" Loser="a1" LoserTeam="A" '
        'LoserRole="withoutBallControl"/>'
    )
    events = log(
        (0, kick_off(), 'X-Position="52.5" Y-Position="34"'),
        (3, duel),
        (5, '<Foul TeamFouler="A" Fouler="a1"/>'),
        (6, '<Caution Team="A" Player="a1" CardColor="red"/>'),
        (9, f'<ThrowIn Team="B">{play("b1")}</ThrowIn>'),
        (12, shot("SavedShot")),
        (20, '<FinalWhistle GameSection="firstHalf"/>'),
        (3600, kick_off("secondHalf")),
    )
    files = {"a.xml": events, "b.xml": INFORMATION}
    # With a whole tag gone, a refusal can't know its name.
    tags = ["Event", "TacklingGame", "Foul", "Caution", "ShotAtGoal", "FinalWhistle"]
    check_deletions(files, tmp_path, 7, meaningful=[*tags, "KickOff.Play", "MatchInformation"])


def test_tracking_needs_no_shirts_and_knows_the_positions(tmp_path):
    frames = "".join(f'<Frame N="{10000 + n}" X="{n}" Y="2" BallStatus="1"/>' for n in range(3))
    sets = "".join(
        f'<FrameSet GameSection="firstHalf" MatchId="M7" TeamId="{team}" PersonId="{person}">'
        f"{frames}</FrameSet>"
        for team, person in (("Ball", "ball"), ("A", "a1"), ("B", "b1"), ("B", "b2"))
    )
    (tmp_path / "a.xml").write_text(
        f"<PutDataRequest><Positions>{sets}</Positions></PutDataRequest>"
    )
    (tmp_path / "b.xml").write_text(INFORMATION)
    tracking = read_tracking(tmp_path)
    players = tracking.players.set_index("id").astype(object).fillna("")
    assert players.loc["a1"].tolist()[:4] == ["Lerchen", "Ann Ek", "", "midfielder"]
    assert players.loc["b1"].tolist()[:4] == ["Eulen", "B. Oz", 3, "defender"]
    assert tracking.ball[:, 0] == pytest.approx([0, 1, 2])


def test_a_small_pitch_logged_on_the_usual_grid_keeps_its_centre():
    events = read_events([SAMPLES / "sportec_events.xml", SAMPLES / "sportec_meta.xml"])
    assert events.query("type == 'kick_off' and period == 2")["x"].tolist() == [0, 0]
    assert events.query("type == 'corner'")["x"].tolist() == [50]
    assert events.query("type == 'shot'")["x"].gt(25).tolist() == [True] * 5


@pytest.mark.filterwarnings("ignore")
def test_a_kloppy_dataset_gives_what_its_files_do():
    files = [SAMPLES / "sportec_events.xml", SAMPLES / "sportec_meta.xml"]
    pd.testing.assert_frame_equal(read_events(sportec.load_event(*files)), read_events(files))


@pytest.fixture(scope="module")
def real(shared_data):
    folder = shared_data / "sportec-match"
    logged = {e.get("EventId"): e for e in ElementTree.parse(folder / "events.xml").iter("Event")}
    return read_events(folder), logged, ElementTree.parse(folder / "information.xml")


def test_real_shots_lie_at_their_stated_distance(real):
    events, logged, _ = real
    shots = events.query("type == 'shot'")
    stated = [float(logged[key].find(".//ShotAtGoal").get("DistanceToGoal")) for key in shots.event]
    assert np.abs(np.hypot(52.5 - shots["x"], shots["y"]) - stated).mean() < 1


def test_real_passes_end_at_their_stated_angle(real):
    events, logged, _ = real
    passes = events.query("type == 'pass' and success").dropna(subset="end_x")
    stated = np.array([logged[key][0].get("PlayAngle", "nan") for key in passes["event"]], float)
    ours = np.degrees(np.arctan2(passes["end_y"] - passes["y"], passes["end_x"] - passes["x"]))
    assert len(passes) > 500
    assert np.nanmedian(np.abs((ours + stated + 180) % 360 - 180)) < 1  # theirs is clockwise


def test_the_real_score_is_the_sheets(real):
    events, _, information = real
    at_home = (events["team"] == events["home"])[events["goal"]]
    assert f"{at_home.sum()}:{(~at_home).sum()}" == information.find(".//General").get("Result")
    assert events.query("type == 'pass'")["position"].notna().all()


def test_the_reported_kick_off(shared_data):
    events = read_events(shared_data.parent / "cases" / "sportec-old-kickoff")
    assert len(cut_possessions(events)) == 2
