"""From events to an automaton's counts: all that its likelihood and its checks need."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.events.possessions import cut_actions, cut_possessions
from bayesfoot.data.kicks.columns import POSITIONS
from bayesfoot.errors import InputError, find_team
from bayesfoot.possession.automata.automaton import MOST_STATES, Automaton
from bayesfoot.possession.automata.chain import LOSS, SHOT, START, nodes_of
from bayesfoot.possession.automata.conditions import first_match
from bayesfoot.possession.groups import table_in, variables_of
from bayesfoot.text import counted, printable

MOST_SKIPPED = 0.25
SIDE = ["match", "team", "opponent"]


@dataclass(frozen=True, eq=False)
class Transitions:
    """A side is one team in one match.

    `sides` has `match, team, opponent, skipped` (actions that matched no state). `counts` is by
    side, source and target, in the order of `nodes_of(states)`. `lengths` has `team, length, shot,
    loss`, for possessions that ended. `groups` is each state's position, if states are players.
    """

    states: list[str]
    sides: pd.DataFrame
    counts: np.ndarray
    lengths: pd.DataFrame
    groups: list[str] | None = None

    @property
    def teams(self) -> list[str]:
        return sorted(set(self.sides["team"]))

    @property
    def team_of_side(self) -> np.ndarray:
        return pd.Index(self.teams).get_indexer(self.sides["team"])

    def by_team(self, per_side: np.ndarray) -> np.ndarray:
        team = self.team_of_side
        return np.array([per_side[team == i].sum(axis=0) for i in range(len(self.teams))])

    @property
    def cells(self) -> pd.DataFrame:
        """A row for each side and link that it took."""
        side, source, target = taken = np.nonzero(self.counts)
        nodes = np.array(nodes_of(self.states))
        return self.sides.iloc[side].assign(
            source=nodes[source], target=nodes[target], count=self.counts[taken]
        )

    def to_groups(self) -> tuple[xr.Dataset, xr.Dataset]:
        """The counts as a fit keeps them: what is observed, and what is constant."""
        nodes = nodes_of(self.states)
        observed = {"transitions": (("side", "source", "target"), self.counts.astype("int32"))}
        observed |= variables_of(self.lengths, "cell")
        constant = variables_of(self.sides, "side")
        if self.groups:
            constant["state_group"] = ("state", np.array(self.groups))
        return (
            xr.Dataset(observed, {"source": nodes, "target": nodes}),
            xr.Dataset(constant, {"state": self.states}),
        )

    @classmethod
    def of(cls, fit: xr.DataTree) -> "Transitions":
        """The counts that an automaton was fitted to."""
        data = fit["data"].to_dataset()
        return cls(
            data["state"].to_numpy().tolist(),
            table_in(fit, "side"),
            data["transitions"].to_numpy(),
            table_in(fit, "cell"),
            data["state_group"].to_numpy().tolist() if "state_group" in data else None,
        )


def count_transitions(
    events: pd.DataFrame, automaton: Automaton, team: str | None = None
) -> Transitions:
    """Counts every team's transitions, or only those of `team`.

    The last action before the end of a period has no known sequel, so it counts only as a target.
    """
    possessions = cut_possessions(events, automaton.rule)
    actions = cut_actions(events, automaton.rule)
    if possessions.empty:
        raise InputError(f"The events hold no possession by the rule of {automaton.name}.")
    if team is not None:
        actions = actions[actions["team"] == find_team(team, sorted(set(actions["team"])))]
    states, groups, state = _states_of(actions, automaton)
    _check_unmatched(actions, state < 0, automaton)

    owners = possessions.loc[actions["possession"], SIDE].groupby(SIDE)
    side, sides = owners.ngroup().to_numpy(), owners.size().index.to_frame(index=False)
    sides["skipped"] = np.bincount(side[state < 0], minlength=len(sides))
    node, side, possession = (
        values[state >= 0] for values in (state + 1, side, actions["possession"].to_numpy())
    )
    opens = np.diff(possession, prepend=-1) > 0
    closes = np.roll(opens, -1)
    played = possessions.loc[possession[closes]].assign(
        length=np.bincount(opens.cumsum() - 1),
        shot=lambda table: table["outcome"] == "shot",
        loss=lambda table: table["outcome"] == "loss",
    )
    counts = np.zeros((len(sides), len(states) + 3, len(states) + 3), int)
    np.add.at(counts, (side, np.where(opens, START, np.roll(node, 1)), node), 1)
    for end, outcome in ((SHOT, "shot"), (LOSS, "loss")):
        np.add.at(counts, (side[closes], node[closes], end), played[outcome].to_numpy(int))
    ended = played[played["outcome"] != "censored"]
    lengths = ended.groupby(["team", "length"])[["shot", "loss"]].sum().reset_index()
    return Transitions(states, sides, counts, lengths, groups)


def check_allowed(data: Transitions, automaton: Automaton) -> None:
    """Refuses counts on a link that the file forbids, since their likelihood would be zero."""
    forbidden = data.counts * ~automaton.allowed(data.states)
    if forbidden.any():
        totals, nodes = forbidden.sum(axis=0), nodes_of(data.states)
        links = [
            f"{nodes[source]} → {nodes[target]} ({counted(totals[source, target], 'time')})"
            for source, target in np.argwhere(totals)
        ]
        first = data.sides.iloc[np.argwhere(forbidden)[0, 0]]
        raise InputError(
            printable(
                f"The model {automaton.name} forbids what the events show, first for "
                f"{first['team']} in match {first['match']}: {', '.join(links[:8])}"
                f"{', …' * (len(links) > 8)}. Add the links to its [transitions]."
            )
        )


def _states_of(
    actions: pd.DataFrame, automaton: Automaton
) -> tuple[list[str], list[str] | None, np.ndarray]:
    """The states, their groups, and each action's state or -1."""
    for name in automaton.columns:
        if name not in actions or actions[name].isna().all():
            raise InputError(f"The model {automaton.name} needs `{name}`, which no action has.")
    if not (automaton.state_for_each and automaton.pooled_by):
        return list(automaton.states), None, first_match(automaton.states.values(), actions)
    each, by = (actions[n].astype("str") for n in (automaton.state_for_each, automaton.pooled_by))
    members = pd.DataFrame(
        {
            "group": by.groupby(each).agg(lambda seen: next(iter(seen.mode()), "unknown")),
            "actions": each.value_counts(),
        }
    )
    if not 2 <= len(members) <= MOST_STATES:
        raise InputError(
            f"The model {automaton.name} needs 2 to {MOST_STATES} values of "
            f"`{automaton.state_for_each}`, and the team has {len(members)}."
        )
    members["line"] = members["group"].map({name: i for i, name in enumerate(POSITIONS)})
    members = members.sort_index().sort_values(
        ["line", "group", "actions"], ascending=[True, True, False]
    )
    names = [f"'{name}'" if name in nodes_of([]) else name for name in members.index]
    return names, list(members["group"]), members.index.get_indexer(pd.Index(each))


def _check_unmatched(actions: pd.DataFrame, unmatched: np.ndarray, automaton: Automaton) -> None:
    if unmatched.mean() <= (MOST_SKIPPED if automaton.skips_unmatched else 0):
        return
    first = actions[unmatched].iloc[0]
    cells = ", ".join(
        f"{name} {'empty' if pd.isna(first[name]) else first[name]}"
        for name in dict.fromkeys(["type", *automaton.columns])
    )
    advice = (
        f"No more than {MOST_SKIPPED:.0%} may be skipped."
        if automaton.skips_unmatched
        else 'Give them a state, or pass them over with unmatched = "skip".'
    )
    raise InputError(
        printable(
            f"The model {automaton.name} has no state for {unmatched.sum():,} of "
            f"{counted(len(actions), 'action')}. The first is in match {first['match']}, period "
            f"{first['period']:g}, at {first['time']:g} s ({cells}). {advice}"
        )
    )
