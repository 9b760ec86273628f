"""An automaton as its file declares it: the states, the links between them, and the rule."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse.csgraph import shortest_path

from bayesfoot.data.events.columns import TYPES
from bayesfoot.data.events.possessions import FOOTBALL, Rule
from bayesfoot.data.tables.columns import Column, plain_name
from bayesfoot.errors import InputError, unknown
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.automata.chain import LOSS, SHOT, START, STATES, nodes_of
from bayesfoot.possession.automata.conditions import STANDARD_COLUMNS, State, parse_state

AUTOMATA = ("zones", "divided", "positional", "players")
MOST_STATES = 60
LONGEST_MEMORY = 30  # actions
ROLES = ("actions", "restarts", "shots", "contests", "stoppages", "divided")
UNMATCHED = ("refuse", "skip")


@dataclass(frozen=True)
class Automaton:
    """Its `states` are declared, or else the data give one for each value of `state_for_each`.

    At each action of `memory`, a possession enters a new stage, with other odds of ending.
    """

    name: str
    rule: Rule
    states: Mapping[str, State]
    transitions: Mapping[str, Sequence[str]] | None
    skips_unmatched: bool
    places: Mapping[str, Sequence[float]]
    state_for_each: str | None = None
    pooled_by: str | None = None
    memory: tuple[int, ...] = ()

    @classmethod
    def of(cls, spec: ModelSpec) -> "Automaton":
        """Refuses a file that describes no absorbing chain, with the cause."""
        with _within(f"The model {spec.name}:"):
            automaton = _parse(spec)
            memory = _memory(spec.constants.get("memory", []))
        # States that depend on the action's number are a memory already.
        return automaton if "step" in automaton.columns else replace(automaton, memory=memory)

    @property
    def is_football(self) -> bool:
        return self.rule.shoot_out_period is not None

    @property
    def columns(self) -> dict[str, Column]:
        """The columns that decide an action's state."""
        if self.state_for_each and self.pooled_by:
            names = (self.state_for_each, self.pooled_by)
            return {n: STANDARD_COLUMNS.get(n, Column(n, "text", required=True)) for n in names}
        tests = (test for state in self.states.values() for tests in state for test in tests)
        return {test.column.name: test.column for test in tests}

    def counts_like(self, other: "Automaton") -> bool:
        """Whether the two put every action in the same state."""
        ours, theirs = (
            (list(one.states.items()), one.rule, one.skips_unmatched, one.state_for_each)
            for one in (self, other)
        )
        return ours == theirs

    def allowed(self, states: Sequence[str]) -> np.ndarray:
        """Which links exist, as a square matrix in the order of `nodes_of`."""
        nodes = nodes_of(states)
        allowed = np.zeros((len(nodes), len(nodes)), bool)
        if self.transitions is None:
            allowed[START, STATES] = allowed[STATES, 1:] = True
        for source, targets in (self.transitions or {}).items():
            allowed[nodes.index(source), [nodes.index(target) for target in targets]] = True
        return allowed


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place} {error}") from error


def _parse(spec: ModelSpec) -> Automaton:
    written = spec.structure
    from_data = spec.family == "players"
    misplaced = (
        ("states", "transitions", "places") if from_data else ("state_for_each", "pooled_by")
    )
    for key in misplaced:
        if key in written:
            raise InputError(f"`{key}` doesn't belong in a model of the family {spec.family}.")
    for key in ("rule", "states", "transitions", "places"):
        if not isinstance(written.get(key, {}), dict):
            raise InputError(f"{key} must be a table, headed [{key}].")
    if (unmatched := written.get("unmatched", "refuse")) not in UNMATCHED:
        raise unknown("choice for `unmatched`", str(unmatched), UNMATCHED)
    rule = _rule(written.get("rule", {}))
    if from_data:
        each, by = (plain_name(written[key]) for key in ("state_for_each", "pooled_by"))
        return Automaton(spec.name, rule, {}, None, unmatched == "skip", {}, each, by)
    states = _states(written["states"], rule)
    automaton = Automaton(
        spec.name,
        rule,
        states,
        _transitions(written["transitions"], list(states)) if "transitions" in written else None,
        unmatched == "skip",
        _places(written.get("places", {}), list(states)),
    )
    _check_paths(automaton.allowed(list(states)), nodes_of(list(states)))
    return automaton


def _memory(written: list[int]) -> tuple[int, ...]:
    if [1, *written] != sorted({1, *written}) or max(written, default=1) > LONGEST_MEMORY:
        raise InputError(
            f"memory must rise from 2 or more to {LONGEST_MEMORY} at most, like [2, 4]."
        )
    return tuple(written)


def _names(entry: Any, what: str) -> list[str]:
    if not isinstance(entry, list) or not all(isinstance(name, str) for name in entry):
        raise InputError(f"{what} must be a list of names in quotes.")
    return entry


def _rule(written: dict[str, Any]) -> Rule:
    """Football's rule with some roles changed or, if `actions` is given, another sport's."""
    roles: dict[str, Any] = {}
    for role, types in written.items():
        if role not in ROLES:
            raise unknown("key in [rule]", role, ROLES)
        roles[role] = frozenset(_names(types, f"[rule] {role}"))
        if "actions" not in written and (strange := sorted(roles[role] - TYPES)):
            error = unknown(f"type in [rule] {role}", strange[0], sorted(TYPES))
            raise InputError(f"{error} To use types of your own, give `actions` too.")
    rule = replace(Rule() if "actions" in written else FOOTBALL, **roles)
    rule = replace(rule, contests=rule.contests - rule.divided)
    if not rule.shots:
        raise InputError("[rule] needs `shots`: the types that are attempts to score.")
    for one, other in combinations(ROLES, 2):
        both = getattr(rule, one) & getattr(rule, other)
        if both and (one, other) != ("restarts", "shots"):  # as a penalty is
            raise InputError(f"[rule] has '{min(both)}' among both its {one} and its {other}.")
    return rule


def _states(written: dict[str, Any], rule: Rule) -> dict[str, State]:
    if not 1 <= len(written) <= MOST_STATES:
        raise InputError(f"[states] needs 1 to {MOST_STATES} states, not {len(written)}.")
    states: dict[str, State] = {}
    for name, entry in written.items():
        if name in nodes_of([]):
            raise InputError(f"Every automaton has '{name}' already. Give the state another name.")
        if catch_all := [earlier for earlier, state in states.items() if () in state]:
            raise InputError(
                f"The state '{name}' is unreachable: '{catch_all[0]}' comes before it, "
                "and matches every action."
            )
        with _within(f"[states] {name}:"):
            states[name] = parse_state(entry)
            _check_values(states[name], rule)
    return states


def _check_values(state: State, rule: Rule) -> None:
    for test in (test for tests in state for test in tests):
        is_type = test.column.name == "type"
        known = sorted(rule.certain | rule.contests) if is_type else test.column.choices
        for value in test.values if known else ():
            if value not in known:
                raise unknown("type of action" if is_type else test.column.name, value, known)


def _transitions(written: dict[str, Any], states: list[str]) -> dict[str, list[str]]:
    nodes = nodes_of(states)
    for source, targets in written.items():
        if source not in nodes[:SHOT]:
            raise unknown("state in [transitions]", source, nodes[:SHOT])
        known = states if source == "start" else nodes[1:]
        for target in _names(targets, f"[transitions] {source}"):
            if target not in known:
                raise unknown(f"state in [transitions] {source}", target, known)
    return written


def _places(written: dict[str, Any], states: list[str]) -> dict[str, list[float]]:
    for name, place in written.items():
        if name not in nodes_of(states):
            raise unknown("state in [places]", name, nodes_of(states))
        is_pair = isinstance(place, list) and len(place) == 2
        if not is_pair or not all(type(v) in (int, float) and np.isfinite(v) for v in place):
            raise InputError(f"[places] {name} must be two numbers, like [0, 10].")
    if written and (unplaced := [name for name in states if name not in written]):
        raise InputError(f"[places] lacks '{unplaced[0]}'. Place every state, or none.")
    return written


def _check_paths(allowed: np.ndarray, nodes: list[str]) -> None:
    leads_to = np.isfinite(shortest_path(allowed.astype(float)))
    for i, name in enumerate(nodes[STATES], start=1):
        if not leads_to[START, i]:
            raise InputError(f"The state '{name}' is unreachable: no path from start leads to it.")
    for i, name in enumerate(nodes[STATES], start=1):
        if not leads_to[i, SHOT:].any():
            raise InputError(
                f"A possession in the state '{name}' has no way to end: "
                "no path from it leads to shot or loss."
            )
    for end in (SHOT, LOSS):
        if not leads_to[START, end]:
            raise InputError(f"No transition leads to {nodes[end]}, and a possession may end so.")
    if (allowed.sum(axis=1) - 1).clip(0).sum() < 2:
        raise InputError("[transitions] leaves too little to estimate. Allow more links.")
