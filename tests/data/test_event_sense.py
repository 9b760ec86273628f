"""Our own event table as people really keep it. Each is set against the clean table."""

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import bayesfoot
from bayesfoot import InputError, read_events
from bayesfoot.data.events.fixtures import read_fixtures
from bayesfoot.data.events.possessions import cut_possessions
from bayesfoot.possession.counting import count_events
from bayesfoot.possession.lengths.design import counts_to_groups


def played(match="a", teams=("Reds", "Blues"), seed=0, periods=(1, 2)):
    rng, rows = np.random.default_rng(seed), []
    for period in periods:
        time, side = 0.0, period % 2
        while time < (2700 if period < 3 else 900):
            for _ in range(rng.integers(1, 9)):
                kind = "pass" if time else "kick_off"
                place = rng.uniform([-45, -30], [35, 30]).round(1)
                rows.append((period, round(time, 1), teams[side], kind, *place))
                time += rng.uniform(1.5, 5)
            if rng.random() < 0.2:
                rows.append((period, round(time, 1), teams[side], "shot", 40.0, 3.0))
            time, side = time + rng.uniform(2, 20), 1 - side
    return pd.DataFrame(rows, columns=["period", "time", "team", "type", "x", "y"]).assign(
        match=match
    )


def typed(*rows, columns="time team type", **same):
    rows = [(*row, *[None] * 9)[: len(columns.split())] for row in rows]
    return pd.DataFrame(rows, columns=columns.split()).assign(**{"match": "m", "period": 1} | same)


A, B = played(periods=(1, 2, 3, 4)), played("b", ("Greens", "Reds"), seed=1)
SIDE, HALF = np.where(A["team"] == "Reds", 1, -1), np.where(A["period"].isin([1, 4]), 1, -1)
MATCH_CLOCK = A["time"] + A["period"].map({1: 0, 2: 2700, 3: 5400, 4: 6300})


def facing(way):
    return A.assign(x=A["x"] * way, y=A["y"] * way)


ONE_READING = {
    "minutes": (A.assign(time=(A["time"] / 60).round(4)), "minutes"),
    "milliseconds": (A.assign(time=A["time"] * 1000), "milliseconds"),
    "match clock": (A.assign(time=MATCH_CLOCK), "runs on"),
    "match clock in minutes": (A.assign(time=MATCH_CLOCK / 60), "runs on"),
    "video": (A.assign(time=A["time"] + A["period"].map({1: 0, 2: 3671, 3: 6900, 4: 8e3})), "runs"),
    "ends as on the day": (facing(SIDE * HALF), "direction"),
    "fixed ends": (facing(SIDE), "direction"),
    "all leftwards": (facing(-1), "direction"),
    "pasted twice": (pd.concat([A, A]), "count once"),
    "pasted thrice and sorted": (pd.concat([A, A, A]).sort_index(), "count once"),
    "overlapping pastes": (pd.concat([A[:300], A[280:]]), "count once"),
    "capitals": (A.assign(team=A["team"].mask((A.index > 9) & (SIDE > 0), "RÉDS.")), "spelt"),
}


@pytest.fixture(scope="module")
def clean():
    return read_events(pd.concat([A, B]))


def test_nothing_is_said_of_a_clean_table(caplog):
    read_events(pd.concat([A, B]))
    assert not caplog.text


@pytest.mark.parametrize("fault", ONE_READING)
def test_what_has_one_reading_is_put_right_and_said(fault, clean, caplog):
    table, said = ONE_READING[fault]
    assert_frame_equal(read_events(pd.concat([table, B])), clean, check_exact=False, atol=1e-6)
    assert said in caplog.text


def test_two_matches_of_the_same_teams_on_one_day_are_named(caplog):
    both = pd.concat([A, A.assign(match="z", time=A["time"] + 1)]).assign(date="2024-02-03")
    assert set(read_events(both)["match"]) == {"a", "z"}
    assert "Matches a and z have the same teams and date" in caplog.text


def test_one_mirrored_half_is_turned_alone():
    """Changing ends as on the day nearly explains it, at the cost of another half."""
    early_shots = B.query("type == 'shot' and team == 'Greens' and period == 1")
    clean = B.drop(early_shots.index[3:])
    way = np.where((clean["team"] == "Reds") & (clean["period"] == 2), -1, 1)
    mirrored = clean.assign(x=clean["x"] * way, y=clean["y"] * way)
    assert_frame_equal(read_events(mirrored), read_events(clean))


REFUSED = {
    "frames": (A.assign(time=A["time"] * 25), "match a: `time` .* frames"),
    "whole minutes": (A.assign(time=A["time"] // 60), "match a: `time` .* whole minutes"),
    "minutes.seconds": (A.assign(time=A["time"] // 60 + A["time"] % 60 // 1 / 100), "minutes"),
    "no kick-off": (A.assign(time=A["time"] + 3500 * (A["period"] - 1) % 7000, type="pass"), "run"),
    "percent": (A.assign(x=A["x"] / 1.05 + 50, y=A["y"] / 0.68 + 50), "match a, `x`"),
    "120 by 80": (A.assign(x=A["x"] * 8 / 7 + 60, y=40 - A["y"] / 0.85), "match a, `x`"),
    "fractions": (A.assign(x=A["x"] / 105 + 0.5, y=A["y"] / 68 + 0.5), "match a, `x`"),
    "two matches as one": (pd.concat([A, played(seed=5)]), "match a .* starts again"),
    "one side's shots": (
        facing(SIDE * HALF).query("type != 'shot' or team == 'Reds'"),
        "direction .* match a",
    ),
    "two days": (A.assign(date=np.where(HALF > 0, "2024-01-01", "2024-03-01")), "another `date`"),
    "a stranger at home": (A.assign(home="Golds"), "`home` is Golds"),
}


@pytest.mark.parametrize("fault", REFUSED)
def test_the_rest_is_refused_by_name(fault):
    table, cause = REFUSED[fault]
    for sources in (pd.concat([B, table]), [B, table]):
        with pytest.raises(InputError, match=cause):
            read_events(sources)


@pytest.mark.parametrize(
    "clip",
    [
        A[:25],
        A.query("period == 2 and time > 2500").assign(time=lambda rows: rows["time"] + 260),
        A.query("type == 'shot'"),
        A.sort_values(["team", "type"]),
        A.iloc[np.argsort(A["x"].to_numpy() > 0, kind="stable")],
        typed(*((time, "Reds", "pass") for time in (300, 1250, 1400, 2650)), period=[1, 1, 2, 2]),
        typed((1, "Reds", "pass"), (1, "Reds", "pass"), (2, "Blues", "pass"), (2, "Blues", "pass")),
        typed(
            (0.1, "Reds", "pass", 0, 0),
            (0.2, "Blues", "shot", -30, 1),
            columns="time team type x y",
        ),
    ],
)
def test_clips_and_typed_tables_are_left_alone(clip, caplog):
    expected = clip.sort_values(["period", "time"], kind="stable", ignore_index=True)
    assert_frame_equal(read_events(clip)[list(clip)], expected, check_dtype=False)
    assert not caplog.text


def test_a_clone_is_a_match_unless_its_event_ids_are_the_same(caplog):
    clones = pd.concat([A, A.assign(match="a2")])
    assert set(read_events(clones)["match"]) == {"a", "a2"}
    assert "match a2 is another's too" in caplog.text
    assert set(read_events(clones.assign(event=clones.index))["match"]) == {"a"}


@pytest.mark.parametrize("every", [30, 45, 60])
def test_matches_simulated_to_one_timetable_are_not_copies(every):
    def simulated(seed):
        lengths = np.random.default_rng(seed).integers(1, 9, 2700 // every)
        rows = [
            (every * number + 2 * action, ("Reds", "Blues")[number % 2], "pass")
            for number, length in enumerate(lengths)
            for action in range(length)
        ]
        return pd.concat([typed(*rows, match=f"s{seed}", period=period) for period in (1, 2)])

    assert read_events(pd.concat(map(simulated, range(3))))["match"].nunique() == 3


def test_a_leg_with_the_teams_exchanged_is_another_match():
    leg = A.assign(event=A.index)
    other = leg.assign(match="z", team=leg["team"].map({"Reds": "Blues", "Blues": "Reds"}))
    assert set(read_events(pd.concat([leg, other]))["match"]) == {"a", "z"}


def test_a_stopwatch_that_goes_straight_on_needs_no_kick_off():
    clean = B.assign(type="pass")
    ahead = (clean["period"] == 2) * (clean["time"][clean["period"] == 1].max() + 200)
    longer = clean.assign(time=clean["time"] + 198 * (clean["period"] == 1))
    events = read_events(longer.assign(time=longer["time"] + ahead))
    assert events["time"].to_numpy() == pytest.approx(longer["time"].to_numpy())


def test_a_row_of_units_is_no_fixture():
    listed = pd.concat([fixtures(None, None, "(id)"), fixtures()])
    assert list(read_fixtures(listed).rows["match"]) == ["m"]


def test_other_words_for_goals_and_cards():
    events = read_events(
        typed(
            (0, "Reds", "Take-On", "Ann"),
            (1, "Reds", "Pass", "Ann"),
            (3, "Reds", "GOAL", "Bea"),
            (60, "Blues", "shot", "Cat"),
            (61, "Blues", "goal", "Cat"),
            (70, "Blues", "Yellow card", "Cat"),
            (90, "Blues", "foul", "Cat"),
            (99, "Blues", "Yellow card", "Cat"),
            columns="time team type player",
        )
    )
    assert list(events["type"]) == ["dribble", "pass", "shot", "shot", "card", "foul", "card"]
    assert list(events["time"][events["goal"]]) == [3, 60]
    assert list(events["card"].dropna()) == ["yellow", "red"]


def test_namesakes_are_told_apart_only_by_ids_that_last():
    both = pd.concat([A, B], ignore_index=True)
    lasting = both["team"].map({"Reds": 1, "Blues": 2, "Greens": 3})
    twins = both.assign(team_id=lasting.mask((both["match"] == "b") & (lasting == 1), 4))
    assert set(read_events(twins)["team"]) == {"Reds (1)", "Reds (4)", "Blues", "Greens"}
    is_first = both["team"] == both["match"].map({"a": "Reds", "b": "Greens"})
    local = both.assign(team_id=np.where(is_first, "home", "away"))
    assert set(read_events(local)["team"]) == {"Reds", "Blues", "Greens"}

    rows = (1, "Reds", "Silva", 7), (3, "Reds", "Silva", 8), (5, "Blues", "Kim", 9)
    events = read_events(typed(*rows, columns="time team player player_id", type="pass", success=1))
    assert list(events["player"]) == ["Silva (7)", "Silva (8)", "Kim"]
    assert list(events["recipient"].fillna("")) == ["Silva (8)", "", ""]


def test_a_complete_pass_goes_to_the_next_team_mate_on_the_ball():
    rows = [
        (0, "Reds", "pass", "Ann", 1),
        (1, "Blues", "aerial", "Cat", 0),
        (1, "Reds", "substitution", "Eve"),
        (2, "Reds", "pass", "Bea", 1),
        (4, "Reds", "throw_in", "Ann", 0),
        (6, "Reds", "pass", "Bea", 1, "Fay"),
        (8, "Reds", "pass", "Ann", 1),
        (9, "Blues", "pass", "Cat", 1),
        (11, "Reds", "pass", "Bea", 1),
    ]
    events = read_events(typed(*rows, columns="time team type player success recipient"))
    assert events["recipient"].dropna().to_dict() == {0: "Bea", 5: "Fay"}


def test_cards_and_substitutions_change_no_possession():
    sheet = A.assign(time=A["time"] + 1.2, type=np.resize(["card", "substitution"], len(A)))
    assert_frame_equal(bayesfoot.possessions(pd.concat([A, sheet])), bayesfoot.possessions(A))


STORY = typed(
    (1, 10, "Reds", "shot", "Ann", 1),
    (1, 50, "Blues", "pass", "Cat"),
    (1, 60, "Blues", "card", "Cat", 0, "red"),
    (1, 70, "Reds", "pass", "Ann"),
    (2, 5, "Reds", "own_goal", "Bea"),
    (2, 8, "Reds", "substitution", "Bea"),
    (2, 9, "Reds", "card", "Bea", 0, "red"),
    (2, 30, "Blues", "shot", "Dot", 1),
    (2, 90, "Reds", "pass", "Ann"),
    (5, 1, "Reds", "shot", "Ann", 1),
    columns="period time team type player goal card",
    period=[1] * 4 + [2] * 5 + [5],
)


def test_the_score_and_the_players_at_any_moment():
    events = read_events([STORY, STORY[:2].assign(match="n")])
    state = bayesfoot.score_at(events, cut_possessions(events)[::-1]).sort_index()
    assert state.to_numpy().tolist() == [
        [0, 0, 11, 11],
        [0, 1, 11, 11],
        [1, 0, 11, 10],
        [1, 1, 10, 11],
        [1, 2, 11, 10],
        [0, 0, 11, 11],
        [0, 1, 11, 11],
    ]


def test_fixtures_complete_the_sheet_and_the_counts(tmp_path):
    path = tmp_path / "fixtures.csv"
    path.write_text("Match;Date;Home\nm;03/02/2024;BLUES FC\nother;25/02/2024;Golds\n")
    sheet = bayesfoot.match_sheets(STORY, fixtures=path)
    day = pd.Timestamp("2024-02-03")
    assert sheet.to_numpy().tolist() == [["m", day, "Blues", "Reds", 2, 1, 1, 1, True]]
    assert not bayesfoot.match_sheets(STORY)["home_known"].any()
    counts = count_events(read_events(STORY, fixtures=path))
    assert counts.sides[["team", "date", "home", "goals"]].to_numpy().tolist() == [
        ["Blues", day, True, 2],
        ["Reds", day, False, 1],
    ]
    counts_to_groups(counts)[1].to_netcdf(tmp_path / "sides.nc")
    always = ["match", "team", "opponent", "seconds"]
    assert list(count_events(read_events(B)).sides) == always
    assert list(count_events(read_events(A)).sides) == [*always, "in_extra_time"]


def fixtures(date="2024-02-03", home="Reds", match="m"):
    return pd.DataFrame({"match": [match], "date": [date], "home": [home]})


@pytest.mark.parametrize(
    "date",
    [
        *("2024-02-03T20:00:00Z", "2024/2/3", "20240203", "3.2.2024", "03.02.24", "45325"),
        *("Sat 3rd February 2024", "Feb 3, 2024 8:00 PM", "3-Feb-24", pd.Timestamp("2024-02-03")),
    ],
)
def test_dates_as_people_type_them(date):
    for events in (
        read_events(STORY, fixtures=fixtures(date)),
        read_events(STORY.assign(date=date)),
    ):
        assert set(events["date"]) == {pd.Timestamp("2024-02-03")}


@pytest.mark.parametrize(
    ("listed", "cause"),
    [
        (fixtures("03/02/2024"), "could be 2024-02-03 or 2024-03-02"),
        (fixtures("31/02/2024"), "isn't a date"),
        (pd.concat([fixtures("13/02/2024"), fixtures("02/14/2024", match="n")]), "month first"),
        (fixtures(home="Golds"), "`home` is Golds, but match m is between Reds and Blues"),
        (fixtures(match="n"), "none of its matches"),
        (pd.concat([fixtures(), fixtures(home="Blues")]), "listed twice"),
    ],
)
def test_bad_fixtures(listed, cause):
    with pytest.raises(InputError, match=cause):
        read_events(STORY, fixtures=listed)


def test_home_may_be_a_flag():
    assert set(read_events(A.assign(home=A["team"] == "Blues"))["home"]) == {"Blues"}


def test_results_and_side_tables_in_a_folder_are_passed_over(tmp_path, caplog):
    A.to_csv(tmp_path / "events.csv", index=False)
    per_pass = A.assign(player="Ann", **{"pass": 1}, p=0.5, p_low=0.4, p_high=0.6)
    others = [bayesfoot.possessions(A), bayesfoot.match_sheets(A), fixtures(), per_pass]
    for number, table in enumerate([*others, per_pass.drop(columns="type")]):
        table.to_csv(tmp_path / f"other-{number}.csv", index=False)
    assert_frame_equal(read_events(tmp_path), read_events(A))
    assert "WARNING" not in caplog.text
    with pytest.raises(InputError, match="no frames of tracking"):
        bayesfoot.list_tracking(tmp_path)
