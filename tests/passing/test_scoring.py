import math

import numpy as np
import pandas as pd
import pytest

from bayesfoot import passes, read_kicks
from bayesfoot.passing import scoring
from bayesfoot.passing.fits import pass_model, pass_posterior, published_fit
from bayesfoot.passing.models.observed import completions, simulated_completions
from bayesfoot.passing.models.struck.reception_profile import reception_profile
from bayesfoot.passing.prediction import Predictions
from bayesfoot.passing.scoring import check, scorecard
from bayesfoot.passing.selection import judged_passes

RNG = np.random.default_rng(0)
P = RNG.random(200).round(2).clip(0.01, 0.99)  # rounded, so that there are ties
HAPPENED = RNG.random(200) < P**0.5
PAIRS = list(zip(P, HAPPENED, strict=True))


def test_log_loss_brier_and_accuracy_match_plain_loops():
    assert scoring.log_loss(P, HAPPENED) == pytest.approx(
        -sum(math.log(p if y else 1 - p) for p, y in PAIRS) / 200
    )
    assert scoring.brier(P, HAPPENED) == pytest.approx(
        sum((1 - p if y else p) ** 2 for p, y in PAIRS) / 200
    )
    assert scoring.accuracy(P, HAPPENED) == sum(p >= 0.5 if y else p < 0.5 for p, y in PAIRS) / 200


def test_a_sure_mistake_costs_much_but_not_infinity():
    assert scoring.log_loss(np.ones(1), np.zeros(1, bool)) == pytest.approx(math.log(1e6))


def test_auc_is_the_share_of_pairs_in_order_and_the_area_under_the_roc_curve():
    pairs = [(a > b) + (a == b) / 2 for a in P[HAPPENED] for b in P[~HAPPENED]]
    assert scoring.auc(P, HAPPENED) == pytest.approx(np.mean(pairs))
    curve = scoring.roc(P, HAPPENED)
    assert -np.trapezoid(curve["hits"], curve["false_alarms"]) == pytest.approx(np.mean(pairs))
    assert math.isnan(scoring.auc(P, np.ones(200, bool)))


def test_calibration_error_weighs_each_bin_by_its_passes():
    p, happened = np.array([0.12, 0.18, 0.9, 0.95, 1.0]), np.array([1, 0, 1, 1, 0], bool)
    assert list(scoring.calibration(p, happened)["passes"]) == [2, 3]
    expected = 2 / 5 * (0.5 - 0.15) + 3 / 5 * (0.95 - 2 / 3)
    assert scoring.calibration_error(p, happened) == pytest.approx(expected)


def duels(results):
    """A pass for each (match, who received it), between two players who are both called 9."""
    rows = []
    for number, (match, receiver) in enumerate(results):
        outcome = {"teammate": "complete", "opponent": "intercepted", None: "out"}[receiver]
        for role, name, x, y, vx in (
            ("ball", None, 0, 0, 12),
            ("passer", "10", -1, 0, 0),
            ("teammate", "9", 18, 3, 0),
            ("opponent", "9", 18, -3, 0),
        ):
            after = {"received": role == receiver, "outcome": outcome if role == "ball" else None}
            rows.append(
                {"match": match, "pass": number, "role": role, "player": name}
                | {"x": x, "y": y, "vx": vx, "vy": 0}
                | after
            )
    return judged_passes(pd.DataFrame(rows))


RESULTS = [("a", "teammate")] * 3 + [("a", "opponent"), ("b", "teammate"), ("b", None)]
FAVOURS_US = Predictions(pd.DataFrame({"p": [0.7] * 6}), pd.DataFrame({"p": [0.7, 0.2] * 6}))


def test_the_receiver_is_judged_on_received_passes_and_not_by_name():
    card = scorecard(duels(RESULTS), FAVOURS_US, "m")
    assert card.overall["receiver_accuracy"] == 4 / 5
    assert card.confusion.to_numpy().tolist() == [
        ["opponent", "teammate", 1, 0],
        ["teammate", "teammate", 4, 4],
    ]


def test_a_held_out_base_rate_comes_from_the_other_matches():
    card = scorecard(duels(RESULTS), FAVOURS_US, "m", folds=np.array([0, 0, 0, 0, 1, 1]))
    base = card.scores.query("model == 'base rate'").set_index("match")
    assert base.loc[["a", "b"], "mean_p"].tolist() == [1 / 2, 3 / 4]
    assert set(card.scores["basis"]) == {"held out"}


def test_matches_that_the_fit_has_seen_are_marked():
    scores = scorecard(duels(RESULTS), FAVOURS_US, "m", seen=["b"]).scores.query("model == 'm'")
    assert list(scores["basis"]) == ["partly in sample", "new", "in sample"]


@pytest.mark.parametrize(("complete", "verdict"), [(50, "passes"), (70, "rejected")])
def test_the_check_tells_a_fair_duel_from_a_lopsided_one(complete, verdict):
    kicks = duels([("a", "teammate")] * complete + [("a", "opponent")] * (100 - complete))
    fit, model = published_fit(), pass_model("paper")
    simulated = simulated_completions(model.pymc_model(kicks), fit, new_matches=True)
    groupings = pd.DataFrame({"all": "all passes", "match": "a"} | model.measures(kicks, fit))
    fit["completions"] = completions(groupings, scoring.completed(kicks), simulated)
    checks = check(fit)
    # By symmetry each pass is a coin toss, so the count is binomial.
    rates = checks.loc[0, ["expected_low", "expected", "expected_high"]].tolist()
    assert rates == pytest.approx([0.42, 0.5, 0.58], abs=0.015)
    assert set(checks["verdict"]) == {verdict}
    assert list(checks["check"][2:]) == ["15 to 20 m", "under 0.5 m", "over 8 m", "4 to 8 m"]


@pytest.mark.parametrize("fit", ["spearman-2017", "aleague-2024"])
@pytest.mark.parametrize(
    "ball", [{}, {"vz": 7.0}, {"vx": 0.0, "vy": 0.0}, {"vx": 12.0, "vy": 6.5}]
)  # the last runs into a block
def test_figure_4_adds_up_to_the_predictions(fit, ball):
    table = passes.example().to_table()
    for column, value in ball.items():
        table.loc[0, column] = value
    detail = reception_profile(read_kicks(table), pass_posterior(fit))
    totals = detail.cumulative[..., -1].mean(axis=0)
    areas = np.trapezoid(detail.density.mean(axis=0), detail.path[detail.along])
    assert areas == pytest.approx(totals, abs=0.01)
    missing = passes.predict(table, fit, by="player")["p"].to_numpy() - totals
    assert missing.min() > -1e-4
    assert missing.sum() < detail.stray + 0.006


def test_a_pass_with_no_team_mate_is_left_out_as_meant_and_said_to_be():
    table = duels(RESULTS).to_table()
    kicks = read_kicks(table[(table["role"] != "teammate") | (table["pass"] != "3")])
    assert len(pass_model("extended").select(kicks)) == 6
    assert pass_model("meant").select(kicks).unusable["reason"].tolist() == ["with no team-mate"]
