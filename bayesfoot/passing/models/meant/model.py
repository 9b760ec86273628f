"""The family `meant`, as fitting, predicting and scoring see it."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.kicks.reading import Kicks, KickSources
from bayesfoot.errors import InputError
from bayesfoot.inference.draws import flat_draws
from bayesfoot.passing.models.meant import choices
from bayesfoot.passing.models.meant.lanes import Lanes
from bayesfoot.passing.models.meant.posterior import MeantPosterior
from bayesfoot.passing.models.meant.scenes import Scenes
from bayesfoot.passing.models.meant.targets import inferred_targets, meant_lanes, stated_targets
from bayesfoot.passing.models.meant.terms import TERMS, coefficients
from bayesfoot.passing.models.protocol import PassModel, in_batches, in_metres
from bayesfoot.passing.situations import contenders
from bayesfoot.text import counted

if TYPE_CHECKING:
    import pymc as pm

log = logging.getLogger(__name__)

DRAWS = 250  # half of a struck ball's, so that a table with both repeats each of these once
_BATCH = 1024  # passes
_REACH_OF_CHOICE = 10.0  # m: before a fit, a target's chance falls by e in each such length


@dataclass(frozen=True)
class MeantModel(PassModel):
    sampler: ClassVar[Mapping[str, Any]] = {"draws": 750, "tune": 100, "target_accept": 0.8}
    needs_receiver: ClassVar[bool] = False
    unread: ClassVar[tuple[str, ...]] = ("player_id",)
    glossary: ClassVar[Mapping[str, tuple[str, str]]] = {
        **{name: (term.unit, term.meaning) for name, term in TERMS.items()},
        "second_ball": (
            "",
            "the chance that a ball which the target doesn't win still falls to a team-mate",
        ),
        "second_ball_tracked": ("", "added to its log-odds, where velocities are known"),
    }

    def select(self, kicks: KickSources, paper_filter: bool | None = None) -> Kicks:
        judged = super().select(kicks, paper_filter)
        ours = judged.players[judged.players["role"] == "teammate"]
        has_target = judged.passes.index.isin(ours["kick"])
        if not has_target.any():
            raise InputError(
                f"{judged.source}: no pass has a team-mate whom it could be meant for."
            )
        if not has_target.all():
            log.info(f"Left out {counted(int((~has_target).sum()), 'pass')} with no team-mate")
        return judged.take(has_target)

    def pymc_model(self, kicks: Kicks, *, matches_differ: bool = True) -> "pm.Model":
        from bayesfoot.passing.models.meant.likelihood import build_model

        scenes = Scenes.of(kicks)
        lanes, shares = meant_lanes(kicks, scenes, self._targets(kicks, scenes))
        return build_model(kicks, lanes, shares, self.spec)

    def posterior(
        self, draws: Mapping[str, np.ndarray], rng: np.random.Generator
    ) -> MeantPosterior:
        return MeantPosterior(self, {name: draws[name] for name in self.spec.priors}, {})

    def posterior_of(self, fit: xr.DataTree, seed: int | None = None) -> MeantPosterior:
        values = flat_draws(fit, DRAWS, variables=list(self.spec.priors))
        return MeantPosterior(self, values, _weights(fit["choices"].to_dataset()))

    def refitted(
        self, draws: Mapping[str, np.ndarray], kicks: Kicks, rng: np.random.Generator
    ) -> MeantPosterior:
        race = self.posterior(draws, rng)
        return replace(race, weights=_weights(self._choices(race, kicks)))

    def own_groups(self, fit: xr.DataTree, kicks: Kicks) -> dict[str, xr.Dataset]:
        race = self.posterior(flat_draws(fit, DRAWS), np.random.default_rng(0))
        return {"choices": self._choices(race, kicks)}

    def measures(self, kicks: Kicks, fit: xr.DataTree) -> dict[str, pd.Categorical]:
        scenes = Scenes.of(kicks)
        likeliest = self._targets(kicks, scenes).argmax(axis=1)
        lanes = Lanes.of(scenes, np.arange(scenes.teammates.row.shape[1]) == likeliest[:, None])
        opponents = scenes.opponents.place
        way = pd.cut(lanes.heading.real, [-2, -0.5, 0.5, 2], labels=["back", "square", "forward"])
        third = (scenes.ball.real / scenes.corner_flag.real).clip(-1, 1)
        kind = np.where(scenes.has_velocities, "with velocities", "freeze frames")
        return {
            "length": in_metres(lanes.length, 10, 15, 20, 30, 45),
            "direction": way,
            "third": pd.cut(third, [-2, -1 / 3, 1 / 3, 2], labels=["own", "middle", "final"]),
            "pressure on the passer": in_metres(
                abs(opponents - scenes.ball[:, None]).min(axis=1), 2, 4, 8
            ),
            "pressure on the target": in_metres(
                abs(opponents - lanes.aim[:, None]).min(axis=1), 2, 4, 8
            ),
            "nearest opponent to the lane": in_metres(
                abs(opponents - lanes.nearest(opponents)).min(axis=1), 0.5, 1, 2, 4
            ),
            "data": pd.Categorical(kind),
        }

    def _targets(self, kicks: Kicks, scenes: Scenes) -> np.ndarray:
        """For fitting: by (pass, slot). What isn't stated follows from the priors' usual kick."""
        shares = stated_targets(kicks, scenes, hindsight=True)
        if len(unstated := np.flatnonzero(~shares.any(axis=1))):
            lanes = Lanes.of(scenes.take(unstated))
            medians = {
                name: prior.distribution.median() for name, prior in self.spec.priors.items()
            }
            log_choice = -lanes.length / _REACH_OF_CHOICE
            shares[unstated] = inferred_targets(
                kicks.take(unstated), lanes, log_choice, coefficients(medians, np)
            )
        return shares

    def _choices(self, race: MeantPosterior, kicks: Kicks) -> xr.Dataset:
        """By `term`: its `question`, and its `weight` with the `sd` of that."""
        batches = list(
            in_batches(lambda rows: self._cases(race, kicks.take(rows)), len(kicks), _BATCH)
        )
        tables = []
        for name in batches[0]:
            questions, chosen = zip(*(batch[name] for batch in batches), strict=True)
            terms, features, is_there = zip(*questions, strict=True)
            question = choices.Question(terms[0], _stacked(features), _stacked(is_there))
            prior_sd = self.spec.constants["choice_prior_sd"]
            found = question.fit(_stacked(chosen).astype(np.float32), prior_sd)
            columns = {"question": name, "name": terms[0], "weight": found.mode, "sd": found.sd}
            tables.append(pd.DataFrame(columns))
        table = pd.concat(tables)
        return xr.Dataset({name: ("term", cells.tolist()) for name, cells in table.items()})

    def _cases(
        self, race: MeantPosterior, kicks: Kicks
    ) -> dict[str, tuple[choices.Question, np.ndarray]]:
        """Each question's cases whose answer is known, with that answer."""
        scenes, received = Scenes.of(kicks), np.append(contenders(kicks)["received"], False)
        shares = self._targets(kicks, scenes)
        played = Lanes.of(scenes, shares >= np.maximum(shares.max(axis=1, keepdims=True), 0.5))
        went_out = (kicks.passes["outcome"] == "out").to_numpy()[played.kick]
        # A target who is known only as the receiver says nothing of how often that is so.
        is_stated = stated_targets(kicks, scenes)[played.kick].any(axis=1)
        cases = {
            "target": (
                race.whom_it_is_for(kicks, Lanes.of(scenes)),
                shares / shares.sum(axis=1, keepdims=True),
            ),
            "receiver": (
                choices.who_receives(played),
                received[played.scenes.teammates.row] & is_stated[:, None],
            ),
            "winner": (
                race.who_wins_it(played, race.prepare(played)),
                np.column_stack([received[played.scenes.opponents.row], went_out]),
            ),
        }
        return {
            name: (question.take(chosen.any(axis=1)), chosen[chosen.any(axis=1)])
            for name, (question, chosen) in cases.items()
        }


def _weights(table: xr.Dataset) -> dict[str, np.ndarray]:
    question, weight = table["question"].to_numpy(), table["weight"].to_numpy()
    return {name: weight[question == name] for name in np.unique(question)}


def _stacked(parts: Any) -> np.ndarray:
    """Cases from batches that may have different numbers of candidates."""
    most = max(part.shape[1] for part in parts)
    return np.concatenate(
        [np.pad(p, [(0, 0), (0, most - p.shape[1]), *[(0, 0)] * (p.ndim - 2)]) for p in parts]
    )
