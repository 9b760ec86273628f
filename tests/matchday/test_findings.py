import numpy as np
import pandas as pd
import pytest
from scenes import random_table, with_simulated_results
from scipy.stats import norm
from simulated_matches import SimulatedMatches

import bayesfoot
from bayesfoot import passes
from bayesfoot.matchday.baseline import bundled_league
from bayesfoot.matchday.choices import causes
from bayesfoot.matchday.clips import clock
from bayesfoot.matchday.findings import leading, weigh
from bayesfoot.matchday.passing import Outcomes
from bayesfoot.matchday.review import Play
from bayesfoot.matchday.sources import Fits
from bayesfoot.matchday.space import Space
from bayesfoot.reporting.sportscode import period_starts


@pytest.fixture(scope="module")
def fits():
    return Fits.of((), "epl-2017", [])


@pytest.fixture(scope="module")
def league():
    return SimulatedMatches("epl-2017")


def top_three(events, fits, rng):
    play = Play.of(events, list(events["team"].unique()), fits, rng)
    return leading(play.questions + play.build_up.questions)


@pytest.mark.parametrize(("seen", "questions"), [(2.5, 1), (-2.5, 1), (2.5, 7), (0.4, 1)])
def test_the_probability_is_that_of_the_normal_model(seen, questions):
    rates = norm.ppf((np.arange(20_000) + 0.5) / 20_000)
    verdict = weigh(rates, norm.logpdf(seen, rates, 0.5), questions)
    expected = norm.sf(norm.isf(0.125 / questions), 0.8 * abs(seen), np.sqrt(0.2))
    assert verdict == (seen > 0, pytest.approx(expected, abs=0.002))


def test_ordinary_matches_seldom_have_a_clear_finding(fits, league):
    rng = np.random.default_rng(1)
    reports = [top_three(league.events(rng), fits, rng) for _ in range(60)]
    assert all(len({finding.topic for finding in top}) == 3 for top in reports)
    assert np.mean([top[0].mark == "clear" for top in reports]) < 0.1


def test_a_planted_fall_in_the_keep_rate_is_found(fits, league):
    rng = np.random.default_rng(2)
    reports = [top_three(league.events(rng, fall=0.15), fits, rng) for _ in range(40)]
    found = ["We kept the ball worse than usual." in [f.headline for f in top] for top in reports]
    assert np.mean(found) >= 0.8


def test_a_stranger_is_set_against_the_whole_league(league):
    events = league.events(np.random.default_rng(3))
    team = events["team"].iloc[0]
    known = bayesfoot.match(events, team=team.upper())
    strange = bayesfoot.match(events.replace(team, "Rovers"))
    assert (known.strangers, strange.strangers) == ([], ["Rovers"])
    narrow, wide = (r.questions.eval("usual_high - usual_low")[0] for r in (known, strange))
    assert wide > 1.2 * narrow


@pytest.mark.parametrize(
    ("teams", "expected"),
    [
        (["JUVENTUS", "Arsenal"], "seriea-2017"),
        (["Rovers", "Bayern München"], "bundesliga-2017"),
        (["Rovers", "United"], "epl-2017"),
    ],
)
def test_the_league_is_ours_or_else_the_opponents(teams, expected):
    assert bundled_league(None, teams) == expected


def test_a_planted_weak_zone_is_where_the_build_up_broke(league):
    events = league.events(np.random.default_rng(4))
    is_ours = events["team"] == events["team"].iloc[0]
    lost = is_ours & ~is_ours.shift(-1, fill_value=False) & (events["type"] == "pass")
    # Of the actions there that kept the ball, six in seven are moved out of the zone.
    events.loc[
        is_ours & ~lost & (events["y"] == 25) & (events["x"] < 0) & (events.index % 7 > 0), "x"
    ] = 0
    review = bayesfoot.match(events)
    found = review.questions.set_index("finding")["mark"]
    assert found["Our moves broke down more than usual on the left of our own third."] == "clear"
    assert review.play.build_up.weakest == "own left"
    assert review.play.build_up.zones["lost"].sum() == pytest.approx(lost.sum(), abs=1)
    assert set(review.moments["time"]) <= set(events.loc[lost & (events["x"] < -17.5), "time"])


def test_a_planted_interceptor_is_found_and_equals_are_not(fits):
    rng, table = np.random.default_rng(5), random_table(1200, seed=5)
    table["team"] = table["role"].map({"passer": "Reds", "teammate": "Reds", "opponent": "Blues"})
    kicks = with_simulated_results(bayesfoot.read_kicks(table), fits.posterior.mean(), rng)

    chances = fits.posterior.chances(kicks)

    def singled_out():
        questions = Outcomes.of(kicks, chances, "Blues", "extended", rng, []).questions
        return {q.subject: q.is_good for q in questions if q.mark == "clear"}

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
    held = Space.of(kicks, fits.control, np.random.default_rng(0)).areas["control"]
    assert held["left flank"] > 0.8 > 0.2 > held["right flank"]
    assert Space.of(kicks.take(range(10)), fits.control, np.random.default_rng(0)) is None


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


def test_receivers_alone_say_which_passes_were_lost(fits):
    table = random_table(16, seed=6)
    table["team"] = table["role"].map({"passer": "Reds", "teammate": "Reds", "opponent": "Blues"})
    kicks = with_simulated_results(
        bayesfoot.read_kicks(table), fits.posterior, np.random.default_rng(0)
    )
    ledger = bayesfoot.match(kicks=kicks.to_table().drop(columns="outcome")).passing.ledger
    assert list(ledger["cause"].notna()) == list(kicks.passes["outcome"] == "intercepted")
    assert ledger["cause"].notna().any()


def test_the_review_has_the_chances_and_scores_of_the_pass_commands(fits):
    table = random_table(16, seed=6)
    table["team"] = table["role"].map({"passer": "Reds", "teammate": "Reds", "opponent": "Blues"})
    kicks = with_simulated_results(
        bayesfoot.read_kicks(table), fits.posterior, np.random.default_rng(0)
    )
    kicks.passes.loc[kicks.passes["outcome"].eq("complete").idxmax(), "outcome"] = "offside"
    passing = bayesfoot.match(kicks=kicks).passing
    columns = ["p", "p_low", "p_high"]
    predicted = passes.predict(kicks, position_error=0)
    np.testing.assert_allclose(passing.ledger[columns], predicted[columns], atol=1e-5)
    pd.testing.assert_frame_equal(passing.outcomes.scores.scores, passes.score(kicks), atol=1e-5)


def test_half_a_place_is_in_no_zone(league):
    assert (
        bayesfoot.match(league.events(np.random.default_rng(0)).drop(columns="y")).play.build_up
        is None
    )


def test_kick_offs_go_by_period():
    second_half = pd.Series({2: 2800.0})
    assert period_starts(second_half, [31, 3795])[2] == 3795
    assert period_starts(second_half, [31])[2] == 31
