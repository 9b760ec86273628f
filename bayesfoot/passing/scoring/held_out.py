"""Predictions for each match from a fit to the others."""

import logging

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.errors import InputError
from bayesfoot.passing.models.protocol import PassModel
from bayesfoot.passing.prediction import Predictions, in_order, predictions
from bayesfoot.text import counted

log = logging.getLogger(__name__)

MOST_FOLDS = 10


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
