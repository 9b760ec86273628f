"""The whole command `bayesfoot fit --league epl-2017`, with its report, against release 0.1.0.

    python benchmarks/fit_speed.py [CHECKOUT_OF_0.1.0]

Without a checkout, the release's commit is unpacked into a temporary folder. Both versions run with
this Python and its libraries. Each runs twice, and the second run counts, as the first fills the
compilers' caches. `--warm` skips the first runs.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RELEASE = "41e4d3f"
ROOT = Path(__file__).resolve().parents[1]
COMMAND = ["-P", "-m", "bayesfoot", "fit", "--league", "epl-2017", "--seed", "1"]


def unpack_release(folder: str) -> Path:
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return Path(folder)


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def seconds(checkout: Path) -> tuple[float, float]:
    """Of the clock and of the processor, for one run in an empty folder."""
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
    with tempfile.TemporaryDirectory() as folder:
        wall, processor = time.perf_counter(), processor_time()
        command = [sys.executable, *COMMAND]
        subprocess.run(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL, check=True)
        return time.perf_counter() - wall, processor_time() - processor


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", nargs="?", type=Path)
    parser.add_argument("--warm", action="store_true")
    given = parser.parse_args()
    if given.checkout and not (given.checkout / "bayesfoot").is_dir():
        parser.error(f"{given.checkout} is not a checkout of bayesfoot")
    with tempfile.TemporaryDirectory() as folder:
        versions = {"0.1.0": given.checkout or unpack_release(folder), "now": ROOT}
        last = {}
        for run in ("second",) if given.warm else ("first", "second"):
            for name, checkout in versions.items():
                wall, processor = last[name] = seconds(checkout)
                print(
                    f"{name:6} {run:6} run {wall:6.1f} s of wall, {processor:6.1f} s of processor"
                )
    wall, processor = (before / now for before, now in zip(*last.values(), strict=True))
    print(f"ratio {wall:.2f} by wall, {processor:.2f} by processor, on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
