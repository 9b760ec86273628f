"""Fits each built-in automaton to the Premier League of 2017-18, with default settings.

Prints the diagnostics and the checks' verdicts as a Markdown table. `players` needs the events.

    python benchmarks/automata.py [EVENTS TEAM]
"""

import json
import sys
import time

import bayesfoot
from bayesfoot.inference.diagnostics import convergence
from bayesfoot.possession.automata.bundled import COUNTED


def row(model: str, **options) -> str:
    began = time.process_time()
    fit = bayesfoot.fit("epl-2017", model=model, seed=1, **options)
    seconds = time.process_time() - began
    table, checks = convergence(fit), bayesfoot.check(fit)
    rejected = checks[checks["verdict"] == "rejected"]
    teams = rejected.dropna(subset="team")["check"].value_counts()
    cells = [
        f"`{model}`",
        fit.posterior.sizes["link"],
        f"{seconds:.0f}",
        json.loads(fit.attrs["sampler"])["draws"],
        f"{table['r_hat'].max():.3f}",
        f"{table[['ess_bulk', 'ess_tail']].min(axis=None):.0f}",
        ", ".join(rejected.loc[rejected["team"].isna(), "check"]) or "none",
        ", ".join(f"{check} {count}" for check, count in teams.items()) or "none",
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


if __name__ == "__main__":
    print("| model | links | CPU seconds | draws | R-hat | ESS | rejected overall | for teams |")
    print("|---" * 8 + "|")
    for model in COUNTED:
        print(row(model), flush=True)
    if sys.argv[1:]:
        events, team = sys.argv[1:]
        print(row("players", events=events, team=team))
