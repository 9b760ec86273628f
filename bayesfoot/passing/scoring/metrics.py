"""How good probabilities `p` are for the outcomes `happened`, an array of booleans."""

import numpy as np
import pandas as pd

SUREST = 1e-6  # the integrator rounds smaller chances to 0, whose logarithm would be infinite
CALIBRATION_BINS = 10
CUT_OFFS = np.arange(201) / 200


def log_loss(p: np.ndarray, happened: np.ndarray) -> float:
    return float(-np.log(np.where(happened, p, 1 - p).clip(SUREST)).mean())


def brier(p: np.ndarray, happened: np.ndarray) -> float:
    return float(((p - happened) ** 2).mean())


def accuracy(p: np.ndarray, happened: np.ndarray) -> float:
    return float(((p >= 0.5) == happened).mean())


def auc(p: np.ndarray, happened: np.ndarray) -> float:
    """The chance that a success is rated above a failure, a tie counting half."""
    successes, failures = happened.sum(), (~happened).sum()
    if not successes or not failures:
        return np.nan
    wins = pd.Series(p).rank()[happened].sum() - successes * (successes + 1) / 2
    return float(wins / successes / failures)


def calibration(p: np.ndarray, happened: np.ndarray) -> pd.DataFrame:
    """For each tenth of the scale that is used: `passes, mean_p, completed`."""
    bins = np.minimum((p * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    grouped = pd.DataFrame({"p": p, "happened": happened}).groupby(bins)
    table = grouped.agg(passes=("p", "size"), mean_p=("p", "mean"), completed=("happened", "sum"))
    return table.reset_index(drop=True)


def calibration_error(p: np.ndarray, happened: np.ndarray) -> float:
    """The gap between prediction and outcome in each bin of `calibration`, averaged over passes."""
    bins = calibration(p, happened)
    return float((bins["passes"] * bins["mean_p"] - bins["completed"]).abs().sum() / len(p))


def roc(p: np.ndarray, happened: np.ndarray) -> pd.DataFrame:
    """The shares of successes (`hits`) and failures (`false_alarms`) at or above each `cut_off`.

    The cut-offs are fixed, so that the table gives away no single pass.
    """

    def share_above(ratings: np.ndarray) -> np.ndarray | float:
        below = np.searchsorted(np.sort(ratings), CUT_OFFS)
        return 1 - below / len(ratings) if len(ratings) else np.nan

    shares = {"hits": share_above(p[happened]), "false_alarms": share_above(p[~happened])}
    return pd.DataFrame({"cut_off": CUT_OFFS, **shares})
