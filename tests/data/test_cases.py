"""Small awkward inputs, most in the shape of a public bug report, and the right result for each."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import bayesfoot
from bayesfoot.data.events.columns import AIMED_PASSES


@pytest.fixture
def cases(shared_data):
    return shared_data.parent / "cases"


@pytest.fixture
def possessions(run, cases):
    """The command's result for a case, and the table that it wrote, if it did."""

    def command(case):
        result = run("possessions", cases / case, "--out", "possessions.csv")
        return result, pd.read_csv("possessions.csv") if result.status == 0 else None

    return command


def table_of(outcome):
    result, table = outcome
    assert result.status == 0, result.err
    return table


def refused(result, *words):
    return result.status == 2 and any(word in result.err.lower() for word in words)


@pytest.mark.parametrize(
    "case",
    [
        "opta-order",
        "sb-id-at-200000-bytes",
        "sb-null-shirt",
        "sb-unknown-formation",
        "sb-empty-fixture-list",
        "sportec-old-kickoff",
        "gzipped-table",
        "flat-statsbombpy",
    ],
)
def test_there_are_two_possessions(possessions, case):
    assert len(table_of(possessions(case))) == 2


@pytest.mark.parametrize(
    ("case", "provider"),
    [("flat-metrica", "metrica"), ("flat-whoscored", "whoscored"), ("sb-keyed-by-id", "statsbomb")],
)
def test_a_file_is_read_or_told_for_what_it_is(possessions, cases, case, provider):
    result, table = possessions(case)
    if table is None:
        assert result.status == 2
        assert provider in result.err.replace(str(cases / case), "").lower()
    else:
        assert len(table) == 2


def test_a_period_that_the_match_sheet_lacks_is_kept(possessions):
    table = table_of(possessions("opta-f7-lacks-period"))
    assert (len(table), set(table["period"])) == (4, {1, 2})


def test_a_shot_needs_no_outcome(possessions):
    table = table_of(possessions("sb-shot-without-outcome"))
    assert (len(table), table["outcome"].iloc[-1]) == (3, "shot")


def test_every_file_in_a_folder_is_read_or_named(run, cases):
    result = run("possessions", cases / "folder-drops-matches", "--out", "possessions.csv")
    header = pd.read_csv(cases / "folder-drops-matches" / "b.csv").columns
    (lacking, *_) = {"match", "period", "time", "team", "type"} - set(header)
    assert "b.csv" in result.err
    assert f"`{lacking}`" in result.err
    assert set(pd.read_csv("possessions.csv")["match"]) == {"a", "c", "d"}


def test_a_take_on_in_kloppys_words_is_an_action(possessions):
    assert table_of(possessions("flat-kloppy-renamed")).query("team == 'Reds'")["length"].sum() == 3


@pytest.mark.parametrize(
    ("name", "refusal"),
    [
        ("clock-runs-on", ["clock", "second"]),
        ("minutes", ["in minutes"]),
        ("milliseconds", ["in milliseconds"]),
        ("pasted-twice", []),
        ("goal-as-type", []),
        ("ends-as-on-the-day", ["direction", "attack"]),
    ],
)
def test_a_table_reads_as_the_clean_one(possessions, name, refusal):
    clean = table_of(possessions("event-tables/clean.csv"))
    assert (len(clean), (clean["outcome"] == "shot").sum()) == (88, 28)
    result, table = possessions(f"event-tables/{name}.csv")
    if not refused(result, *refusal):
        pd.testing.assert_frame_equal(
            table_of((result, table)), clean, atol=0.05, check_dtype=False
        )


def test_one_match_in_percent_is_converted_or_named(possessions):
    clean = table_of(possessions("event-tables/clean.csv"))
    result, table = possessions("event-tables/one-match-in-percent.csv")
    if not refused(result, "match a"):
        pd.testing.assert_frame_equal(table_of((result, table)), clean, atol=0.2, check_dtype=False)


def test_a_team_spelt_two_ways_is_one(possessions):
    assert table_of(possessions("event-tables/team-two-ways.csv"))["team"].nunique() == 3


def test_passes_after_a_jump_of_the_clock_are_on_their_own_kicks(run, cases):
    folder = cases / "clock-jump-60s"
    files = ("--tracking", folder / "tracking.parquet", "--events", folder / "events.csv")
    assert run("passes", "extract", *files, "--out", "kicks.csv").status == 0
    balls = pd.read_csv("kicks.csv").query("role == 'ball'")
    true = pd.read_csv(folder / "true-times.csv", index_col="event")["time"]
    np.testing.assert_allclose(balls["time"], true[balls["pass"]], atol=0.2)
    assert len(balls) >= len(true) - 3


def test_control_has_no_value_without_both_sides(run, cases):
    tracking = cases / "control-opponents-missing" / "tracking.csv"
    assert run("control", "--tracking", tracking, "--team", "Reds", "--out", "c.nc").status == 0
    assert list(xr.load_dataset("c.nc")["control"].notnull().mean(["x", "y"])) == [1, 0, 0, 1]


def test_unnamed_players_are_followed_whatever_the_order_of_rows(cases):
    tracking = bayesfoot.read_tracking(cases / "unnamed-row-order" / "tracking.csv")
    blues = (tracking.players["team"] == "Blues").to_numpy()
    np.testing.assert_allclose(tracking.velocities([5])[0, blues], [[5, 0], [5, 0]], atol=0.01)


def test_two_unassigned_players_are_two(cases):
    tracking = bayesfoot.read_tracking(cases / "tracab-two-unassigned")
    assert np.isfinite(tracking.xy[0, :, 0]).sum() == 5


def test_a_wing_back_does_not_stop_a_map(run, cases):
    result = run("control", "--tracking", cases / "ss-wing-back", "--out", "c.nc")
    assert result.status == 0, result.err
    assert xr.load_dataset("c.nc")["control"].notnull().any()


def test_names_in_windows_1252_are_as_typed(run, cases):
    path = cases / "encodings" / "windows-1252.csv"
    result = run("passes", "predict", path, "--out", "chances.csv")
    assert result.status == 0, result.err
    typed = pd.read_csv(path, encoding="cp1252", sep=None, engine="python").query("role != 'ball'")
    assert not "".join(typed["player"]).isascii()
    assert set(bayesfoot.read_kicks(path).players["player"]) == set(typed["player"])


def test_a_typographic_minus_is_a_minus(cases):
    tracking = bayesfoot.read_tracking(cases / "encodings" / "utf-8-minus-signs.csv")
    np.testing.assert_allclose(tracking.ball[0], [-4.7, 1.7, 0.1], atol=1e-4)
    assert (tracking.xy[0, :, 0] < 0).sum() == 3


def test_an_opponent_on_the_line_blocks_a_typed_pass(run, cases):
    assert run("passes", "predict", cases / "scenes/blocked-lane.csv", "--out", "p.csv").status == 0
    whole = pd.read_csv("p.csv").iloc[0]
    assert whole["p"] < 0.2
    assert (whole["receiver"], whole["offside"]) == ("holding midfielder", False)


def test_a_runner_who_is_offside_is_marked(cases):
    path = cases / "scenes/offside-runner.csv"
    assert bayesfoot.passes.predict(path)["offside"].all()
    assert list(bayesfoot.passes.predict(path, by="player").query("offside")["player"]) == ["9"]
    labels = bayesfoot.passes.plot_pass(path).axes[1].get_yticklabels()
    assert labels[0].get_text() == "9 (offside)"


def test_flattened_and_unwrapped_feeds(cases):
    events = bayesfoot.read_events(cases / "statsbombr-places-lost")
    assert (len(events), events["x"].count()) == (76, 76)
    assert bayesfoot.possessions(events)["lost_x"].count() == 7

    events = bayesfoot.read_events(cases / "ma3-flat-csv")
    kinds = events["type"]
    assert (kinds.isin(AIMED_PASSES).sum(), (kinds == "shot").sum()) == (134, 2)
    assert events["goal"].sum() == 1

    table = bayesfoot.possessions(cases / "ma3-livedata-only")
    assert (len(table), (table["outcome"] == "shot").sum()) == (35, 2)


def test_frames_from_a_table_and_from_the_other_end(run, cases):
    result = run(
        "passes", "extract", "--events", cases / "statsbombpy-frames-csv", "--out", "k.csv"
    )
    assert "kept 28 of 37 passes" in result.err

    balls = bayesfoot.passes.extract(events=cases / "sb360-mirrored-frames").query("role == 'ball'")
    logged = bayesfoot.read_events(cases / "sb360-mirrored-frames").set_index("event")
    apart = logged.loc[balls["pass"], ["x", "y"]].to_numpy() - balls[["x", "y"]].to_numpy()
    assert np.hypot(*apart.T).max() < 11


@pytest.mark.parametrize("case", ["opta-rescinded-red", "statsbomb-player-off"])
def test_a_side_is_short_once_a_player_has_left(cases, case):
    table = bayesfoot.possessions(cases / case)
    assert list(table["extra_players"].abs()) == list(table["time"] > 100)


def test_a_red_card_counts_under_another_spelling(cases):
    typo, exact = (
        cases / "red-card-name-spelling" / f"red-{name}.csv" for name in ("typo", "exact")
    )
    pd.testing.assert_frame_equal(bayesfoot.possessions(typo), bayesfoot.possessions(exact))


def test_providers_specifications(cases):
    sheet = bayesfoot.match_sheets(cases / "opta-live-goal")
    assert sheet[["home_goals", "away_goals"]].to_numpy().tolist() == [[1, 0]]
    shots = bayesfoot.read_events(cases / "statsbomb-saved-off-target").query("type == 'shot'")
    assert list(shots["success"]) == [False]
    kicks = bayesfoot.read_events(cases / "opta-long-goal-kick").query("type == 'goal_kick'")
    assert list(kicks["kind"]) == ["high"]
    players = bayesfoot.read_tracking(cases / "skillcorner-keeper-group").players
    keepers = players.query("position == 'goalkeeper' and id.str.startswith('unnamed')")
    assert (len(players), len(keepers)) == (5, 2)


def test_a_table_in_yards_and_a_goalless_one(possessions):
    assert refused(possessions("event-table-in-yards")[0], "yards")
    assert (table_of(possessions("goalless-score-unknown"))["lead"] == 0).all()
