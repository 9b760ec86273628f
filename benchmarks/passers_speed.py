"""The processor time of `passes passers`, here and in another checkout that has its own .venv.

    python benchmarks/passers_speed.py OTHER_CHECKOUT FIRST_EVENTS EVENTS

Each checkout starts from an empty cache, and rates FIRST_EVENTS. Then it rates EVENTS, twice.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path


def seconds(checkout, events, folder):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(
        [checkout / ".venv/bin/python", "-m", "bayesfoot", "passes", "passers", events],
        cwd=folder,
        env=os.environ | {"PYTENSOR_FLAGS": f"base_compiledir={folder}/cache"},
        capture_output=True,
        check=True,
    )
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


if __name__ == "__main__":
    other, first, events = (Path(one).resolve() for one in sys.argv[1:])
    runs = {"the first run on a machine": first, "a new season": events, "the same again": events}
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        for name, source in runs.items():
            here, there = (
                seconds(Path(__file__).resolve().parents[1], source, ours),
                seconds(other, source, theirs),
            )
            print(f"{name}: {here:.1f} s against {there:.1f} s, {there / here:.1f} times as fast")
