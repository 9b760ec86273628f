from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
import pytest
from made_up_match import PLAYERS, play

from bayesfoot.data.kicks.extraction import extract_kicks
from bayesfoot.data.kicks.reading import read_kicks, with_outcomes
from bayesfoot.data.tracking.reading import read_tracking
from bayesfoot.errors import InputError
from bayesfoot.passing.fitting import PassAnalysis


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


@pytest.fixture(scope="module")
def long_half():
    table, truth = play(passes=120, seed=5)
    late = np.random.default_rng(1).uniform(-0.8, 0.8, len(truth))
    return table, read_tracking(table), truth.assign(true=truth["time"], time=truth["time"] + late)


def found_and_wrong(tracking, events):
    kept = extract_kicks(tracking, events).account.kept
    error = np.abs(kept["time"].to_numpy() - events.set_index("event")["true"][kept["pass"]])
    return (error < 0.1).sum(), (~(error < 0.1)).sum()


@pytest.mark.parametrize(
    ("jumps", "least"),
    [
        *[({60: size}, 116) for size in (4, 9, 46, 75, 3000, -4, -9)],
        ({60: -50}, 108),
        ({30: 70, 60: -25, 90: 400}, 106),
        ({2: 90}, 114),
        ({3: -90}, 114),
        ({118: 12}, 114),
        ({116: -100}, 112),
    ],
    ids=str,
)
def test_after_a_jump_of_the_clock_no_pass_is_put_on_another_kick(long_half, jumps, least):
    _, tracking, events = long_half
    shift = sum(size * (events.index >= first) for first, size in jumps.items())
    found, wrong = found_and_wrong(tracking, events.assign(time=events["time"] + shift))
    assert wrong == 0
    assert found >= least


@pytest.mark.parametrize("closed_up", [False, True])
@pytest.mark.parametrize("lost", ["tracking", "events"])
def test_a_lost_stretch_costs_only_its_own_passes(long_half, lost, closed_up):
    table, tracking, events = long_half
    outside = ~events["true"].between(150, 230)
    if lost == "events":
        events = events.assign(time=events["time"] - 80 * closed_up * (events["true"] > 230))
        events = events[outside]
    else:
        table = table[~table["time"].between(150, 230, inclusive="left")]
        moved = table["time"] - 80 * closed_up * (table["time"] >= 230)
        tracking = read_tracking(table.assign(time=moved.round(2)))
        true = events["true"] - 80 * closed_up * (events["true"] > 230)
        events = events.assign(true=true.where(outside))
    found, wrong = found_and_wrong(tracking, events)
    assert wrong == 0
    assert found >= outside.sum() - 5


def test_a_selection_of_the_events_is_enough(long_half):
    _, tracking, events = long_half
    assert found_and_wrong(tracking, events[::4]) == (30, 0)


def test_a_stretch_of_another_match_is_left_out_with_its_reason(long_half):
    _, tracking, events = long_half
    other = play(passes=120, seed=6)[1].query("160 < time < 280")
    mixed = pd.concat(
        [events.query("time < 155 or time > 285"), other.assign(event="x" + other.event)]
    )
    passes = extract_kicks(tracking, mixed).account.passes
    assert passes["reason"][passes["pass"].str.startswith("x")].str.contains("clocks").all()
    assert passes["reason"].isna().sum() >= len(mixed) - len(other) - 5


def test_estimated_and_missing_players_are_told_apart():
    table, truth = play()
    unused = [name for name in PLAYERS if name not in {*truth["player"], *truth["to"]}]
    gone, guessed = unused[:2], unused[2:5]
    table = table[~(table["player"].isin(gone) & (table["time"] > truth["time"][29] + 0.5))]
    extraction = extract_kicks(
        read_tracking(table.assign(visible=~table["player"].isin(guessed))), truth
    )
    players = read_kicks(extraction.kicks).players
    assert list(players["visible"]) == list(~players["player"].isin(guessed))
    counts = extraction.account.kept[["players", "seen", "missing"]].to_numpy().tolist()
    assert counts == [[22, 19, 0]] * 30 + [[20, 17, 2]] * 10
    text = "\n".join(extraction.account.lines())
    assert "21.5 players on average: 18.5 seen" in text
    assert "missing from 10 of the 40 kept (2 on average)" in text


@pytest.mark.parametrize(("booked", "missing"), [("playing", 0), ("reserve", 1), ("replaced", 1)])
def test_a_player_who_was_sent_off_is_not_missing(booked, missing):
    table, truth = play()
    idle = next(name for name in PLAYERS if name not in {*truth["player"], *truth["to"]})
    booked, when = booked.replace("playing", idle), truth["time"][19] + 0.5
    tracking = read_tracking(table[(table["player"] != idle) | (table["time"] < when)])
    sheet = [
        {"type": "tackle", "player": idle, "time": 5},
        {"type": "tackle", "player": "replaced", "time": 5},
        {"type": "substitution", "player": "replaced", "time": 6},
        {"type": "card", "card": "red", "player": booked, "time": when},
    ]
    sheet = pd.DataFrame(sheet).assign(match="m1", period=1, team=idle.split()[0])
    account = extract_kicks(tracking, pd.concat([truth, sheet])).account
    assert list(account.kept["missing"]) == [0] * 20 + [missing] * 20


def test_cards_and_substitutions_change_nothing(match):
    tracking, truth = match
    truth = truth.drop(columns="event")
    bench = truth.assign(player="reserve", time=truth["time"] + 0.1)
    sheet = [bench.assign(type="card", card="yellow"), bench.assign(type="substitution")]
    plain, full = (extract_kicks(tracking, e) for e in (truth, pd.concat([truth, *sheet])))
    pd.testing.assert_frame_equal(plain.kicks, full.kicks)
    assert plain.account.lines() == full.account.lines()


def test_ids_and_visibility_do_not_make_a_fit_of_other_data(match):
    table = extract_kicks(*match).kicks
    without = read_kicks(table.drop(columns=["player_id", "visible"]))
    hashes = [PassAnalysis.of(kicks).data_hash for kicks in (without, table, table[23:])]
    assert hashes[0] == hashes[1] != hashes[2]


def test_a_player_has_the_events_id_or_else_the_trackings(match):
    tracking, truth = match
    players = read_kicks(extract_kicks(tracking, truth).kicks).players
    assert list(players["player_id"]) == list(players["player"])
    own_ids = truth.assign(player_id="id " + truth["player"])
    players = read_kicks(extract_kicks(tracking, own_ids).kicks).players
    expected = ("id " + players["player"]).where(players["player"].isin(truth["player"]))
    assert list(players["player_id"].fillna("")) == list(expected.fillna(""))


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
        (lambda e: e.assign(player="p" + e.player), "players differ.*by shirt number"),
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


@cache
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
    assert (error.abs().round(3) <= 0.2).sum() >= 47
    expected = extract_kicks(tracking, events).kicks
    pd.testing.assert_frame_equal(extraction.kicks, expected, atol=1e-3)


def test_real_outcomes_agree_with_the_provider_without_being_told(shared_data):
    tracking, events = real(shared_data / "dfl-20min")
    extraction = extract_kicks(tracking, events.drop(columns="success"))
    kicks = with_outcomes(read_kicks(extraction.kicks))
    assert kicks.unusable.empty
    assert len(kicks) == 274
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
