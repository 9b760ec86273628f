from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scenes import random_table, with_simulated_results
from scipy.stats import betabinom

import bayesfoot
from bayesfoot import passes
from bayesfoot.data.events.columns import as_event_table
from bayesfoot.matchday.build_up import BuildUp
from bayesfoot.matchday.clips import clock, minute
from bayesfoot.matchday.findings import Question, Side, drawn_counts, leading
from bayesfoot.matchday.passing import causes, standouts
from bayesfoot.matchday.sources import Fits
from bayesfoot.matchday.space import Space
from bayesfoot.matchday.story import Story
from bayesfoot.matchday.usual import league_of
from bayesfoot.passing.measures.efficiency import reception_tallies
from bayesfoot.reporting.pages.matchday import match_page
from bayesfoot.reporting.sportscode import period_starts


@pytest.fixture(scope="module")
def fits():
    return Fits.of((), "epl-2017")


def story_of(events):
    return Story(as_event_table(events.reset_index(drop=True)), list(events["team"].unique()))


def on_the_ball(story, fits, rng):
    sides = Side.both(story, fits.play, rng)
    return [asked for side in sides for asked in (side.keeping(rng), side.shooting(rng))]


@pytest.mark.parametrize("seen", [3, 11, 25])
def test_the_tail_is_that_of_the_beta_binomial(seen):
    rng, exact = np.random.default_rng(0), betabinom(60, 8, 32)
    count = Question("", "", seen, drawn_counts(60, rng.beta(8, 32, 20_000), rng))
    share = exact.sf(seen - 1) if seen > 12 else exact.cdf(seen)
    assert (count.is_higher, count.share) == (seen > 12, pytest.approx(share, rel=0.06))


def test_a_tail_is_said_in_round_numbers():
    low, high = (
        Question("", "", x, np.arange(n), knows_team=True) for x, n in ((0, 41), (899, 900))
    )
    assert low.evidence.strip() == "About 1 ordinary match in 40 is this low."
    assert high.evidence.strip() == "Fewer than 1 ordinary match in 200 is this high."


def test_one_in_ten_comes_true_once_in_ten_and_most_matches_have_no_finding(
    fits, league, few_draws
):
    rng, reports = np.random.default_rng(1), []
    for story in (story_of(league.events(rng)) for _ in range(25)):
        zones = BuildUp.of(story, fits.zones, rng).questions.values()
        reports.append([*on_the_ball(story, fits, rng), *zones])
    shares = np.array([question.share for report in reports for question in report[:4]])
    assert 0.04 < np.mean(shares <= 0.1) / 2 < 0.16
    assert np.mean([bool(leading(report)) for report in reports]) < 0.4


def test_a_planted_fall_in_the_keep_rate_is_found(fits, league, few_draws):
    rng = np.random.default_rng(2)
    stories = (story_of(league.events(rng, fall=0.15)) for _ in range(20))
    said = [Side.both(story, fits.play, rng)[0].keeping(rng).headline for story in stories]
    assert said.count("We kept the ball worse than usual.") >= 16


def test_shots_that_score_raise_what_is_usual_with_them(fits, league):
    rng = np.random.default_rng(7)
    side, _ = Side.both(story_of(league.events(rng)), fits.play, rng)
    none, three = (replace(side, goals=goals).shooting(rng).usual["usual"] for goals in (0, 3))
    assert 2.7 < three - none < 4.5


def test_a_stranger_is_set_against_the_whole_league_with_no_mark(league, few_draws):
    events = league.events(np.random.default_rng(3), fall=0.3)
    team = events["team"].iloc[0]
    known = bayesfoot.match(events, team=team.upper(), league="epl-2017")
    strange = bayesfoot.match(events.replace(team, "Rovers"), league="epl-2017")
    assert (known.strangers, strange.strangers) == ([], ["Rovers"])
    narrow, wide = (r.questions.eval("usual_high - usual_low")[0] for r in (known, strange))
    assert wide > 1.2 * narrow
    assert known.questions["mark"][0] == "clear"
    ours = strange.questions[~strange.questions["topic"].str.startswith("their")]
    assert set(ours["mark"]) == {""}
    assert ours["one_in"].isna().all()
    assert strange.build_up.weakest is None


@pytest.mark.parametrize(("day", "is_known"), [("2018-09-01", True), ("2021-09-11", False)])
def test_a_club_in_another_season_is_another_team(league, few_draws, day, is_known):
    events = league.events(np.random.default_rng(3), fall=0.3).assign(date=day)
    review = bayesfoot.match(events, league="epl-2017")
    assert set(review.questions["one_in"].notna()) == {is_known}
    assert review.findings.empty != is_known
    assert is_known or "isn't known to be of" in review.verdict


def test_a_namesakes_id_is_dropped_if_the_other_didnt_play(league, few_draws):
    events = league.events(np.random.default_rng(3))
    names = ["Suárez (7972)", "Murphy (1)", "Murphy (2)", "Ronaldo (R)"]
    shown = bayesfoot.match(events.assign(player=np.resize(names, len(events)))).story.events
    assert set(shown["player"]) == {"Suárez", *names[1:]}


@pytest.mark.parametrize(
    ("match", "day", "teams", "expected"),
    [
        ("2499719", None, ["ARSENAL", "Leicester"], "epl-2017"),
        ("2499719", None, ["Rovers", "United"], None),
        ("m", "2017-08-19", ["Juventus", "Cagliari"], "seriea-2017"),
        ("m", "2017-08-19", ["Juventus", "Napoli"], None),  # both played that day, but others
        ("m", "2017-08-20", ["Juventus", "Cagliari"], None),
        ("m", None, ["Arsenal", "Burnley"], None),
    ],
)
def test_a_match_is_of_a_league_by_its_id_or_its_fixture(match, day, teams, expected):
    events = pd.DataFrame({"match": match, "date": pd.Timestamp(day), "team": teams})
    assert league_of(events) == expected


def test_a_finding_that_cuts_against_the_result_says_the_result(league, few_draws):
    events = league.events(np.random.default_rng(3), fall=0.3)
    events = events.reset_index(drop=True)
    events["goal"] = (
        events.index
        == events.index[(events["type"] == "shot") & (events["team"] == events["team"][0])][-1]
    )
    found = bayesfoot.match(events, league="epl-2017").findings["finding"]
    assert "We kept the ball worse than usual, but we won 1–0." in set(found)


def test_names_alone_bring_no_marks(league, few_draws):
    review = bayesfoot.match(league.events(np.random.default_rng(3), fall=0.3))
    assert set(review.questions["mark"]) == {""}
    assert "build-up" in set(review.questions["topic"])


def test_a_planted_weak_zone_is_where_the_build_up_broke(league, fits):
    events = league.events(np.random.default_rng(4))
    is_ours = events["team"] == events["team"].iloc[0]
    lost = is_ours & ~is_ours.shift(-1, fill_value=False) & (events["type"] == "pass")
    assert BuildUp.of(story_of(events), fits.zones, np.random.default_rng(0)).weakest is None
    # Of the actions there that kept the ball, nineteen in twenty are moved out of the zone.
    is_there = (events["x"] < -17.5) & (events["y"] > 20.16)
    events.loc[is_ours & ~lost & is_there & (np.arange(len(events)) % 20 > 0), "x"] = 0
    review = bayesfoot.match(events, league="epl-2017")
    found = review.questions.set_index("finding")["mark"]
    assert found["We gave up the ball more than usual on the left of our own third."] == "clear"
    assert review.build_up.weakest == "own left"
    assert "more than usual <strong>on the left of our own third" in match_page(review)
    assert sum(one.observed for one in review.build_up.questions.values()) == pytest.approx(
        lost.sum(), abs=1
    )
    broke = review.moments.query("moment == 'build-up broke'")["time"]
    assert len(broke) == 8
    assert set(broke) <= set(events.loc[lost & (events["x"] < -17.5), "time"])


def test_a_planted_interceptor_is_found_and_equals_are_not(fits):
    rng, table = np.random.default_rng(5), random_table(1200, seed=5)
    table["team"] = table["role"].map({"passer": "Reds", "teammate": "Reds", "opponent": "Blues"})
    kicks = with_simulated_results(bayesfoot.read_kicks(table), fits.models.struck.mean(), rng)

    def singled_out():
        said = standouts(reception_tallies(kicks, fits.models.struck), "Blues", rng)
        return {sentence.split()[0]: " more " in sentence for sentence in said}

    assert singled_out() == {}
    players = kicks.players
    taken = players[players["received"] & players["player"].isin(["p8", "p9"])]["kick"][::2]
    rows = players["kick"].isin(taken)
    players.loc[rows, "received"] = players.loc[rows, "player"] == "p7"
    assert singled_out() == {"p7": True, "p8": False, "p9": False}


def test_space_is_named_from_the_defenders_side(fits):
    # They attack towards +x, so their right, at −y, is the defenders' left.
    scene = [("ball", None, 5, 0), ("passer", "a", 5, 0), ("teammate", "b", 35, -28)]
    scene += [("opponent", "c", 35, 28), ("opponent", "d", 40, 0)]
    table = pd.DataFrame(scene, columns=["role", "player", "x", "y"]).assign(match="m", vx=3, vy=0)
    kicks = bayesfoot.read_kicks(table.merge(pd.Series(range(30), name="pass"), "cross"))
    held = Space.of(kicks, fits.space_fit, np.random.default_rng(0)).areas["control"]
    assert held["left flank"] > 0.8 > 0.2 > held["right flank"]
    assert Space.of(kicks.take(range(10)), fits.space_fit, np.random.default_rng(0)) is None


def test_a_loss_has_a_cause_only_where_it_is_plain():
    cases = [
        ("intercepted", 0.3, 0.25, False, "risky choice"),
        ("intercepted", 0.3, 0.25, True, "neither"),
        ("out", 0.95, 0.2, False, "poor execution"),
        ("intercepted", 0.95, 0.6, False, "neither"),
        ("intercepted", 0.6, 0.2, False, "neither"),
        ("offside", 0.95, 0.9, False, "risky choice"),
        ("intercepted", np.nan, 0.4, False, "risky choice"),
        ("complete", 0.3, 0.25, False, ""),
    ]
    ledger = pd.DataFrame(cases, columns=["outcome", "p_chosen", "p", "is_forced", "expected"])
    assert list(causes(ledger).fillna("")) == list(ledger["expected"])


@pytest.mark.parametrize(
    ("period", "time", "shown"),
    [
        (1, 65.9, "1:05"),
        (1, 2827, "45+2:07"),
        (2, 0, "45:00"),
        (4, 960, "120+1:00"),
        (np.nan, 3, ""),
    ],
)
def test_the_match_clock(period, time, shown):
    assert clock(period, time) == shown


def test_the_minute_is_that_of_a_match_sheet():
    assert [minute(1, 10), minute(1, 2699), minute(1, 2827), minute(2, 0)] == [
        *("1", "45", "45+3", "46")
    ]


def test_receivers_alone_say_which_passes_were_lost(fits):
    table = random_table(16, seed=6)
    table["team"] = table["role"].map({"passer": "Reds", "teammate": "Reds", "opponent": "Blues"})
    kicks = with_simulated_results(
        bayesfoot.read_kicks(table), fits.models.struck, np.random.default_rng(0)
    )
    ledger = bayesfoot.match(kicks=kicks.to_table().drop(columns="outcome")).passing.ledger
    assert list(ledger["cause"].notna()) == list(kicks.passes["outcome"] == "intercepted")
    assert ledger["cause"].notna().any()


def test_the_review_has_the_chances_and_scores_of_the_pass_commands(fits):
    table = random_table(16, seed=6)
    table["team"] = table["role"].map({"passer": "Reds", "teammate": "Reds", "opponent": "Blues"})
    kicks = with_simulated_results(
        bayesfoot.read_kicks(table), fits.models.struck, np.random.default_rng(0)
    )
    kicks.passes.loc[kicks.passes["outcome"].eq("complete").idxmax(), "outcome"] = "offside"
    passing = bayesfoot.match(kicks=kicks).passing
    columns = ["p", "p_low", "p_high"]
    predicted = passes.predict(kicks, meant=True, position_error=0)
    np.testing.assert_allclose(passing.ledger[columns], predicted[columns], atol=1e-5)
    struck = passes.predict(kicks, position_error=0)["p"]
    np.testing.assert_allclose(passing.ledger["p_struck"], struck, atol=1e-5)
    scores = passes.score(kicks, meant=True).loc[0, ["passes", "mean_p", "completion_rate"]]
    told = [len(passing.judged), *passing.judged[["p", "is_complete"]].mean()]
    assert told == pytest.approx(list(scores), abs=1e-5)


def test_half_a_place_is_in_no_zone(league, fits):
    rng = np.random.default_rng(0)
    assert BuildUp.of(story_of(league.events(rng).drop(columns="y")), fits.zones, rng) is None


def test_clearances_and_goal_kicks_are_no_build_up_that_broke(league, fits):
    rng = np.random.default_rng(4)
    events = league.events(rng).reset_index(drop=True)
    is_ours = events["team"] == events["team"][0]
    lost = events.index[is_ours & ~is_ours.shift(-1, fill_value=True) & (events["type"] == "pass")]
    events.loc[lost[:60], ["x", "y"]] = -45, 0

    def in_our_box():
        return BuildUp.of(story_of(events), fits.zones, rng).questions["own box"]

    under_siege = in_our_box()
    assert under_siege.headline == "We gave up the ball more than usual in our own box."
    events.loc[lost[:60], "type"] = ["clearance", "goal_kick"] * 30
    cleared = in_our_box()
    assert cleared.observed < 20 < 60 < under_siege.observed
    assert not cleared.is_unusual


def test_kick_offs_go_by_period():
    second_half = pd.Series({2: 2800.0})
    assert period_starts(second_half, [31, 3795])[2] == 3795
    assert period_starts(second_half, [31])[2] == 31
