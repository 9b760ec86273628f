import zipfile

import numpy as np
import pandas as pd
import pytest
from real_seasons import wyscout_events
from scipy.special import expit

import bayesfoot
from bayesfoot.data.actions import enriched_actions
from bayesfoot.data.events.columns import as_event_table
from bayesfoot.matchday.scouting.habits import Habits
from bayesfoot.matchday.scouting.measures import trials
from bayesfoot.matchday.scouting.players import Network
from bayesfoot.matchday.scouting.report import _fit_for

AWKWARD = '<img src="x" onerror="alert(1)"> $a$ & Co'
TEAMS = ["Reds", AWKWARD, "Blues", "Greens", "Whites", "Golds"]
POSITIONS = ["goalkeeper", "defender", "defender", "midfielder", "midfielder", "forward"]


@pytest.fixture(scope="module")
def league():
    """Simulated. All sides are alike, but the Reds take goal kicks short from February on, and
    their number 3 makes the failed pass far more often than their share."""
    rng, rows = np.random.default_rng(0), []
    fixtures = [(a, b) for a in TEAMS for b in TEAMS if a != b] * 2
    for number, fixture in enumerate(rng.permutation(fixtures)):
        date, time = pd.Timestamp("2024-01-01") + pd.Timedelta(days=number), 0
        for turn in range(60):
            team = fixture[turn % 2]
            side = {"match": f"m{number}", "date": date, "home": fixture[0], "team": team}
            plays = []
            if turn % 5 == 0:
                is_long = rng.random() < (0.1 if team == "Reds" and date.month > 1 else 0.8)
                plays.append(("goal_kick", 0, -47, 10 if is_long else -35, True))
            for is_complete in [True] * rng.integers(1, 6) + [False]:
                who = rng.integers(1, 6)
                who = 3 if team == "Reds" and not is_complete and rng.random() < 0.4 else who
                plays.append(("pass", who, *rng.uniform(-40, 40, 2), is_complete))
            if rng.random() < 0.15:
                plays[-1] = ("shot", 5, 40, np.nan, True)
            for kind, who, x, end_x, success in plays:
                time += 4
                mate = f"{team} {1 + (who + rng.integers(4)) % 5}" if success else None
                rows.append(
                    side
                    | {"period": 1, "time": time, "type": kind, "success": success, "x": x}
                    | {"y": rng.uniform(-30, 30), "end_x": end_x, "end_y": rng.uniform(-30, 30)}
                    | {"player": f"{team} {who}", "position": POSITIONS[who], "recipient": mate}
                    | {"goal": kind == "shot" and rng.random() < 0.2}
                )
    return pd.DataFrame(rows)


def test_what_was_planted_is_found(league):
    report = bayesfoot.scout("reds", league, since="2024-02-01")
    assert list(report.traits["trait"]) == ["They take more goal kicks short"]
    kicks = report.shares.loc["long_goal_kicks"]
    assert kicks["share_low"] < 0.15
    assert kicks["share_high"] < 0.35
    others = league[(league["type"] == "goal_kick") & (league["team"] != "Reds")]
    assert kicks["league"] == pytest.approx((others["end_x"] > 0).mean(), abs=0.025)
    assert list(report.players["player"]) == ["Reds 3"]
    assert report.has_league

    clips = report.moments.merge(league, on=["match", "time"], suffixes=("", "_logged"))
    short = clips[clips["claim"] == "long_goal_kicks"]
    assert list(short["match"]) == list(report.matches["match"].head(3))
    assert (short[["team", "type", "end_x"]] == ["Reds", "goal_kick", -35]).all(axis=None)
    lost = clips[clips["claim"] == "lost by Reds 3"]
    assert list(lost["player_logged"]) == ["Reds 3"] * 3
    assert not lost["success"].any()
    assert set(report.moments["claim"]) & set(report.shares.index) == {"long_goal_kicks"}

    theirs = league[league["match"].isin(report.matches["match"]) & (league["type"] == "shot")]
    own = theirs[theirs["team"] == "Reds"]
    counts = report.shooters[["player", "shots", "goals"]].to_numpy().tolist()
    assert counts == [["Reds 5", len(own), own["goal"].sum()]]
    assert report.shares.loc["conceded_shots", "seen"] == len(theirs) - len(own)
    conceded = clips[clips["claim"] == "goals conceded"]
    assert list(conceded["goal"] & (conceded["team"] != "Reds")) == [True] * 3


def test_until_knows_nothing_of_any_teams_later_matches(league):
    early, longer = (league[league["date"] <= day] for day in ("2024-01-15", "2024-01-25"))
    cut, whole = bayesfoot.scout("Reds", early), bayesfoot.scout("Reds", longer, until="2024-01-15")
    pd.testing.assert_frame_equal(cut.shares, whole.shares)
    pd.testing.assert_frame_equal(cut.moments, whole.moments)


def test_an_ordinary_side_is_told_so_and_names_stay_text(league, run, browse):
    league.to_csv("league.csv", index=False)
    done = run("scout", AWKWARD, "--events", "league.csv", "--last", 7, "--out", "page.html")
    assert done.status == 0
    text = browse("page.html")
    assert AWKWARD in text
    assert "From 7 matches" in text
    assert "Nothing in these matches surely sets them apart from the league" in text
    theirs = league.loc[league["team"] == AWKWARD, "date"].drop_duplicates()
    assert pd.to_datetime(pd.read_csv("page-moments.csv")["date"]).isin(theirs.nlargest(7)).all()


def round_robin(rng, log_odds):
    """Simulated sides of 20 teams, whose `log_odds` is a function of team, opponent and week."""
    pairs = np.vstack([rng.permutation(20).reshape(10, 2) for _ in range(19)])
    week = np.tile(np.arange(len(pairs)) // 10, 2)
    team, opponent = np.vstack([pairs, pairs[:, ::-1]]).T
    today = log_odds(team, opponent, week) + rng.normal(0, 0.2, len(week))
    date = pd.Timestamp("2024-08-01") + pd.to_timedelta(7 * week, "D")
    sides = pd.DataFrame({"team": team, "opponent": opponent, "date": date})
    return sides.assign(seen=rng.binomial(200, expit(today)), of=200)


def test_intervals_cover_the_coming_habit_of_teams_that_drift():
    rng, covered, weeks = np.random.default_rng(0), [], np.arange(39)
    for _ in range(20):
        lasting, met = rng.normal(0, [[0.4], [0.2]], (2, 20))
        alike = 0.2**2 * np.exp(-abs(weeks - weeks[:, None]) / 20)
        habit = lasting[:, None] + rng.normal(size=(20, 39)) @ np.linalg.cholesky(alike).T
        sides = round_robin(rng, lambda t, o, w, habit=habit, met=met: habit[t, w] + met[o])
        low, high = Habits.of(sides, rng).draws.quantile([0.05, 0.95]).to_numpy()
        coming = expit(habit[:, 19:, None] + met + rng.normal(0, 0.2, (20, 20))).mean(axis=(1, 2))
        covered += list((low < coming) & (coming < high))
    assert np.mean(covered) == pytest.approx(0.9, abs=0.04)


def test_a_count_is_corrected_for_the_opponents_met_and_for_a_change_of_habit():
    rng = np.random.default_rng(1)
    # Teams 10 to 19 make everyone do it more, and team 1 takes it up after week 12.
    sides = round_robin(rng, lambda t, o, w: (o >= 10) - 0.5 + 1.0 * (t == 1) * (w > 12))
    found = Habits.of(sides[(sides["team"] != 0) | (sides["opponent"] >= 10)], rng)
    steps, share = found.steps, found.draws.mean()
    counted = steps["seen"] / steps["of"]
    assert counted[0] > 0.58
    assert share[0] == pytest.approx(0.5, abs=0.04)
    assert steps.loc[0, "opponents"] == pytest.approx(-0.11, abs=0.02)
    assert steps["recent"].idxmax() == 1
    assert steps.loc[1, "recent"] > 0.03
    np.testing.assert_allclose(counted + steps.eval("opponents + recent + pooling"), share)


def test_a_full_back_who_changed_sides_is_drawn_there_and_a_rested_player_is_kept():
    others = [(-45, 0), (-25, 9), (-25, -9), (-5, 8), (-5, -8), (15, 25), (15, -25), (10, 0)]
    rows = []
    for match in range(6):  # the latest first
        line_up = {f"p{number}": place for number, place in enumerate(others)}
        line_up["Stand-in" if match == 0 else "Striker"] = 30, 0
        left, right = ("New", "Mover") if match < 3 else ("Mover", "Old")
        line_up |= {left: (-15, 27), right: (-15, -27), "Substitute": (30, 0)}
        rows += [(f"m{match}", 1, t, "pass", p, *line_up[p]) for t, p in enumerate(line_up)]
    events = pd.DataFrame(rows, columns=["match", "period", "time", "type", "player", "x", "y"])
    drawn = Network.of(as_event_table(events), [f"m{match}" for match in range(6)]).players
    assert set(drawn.index) == {*(f"p{number}" for number in range(8)), "Striker", "New", "Mover"}
    assert list(drawn.loc[["New", "Mover"], "y"]) == pytest.approx([27, -27])


def test_losses_and_the_origins_of_shots():
    play = [
        (0, "Reds", "pass", -30, None),  # lost in open play
        (3, "Blues", "pass", 25, None),
        (6, "Blues", "shot", 40, "high_ball"),
        (30, "Reds", "goal_kick", -47, None),  # no open play
        (34, "Blues", "pass", -5, None),
        (40, "Blues", "shot", 40, "counter"),
        (70, "Blues", "corner", 52, None),
        (72, "Reds", "clearance", -45, None),  # no loss
        (75, "Blues", "shot", 30, "set_piece"),
        (100, "Reds", "throw_in", 0, None),
        (103, "Reds", "cross", 40, None),
        (105, "Reds", "aerial", 45, None),
        (106, "Reds", "shot", 45, "cross"),
        (130, "Blues", "pass", -40, None),  # a foul won
        (132, "Reds", "foul", 30, None),
        (160, "Blues", "free_kick", -30, None),
        (165, "Blues", "shot", 30, "build_up"),
        (190, "Reds", "pass", 20, None),
        (192, "Blues", "foul", -30, None),
        (250, "Reds", "shot", 30, "set_piece"),
    ]
    table = pd.DataFrame(play, columns=["time", "team", "type", "x", "origin"])
    events = table.drop(columns="origin").assign(match="m", period=1, y=20.0)
    marked = enriched_actions(bayesfoot.read_events(events))
    assert list(marked["origin"].dropna()) == list(table["origin"].dropna())
    assert list(marked.loc[marked["is_lost"], "time"]) == [0]
    zones = trials(marked).filter(regex=r"(lost|won)_-?\d").sum()
    assert list(zones[zones > 0].index) == ["lost_-1_-1", "won_1_1"]


def test_the_barest_events_give_a_page(league, tmp_path, browse):
    bare = league.loc[league["home"] == "Reds", ["match", "period", "time", "team", "type"]]
    report = bayesfoot.scout("Reds", bare)
    text = browse(bayesfoot.write_scout_report(report, tmp_path / "bare.html")[0])
    assert "set against their opponents" in text
    assert "drew" not in text
    assert "don't show where the ball changes sides" in text
    with pytest.raises(bayesfoot.InputError, match="don't all have dates"):
        bayesfoot.scout(report.team, bare, last=3)


@pytest.mark.parametrize(
    ("team", "options", "cause"),
    [
        ("Rads", {}, "Did you mean 'Reds'"),
        ("Reds", {"last": 1}, "gives 1 match of Reds"),
        ("Reds", {"last": -1}, "gives 0 matches"),
        ("Reds", {"since": "2030-01-01"}, "No match was played since"),
        ("Reds", {"venue": "home"}, "name our team"),
        ("Reds", {"until": "2020-01-01"}, "No match was played until"),
        ("Reds", {"us": "Purples"}, "Unknown team 'Purples'"),
    ],
)
def test_bad_input(league, team, options, cause):
    with pytest.raises(bayesfoot.InputError, match=cause):
        bayesfoot.scout(team, league[league["date"] < "2024-01-21"], **options)


def test_wyscout_matches_with_a_forecast(run, browse, shared_data):
    with zipfile.ZipFile(shared_data / "wyscout" / "epl-2017.zip") as season:
        season.extractall("events", ["2499719.json", "2499732.json"])
    ours = ("--us", "Manchester City", "--venue", "home")
    done = run("scout", "Leicester", "--events", "events", *ours)
    text = browse("reports/scout-leicester-city.html")
    assert "lost 3–4" in text
    assert "Manchester City at home to Leicester City, simulated from Premier League" in text
    ours, theirs = bayesfoot.simulate(
        "epl-2017", "Man City", "Leicester", venue="home", seed=0
    ).iloc
    assert f"Manchester City win {ours.p_win:.0%} of such matches, draw {ours.p_draw:.0%}" in text
    assert f"and lose {theirs.p_win:.0%}." in done.out


def test_ten_rounds_of_a_real_season_fill_three_sides(browse, shared_data, tmp_path):
    events = wyscout_events(shared_data, "epl-2017")
    events = events[events["match"].isin(sorted(events["match"].unique())[:100])]
    report = bayesfoot.scout("Burnley", events, us="Arsenal")
    text = browse(bayesfoot.write_scout_report(report, tmp_path / "page.html")[0], sides=3)
    assert len(report.network.players) == 11
    goals = events[events["goal"] & (events["type"] == "shot") & (events["team"] == "Burnley")]
    assert f"Those brought {len(goals)} goals" in text
    assert text.count("drawn to the others") > 1


def test_a_forecasts_fit_is_of_these_matches_and_has_not_seen_past_until(monkeypatch):
    monkeypatch.setattr("bayesfoot.possession.fitting.fit", lambda league, **given: (league, given))
    events = pd.DataFrame(
        {"match": "2499719", "date": pd.NaT, "team": ["Arsenal", "Leicester City"]}
    )
    summer, winter = pd.Timestamp("2018-06-01"), pd.Timestamp("2018-01-01")
    assert _fit_for("Chelsea", "Arsenal", events, summer, 0) == "epl-2017"
    league, given = _fit_for("Chelsea", "Arsenal", events, winter, 0)
    assert (league, given["until"]) == ("epl-2017", winter)
    league, given = _fit_for("Leicester", "Arsenal", events := events.assign(match="new"), None, 0)
    assert league is None
    assert given["events"] is events
