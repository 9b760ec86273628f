"""Predictions for each match from a fit to the others."""

import logging

import numpy as np
import pandas as pd

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.errors import InputError
from bayesfoot.inference.laplace import Laplace
from bayesfoot.passing.models.struck.hierarchy import build_model
from bayesfoot.passing.models.struck.pass_model import PassModel
from bayesfoot.passing.models.struck.posterior import PassPosterior
from bayesfoot.passing.prediction import Predictions, predictions
from bayesfoot.passing.situations import contenders
from bayesfoot.text import counted

log = logging.getLogger(__name__)

MOST_FOLDS = 10
DRAWS = 100


def folds_of(kicks: Kicks) -> np.ndarray:
    """Each pass's fold: its match, or with more than `MOST_FOLDS` matches, a group of them."""
    return pd.factorize(kicks.passes["match"])[0] % MOST_FOLDS


def held_out_predictions(kicks: Kicks, formula: PassModel, seed: int = 0) -> Predictions:
    """Refits by Laplace's approximation without each fold, and predicts that fold.

    The refits take all matches to be alike, because a hierarchy's joint mode overstates its
    spreads. So these are good point predictions, with intervals too narrow for a new match.
    """
    folds, rng = folds_of(kicks), np.random.default_rng(seed)
    if not folds.any():
        raise InputError(f"{kicks.source}: holding matches out needs at least two of them.")
    log.info(f"Refitting {counted(folds.max() + 1, 'time')}, with matches held out in turn")
    model = build_model(kicks, formula, matches_differ=False)
    laplace = Laplace(model, formula.parameters)
    match_folds = np.arange(len(model.coords["match"])) % MOST_FOLDS
    player_folds = folds[contenders(kicks)["kick"]]
    passes, players = [], []
    for fold in np.unique(folds):
        model.set_data("fitted", (match_folds != fold).astype(float))
        alike = {"sd_match_sigma": np.zeros(DRAWS), "sd_match_lam": np.zeros(DRAWS)}
        posterior = PassPosterior.for_new_match(formula, laplace.draws(DRAWS, rng) | alike, rng)
        predicted = predictions(kicks.take(folds == fold), posterior)
        passes.append(predicted.passes.set_axis(np.flatnonzero(folds == fold)))
        players.append(predicted.players.set_axis(np.flatnonzero(player_folds == fold)))
    return Predictions(pd.concat(passes).sort_index(), pd.concat(players).sort_index())
