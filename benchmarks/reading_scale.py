"""Does reading ten times the matches take ten times as long, also when each is given twice?

python benchmarks/reading_scale.py [MATCHES]
python benchmarks/reading_scale.py OTHER_CHECKOUT EVENTS   # a season, side by side with that one
"""

import json
import logging
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import numpy as np
import pandas as pd

import bayesfoot

EVENTS, TEAMS = 1600, 20


def made_up(match: int) -> pd.DataFrame:
    rng = np.random.default_rng(match)
    side = (rng.random(EVENTS) < 0.25).cumsum() % 2
    return pd.DataFrame(
        {
            "match": 1000 + match,
            "period": np.repeat([1, 2], EVENTS // 2),
            "time": np.sort(rng.uniform(0, 2800, (2, EVENTS // 2))).ravel().round(3),
            "team": 1 + rng.choice(TEAMS, 2, replace=False)[side],
            "type": "pass",
            "x": rng.integers(-45, 45, EVENTS),
            "y": rng.integers(-30, 30, EVENTS),
        }
    )


def one_table(folder: Path, matches: int) -> None:
    pd.concat(map(made_up, range(matches))).to_csv(folder / "events.csv", index=False)


def wyscout_files(folder: Path, matches: int) -> None:
    for match in range(matches):
        events = [
            {
                "id": match * EVENTS + number,
                "matchId": match_id,
                "matchPeriod": f"{period}H",
                "eventSec": time,
                "teamId": team,
                "playerId": 100 * team + number % 11,
                "eventId": 8,
                "subEventId": 85,
                "tags": [{"id": 1801}],
                "positions": [{"x": 50 + x, "y": 50 + y}],
            }
            for number, match_id, period, time, team, _, x, y in made_up(match).itertuples()
        ]
        (folder / f"{1000 + match}.json").write_text(json.dumps(events))


def seconds(write: Callable[[Path, int], None], matches: int, copies: int) -> float:
    with TemporaryDirectory() as scratch:
        for copy in range(copies):
            (folder := Path(scratch, f"copy-{copy}")).mkdir()
            write(folder, matches)
        start = process_time()
        events = bayesfoot.read_events(scratch)
        taken = process_time() - start
    assert len(events) == matches * EVENTS
    return taken


def main(matches: int = 38) -> None:
    logging.disable(logging.WARNING)
    print(f"{'CPU seconds':28}{matches:>8}{10 * matches:>8}   ratio")
    for write in (one_table, wyscout_files):
        seconds(write, 1, 1)  # imports
        for copies in (1, 2):
            few, many = (seconds(write, count, copies) for count in (matches, 10 * matches))
            name = write.__name__.replace("_", " ") + ", given twice" * (copies == 2)
            print(f"{name:28}{few:8.2f}{many:8.2f}{many / few:8.1f}")


TIMED = """
import sys, time, bayesfoot
read, start = bayesfoot.read_events, time.process_time()
read(sys.argv[1])
print(time.process_time() - start)
"""


def side_by_side(other: Path, events: Path, rounds: int = 3) -> None:
    """Both run at once, so that they meet the same load."""
    for _ in range(rounds):
        runs = [
            subprocess.Popen(
                [root / ".venv/bin/python", "-c", TIMED, events], cwd=root, stdout=subprocess.PIPE
            )
            for root in (Path(__file__).resolve().parents[1], other)
        ]
        ours, theirs = (float(run.communicate()[0]) for run in runs)
        print(
            f"CPU seconds: {ours:.2f} here and {theirs:.2f} there, a ratio of {ours / theirs:.2f}"
        )


if __name__ == "__main__":
    if len(sys.argv) == 3:
        side_by_side(*(Path(argument).resolve() for argument in sys.argv[1:]))
    else:
        main(*map(int, sys.argv[1:]))
