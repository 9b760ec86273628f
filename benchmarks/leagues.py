"""Fits the bundled leagues with default settings, and tabulates their diagnostics and checks.

    python benchmarks/leagues.py [WYSCOUT_FOLDER]

With the folder of Wyscout zips, it also fits a cup and one team's players. Fits are saved in
fits/, and one that is already there is not made again.
"""

import json
import sys
from pathlib import Path

import bayesfoot
from bayesfoot.data.leagues import COUNTED_LEAGUES
from bayesfoot.inference.diagnostics import convergence


def row(name: str, model: str | None = None, **options) -> str:
    path = Path("fits", f"{name}-{model}.nc" if model else f"{name}.nc")
    if not path.exists():
        bayesfoot.save_fit(bayesfoot.fit(name, model=model, seed=1, **options), path)
    fit = bayesfoot.load_fit(path)
    table, checks = convergence(fit), bayesfoot.check(fit)
    rejected = checks[checks["verdict"] == "rejected"]
    teams = rejected.dropna(subset="team")["check"].value_counts()
    cells = [
        f"`{name}`",
        f"`{fit.attrs['model']}`",
        json.loads(fit.attrs["sampler"])["draws"],
        f"{table['r_hat'].max():.3f}",
        f"{table[['ess_bulk', 'ess_tail']].min(axis=None):.0f}",
        ", ".join(rejected.loc[rejected["team"].isna(), "check"]) or "none",
        ", ".join(f"{check} {count}" for check, count in teams.items()) or "none",
    ]
    return "| " + " | ".join(map(str, cells)) + " |"


def main(wyscout: str | None = None) -> None:
    print("| data | model | draws | R-hat | ESS | rejected for the league | for teams |")
    print("|---" * 7 + "|")
    fits = [(league, model) for league in COUNTED_LEAGUES for model in (None, "zones")]
    fits += [("epl-2017", model) for model in ("adjusted", "simple", "positional", "divided")]
    for name, model in [*fits, ("epl-2012", None)]:
        print(row(name, model), flush=True)
    if wyscout:
        print(row("euro-2016", events=Path(wyscout, "euro-2016.zip")), flush=True)
        print(row("epl-2017", "players", events=Path(wyscout, "epl-2017.zip"), team="Arsenal"))


if __name__ == "__main__":
    main(*sys.argv[1:])
