"""Peak memory of `passes value`, on some matches and on ten copies of each under new ids.

    python benchmarks/season_memory.py FOLDER_OF_KICK_TABLES

Needs psutil, which comes with the `dask` extra.
"""

import sys
import time
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

import pandas as pd
import psutil

COPIES = 10


def peaks(kicks: Path, out: Path) -> dict[str, float]:
    """Resident megabytes: of the command itself, and with all its workers."""
    command = [sys.executable, "-m", "bayesfoot", "passes", "value", kicks, "--out", out]
    process, start, own, total = psutil.Popen(command, stderr=DEVNULL), time.monotonic(), 0, 0
    while process.poll() is None:
        with suppress(psutil.NoSuchProcess):
            sizes = [one.memory_info().rss for one in (process, *process.children(recursive=True))]
            own, total = max(own, sizes[0]), max(total, sum(sizes))
        time.sleep(0.1)
    if process.returncode:
        sys.exit(f"The command failed on {kicks}.")
    return {"caller_mb": own / 1e6, "total_mb": total / 1e6, "seconds": time.monotonic() - start}


def main(folder: Path) -> None:
    tables = [pd.read_csv(path, dtype="str") for path in sorted(folder.glob("*.csv"))]
    rows = []
    for copies in (1, COPIES):
        with TemporaryDirectory() as temporary:
            (kicks := Path(temporary) / "kicks").mkdir()
            for copy in range(copies):
                for number, table in enumerate(tables):
                    # Moved by a centimetre, since an exact copy would count once.
                    x = table["x"].astype(float) + copy / 100
                    renamed = table.assign(match=table["match"] + f"-copy-{copy}", x=x)
                    renamed.to_csv(kicks / f"{copy}-{number}.csv", index=False)
            measured = peaks(kicks, Path(temporary) / "values.parquet")
            rows.append({"matches": copies * len(tables), "copies_of_each": copies, **measured})
    print(pd.DataFrame(rows).round().astype(int).to_string(index=False))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
