"""Passers' ratings, on simulated passes."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.special import expit

from bayesfoot import InputError, load_fit, passes
from bayesfoot.data.events.score import minutes_played
from bayesfoot.inference.storage import FORMAT_VERSION
from bayesfoot.passing.fits import pass_spec
from bayesfoot.passing.measures.by_player import no_order
from bayesfoot.passing.measures.passers.ratings import PassLog, Ratings
from bayesfoot.passing.measures.passers.table import compared, find_player
from bayesfoot.passing.models.events.difficulty import design
from bayesfoot.passing.models.events.fitting import EventAnalysis
from bayesfoot.passing.models.events.table import pass_hashes

ROLES = np.array(["goalkeeper", *["defender"] * 4, *["midfielder"] * 4, "forward", "forward"])


def simulated(leagues=("ABCDEFGH",), each=220, seed=0):
    """Every team at home to every other in its league, with `each` passes a side."""
    rng = np.random.default_rng(seed)
    pairs = [pair for league in leagues for pair in permutations(league, 2)]
    sides = [(a + b, *teams) for a, b in pairs for teams in ((a, b), (b, a))]
    rows = pd.DataFrame(np.repeat(sides, each, axis=0), columns=["match", "team", "opponent"])
    shirt, x, y, turn = rng.integers(11, size=len(rows)), *rng.uniform(-1, 1, (3, len(rows)))
    ids = rows["team"] + shirt.astype(str)
    rows = rows.assign(player_id=ids, player="Player " + ids, position=ROLES[shirt])
    rows = rows.assign(x=42 * x, y=24 * y, direction=np.pi * turn, log_odds=1.2 - x, added=np.nan)
    return rows, rng


def rated(rows, rng, passer=None, team=None, extra=0, doubt=0.05):
    """With outcomes drawn from these effects, and a posterior that is centred on them."""
    effects = {}
    for name, dim, column, given in (
        ("passer", "player", "player_id", passer),
        ("team", "team", "team", team),
        ("opponent", "opponent", "opponent", None),
        ("position", "position", "position", None),
    ):
        true = pd.Series(given or {}, dtype=float).reindex(sorted(set(rows[column])), fill_value=0)
        extra = extra + rows[column].map(true)
        draws = true.to_numpy() + doubt * (name == "passer") * rng.normal(size=(1, 400, len(true)))
        coords = {"chain": [0], "draw": range(400), dim: list(true.index)}
        effects[f"{name}_effect"] = xr.DataArray(draws, coords)
    rows = rows.assign(complete=rng.random(len(rows)) < expit(rows["log_odds"] + extra))
    positions = rows.groupby("player_id")["position"].first().rename_axis("player").astype(object)
    groups = {"posterior": xr.Dataset(effects), "players": positions.to_frame().to_xarray()}
    fit = xr.DataTree.from_dict(groups)
    return Ratings.of(PassLog(rows, pd.Series(dtype=float), "simulated"), fit)


def test_a_rating_is_what_the_effects_add_to_the_players_passes_at_each_club():
    rows, rng = simulated(each=40)
    rows.loc[(rows["player_id"] == "B5") & (rows["match"] < "BE"), "player_id"] = "A5"
    ratings = rated(rows, rng, {"A5": 0.5}, {"A": 0.4, "B": -0.4}, doubt=0)
    row, theirs = (
        ratings.table(0.9).set_index("player_id").loc["A5"],
        rows.query("player_id == 'A5'"),
    )
    usual, team = expit(theirs["log_odds"]).mean(), theirs["team"].map({"A": 0.4, "B": -0.4})
    above = 100 * (expit(theirs["log_odds"] + 0.5 + team).mean() - usual)
    own = 100 * (expit(theirs["log_odds"] + 0.5).mean() - usual)
    found = row[["above", "own", "from_team", "difficulty", "expected"]].to_list()
    assert found == pytest.approx(
        [above, own, above - own, 100 * (1 - usual), usual * len(theirs)], abs=0.01
    )
    assert (row["team"], row["other_teams"], row["passes"]) == ("A", "B", len(theirs))


def test_equal_players_get_no_order_and_even_chances():
    rows, rng = simulated(each=60)
    rows["added"] = rng.normal(0.01 * (rows["player_id"] == "A5") + rows["x"] / 1000, 0.005)
    table = rated(rows, rng).table(0.9)
    assert table["player_id"][table["added_above"].idxmax()] == "A5"
    assert table["rank"].isna().all()
    assert "any position" in no_order(table)
    assert table.groupby("position")["p_top_quarter"].mean().to_numpy() == pytest.approx(0.25)
    assert table["p_top_quarter"].max() < 0.35


def test_those_who_keep_the_ball_equally_are_still_ranked_by_what_they_add():
    rows, rng = simulated(each=60)
    rows["added"] = rng.normal(0.002 * rows["team"].map(ord) + rows["x"] / 1000, 0.005)
    table = rated(rows, rng).table(0.9).query("position == 'midfielder'").sort_values("rank_added")
    assert table["rank"].isna().all()
    assert table["rank_added"].tolist() == list(range(1, 33))
    assert set(table["team"][:3]) <= {"G", "H"}
    assert table["added_above"].is_monotonic_decreasing


def test_a_player_with_few_passes_has_no_rank_among_those_who_do():
    rows, rng = simulated(each=80)
    rows = rows.drop(rows.index[rows["player_id"] == "A5"][3:])
    skill = {key: rng.normal(0, 0.5) for key in sorted(set(rows["player_id"]))}
    table = rated(rows, rng, skill).table(0.9)
    assert table["player_id"][table["rank"].isna()].tolist() == ["A5"]
    assert no_order(table) == ""
    assert passes.plot_ranking(table).axes


def test_ranks_go_by_a_players_own_part_and_not_the_clubs():
    rows, rng = simulated(each=80)
    skill = {key: rng.normal(0, 0.3) for key in sorted(set(rows["player_id"]))}
    table = rated(rows, rng, skill, {"A": 1.5, "B": -1.5}).table(0.9)
    defenders = table[table["position"] == "defender"].sort_values("rank")
    assert defenders["own"].is_monotonic_decreasing
    assert set(defenders.nlargest(4, "above")["team"]) == {"A"} != set(defenders["team"][:4])
    assert passes.plot_ranking(table).axes[0].get_title().startswith("Own")


def swapped(column, rows):
    """The same totals, with two passes' values exchanged."""
    return lambda events: events.assign(**{column: events[column].rename(rows).sort_index()})


@pytest.mark.parametrize(
    ("change", "is_reused"),
    [
        (lambda events: events.sample(frac=1, random_state=0), True),
        *((swapped(name, {0: 1, 1: 0}), False) for name in ("success", "x", "end_y")),
    ],
)
def test_a_saved_fit_is_reused_only_for_the_very_same_passes(change, is_reused, monkeypatch):
    rows, _ = simulated(("AB",), each=60)
    events = as_events(rows, rows.index % 2 == 0)
    first = PassLog.of(events, "epl-2017")
    coefficients = {"coefficient": ("column", np.zeros(design(first.passes).shape[1]))}
    fit = xr.DataTree.from_dict({"difficulty": xr.Dataset(coefficients)})
    fit.attrs = {"kind": "events", "format_version": FORMAT_VERSION, "problems": ""}
    fit.attrs |= pass_hashes(first.passes) | {"specification": pass_spec("events").to_json()}
    monkeypatch.setattr(EventAnalysis, "sample", lambda *_, **__: fit.copy())
    assert (PassLog.of(change(events), "epl-2017").fitted(fit, None, False, 0) is fit) == is_reused


def test_leagues_that_never_meet_are_each_their_own_zero():
    rows, rng = simulated(("ABCDEFGH", "IJKLMNOP"), each=30)
    teams = dict.fromkeys("ABCDEFGH", 0.3) | dict.fromkeys("IJKLMNOP", -0.3)
    ratings = rated(rows, rng, {"A5": 0.4}, teams)
    found = compared(ratings, ["A5", "I1", "I5"], 0.9)
    assert found.players["from_team"].to_numpy() == pytest.approx(0, abs=1e-6)
    assert found.players["p_best"].tolist() == [1, 0, 0]
    assert found.pairs["p_better"].to_numpy() == pytest.approx([1, 1, 0.5], abs=0.1)
    assert "own league" in found.relative_to
    assert "positions differ" in found.relative_to
    assert "never meet" not in compared(ratings, ["A5", "B5"], 0.9).relative_to


def test_the_picture_shows_a_planted_strength_and_little_noise():
    rows, rng = simulated(each=900)
    ids = sorted(set(rows["player_id"][rows["position"] == "midfielder"]))
    is_left = (rows["direction"] - np.pi / 2).abs() < np.pi / 8
    is_deep_left = (rows["x"] < -26.25) & (rows["y"] > 11.4)
    extra = 1.5 * is_left * rows["player_id"].isin(ids[:4])
    extra -= 2.0 * is_deep_left * rows["player_id"].isin(ids[4:8])
    ratings = rated(rows, rng, extra=extra)
    parts = ratings.parts(ids, 0.9).set_index(["player_id", "part"])
    assert (parts.loc[(ids[:4], "left"), "above_low"] > 0).all()
    assert (parts.loc[(ids[4:8], "own quarter, left"), "above_high"] < 0).all()
    others = parts.loc[ids[8:]]
    assert (others["above_low"] * others["above_high"] > 0).mean() < 0.03
    figure = passes.plot_passers(compared(ratings, [ids[0], ids[4]], 0.9))
    assert figure.axes[0].get_title("left").startswith("Player A5")


ROSTER = pd.DataFrame(
    {
        "player": [
            *("M. Özil", "K. De Bruyne", "David Silva", "Bernardo Silva", "Danilo"),
            *("Danilo Pereira", "J. Murphy (7)", "J. Murphy (8)", "P. Højbjerg"),
        ],
        "team": "Reds",
    },
    list("123456789"),
)


@pytest.mark.parametrize(
    ("typed", "key"),
    [
        *[("ozil", "1"), ("Mesut Ozil", "1"), ("kevin de bruyne", "2"), ("debruyne", "2")],
        *[("D. Silva", "3"), ("bernardo", "4"), ("danilo", "5"), ("8", "8"), ("HOJBJERG", "9")],
    ],
)
def test_a_player_is_found_as_people_type_the_name(typed, key):
    assert find_player(typed, ROSTER) == key


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("silva", "2 players: David Silva of Reds .*Bernardo Silva"),
        ("J. Murphy", r"\(id 7\).*\(id 8\)"),
        ("Ozill", "Nobody.*Özil"),
        ("Thiago Silva", "Nobody"),
        (" ", "Nobody"),
    ],
)
def test_a_doubtful_name_is_refused(typed, message):
    with pytest.raises(InputError, match=message):
        find_player(typed, ROSTER)


def test_minutes_follow_substitutions_and_sendings_off():
    rows = [(1, 10.0 + n, "pass", f"p{n}", None, None) for n in range(11)]
    rows += [
        (1, 1800, "card", "p1", "red", None),
        (2, 900, "substitution", "p2", None, "s1"),
        (2, 1000, "card", "bench", "red", None),
        (2, 1200, "card", "p3", "yellow", None),
        (2, 2800, "substitution", "p4", None, "s2"),
        (2, 2900, "pass", "s1", None, None),
    ]
    events = pd.DataFrame(rows, columns=["period", "time", "type", "player", "card", "recipient"])
    events = events.assign(match="m", team="Reds")
    minutes = minutes_played(events).set_index("player")["minutes"]
    assert minutes[["p0", "p1", "p2", "p3", "s1", "s2"]].tolist() == [90, 30, 60, 90, 30, 1]
    assert "bench" not in minutes
    assert minutes_played(events[events["type"] != "substitution"])["minutes"].isna().all()


def as_events(rows, complete):
    return rows[["match", "team", "player", "player_id", "position", "x", "y"]].assign(
        period=1,
        time=np.random.default_rng(0).uniform(0, 2700, len(rows)),
        type="pass",
        success=complete,
        end_x=rows["x"] + 10 * np.cos(rows["direction"]),
        end_y=rows["y"] + 10 * np.sin(rows["direction"]),
    )


def test_a_pass_adds_value_if_it_goes_forward_and_arrives():
    rows, rng = simulated(("AB",))
    found = PassLog.of(as_events(rows, rng.random(len(rows)) < 0.8), "epl-2017").passes
    arrived, along = found[found["complete"]], np.cos(found["direction"])
    assert arrived["added"][along > 0.8].mean() > 0 > arrived["added"][along < -0.8].mean()
    assert found["added"][~found["complete"]].mean() < -0.01


def test_kick_tables_are_recognised_and_judged_as_meant(shared_data, tmp_path):
    file = next((shared_data / "aleague").iterdir())
    found = PassLog.of(file, "epl-2017").passes.set_index("pass")
    p = passes.predict(file, meant=True, position_error=0).set_index("pass")["p"]
    assert expit(found["log_odds"]).to_numpy() == pytest.approx(p[found.index], abs=0.03)
    as_events(simulated(("AB",))[0], True).to_csv(tmp_path / "events.csv", index=False)
    with pytest.raises(InputError, match="give only one kind"):
        passes.passers([file, tmp_path])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--team", "C"], "Unknown team"),
        (["--min-passes", 999], "Nobody has 999 passes"),
        (["--compare", "A1"], "two or more"),
        (["--compare", "A1", "player a1"], "more than once"),
        (["--fit", "aleague-2024"], "fit"),
        ([], "Every one of these passes is complete"),
    ],
)
def test_a_slip_is_refused_before_any_sampling(run, options, message):
    as_events(simulated(("AB",), each=60)[0], True).to_csv("events.csv", index=False)
    result = run("passes", "passers", "events.csv", *options)
    assert result.status == 2
    assert message in result.err


@pytest.mark.slow
def test_planted_passers_are_found_and_a_saved_fit_gives_the_same(run):
    rows, rng = simulated()
    skill = pd.Series(rng.normal(0, 0.45, 88), sorted(set(rows["player_id"])))
    shift = rows["player_id"].map(skill) + rows["team"].map({"A": 0.5, "B": -0.5}).fillna(0)
    chance = expit(rows["log_odds"] + shift)
    as_events(rows, rng.random(len(rows)) < chance).to_parquet("events.parquet")
    command = ("passes", "passers", "events.parquet")
    assert run(*command, "--save", "fit.nc", "--out", "all.csv", "--plot", "all.png").status == 0
    table = pd.read_csv("all.csv", index_col="player_id")
    true = 100 * (chance - expit(rows["log_odds"])).groupby(rows["player_id"]).mean()[table.index]
    true -= true.groupby(table["position"]).transform("mean")
    assert true.corr(table["above"]) > 0.9
    assert true.between(table["above_low"], table["above_high"]).mean() > 0.8
    assert table.groupby("team")["from_team"].mean().agg(["idxmax", "idxmin"]).tolist() == [*"AB"]

    few = passes.passers("events.parquet", load_fit("fit.nc"), team="a", position="defender")
    assert len(few) == 4
    for name in ("above", "rank", "p_top_quarter", "added_above"):
        assert few[name].tolist() == pytest.approx(table.loc[few["player_id"], name].tolist())
    shown = run(*command, "--fit", "fit.nc", "--compare", "a5", "B5", "--plot", "two.png")
    assert shown.status == 0
    assert "p_better" in shown.out
    assert "other passes" not in shown.err

    some = pd.read_parquet("events.parquet").query("match < 'C'")
    refitted = passes.passers(some, "fit.nc").set_index("player_id")
    assert refitted["passes"].sum() == len(some)
    assert 0.6 < refitted["above"].corr(table["above"]) < 0.99
