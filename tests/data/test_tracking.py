import pickle
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pytest
from made_up_match import PLAYERS, places, play

from bayesfoot.data import limits
from bayesfoot.data.tracking.reading import list_tracking, read_tracking
from bayesfoot.errors import InputError


@pytest.fixture(scope="module")
def table():
    return play(passes=1)[0]


def runner(times, x, period=1):
    columns = {"period": period, "time": times, "x": x, "y": 20.0}
    return pd.DataFrame({"match": "m", "player": "7", "team": "red", **columns})


def test_rows_in_any_order_become_arrays(table):
    tracking = read_tracking(table.sample(frac=1, random_state=0))
    order = pd.Index(tracking.players["id"]).get_indexer(PLAYERS)
    assert tracking.xy.dtype == np.float32
    np.testing.assert_allclose(tracking.xy[-1, order], places(), atol=1e-4)
    np.testing.assert_allclose(tracking.ball, table[table["player"] == "ball"][[*"xyz"]], atol=1e-4)
    assert tracking.frame_step == pytest.approx(0.04)
    assert tracking.in_play.all()


def test_direction_follows_the_positions_in_each_period(table):
    tracking = read_tracking(pd.concat([table, play(passes=1, period=2)[0]]))
    directions = [tracking.direction(team, period) for team in ("red", "blue") for period in (1, 2)]
    assert directions == [1, -1, -1, 1]


@pytest.mark.parametrize("between", ["gap", "half-time", "leap", "absence"])
def test_velocities_never_cross_a_break(between):
    times = np.arange(20) * 0.04
    first = runner(times, 3 * times)
    later = {"gap": 1.0, "absence": 0.84}.get(between, 0.8)
    start = 20 if between == "leap" else 2.3
    second = runner(times + later, start - 2 * times, 2 if between == "half-time" else 1)
    unseen = runner([0.8], np.nan).assign(player="ball")[: int(between == "absence")]
    tracking = read_tracking(pd.concat([first, unseen, second]))
    vx = tracking.velocities(range(len(tracking)))[:, 0, 0]
    assert vx[np.isfinite(tracking.xy[:, 0, 0])] == pytest.approx([3] * 20 + [-2] * 20, abs=1e-3)
    assert np.isnan(vx).sum() == len(unseen)


def test_a_velocity_looks_a_fifth_of_a_second_ahead():
    times = np.arange(50) * 0.04
    tracking = read_tracking(runner(times, 5 * np.maximum(times - 1, 0)))
    still, moving = tracking.velocities([20, 21])[:, 0, 0]
    assert still == 0 < moving


def test_officials_and_the_bench_are_not_players(table):
    one = table[table["player"] == "red 1"]
    extras = [
        one.assign(player="whistle", team="Referee"),
        one.assign(player="flag", team=None),
        one.assign(player="red 12", x=-5, y=-37),
    ]
    assert list(read_tracking(pd.concat([table, *extras])).players["id"]) == PLAYERS


def test_a_player_sent_off_is_absent_but_a_thrower_is_not():
    times = np.arange(300.0)
    off = runner(times, 10).assign(y=np.where(times < 100, 20, 36))
    thrower = runner(times, -10).assign(player="2", y=np.where(abs(times - 50) < 15, 35, 20))
    present = np.isfinite(read_tracking(pd.concat([off, thrower])).xy[..., 0])
    assert list(present.sum(axis=0)) == [100, 300]


def test_unnamed_players_and_shared_numbers_are_kept(table):
    numbers = table["player"].str.split().str[-1]
    tracking = read_tracking(table.assign(player=numbers.mask(numbers.isin(["2", "3"]))))
    assert np.isfinite(tracking.xy).all()
    assert tracking.players["id"].value_counts()[["7", "unnamed 1", "unnamed 2"]].eq(2).all()


@pytest.mark.parametrize("sentinel", [{"z": -10}, {"x": 999}, {"y": np.nan}])
def test_a_lost_ball_is_missing(table, sentinel):
    table = table.copy()
    table.loc[22, list(sentinel)] = list(sentinel.values())
    ball = read_tracking(table).ball
    assert np.isnan(ball[0]).all()
    assert np.isfinite(ball[1:]).all()


def crowd(table, count):
    one = table[table["player"] == "red 1"]
    return pd.concat([table, *(one.assign(player=f"extra {number}") for number in range(count))])


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t: t.assign(x=t.x * 100, y=t.y * 100), "centimetres"),
        (lambda t: t.assign(x=t.x + 52.5, y=t.y + 34), "from a corner"),
        (lambda t: t.assign(x=t.x / 105 + 0.5, y=t.y / 68 + 0.5), "fractions"),
        (lambda t: t.assign(x=t.x * 3.28, y=t.y * 3.28), "another unit"),
        (lambda t: t.assign(x=t.y, y=t.x), "exchanged"),
        (lambda t: t.assign(z=t.z * 1000), "height isn't in metres"),
        (lambda t: crowd(t, 50), "72 players in one frame"),
        (lambda t: crowd(t, 3), "red has 14 players on the pitch"),
        (lambda t: t.assign(time=t.time.round()), "two places"),
        (lambda t: pd.concat([t, t[:1].assign(x=3)]), "red 1 is in two places"),
        (lambda t: t.assign(team=t.team.mask(t.player == "red 1", "Rot")), "two teams"),
        (lambda t: t.assign(period=0), "row 0: `period` is 0"),
        (lambda t: t.assign(time=t.time.mask(t.index == 5)), "row 5: `time` has no value"),
        (lambda t: t[t.player == "ball"], "no players"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(table, spoil, cause):
    with pytest.raises(InputError, match=cause):
        read_tracking(spoil(table))


def test_an_oversize_file_is_refused(table, tmp_path, monkeypatch):
    table.to_csv(tmp_path / "big.csv")
    monkeypatch.setattr(limits, "MEGABYTE", 1)
    with pytest.raises(InputError, match=r"big\.csv: there are .* megabytes"):
        read_tracking(tmp_path / "big.csv")


def test_matches_are_listed_as_small_handles_that_load_elsewhere(table, tmp_path, monkeypatch):
    second_half, events = play(passes=1, period=2)
    with ZipFile(tmp_path / "season.zip", "w") as archive:
        both = pd.concat([table, table.assign(match="m2", y=-table["y"])])
        archive.writestr("a/both.parquet", both.to_parquet())
        archive.writestr("a/rest.csv", second_half.to_csv(sep=";", decimal=","))
        archive.writestr("a/events.csv", events.assign(x=0, y=0).to_csv())
    monkeypatch.chdir(tmp_path)
    pickled = pickle.dumps(list_tracking("season.zip"))
    with pytest.raises(InputError, match=r"2 matches \(m1, m2\)"):
        read_tracking("season.zip")
    assert read_tracking("season.zip", match="m2").match == "m2"
    monkeypatch.chdir("/")
    first, second = (handle.load() for handle in pickle.loads(pickled))
    assert len(pickled) < 2000
    assert (list(first.periods), list(second.periods)) == ([1, 2], [1])
    np.testing.assert_array_equal(first.xy[0] * [1, -1], second.xy[0])


def running(period=1, start=0.0, rate=25, seconds=8):
    """Two full teams, each before its own goalkeeper, who all run in circles at 3 m/s."""
    time = np.arange(seconds * rate) / rate
    depth = np.array([48, *np.linspace(25, -15, 10)])
    x = np.concatenate([-depth, depth]) + 3 * np.cos(time[:, None] + np.arange(22))
    y = np.tile(np.linspace(-25, 25, 11), 2) + 3 * np.sin(time[:, None] + np.arange(22))
    players = pd.Series(PLAYERS * len(time))
    columns = {"time": (start + time).repeat(22), "x": x.ravel(), "y": y.ravel()}
    team = players.str.split().str[0]
    return pd.DataFrame(
        {"match": "m", "period": period, "player": players, "team": team, **columns}
    )


def halves(start=0.0):
    return pd.concat([running(), running(2, start)], ignore_index=True)


@pytest.mark.parametrize(
    "saved",
    [
        lambda t: t.assign(time=(t.time * 1000).round()),
        lambda t: t.assign(time=t.time / 60),
        lambda t: halves(2700),
        lambda t: halves(2700).eval("time = time * 1000"),
        lambda t: pd.concat([t, t]),
        lambda t: t.assign(team=t.team.mask((t.index % 7 == 6) & (t.team == "red"), "R ED")),
    ],
    ids=["milliseconds", "minutes", "runs on", "runs on in ms", "pasted twice", "two spellings"],
)
def test_what_has_one_reading_is_put_right(saved):
    tracking, clean = read_tracking(saved(halves())), read_tracking(halves())
    np.testing.assert_allclose(tracking.time, clean.time, atol=1e-4)
    np.testing.assert_array_equal(tracking.xy, clean.xy)
    assert tracking.teams == ["red", "blue"]


def test_a_clock_that_never_stops_starts_again_at_half_time():
    table = pd.concat([running(start=2800), running(2, 3700)])
    assert read_tracking(table).time[[0, 200]] == pytest.approx([2800, 0])


@pytest.mark.parametrize("clip", [{"rate": 1}, {"rate": 100}, {"period": 2, "start": 2750}])
def test_sound_clocks_are_left_alone(clip):
    table = running(**clip)
    np.testing.assert_allclose(read_tracking(table).time, table["time"].unique(), atol=1e-4)


def turned(table, where):
    return table.assign(x=table.x.mask(where, -table.x), y=table.y.mask(where, -table.y))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda t: t.assign(time=(t.time * 25).round()), "frame numbers"),
        (lambda t: t.assign(time=t.time * 1e6), "isn't in seconds"),
        (lambda t: turned(t, t.team == "blue"), "defend the same goal in period 1"),
        (lambda t: turned(t, t.time.between(3, 5)), "everyone changes ends at 3 s"),
        (lambda t: t.assign(x=t.x / 1.05, y=t.y / 0.62), "−50 to 50"),
    ],
)
def test_a_match_that_makes_no_sense_is_refused_by_name(spoil, cause):
    both = pd.concat([running().assign(match="good"), spoil(running())])
    assert len(read_tracking(both, match="good")) == 200
    with pytest.raises(InputError, match=f"match m: .*{cause}"):
        read_tracking(both, match="m")


@pytest.mark.parametrize("scale", [(1 / 0.9144, 1 / 0.9144), (120 / 105, 80 / 68)])
def test_a_scale_near_metres_is_refused_by_name(scale):
    table = running(rate=5, seconds=150).eval("y = y * 1.18")
    assert len(read_tracking(table)) == 750
    table = table.assign(x=table.x * scale[0], y=table.y * scale[1])
    with pytest.raises(InputError, match=r"match m: .* yards or a grid of 120 by 80"):
        read_tracking(table)
    assert len(read_tracking(table, pitch=(105 * scale[0], 68 * scale[1]))) == 750


@pytest.mark.parametrize("clip", ["dfl-4min", "dfl-20min"])
def test_real_tracking_in_yards_is_refused(shared_data, clip):
    table = pd.read_parquet(shared_data / clip / "tracking.parquet")
    with pytest.raises(InputError, match="looks like yards"):
        read_tracking(table.assign(x=table.x / 0.9144, y=table.y / 0.9144))


@pytest.mark.parametrize("seed", range(3))
def test_unnamed_players_are_followed_in_any_row_order_and_as_they_cross(seed):
    times = np.arange(40) * 0.1
    runs = pd.concat([runner(times, 5 * times - 10), runner(times, 10.2 - 4 * times)])
    table = pd.concat([runs, runs]).assign(player=None).sample(frac=1, random_state=seed)
    vx = read_tracking(table).velocities(range(40))[..., 0]
    np.testing.assert_allclose(vx, [[5, -4]] * 40, atol=1e-3)


def test_estimated_and_absent_players_are_not_visible():
    table = runner([0, 0.1, 0.2, 0.3], [9, 9, 9, np.nan]).assign(visible=[1, 0, None, 1])
    assert list(read_tracking(table).visible[:, 0]) == [True, False, True, False]


def test_a_column_for_each_player_is_refused_with_what_to_give(tmp_path):
    places = {f"{who}_{axis}": [0.5] for who in ("ball", "p1", "p2") for axis in "xy"}
    wide = pd.DataFrame({"period_id": 1, "timestamp": 0.0, **places})
    wide.to_csv(tmp_path / "wide.csv")
    for source in (wide, tmp_path, tmp_path / "wide.csv"):
        with pytest.raises(InputError, match=r"to_df.*the kloppy dataset itself"):
            read_tracking(source)


@pytest.mark.parametrize(
    ("reds", "blues", "seconds", "pitch"),
    [
        ([42, 40, 44, 38, 20], [50, 45, 43, 46, 40], 4, (105, 68)),
        ([3, 10, 12, 14, 9], [17, 13, 12, 15, 11], 70, (40, 20)),
    ],
    ids=["for a corner", "in futsal"],
)
def test_a_keeper_may_go_forward(reds, blues, seconds, pitch):
    rows = [
        (time, f"{team} {number}", team, x + np.sin(time + number), number, role)
        for time in np.arange(0, seconds, 0.2)
        for team, places in {"Reds": reds, "Blues": blues}.items()
        for number, (x, role) in enumerate(zip(places, ["goalkeeper", *[None] * 4], strict=True))
    ]
    table = pd.DataFrame(rows, columns=["time", "player", "team", "x", "y", "position"])
    assert len(read_tracking(table.assign(match="m", period=1), pitch=pitch)) == 5 * seconds
