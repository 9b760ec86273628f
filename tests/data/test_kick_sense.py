"""Kick tables checked for sense: direction, units, copies, names and stray files."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from typed_kicks import OPPONENT, TEAMMATE, assert_same, changed, table

from bayesfoot.data.events.reading import read_events
from bayesfoot.data.kicks.reading import read_kicks
from bayesfoot.errors import InputError
from bayesfoot.passing.matches import kick_matches


def whole_match(match="m", passes=40, seed=0):
    return _whole_match(passes, seed).assign(match=match)


@cache
def _whole_match(passes, seed):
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
        scenes.append(scene.assign(**{"pass": number}))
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
        (25, ["time"], ".", "frames"),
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
    with pytest.raises(InputError, match="match m: `time` goes from 3,705 in period 2"):
        read_kicks(rows.assign(time=rows["time"] + 3700 * second_half))


def test_kicks_and_events_have_one_rule_for_the_clock():
    rows = whole_match()
    rows["time"] = (rows["time"] - 4) * 1000 + 2_700_000 * (rows["period"] == 2)
    passes = read_kicks(rows).passes
    events = rows.dropna(subset="time")[["match", "period", "time"]].assign(
        team="Reds", type="pass"
    )
    assert (
        passes["time"].tolist()
        == read_events(events)["time"].tolist()
        == [*range(1, 2800, 140)] * 2
    )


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
    caplog.set_level("INFO", "bayesfoot")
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
