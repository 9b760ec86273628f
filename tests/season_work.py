"""Work for the tests of `batch`, in a module that worker processes can import."""

import logging
import os
from pathlib import Path

import pandas as pd

from bayesfoot.passing.prediction import predictions


def count_passes(kicks, diary, scale=1):
    """Notes each call in the file `diary`, and is interrupted at a match that has a stop file."""
    match = kicks.passes["match"].iloc[0]
    if Path(f"{diary}.stop-{match}").exists():
        raise KeyboardInterrupt
    with Path(diary).open("a") as file:
        file.write(f"{match} ")
    logging.getLogger("bayesfoot.tests").warning(f"counted {match}")
    return pd.DataFrame({"match": [match], "passes": scale * len(kicks)})


def predict_or_die(kicks, posterior, fatal=None, grave=None):
    """Ends its own process at the match `fatal`: once if there is a `grave` to note it in."""
    match = kicks.passes["match"].iloc[0]
    if match == fatal and not (grave and Path(grave).exists()):
        if grave:
            Path(grave).write_text(str(os.getpid()))
        os._exit(1)
    logging.getLogger("bayesfoot.tests").warning(f"predicted {match}")
    return predictions(kicks, posterior).passes
