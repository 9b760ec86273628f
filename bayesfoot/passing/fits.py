"""Which model or fit judges a pass, what a fit gives, and the fit of the published values."""

from collections.abc import Sequence
from functools import cache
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
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.inference.storage import describe, spec_of
from bayesfoot.passing.models.events import FAMILY as EVENTS
from bayesfoot.passing.models.events.summary import spread_table
from bayesfoot.passing.models.meant.model import MeantModel, MeantPosterior
from bayesfoot.passing.models.protocol import DRAWS, ByPass, PassModel, PassPosterior
from bayesfoot.passing.models.struck.model import StruckModel, StruckPosterior
from bayesfoot.passing.situations import is_struck, is_typed
from bayesfoot.text import counted

DEFAULT_MODEL = "extended"
FAMILIES: dict[str, type[PassModel]] = {
    "extended": StruckModel,
    "paper": StruckModel,
    "meant": MeantModel,
}
DEFAULT_FIT, MEANT_FIT, PUBLISHED_FIT = "aleague-2024", "worldcup-aleague", "spearman-2017"
# Spearman et al. (2017), section 4: the value, its statistical error, and its spread over matches.
PUBLISHED = {"sigma": (0.45, 0.01, 0.04), "lam": (4.30, 0.28, 1.1)}

type Posterior = FitSource | PassPosterior

_loaded_once = cache(load_fit)  # reading a fit takes longer than judging a pass with it


def pass_spec(model: str | Path | ModelSpec | None = None) -> ModelSpec:
    return load_spec(model or DEFAULT_MODEL, [*FAMILIES, EVENTS])


def pass_model(model: str | Path | ModelSpec | None = None) -> PassModel:
    """A built-in model by its name, a user's TOML file, or the specification in a fit."""
    if (spec := pass_spec(model)).family == EVENTS:
        raise InputError(f"`{spec.name}` is a model of events, and this needs one of kick tables.")
    return FAMILIES[spec.family](spec)


def model_for(kicks: Kicks, model: str | Path | None = None, meant: bool = False) -> PassModel:
    """The model that was named, or else the built-in one that suits these passes."""
    chosen = pass_model(model or ("meant" if meant or not kicks.are_struck else None))
    if meant and not isinstance(chosen, MeantModel):
        raise InputError(f"`{chosen.spec.name}` judges a pass as struck, and not as meant.")
    return chosen


def pass_posterior(fit: Posterior, seed: int | None = None) -> PassPosterior:
    """Returns a fit's draws for a new match. Without a seed, they are the same each time."""
    if isinstance(fit, PassPosterior):
        return fit
    is_bundled = isinstance(fit, str) and fit in (DEFAULT_FIT, MEANT_FIT, PUBLISHED_FIT)
    found = _loaded_once(str(fit)) if is_bundled else load_fit(fit, kind="passes")
    return pass_model(spec_of(found)).posterior_of(found, seed)


def meant_posterior(fit: Posterior | None = None) -> MeantPosterior:
    """Returns the posterior of a `meant` fit, the bundled one by default, and refuses any other."""
    posterior = pass_posterior(MEANT_FIT if fit is None else fit)
    return _of_kind(MeantPosterior, posterior, "A pass as meant needs a fit of `meant`")


def struck_posterior(fit: Posterior, seed: int | None = None) -> StruckPosterior:
    """Returns the posterior of an `extended` or `paper` fit, and refuses any other."""
    needs = "This follows a ball that has been struck, so it needs a fit of `extended` or `paper`"
    return _of_kind(StruckPosterior, pass_posterior(fit, seed), needs)


def _of_kind[Kind](kind: type[Kind], posterior: PassPosterior, needs: str) -> Kind:
    if not isinstance(posterior, kind):
        raise InputError(f"{needs}, and not of `{posterior.model.spec.family}`.")
    return posterior


def posteriors_for(
    kicks: Kicks,
    fit: Posterior | None = None,
    meant: bool = False,
    seed: int | None = None,
    usual: tuple[Posterior, Posterior] = (DEFAULT_FIT, MEANT_FIT),
) -> ByPass:
    """Returns the posterior that judges each pass.

    Unless a fit is given, a pass has the `usual` one that suits it, whatever the others lack: the
    first if it has velocities and isn't to be judged as `meant`, and else the second.
    """
    keys = (meant | ~is_struck(kicks)).astype(int) * (fit is None)
    found = {key: pass_posterior(usual[key] if fit is None else fit, seed) for key in set(keys)}
    unmarked = np.zeros(len(kicks), bool)
    for key, posterior in found.items():
        model = (meant_posterior(posterior) if meant else posterior).model
        if isinstance(model, StruckModel):
            is_unmarked = kicks.passes["frame_age"].isna().to_numpy() & (not model.all_are_measured)
        else:
            is_unmarked = is_typed(kicks)
        unmarked |= is_unmarked & (keys == key)
    if played := (unmarked & outcomes(kicks).notna()).sum():
        tell(
            f"{kicks.source} has {counted(played, 'pass')} with a result but no `frame_age`. Such "
            "a pass is taken as typed, and faces blocks. If it was "
            "measured, give it a `frame_age`, which is 0 if the players were seen at the kick."
        )
    return ByPass(found, keys)


def struck_and_meant(
    fits: FitSource | Sequence[FitSource] | None, seed: int | None = None
) -> tuple[StruckPosterior, MeantPosterior]:
    """Returns a posterior of each kind. A fit that is given replaces the bundled one."""
    given = fits if isinstance(fits, Sequence) and not isinstance(fits, str) else [fits]
    found = [pass_posterior(one, seed) for one in given if one is not None]
    if len(kinds := {isinstance(one, MeantPosterior): one for one in found}) < len(found):
        fault = "Give at most one fit of `meant`, and one of `extended` or `paper`."
        raise InputError(fault, see=["fit"])
    return struck_posterior(kinds.get(False, DEFAULT_FIT), seed), meant_posterior(kinds.get(True))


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
