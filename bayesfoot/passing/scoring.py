"""A pass model against what happened: scores, held-out refits, and the checks that a fit keeps."""

import logging
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.kicks.columns import MOTION
from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.errors import InputError
from bayesfoot.inference.checks import statistic_check
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.storage import table_hash
from bayesfoot.passing.fits import model_for, posteriors_for
from bayesfoot.passing.models.protocol import ByPass, PassModel, PassPosterior
from bayesfoot.passing.prediction import Predictions, predictions
from bayesfoot.passing.situations import contenders
from bayesfoot.text import counted

log = logging.getLogger(__name__)

HELD_OUT, IN_SAMPLE, NEW, MIXED = "held out", "in sample", "new", "partly in sample"
BASE_RATE, ALL_MATCHES = "base rate", "all"
MOST_FOLDS = 10
SUREST = 1e-6  # the integrator rounds smaller chances to 0, whose logarithm would be infinite
CALIBRATION_BINS = 10
CUT_OFFS = np.arange(201) / 200


class Scorecard(NamedTuple):
    """`scores` has two rows for all the passes, the model's and the base rate's, then two a match.

    `calibration` and `roc` are the curves' points. `confusion` counts received `passes` by the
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
    receivers, p = _receivers(kicks, predicted), predicted.passes["p"].to_numpy()
    by_model = match.to_frame().assign(
        p=p,
        complete=complete,
        right_player=receivers["right_player"],
        basis=np.where(match.isin(seen), IN_SAMPLE, NEW) if folds is None else HELD_OUT,
    )
    by_base_rate = by_model.assign(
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
    return Scorecard(pd.DataFrame(rows), calibration(p, complete), roc(p, complete), confusion)


def _scores(passes: pd.DataFrame) -> dict[str, str | float]:
    p, complete = passes["p"].to_numpy(), passes["complete"].to_numpy()
    return {
        "basis": passes["basis"].iloc[0] if passes["basis"].nunique() == 1 else MIXED,
        "passes": len(passes),
        "log_loss": log_loss(p, complete),
        "brier": brier(p, complete),
        "auc": auc(p, complete),
        "accuracy": accuracy(p, complete),
        "receiver_accuracy": passes["right_player"].astype(float).mean(),
        "mean_p": p.mean(),
        "completion_rate": complete.mean(),
        "calibration_error": calibration_error(p, complete),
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


def score(
    kicks: KickSources,
    fit: FitSource | None = None,
    *,
    meant: bool = False,
    held_out: bool = False,
    model: str | Path | None = None,
    paper_filter: bool | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """Scores a pass model against what happened, beside the base rate.

    Parameters
    ----------
    kicks
        Kick tables with their outcomes: files, folders or zips, a DataFrame, or `Kicks`.
    fit
        A pass fit, its path, or the name of a bundled one: by default `aleague-2024`, or for
        passes as meant, `worldcup-aleague`.
    meant
        Judge each pass as it was meant. This is the default for passes without velocities.
    held_out
        In place of a fit, refit `model` with each match held out in turn.
    model
        `extended`, `paper`, `meant`, or the path of your edited copy of one.
    paper_filter
        Score only the passes that the paper would keep, as a held-out `paper` does by default.
        Offsides are always left out.
    seed
        For the draws. Without it, they are the same each time.

    Returns
    -------
    pandas.DataFrame
        A row for the model and one for the base rate, for all the passes and then for each match.
        The column `basis` says whether the fit had seen them.
    """
    choices: dict = {"model": model, "paper_filter": paper_filter, "seed": seed}
    return evaluate(kicks, fit, meant=meant, held_out=held_out, **choices).scores


def evaluate(
    kicks: KickSources,
    fit: FitSource | None = None,
    *,
    meant: bool = False,
    held_out: bool = False,
    model: str | Path | None = None,
    paper_filter: bool | None = None,
    seed: int | None = None,
) -> Scorecard:
    """The table of `score`, with the calibration bins, ROC points and confusion counts.

    Parameters
    ----------
    kicks, fit, meant, held_out, model, paper_filter, seed
        As for `score`.

    Returns
    -------
    Scorecard
        The tables `scores`, `calibration`, `roc` and `confusion`. `plot_scores` draws it.
    """
    if held_out and fit is not None:
        raise InputError(
            "Holding matches out refits a model, so it takes a model and not a fit.",
            see=["held_out", "model", "fit"],
        )
    if model is not None and not held_out:
        raise InputError(
            "A model is scored only with matches held out. Ask for that, or give a fit.",
            see=["held_out", "fit"],
        )
    given = read_kicks(kicks)
    if held_out:
        chosen = model_for(given, model, meant)
        # The filter looks at the outcome. Only a model that was made for it learns under it.
        fitted = chosen.select(given, chosen.is_filtered and paper_filter is not False)
        judged = chosen.select(fitted, True) if paper_filter else fitted
        return held_out_scorecard(fitted, chosen, seed or 0, judged)
    posteriors, _ = posteriors_for(given, fit, meant, seed)
    # Of two models, the last is `meant`, which also takes the passes that name no receiver.
    judged = posteriors[max(posteriors)].model.select(given, bool(paper_filter))
    judges = posteriors_for(judged, fit, meant, seed)
    seen = [match for one in posteriors.values() for match in seen_matches(one, given)]
    names = " and ".join(pd.unique(judges.models[judges.keys.argsort()]))
    card = scorecard(judged, predictions(judged, judges), names, seen=seen)
    if (basis := card.overall["basis"]) in (IN_SAMPLE, MIXED):
        log.warning(
            f"These scores are {basis}: the fit was made from matches with the same names or "
            "kicks, which flatters it. Held-out scores are fair."
        )
    return card


def held_out_posteriors(
    kicks: Kicks, model: PassModel, seed: int = 0, judged: Kicks | None = None
) -> ByPass:
    """For each of the `judged` passes, or for all, a refit to the `kicks` of other matches.

    Its key is its fold: the match, or with more than `MOST_FOLDS` matches, a group of them.
    """
    from bayesfoot.passing.models.observed import refits  # PyMC is slow to import

    matches = pd.Index(kicks.passes["match"].unique())
    folds, keys = (
        matches.get_indexer(one.passes["match"]) % MOST_FOLDS for one in (kicks, judged or kicks)
    )
    if len(set(keys)) < 2:
        raise InputError(f"{kicks.source}: holding matches out needs passes of at least two.")
    log.info(f"Refitting {counted(folds.max() + 1, 'time')}, with matches held out in turn")
    return ByPass(dict(refits(model, kicks, folds, seed)), keys)


def held_out_scorecard(kicks: Kicks, model: PassModel, seed: int, judged: Kicks) -> Scorecard:
    refitted = held_out_posteriors(kicks, model, seed, judged)
    return scorecard(judged, predictions(judged, refitted), model.spec.name, folds=refitted.keys)


def recorded(fit: FitSource, name: str) -> pd.DataFrame:
    return recorded_group(fit, name).to_dataframe().reset_index(drop=True)


def scorecard_of(fit: FitSource) -> Scorecard:
    """The scores that were worked out when a fit was made.

    Parameters
    ----------
    fit
        A pass fit, its path, or the name of a bundled one.

    Returns
    -------
    Scorecard
        As from `evaluate`, with matches held out if the fit had two or more.
    """
    return Scorecard(*(recorded(fit, name) for name in Scorecard._fields))


def seen_matches(posterior: PassPosterior, kicks: Kicks) -> list[str]:
    """The matches in `kicks` that have the name, or the very kicks, of one in the fit's data."""
    known, prints = posterior.attrs["matches"], fingerprints(kicks)
    return list(prints.index[prints.index.isin(known) | prints.isin(known)])


def fingerprints(kicks: Kicks) -> pd.Series:
    return kicks.passes.groupby("match")[MOTION].apply(table_hash).rename("fingerprint")


def check(fit: FitSource) -> pd.DataFrame:
    """Sets a fit's completions against simulated ones: in all, by match, and by kind of pass.

    Parameters
    ----------
    fit
        A pass fit, its path, or the name of a bundled one.

    Returns
    -------
    pandas.DataFrame
        A row for each group of passes: its `measure`, `check` and `passes`, the `observed` rate,
        the `expected` one with its interval, and a `p_value`. `verdict` is passes, doubtful or
        rejected, and `reading` says why.
    """
    bins = recorded_group(fit, "completions", ("passes", "events"))
    rows = []
    for i, passes in enumerate(bins["passes"].to_numpy()):
        rates = bins["observed"][i].item() / passes, bins["replicated"][:, i].to_numpy() / passes
        where = {"measure": bins["measure"][i].item(), "check": bins["label"][i].item()}
        rows.append(where | {"passes": passes} | statistic_check(*rates, "completion"))
    return pd.DataFrame(rows)


def recorded_group(fit: FitSource, name: str, kind: str | tuple[str, ...] = "passes") -> xr.Dataset:
    """A fit that failed its diagnostics may be examined, once it is in memory."""
    fit = load_fit(fit, kind=kind, allow_unsound=isinstance(fit, xr.DataTree))
    if name not in fit.children:
        raise InputError(f"{fit.attrs['title']} was fitted to no passes, so it has no {name}.")
    return fit[name].to_dataset()


def log_loss(p: np.ndarray, happened: np.ndarray) -> float:
    """Here and below, `p` are the chances of the outcomes `happened`, which are booleans."""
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
