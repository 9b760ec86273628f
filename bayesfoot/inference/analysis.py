"""The one way from data and a model to a fit that is ready to save."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr
from threadpoolctl import threadpool_limits

from bayesfoot.inference.draws import rounded
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.inference.storage import describe

if TYPE_CHECKING:
    import pymc as pm

log = logging.getLogger(__name__)


class Analysis(ABC):
    """Data and a model, checked against each other and not yet sampled.

    Each kind of fit says what its model is, and what its fit holds besides the draws.
    """

    spec: ModelSpec

    @property
    @abstractmethod
    def name(self) -> str:
        """The default name of the fit and its report."""

    @property
    @abstractmethod
    def data_hash(self) -> str: ...

    @abstractmethod
    def pymc_model(self) -> "pm.Model": ...

    @abstractmethod
    def add_groups(self, fit: xr.DataTree, model: "pm.Model") -> None:
        """Adds the data, `add_pointwise`'s groups, and whatever else the report needs."""

    @abstractmethod
    def description(self, fit: xr.DataTree) -> Mapping[str, str]:
        """The fit's `kind`, `title`, `evidence` and `source`, as `describe` takes them."""

    def sampler_settings(self) -> Mapping[str, Any]:
        """Those of `Sampler` that suit this model better than the usual ones."""
        return {}

    def sampled_model(self) -> "pm.Model":
        """It may be quicker than `pymc_model`, but has the same variables and posterior."""
        return self.pymc_model()

    def reported(self, model: "pm.Model") -> list[str]:
        """The variables that the user is shown, and that the diagnostics therefore judge."""
        return [name for name in self.spec.priors if name in model.named_vars]

    def sample(self, **settings: Any) -> xr.DataTree:
        """The fit, sound or not. `settings` are those of `Sampler`, and None is no choice."""
        from bayesfoot.inference.compiling import compile_model  # PyMC is slow to import
        from bayesfoot.inference.sampling import Sampler, sample

        sampler = Sampler(**self.sampler_settings()).given(**settings)
        model = self.sampled_model()
        # On matrices so small, the threads of BLAS spend far longer waiting than working.
        with threadpool_limits(1, "blas"):
            fit = sample(compile_model(model), self.spec, self.reported(model), sampler)
            log.info("Working out the pointwise likelihood and the predictive draws")
            self.add_groups(fit, model)
        return describe(fit, **self.description(fit), data_hash=self.data_hash)


def add_pointwise(
    fit: xr.DataTree,
    name: str,
    dim: str,
    unit: str,
    *,
    observed: np.ndarray,
    predicted: np.ndarray,
    log_likelihood: np.ndarray,
) -> None:
    """Adds `observed_data`, `posterior_predictive` and `log_likelihood`, as ArviZ needs them.

    Its tools pair the groups by one variable's `name` and by draw, so `predicted` and
    `log_likelihood` are by (draw, `dim`) for all of `flat_draws`. `unit` says what a point along
    `dim` is. Anything that `observed_data` held before stays, as a coordinate.
    """
    fit["posterior_predictive"] = by_draw(fit, name, dim, unit, predicted, bits=10)
    fit["log_likelihood"] = by_draw(fit, name, dim, unit, log_likelihood)
    held = fit["observed_data"].to_dataset() if "observed_data" in fit else xr.Dataset()
    seen = xr.DataArray(observed, {dim: fit["log_likelihood"][dim]})
    fit["observed_data"] = held.set_coords(list(held)).assign({name: seen}).assign_attrs(unit=unit)


def by_draw(
    fit: xr.DataTree, name: str, dim: str, unit: str, values: np.ndarray, bits: int = 16
) -> xr.Dataset:
    """A group of one variable, from values by (draw, `dim`). Fractions keep so many `bits`."""
    posterior, dims = fit["posterior"].to_dataset(), ("chain", "draw", dim)
    values = values.reshape(posterior.sizes["chain"], posterior.sizes["draw"], -1)
    coords = {dim: np.arange(values.shape[-1])} | {
        d: posterior[d].data for d in dims if d in posterior.dims
    }
    array = xr.DataArray(values, coords, dims)
    array = rounded(array, bits) if array.dtype.kind == "f" else array
    return array.to_dataset(name=name).assign_attrs(unit=unit)
