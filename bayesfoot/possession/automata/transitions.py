"""From events to an automaton's counts: all that its likelihood and its checks need."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
import xarray as xr

from bayesfoot.data.counts import PHASES, SIDE, states_of
from bayesfoot.data.events.possessions import cut_actions, cut_possessions
from bayesfoot.data.kicks.columns import POSITIONS
from bayesfoot.errors import InputError, find_team
from bayesfoot.possession.automata.automaton import MOST_STATES, Automaton
from bayesfoot.possession.automata.chain import FATES, LOSS, SHOT, START, nodes_of, stage_of
from bayesfoot.possession.automata.conditions import first_match
from bayesfoot.possession.context import Context, term_matrix, terms_in
from bayesfoot.possession.groups import table_in, variables_of
from bayesfoot.text import counted, printable

MOST_SKIPPED = 0.25
SEGMENT = ["side", "lead", "extra_players"]
BY_PHASE = [f"phase_{phase}" for phase in range(PHASES)]


@dataclass(frozen=True, eq=False)
class Transitions:
    """A side is one team in one match, and a segment is a side at one lead and one player count.

    `sides` has `match, team, opponent, at_home, skipped` (actions that matched no state), and
    `date` if it is known. `counts` is by side, source and target, in the order of
    `nodes_of(states)`. `lengths` has `side, team, length, shot, loss`, for possessions that ended.
    `segments` has `side, lead, extra_players`, and its possessions in each half hour. `fates`
    counts actions by (segment, stage, state, fate), and a stage begins at each action of `memory`.
    `groups` is each state's position, if states are players.
    """

    states: list[str]
    sides: pd.DataFrame
    counts: np.ndarray
    lengths: pd.DataFrame
    segments: pd.DataFrame
    fates: np.ndarray
    memory: tuple[int, ...]
    groups: list[str] | None = None

    @property
    def teams(self) -> list[str]:
        return sorted(set(self.sides["team"]))

    @cached_property
    def context(self) -> Context:
        """A segment isn't split by the clock, so its terms for the time are averages."""
        states = self.segments.join(self.sides["at_home"], on="side")
        shares = (states[BY_PHASE].T / states[BY_PHASE].sum(axis="columns")).to_numpy()
        phases = [states.assign(phase=phase) for phase in range(PHASES)]
        terms = terms_in(pd.concat(phases)[shares.ravel() > 0])
        matrix = (shares[..., None] * [term_matrix(one, terms) for one in phases]).sum(axis=0)
        team, _ = pd.factorize(self.sides["team"], sort=True)
        opponent, opponents = pd.factorize(self.sides["opponent"], sort=True)
        # The two sides' match effects are independent, so each is its own partner.
        by_side, side = (team, opponent, np.arange(len(team))), states["side"].to_numpy("int64")
        return Context(self.teams, list(opponents), *by_side, side.copy(), states, terms, matrix)

    def by_team(self, per_side: np.ndarray) -> np.ndarray:
        team = self.context.team
        return np.array([per_side[team == i].sum(axis=0) for i in range(len(self.teams))])

    @property
    def cells(self) -> pd.DataFrame:
        """A row for each side and link that it took, and for each count of `fates`."""
        side, source, target = taken = np.nonzero(self.counts)
        nodes = np.array(nodes_of(self.states))
        links = self.sides.iloc[side].assign(
            source=nodes[source], target=nodes[target], count=self.counts[taken]
        )
        segment, cell = seen = np.nonzero(flat := self.fates.reshape(len(self.segments), -1))
        return pd.concat([links, self.segments.iloc[segment].assign(cell=cell, count=flat[seen])])

    def of_matches(self, matches: Collection[str]) -> "Transitions":
        chosen = self.sides["match"].isin(matches).to_numpy()

        def rows(table: pd.DataFrame) -> pd.DataFrame:
            kept = table[chosen[table["side"]]].reset_index(drop=True)
            return kept.assign(side=chosen.cumsum()[kept["side"]] - 1)

        return replace(
            self,
            sides=self.sides[chosen].reset_index(drop=True),
            counts=self.counts[chosen],
            lengths=rows(self.lengths),
            segments=rows(self.segments),
            fates=self.fates[chosen[self.segments["side"]]],
        )

    def to_groups(self) -> tuple[xr.Dataset, xr.Dataset]:
        """The counts as a fit keeps them: what is observed, and what is constant."""
        nodes = nodes_of(self.states)
        observed: dict[str, tuple] = {
            "transitions": (("side", "source", "target"), self.counts.astype("int32")),
            "fates": (("segment", "stage", "state", "fate"), self.fates.astype("int32")),
        }
        observed |= variables_of(self.lengths, "cell")
        coords = {"source": nodes, "target": nodes, "stage": [1, *self.memory], "fate": list(FATES)}
        constant = variables_of(self.sides, "side") | variables_of(self.segments, "segment")
        if self.groups:
            constant["state_group"] = ("state", np.array(self.groups))
        return (
            xr.Dataset(observed, coords | {"state": self.states}),
            xr.Dataset(constant, {"state": self.states}),
        )

    @classmethod
    def of(cls, fit: xr.DataTree) -> "Transitions":
        """The counts that an automaton was fitted to."""
        data, sides = fit["data"].to_dataset(), table_in(fit, "side")
        return cls(
            data["state"].to_numpy().tolist(),
            sides,
            data["transitions"].to_numpy(),
            table_in(fit, "cell"),
            table_in(fit, "segment"),
            data["fates"].to_numpy(),
            tuple(data["stage"].to_numpy().tolist()[1:]),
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
    sides = sides.join(_fixtures(events, sides))
    sides["skipped"] = np.bincount(side[state < 0], minlength=len(sides))
    node, side, possession = (
        values[state >= 0] for values in (state + 1, side, actions["possession"].to_numpy())
    )
    opens = np.diff(possession, prepend=-1) > 0
    closes, number = np.roll(opens, -1), opens.cumsum() - 1
    played = possessions.loc[possession[closes]].assign(
        side=side[closes],
        length=np.bincount(number),
        shot=lambda table: table["outcome"] == "shot",
        loss=lambda table: table["outcome"] == "loss",
    )
    segments, segment = _segments(played, len(sides), automaton)
    step = np.arange(len(node)) - np.flatnonzero(opens)[number] + 1
    place = segment[number], stage_of(step, automaton.memory), node - 1
    counts = np.zeros((len(sides), len(states) + 3, len(states) + 3), int)
    fates = np.zeros((len(segments), len(automaton.memory) + 1, len(states), len(FATES)), int)
    np.add.at(counts, (side, np.where(opens, START, np.roll(node, 1)), node), 1)
    np.add.at(fates[..., 0], place, 1 - closes)
    for end, outcome in ((SHOT, "shot"), (LOSS, "loss")):
        ends_so = closes * played[outcome].to_numpy(int)[number]
        np.add.at(counts[..., end], (side, node), ends_so)
        np.add.at(fates[..., end], place, ends_so)
    ended = played[played["outcome"] != "censored"]
    lengths = ended.groupby(["side", "team", "length"])[["shot", "loss"]].sum().reset_index()
    return Transitions(states, sides, counts, lengths, segments, fates, automaton.memory, groups)


def _fixtures(events: pd.DataFrame, sides: pd.DataFrame) -> pd.DataFrame:
    """By side: `at_home` (1, -1 away, or 0), and the `date` if every match has one."""
    known = events.reindex(columns=["match", "date", "home"]).groupby("match").first()
    known = known.reindex(sides["match"]).set_axis(sides.index)
    is_home, is_away = (known["home"].astype("str") == sides[name] for name in ("team", "opponent"))
    table = pd.DataFrame({"at_home": is_home.astype(int) - is_away.astype(int)})
    if known["date"].notna().all():
        table["date"] = known["date"].astype("datetime64[us]")
    return table


def _segments(
    played: pd.DataFrame, sides: int, automaton: Automaton
) -> tuple[pd.DataFrame, np.ndarray]:
    """The segments, and each possession's. Another sport has other scores and another clock."""
    states = states_of(played if automaton.is_football else played[[]])
    states = states.assign(side=played["side"]).reset_index(drop=True)
    # A side none of whose actions has a state still needs a segment.
    idle = pd.DataFrame({"side": np.setdiff1d(range(sides), states["side"])})
    states = pd.concat([states, idle.reindex(columns=states.columns, fill_value=0)]).astype("int64")
    in_phase = {name: states["phase"] == i for i, name in enumerate(BY_PHASE)}
    grouped = states.assign(**in_phase).groupby(SEGMENT)
    return grouped[BY_PHASE].sum().reset_index(), grouped.ngroup().to_numpy()[: len(played)]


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
