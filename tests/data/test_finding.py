"""Finding, pairing and refusing files, on made-up matches."""

import json
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest

from bayesfoot.data import limits
from bayesfoot.data.events.reading import read_events
from bayesfoot.data.finding import pairing
from bayesfoot.data.finding.recognition import outline
from bayesfoot.errors import InputError
from bayesfoot.possession.data import gather_data, possessions
from bayesfoot.possession.lengths.design import Design

TABLE = """\
match,period,time,team,type,success
a,1,0.5,Reds,kick_off,1
a,1,3,Reds,pass,0
a,1,7,Blues,shot,
"""


def f24(match, late=0):
    """A kick-off, a pass and a shot. The pass is stamped `late` minutes after its clock."""
    plays = [(32, 0, 0), (1, 0, 0), (1, late, 4), (13, 0, 9)]
    events = "".join(
        f'<Event id="{n}" event_id="{n}" type_id="{kind}" period_id="1" min="0" sec="{second}" '
        f'team_id="1" player_id="10" outcome="1" x="50" y="100" '
        'last_modified="2012-08-18T18:00:00" '
        f'timestamp="2012-08-18T15:{minute:02}:{second:02}.250"/>'
        for n, (kind, minute, second) in enumerate(plays)
    )
    tackle = events[events.rindex("<Event") :].replace('type_id="13"', 'type_id="7"')
    tackle = tackle.replace('team_id="1" player_id="10"', 'team_id="2" player_id="20"')
    return f'<Games><Game id="{match}">{events}{tackle}</Game></Games>'


def f7(match, reds="Reds", shirt=9):
    sides = "".join(
        f'<TeamData Side="{side}" TeamRef="t{team}" Score="0" Formation="442"><PlayerLineUp>'
        f'<MatchPlayer PlayerRef="p{team}0" ShirtNumber="{shirt}" Status="Start" '
        'Formation_Place="9"/></PlayerLineUp></TeamData>'
        for team, side in ((1, "Home"), (2, "Away"))
    )
    teams = "".join(
        f'<Team uID="t{team}"><Name>{name}</Name><Player uID="p{team}0"><PersonName>'
        f"<First>{name}</First><Last>9</Last></PersonName></Player></Team>"
        for team, name in ((1, reds), (2, "Blues"))
    )
    start = '<Stat Type="first_half_start">20120818T150000+0100</Stat>'
    document = f'<SoccerDocument uID="f{match}"><MatchData>{start}{sides}</MatchData>{teams}'
    return f"<SoccerFeed>{document}</SoccerDocument></SoccerFeed>"


def statsbomb_events(match):
    def event(number, team, kind, name, **details):
        side = {"id": team, "name": ""}
        return {
            "id": f"{match}-{number}",
            "period": 1,
            "timestamp": f"00:00:0{number}.000",
            "type": {"id": kind, "name": name},
            "team": side,
            "possession_team": side,
            "play_pattern": {"id": 1},
        } | details

    def eleven(team):
        lineup = [{"player": {"id": 10 * team}, "position": {"name": "Left Wing Back"}}]
        return event(team, team, 35, "Starting XI", tactics={"formation": 442, "lineup": lineup})

    clearance = event(4, 1, 9, "Clearance", player={"id": 10}, location=[60.0, 40.0])
    halves = [event(0, 1, 18, "Half Start"), clearance, event(5, 2, 34, "Half End")]
    return json.dumps([eleven(1), eleven(2), *halves])


def statsbomb_lineups(shirt):
    def squad(team, name):
        player = {"player_id": 10 * team, "player_name": f"{name} 3", "jersey_number": shirt}
        return {"team_id": team, "team_name": name, "lineup": [player]}

    return json.dumps([squad(1, "Reds"), squad(2, "Blues")])


OPEN_DATA = {
    "data/competitions.json": '[{"competition_id": 1, "season_id": 2}]',
    "data/matches/1/2.json": '[{"match_id": 7, "match_date": "2020-03-04"}]',
    "data/three-sixty/7.json": '[{"event_uuid": "7-4", "freeze_frame": []}]',
    **{f"data/events/{match}.json": statsbomb_events(match) for match in (7, 8)},
    **{f"data/lineups/{match}.json": statsbomb_lineups(match) for match in (7, 8)},
}


@pytest.fixture
def write(tmp_path):
    def write(files, zipped=False):
        if zipped:
            with ZipFile(tmp_path / "all.zip", "w") as archive:
                for name, text in files.items():
                    archive.writestr(name, text)
            return tmp_path / "all.zip"
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path

    return write


@pytest.mark.parametrize("zipped", [False, True])
def test_statsbombs_tree(write, zipped, caplog):
    events = read_events(write(OPEN_DATA, zipped))
    assert events[["match", "shirt", "position"]].to_numpy().tolist() == [
        ["7", 7, "defender"],
        ["8", 8, "defender"],
    ]
    assert str(events["date"][0]) == "2020-03-04 00:00:00"
    assert {record.levelname for record in caplog.records} <= {"INFO"}


@pytest.mark.parametrize(("part", "shirts"), [("events/8.json", [8]), ("events", [7, 8])])
def test_line_ups_are_found_in_the_next_folder(write, part, shirts):
    assert read_events(write(OPEN_DATA) / "data" / part)["shirt"].tolist() == shirts


def test_a_folder_for_each_match(write):
    files = {f"{match}/events.json": statsbomb_events(match) for match in (7, 8)}
    files |= {f"{match}/lineups.json": statsbomb_lineups(match) for match in (7, 8)}
    assert read_events(write(files))[["match", "shirt"]].to_numpy().tolist() == [["7", 7], ["8", 8]]


def test_the_return_match_lends_no_line_ups(write):
    files = {name: text for name, text in OPEN_DATA.items() if name != "data/lineups/8.json"}
    assert read_events(write(files))["shirt"].fillna(0).tolist() == [7, 0]


@pytest.mark.parametrize("cut", range(-3, 4))
def test_no_id_is_cut_where_the_head_of_a_file_ends(cut):
    text = json.dumps([{"team": {"id": 1234}}, {"team": {"id": 5678}}, {"team": {"id": 1234}}])
    head = text[: text.rindex("1234") + 2 + cut].encode()
    assert outline("a.json", head, is_xml=False, is_whole=False)["team.id"] == [1234, 5678]


def test_the_order_of_keys_and_the_encoding_do_not_matter(write):
    clean = read_events(folder := write(OPEN_DATA))
    for name, text in OPEN_DATA.items():
        (folder / name).write_text(json.dumps(json.loads(text), sort_keys=True), encoding="utf-16")
    pd.testing.assert_frame_equal(read_events(folder), clean)


def test_pairing_a_season_compares_each_file_with_few_others(write, monkeypatch):
    compared, may_belong = [], pairing._may_belong
    monkeypatch.setattr(pairing, "_may_belong", lambda *a: compared.append(1) or may_belong(*a))
    files = {f"events/2020-{match}.json": statsbomb_events(match) for match in range(100, 160)}
    files |= {f"sheets/of {match}.json": statsbomb_lineups(match) for match in range(100, 160)}
    assert read_events(write(files))["shirt"].tolist() == list(range(100, 160))
    assert len(compared) <= 3 * 60


def test_a_renamed_copy_counts_once(write):
    folder = write(OPEN_DATA | {"data/events/7 copy.json": statsbomb_events(7)})
    assert read_events(folder)["match"].nunique() == 2


def test_a_season_of_opta_is_paired_by_id_and_a_renamed_team_stays_one(write):
    files = {
        "a.xml": f24(1),
        "b.xml": f24(2),
        "c.xml": f7(2, "Reds FC", 2),
        "d.xml": f7(1, shirt=1),
    }
    shots = read_events(write(files)).query("type == 'shot'")
    columns = ["match", "team", "team_id", "player_id", "shirt", "time", "x", "y"]
    assert shots[columns].to_numpy().tolist() == [
        ["1", "Reds FC", "1", "10", 1, 9, 0, 34],
        ["2", "Reds FC", "1", "10", 2, 9, 0, 34],
    ]


def test_an_opta_event_added_afterwards_keeps_its_place(write):
    events = read_events(write({"f24.xml": f24(1, late=50), "f7.xml": f7(1)}))
    assert events.query("type == 'pass'")["time"].tolist() == [0, 4]


def test_a_side_with_no_possession_is_still_an_opponent(write):
    data = gather_data(events=write({"f24.xml": f24(1), "f7.xml": f7(1)}))
    design = Design.of(data.observed)
    assert design.teams == ["Blues", "Reds"]
    assert (design.team.tolist(), design.opponent.tolist()) == ([1], [0])


def test_other_files_are_passed_over_and_strangers_named(write, caplog):
    others = {
        "tracking.csv": "match,period,time,player,team,x,y\na,1,0,ball,,0,0\n",
        "kicks.csv": "match,pass,role,period,time,team,type,vx\na,1,ball,1,0,Reds,pass,3\n",
        "positions.xml": "<PutDataRequest><FrameSet/></PutDataRequest>",
        "failed.json": '{"error": "not found"}',
    }
    folder = write({"events.csv": TABLE} | others)
    assert len(read_events(folder)) == 3
    warned = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert warned == [f"Passed over 1 file of no known kind: {folder / 'failed.json'}."]
    for name in others:
        with pytest.raises(InputError, match=name):
            read_events(folder / name)


def test_the_provider_picks_from_a_folder(write, run):
    folder = write(
        {"events.csv": TABLE.replace("Reds", "Greens"), "f24.xml": f24(1), "f7.xml": f7(1)}
    )
    assert set(possessions(folder)["match"]) == {"1", "a"}
    assert run("possessions", folder, "--provider", "Opta", "--out", "p.json").status == 0
    assert len(pd.read_json(folder / "p.json")) == 1
    for provider, cause in {"statsbomb": "looks like Opta", "opte": "Did you mean 'opta'"}.items():
        result = run("fit", "--events", folder / "f24.xml", "--provider", provider)
        assert result.status == 2
        assert cause in " ".join(result.err.split())


BAD_FILES = {
    "cut short": ("f24.xml", f24(1)[:-30]),
    "isn't XML": ("f7.xml", f7(1)[:-30]),
    "`period_id` or `periodId` is missing": ("f24.xml", f24(1).replace('period_id="1" ', "", 1)),
    "declares an entity": ("f24.xml", '<!DOCTYPE Games [<!ENTITY a "b">]>' + f24(1)),
    "nesting is deeper": ("f24.xml", f24(1).replace("</Game>", "<a>" * 60 + "</a>" * 60)),
    "deeper than the limit": ("f24.xml", "[" * 1_000_000),
    "lacks `Game`": ("x.xml", '<Games><Event id="1" type_id="1" period_id="1"/></Games>'),
    "lacks `matchPeriod`": ("x.json", '[{"eventSec": 1.5, "teamId": 3}]'),
    "lacks the column `period`": ("events.csv", TABLE.replace("period", "half")),
}


@pytest.mark.parametrize("cause", BAD_FILES)
def test_a_bad_file_among_good_ones_is_named(write, cause):
    name, text = BAD_FILES[cause]
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read_events(write({"f24.xml": f24(1), "f7.xml": f7(1), name: text}))


@pytest.mark.parametrize("content", ["[ ]\n", '{"error": "not found"}'])
def test_a_file_named_like_the_matches_must_be_one(write, content):
    with pytest.raises(InputError, match=r"9\.json: this is named like the matches"):
        read_events(write(OPEN_DATA | {"data/events/9.json": content}))


def test_brackets_in_names_are_no_nesting(write):
    name = 'Reds \\" ' + "[" * 60
    files = {
        "7.json": statsbomb_events(7),
        "lineup.json": statsbomb_lineups(3).replace("Reds", name),
    }
    assert read_events(write(files))["team"].tolist() == [name.replace("\\", "")]


@pytest.mark.parametrize("limit", ["ZIP_MEMBERS", "ZIP_MEGABYTES", "MATCH_MEGABYTES"])
def test_limits(write, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 0)
    with pytest.raises(InputError, match=r"all\.zip.*the limit is 0"):
        read_events(write(OPEN_DATA, zipped=True))


def test_our_table_as_people_save_it(write):
    saved = TABLE.replace(",", ";").replace(".", ",").replace("kick_off", "Kick-Off")
    folder = write({"a.csv": TABLE, "b.txt": "Season\n\n" + saved.replace("time", "Time")})
    pd.read_csv(folder / "a.csv").to_excel(folder / "c.xlsx", index=False)
    pd.read_csv(folder / "a.csv").to_parquet(folder / "d.parquet")
    clean = read_events(folder / "a.csv")
    assert clean["type"].tolist() == ["kick_off", "pass", "shot"]
    for source in (folder / "b.txt", folder / "c.xlsx", pd.read_csv(folder / "a.csv"), folder):
        pd.testing.assert_frame_equal(read_events(source), clean)


def test_halves_may_be_in_files_of_their_own_but_copies_must_agree(write):
    folder = write({"1.csv": TABLE, "2.csv": TABLE.replace("a,1,", "a,2,")})
    assert read_events(folder)["period"].tolist() == [1, 1, 1, 2, 2, 2]
    with pytest.raises(InputError, match=r"3\.csv: match a is also in .*1\.csv"):
        read_events(write({"3.csv": TABLE.replace("shot", "pass")}))


BAD_TABLES = {
    "line 3: `time` is empty": TABLE.replace(",3,", ",,"),
    "line 4: `team` is empty": TABLE.replace("Blues", ""),
    "line 4: `period` isn't": TABLE.replace("1,7", "45,7"),
    "match a needs two teams, but has Reds, Blues, Greens": TABLE + "a,1,9,Greens,pass,\n",
    "`type` holds Pase, and no pass": TABLE.replace("pass", "Pase").replace("kick_off", "Pase"),
}


@pytest.mark.parametrize("cause", BAD_TABLES)
def test_a_faulty_table(write, cause):
    with pytest.raises(InputError, match=rf"events\.csv.*{cause}"):
        read_events(write({"events.csv": BAD_TABLES[cause]}))


def test_unknown_types_and_scales_are_reported(write, caplog):
    table = pd.read_csv(write({"a.csv": TABLE + "a,1,9,Reds,nutmeg,\n"}) / "a.csv")
    events = read_events(table.assign(x=[50, 60, 90, 95], y=50))
    assert events[["x", "y"]].isna().all(axis=None)
    assert "nutmeg" in caplog.text
    assert "aren't metres" in caplog.text


def test_pages_and_empty_lists_are_named_calmly(write, caplog):
    folder = write({"events.csv": TABLE, "fixtures.json": "[ ]\n", "page.html": "<p>A page"})
    with caplog.at_level("INFO", "bayesfoot"):
        assert len(read_events(folder)) == 3
    assert {record.levelname for record in caplog.records} == {"INFO"}
    assert all(name in caplog.text for name in ("fixtures.json", "page.html"))


STRAYS = {
    "README.md": "\n",
    "readme.txt": " \n",
    "notes.csv": "",
    "badges.md": "[![build](badge.svg)](link), and so on",
    "settings.json": "{// no JSON\n}",
    "ma1.json": '{"matchInfo": {"id": "x"}, "liveData": {"goal": [{"periodId": 1, "timeMin": 9}]}}',
    "budget.xlsx": "no workbook",
    "old.zip": "no zip",
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("matches", [{"events.csv": TABLE}, OPEN_DATA], ids=["table", "statsbomb"])
def test_a_stray_file_is_named_and_stops_nothing(write, caplog, matches, zipped):
    clean = read_events(write(matches, zipped))
    with caplog.at_level("INFO", "bayesfoot"):
        pd.testing.assert_frame_equal(read_events(write(matches | STRAYS, zipped)), clean)
    assert [name for name in STRAYS if name not in caplog.text] == []


def test_an_empty_file_that_is_named_like_the_matches_is_refused(write):
    with pytest.raises(InputError, match=r"week 2\.csv: the file is empty"):
        read_events(write({"week 1.csv": TABLE, "week 2.csv": ""}))


def test_a_small_file_is_opened_once(write, monkeypatch):
    folder, opened, usual = write(OPEN_DATA | {"a.csv": TABLE}), [], Path.open
    monkeypatch.setattr(Path, "open", lambda path, *how: opened.append(path) or usual(path, *how))
    read_events(folder)
    assert sorted(opened) == sorted(path for path in folder.rglob("*") if path.is_file())


def test_the_limit_on_a_file_is_the_one_in_force(write, monkeypatch):
    monkeypatch.setattr(limits, "FILE_MEGABYTES", 0)
    with pytest.raises(InputError, match="the limit is 0"):
        read_events(write({"events.csv": TABLE}))


def test_xml_may_declare_a_namespace(write):
    plain = read_events(write({"f24.xml": f24(1)}))
    declared = f24(1).replace("<Games>", '<Games xmlns="urn:feeds">')
    pd.testing.assert_frame_equal(read_events(write({"f24.xml": declared})), plain)
