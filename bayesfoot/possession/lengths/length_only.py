"""Markov and classical distributions as models of length alone, under one hierarchy."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt

from bayesfoot.data.counts import Counts
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.lengths.classical import CLASSICAL, CUT_OFF
from bayesfoot.possession.lengths.design import Design
from bayesfoot.possession.lengths.effects import (
    FAMILIES,
    distribution_from_effects,
    parameters_of,
    total_effect,
)
from bayesfoot.possession.lengths.likelihood import observe
from bayesfoot.possession.lengths.model import pooled_model
from bayesfoot.possession.lengths.segments import Segments

LENGTH_FAMILIES = (*FAMILIES, *CLASSICAL)


def finished_lengths(counts: Counts) -> Design:
    """The possessions that every distribution can score: finished, and within the cut-off.

    How they ended is forgotten, so all of them count as losses.
    """
    cells = counts.cells.assign(loss=lambda c: c["shot"] + c["loss"], shot=0, censored=0)
    kept = cells[(cells["loss"] > 0) & (cells["length"] <= CUT_OFF)]
    return Design.of(replace(counts, cells=kept))


def length_model(design: Design, spec: ModelSpec) -> pm.Model:
    """For a design from `finished_lengths`, and a specification `without_shots`."""
    with pooled_model(segments := Segments.whole(design), spec) as model:
        values, levels = model.named_vars, design.levels()
        if spec.family in CLASSICAL:
            pm.Potential("lengths", _classical(spec, values, pt, levels).log_likelihood(design))
        else:
            observe(segments, spec)
    return model


def log_probability(
    spec: ModelSpec, draws: Mapping[str, np.ndarray], levels: Mapping[str, Any], x: Any
) -> np.ndarray:
    """Of the lengths `x`, which broadcast against (draw, side), for the sides in `levels`."""
    with np.errstate(divide="ignore"):  # far enough into a tail, a probability rounds to 0
        if spec.family in CLASSICAL:
            return _classical(spec, draws, np, levels).log_probability(x)
        return np.log(distribution_from_effects(spec, draws, np, **levels).length_probability(x))


def _classical(
    spec: ModelSpec, values: Mapping[str, Any], xp: Any, levels: Mapping[str, Any]
) -> Any:
    """These distributions' parameters are positive, so their effects act on the log scale."""

    def parameter(name: str) -> Any:
        effect = total_effect(spec, values, name, **levels)
        return values[f"league_{name}"][..., None] * xp.exp(effect)

    return CLASSICAL[spec.family](**{name: parameter(name) for name in parameters_of(spec)})
