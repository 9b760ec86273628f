"""Full disks, killed runs, read-only homes and names that are no text."""

import os
import resource
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scenes import random_table

import bayesfoot
from bayesfoot import InputError, load_fit, save_fit
from bayesfoot.files import replacing
from bayesfoot.passing.control.maps import _write_maps
from bayesfoot.reporting.figures.style import save_figure
from bayesfoot.reporting.sportscode import write_sportscode
from bayesfoot.reporting.tables import write_parts, write_table

SAVED = Path(__file__).parents[1] / "saved_fits" / "format-1"
ODD = "A\ufffeB\uffffC\ud800D"
HALF_WRITTEN = """
import pathlib, sys
from bayesfoot.files import replacing
with replacing(pathlib.Path(sys.argv[1])) as scratch:
    scratch.write_text("half")
    print(flush=True)
    sys.stdin.read()
"""


@contextmanager
def disk_of(size):
    """No file can grow beyond the size. Python ignores the signal, so a write fails."""
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, usual[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)


def maps(player="Ann"):
    control = np.full((200, 32, 50), 0.5, "float32")
    coordinates = {"x": np.arange(50.0), "y": np.arange(32.0)}
    coordinates["player"] = xr.Variable("frame", np.array([player] * 200))
    return xr.Dataset({"control": (("frame", "y", "x"), control)}, coordinates)


def test_a_full_disk_leaves_the_earlier_fit(tmp_path):
    earlier = (path := save_fit(SAVED / "value.nc", tmp_path / "fit.nc")).read_bytes()
    fit = load_fit(path)
    with disk_of(len(earlier) // 2), pytest.raises(InputError, match=r"fit\.nc: there is no room"):
        save_fit(fit, path)
    assert path.read_bytes() == earlier
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("size", [100, 50_000, 2_000_000, 3_500_000])
def test_a_full_disk_leaves_the_earlier_control_maps(tmp_path, size):
    (path := tmp_path / "maps.nc").write_text("earlier")
    with disk_of(size), pytest.raises(InputError, match="no room"), replacing(path) as scratch:
        _write_maps([maps()] * 6, scratch)
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


def test_control_maps_keep_none_of_the_room_that_they_claimed(tmp_path):
    _write_maps([maps()] * 3, path := tmp_path / "maps.nc")
    assert path.stat().st_size < 1.1 * 2 * xr.load_dataset(path)["control"].size


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_write_is_cleared_away_and_a_live_one_is_not(tmp_path, ending):
    (path := tmp_path / "fit.nc").write_text("earlier")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HALF_WRITTEN, path], **pipes) as writer:
        writer.stdout.readline()
        write_table(pd.DataFrame(), other := tmp_path / "other.csv")
        assert [file.read_text() for file in tmp_path.glob(".bayesfoot-*.nc")] == ["half"]
        writer.send_signal(ending)
        assert writer.wait()
    if ending == signal.SIGKILL:
        write_table(pd.DataFrame(), other)
    assert sorted(tmp_path.iterdir()) == [path, other]
    assert path.read_text() == "earlier"


@pytest.mark.parametrize(
    "command",
    [
        "passes predict kicks.csv",
        "report aleague-2024",
        pytest.param("fit --league epl-2012 --seed 1", marks=pytest.mark.slow),
    ],
    ids=["predict", "report", "fit"],
)
def test_commands_work_without_a_home(tmp_path, command):
    (tmp_path / "file").touch()  # under which not even root can make a folder
    moved = ("XDG_", "MPL", "PYTENSOR", "BAYESFOOT_", "NUMBA_")
    environment = {name: value for name, value in os.environ.items() if not name.startswith(moved)}
    environment |= {"HOME": str(tmp_path / "file" / "home"), "TMPDIR": str(tmp_path)}
    random_table(1, seed=0).to_csv(tmp_path / "kicks.csv")
    program = "import sys, bayesfoot.cli, pytensor; sys.exit(bayesfoot.cli.main())"
    done = subprocess.run(
        [sys.executable, "-c", program, *command.split()],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    assert "Not a directory" not in done.stderr


@pytest.mark.parametrize("ending", ["csv", "json", "parquet", "xlsx"])
@pytest.mark.parametrize("write", [write_table, lambda table, path: write_parts([table], path)])
def test_a_table_holds_a_name_that_is_no_text(tmp_path, ending, write):
    write(pd.DataFrame({"team": pd.Series([ODD], dtype=object)}), path := tmp_path / f"t.{ending}")
    name = getattr(pd, f"read_{ending.replace('xlsx', 'excel')}")(path)["team"].item()
    escaped = "A_xFFFE_B_xFFFF_C_xD800_D"  # as Excel spells them
    assert name == (escaped if ending == "xlsx" else "A\ufffeB\uffffC\ufffdD")


def test_a_dataframe_with_half_a_character_is_refused():
    event = {"match": "m", "period": 1, "time": 0, "team": ODD, "type": "pass", "success": True}
    with pytest.raises(InputError, match=r"`team` is 'A.*half a character"):
        bayesfoot.read_events(pd.DataFrame([event], dtype=object))


def test_netcdf_xml_svg_and_html_hold_a_name_that_is_no_text(tmp_path):
    stored, shown = "A\ufffeB\uffffC\ufffdD", "A\ufffdB\ufffdC\ufffdD"
    fit = load_fit(SAVED / "table.nc")
    fit.attrs["title"] = ODD
    fit["names"] = xr.Dataset({"player": ("row", np.array([ODD]))})
    again = load_fit(save_fit(fit, tmp_path / "fit.nc"))
    assert again.attrs["title"] == again["names"]["player"].item() == stored

    _write_maps([maps(ODD)], tmp_path / "maps.nc")
    assert xr.load_dataset(tmp_path / "maps.nc")["player"][0] == stored

    clip = {
        "time": 9.0,
        "period": 1,
        "duration": 0.0,
        "moment": "loss",
        "clock": "0:09",
        "note": "",
    }
    clips = pd.DataFrame([clip]).assign(player=pd.Series([ODD], dtype=object))
    write_sportscode(clips, pd.Series({1: 0.0}), tmp_path / "clips.xml")
    assert shown in ElementTree.parse(tmp_path / "clips.xml").getroot().itertext()

    save_figure(bayesfoot.plot_teams(fit), tmp_path / "teams.svg")
    ElementTree.parse(tmp_path / "teams.svg")
    assert shown in (tmp_path / "teams.svg").read_text()

    fit = load_fit(SAVED / "passes.nc")
    fit.attrs["title"] = ODD
    assert stored in bayesfoot.write_report(fit, tmp_path / "page.html").read_text()
