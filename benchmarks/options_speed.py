"""Processor time of `passes decisions` against another release's, and of rating freeze frames.

    python benchmarks/options_speed.py OTHER_PYTHON KICKS.csv FRAMES [PASSES]

OTHER_PYTHON runs a script with the other release, such as 0.1.0, installed. Each judges the first
PASSES of KICKS.csv (200 by default) in one process, after a few to load its kernels. Two of the
matches in the folder FRAMES are read and rated, and the time is scaled to all of them.
"""

import subprocess
import sys
import time
from pathlib import Path

import bayesfoot
from bayesfoot import passes

TIMED_MATCHES = 2


def seconds(measure, source) -> float:
    start = time.process_time()
    measure(source, season=passes.Season(workers=1))
    return time.process_time() - start


def time_decisions(source: str, count: str) -> None:
    kicks = bayesfoot.read_kicks(source)
    seconds(passes.decisions, kicks.take(range(2)))
    print(seconds(passes.decisions, kicks.take(range(int(count)))))


def main(other: str, source: str, frames: str, count: str = "200") -> None:
    theirs, ours = (
        float(subprocess.check_output([python, __file__, "--time", source, count]))
        for python in (other, sys.executable)
    )
    print(f"decisions on {count} passes: {ours:.2f} s against {theirs:.1f} s, {theirs / ours:.0f}x")
    files = sorted(Path(frames).glob("*.parquet"))
    seconds(passes.options, bayesfoot.read_kicks(files[0]).take(range(2)))
    total = seconds(passes.options, files[:TIMED_MATCHES]) * len(files) / TIMED_MATCHES
    print(f"options of {len(files)} matches, scaled from {TIMED_MATCHES}: {total:.0f} s")


if __name__ == "__main__":
    time_decisions(*sys.argv[2:]) if sys.argv[1] == "--time" else main(*sys.argv[1:])
