"""Spoils a match's clocks in seeded ways, and counts the passes found and those on another kick.

A pass's right time is the one that it gets from the unspoilt files. Shares are of the passes whose
event and frames are both still there.

    python benchmarks/clock_jumps.py FOLDER [TRIALS]    # with tracking.parquet and events.csv
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

import bayesfoot

SAME_KICK = 0.3  # s


def size(rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(np.log(3), np.log(600))))


def spoilt(kind: str, tracking, events: pd.DataFrame, rng: np.random.Generator):
    """The files, with `events.truth` on the new clock: infinite if the kick's frames are gone."""
    first, last = tracking.time[[0, -1]]
    at, sign = rng.uniform(first, last), rng.choice([-1, 1])
    gap = min(size(rng), (last - first) / 3)
    time, truth = events["time"], events["truth"]
    if kind == "events jump forwards":
        time = time + size(rng) * (time > at)
    elif kind == "events jump back":
        time = time - size(rng) * (time > at)
    elif kind == "three jumps":
        cuts = rng.uniform(first, last, 3)
        time = time + sum(rng.choice([-1, 1]) * size(rng) * (time > cut) for cut in cuts)
    elif kind == "a jump within 8 events of an end":
        edge = time.iloc[rng.choice([-1, 1]) * rng.integers(1, 9)]
        time = time + sign * size(rng) * (time >= edge)
    elif kind in ("events missing", "events cut out"):
        events = events[~time.between(at, at + gap)]
        time = time - gap * (time > at) * (kind == "events cut out")
    elif kind == "tracking jumps":
        tracking = replace(tracking, time=tracking.time + gap * (tracking.time > at))
        truth = truth + gap * (truth > at)
    else:
        kept, closed = (tracking.time < at) | (tracking.time > at + gap), kind == "tracking cut out"
        arrays = {
            name: a[kept] for name, a in vars(tracking).items() if np.shape(a)[:1] == kept.shape
        }
        arrays.pop("run", None)
        arrays["time"] = arrays["time"] - gap * closed * (arrays["time"] > at)
        tracking = replace(tracking, **arrays)
        truth = truth.mask(truth.between(at, at + gap), np.inf) - gap * closed * (truth > at)
    return tracking, events.assign(time=time[events.index], truth=truth[events.index])


def times(tracking, events: pd.DataFrame) -> pd.Series:
    try:
        kept = bayesfoot.passes.extract_kicks(tracking, events).account.kept
    except bayesfoot.InputError:
        return events["time"] * np.nan
    return events["event"].astype("str").map(kept.set_index("pass")["time"])


KINDS = (
    "events jump forwards",
    "events jump back",
    "three jumps",
    "a jump within 8 events of an end",
    "events missing",
    "events cut out",
    "tracking jumps",
    "tracking missing",
    "tracking cut out",
)

if __name__ == "__main__":
    folder, trials = Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 40
    whole = bayesfoot.read_tracking(folder / "tracking.parquet")
    logged = pd.read_csv(folder / "events.csv")
    logged["truth"] = times(whole, logged)
    print(f"{logged['truth'].count()} passes, {trials} trials of each kind\n")
    print("| kind | found | on another kick |\n|---|---|---|")
    totals = np.zeros((len(KINDS), 3))
    for number, kind in enumerate(KINDS):
        for seed in range(trials):
            tracking, events = spoilt(kind, whole, logged, np.random.default_rng([number, seed]))
            error = (times(tracking, events) - events["truth"]).abs()
            there = np.isfinite(events["truth"]).sum()
            totals[number] += (error <= SAME_KICK).sum(), (error > SAME_KICK).sum(), there
    for kind, (found, wrong, there) in zip([*KINDS, "all"], [*totals, totals.sum(0)], strict=True):
        print(f"| {kind} | {found / there:.1%} | {wrong / there:.2%} |")
