from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from scenes import random_table
from typed_kicks import BALL, OPPONENT, PASSER, TEAMMATE, assert_same, changed, table

from bayesfoot.data.kicks.reading import read_kicks, with_outcomes
from bayesfoot.errors import InputError


def test_passes_and_players():
    kicks = read_kicks(table("cab").sort_values("role", kind="stable"))
    assert kicks.passes["pass"].tolist() == ["c", "a", "b"]
    first = kicks.passes.iloc[0]
    assert first[["x", "vx", "passer", "team"]].tolist() == [-10, 12, "Red 4", "Reds"]
    assert first[["z", "vz", "pitch_length", "pitch_width"]].tolist() == [0, 0, 105, 68]
    assert not first["header"]
    assert first[["period", "time", "type", "frame_age", "outcome", "end_x"]].isna().all()
    assert kicks.players["kick"].tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert kicks.players.query("received")["player"].tolist() == ["Red 9"] * 3
    assert read_kicks(kicks) is kicks
    assert_same(read_kicks(kicks.to_table()), kicks)


def test_take_renumbers():
    kicks = read_kicks(table().drop(OPPONENT))
    picked = kicks.take([2, 1, 1])
    assert picked.passes["pass"].tolist() == ["c", "b", "b"]
    assert picked.players["kick"].tolist() == [0, 0, 0, 1, 1, 2, 2]
    assert_same(kicks.take(kicks.passes["pass"] == "b"), kicks.take([1]))
    assert len(kicks.take([])) == 0


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (table().drop(BALL), "no ball"),
        (changed(OPPONENT, role="ball"), "2 balls"),
        (table().drop(PASSER), "no passer"),
        (changed(TEAMMATE, role="passer"), "2 passers"),
        (table().drop([TEAMMATE, OPPONENT]), "nobody who could receive"),
        (changed(TEAMMATE, x="left"), "`x` is 'left', which isn't a number (row 6)"),
        (changed(BALL, vy=None), "`vy` has no value"),
        (changed(BALL, vz="high"), "`vz` is 'high'"),
        (changed(OPPONENT, y=np.inf), "isn't a finite number"),
        (changed(OPPONENT, role="referee"), "`role` is 'referee'"),
        (changed(OPPONENT, player=None), "`player` has no value"),
        (changed(TEAMMATE, player="Red 4"), "Red 4 is listed twice"),
        (changed(OPPONENT, team="Reds"), "Reds has players on both sides"),
        (changed(BALL, vx=40, vy=0, vz=30), "the ball's speed is 50 m/s"),
        (changed(OPPONENT, vx=14, vy=0), "Blue 5's speed is 14 m/s"),
        (changed(OPPONENT, y=-60), "the opponent at (25, -60) is far off the pitch"),
        (changed(BALL, z=-10), "`z` is -10"),
        (changed(BALL, pitch_length=10500), "`pitch_length` is 10500"),
    ],
)
def test_a_faulty_pass_is_listed_and_the_rest_are_kept(rows, reason, caplog):
    kicks = read_kicks(rows)
    assert kicks.passes["pass"].tolist() == ["a", "c"]
    assert kicks.players["kick"].tolist() == [0, 0, 0, 1, 1, 1]
    assert kicks.unusable["pass"].tolist() == ["b"]
    assert reason in kicks.unusable["reason"][0]
    assert "Left out 1 of 3 passes:\n  the DataFrame, match m, pass b: " in caplog.text


def test_a_file_that_is_half_faulty_is_refused(tmp_path):
    table("abcdef", match="n").to_csv(tmp_path / "good.csv")
    table("ab").drop(BALL).to_csv(tmp_path / "bad.csv")
    with pytest.raises(InputError, match=r"bad\.csv, match m, pass b: it has no ball.*1 of 2"):
        read_kicks(tmp_path)


@pytest.mark.parametrize(
    ("convert", "cause"),
    [
        (lambda x, y: (100 * x, 100 * y), "centimetres"),
        (lambda x, y: (x / 105 + 0.5, y / 68 + 0.5), "fractions"),
        (lambda x, y: (x / 1.05 + 50, y / 0.68 + 50), "0 to 100"),
        (lambda x, y: (x + 52.5, y + 34), "from a corner"),
    ],
)
def test_other_units_are_refused_even_in_one_match_of_several(convert, cause):
    rows = table()
    rows["x"], rows["y"] = convert(rows["x"], rows["y"])
    with pytest.raises(InputError, match=f"match m: .* aren't metres .*{cause}"):
        read_kicks(pd.concat([table("abcdef", match="n"), rows]))


def test_a_corner_typed_by_hand_with_shirt_numbers():
    scene = table("a").assign(x=[52.5, 54, 45, 47], y=[34, 36, 2, 3], player=[None, 7, 9, 9])
    kicks = read_kicks(scene.drop(columns=["team", "received"]))
    assert kicks.players["player"].tolist() == ["7", "9", "9"]
    assert not kicks.players["received"].any()


def test_a_row_must_name_its_pass():
    with pytest.raises(InputError, match="row 7: `pass` has no"):
        read_kicks(changed(OPPONENT, **{"pass": None}))


def test_a_crowd_is_refused():
    with pytest.raises(InputError, match="pass b: there are 73 players"):
        read_kicks(table().loc[[*range(12), *[OPPONENT] * 70]])


def test_a_pass_given_twice_counts_once(tmp_path):
    with ZipFile(tmp_path / "kicks.zip", "w") as archive:
        archive.writestr("inner/first.csv", table("ab").to_csv())
    table("cb")[::-1].to_parquet(tmp_path / "second.parquet")
    kicks = read_kicks([tmp_path, tmp_path / "kicks.zip"])
    assert kicks.passes["pass"].tolist() == ["a", "b", "c"]
    assert kicks.source == "first.csv, second.parquet"
    assert_same(read_kicks(table("abca")), read_kicks(table()))

    changed(OPPONENT, x=0).to_csv(tmp_path / "third.csv")
    with pytest.raises(InputError, match=r"third\.csv, match m, pass b: .*first\.csv.*differ"):
        read_kicks(tmp_path)


def test_outcomes_follow_from_receivers():
    rows = table("abcd").assign(outcome=None)
    rows.loc[[6, 10, 14], "received"] = 0
    rows.loc[7, "received"] = 1
    rows.loc[[8, 12], "outcome"] = ["out", "offside"]
    outcomes = with_outcomes(read_kicks(rows)).passes["outcome"]
    assert outcomes.tolist() == ["complete", "intercepted", "out", "offside"]


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        (changed(TEAMMATE, received=0), "nobody has `received`"),
        (changed(OPPONENT, received=1), "more than one player"),
        (changed([PASSER, TEAMMATE], received=[1, 0]), "the passer, Red 4"),
        (changed(BALL, outcome="intercepted"), "is intercepted, but the teammate Red 9"),
        (changed(BALL, outcome="out"), "is out, but"),
        (changed(BALL, outcome="blocked"), "`outcome` is 'blocked'"),
        (changed(OPPONENT, received="maybe"), "`received` is 'maybe'"),
        (changed(BALL, duration="long"), "`duration` is 'long'"),
    ],
)
def test_a_doubtful_result_troubles_only_fitting(rows, reason, caplog):
    kicks = read_kicks(rows)
    assert (len(kicks), caplog.text) == (3, "")
    known = with_outcomes(kicks)
    assert known.passes["pass"].tolist() == ["a", "c"]
    assert reason in known.unusable["reason"][0]
    assert reason in caplog.text


def test_a_table_without_results_cannot_be_fitted():
    with pytest.raises(InputError, match="3 of 3 passes can't be fitted"):
        with_outcomes(read_kicks(table().drop(columns="received")))


def test_every_real_pass_is_usable(shared_data):
    kicks = with_outcomes(read_kicks(shared_data / "aleague"))
    outcomes = kicks.passes["outcome"].value_counts().to_dict()
    assert outcomes == {"complete": 2303, "intercepted": 621, "out": 108, "offside": 6}


def test_a_crowd_in_one_quarter_is_kept_when_the_match_is_centred():
    table = random_table(200, seed=0, a_side=10)
    assert (table.groupby("pass")[["x", "y"]].min() > 0).all(axis=1).any()
    assert read_kicks(table).unusable.empty
