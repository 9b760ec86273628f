"""Expected goals on leagues that the fit hasn't seen, and beside providers' own figures.

python benchmarks/expected_goals.py DATA [leagues] [providers] [exact]

The terms were chosen on the first three of LEAGUES.
"""

import sys
from importlib.resources import files
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import norm

import bayesfoot
from bayesfoot.inference.draws import flat_draws
from bayesfoot.inference.spec import load_spec
from bayesfoot.passing.scoring import auc, log_loss
from bayesfoot.possession.shots import (
    BUILD_UP,
    DETAILS,
    _totals,
    fit_shots,
    goal_chances,
    shot_rows,
    shot_terms,
)

LEAGUES = ["epl-2017", "laliga-2017", "bundesliga-2017", "seriea-2017", "ligue1-2017"]
BANDS = [0, 0.05, 0.1, 0.2, 0.3, 0.5, 1]
SAMPLES = Path(str(files("kloppy"))) / "tests" / "files"


def read_leagues(data):
    each = {n: shot_rows(bayesfoot.read_events(data / "wyscout" / f"{n}.zip")) for n in LEAGUES}
    return pd.concat([rows.assign(league=name) for name, rows in each.items()], ignore_index=True)


def scores(rows, *columns):
    goal = rows["goal"].to_numpy(bool)
    losses = {f"loss {name}": log_loss(rows[name].to_numpy(), goal) for name in columns}
    totals = {"shots": len(rows), "goals": goal.sum(), "xg": rows["xg"].sum()}
    return pd.Series(totals | losses | {"auc": auc(rows["xg"].to_numpy(), goal)})


def leagues(rows):
    """Each league is judged by a fit to the other four, also with some inputs hidden."""
    held, totals = [], []
    for name in LEAGUES:
        seen, own = rows[rows["league"] != name], rows[rows["league"] == name]
        fit, poorer = fit_shots(seen), {}
        for detail, has_part in product(DETAILS, (False, True)):
            hidden = own.assign(detail=detail, body_part=own["body_part"] if has_part else None)
            chances = goal_chances(hidden, fit)  # the last has every input
            poorer[f"detail {detail}, body part {has_part}"] = chances.mean(axis=0)
        held.append(own.assign(xg=chances.mean(axis=0), base=seen["goal"].mean(), **poorer))
        for keys in (["match", "team"], ["team"], ["player", "team"]):
            table = _totals(own, chances, own.groupby(keys).size().index, 0.9)
            is_usual = table["goals"].between(table["usual_low"], table["usual_high"])
            totals.append(pd.DataFrame({"by": keys[0], "usual": is_usual[table["shots"] >= 10]}))
    held = pd.concat(held)
    print(held.groupby("league", sort=False).apply(scores, "xg", "base").round(4))
    print(scores(held, "xg", "base", *poorer).round(4))
    print("Without penalties", scores(held[held["set_piece"] != "penalty"], "xg", "base").round(4))
    for within in ([], ["league"]):
        bands = held.groupby([*within, pd.cut(held["xg"], BANDS)])
        table = bands.agg(shots=("xg", "size"), xg=("xg", "mean"), scored=("goal", "mean"))
        error = np.sqrt(table["xg"] * (1 - table["xg"]) / table["shots"])
        print(table.assign(gap=table["scored"] - table["xg"], error=error).round(3))
    print("Totals of 10 shots or more whose goals are in the usual range")
    print(pd.concat(totals).groupby("by")["usual"].agg(["size", "mean"]).round(3))


def providers(data):
    statsbomb = [SAMPLES / f"statsbomb_{match}event.json" for match in ("", "15986_", "3788741_")]
    sources = {
        "StatsBomb": statsbomb,
        "Sportec": data / "sportec-match",
        "Wyscout v3": SAMPLES / "wyscout_events_v3.json",
    }
    for name, source in sources.items():
        rows = bayesfoot.shots(source).assign(base=0.111)  # the five leagues' rate
        theirs = {"provider_xg": rows["provider_xg"].sum()}
        theirs["correlation"] = rows["xg"].corr(rows["provider_xg"])
        print(name, scores(rows, "xg", "provider_xg", "base").round(3).to_dict(), theirs)


def exact(rows):
    """The normal approximation's draws, weighted by the exact posterior over their own density."""
    priors, goal = load_spec("shots", ("shots",)).priors, rows["goal"].to_numpy(bool)
    draws = pd.DataFrame({n: d[:, BUILD_UP, 1] for n, d in flat_draws(fit_shots(rows)).items()})
    terms, centred = shot_terms(rows)[draws.columns].to_numpy(), draws - draws.mean()
    exact = [np.log(expit(np.where(goal, 1, -1) * (terms @ w))).sum() for w in draws.to_numpy()]
    exact += sum(norm.logpdf(draws[n], *p.parameters.values()) for n, p in priors.items())
    scores = np.random.default_rng(0).normal(size=draws.shape)  # those that made the draws
    weights = np.exp((ratio := exact + (scores**2).sum(axis=1) / 2) - ratio.max())
    weights /= weights.sum()
    shift = weights @ centred
    width = np.sqrt(weights @ (centred - shift) ** 2) / draws.std(ddof=0)
    print(f"Effective draws {1 / (weights @ weights):.0f} of {len(draws)}")
    print(pd.DataFrame({"mean": draws.mean(), "shift": shift / draws.std(), "width": width}))


if __name__ == "__main__":
    data, parts = Path(sys.argv[1]), sys.argv[2:] or ["leagues", "providers", "exact"]
    rows = read_leagues(data) if {"leagues", "exact"} & set(parts) else None
    for part, given in ((leagues, rows), (providers, data), (exact, rows)):
        if part.__name__ in parts:
            part(given)
