"""Where a pass fit comes from: a file, or one of the two posteriors that ship with the package."""

import numpy as np
import xarray as xr

from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.spec import load_spec
from bayesfoot.inference.storage import describe, spec_of
from bayesfoot.passing.models.struck.pass_model import FAMILIES, PassModel
from bayesfoot.passing.models.struck.posterior import DRAWS, PassPosterior

DEFAULT_FIT, PUBLISHED_FIT = "aleague-2024", "spearman-2017"
# Spearman et al. (2017), section 4: the value, its statistical error, and its spread over matches.
PUBLISHED = {"sigma": (0.45, 0.01, 0.04), "lam": (4.30, 0.28, 1.1)}


def pass_posterior(fit: FitSource | PassPosterior, seed: int | None = None) -> PassPosterior:
    """A fit's draws for a new match. Without a seed, they are the same each time."""
    if isinstance(fit, PassPosterior):
        return fit
    found = load_fit(fit, kind="passes")
    rng = np.random.default_rng(found.attrs["seed"] if seed is None else seed)
    return PassPosterior.for_new_match(PassModel(spec_of(found)), flat_draws(found, DRAWS), rng)


def published_fit() -> xr.DataTree:
    """The `paper` model with draws from the published values and errors. Nothing is sampled."""
    rng, draws = np.random.default_rng(2017), {}
    for name, (value, error, between_matches) in PUBLISHED.items():
        noise = rng.normal(size=DRAWS // 2)
        draws[name] = value + error * np.concatenate([noise, -noise]) / np.sqrt(np.mean(noise**2))
        draws[f"sd_match_{name}"] = np.full(DRAWS, between_matches / value)
    posterior = xr.Dataset({name: (("chain", "draw"), [x]) for name, x in draws.items()})
    fit = xr.DataTree.from_dict({"posterior": posterior})
    spec = load_spec("paper", FAMILIES)
    fit.attrs = {"problems": "", "model": spec.name, "specification": spec.to_json(), "seed": 2017}
    return describe(
        fit,
        kind="passes",
        title="Spearman et al. (2017)",
        evidence="The evidence is the published values of σ and λ, with their published errors.",
        source="Spearman, Basye, Dick, Hotovy and Pop (2017)",
        data_hash="",
    )
