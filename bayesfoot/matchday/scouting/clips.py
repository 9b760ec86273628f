"""For each claim about a team, its latest instances on video."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bayesfoot.matchday.clips import clock
from bayesfoot.matchday.scouting.measures import MEASURES
from bayesfoot.matchday.scouting.players import MOST_NAMED, Network, completed_passes
from bayesfoot.matchday.scouting.traits import BY_STATE, STATES

EACH = 3  # clips of a claim, from as many matches
COLUMNS = ["claim", "moment", "match", "date", "opponent", "clock", "period", "time"]
COLUMNS += ["player", "event"]


def clip_table(
    own: pd.DataFrame,
    trials: pd.DataFrame,
    shares: pd.DataFrame,
    network: Network | None,
    players: pd.DataFrame,
    matches: pd.DataFrame,
) -> pd.DataFrame:
    """`own` and `trials` are by the team's actions, and `matches` has the latest first."""
    sheet = matches[["match", "opponent"]].assign(age=range(len(matches)))
    table = pd.concat(
        found.sort_values("has_shot", ascending=False, kind="stable")
        .drop_duplicates("match")
        .merge(sheet)
        .nsmallest(EACH, "age")
        .assign(claim=claim, moment=moment)
        for claim, moment, found in _instances(own, trials, shares, network, players)
    )
    table["clock"] = [clock(*when) for when in table[["period", "time"]].to_numpy(float)]
    return table[COLUMNS].round({"time": 2}).reset_index(drop=True)


def _instances(
    own: pd.DataFrame,
    trials: pd.DataFrame,
    shares: pd.DataFrame,
    network: Network | None,
    players: pd.DataFrame,
) -> Iterator[tuple[str, str, pd.DataFrame]]:
    # Of a match's instances, one that led to a shot is the most worth watching.
    lost = own.assign(player=own["lost_by"], has_shot=own["led_to"].notna())
    own = own.assign(has_shot=own["reaches_shot"])
    for name, measure in MEASURES.items():
        if measure.opposite and shares["direction"].get(name) == -1:
            yield name, measure.opposite, own[trials[name] == 0]
        else:
            yield name, measure.label, (lost if name == "lost_deep" else own)[trials[name] == 1]
    for state, sign in STATES.items():
        for name in BY_STATE:
            found = own[(trials[name] == 1) & (np.sign(own["lead"]) == sign)]
            yield f"{state} {name}", f"{MEASURES[name].label}, when {state}", found
    for player in players["player"]:
        yield (
            f"lost by {player}",
            "Loses the ball",
            lost[own["is_lost"] & (lost["player"] == player)],
        )
    if network:
        passes = completed_passes(own)
        for player, recipient in network.links[["player", "recipient"]].head(MOST_NAMED).to_numpy():
            found = passes[(passes["player"] == player) & (passes["recipient"] == recipient)]
            yield f"{player} to {recipient}", f"Pass to {recipient}", found
