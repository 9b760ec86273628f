from datetime import date

import numpy as np
import pandas as pd
import pytest
from fitted_leagues import fitted_table
from simulated import play

import bayesfoot
from bayesfoot.possession.data import PossessionData, gather_data
from bayesfoot.possession.dates import Dates, find_spells
from bayesfoot.possession.fitting import analysis_of

SPLIT = {"everton": "2017-11-30"}


def two_matches(**columns):
    events = pd.DataFrame(
        {"match": list("aabb"), "team": ["Reds", "Blues"] * 2, "time": [0, 5] * 2}
    )
    return events.assign(period=1, type="pass", **columns)


@pytest.mark.parametrize("model", ["mixture", "zones"])
def test_both_days_are_included_and_the_name_says_so(model):
    # The last day of the season had all ten matches, and the first had one.
    last = analysis_of(model, "epl-2017", dates=Dates.of(since=date(2018, 5, 13)))
    assert last.data.observed.sides["match"].nunique() == 10
    assert last.name.startswith("epl-2017-since-2018-05-13")
    assert last.data.title == "Premier League 2017-18, since 2018-05-13"
    first = analysis_of(model, "epl-2017", dates=Dates.of(until="11 Aug 2017"))
    assert set(first.data.observed.cells["team"].dropna()) == {"Arsenal", "Leicester City"}


@pytest.mark.parametrize("model", ["mixture", "zones"])
def test_a_split_team_is_two_teams_to_its_opponents_too(model):
    seen = analysis_of(model, "epl-2017", dates=Dates.of(split=SPLIT)).data.observed
    for column in ("team", "opponent"):
        matches = seen.cells.groupby(column)["match"].nunique().filter(like="Everton")
        assert matches.to_dict() == {
            "Everton (before 2017-11-30)": 14,
            "Everton (since 2017-11-30)": 24,
        }
    assert "Everton" not in set((seen.lengths if model == "zones" else seen.by_state)["team"])


def test_three_spells_are_found_by_the_teams_name_and_the_latest_is_first():
    dates = Dates.of(split=[("Everton", "2017-11-30"), ("Everton", "2017-10-23")])
    teams = list(gather_data("epl-2017").within(dates).observed.sides["team"].unique())
    assert find_spells("EVERTON", teams) == [
        "Everton (since 2017-11-30)",
        "Everton (2017-10-23 to 2017-11-29)",
        "Everton (before 2017-10-23)",
    ]


def test_events_are_chosen_by_their_dates():
    events = two_matches(date=["2024-01-06"] * 2 + ["2024-01-13"] * 2)
    assert set(bayesfoot.possessions(events, since="2024-01-07")["match"]) == {"b"}
    assert set(bayesfoot.label_actions(events, until="2024-01-06")["match"]) == {"a"}
    for model in ("simple", "divided"):
        seen = analysis_of(model, None, events, dates=Dates.of("2024-01-13")).data.observed
        assert set(seen.sides["match"]) == {"b"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit --league epl-2017 --since 2019-01-01", "They run from 2017-08-11 to 2018-05-13"),
        ("fit --league epl-2017 --since 03/02/2018", "could be 2018-02-03 or 2018-03-02"),
        ("compare --league epl-2017 --until spring", "'spring' isn't a date"),
        ("fit --league epl-2017 --since 2018-02-01 --until 2018-01-01", "No match can be both"),
        ("fit --league epl-2012 --since 2013-01-01", "no matches or dates"),
        ("fit --league epl-2017 --split Evertn 2018-01-01", "Did you mean 'Everton'"),
        ("fit --league epl-2017 --split Everton 2017-01-01", "no match in the spell before"),
        ("fit --events undated.csv --until 2018-01-01", "(See --fixtures.)"),
        ("possessions undated.csv --since 2018-01-01", "don't all have dates"),
    ],
)
def test_dates_that_choose_nothing_are_explained(run, arguments, message):
    two_matches().to_csv("undated.csv", index=False)
    result = run(*arguments.split())
    assert result.status == 2
    assert message in result.err


def test_the_published_values_stand_beside_ours():
    table = bayesfoot.team_table(fitted_table()).set_index("team")
    assert table.loc["Arsenal", "published_b"] == 0.690
    spread = table["published_p_k"].std()  # less the assumed errors', it is the teams' own
    assert table["p_k"].std() / spread == pytest.approx(1 - (0.008 / spread) ** 2, abs=0.08)


@pytest.mark.slow
def test_a_planted_change_and_a_planted_bad_day_are_recovered():
    """Simulated: A's keep rate rises from 0.70 to 0.78, B's stays, and D are hard to play."""
    rng, days, sides = np.random.default_rng(0), pd.date_range("2024-01-01", periods=96), []
    for match in range(len(days)):
        pair = ["AB", "CD", "AC", "BD", "AD", "BC"][match % 6]
        for team, opponent in (pair, pair[::-1]):
            keep = 0.78 if team == "A" and match >= 48 else 0.70
            keep += rng.normal(0, 0.02) - 0.08 * (opponent == "D") + 0.02
            keep -= 0.15 * (team == "A" and match == 60)
            length, outcome = play(keep, 0.1, 1.0, lambda x: 0.02 + 0 * x, 170, rng)
            keys = {"match": f"{match:02}", "team": team, "opponent": opponent, "duration": 9.0}
            sides.append(pd.DataFrame(keys | {"length": length, "outcome": outcome}))
    counts = bayesfoot.count_possessions(pd.concat(sides))
    counts.sides["date"] = days[counts.sides["match"].astype(int)]
    data = PossessionData("simulated", "Simulated", "Simulated", counts)
    data = data.within(Dates.of(split={"A": days[48], "B": days[48]}))
    like = analysis_of("simple", "epl-2017")
    fit = type(like)(data, like.spec).sample(seed=1)

    for team, planted in {"A": 0.08, "B": 0.0}.items():
        gap = bayesfoot.Contrast.of([fit], [team]).differences(0.99).iloc[0]
        assert gap["difference_low"] < planted < gap["difference_high"]
        assert gap["difference_high"] - gap["difference_low"] < 0.06
    assert len(bayesfoot.contrast(fit)) == 4

    form = bayesfoot.form(fit, "A")
    assert form.loc[(form["keep_rate"] - form["usual_keep_rate"]).idxmin(), "match"] == "60"
    means = form.groupby(form["opponent"] == "D")[["observed_keep_rate", "keep_rate"]].mean()
    against_d = means.loc[True] - means.loc[False]
    assert against_d["observed_keep_rate"] < -0.05
    assert abs(against_d["keep_rate"]) < 0.025
    assert len(bayesfoot.plot_form(fit, "A").axes) == 2
