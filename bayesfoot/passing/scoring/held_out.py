"""Predictions for each match from a fit to the others."""

import logging

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.errors import InputError
from bayesfoot.passing.models.protocol import PassModel
from bayesfoot.passing.prediction import Predictions, predictions
from bayesfoot.passing.situations import contenders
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
    player_folds = folds[contenders(kicks)["kick"]]
    passes, players = [], []
    for fold, posterior in enumerate(model.refits(kicks, folds, rng)):
        predicted = predictions(kicks.take(folds == fold), posterior)
        passes.append(predicted.passes.set_axis(np.flatnonzero(folds == fold)))
        players.append(predicted.players.set_axis(np.flatnonzero(player_folds == fold)))
    return Predictions(pd.concat(passes).sort_index(), pd.concat(players).sort_index())
