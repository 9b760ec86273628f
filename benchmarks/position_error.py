"""How often a middling chance leaves its 90% interval when the positions are off by 1 m.

python benchmarks/position_error.py KICKS [FIT] [EVERY_NTH_PASS]
"""

import sys
import time
from dataclasses import replace

import numpy as np

from bayesfoot import passes, read_kicks

METRES = 1.0


def main(source: str, fit: str = "aleague-2024", every: str = "1") -> None:
    kicks, rng = read_kicks(source), np.random.default_rng(1)
    kicks = kicks.take(np.arange(0, len(kicks), int(every)))
    balls, players = kicks.passes.copy(), kicks.players.copy()
    for table in (balls, players):  # errors of their own, and not those of the jitters
        table[["x", "y"]] += rng.normal(0, METRES, (len(table), 2))
    p = passes.predict(replace(kicks, passes=balls, players=players), fit, position_error=0)["p"]
    for metres in (0, METRES):
        start = time.process_time()
        table = passes.predict(kicks, fit, position_error=metres)
        seconds = time.process_time() - start
        left, middling = ~p.between(table["p_low"], table["p_high"]), table["p"].between(0.2, 0.8)
        width = (table["p_high"] - table["p_low"])[middling].median()
        print(
            f"position_error={metres:g}: {left[middling].mean():.1%} of {middling.sum()} chances "
            f"from 0.2 to 0.8 leave (median width {width:.2f}), and {left.mean():.1%} of all "
            f"{len(table)}; {seconds:.1f} s of processor time"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
