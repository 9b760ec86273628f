"""Efficiency and pooled means, on simulated players."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from bayesfoot.passing.measures import by_player
from bayesfoot.passing.measures.efficiency import efficiency_table, tally_receptions
from bayesfoot.passing.measures.team_success import correlations, signs_in_events
from bayesfoot.reporting.figures.measures import plot_ranking

# Receiving and interception: roles differ, as they do in the paper.
ROLES = {"defender": (1.0, 1.1), "forward": (1.3, 0.3)}


def simulated_chances(seed, planted=1.0, players=40, form=0.0, matches=10):
    """Players of equal skill within a position, but for p0's interceptions."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(players), np.r_[1200, rng.integers(20, 1200, players - 1)])
    intercepts, p = rng.random(len(who)) < 0.5, 0.7 * rng.beta(0.5, 1.5, len(who))
    ratio = np.array(list(ROLES.values()))[who % 2, intercepts.astype(int)]
    ratio *= np.where((who == 0) & intercepts, planted, 1)
    match = np.arange(len(who)) % matches
    if form:  # of a whole team, for a match
        ratio *= 1 + form * rng.normal(size=(5, matches))[who % 5, match]
    return pd.DataFrame(
        {
            "player": np.char.add("p", who.astype(str)),
            "player_id": None,
            "match": match.astype(str),
            "team": np.char.add("t", (who % 5).astype(str)),
            "position": np.array(list(ROLES))[who % 2],
            "role": np.where(intercepts, "opponent", "teammate"),
            "p": p,
            "received": rng.random(len(who)) < p * ratio,
        }
    )


def singled_out(table, name, truth):
    return (table[f"{name}_low"] > truth) | (table[f"{name}_high"] < truth)


def test_equal_players_are_singled_out_no_more_than_chance_allows():
    table = pd.concat(efficiency_table(tally_receptions(simulated_chances(s))) for s in range(8))
    assert table["rank"].isna().all()
    for column, kind in enumerate(("receiving", "interception")):
        truth = table["position"].map({role: ratios[column] for role, ratios in ROLES.items()})
        assert singled_out(table, kind, truth).mean() <= 0.1
        assert (table[kind] - truth).std() < (table[f"{kind}_raw"] - truth).std() / 2


@pytest.mark.parametrize("by", ["player", "team"])
def test_a_few_matches_form_is_not_taken_for_skill(by):
    chances = (simulated_chances(seed, form=0.15, matches=3) for seed in range(12))
    defenders = (one[one["position"] == "defender"] for one in chances)
    tables = [efficiency_table(tally_receptions(one), by) for one in defenders]
    assert sum(table["rank"].notna().any() for table in tables) <= 1
    assert singled_out(pd.concat(tables), "receiving", 1).mean() <= 0.15


def test_teams_are_ranked_only_if_they_differ():
    chances = simulated_chances(0).assign(position="any")
    chances["received"] = np.random.default_rng(0).random(len(chances)) < chances["p"]
    equal = efficiency_table(tally_receptions(chances), "team")
    assert equal["team"].is_monotonic_increasing
    assert "can't tell the teams apart" in by_player.no_order(equal)
    assert "can't tell the teams apart" in plot_ranking(equal).get_supxlabel()
    chances["received"] &= (chances["team"] != "t0") | (chances.index % 3 > 0)
    table = efficiency_table(tally_receptions(chances), "team")
    assert table[["team", "rank"]].iloc[-1].tolist() == ["t0", 5]
    assert by_player.no_order(table) == ""


@pytest.mark.parametrize(("skill", "is_ranked"), [(0, False), (0.4, True)])
def test_teams_are_ranked_by_value_only_if_they_differ(skill, is_ranked):
    rng = np.random.default_rng(0)
    team, match = rng.integers(8, size=20_000), rng.integers(5, size=20_000)
    value = rng.normal(skill * team / 8 + rng.normal(0, 0.1, (8, 5))[team, match])
    rows = pd.DataFrame({"team": team.astype(str), "match": match, "value": value, "x": 0, "y": 0})
    table = by_player.in_order(by_player.mean_table(rows, ["value"], 0.9, "team"))
    assert table["rank"].notna().all() == is_ranked
    assert table["value" if is_ranked else "team"].is_monotonic_increasing != is_ranked


def test_a_planted_interceptor_is_found():
    table = efficiency_table(tally_receptions(simulated_chances(0, planted=1.6)))
    assert table[["player", "rank"]].iloc[0].tolist() == ["p0", 1]
    assert table["interception_low"].iloc[0] > ROLES["defender"][1]


def test_the_raw_ratio_and_its_spread_are_equation_10():
    chances = simulated_chances(1)
    row = (
        efficiency_table(tally_receptions(chances), "position").set_index("position").loc["forward"]
    )
    forwards = chances[chances["position"] == "forward"]
    p = forwards.loc[forwards["role"] == "opponent", "p"]
    assert row["total_raw"] == pytest.approx(forwards["received"].sum() / forwards["p"].sum())
    assert row["intercepted_sd"] == pytest.approx(np.sqrt((p * (1 - p)).sum()))
    assert row["interception_low"] < ROLES["forward"][1] < row["interception_high"]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ("p - a forward 3, p - a defender 9, p - b - 1", "p - a defender 12, p - b - 1"),
        ("Li 7 a back 3, Li 7 b wing 9, Li 8 c back 1", "Li 7 b wing 12, Li 8 c back 1"),  # a move
        ("Li 7 a back 3, J.Li 7 a back 9, Li - a back 1", "J.Li 7 a back 13"),  # spellings
        ("Li 7 a back 3, Wu 7 b back 9", "Li 7 a back 3, Wu 7 b back 9"),  # two providers
        ("No7 7 a back 3, No7 7 b back 9", "No7 7 a back 3, No7 7 b back 9"),  # shirts
        ("Li 1 a back 3, Li 2 a back 4, Wu 1 a back 9", "Li - a back 7, Wu - a back 9"),
    ],
)
def test_a_player_is_known_by_an_id_that_lasts_or_else_by_name(rows, expected):
    tallies = pd.DataFrame(map(str.split, rows.split(",")), columns=[*by_player.WHO, "passes"])
    found = by_player.identified(tallies.replace("-", None).astype({"passes": int}))
    found = found.groupby(by_player.WHO, dropna=False, as_index=False).sum()
    assert ", ".join(map(" ".join, found.astype("str").fillna("-").to_numpy())) == expected


def simulated_passes(seed, skill=0.0, form=0.0, matches=10, players=30):
    """Each player has a place of their own, and gains and their spread grow towards the goal."""
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(players), rng.integers(1, 50 * matches, players))
    match = rng.integers(matches, size=len(who))
    x = rng.normal(rng.uniform(-30, 30, players)[who], 10).clip(-52, 52)
    noise = (
        rng.exponential(size=len(who)) - 1 + form * rng.normal(size=(players, matches))[who, match]
    )
    gain = x / 100 + np.exp(x / 40) * noise + skill * np.linspace(-1, 1, players)[who]
    rows = pd.DataFrame({"player": who, "match": match, "x": x, "y": 0, "gain": gain})
    return rows.assign(player_id=None, team="t", position="back")


@pytest.mark.parametrize(
    "how", [{}, {"form": 0.3, "matches": 3}, {"form": 0.2, "matches": 1}, {"players": 3}]
)
def test_equal_players_get_no_order_from_their_place_their_form_or_luck(how):
    tables = (
        by_player.mean_table(simulated_passes(s, **how), ["gain_above"], 0.9) for s in range(12)
    )
    assert sum(table["rank"].notna().any() for table in tables) <= 1


def test_planted_skill_is_ranked_and_the_rest_is_said_to_have_no_order():
    forwards = simulated_passes(1).assign(position="forward", team="u")
    tallies = pd.concat([simulated_passes(0, skill=0.4), forwards], ignore_index=True)
    table = by_player.in_order(
        by_player.mean_table(by_player.identified(tallies), ["gain_above"], 0.9)
    )
    backs, forwards = table[:30], table[30:]
    assert backs["rank"].tolist() == list(range(1, 31))
    assert stats.spearmanr(backs["player"].astype(int), range(30)).statistic < -0.8
    assert forwards["rank"].isna().all()
    assert forwards["player"].is_monotonic_increasing
    assert "apart in these positions: forward." in by_player.no_order(table)
    labels = [text.get_text() for text in plot_ranking(table).axes[0].get_yticklabels()]
    assert labels[1] == f"1. {backs['player'][0]}, t"
    assert labels[-2:] == ["forward, 30 players", "No order: the data can't tell them apart"]


def pooled_regrets(seed, planted=0.0):
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(40), np.r_[300, rng.integers(1, 300, 39)])
    regret = rng.exponential(0.01, len(who)) + planted * (who == 0)
    rows = pd.DataFrame({"player": who, "team": "t", "position": "forward", "regret": regret})
    rows = rows.assign(player_id=None, match=rows.index % 10, x=0, y=0)
    return by_player.mean_table(rows, ["regret"], 0.9)


def test_pooled_means_single_out_only_a_planted_effect():
    equal = pd.concat(map(pooled_regrets, range(10)))
    assert singled_out(equal, "regret", 0.01).mean() <= 0.1
    planted = pooled_regrets(0, planted=0.004)
    assert planted["regret"].idxmax() == 0
    assert planted["regret_low"][0] > 0.01


def test_correlations_have_fishers_interval():
    value, noise = np.random.default_rng(0).normal(size=(2, 20))
    row = correlations(pd.DataFrame({"value_raw": value, "shots": value + noise})).iloc[0]
    z = np.arctanh(np.corrcoef(value, value + noise)[0, 1])
    expected = np.tanh(z + stats.norm.ppf([0.5, 0.05, 0.95]) / np.sqrt(20 - 3))
    assert list(row[["r", "r_low", "r_high"]]) == pytest.approx(expected)


def test_events_give_shots_and_attacking_passes_a_match():
    events = pd.DataFrame(
        [("m1", "shot", 40), ("m1", "pass", 18), ("m1", "pass", 17), ("m2", "cross", 45)],
        columns=["match", "type", "x"],
    ).assign(team="a", period=1)
    assert signs_in_events(events).loc["a"].tolist() == [0.5, 1]
    assert signs_in_events(events, ["m2"]).loc["a"].tolist() == [0, 1]
