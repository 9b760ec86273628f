"""The manual's examples run, its commands parse, and its links lead somewhere."""

import re
import shlex
import shutil
from importlib.resources import files
from pathlib import Path

import made_up_match
import numpy as np
import pytensor
import pytest
from fitted_leagues import save_the_workflows_fits
from scenes import posterior_at, random_kicks, with_simulated_results
from simulated_matches import SimulatedMatches

from bayesfoot.cli import app

ROOT = Path(__file__).parents[1]
PAGES = {p.name: p for p in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text("utf-8"), re.DOTALL)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The files that the examples name: simulated, but for kloppy's StatsBomb sample."""
    here, rng = tmp_path_factory.mktemp("manual"), np.random.default_rng(0)
    for name in ("kicks", "events", "tracking", "open-data", "fits"):
        (here / name).mkdir()
    kicks = with_simulated_results(random_kicks(40, seed=1), posterior_at("paper"), rng).to_table()
    for name in ("kicks.csv", "kicks/one.csv"):
        kicks.assign(duration=1, curvature=0).to_csv(here / name, index=False)
    SimulatedMatches("epl-2017").events(rng).to_csv(here / "events.csv", index=False)
    for name, table in zip(("tracking", "events"), made_up_match.play(), strict=True):
        table.to_csv(here / name / "m1.csv", index=False)
    for ours, theirs in (("events", "event"), ("lineups", "lineup")):
        sample = files("kloppy") / "tests" / "files" / f"statsbomb_{theirs}.json"
        for place in (here, here / "open-data"):
            shutil.copy(sample, place / f"{ours}.json")
    shutil.copy(ROOT / "tests/saved_fits/format-1/automaton.nc", here / "fits/epl-2017-zones.nc")
    return here


@pytest.mark.parametrize(
    ("page", "mode"),
    [
        *((page, "FAST_COMPILE") for page in PAGES if blocks(page, "python")),
        pytest.param("workflow.md", "NUMBA", marks=pytest.mark.slow),  # as PyMC's users run it
    ],
)
def test_the_python_examples_run(page, mode, folder, monkeypatch):
    monkeypatch.chdir(folder)
    if page == "workflow.md":
        save_the_workflows_fits()
    with pytensor.config.change_flags(mode=mode):
        exec("\n".join(blocks(page, "python")), names := {})
    if page == "python.md":
        assert names["table"]["p_k"].between(0.7, 0.85).all()
        assert len(names["review"].questions) >= 3
        assert Path("teams.png").stat().st_size > 10_000
    if "model" in names:
        model = names["model"]
        gradient = model.compile_dlogp(mode="FAST_COMPILE")(model.initial_point())
        assert (abs(gradient) > 1e-6).mean() > 0.9


def test_the_manual_lists_every_command():
    listed = PAGES["commands.md"].read_text("utf-8")
    names = [*app, *(f"passes {name}" for name in app["passes"])]
    for name in (name for name in names if not name.split()[-1].startswith("-")):
        assert re.search(rf"^\| \[?`{name}[ `]", listed, re.MULTILINE), name


def test_the_commands_parse():
    shell = "".join(block for page in PAGES for block in blocks(page, "sh"))
    commands = re.findall(r"\bbayesfoot (.*)", shell)
    assert len(commands) > 40
    for command in commands:
        words = shlex.split(re.sub(r"--encoding \S+", "", command), comments=True)  # is global
        app.parse_args(words, exit_on_error=False, print_error=False)


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    for path, anchor in re.findall(
        r"\]\((?!http)([^)#]*)#?([^)]*)\)", PAGES[page].read_text("utf-8")
    ):
        target = PAGES[page].parent / (path or page)
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
