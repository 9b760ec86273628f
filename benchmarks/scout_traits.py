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
from bayesfoot.matchday.scouting import measures, traits
from bayesfoot.matchday.scouting.players import (
    MOST_NAMED,
    Network,
    ball_losses,
    completed_passes,
    loose_players,
)

Z = norm.ppf(0.95)
LAST = 5


def tell(what: str, held: list) -> None:
    print(f"{what}: {sum(held)} of {len(held)}" + (f" ({np.mean(held):.0%})" if held else ""))


def raw_gaps(by_team: pd.DataFrame) -> pd.DataFrame:
    return by_team - (by_team.sum() - by_team) / (by_team.count() - 1)


def raw_changes(play: pd.DataFrame, trials: pd.DataFrame, sign: int) -> pd.DataFrame:
    spells = trials.groupby([np.sign(play["lead"]), play["team"], play["match"]])
    shares, tries = spells.mean(), spells.count()
    change = shares.loc[sign] - shares.loc[0]
    weight = (1 / (1 / tries.loc[sign] + 1 / tries.loc[0])).where(change.notna())
    return (change * weight).groupby("team").sum() / weight.groupby("team").sum()


def covered(pooled: dict, play: pd.DataFrame, trials: pd.DataFrame) -> list:
    sides = trials.groupby([play["team"], play["match"]])
    hits, tries = sides.sum(), sides.count()
    raw = hits.groupby("team").sum() / tries.groupby("team").sum()
    misses = (hits - tries * raw.reindex(hits.index, level="team")).groupby("team")
    error = misses.std().mul(np.sqrt(misses.size()), axis=0) / tries.groupby("team").sum()
    inside = []
    for name, draws in pooled.items():
        reach = np.hypot((draws.quantile(0.95) - draws.quantile(0.05)) / 2, Z * error[name])
        inside += list((draws.mean() - raw[name]).abs() <= reach)
    return inside


def links_covered(seen: pd.DataFrame, rest: pd.DataFrame, rng: np.random.Generator) -> list:
    """One team's five commonest passes, as shares of the passer's in matches that both played."""
    network, passes = Network.of(seen, seen, rng), completed_passes(rest)
    made, inside = passes.value_counts(["player", "match"]), []
    for link in network.links.head(MOST_NAMED).itertuples():
        if not {link.player, link.recipient} <= set(passes["player"]):
            continue
        tries = made[link.player].reindex(made[link.recipient].index).dropna()
        own = passes[(passes["player"] == link.player) & (passes["recipient"] == link.recipient)]
        if len(tries) > 2:
            hits = own["match"].value_counts().reindex(tries.index, fill_value=0)
            raw = hits.sum() / tries.sum()
            error = (hits - raw * tries).std() * np.sqrt(len(tries)) / tries.sum()
            reach = np.hypot((link.share_high - link.share_low) / 2, Z * error)
            inside.append(abs(link.share - raw) <= reach)
    return inside


def main(source: str, fixtures: str | None = None) -> None:
    rng = np.random.default_rng(0)
    play = enriched_actions(bayesfoot.read_events(source, fixtures=fixtures))
    trials = measures.trials(play)
    is_early = play["date"] <= play.drop_duplicates("match")["date"].median()
    early, late = (play[is_early], trials[is_early]), (play[~is_early], trials[~is_early])

    gaps = raw_gaps(late[1].groupby(late[0]["team"]).mean())
    state_gaps = {state: raw_gaps(raw_changes(*late, s)) for state, s in traits.STATES.items()}
    later = ball_losses(late[0], rng).set_index(["team", "player"])

    def holding(claims: pd.DataFrame, team: str) -> list:
        return list(claims["direction"] * gaps.loc[team, claims.index] > 0)

    shares, changes = traits.league_shares(*early, rng), traits.league_changes(*early, rng)
    losses, named = ball_losses(early[0], rng), list(measures.MEASURES)
    leading, recent, marked, reactions, players, led = [], [], [], [], [], []
    for team in gaps.index:
        own = traits.against_league(shares, team)
        leading += holding(found := traits.leading_traits(own), team)
        led.append(len(found) > 0)
        marked += holding(own[own["direction"] != 0], team)
        for (state, name), sign in traits.against_league(changes, team)["direction"].items():
            if sign and pd.notna(gap := state_gaps[state][name].get(team)):
                reactions.append(sign * gap > 0)
        again = later.loc[team].reindex(loose_players(losses, team)["player"]).dropna()
        players += list(again["lost"] > again["expected"])

        is_own = early[0]["team"] == team
        days = early[0].loc[is_own, "date"].drop_duplicates().nlargest(LAST)
        kept = ~is_own | early[0]["date"].isin(days)
        few = traits.league_shares(
            early[0].loc[kept, ["team", "match"]], early[1].loc[kept, named], rng
        )
        recent += holding(traits.leading_traits(traits.against_league(few, team)), team)

    tell("Teams with a leading trait", led)
    tell("Leading traits that hold", leading)
    tell(f"The same from only the last {LAST} matches", recent)
    tell("All shares and zones marked as more or less", marked)
    tell("Players named for losing the ball, who played again", players)
    tell("Reactions to the score marked as their own", reactions)
    tell("90% intervals that cover the second half", covered(shares, *late))
    is_odd = play.groupby("team")["date"].rank(method="dense") % 2 == 1
    odd = traits.league_shares(play[is_odd], trials[is_odd], rng)
    tell(
        "From every other match, that cover the rest", covered(odd, play[~is_odd], trials[~is_odd])
    )
    links = (
        links_covered(own[is_odd[own.index]], own[~is_odd[own.index]], rng)
        for _, own in play.groupby("team")
    )
    tell("The same for the commonest passes", [one for team in links for one in team])


if __name__ == "__main__":
    main(*sys.argv[1:])
