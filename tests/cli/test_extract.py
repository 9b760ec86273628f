import pandas as pd
import pytest
from made_up_match import play

from bayesfoot import passes
from bayesfoot.data.kicks.reading import read_kicks

EXTRACT = ("passes", "extract", "--tracking", "a.parquet", "b.parquet", "--events", "events.csv")


@pytest.fixture
def events(tmp_path):
    tracking, events = play(passes=20)
    tracking.to_parquet(tmp_path / "a.parquet")
    tracking.assign(match="m2").to_parquet(tmp_path / "b.parquet")
    both = events.loc[events.index.repeat(2)].assign(match=["m1", "m2"] * len(events))
    return both.assign(time=both["time"] + 40)


def test_the_table_is_written_and_the_account_goes_to_standard_error(run, events):
    events.to_csv("events.csv")
    result = run(*EXTRACT, "--pitch", 106, 70, "--out", "kicks.csv")
    assert (result.status, result.out) == (0, "")
    assert "Match m2: kept 20 of 20 passes.\n  Period 1: offset -40.0 s" in result.err
    assert "A kept pass has 22 players on average, all of them seen." in result.err
    assert read_kicks("kicks.csv").players["visible"].all()
    assert read_kicks("kicks.csv").passes.value_counts(["match", "pitch_length"]).to_dict() == {
        ("m1", 106): 20,
        ("m2", 106): 20,
    }


def test_other_ids_are_refused_until_shirts_are_given(run, events):
    events = events.assign(shirt=events["player"].str.split().str[1], tracked=events["player"])
    events.assign(player="id " + events["player"]).to_csv("events.csv")
    refused = run(*EXTRACT)
    assert refused.status == 2
    assert "a.parquet, match m1: the players differ" in refused.err
    events[["tracked", "shirt"]].rename(columns={"tracked": "player"}).to_csv("shirts.csv")
    paired = run(*EXTRACT, "--shirts", "shirts.csv")
    assert paired.status == 0
    assert "kept 20 of 20" in paired.err


def test_a_match_without_events_fails_alone(run, events, tmp_path):
    events.replace({"match": {"m2": "m3"}}).to_csv("events.csv")
    result = run(*EXTRACT, "--folder", "kicks", "--workers", 1)
    assert result.status == 2
    assert "Match m2 failed." in result.err
    assert [path.name for path in (tmp_path / "kicks").iterdir()] == ["match-m1.parquet"]
    assert len(read_kicks("kicks")) == 20
    in_python = passes.extract("a.parquet", "events.csv")
    pd.testing.assert_frame_equal(in_python, pd.read_parquet("kicks/match-m1.parquet"))
