"""Scoring a fit on some passes, or a model with each of their matches held out in turn."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.columns import KEY
from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource
from bayesfoot.inference.storage import spec_of
from bayesfoot.passing.fits import fits_for, pass_posterior
from bayesfoot.passing.models.families import model_for, pass_model
from bayesfoot.passing.models.protocol import PassModel
from bayesfoot.passing.prediction import Predictions, in_order, predictions
from bayesfoot.passing.scoring.record import seen_matches
from bayesfoot.passing.scoring.scorecard import IN_SAMPLE, MIXED, Scorecard, scorecard
from bayesfoot.passing.situations import contenders
from bayesfoot.text import counted

log = logging.getLogger(__name__)


MOST_FOLDS = 10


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
        return _held_out(given, model_for(given, model, meant), paper_filter, seed or 0)
    # Of two models, the last is `meant`, which also takes the passes that name no receiver.
    chooser = pass_model(spec_of(fits_for(given, fit, meant)[-1][1]))
    judged = chooser.select(given, bool(paper_filter))
    fits = fits_for(judged, fit, meant)
    parts = [(rows, predictions(judged.take(rows), pass_posterior(f, seed))) for rows, f in fits]
    names = " and ".join(found.attrs["model"] for _, found in fits)
    seen = [match for _, found in fits for match in seen_matches(found, given)]
    card = scorecard(judged, in_order(judged, parts), names, seen=seen)
    if (basis := card.overall["basis"]) in (IN_SAMPLE, MIXED):
        log.warning(
            f"These scores are {basis}: the fit was made from matches with the same names or "
            "kicks, which flatters it. Held-out scores are fair."
        )
    return card


def _held_out(kicks: Kicks, model: PassModel, paper_filter: bool | None, seed: int) -> Scorecard:
    is_filtered = model.is_filtered and paper_filter is not False
    fitted = model.select(kicks, is_filtered)
    predicted, folds = held_out_predictions(fitted, model, seed), folds_of(fitted)
    if paper_filter and not is_filtered:
        # The filter looks at the outcome, so it picks what is scored and not what is learnt from.
        judged = model.select(fitted, True)
        kept = _keys(fitted).isin(_keys(judged))
        of_kept = kept[contenders(fitted)["kick"]]
        predicted = Predictions(predicted.passes[kept], predicted.players[of_kept])
        fitted, folds = judged, folds[kept]
        if len(np.unique(folds)) < 2:
            raise InputError(f"{kicks.source}: the paper's filter leaves passes of one match only.")
    return scorecard(fitted, predicted, model.spec.name, folds=folds)


def _keys(kicks: Kicks) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(kicks.passes[KEY])


def folds_of(kicks: Kicks) -> np.ndarray:
    """Each pass's fold: its match, or with more than `MOST_FOLDS` matches, a group of them."""
    return pd.factorize(kicks.passes["match"])[0] % MOST_FOLDS


def held_out_predictions(kicks: Kicks, model: PassModel, seed: int = 0) -> Predictions:
    """Refits without each fold, and predicts that fold."""
    folds, rng = folds_of(kicks), np.random.default_rng(seed)
    if not folds.any():
        raise InputError(f"{kicks.source}: holding matches out needs at least two of them.")
    log.info(f"Refitting {counted(folds.max() + 1, 'time')}, with matches held out in turn")
    held = (np.flatnonzero(folds == fold) for fold in range(folds.max() + 1))
    pairs = zip(held, model.refits(kicks, folds, rng), strict=True)
    return in_order(kicks, ((rows, predictions(kicks.take(rows), fit)) for rows, fit in pairs))
