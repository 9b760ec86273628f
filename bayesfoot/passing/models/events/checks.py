"""What a fit keeps of its passes: totals for the predictive checks, and ArviZ's groups."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse
from scipy.special import expit

from bayesfoot.inference.draws import rounded
from bayesfoot.passing.models.events.hierarchy import Hierarchy

REPLICATES = 400
UNIT = "a block of appearances (a player's passes in a match): with n blocks, every nth"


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


def data_groups(fit: xr.DataTree, passes: pd.DataFrame, model: Hierarchy) -> dict[str, xr.Dataset]:
    """Return the groups that a sampled fit keeps of its passes. None holds a single pass."""
    posterior, of_pass = fit["posterior"], model.appearances.of_pass
    # About a block to each effect, so that none has much say in the posterior, as PSIS needs.
    count = min(len(model.mode), posterior.sizes["player"] + posterior.sizes["side"])
    block = np.arange(len(model.mode)) % count
    blocks, of_block = sparse.eye_array(count, format="csr")[block], block[of_pass]
    # Passes that share all their groupings are counted together, which is far quicker.
    alike = (groupings := _groupings(passes)).groupby([*groupings], dropna=False, observed=True)
    pattern, patterns = alike.ngroup().to_numpy(), alike.size().index.to_frame(index=False)
    bins = pd.concat({name: pd.get_dummies(x) for name, x in patterns.items()}, axis="columns")
    bins = bins.loc[:, bins.any()]

    def totals(complete: np.ndarray) -> np.ndarray:
        """Count completions by block, and then by pattern."""
        return np.r_[np.bincount(of_block, complete), np.bincount(pattern, complete)]

    chain, draw = posterior["chain"].data, posterior["draw"].data
    every = max(1, len(chain) * len(draw) // REPLICATES)
    rng, against = np.random.default_rng(fit.attrs["seed"]), np.exp(-model.log_odds, dtype="f")
    effects = {name: values.to_numpy() for name, values in posterior.data_vars.items()}
    likelihood, simulated = [], []
    for at in np.ndindex(len(chain), len(draw)):
        shift = model.appearances.shift({name: values[at] for name, values in effects.items()})
        likelihood.append(model.log_likelihood(shift) @ blocks)
        if at[1] % every == 0:
            uniform = rng.random(len(passes), np.float32)
            simulated.append(totals(uniform * (1 + against * np.exp(-shift)[of_pass]) < 1))
    counts = np.array(
        [totals(np.ones(len(passes))), totals(passes["complete"].to_numpy()), *simulated]
    )
    by_block, by_bin = (
        x.astype(np.int32) for x in (counts[:, :count], counts[:, count:] @ bins.to_numpy(float))
    )

    def group(values: np.ndarray, **coords: np.ndarray) -> xr.Dataset:
        coords |= {"block": np.arange(count)}
        values = values.reshape([len(labels) for labels in coords.values()])
        return xr.Dataset({"completed": (tuple(coords), values)}, coords, {"unit": UNIT})

    completions = {
        "measure": ("bin", [measure for measure, _ in bins]),
        "label": ("bin", [label for _, label in bins]),
        "passes": ("bin", by_bin[0]),
        "observed": ("bin", by_bin[1]),
        "replicated": (("replicate", "bin"), by_bin[2:]),
    }
    slope = 100 * model.information.sum() / len(passes)  # completions per log odds
    likelihoods = group(np.array(likelihood), chain=chain, draw=draw)
    return {
        "log_likelihood": likelihoods.map(rounded, True, args=[14]),
        "observed_data": group(by_block[1]),
        "posterior_predictive": group(by_block[2:], chain=chain, draw=draw[::every]),
        "surface": _surface(passes, expit(model.log_odds + model.mode[of_pass])),
        "completions": xr.Dataset(completions, attrs={"slope": slope}),
    }


def _surface(passes: pd.DataFrame, chance: np.ndarray) -> xr.Dataset:
    """Return the `passes` and their `expected` completions, by heading and square of the pitch."""
    edges = {
        "heading": np.linspace(0, 180, 4),
        "y": np.linspace(-34, 34, 9),
        "x": np.linspace(-52.5, 52.5, 13),
    }
    passes = passes.assign(heading=np.degrees(passes["direction"].abs().fillna(0)))
    points = [passes[name].clip(at[0], at[-1]).to_numpy() for name, at in edges.items()]
    sums = {
        name: (tuple(edges), np.histogramdd(points, [*edges.values()], weights=weight)[0])
        for name, weight in {"passes": None, "expected": chance}.items()
    }
    coords = {name: (at[1:] + at[:-1]) / 2 for name, at in edges.items()}
    return xr.Dataset(sums, coords, {"directed": int(passes["direction"].notna().all())})
