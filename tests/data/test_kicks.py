from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scenes import random_table

from bayesfoot.data.kicks.reading import read_kicks, with_outcomes
from bayesfoot.errors import InputError
from bayesfoot.passing.matches import kick_matches

SCENE = pd.DataFrame(
    [
        ("ball", None, None, -10.0, 5.0, 12.0, -3.0, None),
        ("passer", "Red 4", "Reds", -10.5, 5.0, 1.0, 0.0, 0),
        ("teammate", "Red 9", "Reds", 20.0, -8.0, 3.0, 0.5, 1),
        ("opponent", "Blue 5", "Blues", 25.0, 12.0, -2.0, 1.0, 0),
    ],
    columns=["role", "player", "team", "x", "y", "vx", "vy", "received"],
)
# The rows of pass "b" in `table()`.
BALL, PASSER, TEAMMATE, OPPONENT = 4, 5, 6, 7


def table(passes="abc", match="m"):
    scenes = [SCENE.assign(match=match, **{"pass": name}) for name in passes]
    return pd.concat(scenes, ignore_index=True)


def changed(row, **cells):
    rows = table().astype(object)
    for name, value in cells.items():
        rows[name] = rows.get(name, pd.Series(dtype=object))
        rows.loc[row, name] = value
    return rows


def assert_same(first, second):
    assert_frame_equal(first.passes, second.passes)
    assert_frame_equal(first.players, second.players)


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
    with pytest.raises(InputError, match=f"match m, pass a: .* aren't metres .*{cause}"):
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


def whole_match(match="m", passes=40, seed=0):
    """Reds and Blues pass in turn, ten a side, each towards +x."""
    rng, scenes = np.random.default_rng(seed), []
    for number in range(passes):
        ours, theirs = ("Reds", "Blues")[:: 1 if number % 2 else -1]
        teams = [None] + [ours] * 10 + [theirs] * 10
        names = [team and f"{team} {row % 10}" for row, team in enumerate(teams)]
        scene = pd.DataFrame(
            {
                "role": ["ball", "passer"] + ["teammate"] * 9 + ["opponent"] * 10,
                "team": teams,
                "player": names,
                "player_id": [name and name[0] + name[-1] for name in names],
                "position": ([None] * 10 + ["goalkeeper"] + [None] * 9 + ["goalkeeper"]),
                "x": rng.uniform(-35, 35, 21),
                "y": rng.uniform(-33, 33, 21),
                "vx": rng.normal(0, 2, 21),
                "vy": rng.normal(0, 2, 21),
                "visible": [None] + [1, 0] * 10,
            }
        )
        scene.loc[[10, 20], "x"] = -45, 47
        period, turn = divmod(number, passes // 2)
        ball = {"vx": rng.uniform(6, 18), "period": period + 1, "time": 5 + 140 * turn, "end_x": 9}
        scene.loc[0, list(ball)] = list(ball.values())
        scenes.append(scene.assign(match=match, **{"pass": number}))
    return pd.concat(scenes, ignore_index=True)


def scaled(rows, factor, columns, where=slice(None)):
    rows = rows.copy()
    rows.loc[where, columns] *= factor
    return rows


def as_on_the_day(rows):
    backward = (rows["pass"] % 2 == 0) == (rows["pass"] < 20)
    return scaled(rows, -1, ["x", "y", "vx", "vy", "end_x"], backward)


def test_ids_and_visibility_are_carried():
    kicks = read_kicks(whole_match())
    assert kicks.players[["player_id", "visible"]][:2].to_numpy().tolist() == [
        ["B1", True],
        ["B2", False],
    ]
    assert_same(read_kicks(kicks.to_table()), kicks)


@pytest.mark.parametrize("lacks", [[], ["position"], ["period", "team"]])
def test_ends_as_on_the_day_are_turned(lacks, caplog):
    clean = read_kicks(whole_match().drop(columns=lacks))
    assert not caplog.text
    assert_same(read_kicks(as_on_the_day(whole_match()).drop(columns=lacks)), clean)
    assert "match m: turned 20 of 40 passes" in caplog.text


def test_passes_without_keepers_go_the_way_of_their_period():
    rows = whole_match()
    rows = rows[rows["position"].isna() | (rows["pass"] % 3 == 0)]
    rows = rows[~rows["player"].str.contains("[345]", na=False)]
    assert_same(read_kicks(as_on_the_day(rows)), read_kicks(rows))
    with pytest.raises(InputError, match=r"match m: the passer's team must attack towards \+x"):
        read_kicks(as_on_the_day(rows).drop(columns=["period", "team"]))


def test_a_keeper_who_has_gone_up_turns_nothing():
    rows = changed(TEAMMATE, position="goalkeeper", x=45)
    assert read_kicks(rows).passes["x"].tolist() == [-10] * 3


@pytest.mark.parametrize(
    ("factor", "columns", "roles", "cause"),
    [
        (1 / 25, ["vx", "vy"], ".", "ball's .* per frame"),
        (1 / 10, ["vx", "vy"], "pas|tea|opp", "players' .* per frame"),
        (3.6, ["vx", "vy"], "ball", "ball's .* km/h"),
        (3.6, ["vx", "vy"], "pas|tea|opp", "players' .* km/h"),
        (100 / 68, ["y"], ".", "aren't metres"),
        (1000, ["time"], ".", "milliseconds"),
        (1 / 60, ["time"], ".", "minutes"),
    ],
)
def test_one_match_in_other_units_is_refused_by_name(factor, columns, roles, cause):
    rows = whole_match(passes=40)
    rows["time"] /= 3 if cause == "minutes" else 1
    rows = scaled(rows, factor, columns, rows["role"].str.contains(roles))
    with pytest.raises(InputError, match=f"match m: .*{cause}"):
        read_kicks(pd.concat([whole_match("a", seed=1), whole_match("b", seed=2), rows]))


def test_a_clock_that_runs_on():
    rows = whole_match()
    rows.loc[rows["pass"] == 19, "time"] += 150
    second_half = rows["period"] == 2
    assert_same(read_kicks(rows.assign(time=rows["time"] + 2700 * second_half)), read_kicks(rows))
    with pytest.raises(InputError, match="match m: `time` runs on from 2815 to 2825"):
        read_kicks(rows.assign(time=rows["time"] + 2820 * second_half))


def test_a_match_pasted_twice_under_new_ids_counts_once():
    rows = whole_match()
    again = rows.assign(**{"pass": rows["pass"] + 40})
    assert_same(read_kicks(pd.concat([rows, again])), read_kicks(rows))


@pytest.mark.parametrize(
    "copy",
    [
        lambda rows: rows,
        lambda rows: rows.assign(**{"pass": rows["pass"] + 100})[::-1],
        lambda rows: rows.astype(dict.fromkeys(["x", "y", "vx", "vy"], "float32")),
        lambda rows: rows[rows["pass"] >= 20],
    ],
    ids=["exact", "renumbered", "float32", "one half"],
)
def test_a_match_under_two_ids_counts_once(tmp_path, caplog, copy):
    rows = whole_match("m").round(2)
    pd.concat([rows, whole_match("other", seed=1)]).to_csv(tmp_path / "a.csv")
    copy(rows).assign(match="again").to_parquet(tmp_path / "b.parquet")
    assert_same(read_kicks(tmp_path), read_kicks(tmp_path / "a.csv"))
    assert "b.parquet: match again is match m of " in caplog.text
    assert [match.name for match in kick_matches(tmp_path)] == ["m", "other"]
    assert len(kick_matches(tmp_path, "again")) == 1


def test_of_two_copies_the_fuller_is_kept():
    rows = whole_match("m")
    assert_same(
        read_kicks(pd.concat([rows[: 21 * 25].assign(match="clip"), rows])), read_kicks(rows)
    )


def test_typed_scenes_and_altered_matches_are_no_copies(caplog):
    rows = whole_match("m")
    deeper = scaled(rows, 0.9, ["x"], rows["role"] == "opponent").assign(match="deeper")
    typed = [table(map(str, range(40)), match) for match in "ab"]
    assert len(read_kicks(pd.concat([rows, deeper, *typed]))) == 160
    assert not caplog.text


NEAR_METRES = {"yards": (1 / 0.9144, 1 / 0.9144), "120 by 80": (120 / 105, 80 / 68)}


def stretched(rows, scale):
    return scaled(
        scaled(rows, NEAR_METRES[scale][0], ["x", "vx"]), NEAR_METRES[scale][1], ["y", "vy"]
    )


@pytest.mark.parametrize("scale", NEAR_METRES)
def test_a_scale_near_metres_is_refused_by_name(scale):
    rows = whole_match()
    rows = scaled(rows, 0.5, ["y"], rows["role"] == "ball")
    rows.loc[rows["position"].notna() & (rows["pass"] % 4 == 0), "x"] = [-50.0, 51.0] * 10
    assert len(read_kicks(rows)) == 40
    with pytest.raises(InputError, match=r"match m: .* yards or a grid of 120 by 80"):
        read_kicks(pd.concat([whole_match("a", seed=1), stretched(rows, scale)]))


def test_a_stated_pitch_is_believed_but_a_huge_one_is_named(caplog):
    rows = stretched(whole_match(), "120 by 80").assign(pitch_length=120, pitch_width=80)
    assert len(read_kicks(rows)) == 40
    assert "match m: few pitches are 120 by 80 m" in caplog.text


@pytest.mark.parametrize("scale", NEAR_METRES)
def test_real_matches_on_a_scale_near_metres_are_refused(shared_data, scale):
    for path in sorted((shared_data / "aleague").glob("*.csv")):
        with pytest.raises(InputError, match=f"match {path.stem}: the coordinates aren't metres"):
            read_kicks(stretched(pd.read_csv(path), scale))


def by_match(folder):
    return pd.concat([match.pack()().players for match in kick_matches(folder)])


@pytest.mark.parametrize("read", [by_match, lambda folder: read_kicks(folder).players])
def test_teams_and_namesakes_have_one_name_all_season(tmp_path, read):
    first, second, third = (whole_match(name, 4, seed) for seed, name in enumerate("abc"))
    first["player"] = first["player"].replace({"Reds 2": "Silva", "Reds 3": "Silva"})
    second["player"] = second["player"].replace({"Reds 2": "Silva"})
    third.loc[third["player"] == "Blues 4", "player_id"] = "new"
    third["team"] = third["team"].replace({"Reds": "RE DS"})
    for name, rows in zip("abc", (first, second, third), strict=True):
        rows.to_csv(tmp_path / f"{name}.csv")
    players = read(tmp_path)
    assert set(players["team"]) == {"Reds", "Blues"}
    counts = players["player"].value_counts().filter(like="(").to_dict()
    assert counts == {"Silva (R2)": 8, "Silva (R3)": 4, "Blues 4 (B4)": 8, "Blues 4 (new)": 4}


def test_ids_that_last_one_match_make_no_namesakes():
    other = whole_match("n", 4, seed=1)
    rows = pd.concat([whole_match("m", 4), other.assign(player_id="n" + other["player_id"])])
    assert read_kicks(rows).players["player"].nunique() == 20


def test_a_third_team_is_refused():
    with pytest.raises(InputError, match=r"match m: it has 3 teams \(Reds, Blues, Bleus\)"):
        read_kicks(changed(OPPONENT, team="Bleus"))


@pytest.mark.parametrize("read", [by_match, lambda folder: read_kicks(folder).players])
def test_every_file_in_a_folder_is_read_or_named(tmp_path, caplog, read):
    table().to_csv(tmp_path / "kicks.csv.gz")
    table().drop(columns=["vx", "vy"]).assign(p=0.5).to_csv(tmp_path / "predictions.csv")
    table().drop(columns=["pass", "role"]).to_parquet(tmp_path / "tracking.parquet")
    (tmp_path / "report.html").write_text("<p>")
    (tmp_path / "notes.txt").touch()
    assert len(read(tmp_path)) == 9
    for name in ("predictions.csv", "tracking.parquet", "report.html", "notes.txt"):
        assert name in caplog.text

    table(match="n").drop(columns="vx").to_csv(tmp_path / "n.csv")
    with pytest.raises(InputError, match=r"n\.csv: the table lacks the column `vx`"):
        read(tmp_path)
    (tmp_path / "n.csv").write_bytes(np.random.default_rng(0).bytes(5000))
    with pytest.raises(InputError, match=r"n\.csv: this isn't text"):
        read(tmp_path)


def test_scenes_may_share_a_few_moments():
    scenes = whole_match("m", 30)
    scenes["time"] = 10 + pd.factorize(scenes["pass"])[0] % 2
    assert len(read_kicks(scenes)) == 30
