import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scenes import random_table

from bayesfoot.data.leagues import BUNDLED

CONTEXT = ["period", "time", "team", "player", "x", "y"]
ONE_CORE = ("--workers", 1)


@pytest.fixture
def kicks(run):
    """Three simulated matches between six teams, whose players all share their names."""
    table = random_table(36, seed=2, matches=3, a_side=3)
    number = table["pass"].astype(int)
    is_home = (table["role"] == "opponent") == (number % 2 == 0)
    table["team"] = table["match"] + np.where(is_home, " =home", " $away$")
    table["received"] = (table["player"] == np.where(number % 5, "p0", "p4")).astype(int)
    table.to_csv("kicks.csv")
    return table


def test_players_who_cant_be_told_apart_are_listed_by_name(run, kicks):
    result = run("passes", "players", "kicks.csv", "--out", "p.csv", "--plot", "p.png", *ONE_CORE)
    table = pd.read_csv("p.csv")
    assert (result.status, result.out, len(table)) == (0, "", 36)
    assert table["rank"].isna().all()
    assert table["player"].is_monotonic_increasing
    assert "can't tell players apart" in result.err
    assert (table["received"] + table["intercepted"]).sum() == 36
    assert "3 of 3 matches" in result.err
    assert Path("p.png").stat().st_size > 10_000


def test_an_unreadable_file_fails_the_run_but_not_the_table(run, kicks):
    Path("broken.parquet").write_text("not a table")
    result = run("passes", "value", "kicks.csv", "broken.parquet", "--out", "v.csv", *ONE_CORE)
    table = pd.read_csv("v.csv")
    assert (result.status, len(table)) == (2, 36)
    values = ["value", "value_low", "value_high", "gain", "risk", "added"]
    assert list(table) == ["match", "pass", *values, "model", *CONTEXT]
    assert "1 match failed (broken.parquet" in result.err
    again = run("passes", "value", "kicks.csv", *ONE_CORE)
    assert again.status == 0
    assert "Took 3 matches from an earlier run" in again.err


def test_table_2_joins_the_users_figures(run, kicks):
    teams = kicks["team"].unique()[:5]
    pd.DataFrame({"team": teams, "standing": range(1, 6)}).to_csv("teams.csv")
    outputs = ("--out", "t.csv", "--correlations", "r.csv", "--plot", "r.png", *ONE_CORE)
    result = run("passes", "value", "kicks.csv", "--by", "team", "--teams", "teams.csv", *outputs)
    table, found = pd.read_csv("t.csv"), pd.read_csv("r.csv").set_index("measure")
    assert (result.status, len(table), list(found.index)) == (0, 6, ["efficiency", "value"])
    assert found.loc["value", "r"] == pytest.approx(table["value_raw"].corr(table["standing"]))
    assert "no shots, passes or standing under these names" in result.err


def test_options_and_decisions_of_a_few_passes(run, kicks):
    kicks[kicks["pass"].isin(["0", "1", "2"])].to_csv("few.csv")
    run("passes", "options", "few.csv", "--out", "all.csv", *ONE_CORE)
    one = run("passes", "options", "few.csv", "--match", "m1", "--plot", "o.png", "--out", "o.csv")
    assert one.status == 0
    assert list(pd.read_csv("o.csv")["p"]) == list(
        pd.read_csv("all.csv").query("match == 'm1'")["p"]
    )
    heading = run("passes", "options", "few.csv", "--no-search", *ONE_CORE).out.split("\n")[0]
    assert heading.split()[3:7] == ["target", "p_choice", "tried", "p_typical"]
    assert set(heading.split()) == set(pd.read_csv("all.csv"))
    run("passes", "decisions", "few.csv", "--by", "player", "--out", "d.csv", *ONE_CORE)
    table = pd.read_csv("d.csv")
    assert (table["regret_raw"] >= 0).all()
    assert "rank" not in table
    assert table["regret"].isna().all()  # a pass each is too few to pool


@pytest.mark.parametrize("command", ["predict", "value", "options", "decisions"])
def test_a_row_says_when_by_whom_and_from_where_its_pass_was_played(run, kicks, command):
    few = kicks[kicks["match"] == "m0"]  # more passes than are searched at once
    few = few.assign(period=2, time=few["pass"].astype(int) + 0.5)
    few["player"] = few["player"].mask(few["role"] == "passer", "passer " + few["pass"])
    few.to_csv("few.csv")
    assert run("passes", command, "few.csv", "--out", "t.csv").status == 0
    table = pd.read_csv("t.csv", dtype={"pass": "str"}).set_index("pass")
    ball, passer = (few[few["role"] == role].set_index("pass") for role in ("ball", "passer"))
    expected = ball[["period", "time", "x", "y"]].join(passer[["team", "player"]])
    assert table.index.nunique() > 1
    pd.testing.assert_frame_equal(
        table[CONTEXT], expected.loc[table.index, CONTEXT], check_dtype=False
    )


def test_fit_value_saves_constants_that_value_takes(run, kicks):
    rng, size = np.random.default_rng(0), 6000  # simulated: a pass and a shot, by each in turn
    events = pd.DataFrame({"time": range(size), "type": ["pass", "shot"] * (size // 2)})
    x = rng.uniform(-40, 48, size // 2).repeat(2)
    goal = (events["type"] == "shot") & (rng.random(size) < 0.5 * np.exp(-0.1 * (52.5 - x)))
    team = np.where(events["time"] % 4 < 2, "A", "B")
    events.assign(match="m", period=1, team=team, x=x, y=0, goal=goal).to_csv("events.csv")
    assert run("passes", "fit-value", "events.csv", "--table", "c.csv").status == 0
    b = pd.read_csv("c.csv").set_index("constant").loc["b"]
    assert b["value"] == pytest.approx(0.1, abs=0.04)
    assert (
        run("passes", "value", "kicks.csv", "--constants", "fits/value.nc", *ONE_CORE).status == 0
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("value", "--constants", "epl"), "Did you mean 'epl-2017'"),
        (("value", "--teams", "kicks.csv"), "group by team"),
        (("players", "--by", "position", *ONE_CORE), "needs the column `position`"),
        (("options", "--plot", "o.png"), "This is for one pass"),
        (("options", "--match", "m9"), "Unknown match 'm9'"),
    ],
)
def test_bad_options_are_explained(run, kicks, arguments, message):
    result = run("passes", arguments[0], "kicks.csv", *arguments[1:])
    assert result.status == 2
    assert message in result.err


def test_no_result_replaces_an_input_or_a_fit(run):
    shutil.copy(BUNDLED / "example-pass.csv", "k.csv")
    shutil.copy(BUNDLED / "aleague-2024.nc", "fit.nc")
    for command in ("passes value k.csv --out ./k.csv", "control k.csv --out fit.nc"):
        done = run(*command.split())
        assert (done.status, "would be lost" in done.err) == (2, True)
    assert Path("k.csv").read_bytes() == (BUNDLED / "example-pass.csv").read_bytes()
    assert Path("fit.nc").read_bytes() == (BUNDLED / "aleague-2024.nc").read_bytes()
