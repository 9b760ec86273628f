import os
from functools import partial
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scenes import posterior_at, random_table
from season_work import count_passes, predict_or_die

from bayesfoot import InputError
from bayesfoot.reporting.long_tables import write_parts
from bayesfoot.reporting.tables import write_table
from bayesfoot.seasons import runner
from bayesfoot.seasons.fingerprints import fingerprint
from bayesfoot.seasons.matches import kick_matches, read_match
from bayesfoot.seasons.runner import Season
from bayesfoot.seasons.tasks import Task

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
        monkeypatch.setattr(runner, "code_version", lambda: "another")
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


def test_a_worker_that_cannot_see_the_scratch_sends_the_file(tmp_path):
    task = Task(lambda text, path: path.write_text(text), lambda: "result", tmp_path / "far/a.nc")
    assert task.in_worker(threads=1).content == b"result"
    assert not task.path.parent.exists()


def test_a_match_that_kills_its_process_fails_alone(season):
    expected = season.table(kick_matches(TABLE), PREDICT)
    pool = Season(workers=2, scratch=season.scratch, keep_going=True)
    table = pool.table(kick_matches(TABLE), partial(PREDICT, fatal="m3"))
    assert_frame_equal(table, expected[expected["match"] != "m3"], check_exact=True)
    assert "worker died" in pool.failures["m3"]


def test_a_cluster_that_loses_a_worker_gives_the_local_result(season, tmp_path):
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
