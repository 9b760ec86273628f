"""`mixture`'s match effects, in which a match's two sides go together.

A season has thousands, and each is informed about as much by its data as by its prior. NUTS is
slow on those, centred or not. So it sees them less their approximate mean given everything else,
over their approximate sd. That changes only the space which it explores, and not the posterior.
"""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.special import expit, logit

from bayesfoot.inference.hierarchy import Pairs, add_paired, spread, top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.lengths.design import Design
from bayesfoot.possession.lengths.distribution import LengthDistribution
from bayesfoot.possession.lengths.effects import in_states, logits_from_effects, varying_by
from bayesfoot.possession.replicates import LAST_BIN

# Rough values of the log-odds of p_k, w and b_ratio, which only steer the approximation.
START, SPREADS = logit([0.75, 0.6, 0.35]), np.array([0.35, 0.6, 0.5])
SCORING_STEPS = 8
SHOT_INFORMATION = 0.85  # of a Poisson count's, since a shot also ends its possession


def add_match_effects(design: Design, spec: ModelSpec) -> None:
    """Adds them to the open model, after all that they are added to."""
    values, varying = pm.modelcontext(None).named_vars, varying_by(spec, "match")
    pairs = Pairs(design.partner)
    sd = {name: spread(spec, f"sd_match_{name}") for name in varying}
    correlation = {
        name: top_level(spec, key) if (key := f"corr_match_{name}") in spec.priors else 0.0
        for name in varying
    }
    prior = {name: 1 / pairs.variances(sd[name], correlation[name]) for name in varying}

    def add(name: str, score: Any, precision: Any) -> Any:
        given = (sd[name], correlation[name], score / precision, 1 / pt.sqrt(precision))
        return add_paired(f"match_effect_{name}", pairs, *given, dims="side")

    # Each side's log-odds without its match effects, in its average state.
    weight = (design.possessions + 1e-9) / design.by_side(design.possessions + 1e-9)[design.side]
    matrix, lead = (
        design.by_side(one * weight) for one in (design.matrix.T, design.states["lead"].to_numpy())
    )
    level = logits_from_effects(spec, values, pt, **design.levels())
    level = in_states(level, values, matrix.T, design.team, lead)

    p_k, w, p_k_per_b, w_per_b, of_p_k, of_both, of_w, exposure = _summary(design)
    p_k = pairs.rotated(p_k - level["b_ratio"] * p_k_per_b - level["p_k"])
    w = pairs.rotated(w - level["b_ratio"] * w_per_b - level["w"])
    score_p_k, score_w = p_k * of_p_k + w * of_both, p_k * of_both + w * of_w
    w_precision = prior["w"] + of_w
    precision = prior["p_k"] + of_p_k - of_both**2 / w_precision
    drawn = add("p_k", score_p_k - score_w * of_both / w_precision, precision)
    add("w", score_w - pairs.rotated(drawn) * of_both, w_precision)
    if "shot_share" in varying:  # as if the shots were Poisson, about a mean that matches their sum
        shots, rate = design.total(design.shot), pt.exp(level["shot_share"]) * exposure
        expected = rate * (pt.as_tensor(shots).sum() / rate.sum())
        information = (shots + shots[design.partner] + 2 * shots.mean()) / 4
        score = pairs.rotated(-expected + shots)
        add("shot_share", score, prior["shot_share"] + SHOT_INFORMATION * information)


def _summary(design: Design) -> np.ndarray:
    """Each side's likelihood of lengths as a normal one, and its shots' exposure.

    It is found by Fisher scoring. Its mean in p_k and w is a line in b_ratio, and its precision is
    the mean of the two sides'.
    """
    counts, side = np.zeros((len(design.team), LAST_BIN)), design.side[design.segment]
    np.add.at(counts, (side, np.minimum(design.length, LAST_BIN) - 1), design.shot + design.loss)
    at, prior = np.tile(START, (len(counts), 1)), np.diag(SPREADS**-2)
    for step in range(SCORING_STEPS + 1):
        chances = _chances(at)
        slopes = np.stack([(_chances(at + 1e-5 * e) - chances) / 1e-5 for e in np.eye(3)], axis=1)
        score = np.matvec(slopes, counts / chances)
        information = (slopes * (counts.sum(axis=1)[:, None] / chances)[:, None]) @ slopes.mT
        if step < SCORING_STEPS:
            centre = (at.sum(axis=0) + START) / (len(at) + 1)
            gradient = score - (at - centre) @ prior
            at += np.matvec(np.linalg.inv(information + prior), gradient).clip(-0.5, 0.5)
    own = information[:, :2, :2] + 0.01 * np.eye(2)
    per_b = np.matvec(np.linalg.inv(own), information[:, :2, 2])
    mean = at[:, :2] + np.matvec(np.linalg.inv(own), score[:, :2]) + per_b * at[:, 2:]
    shared = (own + own[design.partner]) / 2
    later = design.total((design.shot + design.loss) * (design.length - 2).clip(0))
    exposure = expit(-at[:, 0]) * (design.by_side(design.actions) + later + 1)  # shots come late
    return np.vstack([mean.T, per_b.T, shared[:, 0, 0], shared[:, 0, 1], shared[:, 1, 1], exposure])


def _chances(logits: np.ndarray) -> np.ndarray:
    p_k, w, ratio = expit(logits.T)[..., None]
    reached = LengthDistribution(p_k, p_k * ratio, w, [0]).survival(np.arange(1, LAST_BIN + 1))
    return -np.diff(reached, append=0) + 1e-12
