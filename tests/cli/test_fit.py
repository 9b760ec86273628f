import json
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pytest
from fitted_leagues import fitted_table
from simulated import simulated_league

import bayesfoot
from bayesfoot.data.leagues import published_table
from bayesfoot.inference.analysis import Analysis
from bayesfoot.possession.answers.teams import noise_table

COMMAND = [sys.executable, "-m", "bayesfoot"]
AWKWARD_NAMES = ["<script>alert(1)</script>", r"=$\frac{$ [red]"]


def test_the_published_table_from_command_to_report(run, monkeypatch):
    sampled = fitted_table()  # with this seed, for all the tests that need it
    monkeypatch.setattr(Analysis, "sample", lambda _, seed, **__: {1: sampled.copy()}[seed])
    done = run("fit", "--league", "epl-2012", "--seed", 1, "--table", "t.csv", "--plot", "t.png")
    assert done.status == 0
    fit, page = az.from_netcdf("fits/epl-2012.nc"), Path("reports/epl-2012.html").read_text()
    for told in (done.out, fit.attrs["evidence"], page):
        assert "The evidence is the published table" in told
    assert fit["posterior"]["b"].dims == ("chain", "draw", "team")
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert Path("t.png").read_bytes().startswith(b"\x89PNG")

    published = published_table()
    table = pd.read_csv("t.csv", index_col="team").loc[published.index]
    assert table["p_k"].corr(published["p_k"]) > 0.95
    assert (table["b_high"] < table["p_k_low"]).all()
    slope = np.polyfit(published["p_k"], published["b"], 1)[0]
    assert np.polyfit(table["p_k"], table["b"], 1)[0] == pytest.approx(slope, abs=0.2)
    # More noise pools more, and all of it pools somewhat.
    spread = noise_table(fit).groupby("noise_scale")["p_k"].std()
    assert published["p_k"].std() > spread[0.5] > spread[1] > spread[2]
    assert bayesfoot.curves(fit)["observed"].isna().all()

    assert run("report", "fits/epl-2012.nc", "--out", "again.html").out == done.out
    assert Path("again.html").read_text() == page


def test_a_fit_that_fails_its_diagnostics_tries_harder_and_exits_with_3(run):
    done = run("fit", "--league", "epl-2012", "--seed", 1, "--draws", 10, "--tune", 50)
    assert done.status == 3
    assert "150 + 30 draws" in done.err
    assert done.out == ""
    assert "This fit failed its diagnostics" in Path("reports/epl-2012.html").read_text()
    with pytest.raises(bayesfoot.UnsoundFitError):
        bayesfoot.load_fit("fits/epl-2012.nc")


def one_match_file(path):
    """One simulated match, as Wyscout would log it."""
    possessions, _ = simulated_league("mixture", seed=5, teams=2)
    played = possessions[possessions["match"] == "000"]
    in_turn = played.iloc[played.groupby("team").cumcount().argsort(kind="stable")]
    events = []
    for possession in in_turn.itertuples():
        for step in range(1, possession.length + 1):
            code = 100 if step == possession.length and possession.outcome == "shot" else 85
            when = {"matchId": 1, "matchPeriod": "1H", "eventSec": 2.0 * len(events)}
            who = {"id": len(events), "teamId": int(possession.team[-1]) + 1, "playerId": 0}
            what = {"eventId": code // 10, "subEventId": code, "tags": [], "positions": []}
            events.append(when | who | what)
    teams = {i: {"team": {"wyId": i, "name": name}} for i, name in enumerate(AWKWARD_NAMES, 1)}
    path.write_text(json.dumps({"events": events, "teams": teams, "players": {}}))
    return path


def test_one_match_of_a_users_own_under_a_bundled_name(run, tmp_path):
    match = one_match_file(tmp_path / "final.json")
    done = run("fit", "--league", "epl-2012", "--events", match, match, "--seed", 1)
    assert done.status == 0
    assert "340 possessions in 1 match" in done.out
    assert all(name in done.out for name in AWKWARD_NAMES)
    page = Path("reports/epl-2012.html").read_text()
    assert "<script" not in page
    assert "&lt;script&gt;" in page
    assert "untested" in page

    # One match says little about a team, and the intervals must admit it.
    table = bayesfoot.team_table(bayesfoot.load_fit("fits/epl-2012.nc"))
    assert ((table["keep_rate_high"] - table["keep_rate_low"]) > 0.1).all()

    refused = run("fit", "--league", "epl-2012")
    assert refused.status == 2
    assert "--force" in refused.err
    assert "Sampling" not in refused.err


def test_ctrl_c_leaves_the_earlier_fit_whole(tmp_path):
    (earlier := tmp_path / "fit.nc").write_text("the earlier fit")
    arguments = ["fit", "--league", "epl-2012", "--out", earlier, "--force", "--tune", "9999999"]
    with subprocess.Popen(
        COMMAND + arguments,
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # CI may ignore it
    ) as process:
        assert any(line.startswith("Sampling") for line in process.stderr)
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        said = process.stderr.read()
    assert process.returncode == 130
    assert "Traceback" not in said
    assert earlier.read_text() == "the earlier fit"


def test_possessions_prints_or_writes_its_table(run, tmp_path):
    match = one_match_file(tmp_path / "final.json")
    assert len(run("possessions", match).out.splitlines()) == 1 + 340
    run("possessions", match, "--out", "p.parquet")
    columns = "match period time duration team opponent length outcome"
    columns += " lead extra_players ending lost_x lost_y"
    assert " ".join(pd.read_parquet("p.parquet")) == columns


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit", "--league"),
        ("fit --league epl2017", "Did you mean 'epl-2017'?"),
        ("fit --league epl-2017 --model mixtrue", "Did you mean 'mixture'?"),
        ("fit --league epl-2012 --model mixture", "needs events"),
        ("fit --league epl-2012 --draws 0", "draws must be at least"),
        ("fit --league epl-2012 --interval 90", "--interval"),
        ("fit --events nowhere.zip", "nowhere.zip"),
        ("leagues --out leagues.txt", "csv"),
        ("report nowhere.nc", "nowhere.nc"),
        ("fti", "fit"),
        ("fit epl-2017", "'epl-2017' is left over. Put its option before it"),
        ("simulate epl-2017 Stoke City Arsenal", "quotes round a name that has spaces"),
        ("simulate epl-2012 Arsenal Chelsea", "is a published table"),
        ("passes extract", "(See bayesfoot passes extract --help.)"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(run, arguments, message):
    done = run(*arguments.split())
    assert (done.status, done.out, len(done.err.splitlines())) == (2, "", 1)
    assert message in done.err


def test_help_imports_nothing_heavy():
    shown = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "fit", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "--league" in shown.stdout
    assert not re.search(r"\b(pymc|pandas|numpy)\b", shown.stderr)
