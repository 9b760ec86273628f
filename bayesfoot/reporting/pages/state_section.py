"""What a possession report says about the state of the game."""

from typing import Any

import pandas as pd
import xarray as xr

from bayesfoot.possession.context import allowed_for
from bayesfoot.possession.lengths.game_state import (
    game_state_check,
    game_state_table,
    reaction_table,
)
from bayesfoot.reporting.figures import game_state as figures

SITUATIONS = {
    "one down": "A goal down rather than level",
    "a player fewer": "With a player fewer",
    "at home": "At home rather than away",
}


def state_section(fit: xr.DataTree, interval: float) -> dict[str, Any]:
    """What the template `game_state.html` needs."""
    section: dict[str, Any] = {"changes": None, "checks": None, "standard": "", "verdict": ""}
    if len(effects := game_state_table(fit, interval)):
        changes = figures.in_football_units(effects)
        columns = [
            n + end for n in ("keep_rate", "keeping", "p_s", "shooting") for end in figures.ENDS
        ]
        section |= {
            "changes": changes,
            "figure": figures.plot_state_effects(changes),
            "table": changes[["state", "against", *columns]].round(4),
            "sentences": [
                _effect(row) for _, row in changes.iterrows() if row["state"] in SITUATIONS
            ],
            "terms": allowed_for(list(changes["state"])),
            "standard": figures.standard_state(changes["state"]),
            "reactions": _reactions(reaction_table(fit, interval), interval),
        }
    checks = game_state_check(fit)
    if len(checks := checks[checks["verdict"] != "untested"]):
        section |= {
            "checks": checks,
            "check_figure": figures.plot_state_check(checks),
            "verdict": _verdict(checks),
        }
    return section


def _effect(row: pd.Series) -> str:
    """A direction is stated only if the whole interval has it."""

    def is_clear(name: str) -> bool:
        return bool(row[f"{name}_low"] > 0 or row[f"{name}_high"] < 0)

    def direction(name: str) -> str:
        return "higher" if row[name] > 0 else "lower"

    situation = SITUATIONS[row["state"]]
    if not (is_clear("keeping") or is_clear("shooting")):
        return f"{situation}, neither a side's keeping nor its shooting is clearly different."
    keeping, shooting = "keep rate is not clearly different", "are not clearly different"
    if is_clear("keeping"):
        keeping = f"keep rate is {abs(row['keeping']):.1f} points {direction('keeping')}"
    if is_clear("shooting"):
        shooting = f"are {abs(row['shooting']):.0f}% {direction('shooting')}"
    return f"{situation}, a side's {keeping}, and its shots per action {shooting}."


def _reactions(table: pd.DataFrame, interval: float) -> str:
    if table.empty:
        return ""
    apart = {
        "better": table.loc[table["reaction_low"] > 0, "team"],
        "worse": table.loc[table["reaction_high"] < 0, "team"],
    }
    said = [
        f"As their lead grows, these keep the ball {how} than the league's pattern would have it: "
        f"{', '.join(teams)}."
        for how, teams in apart.items()
        if len(teams)
    ]
    if not said:
        return "No team clearly reacts to the score in a way of its own."
    return " ".join([*said, f"Each one's {interval * 100:g}% interval leaves out the league's."])


def _verdict(checks: pd.DataFrame) -> str:
    counts = checks["verdict"].value_counts()
    others = [f"{counts[name]} {name}" for name in ("doubtful", "rejected") if name in counts]
    passed = f"Checks by state: {counts.get('passes', 0)} of {len(checks)} pass"
    return "; ".join([passed, *others]) + "."
