"""What a fit keeps of its passes: totals for the predictive checks, and ArviZ's groups."""

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse
from scipy.special import expit

from bayesfoot.inference.analysis import add_pointwise
from bayesfoot.inference.draws import flat_draws, in_batches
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


def add_blocks(fit: xr.DataTree, passes: pd.DataFrame, model: Hierarchy) -> None:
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


def completions(fit: xr.DataTree, passes: pd.DataFrame, model: Hierarchy) -> xr.Dataset:
    """Return the `passes` in each `bin`, and their `observed` and `replicated` completions."""
    # Passes that share all their groupings are counted together, which is far quicker.
    alike = (groupings := _groupings(passes)).groupby([*groupings], dropna=False, observed=True)
    pattern, patterns = alike.ngroup().to_numpy(), alike.size().index.to_frame(index=False)
    bins = pd.concat({name: pd.get_dummies(x) for name, x in patterns.items()}, axis="columns")
    bins = bins.loc[:, bins.any()]
    rng, against = np.random.default_rng(fit.attrs["seed"]), np.exp(-model.log_odds, dtype="f")
    totals = [np.bincount(pattern), np.bincount(pattern, passes["complete"])]
    for odds in np.exp(-model.appearances.shift(flat_draws(fit, REPLICATES)), dtype="f", order="C"):
        uniform = rng.random(len(passes), np.float32)
        totals.append(
            np.bincount(pattern, uniform * (1 + against * odds[model.appearances.of_pass]) < 1)
        )
    counts = (np.array(totals) @ bins.to_numpy(float)).astype(np.int32)
    variables = {
        "measure": ("bin", [measure for measure, _ in bins]),
        "label": ("bin", [label for _, label in bins]),
        "passes": ("bin", counts[0]),
        "observed": ("bin", counts[1]),
        "replicated": (("replicate", "bin"), counts[2:]),
    }
    # The slope turns small log odds into completions per 100 passes.
    return xr.Dataset(variables, attrs={"slope": 100 * model.information.sum() / len(passes)})


def surface(passes: pd.DataFrame, model: Hierarchy) -> xr.Dataset:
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
