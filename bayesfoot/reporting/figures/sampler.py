"""The figures that say whether the sampler worked, for a fit of any kind."""

import arviz as az
import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from scipy.stats import kstwobign

from bayesfoot.inference.diagnostics import MIN_ESS
from bayesfoot.inference.storage import spec_of
from bayesfoot.reporting.figures.style import BLUE, FAINT, GREY, ORANGE, Tiles

WORST_MIXED = 3  # parameters get a rank plot; the table of R-hat and ESS has them all


def plot_mixing(fit: xr.DataTree) -> Figure:
    """Rank plots of the top-level parameters with the highest R-hat, and the energy plot."""
    elements = {
        label: draws
        for name in fit["prior"].data_vars
        for label, draws in _elements(fit["posterior"].dataset[name]).items()
    }
    with np.errstate(invalid="ignore", divide="ignore"):  # a stuck chain gives NaN
        r_hat = az.rhat(np.stack(list(elements.values()), axis=-1), method="split")
    worst = np.array(list(elements))[np.argsort(-np.nan_to_num(r_hat, nan=np.inf))[:WORST_MIXED]]
    tiles, x = Tiles(len(worst) + 1, WORST_MIXED + 1, 2), np.linspace(0, 1, 101)
    for label in worst:
        draws = elements[label]
        below = draws[..., None] <= np.quantile(draws, x)
        gaps = below.mean(axis=1) - below.mean(axis=(0, 1))
        # Kolmogorov's limit, for a chain's distribution function less that of all the chains.
        limit = kstwobign.ppf(0.95) * np.sqrt(max(len(draws) - 1, 1) / MIN_ESS)
        reach = 1.2 * max(limit, abs(gaps).max())
        inside = tiles.add(label, (0, 1), (-reach, reach), {-0.1: "−0.1", 0: "0", 0.1: "0.1"})
        tiles.ax.fill_between([0, 1], -limit, limit, color=FAINT, alpha=0.6, transform=inside)
        tiles.ax.set_prop_cycle(None)
        tiles.ax.plot(x, gaps.T, linewidth=1, transform=inside)

    energy = fit["sample_stats"]["energy"].to_numpy()
    levels, steps = energy - energy.mean(axis=1, keepdims=True), np.diff(energy)
    reach = 4 * max(levels.std(), steps.std(), 1e-6)
    inside = tiles.add(f"Energy: BFMI {az.bfmi(energy).min():.2f}", (-reach, reach), (0, 1))
    for values, colour in ((levels, BLUE), (steps, ORANGE)):
        counts, edges = np.histogram(values, 30, (-reach, reach))
        tiles.ax.stairs(counts / counts.max(), edges, color=colour, transform=inside)
    return tiles.figure


def plot_prior_and_posterior(fit: xr.DataTree) -> Figure:
    """A panel for each top-level variable, since its elements have one prior."""
    priors, names = spec_of(fit).priors, list(map(str, fit["prior"].data_vars))
    tiles = Tiles(len(names), 4, 1.45)
    for name in names:
        prior, draws = priors[name].distribution, fit["posterior"].dataset[name]
        low, high = float(draws.min()) - 1e-9, float(draws.max()) + 1e-9
        x = np.linspace(1.3 * low - 0.3 * high, 1.3 * high - 0.3 * low, 80).clip(*prior.support())
        share = draws.to_numpy().std(axis=(0, 1)).mean() / prior.std()
        inside = tiles.add(f"{name}, {share:.0%}", (x[0], x[-1]), (0, 1))
        density = prior.pdf(np.r_[x, prior.ppf(np.linspace(0.01, 0.99, 50))])
        scaled = density[: len(x)] / density[np.isfinite(density)].max()
        tiles.ax.fill_between(x, scaled.clip(max=1), color=FAINT, ec=GREY, transform=inside)
        for element in _elements(draws).values():
            if np.ptp(element):  # a sampler that never moved has no density
                x, density = az.kde(element.ravel().astype(float), bw="scott", grid_len=128)[:2]
                tiles.ax.plot(x, density / density.max(), color=BLUE, lw=1.1, transform=inside)
    return tiles.figure


def _elements(variable: xr.DataArray) -> dict[str, np.ndarray]:
    """Each element's draws by (chain, draw), under a name like `shot_step[3]`."""
    own, elements = variable.dims[2:], {}
    for index in np.ndindex(variable.shape[2:]):
        labels = [str(variable[dim].to_numpy()[i]) for dim, i in zip(own, index, strict=True)]
        label = f"{variable.name}[{', '.join(labels)}]" if labels else str(variable.name)
        elements[label] = variable.to_numpy()[:, :, *index]
    return elements
