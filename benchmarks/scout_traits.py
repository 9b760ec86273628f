"""Whether what `scout` says after half a season holds in the other half.

    python benchmarks/scout_traits.py EVENTS [FIXTURES]

EVENTS is a league's season. A claim holds if the team's raw figure in the second half lies on the
same side of the other teams'. An interval covers if that figure is within it, once it is widened by
the figure's own error, from the scatter of its matches.
"""

import sys

import numpy as np
import pandas as pd
from scipy.stats import norm

import bayesfoot
from bayesfoot.data.actions import enriched_actions
from bayesfoot.data.events.columns import A_SIDE, SHEET, in_order_of_play
from bayesfoot.matchday.scouting import habits, measures
from bayesfoot.matchday.scouting.players import RECENT, Network, ball_losses, loose_players

Z = norm.ppf(0.95)


def tell(what: str, held: list) -> None:
    print(f"{what}: {sum(held)} of {len(held)}" + (f" ({np.mean(held):.1%})" if held else ""))


def raw_shares(sides: pd.DataFrame) -> pd.DataFrame:
    """By team: its `raw` share, that figure's `error`, and its `gap` from the other teams' mean."""
    totals = sides.groupby("team")[["seen", "of"]].sum()
    raw = totals["seen"] / totals["of"]
    misses = (sides["seen"] - sides["of"] * sides["team"].map(raw)).groupby(sides["team"])
    error = misses.std() * np.sqrt(misses.size()) / totals["of"]
    return pd.DataFrame(
        {"raw": raw, "error": error, "gap": raw - (raw.sum() - raw) / (len(raw) - 1)}
    )


def elevens(events: pd.DataFrame) -> pd.Series:
    """How many of an eleven start the team's next match, from the middle of the season on."""
    rows = []
    for _, own in in_order_of_play(events[~events["type"].isin(SHEET)]).groupby("team"):
        played = list(own.sort_values("date")["match"].unique())
        starts = own[["match", "player"]].dropna().drop_duplicates().groupby("match").head(A_SIDE)
        for now in range(len(played) // 2, len(played), 4):
            before = starts.loc[starts["match"].isin(played[:now]), "player"]
            named = {
                "drawn": Network.of(own, played[now - RECENT : now][::-1]).players.index,
                "the season's most used": before.value_counts().index[:A_SIDE],
                "the latest line-up": before[starts["match"] == played[now - 1]],
            }
            starters = set(starts.loc[starts["match"] == played[now], "player"])
            rows.append({name: len(starters & set(eleven)) for name, eleven in named.items()})
    return pd.DataFrame(rows).mean().round(1)


def main(source: str, fixtures: str | None = None) -> None:
    rng, events = np.random.default_rng(0), bayesfoot.read_events(source, fixtures=fixtures)
    play = enriched_actions(events)
    is_early = play["date"] <= play.drop_duplicates("match")["date"].median()
    early, late = play[is_early], play[~is_early]
    before, after = (measures.side_counts(half, measures.trials(half)) for half in (early, late))
    found = {name: habits.Habits.of(sides, rng) for name, sides in before.items()}
    draws = {name: one.draws for name, one in found.items()}
    later = pd.concat({name: raw_shares(after[name]) for name in found}).swaplevel().sort_index()
    losses, lost_later = (
        ball_losses(early, rng),
        ball_losses(late, rng).set_index(["team", "player"]),
    )

    tables, leading, led, players = [], [], [], []
    for team in later.index.unique(0):
        own = habits.against_league(draws, team).join(later.loc[team])
        counted = {name: one.steps.eval("seen / of")[team] for name, one in found.items()}
        tables.append(own := own.assign(holds=own.eval("direction * gap > 0"), counted=counted))
        leading += list(own.loc[(traits := habits.leading_traits(own)).index, "holds"])
        led.append(len(traits) > 0)
        again = lost_later.loc[team].reindex(loose_players(losses, team)["player"]).dropna()
        players += list(again["lost"] > again["expected"])

    table = pd.concat(tables)
    reach = np.hypot((table["share_high"] - table["share_low"]) / 2, Z * table["error"])
    covers = (table["share"] - table["raw"]).abs() <= reach
    tell("90% intervals that cover the second half", list(covers))
    tell("The same without the zones", list(covers[table.index.isin(list(measures.MEASURES))]))
    squares = [
        (((table[name] - table["raw"]) / reach) ** 2).mean() for name in ("share", "counted")
    ]
    print(f"Squared error, over that of the first half's count: {squares[0] / squares[1]:.2f}")
    tell("Teams with a leading trait", led)
    tell("Leading traits that hold", leading)
    tell(
        "All shares and zones marked as more or less", list(table.query("direction != 0")["holds"])
    )
    tell("Players named for losing the ball, who played again", players)
    print("Of eleven, those who start the next match:", elevens(events).to_dict())


if __name__ == "__main__":
    main(*sys.argv[1:])
