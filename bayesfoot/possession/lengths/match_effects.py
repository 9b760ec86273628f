"""`mixture`'s match effects, in which a match's two sides go together.

A season has thousands, and each is informed about as much by its data as by its prior. NUTS is
slow on those, centred or not. So it sees them less their approximate mean given everything else,
over their approximate sd. That changes only the space which it explores, and not the posterior.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.special import expit, logit

from bayesfoot.inference.hierarchy import Pairs, add_paired
from bayesfoot.inference.sampling import top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.lengths.design import Design
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.effects import logits_from_effects, varying_by
from bayesfoot.possession.lengths.segments import Segments, in_states
from bayesfoot.possession.replicates import LAST_BIN
from bayesfoot.possession.state import term_matrix

# Rough values of the log-odds of p_k, w and b_ratio, which only steer the approximation.
START, SPREADS = logit([0.75, 0.6, 0.35]), np.array([0.35, 0.6, 0.5])
SCORING_STEPS = 8
SUMMARY = ("p_k", "w", "p_k per b", "w per b", "p_k, p_k", "p_k, w", "w, w")


def add_match_effects(segments: Segments, pairs: Pairs, spec: ModelSpec) -> None:
    """Adds them to the open model, after all that they are added to."""
    varying = varying_by(spec, "match")
    spread = {name: top_level(spec, f"sd_match_{name}") for name in varying}
    correlation = {
        name: top_level(spec, key) if (key := f"corr_match_{name}") in spec.priors else 0.0
        for name in varying
    }
    prior = {name: 1 / pairs.variances(spread[name], correlation[name]) for name in varying}

    def add(name: str, mean: Any, precision: Any) -> Any:
        given = (spread[name], correlation[name], mean, precision**-0.5)
        return add_paired(f"match_effect_{name}", pairs, *given, dims="side")

    pm.modelcontext(None).add_coord("summary", SUMMARY)
    summary = pm.Data("match_summary", _summary(segments.sides, pairs), dims=("summary", "side"))
    p_k, w, p_k_per_b, w_per_b, of_p_k, of_both, of_w = (summary[i] for i in range(len(SUMMARY)))
    level = _without_match_effects(segments, spec)
    p_k = pairs.rotated(p_k - p_k_per_b * level["b_ratio"] - level["p_k"])
    w = pairs.rotated(w - w_per_b * level["b_ratio"] - level["w"])
    pull_p_k, pull_w = of_p_k * p_k + of_both * w, of_both * p_k + of_w * w
    w_precision = of_w + prior["w"]
    precision = of_p_k + prior["p_k"] - of_both**2 / w_precision
    drawn = add("p_k", (pull_p_k - of_both * pull_w / w_precision) / precision, precision)
    add("w", (pull_w - of_both * pairs.rotated(drawn)) / w_precision, w_precision)
    if "shot_share" in varying:  # a dozen shots say little
        add("shot_share", np.zeros(len(pairs.partner)), prior["shot_share"])


def _without_match_effects(segments: Segments, spec: ModelSpec) -> Mapping[str, Any]:
    """Each side's log-odds, in its average state."""
    values, sides = pm.modelcontext(None).named_vars, segments.sides
    lasting = logits_from_effects(spec, values, pt, team=sides.team, opponent=sides.opponent)
    weight = segments.possessions + 1e-9
    weight /= segments.by_side(weight)[segments.side]
    matrix = segments.by_side(term_matrix(segments.states, segments.terms).T * weight).T
    lead = segments.by_side(segments.states["lead"].to_numpy() * weight)
    return in_states(lasting, values, matrix, sides.team, lead)


def _summary(sides: Design, pairs: Pairs) -> np.ndarray:
    """Each side's likelihood of lengths as a normal one, by Fisher scoring.

    Its mean in p_k and w is a line in b_ratio. Its precision is the mean of the two sides'.
    """
    counts = np.zeros((len(sides.team), LAST_BIN))
    np.add.at(counts, (sides.side, np.minimum(sides.length, LAST_BIN) - 1), sides.shot + sides.loss)
    at, prior = np.tile(START, (len(counts), 1)), np.diag(SPREADS**-2)
    for step in range(SCORING_STEPS + 1):
        chances = _chances(at)
        slopes = np.stack([(_chances(at + 1e-5 * e) - chances) / 1e-5 for e in np.eye(3)], axis=1)
        score = np.matvec(slopes, counts / chances)
        information = (slopes * (counts.sum(axis=1)[:, None] / chances)[:, None]) @ slopes.mT
        if step < SCORING_STEPS:
            centre = (at.sum(axis=0) + START) / (len(at) + 1)
            pull = score - (at - centre) @ prior
            at += np.matvec(np.linalg.inv(information + prior), pull).clip(-0.5, 0.5)
    own = information[:, :2, :2] + 0.01 * np.eye(2)
    per_b = np.matvec(np.linalg.inv(own), information[:, :2, 2])
    mean = at[:, :2] + np.matvec(np.linalg.inv(own), score[:, :2]) + per_b * at[:, 2:]
    shared = (own + own[pairs.partner]) / 2
    # Rounded, so that PyMC finds the same data in a model that is built on another machine.
    return np.vstack([mean.T, per_b.T, shared[:, 0, 0], shared[:, 0, 1], shared[:, 1, 1]]).round(3)


def _chances(logits: np.ndarray) -> np.ndarray:
    p_k, w, ratio = expit(logits.T)[..., None]
    reached = LengthDistribution(p_k, p_k * ratio, w, [0]).survival(np.arange(1, LAST_BIN + 1))
    return -np.diff(reached, append=0) + 1e-12
