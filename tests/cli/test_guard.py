import errno
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from made_up_match import play

import bayesfoot
from bayesfoot.cli import main
from bayesfoot.data.providers.registry import provider_names
from bayesfoot.errors import InputError
from bayesfoot.files import check_writable
from bayesfoot.reporting.pages.page import Report
from bayesfoot.reporting.tables import write_table

SAVED = Path(__file__).parents[1] / "saved_fits" / "format-1"
EVENTS = (
    "match,period,time,team,player,type\n"
    "m1,1,1,Reds,Ann,pass\nm1,1,3,Reds,Bea,shot\nm1,1,9,Blues,Cy,pass\nm1,1,12,Blues,Di,pass\n"
)
TABLES = ("csv", "json", "parquet", "xlsx")


def everything():
    return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}


@pytest.fixture
def refused(run):
    """Runs a command that must stop and leave every file and folder as it was."""

    def command(*arguments, cause="would be lost"):
        before = everything()
        result = run(*arguments)
        assert (result.status, result.out) == (2, "")
        assert cause in result.err
        assert everything() == before
        return result

    return command


@pytest.fixture
def ev(run):
    Path("ev").mkdir()
    Path("ev/m1.csv").write_text(EVENTS)


@pytest.fixture
def tracked(run):
    Path("day").mkdir()
    tracking, events = play(passes=12)
    tracking.to_parquet("day/tracking.parquet")
    events.to_csv("day/events.csv", index=False)


@pytest.fixture(scope="module")
def kick_table():
    tracking, events = play(passes=12)
    table = bayesfoot.passes.extract_kicks(bayesfoot.read_tracking(tracking), events).kicks
    return table[table["pass"].isin(table["pass"].unique()[:4])]


@pytest.fixture
def kicks(run, kick_table):
    Path("kicks").mkdir()
    kick_table.to_csv("kicks/a.csv", index=False)


@pytest.mark.parametrize("given", ["ev", "ev/m1.csv", "linked"])
@pytest.mark.parametrize(
    "out", ["ev/m1.csv", "ev/../ev/m1.csv", "ev/new/../m1.csv", "linked/m1.csv", "s.csv", "h.csv"]
)
def test_an_input_is_known_by_any_name(ev, refused, given, out):
    Path("linked").symlink_to("ev")
    Path("s.csv").symlink_to("ev/m1.csv")
    Path("h.csv").hardlink_to("ev/m1.csv")
    refused("possessions", given, "--out", out)


@pytest.mark.parametrize("folder", ["ev", "elsewhere"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("tracking.csv", "match,period,time,player,team,x,y\nm1,1,0,Ann,Reds,1,2\n"),
        ("kicks.csv", "match,pass,role,player,x,y,vx,vy\nm,1,ball,,0,0,9,0\n"),
        ("7.json", '[{"eventSec": 1, "matchPeriod": "1H", "tags": []}]'),
    ],
)
def test_data_is_spared_wherever_it_lies(ev, refused, folder, name, text):
    Path(folder).mkdir(exist_ok=True)
    Path(folder, name).write_text(text)
    refused("possessions", "ev/m1.csv", "--out", f"{folder}/{name}", cause="holds")


def test_a_glob_after_out_spares_the_first_file(run, refused):
    for week in (1, 2):
        Path(f"week{week}.csv").write_text(EVENTS.replace("m1", f"m{week}"))
    refused("possessions", "--out", "week1.csv", "week2.csv", cause="holds an event table")


def test_a_disk_without_locks_can_be_written_to(ev, run, monkeypatch):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", no_locks)
    assert run("possessions", "ev", "--out", "out/p.csv").status == 0
    assert list(Path("out").iterdir()) == [Path("out/p.csv")]
    assert bayesfoot.save_fit(bayesfoot.load_fit(SAVED / "value.nc"), "x.nc").is_file()


def test_a_file_away_from_the_inputs_is_replaced(ev, run):
    Path("out.csv").write_text("anything")
    assert run("possessions", "ev", "--out", "out.csv").status == 0
    assert list(pd.read_csv("out.csv")["team"]) == ["Reds", "Blues"]


def test_our_own_result_is_guarded_once_it_is_an_input(tracked, run, refused):
    assert run("passes", "extract", "--tracking", "day", "--events", "day", "--folder", "k")[0] == 0
    out = ("--out", "k/match-m1.parquet")
    refused("passes", "predict", "k", *out, "--plot", "p.png", cause="holds a kick table")
    pd.read_parquet("k/match-m1.parquet").assign(match="m2").to_parquet("k/match-m2.parquet")
    result = refused("passes", "players", "k", *out, cause="holds a kick table")
    assert "failed" not in result.err


@pytest.mark.parametrize("given", ["day", "day/match-m1.parquet"])
def test_a_folder_of_kicks_spares_the_tracking(tracked, refused, given):
    Path("day/tracking.parquet").rename("day/match-m1.parquet")
    result = refused("passes", "extract", "--tracking", given, "--events", "day", "--folder", "day")
    assert "kept" not in result.err  # before any match is worked on


def test_fits_models_and_side_tables_are_inputs(ev, kicks, refused):
    shutil.copy(SAVED / "passes.nc", "fit.nc")
    Path("fit.html").hardlink_to("fit.nc")
    refused("report", "fit.nc", "--out", "fit.html")
    shutil.copy("fit.nc", "fit.csv")
    refused("passes", "predict", "kicks", "--fit", "fit.csv", "--out", "fit.csv")
    shutil.copy(SAVED / "value.nc", "value.csv")
    refused("passes", "value", "kicks", "--constants", "value.csv", "--out", "value.csv")
    Path("own.toml").write_text('family = "mixture"\n')
    refused("fit", "--league", "epl-2017", "--model", "own.toml", "--out", "own.toml", "--force")
    refused("fit", "--events", "ev", "--out", "ev/m1.csv", "--force")
    Path("final.csv").write_text("team,position\nReds,1\n")
    refused("standings", SAVED / "table.nc", "--positions", "final.csv", "--out", "final.csv")


def test_two_results_cant_share_a_path(refused):
    refused("contrast", SAVED / "table.nc", "--out", "a.csv", "--pairs", "b/../a.csv", cause="two")
    refused("fit", "--league", "epl-2012", "--out", "reports/a.html", cause="two results")


def test_python_may_refit_in_place_but_not_write_over_data(ev):
    shutil.copy(SAVED / "possession.nc", "fit.nc")
    fit = bayesfoot.load_fit("fit.nc")
    bayesfoot.possessions("ev")
    with pytest.raises(InputError, match="holds an event table"):
        bayesfoot.save_fit(fit, "ev/m1.csv", force=True)
    with pytest.raises(InputError, match="holds a fit"):
        bayesfoot.write_report(fit, "fit.nc")
    fit.attrs["title"] = "Again"
    assert bayesfoot.load_fit(bayesfoot.save_fit(fit, "fit.nc")).attrs["title"] == "Again"
    assert Path("ev/m1.csv").read_text() == EVENTS


def test_a_deleted_input_frees_its_path(ev):
    table = bayesfoot.possessions("ev/m1.csv")
    Path("ev/m1.csv").unlink()
    for path in ("other.csv", "other.csv", "ev/m1.csv", "ev/m1.csv"):
        write_table(table, Path(path))
    assert len(pd.read_csv("ev/m1.csv")) == 2


@pytest.fixture
def slow_fits(monkeypatch, kicks):
    """Fits take a saved posterior, named after their input, and sample until they are let go."""
    gate = SimpleNamespace(sampling=threading.Event(), go=threading.Event())

    def sample(kind, name):
        gate.sampling.set()
        assert gate.go.wait(60)
        fit = bayesfoot.load_fit(SAVED / f"{kind}.nc")
        fit.attrs |= {"title": f"Title {name}", "data_hash": name}
        return fit

    def analysis(kind, name):
        return SimpleNamespace(name="x", data_hash=name, sample=lambda **_: sample(kind, name))

    def report(fit, _interval):
        table = pd.DataFrame({"a": [1]})
        return Report(fit.attrs["title"], table, table, None, [])

    for module in ("possession.fitting", "passing.fitting", "reporting.pages.fit_report"):
        import_module(f"bayesfoot.{module}")  # now, or it would keep a copy of a fake
    for target, fake in {
        "possession.fitting.analysis_of": lambda _, __, events, *___: analysis(
            "possession", events[0].name
        ),
        "passing.fitting.analysis_of": lambda _, name: analysis("passes", name),
        "passing.measures.value.fitting.fit_value": lambda events, *_, **__: sample(
            "value", events[0].name
        ),
        "reporting.pages.fit_report.build_report": report,
    }.items():
        monkeypatch.setattr(f"bayesfoot.{target}", fake)
    with ThreadPoolExecutor(2) as pool:
        gate.start = lambda *arguments: pool.submit(main, arguments)
        yield gate
        gate.go.set()


@pytest.mark.parametrize(
    ("command", "second_out"),
    [
        (("fit", "--events"), "fits/x.nc"),
        (("fit", "--events"), "other/x.nc"),  # the same default report
        (("passes", "fit", "kicks", "--model"), "kicks/../fits/x.nc"),
        (("passes", "fit-value"), "fits/x.nc"),
    ],
)
def test_of_two_fits_at_once_only_one_succeeds(slow_fits, refused, command, second_out):
    first = slow_fits.start(*command, "a", "--out", "fits/x.nc")
    assert slow_fits.sampling.wait(60)
    refused(*command, "b", "--out", second_out, "--force", cause="being written by another run")
    slow_fits.go.set()
    assert first.result() == 0
    assert bayesfoot.load_fit("fits/x.nc").attrs["title"] == "Title a"
    assert list(Path("fits").iterdir()) == [Path("fits/x.nc")]
    if "fit" in command:
        assert [path.read_text() for path in Path("reports").iterdir()] == ["Title a"]


def test_fits_of_the_same_data_take_turns(slow_fits):
    twins = [slow_fits.start("fit", "--events", "a") for _ in range(2)]
    assert slow_fits.sampling.wait(60)
    slow_fits.go.set()
    assert [twin.result() for twin in twins] == [0, 0]


def test_a_killed_run_blocks_nothing(run):
    holder = (
        "from pathlib import Path\nfrom bayesfoot.files import claiming\n"
        "with claiming([Path('x.nc')], 'other'):\n    print(flush=True)\n    input()"
    )
    fit = bayesfoot.load_fit(SAVED / "value.nc")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", holder], **pipes) as process:
        process.stdout.readline()
        with pytest.raises(InputError, match="another run"):
            bayesfoot.save_fit(fit, "x.nc")
        process.kill()
    bayesfoot.save_fit(fit, "x.nc")
    assert list(everything()) == [Path("x.nc")]


def test_results_are_written_without_a_state_folder(run, monkeypatch):
    Path("file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(Path("file/state").absolute()))
    assert bayesfoot.save_fit(bayesfoot.load_fit(SAVED / "value.nc"), "x.nc").is_file()


def again(run, *arguments):
    """The command gives the same answer beside its own results as it did without them."""
    first, second = run(*arguments), run(*arguments)
    assert (first.status, second.status) == (0, 0), second.err
    assert first.out == second.out


@pytest.mark.parametrize("ending", TABLES)
def test_possessions_beside_their_events(ev, run, ending):
    alone = run("possessions", "ev").out
    again(run, "possessions", "ev", "--out", f"ev/out.{ending}")
    assert run("possessions", "ev").out == alone


@pytest.mark.parametrize(
    "command",
    [
        "predict",
        "predict --by player",
        "score",
        "players",
        "value",
        "value --by team",
        "options",
        "decisions",
    ],
)
def test_measures_beside_their_kicks(kicks, run, command):
    arguments = ("passes", *command.split(), "kicks", "--out", "kicks/out.parquet")
    assert run(*arguments).status == 0
    alone = pd.read_parquet("kicks/out.parquet")
    for ending in TABLES * 2:  # and then over itself
        write_table(alone, Path(f"kicks/out.{ending}"))
    assert run(*arguments).status == 0
    pd.testing.assert_frame_equal(pd.read_parquet("kicks/out.parquet"), alone)
    assert len(bayesfoot.read_kicks("kicks")) == 4


@pytest.mark.parametrize("out", [*(f"--out day/kicks.{end}" for end in TABLES), "--folder day"])
def test_kicks_beside_their_tracking(tracked, run, out):
    again(run, "passes", "extract", "--tracking", "day", "--events", "day", *out.split())


def test_maps_and_pictures_beside_their_inputs(tracked, kicks, run):
    clip = ("--tracking", "day", "--cells", 5, 4, "--start", 1)
    assert run("control", *clip, "--end", 1.1, "--plot", "day/c.gif").status == 0
    assert run("control", *clip, "--plot", "day/c.png").status == 0
    again(run, "control", *clip, "--out", "day/c.nc", "--plot", "day/c.svg")
    for name, begins in {"gif": b"GIF", "png": b"\x89PNG", "svg": b"<?xml"}.items():
        assert Path(f"day/c.{name}").read_bytes().startswith(begins)
        check_writable(Path(f"day/c.{name}"))
    again(run, "control", "kicks", "--cells", 5, 4, "--out", "kicks/c.nc")


def test_the_help_names_every_provider(run):
    for subject, command in (("events", ["possessions"]), ("tracking", ["passes", "extract"])):
        shown = run(*command, "--help").out
        assert [name for name in provider_names(subject) if name not in shown] == []


@pytest.mark.parametrize("before", [True, False])
def test_the_encoding_may_be_named_anywhere(run, before):
    Path("ev.csv").write_text(EVENTS.replace("Reds", "Łódź"), encoding="cp1250")
    command, option = ["possessions", "ev.csv"], ["--encoding", "cp1250"]
    assert "Łódź" in run(*(option + command if before else command + option)).out
    assert "Łódź" not in run(*command).out
    assert "no encoding called 'polish'" in run(*command, "--encoding", "polish").err
    assert "--encoding" in run("passes", "extract", "--help").out
