"""The built-in automata's counts for the bundled leagues, and how they are stored."""

from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from bayesfoot.data.counts import SIDE
from bayesfoot.data.events.reading import read_events
from bayesfoot.data.leagues import BUNDLED, LEAGUES, League, read_bundled
from bayesfoot.errors import InputError
from bayesfoot.inference.spec import load_spec
from bayesfoot.possession.automata.automaton import AUTOMATA, Automaton
from bayesfoot.possession.automata.chain import FATES, nodes_of, stage_of
from bayesfoot.possession.automata.transitions import (
    BY_PHASE,
    SEGMENT,
    Transitions,
    count_transitions,
)
from bayesfoot.possession.counting import write_bundled

COUNTED = ("zones", "divided", "positional")


def built_in(name: str) -> Automaton:
    return Automaton.of(load_spec(name, AUTOMATA))


def league_transitions(league: League, automaton: Automaton) -> Transitions:
    """The counts of the built-in automaton that has the same states and rule."""
    twins = [name for name in COUNTED if automaton.counts_like(built_in(name))]
    if league.evidence != "counts" or not twins:
        held = f"counts for the states of {', '.join(COUNTED)}"
        raise InputError(
            f"{league.name} has only {held if league.evidence == 'counts' else 'a published table'}"
            f". The {automaton.name} model needs events.",
            see=["events"],
        )
    states, held_memory = list(automaton.states), built_in(twins[0]).memory
    if not set(automaton.memory) <= set(held_memory):
        raise InputError(
            f"{league.name} has counts for a memory of {list(held_memory)}, or some of those. "
            f"The {automaton.name} model needs events.",
            see=["events"],
        )
    links, segments, lengths = (
        read_bundled(_file(BUNDLED, league, twins[0], part), dtype={"match": str})
        for part in ("links", "segments", "lengths")
    )
    sides = links[[*SIDE, "at_home", "date", "skipped"]].astype({"date": "datetime64[us]"})
    lengths.insert(1, "team", lengths["side"].map(sides["team"]))
    counts = links.reindex(columns=_link_headings(states), fill_value=0).to_numpy(int)
    by_fate = segments.reindex(columns=_fate_headings(states, held_memory), fill_value=0)
    fates = by_fate.to_numpy(int).reshape(len(segments), -1, len(states), len(FATES))
    return Transitions(
        states,
        sides,
        counts.reshape(len(sides), len(nodes_of(states)), -1),
        lengths,
        segments[[*SEGMENT, *BY_PHASE]],
        np.add.reduceat(fates, stage_of([1, *automaton.memory], held_memory), axis=1),
        automaton.memory,
    )


def bundle_transitions(wyscout_folder: Path, out: Path) -> None:
    """Recomputes them from `LEAGUE.zip` and `results.csv`. The same events give the same bytes."""
    for league in LEAGUES:
        if league.evidence == "counts":
            season, results = wyscout_folder / f"{league.name}.zip", wyscout_folder / "results.csv"
            events = read_events(season, fixtures=results)
            for name in COUNTED:
                _write(count_transitions(events, built_in(name)), out, league, name)


def _write(data: Transitions, folder: Path, league: League, name: str) -> None:
    def beside(rows: pd.DataFrame, counts: np.ndarray, headings: list[str]) -> pd.DataFrame:
        table = pd.DataFrame(counts.reshape(len(rows), -1), columns=headings)
        return rows.join(table.loc[:, table.any()])

    tables = {
        "links": beside(data.sides, data.counts, _link_headings(data.states)),
        "segments": beside(data.segments, data.fates, _fate_headings(data.states, data.memory)),
        "lengths": data.lengths.drop(columns="team"),
    }
    for part, table in tables.items():
        write_bundled(table, _file(folder, league, name, part))


def _link_headings(states: list[str]) -> list[str]:
    return [f"{source} > {target}" for source, target in product(nodes_of(states), repeat=2)]


def _fate_headings(states: list[str], memory: tuple[int, ...]) -> list[str]:
    return ["{}: {} > {}".format(*cell) for cell in product([1, *memory], states, FATES)]


def _file(folder: Path, league: League, name: str, part: str) -> Path:
    return folder / "automata" / f"{league.name}-{name}-{part}.csv.gz"
