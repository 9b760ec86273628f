"""The figures that say whether the sampler worked, for a fit of any kind."""

from typing import Any

import arviz as az
import matplotlib.pyplot as plt
import numpy as np
import xarray as xr
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from bayesfoot.inference.storage import spec_of
from bayesfoot.reporting.figures.style import BLUE, FAINT, GREY, panel_layout, panels, styled
from bayesfoot.text import printable

PANELS_ACROSS = 4
WORST_MIXED = 4  # parameters get a rank plot; the table of R-hat and ESS has them all


@styled
def plot_chain_ranks(fit: xr.DataTree) -> Figure:
    """ArviZ's rank plots of the top-level parameters with the highest R-hat."""
    elements = xr.Dataset(
        {
            label: (("chain", "draw"), draws)
            for name in map(str, fit["prior"].data_vars)
            for label, draws in _elements(fit["posterior"][name]).items()
        },
        {dim: fit["posterior"][dim] for dim in ("chain", "draw")},
    )
    with np.errstate(invalid="ignore", divide="ignore"):  # a stuck chain gives NaN
        r_hat = az.rhat(elements).to_pandas().fillna(np.inf)
    worst = list(r_hat.nlargest(WORST_MIXED).index)
    figure = _figure_of(
        az.plot_rank(
            xr.DataTree.from_dict({"posterior": elements[worst]}),
            thin=True,
            visuals={"xlabel": False},
            backend="matplotlib",
            col_wrap=PANELS_ACROSS,
            figure_kwargs=panel_layout(len(worst), PANELS_ACROSS, 1.2, gap=(0.55, 0.55)),
        )
    )
    for ax in figure.axes:
        ax.set_title(ax.get_title(), fontsize=8.5, y=1)
    return figure


@styled
def plot_energy(fit: xr.DataTree) -> Figure:
    return _figure_of(az.plot_energy(fit, backend="matplotlib", figure_kwargs={"figsize": (10, 3)}))


@styled
def plot_prior_and_posterior(fit: xr.DataTree) -> Figure:
    """A panel for each top-level variable, since its elements have one prior."""
    names = [str(name) for name in fit["prior"].data_vars]
    figure, axes = panels(len(names), PANELS_ACROSS, 0.8, gap=(0.3, 0.6), margin=(0.15, 0.6))
    for ax, name in zip(axes, names, strict=True):
        prior, draws = spec_of(fit).priors[name].distribution, fit["posterior"][name]
        low, high = np.quantile(draws, [0.002, 0.998])
        x = np.linspace(1.5 * low - high / 2, 1.5 * high - low / 2, 80).clip(*prior.support())
        peak = prior.pdf(np.r_[x, prior.ppf(np.linspace(0.01, 0.99, 50))])
        ax.fill_between(x, peak[: len(x)] / peak[np.isfinite(peak)].max(), color=FAINT, ec=GREY)
        for element in _elements(draws).values():
            if np.ptp(element):  # a sampler that never moved has no density
                x, density = az.kde(element.ravel().astype(float))[:2]
                ax.plot(x, density / density.max(), color=BLUE, linewidth=1.1)
        share = draws.to_numpy().std(axis=(0, 1)).mean() / prior.std()
        ax.set_title(f"{printable(name)}, {share:.0%}", fontsize=8.5, y=1)
        ax.set_ylim(0, 1.05)
        ax.xaxis.set_major_locator(MaxNLocator(4))
        ax.yaxis.set_visible(False)
        ax.spines["left"].set_visible(False)
    key = [Line2D([], [], color=GREY, label="prior"), Line2D([], [], color=BLUE, label="posterior")]
    figure.legend(handles=key, loc="lower center", ncols=2)
    return figure


def _elements(variable: Any) -> dict[str, np.ndarray]:
    """Each element's draws by (chain, draw), under a name like `shot_step[3]`."""
    own, elements = variable.dims[2:], {}
    for index in np.ndindex(variable.shape[2:]):
        labels = [str(variable[dim].to_numpy()[i]) for dim, i in zip(own, index, strict=True)]
        label = f"{variable.name}[{', '.join(labels)}]" if labels else variable.name
        elements[printable(label)] = variable.to_numpy()[:, :, *index]
    return elements


def _figure_of(collection: Any) -> Figure:
    figure = collection.viz["figure"].item()
    plt.close(figure)  # ArviZ draws through pyplot, which would otherwise keep and show it
    return figure
