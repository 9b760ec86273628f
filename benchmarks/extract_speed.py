"""Times a 90-minute tracking table at 25 Hz into a kick table, beside reading its Parquet file.

The match is an excerpt of real play, repeated, with the teams changing ends at half-time.

    python benchmarks/extract_speed.py FOLDER    # with tracking.parquet at 25 Hz, and events.csv
"""

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from bayesfoot.data.events.reading import read_events
from bayesfoot.data.kicks.extraction import extract_kicks
from bayesfoot.data.tracking.reading import read_tracking

HALF, FRAME_STEP, REPEATS = 2700.0, 0.04, 5


def write_match(excerpt: Path, folder: Path) -> None:
    tracking = pd.read_parquet(excerpt / "tracking.parquet")
    events = pd.read_csv(excerpt / "events.csv")
    start, length = tracking["time"].min(), np.ptp(tracking["time"].to_numpy()) + FRAME_STEP

    def half(rows: pd.DataFrame, period: int) -> pd.DataFrame:
        shifts = np.arange(0, HALF, length) - start
        tiled = pd.concat(rows.assign(time=(rows["time"] + shift).round(3)) for shift in shifts)
        return tiled[tiled["time"] < HALF].assign(period=period)

    turned = tracking.assign(x=-tracking["x"], y=-tracking["y"])
    match = pd.concat([half(tracking, 1), half(turned, 2)])
    match.to_parquet(folder / "tracking.parquet", index=False)
    events = pd.concat([half(events, 1), half(events, 2)])
    events.assign(event=range(len(events))).to_csv(folder / "events.csv", index=False)


def read(folder: Path) -> str:
    return f"{len(pd.read_parquet(folder / 'tracking.parquet')):,} rows"


def extract(folder: Path) -> str:
    tracking = read_tracking(folder / "tracking.parquet")
    extraction = extract_kicks(tracking, read_events(folder / "events.csv"))
    extraction.kicks.to_parquet(folder / "kicks.parquet")
    return f"{len(extraction.account.kept):,} passes"


def measure(job, folder: Path) -> tuple[float, float, float, str]:
    wall, processor = time.perf_counter(), time.process_time()
    result = job(folder)
    wall, processor = time.perf_counter() - wall, time.process_time() - processor
    return wall, processor, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6, result


def in_new_process(job, *arguments):
    """So that each run is a user's first, and has its own peak of memory."""
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(job, *arguments).result()


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        in_new_process(write_match, Path(sys.argv[1]), Path(scratch))
        runs = [
            [in_new_process(measure, job, Path(scratch)) for job in (read, extract)]
            for _ in range(REPEATS)
        ]
    print("| job | result | seconds | processor seconds | peak GB |")
    print("|---" * 5 + "|")
    fastest = [min(of_job) for of_job in zip(*runs, strict=True)]
    for name, (wall, processor, peak, result) in zip(("read", "extract"), fastest, strict=True):
        print(f"| {name} | {result} | {wall:.2f} | {processor:.2f} | {peak:.2f} |")
    print(f"\nExtraction takes {fastest[1][0] / fastest[0][0]:.1f} times as long as reading.")
