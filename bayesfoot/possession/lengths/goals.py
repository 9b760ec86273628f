"""Finishing: how `mixture` carries a possession on from its shot to a goal.

A shot that isn't a penalty scores with a chance that depends on both teams and on the lead.
Penalties and own goals are too rare to tell teams apart, so they have league rates.
"""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.special import expit

from bayesfoot.data.counts import MOST_LEAD, SCORING, Counts, finest_cells
from bayesfoot.inference.hierarchy import top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.context import FACTORS, side_of
from bayesfoot.possession.lengths.design import Design, cells_with_scores
from bayesfoot.possession.lengths.effects import finishing, finishing_at
from bayesfoot.possession.model import observe

RARE = ("penalty_share", "penalty_conversion", "own_goal_rate")
LEADS = np.arange(-MOST_LEAD, MOST_LEAD + 1)


def shows_goals(counts: Counts) -> bool:
    return "goal" in finest_cells(counts)


def observe_goals(counts: Counts, design: Design, spec: ModelSpec) -> None:
    """Adds the shots' results to the open model, which has the teams' effects on finishing.

    `p_goal` is the chance that a team's shot scores, and `p_concede` that one against it does.
    """
    values, cells = pm.modelcontext(None).named_vars, cells_with_scores(counts)
    top_level(spec, "conversion")
    for name, level in (("p_goal", "team"), ("p_concede", "opponent")):
        log_odds = finishing(values, pt, **{level: slice(None)})
        pm.Deterministic(name, pt.sigmoid(log_odds), dims="team")

    pm.modelcontext(None).add_coord("score_state", list(FACTORS["lead"].terms.values()))
    top_level(spec, "finishing_lead", dims="score_state")
    sides, by_lead = np.arange(len(design.team)), finishing_at(values, LEADS)
    by_side = finishing(values, pt, **design.levels())
    tallies = np.zeros((len(sides), len(LEADS), 2), int)  # goals, and shots
    kicks = np.c_[cells["goal"] - cells["penalty_goal"], cells["shot"] - cells["penalty"]]
    np.add.at(tallies, (side_of(cells, counts.sides), cells["lead"] + MOST_LEAD), kicks)

    def draw(rng: np.random.Generator, flat: np.ndarray) -> np.ndarray:
        chances = expit(flat[: len(LEADS)] + flat[len(LEADS) :, None])
        return np.stack([rng.binomial(tallies[..., 1], chances), tallies[..., 1]], axis=-1)

    # To the kernel, this is one choice of one team, whose cells are the leads.
    data = [sides[None], sides[None], tallies.transpose(1, 2, 0)[None, None].astype("f4", "C")]
    terms = {"of_choices": (pt.concatenate([by_lead, by_side]), data)}
    observe("finishes", tallies, {"lead": LEADS, "tally": ["goals", "shots"]}, terms, draw)

    shots, goals, penalties, scored = cells[["shot", *SCORING]].sum()
    own_goals = np.clip(int(counts.sides["goals"].sum()) - goals, 0, shots)
    chances = pt.stack([top_level(spec, name) for name in RARE])
    tries = np.array([shots, penalties, shots])
    pm.Binomial("penalties_and_own_goals", tries, chances, observed=[penalties, scored, own_goals])
