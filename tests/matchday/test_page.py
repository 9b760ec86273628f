import re
import zipfile
from pathlib import Path

import kloppy
import numpy as np
import pandas as pd
import pytest
from kloppy import sportscode
from scenes import random_table

import bayesfoot
from bayesfoot.reporting.tables import write_table

SAVED = Path(__file__).parents[1] / "saved_fits" / "format-1"
KLOPPY_FILES = Path(kloppy.__file__).parent / "tests" / "files"
AWKWARD = '=<img src="x" onerror="alert(1)"> $a$ & Co'


@pytest.fixture(scope="module")
def events(league):
    return league.events(np.random.default_rng(0), fall=0.25)


def two_sides(passes):
    table = random_table(passes, seed=1)
    return table.assign(team=np.where(table["role"] == "opponent", "Blues", "Reds"))


def test_a_wyscout_match(run, browse, shared_data):
    with zipfile.ZipFile(shared_data / "wyscout" / "epl-2017.zip") as season:
        season.extract("2499719.json")
    done = run("match", "--events", "2499719.json", "--team", "leicester city")
    assert done.status == 0
    text = browse("reports/match-2499719-leicester-city.html", sides=2)
    assert "Leicester City 3–4 Arsenal" in text
    assert (
        "G. Xhaka lost the ball in defence, with a pass\tGoal by J. Vardy, 6 seconds later" in text
    )
    assert len(re.findall(r"(Build-up|Set piece|Turnover)\. .*Assist by", text)) == 7
    assert re.findall(r"′\t(\d–\d)\t", text) == ["0–1", "1–1", "2–1", "2–2", "3–2", "3–3", "3–4"]
    assert "No: a defeat is an ordinary result" in text
    assert "The expected goals are bayesfoot's" in text
    assert "Nothing was unusual" in text
    assert "The fit has seen this match" in text
    assert "set against the league" not in text


def test_a_match_with_freeze_frames(run, browse):
    files = sorted(KLOPPY_FILES.glob("statsbomb_3788741_*.json"))
    assert run("match", "--events", *files, "--team", "Italy", "--out", "m.html").status == 0
    text = browse("m.html")
    for told in (
        "Italy 3–0 Turkey",
        "Own goal. After",
        "are StatsBomb's",
        "by risky choice",
        "with no mark",
    ):
        assert told in text
    assert re.search(r"2:07\s+Domenico Berardi to \w", text)  # whom only the events name
    assert sum(map(int, re.findall(r"Of (\d+) given", text))) > 870  # of 889, less offsides
    for untold in ("unnamed", "poor execution", "Who got to the ball", "ordinary match in"):
        assert untold not in text
    moments = pd.read_csv("m-moments.csv")
    assert not moments["note"].str.contains(r"unnamed|\bnan\b").any()
    assert "52:11" not in set(moments["clock"])  # the cross that forced the own goal is no fault


def test_a_tracked_match(run, browse, shared_data):
    files = [shared_data / "dfl-20min" / name for name in ("events.csv", "tracking.parquet")]
    done = run(
        "match", "--events", files[0], "--tracking", files[1], "--out", "m.html", "--kick-offs", 100
    )
    assert done.status == 0
    text = browse("m.html")
    for told in (
        "set against the league",
        "274 of 274",
        "Build-up. No area",
        "Synchronisation",
        "part of a match",
    ):
        assert told in text

    moments, codes = pd.read_csv("m-moments.csv"), sportscode.load("m-moments.xml").codes
    assert {"gained most", "better pass on", "lost: risky choice"} <= set(moments["moment"])
    listed = moments[~moments["moment"].str.startswith("lost:")]
    assert all(shown in text for shown in listed["clock"])
    assert re.search(r"and the pass (arrived|was cut out)", text)
    assert [code.code for code in codes] == list(moments["moment"].str.capitalize())
    starts = [code.timestamp.total_seconds() for code in codes]
    np.testing.assert_allclose(starts, moments["time"] + 100 - 8, atol=0.01)


def test_names_stay_text_and_the_second_half_follows_the_first(run, browse, events, few_draws):
    named = events.replace(events["team"].iloc[0], AWKWARD).assign(player=AWKWARD)
    named.to_csv("events.csv", index=False)
    assert run("match", "--events", "events.csv").status == 0
    (page,) = Path("reports").glob("*.html")
    assert f"{AWKWARD} against" in (text := browse(page))
    assert "so the score isn't known" in text
    moments = pd.read_csv(page.with_name(f"{page.stem}-moments.csv"))
    codes = sportscode.load(str(page.with_name(f"{page.stem}-moments.xml"))).codes
    assert set(moments["player"]) == {f"'{AWKWARD}"}
    assert {code.labels["Player"] for code in codes} == {AWKWARD}
    half = events.query("period == 1")["time"].max()
    ends = [code.end_timestamp.total_seconds() for code in codes]
    shots = moments["time"] + moments["duration"] + half * (moments["period"] - 1)
    np.testing.assert_allclose(ends, shots + 6, atol=0.02)


def test_a_finding_says_how_rare_it_is(run, browse, events, few_draws):
    events.to_csv("events.csv", index=False)
    done = run("match", "--events", "events.csv", "--out", "m.html", "--league", "epl-2017")
    for text in (browse("m.html"), " ".join(done.out.split())):
        assert "We kept the ball worse than usual." in text
        assert "1 ordinary match in 200 is this low." in text


def test_a_kick_table_alone_with_no_results_or_clock(run, browse):
    two_sides(12).to_csv("kicks.csv", index=False)
    assert run("match", "--kicks", "kicks.csv", "--out", "m.html").status == 0
    assert "nothing to judge the day by" in browse("m.html")
    assert len(pd.read_csv("m-moments.csv")) >= 5


def test_your_own_fits_say_what_is_usual_or_are_refused(run, events, few_draws):
    events.to_csv("placed.csv", index=False)
    events.drop(columns=["x", "y"]).to_csv("unplaced.csv", index=False)
    fits = ["--fit", SAVED / "possession.nc", SAVED / "automaton.nc"]
    for name, given, told in (
        ("placed", fits, "Build-up.</strong> "),
        ("unplaced", fits[:2], "don't say where"),
    ):
        assert run("match", "--events", f"{name}.csv", "--out", "m.html", *given).status == 0
        assert told in Path("m.html").read_text()
        assert "Six teams of the Premier League" in Path("m.html").read_text()
    own = bayesfoot.match("placed.csv", fits=fits[1:])
    assert "In our own third" in set(own.questions["subject"])
    assert "can't be used without" in run("match", "--events", "unplaced.csv", *fits).err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give `events`"),
        (["--events", "two.csv"], "hold 2 matches"),
        (["--events", "two.csv", "--match", "third"], "Unknown match"),
        (["--events", "one.csv", "--team", "Nobody"], "Unknown team"),
        (["--events", "one.csv", "--league", "epl-2012"], "published table"),
        (["--events", "one.csv", "--fit", SAVED / "table.nc"], "published table"),
        (["--events", "one.csv", "--kick-offs", "10"], "each of 2 periods"),
        (["--events", "one.csv", "--kick-offs", "10", "inf"], "each later than the last"),
        (["--events", "one.csv", "--table", "one.csv"], "holds an event table"),
        (["--events", "one.csv", "--out", "m.html", "--table", "m-moments.csv"], "two results"),
        (["--kicks", "kicks.csv"], "needs every player's `team`"),
    ],
)
def test_bad_input_is_refused_with_its_cause(run, events, few_draws, arguments, message):
    events = events.groupby("period").head(60)
    events.to_csv("one.csv", index=False)
    another = events.assign(match="again", time=events["time"] * 0.7)
    pd.concat([events, another]).to_csv("two.csv", index=False)
    random_table(2, seed=1).to_csv("kicks.csv", index=False)
    done = run("match", *arguments)
    assert done.status == 2
    assert message in done.err
    assert not Path("reports").exists()


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


def test_a_report_writes_all_of_its_files_or_none(run, events, few_draws):
    Path("ev").mkdir()
    events.groupby("period").head(60).to_csv("ev/m-moments.csv", index=False)
    before = everything()
    done = run("match", "--events", "ev", "--out", "ev/m.html", "--table", "questions.csv")
    assert (done.status, done.out) == (2, "")
    assert "would be lost" in done.err
    with pytest.raises(bayesfoot.InputError, match=r"m-moments\.csv holds an event table"):
        bayesfoot.write_match_report(bayesfoot.match("ev"), "ev/m.html")
    assert everything() == before


@pytest.mark.parametrize("source", ["events", "kicks"])
def test_a_report_is_the_same_beside_its_own_results(run, events, few_draws, source):
    Path("in").mkdir()
    table = events.groupby("period").head(60) if source == "events" else two_sides(4)
    table.to_csv("in/data.csv", index=False)
    command = "match", f"--{source}", "in", "--out", "in/m.html", "--table", "in/asked.csv"
    first, page = run(*command), Path("in/m.html").read_text()
    for ending in ("json", "parquet", "xlsx") if source == "events" else ():
        write_table(pd.read_csv("in/asked.csv"), Path(f"in/asked.{ending}"))
    second = run(*command)
    assert (first.status, second.status) == (0, 0), second.err
    assert (second.out, Path("in/m.html").read_text()) == (first.out, page)
