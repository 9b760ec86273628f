"""Scoring a fit on some passes, or a model with each of their matches held out in turn."""

from pathlib import Path

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.columns import KEY
from bayesfoot.data.kicks.reading import Kicks, KickSources, read_kicks
from bayesfoot.errors import InputError
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.spec import load_spec
from bayesfoot.passing.fits import DEFAULT_FIT, pass_posterior
from bayesfoot.passing.models.struck.pass_model import FAMILIES, PassModel
from bayesfoot.passing.prediction import Predictions, predictions
from bayesfoot.passing.scoring.record import seen_matches
from bayesfoot.passing.scoring.scorecard import Scorecard, scorecard
from bayesfoot.passing.selection import judged_passes
from bayesfoot.passing.situations import contenders


def score(
    kicks: KickSources,
    fit: FitSource | None = None,
    *,
    held_out: bool = False,
    model: str | Path | None = None,
    paper_filter: bool | None = None,
    seed: int | None = None,
) -> pd.DataFrame:
    """Scores for all the passes and by match, beside those of the base rate.

    Either of a `fit` (the bundled one by default), or of a `model` that is refitted with each match
    `held_out`. The column `basis` says whether the fit had seen the passes. Offsides are left out;
    `paper_filter` keeps only what the paper would, as a held-out `paper` model does by default.
    """
    return evaluate(
        kicks, fit, held_out=held_out, model=model, paper_filter=paper_filter, seed=seed
    ).scores


def evaluate(
    kicks: KickSources,
    fit: FitSource | None = None,
    *,
    held_out: bool = False,
    model: str | Path | None = None,
    paper_filter: bool | None = None,
    seed: int | None = None,
) -> Scorecard:
    """The table of `score`, with the calibration bins, ROC points and confusion counts."""
    if held_out and fit is not None:
        raise InputError("--held-out refits a model, so it takes --model and not --fit.")
    if model is not None and not held_out:
        raise InputError("--model is for --held-out. To score a saved fit, give it with --fit.")
    if held_out:
        return _held_out(read_kicks(kicks), model, paper_filter, seed or 0)
    found = load_fit(DEFAULT_FIT if fit is None else fit, kind="passes")
    posterior, given = pass_posterior(found, seed), read_kicks(kicks)
    limits = posterior.formula.spec if posterior.formula.is_paper else load_spec("paper", FAMILIES)
    judged = judged_passes(given, limits if paper_filter else None)
    predicted = predictions(judged, posterior)
    return scorecard(judged, predicted, found.attrs["model"], seen=seen_matches(found, given))


def _held_out(
    kicks: Kicks, model: str | Path | None, paper_filter: bool | None, seed: int
) -> Scorecard:
    # These import PyMC, which scoring a saved fit does without.
    from bayesfoot.passing.fitting import DEFAULT_MODEL
    from bayesfoot.passing.scoring.held_out import folds_of, held_out_predictions

    formula = PassModel(load_spec(model or DEFAULT_MODEL, FAMILIES))
    is_filtered = formula.is_paper and paper_filter is not False
    fitted = judged_passes(kicks, formula.spec if is_filtered else None)
    predicted, folds = held_out_predictions(fitted, formula, seed), folds_of(fitted)
    if paper_filter and not is_filtered:
        # The filter looks at the outcome, so it picks what is scored and not what is learnt from.
        judged = judged_passes(fitted, load_spec("paper", FAMILIES))
        kept = _keys(fitted).isin(_keys(judged))
        of_kept = kept[contenders(fitted)["kick"]]
        predicted = Predictions(predicted.passes[kept], predicted.players[of_kept])
        fitted, folds = judged, folds[kept]
        if len(np.unique(folds)) < 2:
            raise InputError(f"{kicks.source}: the paper's filter leaves passes of one match only.")
    return scorecard(fitted, predicted, formula.spec.name, folds=folds)


def _keys(kicks: Kicks) -> pd.MultiIndex:
    return pd.MultiIndex.from_frame(kicks.passes[KEY])
