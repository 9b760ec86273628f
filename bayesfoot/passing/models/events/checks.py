"""What a fit keeps of its passes: totals for the predictive checks, and ArviZ's groups."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse
from scipy.special import expit

from bayesfoot.inference.draws import rounded
from bayesfoot.passing.models.events.hierarchy import Hierarchy
from bayesfoot.passing.models.events.prediction import effect_draws

REPLICATES = 400
UNIT = "a block of appearances (a player's passes in a match): with n blocks, every nth"


def groupings(passes: pd.DataFrame) -> dict[str, pd.Series]:
    """The ways in which passes are sorted for the checks. All are known at the kick.

    Not by fitted chance: that has seen the outcomes, so even the true model would fail.
    """

    def bands(values: pd.Series, edges: list[float], names: list[str]) -> pd.Series:
        return pd.cut(values, [-np.inf, *edges, np.inf], labels=names)

    third = bands(passes["x"], [-17.5, 17.5], ["own third", "middle third", "final third"])
    wing = bands(passes["y"], [-13.5, 13.5], ["right", "centre", "left"])
    zones = [f"{a}, {b}" for a in third.cat.categories for b in wing.cat.categories]
    zone = pd.Categorical.from_codes(3 * third.cat.codes + wing.cat.codes, zones)
    headings = ["forward", "diagonal", "square", "back"]
    return {
        "all": pd.Series("all passes", passes.index),
        "zone": pd.Series(zone),
        "direction": bands(np.degrees(passes["direction"].abs()), [30, 70, 110], headings),
        "kind": passes["kind"],
        "position": passes["position"],
        "score": bands(passes["lead"], [-0.5, 0.5], ["behind", "level", "ahead"]),
        "numbers": bands(passes["extra_players"], [-0.5, 0.5], ["fewer", "equal", "more"]),
        "team": passes["team"],
    }


def data_groups(fit: xr.DataTree, passes: pd.DataFrame, model: Hierarchy) -> dict[str, xr.Dataset]:
    posterior, cells = fit["posterior"], model.cells
    # About a block to each effect, so that none has much say in the posterior, as PSIS needs.
    count = min(len(cells), posterior.sizes["player"] + posterior.sizes["side"])
    block = np.arange(len(cells)) % count
    blocks = sparse.eye_array(count, format="csr")[block]
    bins, members = _bins(groupings(passes))

    chains, draws = posterior.sizes["chain"], posterior.sizes["draw"]
    kept = np.arange(0, draws, max(1, chains * draws // REPLICATES))
    shifts = effect_draws(fit, passes)[0].reshape(chains, draws, -1)
    likelihood = np.array([[model.likelihood(one) @ blocks for one in chain] for chain in shifts])
    rng, against = np.random.default_rng(fit.attrs["seed"]), np.exp(-model.log_odds)
    by_bin, by_block = [], []
    for shift in shifts[:, kept].reshape(-1, len(cells)):
        complete = rng.random(len(against)) * (1 + against * np.exp(-shift)[cells.cell]) < 1
        failed = np.flatnonzero(~complete)  # the fewer, so the quicker to count
        by_bin.append(_count(members[failed], len(bins)))
        by_block.append(np.bincount(block[cells.cell[failed]], minlength=count))

    def group(values: np.ndarray, **coords: np.ndarray) -> xr.Dataset:
        coords |= {"block": np.arange(count)}
        return xr.Dataset({"completed": (tuple(coords), values)}, coords, {"unit": UNIT})

    in_bin, in_block = _count(members, len(bins)), np.bincount(block[cells.cell])
    chain, draw = posterior["chain"].data, posterior["draw"].data
    predicted = (in_block - np.array(by_block)).reshape(chains, -1, count).astype(np.int32)
    observed = np.bincount(block[cells.cell], model.complete).astype(np.int32)
    directed = int(passes["direction"].notna().all())
    slope = 100 * model.likelihood.information.sum() / len(passes)  # completions per log odds
    completions = {
        "measure": ("bin", [measure for measure, _ in bins]),
        "label": ("bin", [label for _, label in bins]),
        "passes": ("bin", in_bin),
        "observed": ("bin", _count(members[model.complete], len(bins))),
        "replicated": (("replicate", "bin"), (in_bin - np.array(by_bin)).astype(np.int32)),
    }
    return {
        "log_likelihood": group(likelihood, chain=chain, draw=draw).map(rounded, True, args=[14]),
        "observed_data": group(observed),
        "posterior_predictive": group(predicted, chain=chain, draw=draw[kept]),
        "surface": xr.Dataset(_surface(passes, model), attrs={"directed": directed}),
        "completions": xr.Dataset(completions, attrs={"slope": slope}),
    }


def _surface(passes: pd.DataFrame, model: Hierarchy) -> dict[str, xr.DataArray]:
    """By square of the pitch and heading: the passes, and the completions that were expected."""
    squares = {
        "heading": (np.degrees(passes["direction"].abs().fillna(0)), np.array([0, 60, 120, 180])),
        "y": (passes["y"], np.linspace(-34, 34, 9)),
        "x": (passes["x"], np.linspace(-52.5, 52.5, 13)),
    }
    points = [values.clip(edges[0], edges[-1]).to_numpy() for values, edges in squares.values()]
    edges = [edges for _, edges in squares.values()]
    coords = {name: (at[1:] + at[:-1]) / 2 for name, at in zip(squares, edges, strict=True)}
    chance = expit(model.log_odds + model.likelihood.centre[model.cells.cell])
    weights = {"passes": None, "expected": chance}
    return {
        name: xr.DataArray(np.histogramdd(points, edges, weights=weight)[0], coords)
        for name, weight in weights.items()
    }


def _bins(sortings: dict[str, pd.Series]) -> tuple[list[tuple[str, str]], np.ndarray]:
    """Each bin's measure and label, and each pass's bins, counted from 1 with 0 for none."""
    bins: list[tuple[str, str]] = []
    members = []
    for measure, values in sortings.items():
        codes, labels = pd.factorize(values, sort=True)
        members.append(np.where(codes < 0, 0, codes + len(bins) + 1))
        bins += [(measure, str(label)) for label in labels]
    return bins, np.column_stack(members)


def _count(members: np.ndarray, bins: int) -> np.ndarray:
    return np.bincount(members.ravel(), minlength=bins + 1)[1:]
