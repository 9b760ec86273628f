"""Does value add up? It fits the surface and scores it on other matches, measures the allowance
for room that models/value.toml holds, and gives the gains of real passes.

python benchmarks/value_adds_up.py DATA [surface] [room] [gains] [restarts]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from bayesfoot.data.events.columns import RESTARTS
from bayesfoot.data.events.reading import read_events
from bayesfoot.passing.bundling import open_passes
from bayesfoot.passing.fits import DEFAULT_FIT, meant_posterior, struck_posterior
from bayesfoot.passing.measures.value.fitting import ball_of, ball_states, fit_states
from bayesfoot.passing.measures.value.model import BallState, state_value
from bayesfoot.passing.measures.value.table import pass_values, room_of
from bayesfoot.passing.situations import Scenes

THIRDS = ["own", "middle", "final"]


def goals_to_come(states, spells=6):
    """The goal, for or against, in this spell or the next few. It involves no fitted worth."""
    each = states.groupby("spell")[["goals", "is_handed_over"]].first()
    goals = each["goals"]
    for _ in range(spells - 1):
        goals = each["goals"] - each["is_handed_over"] * goals.shift(-1, fill_value=0)
    return goals.to_numpy()[states["spell"]]


def surface(league, other):
    """The share of the squared error about a constant that each surface removes, in per cent."""
    is_held_out = league["match"].isin(sorted(league["match"].unique())[3::4])
    f = state_value(fit_states(seen := ball_states(league[~is_held_out])))

    def cells(states):
        place = states["place"].to_numpy()
        return pd.Series((place.real + 52.5) // 6.57 * 100 + (place.imag + 34) // 5.67)

    grid = pd.Series(goals_to_come(seen)).groupby(cells(seen)).mean()
    for name, events in (("held out", league[is_held_out]), ("another league", other)):
        states = ball_states(events)
        ball, goals, mean = ball_of(states), goals_to_come(states), goals_to_come(seen).mean()
        worths = {
            "fitted": f.at(ball),
            "16 x 12 grid": cells(states).map(grid).fillna(mean),
            "published": state_value("published").at(ball),
        }
        error = np.mean((goals - mean) ** 2)
        print(name, {k: f"{1 - np.mean((goals - w) ** 2) / error:.2%}" for k, w in worths.items()})
        bands = pd.cut(worths["fitted"], [-1, -0.01, 0, 0.01, 0.02, 0.05, 0.15, 1])
        table = pd.DataFrame({"fitted": worths["fitted"], "seen": goals})
        print(table.groupby(bands).mean().round(4).T.to_string())


def room(kicks, posterior):
    """The receiver's allowance is what the carry adds, and the next pass beyond the usual one.
    The passer's then leaves the gains of these passes with no trend in their room, and a mean of 0.
    """
    f, scenes, passes = state_value(), Scenes.of(kicks), kicks.passes
    shares = dict.fromkeys(("pressed", "unpressed", "marked", "unmarked"), 0.0)

    def gains():
        bare = replace(f, room={**f.room, **shares})
        return pass_values(kicks, posterior, bare)["gain"].to_numpy()

    def measure(name, rows, places, change):
        metres = room_of(places[:, None], scenes.opponents.place)[rows, 0]
        terms = np.array([-np.exp(-metres / f.room["room"]), np.ones(len(metres))])
        at_risk = f.at_risk(places, scenes.corner_flag)[rows]
        found = np.linalg.solve(terms * at_risk @ terms.T, terms @ change[rows])
        shares[name], shares[f"un{name}"] = found.round(3).tolist()

    is_open = passes["type"].isin(["pass", "cross"])
    got = kicks.players.query("received and role == 'teammate'").groupby("kick").first()
    got, following = got.reindex(passes.index), passes.shift(-1)
    plays_on = (got["player"] == following["passer"]) & is_open.shift(-1, fill_value=False)
    plays_on = (plays_on & (following["time"] - passes["time"]).between(0, 12)).to_numpy(bool)
    places = (got["x"] + 1j * got["y"]).fillna(0).to_numpy()
    here, there = (
        f.at(BallState(z, scenes.corner_flag)) for z in (places, np.roll(scenes.ball, -1))
    )
    next_gain = np.roll(gains(), -1)
    measure("marked", plays_on, places, there - here + next_gain - next_gain[plays_on].mean())
    measure("pressed", is_open.to_numpy(), scenes.ball, gains())
    print(shares)


def gains(name, kicks, posterior):
    table = kicks.with_context(pass_values(kicks, posterior, state_value()))
    table = table.assign(size=table["gain"].abs())
    by_third = table.groupby(pd.cut(table["x"], [-99, -17.5, 17.5, 99], labels=THIRDS))
    means = by_third[["gain", "size", "added"]].mean()
    means.loc["all"] = table[means.columns].mean()
    players = table.groupby(["team", "player"])["gain"].mean()
    print(f"\n{name}: {len(table):,} passes; {(players > 0).mean():.0%} of players gain on average")
    print(means.assign(ratio=means["gain"] / means["size"]).round(4).to_string())
    from_own_box = (table["x"] < -36) & (table["y"].abs() < 20.16)
    rest = table[~from_own_box]
    print(
        f"the ratio without passes from the own box: {rest['gain'].sum() / rest['size'].sum():.2f}"
    )
    riskiest = table["risk"].nlargest(100).index
    by_third = pd.cut(table["x"][riskiest], [-99, -17.5, 17.5, 99]).value_counts(sort=False)
    print(f"the 100 riskiest by third: {by_third.tolist()}; own box {from_own_box[riskiest].sum()}")


def of_passes(kicks, parts):
    is_tracked, matches = kicks.passes["vx"].notna(), kicks.passes["match"]
    is_kept_out = matches.isin(sorted(matches[~is_tracked].unique())[3::4])
    meant, tuning = meant_posterior().mean(), kicks.take(~is_tracked & ~is_kept_out)
    if "room" in parts:
        room(tuning, meant)
    if "restarts" in parts:
        taken = kicks.take(kicks.passes["type"].isin(RESTARTS))
        table = pass_values(taken, meant, state_value())
        by_type = table.groupby(taken.passes["type"])
        print(by_type[["gain", "added"]].mean().assign(passes=by_type.size()).round(4))
    if "gains" in parts:
        gains("World Cup, tuned on", tuning, meant)
        gains("World Cup, kept out", kicks.take(is_kept_out), meant)
        gains("A-League, as struck", kicks.take(is_tracked), struck_posterior(DEFAULT_FIT).mean())
        gains("A-League, as meant", kicks.take(is_tracked), meant)


if __name__ == "__main__":
    data, parts = Path(sys.argv[1]), sys.argv[2:] or ("surface", "room", "gains", "restarts")
    if "surface" in parts:
        surface(*(read_events(data / "wyscout" / f"{x}-2017.zip") for x in ("epl", "bundesliga")))
    if {"room", "gains", "restarts"} & {*parts}:
        sources = (data / name for name in ("worldcup-2022", "aleague", "aleague-intended.csv"))
        of_passes(open_passes(*sources), parts)
