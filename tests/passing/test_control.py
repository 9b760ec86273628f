from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from PIL import Image
from scenes import posterior_at, random_table

import bayesfoot
from bayesfoot import Clip, InputError
from bayesfoot.passing.control.frames import Frames, Whose
from bayesfoot.passing.control.maps import ControlModel
from bayesfoot.passing.fits import pass_posterior
from bayesfoot.passing.situations import Situations

TABLE = random_table(6, seed=4, matches=2, a_side=10)
TABLE["team"] = TABLE["role"].map({"passer": "Reds", "teammate": "Reds", "opponent": "Blues"})
KICKS = bayesfoot.read_kicks(TABLE)


def by_the_general_integrator(kicks, posterior, x, y):
    """The first pass's control by (draw, y, x), as passes with the ball at rest."""
    everyone = replace(kicks, players=kicks.players.replace({"role": {"passer": "teammate"}}))
    resting = Situations.of(everyone).take(np.zeros(len(x) * len(y), int))
    resting.launch[:] = 0
    resting.launch[:, :2] = np.stack(np.meshgrid(x, y), axis=-1).reshape(-1, 2)
    return posterior.chances(resting).complete.reshape(-1, len(y), len(x))


@pytest.mark.parametrize(("sigma", "lam"), [(0.45, 4.3), (0.28, 3.5), (0.6, 7.0)])
def test_control_is_the_general_integrator_with_the_ball_at_rest(sigma, lam):
    posterior = posterior_at("paper", sigma=sigma, lam=lam)
    for number in range(3):
        maps = bayesfoot.control(KICKS.take([number]), posterior)
        expected = by_the_general_integrator(KICKS.take([number]), posterior, maps.x, maps.y)
        assert_allclose(maps["control"], expected, atol=1e-3)


def test_four_sets_of_parameters_give_the_mean_and_spread_of_all_the_draws():
    maps = bayesfoot.control(KICKS.take([0]), cells=(12, 8)).isel(frame=0)
    draws = by_the_general_integrator(KICKS, pass_posterior("spearman-2017"), maps.x, maps.y)
    assert draws.std(axis=0).max() > 0.02
    assert_allclose(maps["control"], draws.mean(axis=0), atol=1e-3)
    assert_allclose(maps["control_sd"], draws.std(axis=0), atol=2e-3)


def test_the_teams_add_up_to_one_and_the_players_to_their_team():
    def shares(**whose):
        return bayesfoot.control(KICKS, cells=(13, 9), **whose)["control"].to_numpy()

    assert_allclose(shares(team="Reds") + shares(team="Blues"), 1, atol=1e-5)
    assert_allclose(sum(shares(player=f"p{j}") for j in range(10, 20)), 1 - shares(), atol=1e-4)


@pytest.fixture
def tracked(tmp_path):
    """Simulated: a Red stands on the left and a Blue on the right; nobody is seen at 0.8 s."""
    places = {"ball": (None, 0), "r": ("Reds", -20), "b": ("Blues", 20)}
    rows = [
        {
            "match": "m",
            "period": 1,
            "time": step / 10,
            "player": player,
            "team": team,
            "x": x,
            "y": 1,
        }
        for step in range(12)
        for player, (team, x) in places.items()
        if step != 8 or player == "ball"
    ]
    pd.DataFrame(rows).to_csv(tmp_path / "tracking.csv", index=False)
    return tmp_path / "tracking.csv"


def test_a_tracked_match_is_written_whole_and_an_empty_frame_is_missing(run, tracked):
    assert run("control", "--tracking", tracked, "--team", "Blues", "--out", "c.nc").status == 0
    maps = xr.load_dataset("c.nc")
    assert maps["control"].dims == ("frame", "y", "x")
    assert list(maps["control"].isnull().all(["x", "y"])) == [step == 8 for step in range(12)]
    assert_allclose(maps["control"][0].interp(x=[-30, 0, 30], y=0), [0, 0.5, 1], atol=1e-3)
    assert (maps["direction"] == -1).all()
    in_memory = bayesfoot.control(bayesfoot.read_tracking(tracked), team="Blues")
    xr.testing.assert_allclose(maps, in_memory, atol=2e-5)


def test_a_clip_is_an_animation_and_a_frame_a_picture(run, tracked):
    assert run("control", "--tracking", tracked, "--end", 1, "--plot", "c.gif").status == 0
    assert Image.open("c.gif").n_frames == 11
    assert run("control", "--tracking", tracked, "--start", 0.3, "--plot", "c.png").status == 0
    assert (
        "It has period 1 from 0 to 1.1 s" in run("control", "--tracking", tracked, "--start", 9).err
    )


def test_a_season_of_passes_keeps_each_frames_name(run):
    TABLE.to_csv("kicks.csv", index=False)
    assert run("control", "kicks.csv", "--out", "c.nc", "--workers", 1).status == 0
    written = xr.load_dataset("c.nc").sortby("pass")
    assert list(written["match"]) == ["m0", "m1"] * 3
    assert_allclose(written["control"], bayesfoot.control(KICKS)["control"], atol=2e-5)


def test_what_cannot_be_mapped_is_refused():
    with pytest.raises(InputError, match="Did you mean 'Reds'"):
        bayesfoot.control(KICKS, team="Rads")
    with pytest.raises(InputError, match="`paper` model"):
        bayesfoot.control(KICKS, "aleague-2024")
    with pytest.raises(InputError, match="chosen by its id"):
        bayesfoot.control(KICKS, clip=Clip(start=3))


def line_ups(*sizes):
    """A frame for each pair of sizes: the Reds in a column at x = −5, and the Blues at x = 5."""
    rows = []
    for step, (reds, blues) in enumerate(sizes):
        key = {"match": "m", "period": 1, "time": step / 10}
        rows.append(key | {"player": "ball", "x": 0, "y": 0})
        for team, x, size in (("Reds", -5, reds), ("Blues", 5, blues)):
            rows += [
                key | {"player": f"{team} {i}", "team": team, "x": x, "y": 2 * i - 10}
                for i in range(size)
            ]
    return pd.DataFrame(rows)


def as_kicks(frames):
    role = frames["team"].map({"Reds": "teammate", "Blues": "opponent"}).fillna("ball")
    role = role.mask(frames["player"] == "Reds 0", "passer")
    return frames.assign(role=role, vx=5.0 * (role == "ball"), vy=0, **{"pass": frames["time"]})


@pytest.mark.parametrize("whose", [{}, {"team": "Blues"}, {"player": "Reds 1"}])
@pytest.mark.parametrize("read", [bayesfoot.read_tracking, as_kicks])
def test_control_has_no_value_where_an_untracked_player_may_be(read, whose):
    maps = bayesfoot.control(read(line_ups((11, 11), (11, 9), (11, 0), (11, 3), (7, 6))), **whose)
    known = maps["control"].notnull()
    assert known[:2].all()
    assert not known[2:4].any()
    assert known[4].sel(x=[-12, 0, 12], y=-5, method="nearest").all()
    assert not known[4].sel(x=[-18, 18, 50], method="nearest").any()
    assert not known[4].sel(y=15, method="nearest").any()
    assert (maps["control_sd"].notnull() == known).all()
    assert list(maps["players"] + maps["opponents"]) == [22, 20, 11, 14, 13]


def test_a_small_game_is_taken_as_it_stands_if_both_sides_are_there():
    maps = bayesfoot.control(bayesfoot.read_tracking(line_ups((4, 1), (4, 0), (0, 1))))
    assert list(maps["control"].notnull().mean(["x", "y"])) == [1, 0, 0]


@pytest.mark.parametrize(
    ("start", "words"),
    [
        (0.0, "estimated 1 of the 22"),
        (0.1, "No value: 11 against 0"),
        (0.2, "Only 7 against 6"),
    ],
)
def test_a_picture_says_who_is_not_tracked(start, words):
    table = line_ups((11, 11), (11, 0), (7, 6))
    tracking = bayesfoot.read_tracking(table.assign(visible=table["player"] != "Blues 10"))
    figure = bayesfoot.plot_control(tracking, clip=Clip(start=start))
    assert any(words in text.get_text() for text in figure.axes[0].texts)


def test_table_3_leaves_out_moments_without_a_side(caplog):
    tracking = bayesfoot.read_tracking(line_ups((11, 11), (0, 11), (11, 0), (7, 6)))
    moments = pd.DataFrame({"time": [0, 0.1, 0.2, 0.3], "group": ["a", "a", "b", "b"]})
    moments = moments.assign(match="m", period=1, team="Reds")
    table = bayesfoot.goalmouth(tracking, moments=moments, radii=[10])
    assert table[["group", "moments"]].to_numpy().tolist() == [["a", 1]]
    assert "Of 4 moments, left out 3 at 10 m" in caplog.text
    with pytest.raises(InputError, match="none has enough of both sides"):
        bayesfoot.goalmouth(tracking, moments=moments[1:])


def corner_table(defenders_deep):
    rows = []
    for number, is_deep in enumerate(defenders_deep):
        key, back = {"match": "m", "pass": f"c{number}", "vx": 0, "vy": 0}, 4 + 0.1 * number
        rows += [
            key | {"role": "ball", "x": 52, "y": 33.5, "vy": -20, "period": 1, "time": 60 * number},
            key | {"role": "passer", "player": "7", "x": 52, "y": 34},
            key | {"role": "teammate", "player": "9", "x": 44, "y": 0},
            key
            | {"role": "opponent", "player": "1", "x": 52.5 - (back if is_deep else 12), "y": 2},
        ]
    return pd.DataFrame(rows)


def test_table_3_groups_corners_by_what_followed():
    deep = [True] * 7 + [False] * 5
    events = [("corner", f"c{i}", 60 * i, False) for i in range(12)]
    events += [("shot", f"s{i}", 60 * i + 3, i >= 7) for i in range(1, 12)]
    events = pd.DataFrame(events, columns=["type", "event", "time", "goal"])
    events = events.assign(match="m", period=1, team="Reds")
    events.loc[len(events)] = ["pass", "p", 30, False, "m", 1, "Blues"]
    table = bayesfoot.goalmouth(corner_table(deep), events=events, radii=[5]).set_index("group")
    assert table["moments"].to_dict() == {"shot, no goal": 6, "goal": 5, "no shot": 1}
    assert table.loc["goal", "difference_high"] < -0.3
    assert np.isnan(table.loc["no shot", "control_low"])

    # The same half disc, on a plain fine grid.
    grid = np.mgrid[47.55:52.5:0.1, -4.95:5:0.1].reshape(2, -1).T
    frame = Frames.of_kicks(bayesfoot.read_kicks(corner_table(deep)).take([0]), Whose())
    attackers = ControlModel.of().at(frame, grid[np.hypot(*(grid - [52.5, 0]).T) < 5]).mean()
    assert table.loc["no shot", "control"] == pytest.approx(1 - attackers, abs=3e-3)


def test_table_3_takes_any_moments_of_tracking(run, tracked):
    moments = {"match": "m", "period": 1, "time": [0, 0.2], "team": ["Reds", "Blues"]}
    pd.DataFrame(moments | {"group": ["a", "b"]}).to_csv("moments.csv", index=False)
    run("goalmouth", "--tracking", tracked, "--moments", "moments.csv", "--out", "t.csv")
    assert_allclose(pd.read_csv("t.csv")["control"], np.ones(10), atol=1e-3)


def test_part_of_a_name_must_fit_one_team_in_all_the_matches(tmp_path):
    table = TABLE.assign(team=TABLE["team"].mask(TABLE["team"] == "Reds", "Red " + TABLE["match"]))
    options = {"kicks": table, "season": bayesfoot.passes.Season(workers=1)}
    assert bayesfoot.write_control(tmp_path / "one.nc", team="red m1", **options) == 3
    with pytest.raises(InputError, match="'Red' could be Red m0 or Red m1"):
        bayesfoot.write_control(tmp_path / "both.nc", team="Red", **options)
