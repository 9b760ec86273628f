import zipfile

import numpy as np
import pandas as pd
import pytest

import bayesfoot
from bayesfoot.data.actions import enriched_actions
from bayesfoot.matchday.scouting.measures import trials
from bayesfoot.matchday.scouting.traits import pool_shares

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
    assert kicks["share_high"] < 0.3
    assert kicks["league"] == pytest.approx(0.8, abs=0.04)
    assert list(report.players["player"]) == ["Reds 3"]
    assert report.has_league

    clips = report.moments.merge(league, on=["match", "time"], suffixes=("", "_logged"))
    short = clips[clips["claim"] == "long_goal_kicks"]
    assert list(short["match"]) == list(report.matches["match"].head(3))
    assert (short[["team", "type", "end_x"]] == ["Reds", "goal_kick", -35]).all(axis=None)
    lost = clips[clips["claim"] == "lost by Reds 3"]
    assert list(lost["player_logged"]) == ["Reds 3"] * 3
    assert not lost["success"].any()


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


def test_intervals_allow_for_the_variation_between_matches():
    rng = np.random.default_rng(0)
    habit = rng.beta(12, 18, 400)
    today = rng.beta(20 * habit, 20 * (1 - habit), (6, 400)).T
    sides = pd.MultiIndex.from_product([range(400), range(6)], names=["team", "match"])
    hits = pd.Series(rng.binomial(200, today).ravel(), sides)
    low, high = pool_shares(hits, pd.Series(200, sides), rng).quantile([0.05, 0.95]).to_numpy()
    assert ((low < habit) & (habit < high)).mean() == pytest.approx(0.9, abs=0.04)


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
        ("Reds", {"us": "Blues"}, "needs a possession fit"),
    ],
)
def test_bad_input(league, team, options, cause):
    with pytest.raises(bayesfoot.InputError, match=cause):
        bayesfoot.scout(team, league[league["date"] < "2024-01-21"], **options)


def test_wyscout_matches_with_a_forecast(run, browse, shared_data):
    with zipfile.ZipFile(shared_data / "wyscout" / "epl-2017.zip") as season:
        season.extractall("events", ["2499719.json", "2499732.json"])
    ours = ("--us", "Manchester City", "--venue", "home")
    assert run("scout", "Leicester City", "--events", "events", *ours).status == 0
    text = browse("reports/scout-leicester-city.html")
    assert "lost 3–4" in text
    assert "Manchester City at home to Leicester City, simulated from Premier League" in text
