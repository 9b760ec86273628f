from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from made_up_match import PLAYERS, play

from bayesfoot.data.kicks.extraction import extract_kicks
from bayesfoot.data.kicks.reading import read_kicks, with_outcomes
from bayesfoot.data.tracking.reading import read_tracking
from bayesfoot.errors import InputError


@pytest.fixture(scope="module")
def match():
    halves = [play(seed=period, period=period, last_goes_out=True) for period in (1, 2)]
    table, truth = (pd.concat(parts, ignore_index=True) for parts in zip(*halves, strict=True))
    return read_tracking(table), truth


def logged(truth):
    """Each half's clock is minutes out and drifts, and each event is early or late."""
    error = np.random.default_rng(0).uniform(-1, 1, len(truth))
    return truth.assign(time=truth["time"] * 1.01 + truth["period"].map({1: 200, 2: 2700}) + error)


def balls(extraction):
    return extraction.kicks[extraction.kicks["role"] == "ball"].reset_index(drop=True)


def frame_of(tracking, event):
    return np.flatnonzero((tracking.period == event.period) & (tracking.time > event.time - 0.01))[
        0
    ]


def test_every_pass_is_found_with_its_launch_and_receiver(match):
    tracking, truth = match
    extraction = extract_kicks(tracking, logged(truth))
    kicks = with_outcomes(read_kicks(extraction.kicks))
    passes, stays_in = kicks.passes, truth["to"].notna()
    assert list(passes["pass"]) == list(truth["event"])
    assert list(passes["passer"]) == list(truth["player"])
    assert list(kicks.players["player"][kicks.players["received"]]) == list(truth["to"].dropna())
    turn = np.where((truth["team"] == "red") == (truth["period"] == 1), 1, -1)
    np.testing.assert_allclose(passes["time"], truth["time"], atol=1e-3)
    np.testing.assert_allclose(passes[["vx", "vy"]], truth[["vx", "vy"]] * turn[:, None], atol=1e-3)
    np.testing.assert_allclose(passes["duration"][stays_in], truth["duration"][stays_in], atol=1e-3)
    kept_it = truth["to"].str.split().str[0] == truth["team"]
    outcomes = np.select([~stays_in, kept_it], ["out", "complete"], "intercepted")
    assert list(passes["outcome"]) == list(outcomes)
    assert (passes[["vz", "frame_age", "curvature"]] == 0).all(axis=None)
    depth = kicks.players.groupby(["role", "kick"])["x"].mean()
    assert (depth["teammate"] < depth["opponent"]).all()
    assert list(extraction.account.clocks["offset"]) == pytest.approx([-200, -2700], abs=2.5)


def test_a_lofted_and_bent_pass(match):
    tracking, truth = match
    event, ball = truth.iloc[5], tracking.ball.copy()
    t = np.arange(0, event.duration, 0.04)
    flight = frame_of(tracking, event) + np.arange(len(t))
    ball[flight, 2] += 4.9 * t * (event.duration - t)
    sideways = np.array([-event.vy, event.vx]) / 8
    ball[flight, :2] += sideways * np.minimum(t, event.duration - t)[:, None]
    found = balls(extract_kicks(replace(tracking, ball=ball), truth)).iloc[5]
    assert found["vz"] == pytest.approx(4.9 * event.duration, abs=0.01)
    assert found["curvature"] == pytest.approx(np.hypot(1, 1 / 8) - 1, abs=1e-3)


def test_a_cut_in_the_video_is_followed(match):
    tracking, truth = match
    cut = truth.assign(time=truth["time"] + 20 * (truth["time"] > 80))
    np.testing.assert_allclose(balls(extract_kicks(tracking, cut))["time"], truth["time"])


def test_offside_comes_from_the_events(match):
    tracking, truth = match
    flag = truth.iloc[[5]].assign(type="offside", event="flag", time=truth["time"][5] + 1)
    kicks = with_outcomes(read_kicks(extract_kicks(tracking, pd.concat([truth, flag])).kicks))
    assert list(kicks.passes.query("outcome == 'offside'")["pass"]) == ["1-5"]


def test_the_account_gives_a_reason_for_each_pass_left_out(match):
    tracking, truth = match
    ball, in_play = tracking.ball.copy(), tracking.in_play.copy()
    ball[frame_of(tracking, truth.iloc[3]) + 6] = np.nan
    whistle = frame_of(tracking, truth.iloc[10]) + 15
    in_play[whistle : whistle + 20] = False
    events = truth.assign(player=truth["player"].mask(truth.index == 20, "red 99"))
    extra = [truth[:1].assign(event="late", time=900), truth[:1].assign(event="extra", period=3)]
    spoilt = replace(tracking, ball=ball, in_play=in_play)
    extraction = extract_kicks(spoilt, pd.concat([events, *extra]))
    account = extraction.account
    assert account.passes.set_index("pass")["reason"].dropna().to_dict() == {
        "1-3": "the ball isn't tracked just after the kick",
        "1-10": "play stopped before anybody controlled the ball",
        "1-20": "the passer isn't among the tracked players",
        "late": "it is outside the tracked time",
        "extra": "its period isn't tracked",
    }
    assert list(account.kept["pass"]) == list(balls(extraction)["pass"])
    assert account.lines()[0] == "Match m1: kept 77 of 82 passes."
    assert account.notes == ("Not found in the tracking: red 99.",)


def test_a_half_from_another_match_is_left_out(match):
    tracking, truth = match
    events = pd.concat([truth[truth["period"] == 1], play(seed=9, period=2)[1]])
    account = extract_kicks(tracking, events).account
    assert account.left_out.to_dict() == {"its period couldn't be synchronised": 40}


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda e: play(seed=9)[1], "don't fit the tracking.*another match"),
        (lambda e: e.assign(player="p" + e.player), "players differ.*--by-shirt"),
        (lambda e: e.drop(columns="player"), "name no players"),
        (lambda e: e.assign(period=4), "no kick in the periods"),
        (lambda e: e.assign(type="tackle"), "no passes"),
        (lambda e: e.assign(event="1"), "two passes have"),
        (lambda e: e.assign(match=e.period), "2 matches, and none of that name"),
    ],
)
def test_events_that_do_not_belong_are_refused(match, spoil, cause):
    with pytest.raises(InputError, match=f"match m1: .*{cause}"):
        extract_kicks(match[0], spoil(match[1]))


def test_time_in_milliseconds_is_refused(match):
    with pytest.raises(InputError, match="`time` is in seconds"):
        extract_kicks(replace(match[0], time=match[0].time * 1000), match[1])


@pytest.mark.parametrize("teams", [{"red": "A", "blue": "B"}, {"red": "B", "blue": "A"}])
def test_players_are_paired_by_shirt_and_teams_by_the_play(match, teams):
    tracking, truth = match
    numbers = [int(name.split()[1]) for name in PLAYERS]
    events = truth.assign(
        match="other id",
        team=truth["team"].map(teams),
        player=truth["player"].str.upper(),
        shirt=truth["player"].str.split().str[1].astype(int),
    )
    with pytest.raises(InputError, match="no shirt numbers for the tracking"):
        extract_kicks(tracking, events, by_shirt=True)
    numbered = replace(tracking, players=tracking.players.assign(shirt=numbers))
    automatic = extract_kicks(numbered, events, by_shirt=True)
    by_table = extract_kicks(
        tracking, events, shirts=pd.DataFrame({"player": PLAYERS, "shirt": numbers})
    )
    pd.testing.assert_frame_equal(automatic.kicks, by_table.kicks)
    passes = read_kicks(automatic.kicks).passes
    assert list(passes["passer"]) == list(events["player"])
    assert list(passes["team"]) == list(events["team"])
    np.testing.assert_allclose(passes["time"], truth["time"])


def real(folder):
    return read_tracking(folder / "tracking.parquet"), pd.read_csv(folder / "events.csv")


@pytest.mark.parametrize(("shift", "turn"), [(0, 1), (40, 1), (-40, 1), (0, -1)])
def test_real_passes_are_found_at_their_true_times(shared_data, shift, turn):
    tracking, events = real(shared_data / "dfl-4min")
    turned = replace(tracking, xy=tracking.xy * turn, ball=tracking.ball * [turn, turn, 1])
    extraction = extract_kicks(turned, events.assign(time=events["time"] + shift))
    true_time = pd.read_csv(shared_data / "dfl-4min" / "true-times.csv", index_col="event")["time"]
    passes = extraction.account.kept
    passes = passes[passes["pass"].astype(int).isin(events.query("type == 'pass'")["event"])]
    error = passes["time"] - true_time[passes["pass"].astype(int)].to_numpy()
    assert (events["type"] == "pass").sum() == 50
    assert (error.abs().round(3) <= 0.2).sum() >= 45
    expected = extract_kicks(tracking, events).kicks
    pd.testing.assert_frame_equal(extraction.kicks, expected, atol=1e-3)


def test_real_outcomes_agree_with_the_provider_without_being_told(shared_data):
    tracking, events = real(shared_data / "dfl-20min")
    extraction = extract_kicks(tracking, events.drop(columns="success"))
    kicks = with_outcomes(read_kicks(extraction.kicks))
    assert kicks.unusable.empty
    passers = kicks.players[kicks.players["role"] == "passer"]
    apart = np.hypot(*(passers[["x", "y"]].to_numpy() - kicks.passes[["x", "y"]].to_numpy()).T)
    assert (apart <= 1.5).sum() >= 0.95 * len(extraction.account.passes)
    success = events.set_index("event")["success"][kicks.passes["pass"].astype(int)].to_numpy()
    assert ((kicks.passes["outcome"] == "complete") == success).mean() >= 0.93


def test_the_same_players_in_other_minutes_are_refused(shared_data):
    tracking, _ = real(shared_data / "dfl-4min")
    events = pd.read_csv(shared_data / "dfl-20min" / "events.csv")
    with pytest.raises(InputError, match="another match"):
        extract_kicks(tracking, events[events["time"] > 660])
