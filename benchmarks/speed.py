"""Times the commands and their Python functions, on a small and a large input, against a release.

    python benchmarks/speed.py OTHER_CHECKOUT DATA FOLDER [PATTERN]

Each checkout runs from its own .venv, with a home of its own in FOLDER, so the first row is the
first run on a machine, and each later fit is of data that are new to it. DATA is the folder of real
data. PATTERN is a regular expression that picks rows. Times are of the processor, and include
starting Python. They are kept in FOLDER, and the other checkout's are not measured twice.
"""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[1]
LEAGUES = ["epl-2017", "laliga-2017", "bundesliga-2017", "seriea-2017", "ligue1-2017"]
FIRST = "fit --league epl-2017 --since 2017-08-12 --seed 1"
NEW_LEAGUES = [f"fit --league {league} --seed 1" for league in LEAGUES]
# A command, the same in Python, and what stands for {} in both: a small input, and a large one.
EVENTS = ["data/sportec-match", "data/wyscout/epl-2017.zip"]
KICKS, FITS = ["one-match.csv", "data/aleague"], ["fits/few.nc", "fits/epl-2017.nc"]
SINCE, TRACKING = ["2018-05-01", "2017-08-13"], ["data/dfl-4min", "data/dfl-20min"]
CASES = [
    ("leagues", "leagues()", [""]),
    ("possessions {}", "possessions('{}')", EVENTS),
    ("fit --league epl-2012 --seed 1", "fit('epl-2012', seed=1)", [""]),
    (
        "fit --league epl-2017 --until {} --seed 1 --out fits/few.nc --force",
        "fit('epl-2017', until='{}', seed=2)",
        ["2017-12-31"],
    ),
    (
        "fit --league {} --model zones --seed 1",
        "fit('{}', model='zones', until='2018-05-01', seed=1)",
        ["bundesliga-2017", "seriea-2017"],
    ),
    ("compare --league epl-2017 --since {} --seed 1", "compare('laliga-2017', since='{}')", SINCE),
    ("report {}", "write_report('{}', 'page.html')", FITS),
    ("contrast {} laliga-2017", "contrast('{}', 'laliga-2017')", FITS),
    ("form {} Everton", "form('{}', 'Everton')", FITS),
    ("standings {}", "standings('{}')", FITS[1:]),
    ("simulate {} Burnley Arsenal", "simulate('{}', 'Burnley', 'Arsenal')", FITS),
    ("forecast {} --by team", "forecast('{}', by='team')", FITS[:1]),
    ("shots {}", "shots('{}')", EVENTS),
    ("match --events {} --out page.html", "match('{}')", EVENTS[:1]),
    ("scout Burnley --events {} --out page.html", "scout('Burnley', '{}')", EVENTS[1:]),
    (
        "passes extract --events {0}/events.csv --tracking {0}/tracking.parquet --out kicks.csv",
        "passes.extract('{0}/tracking.parquet', '{0}/events.csv')",
        TRACKING,
    ),
    (
        "control --tracking {}/tracking.parquet --out control.nc",
        "control(bayesfoot.read_tracking('{}/tracking.parquet'))",
        TRACKING,
    ),
    (
        "goalmouth --tracking {}/tracking.parquet",
        "goalmouth(bayesfoot.read_tracking('{}/tracking.parquet'))",
        TRACKING,
    ),
    ("passes fit {} --seed 1 --force", "passes.fit('{}', seed=2)", ["two-matches", KICKS[1]]),
    ("passes fit-value {} --force", "passes.fit_value('{}')", EVENTS[1:]),
    ("passes passers {}", "passes.passers('{}')", ["data/wyscout/euro-2016.zip", EVENTS[1]]),
    *(
        (f"passes {name} {{}} --out table.csv", f"passes.{name}('{{}}')", KICKS)
        for name in ("predict", "score", "players", "value", "options", "decisions")
    ),
]


def rows() -> list[str]:
    found = [FIRST, *NEW_LEAGUES]
    for command, call, inputs in CASES:
        found += [form.format(one) for one in inputs for form in (command, f"bayesfoot.{call}")]
    return found


def measured(checkout: Path, home: Path, row: str) -> tuple[float, float]:
    """Seconds of processor time, and gigabytes at the peak. NaN if the run failed."""
    is_python = row.startswith("bayesfoot.")
    words = (
        ["-c", f"import bayesfoot; {row}"] if is_python else ["-m", "bayesfoot", *shlex.split(row)]
    )
    environment = {"PATH": os.environ["PATH"], "HOME": home, "NUMBA_CACHE_DIR": home / "numba"}
    with (home / "log.txt").open("a") as log:
        python = checkout / ".venv" / "bin" / "python"
        run = subprocess.Popen([python, *words], cwd=home, env=environment, stdout=log, stderr=log)
    _, status, usage = os.wait4(run.pid, 0)
    return (
        (np.nan, np.nan) if status else (usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20)
    )


def home_in(folder: Path, data: Path) -> Path:
    """A home folder with the inputs that the rows name."""
    if not (home := folder.resolve()).exists():
        (home / "two-matches").mkdir(parents=True)
        (home / "data").symlink_to(data.resolve())
        kicks = sorted((home / "data" / "aleague").glob("*.csv"))
        (home / "one-match.csv").symlink_to(kicks[0])
        for file in kicks[:2]:
            (home / "two-matches" / file.name).symlink_to(file)
    return home


def main(other: str, data: str, folder: str, pattern: str = "") -> None:
    record = Path(folder, "theirs.json")
    homes = [home_in(Path(folder, name), Path(data)) for name in ("theirs", "ours")]
    theirs, ratios = json.loads(record.read_text()) if record.exists() else {}, {}
    print("| | theirs, s | ours, s | ratio | theirs, GB | ours, GB |\n" + "|---" * 6 + "|")
    for row in filter(re.compile(pattern).search, rows()):
        theirs[row] = before = theirs.get(row) or measured(Path(other).resolve(), homes[0], row)
        record.write_text(json.dumps(theirs))
        now = measured(ROOT, homes[1], row)
        ratios[row] = before[0] / now[0]
        cells = (
            f"{before[0]:.1f} | {now[0]:.1f} | {ratios[row]:.1f} | {before[1]:.2f} | {now[1]:.2f}"
        )
        print(f"| `{row}` | {cells} |", flush=True)
    if ratios.keys() >= set(NEW_LEAGUES):
        mean = np.exp(np.mean([np.log(ratios[row]) for row in NEW_LEAGUES]))
        print(f"\nOn a new league, the geometric mean of the ratios is {mean:.1f}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
