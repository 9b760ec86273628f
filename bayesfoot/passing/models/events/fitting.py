"""From passes to a fit of the `events` model, which keeps only totals of them."""

import logging
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr
from scipy import sparse
from scipy.special import expit

from bayesfoot.data.events.reading import EventSources, read_events
from bayesfoot.data.sources import listed_sources
from bayesfoot.errors import InputError
from bayesfoot.inference.analysis import Analysis, add_pointwise
from bayesfoot.inference.draws import flat_draws, in_batches
from bayesfoot.inference.hierarchy import Pool, add_pools, top_level
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.passing.models.events import FAMILY
from bayesfoot.passing.models.events.hierarchy import EFFECTS, Hierarchy, rough_spread
from bayesfoot.passing.models.events.table import pass_hashes, pass_table, source_names
from bayesfoot.passing.models.observed import completions
from bayesfoot.text import counted

log = logging.getLogger(__name__)

REPLICATES = 400
UNIT = "a block of appearances (a player's passes in a match): with n blocks, every nth"


@dataclass(frozen=True)
class EventAnalysis(Analysis):
    """A `pass_table` and a specification, not yet sampled.

    If the passes have a column `log_odds`, that is their difficulty. It came from the `meant` fit
    of that description, or else from these `coefficients` of another fit.
    """

    passes: pd.DataFrame
    spec: ModelSpec
    source: str = "a table"
    meant: str = ""
    coefficients: np.ndarray = field(default_factory=lambda: np.empty(0))
    is_kept: bool = True  # or else nobody will see the fit, and it needs no checks

    def __post_init__(self) -> None:
        if (complete := self.passes["complete"]).nunique() < 2:
            fate = "is complete" if complete.all() else "failed"
            raise InputError(f"Every one of these passes {fate}, and the model needs both.")

    @classmethod
    def of(cls, events: EventSources, model: str | Path | ModelSpec = FAMILY) -> "EventAnalysis":
        spec, sources = load_spec(model, [FAMILY]), listed_sources(events)
        return cls(pass_table(read_events(sources)), spec, source_names(sources))

    @property
    def name(self) -> str:
        return f"passes-{self.spec.name}"

    @cached_property
    def data_hash(self) -> str:
        return pass_hashes(self.passes)["data_hash"]

    @cached_property
    def hierarchy(self) -> Hierarchy:
        log.info(f"Finding the difficulty of {counted(len(self.passes), 'pass')}")
        return Hierarchy.of(self.passes, self.spec)

    def pymc_model(self) -> pm.Model:
        with self.prior_model() as model:
            model.add_coord("pass", range(len(self.passes)))
            appearances, complete = self.hierarchy.appearances, self.passes["complete"].to_numpy()
            log_odds = self.hierarchy.log_odds + appearances.shift(model)[appearances.of_pass]
            pm.Bernoulli("complete", logit_p=log_odds, observed=complete, dims="pass")
        return model

    def sampled_model(self) -> pm.Model:
        with self.prior_model() as model:
            shift = self.hierarchy.appearances.shift(model)
            pm.Potential("appearances", self.hierarchy.log_likelihood(shift).sum())
        return model

    def prior_model(self) -> pm.Model:
        spec, appearances = self.spec, self.hierarchy.appearances
        position, team = (appearances.code_for(name, "passer") for name in ("position", "team"))
        coords = {dim: list(appearances.labels[name]) for name, dim in EFFECTS.items()}
        with pm.Model(coords=coords) as model:
            levels = top_level(spec, "position_effect", dims="position")[position]
            passers = self._pool("passer", top_level(spec, "sd_passer", dims="position")[position])
            pools = [
                self._pool(x, top_level(spec, f"sd_{x}")) for x in ("team", "opponent", "side")
            ]
            # The passes pin down a passer's sum with their position and team, and not its parts.
            add_pools(
                [*pools, replace(passers, added_to=lambda: levels + model["team_effect"][team])]
            )
        return model

    def _pool(self, name: str, spread: Any) -> Pool:
        """Give the sampler what the passes say of each effect."""
        information = np.bincount(
            self.hierarchy.appearances.codes[name], self.hierarchy.information
        )
        # A few effects are confounded with one another, and count for less than their passes.
        count = len(information)
        information /= 1 + 3 * information * rough_spread(self.spec, name) ** 2 / count
        # A squad's passers don't sum to zero: a team may happen to have good ones, and that
        # uncertainty belongs in its effect and in theirs.
        if name in ("team", "opponent") and count > 1:
            return Pool(f"{name}_effect", spread, name, True, information.mean())
        return Pool(f"{name}_effect", spread, EFFECTS[name], False, information)

    def sampler_settings(self) -> dict[str, Any]:
        return {"draws": 600, "tune": 150, "target_accept": 0.8, "pilot": False}

    def reported(self, model: pm.Model) -> list[str]:
        return [*self.spec.priors, "team_effect", "opponent_effect"]

    def add_groups(self, fit: xr.DataTree, model: pm.Model) -> None:
        passes, hierarchy, appearances = self.passes, self.hierarchy, self.hierarchy.appearances
        fit["posterior"] = fit["posterior"].to_dataset().astype("float32")
        if self.is_kept:
            _add_blocks(fit, passes, hierarchy)
            fit["completions"] = _checked(fit, passes, hierarchy)
            fit["surface"] = _surface(passes, hierarchy)
        positions = appearances.labels["position"][appearances.code_for("position", "passer")]
        counts = np.bincount(appearances.codes["passer"][appearances.of_pass])
        players = {"position": ("player", list(positions)), "passes": ("player", counts)}
        fit["players"] = xr.Dataset(players, {"player": list(appearances.labels["passer"])})
        if len(coefficients := np.r_[self.coefficients, hierarchy.coefficients]):
            fit["difficulty"] = xr.Dataset({"coefficient": ("column", coefficients)})
        fit.attrs |= pass_hashes(passes) | {"meant": self.meant}

    def description(self, fit: xr.DataTree) -> dict[str, str]:
        passes, players = self.passes, counted(fit["posterior"].sizes["player"], "player")
        title = f"{counted(len(passes), 'pass')} in {counted(passes['match'].nunique(), 'match')}"
        judged = f", with the difficulty that {'`meant`' if self.meant else 'another fit'} gave"
        evidence = f"The evidence is {title}, in open play, by {players}"
        evidence += judged * ("log_odds" in passes) + "."
        source = f"{'Kick tables' if self.meant else 'Events'} in {self.source}"
        return {"kind": "events", "title": title, "evidence": evidence, "source": source}


def _groupings(passes: pd.DataFrame) -> pd.DataFrame:
    """Return the ways in which passes are sorted for the checks. All are known at the kick.

    Fitted chance is not one: it has seen the outcomes, so even the true model would fail.
    """

    def bands(values: pd.Series, edges: list[float], names: list[str]) -> pd.Series:
        return pd.cut(values, [-np.inf, *edges, np.inf], labels=names)

    thirds, wings = ("own third", "middle third", "final third"), ("right", "centre", "left")
    zone = 3 * np.digitize(passes["x"], [-17.5, 17.5]) + np.digitize(passes["y"], [-13.5, 13.5])
    headings = ["forward", "diagonal", "square", "back"]
    return passes[[]].assign(
        all="all passes",
        zone=pd.Categorical.from_codes(
            zone, pd.Index([f"{a}, {b}" for a in thirds for b in wings])
        ),
        direction=bands(np.degrees(passes["direction"].abs()), [30, 70, 110], headings),
        **passes[["kind", "position"]],
        score=bands(passes["lead"], [-0.5, 0.5], ["behind", "level", "ahead"]),
        numbers=bands(passes["extra_players"], [-0.5, 0.5], ["fewer", "equal", "more"]),
        team=passes["team"],
    )


def _add_blocks(fit: xr.DataTree, passes: pd.DataFrame, model: Hierarchy) -> None:
    """Add ArviZ's pointwise groups, whose points are blocks of appearances.

    A block's completions are drawn from the binomial that has their mean and variance.
    """
    # About a block to each effect, so that none has much say in the posterior, as PSIS needs.
    count = min(len(model.mode), fit["posterior"].sizes["player"] + fit["posterior"].sizes["side"])
    blocks = sparse.eye_array(count, format="csr")[np.arange(len(model.mode)) % count]
    observed, step = model.appearances.total(passes["complete"].to_numpy()) @ blocks, 0.05
    shifts = map(model.appearances.shift, in_batches(flat_draws(fit), 10))
    near = [
        [model.log_likelihood(shift + by) @ blocks for by in (-step, 0, step)] for shift in shifts
    ]
    below, likelihood, above = np.concatenate(near, axis=1)
    mean = (observed - (above - below) / (2 * step)).clip(1e-6)
    variance = ((2 * likelihood - above - below) / step**2).clip(0, 0.99 * mean)
    tries = np.rint(mean**2 / (mean - variance)).clip(
        np.ceil(mean - 1e-3).clip(1), model.appearances.total() @ blocks
    )
    rng = np.random.default_rng(fit.attrs["seed"])
    predicted = rng.binomial(tries.astype(int), (mean / tries).clip(max=1)).astype(np.int32)
    counts = {"observed": observed.astype(np.int32), "predicted": predicted}
    add_pointwise(fit, "completed", "block", UNIT, **counts, log_likelihood=likelihood)


def _checked(fit: xr.DataTree, passes: pd.DataFrame, model: Hierarchy) -> xr.Dataset:
    """Return the `completions` of each kind of pass."""
    rng, against = np.random.default_rng(fit.attrs["seed"]), np.exp(-model.log_odds, dtype="f")
    draws = np.exp(-model.appearances.shift(flat_draws(fit, REPLICATES)), dtype="f", order="C")
    simulated = (
        rng.random(len(passes), np.float32) * (1 + against * odds[model.appearances.of_pass]) < 1
        for odds in draws
    )
    counts = completions(_groupings(passes), passes["complete"], simulated)
    # The slope turns small log odds into completions per 100 passes.
    return counts.assign_attrs(slope=100 * model.information.sum() / len(passes))


def _surface(passes: pd.DataFrame, model: Hierarchy) -> xr.Dataset:
    """Return the `passes` and their `expected` completions, by heading and square of the pitch."""
    edges = {
        "heading": np.linspace(0, 180, 4),
        "y": np.linspace(-34, 34, 9),
        "x": np.linspace(-52.5, 52.5, 13),
    }
    passes = passes.assign(heading=np.degrees(passes["direction"].abs().fillna(0)))
    points = [passes[name].clip(at[0], at[-1]).to_numpy() for name, at in edges.items()]
    chance = expit(model.log_odds + model.mode[model.appearances.of_pass])
    sums = {
        name: (tuple(edges), np.histogramdd(points, [*edges.values()], weights=weight)[0])
        for name, weight in {"passes": None, "expected": chance}.items()
    }
    coords = {name: (at[1:] + at[:-1]) / 2 for name, at in edges.items()}
    return xr.Dataset(sums, coords, {"directed": int(passes["direction"].notna().all())})
