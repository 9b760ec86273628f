"""The hierarchical PyMC models `simple`, `adjusted` and `mixture`."""

from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import xarray as xr
from scipy.special import expit

from bayesfoot.data.counts import MOST_LEAD, SCORING, Counts, finest_cells
from bayesfoot.inference.draws import flat_draws, rounded
from bayesfoot.inference.hierarchy import Pool, add_pools, spread, top_level
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.context import (
    FACTOR_OF,
    FACTORS,
    allowed_for,
    side_of,
    state_effect,
    total_effect,
)
from bayesfoot.possession.kernels import CERTAIN
from bayesfoot.possession.lengths import effects
from bayesfoot.possession.lengths.clock import Played, scatter
from bayesfoot.possession.lengths.design import Design, cells_with_scores, counts_to_groups
from bayesfoot.possession.lengths.distribution import (
    GOAL_QUANTITIES,
    TEAM_QUANTITIES,
    LengthDistribution,
)
from bayesfoot.possession.lengths.match_effects import add_match_effects
from bayesfoot.possession.lengths.replicates import draw_endings, side_actions
from bayesfoot.possession.model import (
    PossessionAnalysis,
    add_context,
    add_data,
    observe,
    pool,
    with_new_matches,
)

FIXED = {"simple": ("b", "w"), "adjusted": ("w",), "mixture": ()}  # of the team quantities
RARE = ("penalty_share", "penalty_conversion", "own_goal_rate")
LEADS = np.arange(-MOST_LEAD, MOST_LEAD + 1)


class LengthAnalysis(PossessionAnalysis):
    default = "mixture"

    @cached_property
    def design(self) -> Design:
        """With the terms that the model has, and the counts can show."""
        return Design.of(self.data.observed, None if "state_p_k" in self.spec.priors else ())

    def pymc_model(self) -> pm.Model:
        design, spec, counts = self.design, self.spec, self.data.observed
        with pm.Model(coords={"team": design.teams, "side": range(len(design.team))}) as model:
            self.add_offsets(effects.parameters_of(spec))
            is_of_matches = "sd_clock" in spec.priors
            with_finishing = is_of_matches and "goal" in finest_cells(counts)
            add_hierarchy(design, spec, with_finishing=with_finishing)
            add_team_quantities(
                effects.distribution_from_effects(spec, model.named_vars, pt, team=slice(None))
            )
            observe_possessions(design, spec)
            if is_of_matches:
                _observe_clock(counts, spec)
            if with_finishing:
                observe_goals(counts, design, spec)
        return model

    def sampler_settings(self) -> dict[str, Any]:
        quick = {"draws": 900, "tune": 100, "target_accept": 0.8}
        return quick if self.spec.family == "mixture" else {"tune": 200}

    def reported(self, model: pm.Model) -> list[str]:
        """The team quantities that the family leaves free, and the top of the hierarchy."""
        teams = (*TEAM_QUANTITIES, "reaction", *GOAL_QUANTITIES)
        free = [name for name in teams if name in model and name not in FIXED[self.spec.family]]
        return free + super().reported(model)

    def description(self, fit: xr.DataTree) -> dict[str, str]:
        state = f" {allowed_for(self.design.terms)}" if self.spec.family == "mixture" else ""
        return super().description(fit) | {"evidence": self.data.sentence + state}

    def add_groups(self, fit: xr.DataTree, model: pm.Model) -> None:
        # Match effects are nine tenths of the file, and nothing needs their fourth digit.
        for name, values in fit["posterior"].data_vars.items():
            if "side" in values.dims:
                fit["posterior"][str(name)] = rounded(values, 12)
        add_data(fit, *counts_to_groups(self.data.observed))
        design, rng = self.design, np.random.default_rng(fit.attrs["seed"])
        new = with_new_matches(flat_draws(fit, dtype="float32"), design.partner, rng)
        actions = design.by_side(design.actions), side_actions(design, self.spec, new, rng)
        del new  # a season's draws are large
        finished = design.by_side(design.possessions).clip(1)
        self.add_sides(fit, model, *(one / finished for one in actions))


def add_hierarchy(design: Design, spec: ModelSpec, *, with_finishing: bool = False) -> None:
    """The league's level of each parameter, and its team, opponent, state and match effects."""
    for parameter in effects.parameters_of(spec):
        top_level(spec, f"league_{parameter}")
    if later_steps := effects.shot_steps(spec)[1:]:
        pm.modelcontext(None).add_coord("from_action", later_steps)
        top_level(spec, "shot_step", dims="from_action")
    add_context(spec, design, effects.MOVED)
    pools = []
    if "lead" in map(FACTOR_OF.get, design.terms):
        pools.append(Pool("reaction", spread(spec, "sd_reaction"), "team", zero_sum=True))
    for level, parameter in effects.effects_of(spec):
        if level != "match":
            pools.append(pool(spec, level, parameter))
        elif spec.family != "mixture":
            added_to = partial(_fixture, design, spec, parameter)
            pools.append(replace(pool(spec, level, parameter), added_to=added_to))
    if with_finishing:
        pools += [pool(spec, level, "finishing") for level in ("team", "opponent")]
    add_pools(pools)
    for one in pools:
        if one.name.startswith("residual_"):
            top_level(spec, one.name.replace("residual", "control").replace("_effect", ""))
    for name, effect in effects.following_control(pm.modelcontext(None).named_vars).items():
        pm.Deterministic(name, effect, dims="team")
    if spec.family == "mixture":
        add_match_effects(design, spec)


def _fixture(design: Design, spec: ModelSpec, parameter: str) -> Any:
    """What each side's match effect is added to: the league's level, its team and its opponent."""
    values = pm.modelcontext(None).named_vars
    link = pm.math.logit if spec.family in effects.FAMILIES else pt.log
    return link(values[f"league_{parameter}"]) + total_effect(values, parameter, **design.levels())


def add_team_quantities(teams: LengthDistribution) -> None:
    for name in TEAM_QUANTITIES:
        pm.Deterministic(name, getattr(teams, name), dims="team")


def observe_possessions(design: Design, spec: ModelSpec) -> None:
    """Adds `possessions` to the open model: each side's, by length and ending.

    Its density is that of a side's possessions in their order, each in its own state. Its draws
    have as many in each state as the side finished. The censored ones add their survival to the
    density, and aren't drawn again.
    """
    values, steps = pm.modelcontext(None).named_vars, effects.shot_steps(spec)
    histograms, sides = design.histograms(), len(design.team)
    matrix, state = np.unique(design.matrix, axis=0, return_inverse=True)
    lead = design.states["lead"].to_numpy("float32")

    # Any family is the kernel's mixture.
    logits = effects.logits_from_effects(spec, values, pt, **design.levels())
    p_k, never = logits["p_k"], np.full(sides, -CERTAIN)
    b_ratio, w = logits.get("b_ratio", never), logits.get("w", -never)
    if spec.family == "adjusted":  # the log-odds of p_k, less those of b
        w = p_k + pt.log((1 + pt.exp(-p_k)) * (1 + pt.exp(-b_ratio)) - 1)
    reaction = values["reaction"][design.team] if "reaction" in values else 0 * never
    rises = [np.zeros(1), *([values["shot_step"]] if steps[1:] else [])]
    by_state = [
        state_effect(values, name, matrix) + np.zeros(len(matrix)) for name in effects.MOVED
    ]
    by_side = [p_k, w, logits.get("shot_share", never), b_ratio, reaction]

    def draw(rng: np.random.Generator, flat: np.ndarray) -> np.ndarray:
        rises, own, moves = np.split(flat, [len(steps), len(steps) + 5 * sides])
        own = own.reshape(5, 1, sides)[..., design.side]
        own[:3] += moves.reshape(3, 1, -1)[..., state]
        own[:2] += own[4] * lead
        named = dict(zip((*effects.MOVED, "b_ratio"), own, strict=False))
        lengths = effects.distribution_from_logits(spec, named, {"shot_step": rises[None, 1:]}, np)
        return draw_endings(lengths, design.possessions, design.side, histograms.shape[1], rng)[0]

    data = _for_the_kernel(
        histograms, steps, design.side.astype("uint32"), state.astype("uint32"), lead
    )
    observe(
        "possessions",
        design.by_side(histograms.T).T[..., :2],
        {"actions": range(1, histograms.shape[1] + 1), "ending": ["shot", "loss"]},
        {"of_lengths": (pt.concatenate([*rises, *by_side, *by_state]), data)},
        draw,
    )


def _for_the_kernel(histograms: np.ndarray, steps: list[int], *by_segment: np.ndarray) -> list:
    """The data of `kernels.of_lengths`."""
    earlier = np.arange(histograms.shape[1])
    longest = (histograms.any(axis=-1) * (earlier + 1)).max(axis=1)
    order = np.argsort(-longest, kind="stable")
    shot, loss, censored = histograms[order].T
    step = np.searchsorted(steps, earlier + 1, side="right") - 1
    reached, in_step = (longest > earlier[:, None]).sum(axis=1), step == np.c_[: len(steps)]
    counts = [one[x, :n] for x, n in enumerate(reached) for one in (shot + censored, loss)]
    begun = shot + loss + censored
    sums = np.vstack([earlier @ begun, begun.sum(axis=0), in_step @ shot, in_step @ (shot + loss)])
    floats = (one.astype("float32", order="C") for one in (np.concatenate(counts), sums))
    return [*(one[order] for one in by_segment), step, reached, *floats]


def _observe_clock(counts: Counts, spec: ModelSpec) -> None:
    for name, line in Played.of(counts).lines().items():
        mean = sum(top_level(spec, term) * column for term, column in line.terms.items())
        pm.Normal(name, mean, scatter(top_level(spec, f"sd_{name}")), observed=line.observed)


def observe_goals(counts: Counts, design: Design, spec: ModelSpec) -> None:
    """Adds the shots' results to the open model, which has the teams' effects on finishing.

    A shot that isn't a penalty scores with a chance that depends on both teams and on the lead.
    Penalties and own goals are too rare to tell teams apart, so they have league rates.
    `p_goal` is the chance that a team's shot scores, and `p_concede` that one against it does.
    """
    values, cells = pm.modelcontext(None).named_vars, cells_with_scores(counts)
    top_level(spec, "conversion")
    for name, level in (("p_goal", "team"), ("p_concede", "opponent")):
        log_odds = effects.finishing(values, pt, **{level: slice(None)})
        pm.Deterministic(name, pt.sigmoid(log_odds), dims="team")

    pm.modelcontext(None).add_coord("score_state", list(FACTORS["lead"].terms.values()))
    top_level(spec, "finishing_lead", dims="score_state")
    sides, by_lead = np.arange(len(design.team)), effects.finishing_at(values, LEADS)
    by_side = effects.finishing(values, pt, **design.levels())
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
