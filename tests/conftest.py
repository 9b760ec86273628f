import gc
from collections import namedtuple
from pathlib import Path

import pytest

from bayesfoot.cli import main

gc.set_threshold(200_000, 100)  # as `fit` does: compiling makes millions of lasting objects

Result = namedtuple("Result", "status out err")
SHARED_DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data, which is not part of the repository."""
    if not SHARED_DATA.is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return SHARED_DATA


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a `bayesfoot` command in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def command(*arguments):
        status = main([str(argument) for argument in arguments])
        return Result(status, *capsys.readouterr())

    return command


@pytest.fixture(scope="session", autouse=True)
def _scratch_apart_from_the_users(tmp_path_factory, worker_id):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BAYESFOOT_SCRATCH", str(tmp_path_factory.mktemp("scratch")))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        if worker_id != "master":  # the workers' folders lie in the run's
            patch.setenv("BAYESFOOT_TEST_RESULTS", str(tmp_path_factory.getbasetemp().parent))
        yield
