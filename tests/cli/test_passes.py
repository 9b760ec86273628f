import os
import re
import subprocess
import sys
from pathlib import Path

import arviz as az
import kloppy
import numpy as np
import pandas as pd
import pytest
from made_up_match import play

import bayesfoot
from bayesfoot import passes
from bayesfoot.data.leagues import BUNDLED
from bayesfoot.errors import InputError
from bayesfoot.inference.spec import load_spec
from bayesfoot.passing.bundling import slimmed
from bayesfoot.passing.fits import FAMILIES
from bayesfoot.passing.fitting import PassAnalysis
from bayesfoot.passing.models.protocol import Chances, PassModel, PassPosterior
from bayesfoot.passing.scoring import recorded
from bayesfoot.passing.situations import contenders
from bayesfoot.reporting.pages.fit_report import build_report

AWKWARD = r"<b>$\frac{$"


@pytest.fixture
def matches(shared_data):
    return sorted((shared_data / "aleague").glob("*.csv"))[:2]


def two_passes(path, **changes):
    """The example, and a copy called `other` whose ball has these changes."""
    table = passes.example().to_table()
    other = table.assign(**{"pass": "other"})
    for column, value in changes.items():
        other.loc[0, column] = value
    pd.concat([table, other]).to_csv(path, index=False)
    return path


def test_the_example_needs_no_data_and_has_real_doubt(run):
    assert run("passes", "predict", "--example", "--plot", "p.png", "--out", "p.csv").status == 0
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")
    table = pd.read_csv("p.csv")
    assert (
        " ".join(table.columns[:9]) == "match pass p p_low p_high p_out receiver p_receiver offside"
    )
    whole = table.iloc[0]
    assert 0.2 < whole["p_low"] < whole["p"] < whole["p_high"] < 0.85

    run("passes", "predict", "--example", "--by", "player", "--out", "players.csv")
    by_role = pd.read_csv("players.csv").groupby("role")["p"].sum()
    assert by_role["teammate"] == pytest.approx(whole["p"], abs=1e-5)
    assert by_role.sum() + whole["p_out"] == pytest.approx(1, abs=1e-5)


def test_predict_loads_no_pymc_and_prints_accents_in_an_ascii_locale(tmp_path):
    passes.example().to_table().replace("9", "nº 9").to_csv(tmp_path / "k.csv", index=False)
    command = [
        "-X",
        "importtime",
        "-m",
        "bayesfoot",
        "passes",
        "predict",
        "k.csv",
        "--by",
        "player",
    ]
    done = subprocess.run(
        [sys.executable, *command],
        cwd=tmp_path,
        env=os.environ | {"PYTHONIOENCODING": "ascii"},
        capture_output=True,
        text=True,
        check=True,
    )
    assert r"n\xba 9" in done.stdout
    assert not re.search(r"\b(pymc|pytensor|arviz|matplotlib)\b", done.stderr)


def test_an_unusable_pass_is_counted_and_listed(run, matches):
    table = pd.read_csv(matches[0])
    table.loc[0, "vx"] = 90
    table.to_csv("k.csv", index=False)
    done, name, total = run("passes", "predict", "k.csv"), table["pass"][0], table["pass"].nunique()
    assert f"Left out 1 of {total} passes" in done.err
    assert f"pass {name}:" in done.err
    assert len(done.out.splitlines()) == 1 + total - 1
    asked = run("passes", "predict", "k.csv", "--pass", name)
    assert asked.status == 2
    assert "m/s" in asked.err.splitlines()[-1]


@pytest.mark.parametrize(
    ("ball", "panel"),
    [
        ({"vz": 9}, "The ball's height"),
        ({"vx": 0, "vy": 0}, "When: the chance per second"),
        ({"vx": -20, "vy": -20}, "Where: the chance per metre"),
    ],
)
def test_the_picture_suits_the_kick(tmp_path, ball, panel):
    figure = passes.plot_pass(two_passes(tmp_path / "k.csv", **ball), pass_id="other")
    assert panel in [ax.get_title("left") for ax in figure.axes]


@pytest.mark.parametrize("stated", [True, False])
def test_the_picture_of_a_pass_as_meant(stated):
    table = passes.example().to_table()
    if stated:  # as in a freeze frame
        table = table.assign(intended=table["player"] == "7", visible=table["player"] != "8")
        table = table.drop(columns=["vx", "vy"])
    figure, whole = passes.plot_pass(table, meant=not stated), passes.predict(table, meant=True)
    assert f"probability {whole['p'][0]:.0%}" in figure.subfigs[0].texts[0].get_text()
    targets = next(ax for ax in figure.axes if ax.get_title("left") == "Whom it is meant for")
    assert targets.get_yticklabels()[0].get_text() == ("7" if stated else "9")
    assert ("out of view" in figure.subfigs[0].texts[-1].get_text()) == stated


def test_the_picture_of_a_ball_that_is_already_out():
    table = passes.example().to_table()
    table.loc[:1, ["y", "vy"]] = 39, 5
    chances = passes.plot_pass(table).axes[1]
    assert "out of play" in [label.get_text() for label in chances.get_yticklabels()]


def test_fit_report_and_score_on_the_first_halves_of_two_real_matches(run, matches):
    tables = [pd.read_csv(match) for match in matches]
    first, second = (t[t["pass"].isin(t.loc[t["period"] == 1, "pass"])] for t in tables)
    first.to_csv("first.csv", index=False)
    second.to_csv("second.csv", index=False)
    second.assign(match=AWKWARD).to_csv("awkward.csv", index=False)
    files = ["first.csv", "awkward.csv"]
    done = run("passes", "fit", *files, "--model", "paper", "--seed", 1, "--plot", "joint.svg")
    assert done.status == 0
    assert "held out" in done.out
    page = Path("reports/passes-paper.html").read_text()
    assert re.search(r"Biased.*points too few", page)
    assert "<b>" not in page
    assert "&lt;b&gt;" in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)

    fit, kicks = az.from_netcdf("fits/passes-paper.nc"), bayesfoot.read_kicks(files)
    card = passes.scorecard_of(fit)
    assert card.overall["passes"] + recorded(fit, "left_out")["passes"].sum() == len(kicks)
    by_measure = (
        fit["completions"]["passes"].to_series().groupby(fit["completions"]["measure"].values)
    )
    assert set(by_measure.sum()) == {card.overall["passes"]}
    sizes = {
        size for group in fit.subtree for d, size in group.sizes.items() if d in ("row", "bin")
    }
    assert max(sizes) < card.overall["passes"]
    saved = Path("fits/passes-paper.nc").read_bytes()
    assert not any(name.encode() in saved for name in kicks.players["player"].unique())

    assert run("report", "fits/passes-paper.nc", "--out", "again.html").out == done.out
    assert Path("again.html").read_text() == page

    # Under either name, the second match is one that the fit has seen.
    scored = run("passes", "score", "second.csv", "--fit", "fits/passes-paper.nc")
    assert "These scores are in sample" in scored.err
    run("passes", "score", *files, "--held-out", "--model", "paper", "--seed", 1, "--out", "s.csv")
    pd.testing.assert_frame_equal(pd.read_csv("s.csv"), card.scores, atol=1e-3)

    bayesfoot.save_fit(slimmed(fit), "slim.nc")
    assert Path("slim.nc").stat().st_size < 0.9 * len(saved)
    slim = passes.parameter_table(bayesfoot.load_fit("slim.nc"))
    pd.testing.assert_frame_equal(slim, passes.parameter_table(fit), atol=1e-4)


@pytest.mark.slow
def test_a_default_fit_from_end_to_end(run, shared_data):
    done = run("passes", "fit", shared_data / "aleague", "--seed", 1)
    assert done.status == 0
    assert "Scores, held out" in Path("reports/passes.html").read_text()
    assert Path("fits/passes.nc").stat().st_size < 4_000_000  # with the longest chains
    fit = bayesfoot.load_fit("fits/passes.nc")
    assert passes.scorecard_of(fit).overall["log_loss"] < 0.335
    assert (az.loo(fit, pointwise=True).pareto_k < 0.7).mean() > 0.95
    ours, bundled = (passes.parameter_table(one) for one in (fit, "aleague-2024"))
    width = bundled["value_high"] - bundled["value_low"]
    assert (abs(ours["value"] - bundled["value"]) < 0.1 * width).all()


def test_what_follows_a_struck_ball_refuses_another_family(monkeypatch):
    class Coin(PassPosterior):
        chances_and_jitters = None

        def chances(self, kicks):
            half = np.full((1, len(kicks)), 0.5)
            return Chances(np.zeros((1, len(contenders(kicks)))), half, half)

    class Even(PassModel):
        own_groups = measures = None

        def posterior(self, draws, rng, groups):
            return Coin(self, draws)

    monkeypatch.setitem(FAMILIES, "extended", Even)
    assert passes.predict(passes.example())["p"].tolist() == [0.5]
    assert "Did the sampler work?" in build_report(bayesfoot.load_fit("aleague-2024")).html
    for function in (passes.plot_pass, passes.value, passes.options):
        with pytest.raises(InputError, match="has been struck"):
            function(passes.example())


def test_one_match_is_reported_in_sample(matches, tmp_path):
    fit, analysis = bayesfoot.load_fit("aleague-2024"), PassAnalysis.of(matches[0])
    analysis.add_record(fit)
    page = bayesfoot.write_report(fit, tmp_path / "page.html").read_text()
    assert "Scores, in sample" in page
    assert "held out in turn" not in page


def test_the_bundled_fit_is_small_credited_and_has_a_report(run):
    assert (BUNDLED / "aleague-2024.nc").stat().st_size < 700_000
    assert "A-League 2024-25" in run("report", "aleague-2024").out
    assert "SkillCorner" in Path("reports/aleague-2024.html").read_text()


def test_scoring_the_published_values_with_and_without_the_papers_filter(run, matches):
    command = ["passes", "score", matches[0], "--fit", "spearman-2017"]
    done = run(*command, "--out", "all.csv", "--plot", "scores.png")
    assert "in sample" not in done.err
    assert Path("scores.png").read_bytes().startswith(b"\x89PNG")
    run(*command, "--paper-filter", "--out", "kept.csv")

    balls = pd.read_csv(matches[0]).query("role == 'ball' and outcome != 'offside'")
    kept = balls.query("outcome != 'out' and 0.5 <= duration <= 10 and curvature < 0.05")
    p = passes.predict(matches[0], "spearman-2017").astype({"pass": int}).set_index("pass")["p"]
    for file, rows in (("all.csv", balls), ("kept.csv", kept)):
        overall = pd.read_csv(file).iloc[0]
        assert overall["passes"] == len(rows)
        errors = p[rows["pass"]].to_numpy() - (rows["outcome"] == "complete")
        assert overall["brier"] == pytest.approx((errors**2).mean())


def test_the_papers_filter_picks_what_a_held_out_extended_is_scored_on(matches):
    scores = passes.score(matches, held_out=True, paper_filter=True)
    assert scores["passes"][0] == len(PassAnalysis.of(matches, "paper").kicks)
    assert scores["log_loss"][0] < 0.8 * scores["log_loss"][1]
    assert scores["receiver_accuracy"][0] > 0.7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("passes predict", "--example"),
        ("passes predict k.csv --example", "--example"),
        ("passes predict k.csv --plot p.png", "of match example"),
        ("passes predict k.csv --pass 7", "no such pass"),
        ("passes predict k.csv --match exmaple", "Did you mean 'example'?"),
        ("passes predict k.csv --fit aleague", "Did you mean 'aleague-2024'?"),
        ("passes predict k.csv --seed -1", "--seed"),
        ("passes score k.csv", "can't be fitted or scored"),
        ("passes score k.csv --model paper", "held out"),
        ("passes score k.csv --held-out --fit spearman-2017", "not a fit"),
        ("passes fit k.csv --model papre", "Did you mean 'paper'?"),
        ("report spearman-2017", "no sampling"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(run, arguments, message):
    two_passes("k.csv")
    done = run(*arguments.split())
    assert (done.status, done.out, len(done.err.splitlines())) == (2, "", 1)
    assert message in done.err


@pytest.mark.parametrize("name", ["events.csv", "statsbomb_3788741_event.json"])
def test_fitting_events_without_their_model_says_what_to_add(run, name):
    play(passes=5)[1].to_csv("events.csv", index=False)
    sample = Path(kloppy.__file__).parent / "tests" / "files" / name
    result = run("passes", "fit", name if Path(name).exists() else sample)
    assert result.status == 2
    assert f"{name} holds events" in result.err
    assert "--model events" in result.err


def test_the_two_namespaces_keep_their_own_fit():
    assert passes.fit.__module__ == "bayesfoot.passing.fitting"
    assert bayesfoot.fit.__module__ == "bayesfoot.possession.fitting"
    assert all(callable(getattr(passes, name)) for name in dir(passes))


def test_the_glossary_explains_just_the_built_in_parameters():
    for family in set(FAMILIES.values()):
        specs = [load_spec(name, FAMILIES) for name in FAMILIES if FAMILIES[name] is family]
        assert set(family.glossary) == {name for spec in specs for name in spec.priors}
