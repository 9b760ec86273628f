"""Fits every bundled league, and any events given, with default settings.

Prints the diagnostics, and how many teams each check rejects, as a Markdown table.

    python benchmarks/leagues.py [EVENTS...]
"""

import json
import sys
from pathlib import Path

import bayesfoot
from bayesfoot.inference.diagnostics import convergence


def row(name: str, **options) -> str:
    fit = bayesfoot.fit(seed=1, **options)
    table, checks = convergence(fit), bayesfoot.check(fit)
    rejected = checks[checks["verdict"] == "rejected"]
    teams = rejected.dropna(subset="team")["check"].value_counts()
    cells = [
        f"`{name}`",
        fit.attrs["model"],
        json.loads(fit.attrs["sampler"])["draws"],
        f"{table['r_hat'].max():.3f}",
        f"{table[['ess_bulk', 'ess_tail']].min(axis=None):.0f}",
        ", ".join(rejected.loc[rejected["team"].isna(), "check"]) or "none",
        ", ".join(f"{check} {count}" for check, count in teams.items()) or "none",
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


if __name__ == "__main__":
    print("| data | model | draws | R-hat | ESS | rejected for the league | for teams |")
    print("|---" * 7 + "|")
    for league in bayesfoot.leagues()["league"]:
        print(row(league, league=league), flush=True)
    for model in ("adjusted", "simple"):
        print(row("epl-2017", league="epl-2017", model=model), flush=True)
    for events in sys.argv[1:]:
        print(row(Path(events).stem, events=events), flush=True)
