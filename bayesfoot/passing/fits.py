"""What a pass fit gives, and the fit that is made of the paper's published values."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.kicks.reading import Kicks, outcomes
from bayesfoot.data.notices import tell
from bayesfoot.errors import InputError
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.fits import FitSource, load_fit
from bayesfoot.inference.intervals import DEFAULT_INTERVAL, estimate
from bayesfoot.inference.storage import describe, spec_of
from bayesfoot.passing.models.events.summary import spread_table
from bayesfoot.passing.models.families import pass_model
from bayesfoot.passing.models.meant.posterior import MeantPosterior
from bayesfoot.passing.models.protocol import DRAWS, PassPosterior
from bayesfoot.passing.models.struck.model import UNTIMED
from bayesfoot.passing.models.struck.physics import VARIANTS
from bayesfoot.passing.models.struck.posterior import StruckPosterior
from bayesfoot.passing.situations import is_struck, is_typed
from bayesfoot.text import counted

DEFAULT_FIT, MEANT_FIT, PUBLISHED_FIT = "aleague-2024", "worldcup-aleague", "spearman-2017"
# Spearman et al. (2017), section 4: the value, its statistical error, and its spread over matches.
PUBLISHED = {"sigma": (0.45, 0.01, 0.04), "lam": (4.30, 0.28, 1.1)}


def pass_posterior(fit: FitSource, seed: int | None = None) -> PassPosterior:
    """Returns a fit's draws for a new match. Without a seed, they are the same each time."""
    found = load_fit(fit, kind="passes")
    return pass_model(spec_of(found)).posterior_of(found, seed)


def meant_posterior(fit: FitSource | MeantPosterior = MEANT_FIT) -> MeantPosterior:
    """Returns the posterior of a `meant` fit, and refuses any other."""
    posterior = fit if isinstance(fit, MeantPosterior) else pass_posterior(fit)
    if not isinstance(posterior, MeantPosterior):
        raise InputError(
            f"A pass as meant needs a fit of `meant`, and not of `{posterior.model.spec.family}`."
        )
    return posterior


def fit_for(kicks: Kicks, fit: FitSource | None, meant: bool) -> xr.DataTree:
    """Returns the fit that was given, or else the bundled one that suits all of these passes."""
    if fit is None:
        fit = MEANT_FIT if meant or not kicks.are_struck else DEFAULT_FIT
    found = load_fit(fit, kind="passes")
    if meant:
        meant_posterior(found)
    is_struck_fit = spec_of(found).family in VARIANTS
    unmarked = kicks.passes["frame_age"].isna() if is_struck_fit else is_typed(kicks)
    if (played := (unmarked & outcomes(kicks).notna()).sum()) and UNTIMED not in found.children:
        tell(
            f"{kicks.source} has {counted(played, 'pass')} with a result but no `frame_age`. Such "
            "a pass is taken as typed, and faces blocks. If it was "
            "measured, give it a `frame_age`, which is 0 if the players were seen at the kick."
        )
    return found


def fits_for(
    kicks: Kicks, fit: FitSource | None = None, meant: bool = False
) -> list[tuple[np.ndarray, xr.DataTree]]:
    """Returns the numbers of the passes that each fit judges, with that fit.

    Unless a fit is given, each pass has the bundled one that suits it, whatever the others lack.
    """
    as_struck = is_struck(kicks) & (fit is None and not meant)
    parts = [rows for rows in map(np.flatnonzero, (as_struck, ~as_struck)) if len(rows)]
    if len(parts) < 2:
        return [(np.arange(len(kicks)), fit_for(kicks, fit, meant))]
    return [(rows, fit_for(kicks.take(rows), fit, meant)) for rows in parts]


def struck_posterior(fit: FitSource | PassPosterior, seed: int | None = None) -> StruckPosterior:
    """Returns the posterior of an `extended` or `paper` fit, and refuses any other."""
    posterior = pass_posterior(fit, seed) if isinstance(fit, str | Path | xr.DataTree) else fit
    if not isinstance(posterior, StruckPosterior):
        raise InputError(
            f"This follows a ball that has been struck, so it needs a fit of `extended` or "
            f"`paper`, and not of `{posterior.model.spec.family}`."
        )
    return posterior


def struck_and_meant(
    fits: FitSource | Sequence[FitSource] | None,
) -> tuple[xr.DataTree, xr.DataTree]:
    """A fit of a struck ball and one of `meant`. Each that is given replaces the bundled one."""
    given = fits if isinstance(fits, Sequence) and not isinstance(fits, str) else [fits]
    found: dict[bool, xr.DataTree] = {}
    for fit in (load_fit(one, kind="passes") for one in given if one is not None):
        if found.setdefault(spec_of(fit).family == "meant", fit) is not fit:
            raise InputError(
                "Give at most one fit of `meant`, and one of `extended` or `paper`.", see=["fit"]
            )
    return load_fit(found.get(False, DEFAULT_FIT)), load_fit(found.get(True, MEANT_FIT))


def parameter_table(fit: FitSource, interval: float = DEFAULT_INTERVAL) -> pd.DataFrame:
    """A pass fit's parameters in a typical match, and what they mean.

    Parameters
    ----------
    fit
        A pass fit, its path, or the name of a bundled one.
    interval
        The probability that each interval holds.

    Returns
    -------
    pandas.DataFrame
        `parameter, value, value_low, value_high, unit, meaning`.

    Examples
    --------
    >>> passes.parameter_table("spearman-2017")["value"][0].round(2)
    np.float64(0.45)
    """
    fit = load_fit(fit, kind=("passes", "events"), allow_unsound=isinstance(fit, xr.DataTree))
    if fit.attrs["kind"] == "events":
        return spread_table(fit, interval)
    model = pass_model(spec_of(fit))
    draws = flat_draws(fit, variables=(names := list(model.spec.priors)))
    values = estimate("value", np.column_stack([draws[name] for name in names]), interval)
    units, meanings = zip(*(model.glossary.get(name, ("", "")) for name in names), strict=True)
    return pd.DataFrame({"parameter": names, **values, "unit": units, "meaning": meanings})


def published_fit() -> xr.DataTree:
    """The `paper` model with draws from the published values and errors. Nothing is sampled."""
    rng, draws = np.random.default_rng(2017), {}
    for name, (value, error, between_matches) in PUBLISHED.items():
        noise = rng.normal(size=DRAWS // 2)
        draws[name] = value + error * np.concatenate([noise, -noise]) / np.sqrt(np.mean(noise**2))
        draws[f"sd_match_{name}"] = np.full(DRAWS, between_matches / value)
    posterior = xr.Dataset({name: (("chain", "draw"), [x]) for name, x in draws.items()})
    fit = xr.DataTree.from_dict({"posterior": posterior})
    spec = pass_model("paper").spec
    fit.attrs = {"problems": "", "model": spec.name, "specification": spec.to_json(), "seed": 2017}
    return describe(
        fit,
        kind="passes",
        title="Spearman et al. (2017)",
        evidence="The evidence is the published values of σ and λ, with their published errors.",
        source="Spearman, Basye, Dick, Hotovy and Pop (2017)",
        data_hash="",
    )
