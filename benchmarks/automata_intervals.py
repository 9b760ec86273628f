"""Sets the intervals for each team's keep rate by `zones` beside those by `mixture`.

bayesfoot fit --league epl-2017 --model zones --seed 1
python benchmarks/automata_intervals.py fits/epl-2017-zones.nc epl-2017
"""

import sys

import pandas as pd

import bayesfoot


def main(zones: str, mixture: str) -> None:
    ours, theirs = (
        table.set_index("team")
        for table in (bayesfoot.chain_table(zones), bayesfoot.team_table(mixture))
    )
    width = [table["keep_rate_high"] - table["keep_rate_low"] for table in (ours, theirs)]
    compared = {
        "ratio of widths": width[0] / width[1],
        "difference of means": ours["keep_rate"] - theirs["keep_rate"],
    }
    print(pd.DataFrame(compared).agg(["min", "median", "max"]).round(3))


if __name__ == "__main__":
    main(*sys.argv[1:])
