"""The processor time of `passes passers`, here and in another checkout that has its own .venv.

    python benchmarks/passers_speed.py OTHER_CHECKOUT FIRST_EVENTS EVENTS

Each checkout starts from an empty cache, and rates FIRST_EVENTS. Then it rates EVENTS, twice.
The two run at once, so that any other load on the machine slows both alike.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path


def started(checkout, events, folder):
    return subprocess.Popen(
        [checkout / ".venv/bin/python", "-m", "bayesfoot", "passes", "passers", events],
        cwd=folder,
        env=os.environ | {"PYTENSOR_FLAGS": f"base_compiledir={folder}/cache"},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def seconds(process):
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{process.args} failed.")
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    other, first, events = (Path(one).resolve() for one in sys.argv[1:])
    runs = {"the first run on a machine": first, "a new season": events, "the same again": events}
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        folders = {Path(__file__).resolve().parents[1]: ours, other: theirs}
        for name, source in runs.items():
            both = [started(checkout, source, folder) for checkout, folder in folders.items()]
            here, there = map(seconds, both)
            print(f"{name}: {here:.1f} s against {there:.1f} s, {there / here:.1f} times as fast")
