import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scenes import posterior_at, random_table
from season_work import count_passes, predict_or_die

from bayesfoot import InputError, batch
from bayesfoot.batch import Season
from bayesfoot.caches import move_unwritable_caches
from bayesfoot.passing.matches import kick_matches, read_match
from bayesfoot.reporting.tables import write_parts, write_table
from bayesfoot.scratch import fingerprint, open_scratch

TABLE = random_table(16, seed=1, matches=4, a_side=3)
PREDICT = partial(predict_or_die, posterior=posterior_at("extended"))


@pytest.fixture
def season(tmp_path):
    return Season(workers=1, scratch=tmp_path / "scratch")


@pytest.fixture
def diary(tmp_path):
    return tmp_path / "diary"


def kept(season):
    return [path for path in season.scratch.rglob("*") if path.is_file()]


def interrupt_at(match, season, diary):
    stop = Path(f"{diary}.stop-{match}")
    stop.touch()
    with pytest.raises(KeyboardInterrupt):
        season.table(kick_matches(TABLE), partial(count_passes, diary=str(diary)))
    stop.unlink()
    diary.unlink()


def test_an_interrupted_run_resumes_and_then_leaves_nothing(season, diary):
    interrupt_at("m2", season, diary)
    assert sorted(path.suffix for path in kept(season)) == [".log", ".log", ".parquet", ".parquet"]
    assert kept(season)[0].parent.stat().st_mode & 0o777 == 0o700
    table = season.table(kick_matches(TABLE), partial(count_passes, diary=str(diary)))
    assert diary.read_text() == "m2 m3 "
    assert table.to_dict("list") == {"match": ["m0", "m1", "m2", "m3"], "passes": [4] * 4}
    assert kept(season) == []


@pytest.mark.parametrize(
    ("change", "redone"),
    [("data", "m1 m2 m3 "), ("option", "m0 m1 m2 m3 "), ("code", "m0 m1 m2 m3 ")],
)
def test_a_result_is_not_reused_after_a_change(season, diary, monkeypatch, change, redone):
    interrupt_at("m2", season, diary)
    table, work = TABLE.copy(), partial(count_passes, diary=str(diary))
    if change == "data":
        table.loc[table["match"] == "m1", "x"] += 0.01
    elif change == "option":
        work = partial(work, scale=2)
    else:
        monkeypatch.setattr(batch, "_code_version", lambda: "another")
    season.table(kick_matches(table), work)
    assert diary.read_text() == redone


def test_fingerprints_follow_a_fit_and_a_file(tmp_path):
    assert fingerprint(posterior_at("paper")) == fingerprint(posterior_at("paper"))
    assert fingerprint(posterior_at("paper")) != fingerprint(posterior_at("paper", lam=3.6))
    (file := tmp_path / "tracking.csv").write_text("1")
    before = fingerprint(file)
    file.write_text("22")
    assert fingerprint(file) != before


def test_a_bad_match_in_a_shared_file_loses_no_other(season, diary, tmp_path):
    spoilt = TABLE.assign(x=TABLE["x"].where(TABLE["match"] != "m1", TABLE["x"] * 100))
    spoilt.to_csv(file := tmp_path / "season.csv")
    work = partial(count_passes, diary=str(diary))
    with pytest.raises(InputError, match=r"1 match failed \(m1: .*season.csv"):
        season.table(kick_matches(file), work)
    lenient = Season(workers=1, scratch=season.scratch, keep_going=True)
    assert list(lenient.table(kick_matches(file), work)["match"]) == ["m0", "m2", "m3"]
    assert (list(lenient.failures), diary.read_text()) == (["m1"], "m0 m2 m3 ")


def test_a_match_may_be_spread_over_files(tmp_path):
    early = TABLE["pass"].astype(int) < 8
    TABLE[early].to_csv(tmp_path / "a.csv")
    TABLE[~early].to_parquet(tmp_path / "b.parquet")
    assert list(read_match(tmp_path, "m1").passes["pass"]) == ["1", "5", "9", "13"]


def test_a_scratch_that_others_can_open_is_refused(season, diary):
    interrupt_at("m1", season, diary)
    kept(season)[0].parent.chmod(0o755)
    with pytest.raises(InputError, match="other users can open"):
        season.table(kick_matches(TABLE), PREDICT)


@pytest.mark.parametrize(
    ("ending", "damage"),
    [
        (".parquet", lambda content: content[: len(content) // 2]),
        (".parquet", lambda content: content[:40] + bytes(40) + content[80:]),
        (".log", lambda content: content[:9]),
        (".log", lambda content: content.replace(b"counted", b"mounted")),
        (".log", lambda content: b"7"),
    ],
)
def test_a_damaged_scratch_file_is_recomputed(season, diary, ending, damage):
    interrupt_at("m2", season, diary)
    first = min((p for p in kept(season) if p.suffix == ending), key=lambda p: p.stat().st_mtime_ns)
    first.write_bytes(damage(first.read_bytes()))
    table = season.table(kick_matches(TABLE), partial(count_passes, diary=str(diary)))
    assert diary.read_text() == "m0 m2 m3 "
    assert table.to_dict("list") == {"match": ["m0", "m1", "m2", "m3"], "passes": [4] * 4}
    assert kept(season) == []


def test_a_resumed_match_is_heard_again_and_a_new_one_once(season, diary, caplog):
    interrupt_at("m2", season, diary)
    caplog.clear()
    season.table(kick_matches(TABLE), partial(count_passes, diary=str(diary)))
    assert [m for m in caplog.messages if "counted" in m] == [f"counted m{i}" for i in range(4)]


def test_a_run_leaves_the_files_of_another_that_is_alive(season):
    with open_scratch(season.scratch) as first:
        (first.own / "result").write_text("mine")
        with open_scratch(season.scratch):
            assert (first.own / "result").read_text() == "mine"


def test_without_a_cache_folder_the_scratch_is_a_temporary_one(tmp_path, monkeypatch):
    (home := tmp_path / "no folder").touch()
    monkeypatch.delenv("BAYESFOOT_SCRATCH")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    for name in ("HOME", "XDG_CACHE_HOME", "XDG_STATE_HOME", "MPLCONFIGDIR", "PYTENSORRC"):
        monkeypatch.setenv(name, str(home))
    move_unwritable_caches()  # as importing the package does
    with open_scratch() as scratch:
        assert scratch.kept.is_relative_to(tmp_path)


ENDLESS_SEASON = """
import os, sys, time
from functools import partial
from pathlib import Path
from bayesfoot.batch import Match, Season

def idle(name, path):
    Path(sys.argv[1], f"{os.getpid()}.pid").touch()
    time.sleep(600)

matches = [Match(name, partial(partial, str, name)) for name in "abcd"]
with Season(workers=2, scratch=sys.argv[1]).files(matches, idle, ".txt"):
    pass
"""


def eventually(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_killed_run_leaves_no_process_and_the_next_tidies_up(tmp_path, ending):
    psutil = pytest.importorskip("psutil")

    def is_gone(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    run = psutil.Popen([sys.executable, "-c", ENDLESS_SEASON, tmp_path], stderr=subprocess.DEVNULL)
    children = []
    try:
        assert eventually(lambda: len(list(tmp_path.glob("*.pid"))) == 2)
        children = run.children(recursive=True)
        assert {int(path.stem) for path in tmp_path.glob("*.pid")} <= {c.pid for c in children}
        run.send_signal(ending)
        assert run.wait() == -ending
        assert eventually(lambda: all(map(is_gone, children)))
    finally:
        for process in (run, *children):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    assert list(tmp_path.glob("*/*.run"))
    with open_scratch(tmp_path) as scratch:
        pass
    assert list(scratch.kept.iterdir()) == []


def test_a_worker_that_cannot_see_the_scratch_sends_the_file(tmp_path):
    far = tmp_path / "far/a.nc"
    task = batch._Task("m", lambda: "result", lambda text, path: path.write_text(text), far)
    assert task.run_on_cluster(batch._code_version()).content == b"result"
    assert not far.parent.exists()


def test_a_match_that_kills_its_process_fails_alone(season, caplog):
    expected = season.table(kick_matches(TABLE), PREDICT)
    pool = Season(workers=2, scratch=season.scratch, keep_going=True)
    table = pool.table(kick_matches(TABLE), partial(PREDICT, fatal="m3"))
    assert_frame_equal(table, expected[expected["match"] != "m3"], check_exact=True)
    assert "worker died" in pool.failures["m3"]
    assert [caplog.messages.count(f"predicted m{i}") for i in range(4)] == [2, 2, 2, 1]


def test_a_cluster_that_loses_a_worker_gives_the_local_result(
    season, tmp_path, monkeypatch, caplog
):
    distributed = pytest.importorskip("distributed")
    expected, grave = season.table(kick_matches(TABLE), PREDICT), tmp_path / "grave"
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",  # of the scheduler's plain HTTP routes
        scheduler_kwargs={"dashboard": False},
        local_directory=tmp_path,
    ) as cluster:
        processes = {nanny.pid for nanny in cluster.workers.values()}
        remote = Season(cluster.scheduler_address, scratch=season.scratch)
        table = remote.table(kick_matches(TABLE), partial(PREDICT, fatal="m1", grave=str(grave)))
        monkeypatch.setattr(batch, "_code_version", lambda: "another")
        with pytest.raises(InputError, match=r"All 4 matches failed.*another version"):
            remote.table(kick_matches(TABLE), PREDICT)
    assert caplog.messages.count("predicted m1") == 2  # here, and on the cluster
    assert int(grave.read_text()) in processes - {os.getpid()}
    assert_frame_equal(table, expected, check_exact=True)


@pytest.mark.parametrize(
    ("ending", "read"), [("csv", pd.read_csv), ("json", pd.read_json), ("parquet", pd.read_parquet)]
)
def test_a_table_written_in_parts_is_the_whole(tmp_path, ending, read):
    whole = pd.DataFrame({"name": [None, "=1+1", "two\nlines]"], "x": [0.5, 1.5, 2.5]})
    write_table(whole, tmp_path / f"whole.{ending}")
    write_parts([whole[:0], whole[:1], whole[:0], whole[1:]], tmp_path / f"parts.{ending}")
    assert_frame_equal(read(tmp_path / f"parts.{ending}"), read(tmp_path / f"whole.{ending}"))
