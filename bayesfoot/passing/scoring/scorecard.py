"""Predictions set against what happened, as tables in which no single pass appears."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.passing.prediction import Predictions
from bayesfoot.passing.scoring import metrics
from bayesfoot.passing.situations import contenders

HELD_OUT, IN_SAMPLE, NEW, MIXED = "held out", "in sample", "new", "partly in sample"
BASE_RATE, ALL_MATCHES = "base rate", "all"


class Scorecard(NamedTuple):
    """`scores` has two rows for all the passes, the model's and the base rate's, then two a match.

    `calibration` and `roc` are those of `metrics`. `confusion` counts received `passes` by the
    `actual` and the `predicted` receiver's side and position, and those with the `right_player`.
    """

    scores: pd.DataFrame
    calibration: pd.DataFrame
    roc: pd.DataFrame
    confusion: pd.DataFrame

    @property
    def overall(self) -> pd.Series:
        return self.scores.iloc[0]

    @property
    def base_rate(self) -> pd.Series:
        return self.scores.iloc[1]


def completed(kicks: Kicks) -> np.ndarray:
    return (kicks.passes["outcome"] == "complete").to_numpy()


def scorecard(
    kicks: Kicks,
    predicted: Predictions,
    model: str,
    *,
    seen: Collection[str] = (),
    folds: np.ndarray | None = None,
) -> Scorecard:
    """Give the `folds` of held-out predictions, or else the matches that the fit has `seen`."""
    complete, match = completed(kicks), kicks.passes["match"]
    receivers = _receivers(kicks, predicted)
    passes = pd.DataFrame(
        {"complete": complete, "right_player": receivers["right_player"]}, match.index
    )
    by_model = passes.assign(
        p=predicted.passes["p"].to_numpy(),
        basis=np.where(match.isin(seen), IN_SAMPLE, NEW) if folds is None else HELD_OUT,
    )
    by_base_rate = passes.assign(
        p=complete.mean() if folds is None else _rate_elsewhere(complete, folds),
        basis=IN_SAMPLE if folds is None else HELD_OUT,
    )
    rows = []
    for name, members in [(ALL_MATCHES, match.index), *match.groupby(match).groups.items()]:
        rows.append({"match": name, "model": model, **_scores(by_model.loc[members])})
        # A base rate ranks no passes and names no receiver.
        blind = _scores(by_base_rate.loc[members]) | {"auc": np.nan, "receiver_accuracy": np.nan}
        rows.append({"match": name, "model": BASE_RATE, **blind})
    confusion = receivers.groupby(["actual", "predicted"], as_index=False).agg(
        passes=("right_player", "size"), right_player=("right_player", "sum")
    )
    p = by_model["p"].to_numpy()
    return Scorecard(
        pd.DataFrame(rows), metrics.calibration(p, complete), metrics.roc(p, complete), confusion
    )


def _scores(passes: pd.DataFrame) -> dict[str, str | float]:
    p, complete = passes["p"].to_numpy(), passes["complete"].to_numpy()
    return {
        "basis": passes["basis"].iloc[0] if passes["basis"].nunique() == 1 else MIXED,
        "passes": len(passes),
        "log_loss": metrics.log_loss(p, complete),
        "brier": metrics.brier(p, complete),
        "auc": metrics.auc(p, complete),
        "accuracy": metrics.accuracy(p, complete),
        "receiver_accuracy": passes["right_player"].astype(float).mean(),
        "mean_p": p.mean(),
        "completion_rate": complete.mean(),
        "calibration_error": metrics.calibration_error(p, complete),
    }


def _rate_elsewhere(complete: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """For each pass, the completion rate in the folds that it isn't in."""
    completions, passes = np.bincount(folds, complete), np.bincount(folds)
    return ((completions.sum() - completions) / (passes.sum() - passes))[folds]


def _receivers(kicks: Kicks, predicted: Predictions) -> pd.DataFrame:
    """A row for each pass that somebody received, by its number."""
    players = contenders(kicks)
    kinds = (players["role"] + " " + players["position"].fillna("")).str.strip().to_numpy()
    actual = np.flatnonzero(players["received"])
    received = players["kick"].to_numpy()[actual]
    # By row and not by name, since both sides may have a "9".
    likeliest = players.assign(p=predicted.players["p"].to_numpy()).groupby("kick")["p"].idxmax()
    named = likeliest.to_numpy()[received]
    return pd.DataFrame(
        {"actual": kinds[actual], "predicted": kinds[named], "right_player": actual == named},
        index=received,
    )
