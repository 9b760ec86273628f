"""The `events` pass model, fitted on the first half of a season and scored on the second.

    python benchmarks/event_model.py EVENTS FOLDER [--python PYTHON_WITH_SCIKIT_LEARN]

FOLDER keeps both halves' fits, and the rival's predictions as events-NAME-rival.csv, with a column
`p` and a row for each pass of the second half. What is there already is used again.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

import bayesfoot
from bayesfoot.inference.draws import flat_draws
from bayesfoot.passing.models.events import difficulty
from bayesfoot.passing.models.events.fitting import EventAnalysis
from bayesfoot.passing.models.events.hierarchy import EFFECTS, Appearances, Hierarchy, effect_design


def effect_draws(fit, passes, effects=tuple(EFFECTS), most=None):
    """The sum of some effects by draw and appearance, and each pass's appearance.

    A passer, team or side that the fit hasn't seen is drawn from the hierarchy.
    """
    known = passes["player_id"].map(fit["players"]["position"].to_series())
    found = Appearances.of(passes.assign(position=known.fillna(passes["position"])))
    draws, rng, total = flat_draws(fit, most), np.random.default_rng(0), 0

    def places(name):
        return fit["posterior"].indexes[EFFECTS[name]].get_indexer(found.labels[name])

    for name in effects:
        values = draws[f"{name}_effect"][:, places(name)]
        if name == "position":
            unseen = draws["position_effect"].mean(axis=1, keepdims=True)
        elif name == "passer":
            spread = draws["sd_passer"][:, places("position")[found.code_for("position", name)]]
            unseen = rng.normal(0, spread)
        else:
            unseen = rng.normal(0, draws[f"sd_{name}"][:, None], values.shape)
        total = total + np.where(places(name) < 0, unseen, values)[:, found.codes[name]]
    return total, found.of_pass


def scores(fit, first, second, rival):
    log_odds, complete = difficulty.log_odds(fit, second), second["complete"].to_numpy()
    chances = {"base rate": np.full(len(second), first["complete"].mean()), "trees": rival}
    effects = []
    for added in (["position"], ["team", "opponent"], ["passer"]):
        effects += added
        draws, cell = effect_draws(fit, second, effects, most=100)
        chances[f"ours, + {' and '.join(added)}"] = np.mean(
            [expit(log_odds + draw[cell]) for draw in draws], axis=0
        )
    losses = pd.DataFrame({k: -np.log(np.where(complete, p, 1 - p)) for k, p in chances.items()})
    gaps = losses.sub(losses.iloc[:, -1], axis=0).groupby(second["match"].to_numpy()).mean()
    print(pd.DataFrame({"log loss": losses.mean(), "s.e. of gap to last": gaps.sem()}).round(5))
    ours = pd.DataFrame({"expected": chances["ours, + passer"], "observed": complete})
    print(ours.groupby(pd.cut(ours["expected"], [0, 0.4, 0.6, 0.8, 0.9, 0.97, 1])).mean().round(3))


def shortcuts(fit, passes, spec):
    """What holding the difficulty fixed, and summing by appearance, do to the posterior."""
    model = Hierarchy.of(passes.assign(log_odds=difficulty.log_odds(fit, passes)), spec)
    cells, sign = model.appearances, np.where(passes["complete"], 1, -1)
    errors = [
        model.log_likelihood(shift).sum()
        - np.log(expit(sign * (model.log_odds + shift[cells.of_pass]))).sum()
        for shift in effect_draws(fit, passes, most=50)[0]
    ]
    print(f"By appearance, the total log-likelihood errs with a spread of {np.std(errors):.3f}.")

    # Laplace's approximation, with the coefficients free and with them fixed.
    design, prior = difficulty.design(passes), difficulty.prior_spreads(passes, spec)
    steepness = difficulty.link(design @ fit["difficulty"]["coefficient"].to_numpy(), spec)[1]
    p = expit(model.log_odds + model.mode[cells.of_pass])
    effects = effect_design(cells, spec)[cells.of_pass]
    both = sparse.hstack([effects, design * steepness[:, None] * prior], format="csr")
    curvature = (both.T @ (both * (p * (1 - p))[:, None])).toarray() + np.eye(both.shape[1])
    count, start = effects.shape[1], len(cells.labels["position"])
    free, fixed = np.linalg.inv(curvature), np.linalg.inv(curvature[:count, :count])
    wider = np.sqrt(free.diagonal()[:count] / fixed.diagonal()) - 1
    for name in ("passer", "team", "opponent"):
        own, start = wider[start : (end := start + len(cells.labels[name]))], end
        print(
            f"Freeing the difficulty widens {name}s by {own.mean():.1%}, at most {own.max():.1%}."
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--python", default=sys.executable)
    given = parser.parse_args()
    whole, stem = EventAnalysis.of(given.events), given.folder / f"events-{given.events.stem}"
    passes = whole.passes
    matches = passes.sort_values(["date", "match"])["match"].unique()
    is_first = passes["match"].isin(matches[: len(matches) // 2])
    halves = {"first": passes[is_first], "second": passes[~is_first]}
    for name, half in halves.items():
        if not (path := Path(f"{stem}-{name}.nc")).exists():
            start = time.process_time()
            bayesfoot.save_fit(EventAnalysis(half, whole.spec, whole.source).sample(seed=1), path)
            print(f"{name} half: {len(half):,} passes, {time.process_time() - start:.0f} CPU s")
    if not (rival := Path(f"{stem}-rival.csv")).exists():
        passes.assign(is_first=is_first).to_parquet(table := f"{stem}-passes.parquet")
        script = Path(__file__).with_name("rival_trees.py")
        subprocess.run([given.python, script, table, rival], check=True)
    fit = bayesfoot.load_fit(f"{stem}-first.nc")
    scores(fit, *halves.values(), pd.read_csv(rival)["p"].to_numpy())
    shortcuts(fit, halves["first"], whole.spec)


if __name__ == "__main__":
    main()
