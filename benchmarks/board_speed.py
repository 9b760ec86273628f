"""How soon the board renews all options after a drag, against another release's `passes options`.

    python benchmarks/board_speed.py KICKS.csv OTHER_BAYESFOOT_COMMAND

The board's time is the whole of a request to its server. The two take turns, by the wall clock.
"""

import json
import re
import signal
import subprocess
import sys
import time
from statistics import median
from urllib.request import urlopen


def timed(work, *arguments, **options) -> float:
    start = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - start


def main(kicks: str, other: str) -> None:
    command = [sys.executable, "-m", "bayesfoot", "board", kicks, "--no-browser"]
    server = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    address = re.search(r"http\S+", server.stdout.readline())[0]

    def ask(name: str, **question):
        with urlopen(address + name, json.dumps(question).encode()) as response:
            return json.load(response)

    try:
        pieces, ours, theirs = ask("scene")["pieces"], [], []
        options = ask("options", pieces=pieces)
        for _ in range(4):
            rival = [other, "passes", "options", "--example"]
            theirs.append(timed(subprocess.run, rival, capture_output=True, check=True))
            for _ in range(10):
                pieces[-1]["x"] += 0.05
                ours.append(timed(ask, "options", pieces=pieces))
    finally:
        server.send_signal(signal.SIGINT)
    print(f"{len(options)} options among {len(pieces) - 1} players: {median(ours) * 1e3:.0f} ms")
    print(f"the other: {median(theirs):.2f} s, ratio {median(theirs) / median(ours):.0f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
