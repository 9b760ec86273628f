"""The built-in automata's counts for the bundled leagues, and how they are stored."""

from itertools import product
from pathlib import Path

import pandas as pd

from bayesfoot.data.events.reading import read_events
from bayesfoot.data.leagues import BUNDLED, LEAGUES, League, read_bundled, write_bundled
from bayesfoot.errors import InputError
from bayesfoot.inference.spec import load_spec
from bayesfoot.possession.automata.automaton import AUTOMATA, Automaton
from bayesfoot.possession.automata.chain import nodes_of
from bayesfoot.possession.automata.transitions import SIDE, Transitions, count_transitions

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
    states = list(automaton.states)
    links, lengths = (
        read_bundled(_file(BUNDLED, league, twins[0], part), dtype={"match": str})
        for part in ("links", "lengths")
    )
    counts = links.reindex(columns=_headings(states), fill_value=0).to_numpy(int)
    nodes = len(nodes_of(states))
    return Transitions(states, links[[*SIDE, "skipped"]], counts.reshape(-1, nodes, nodes), lengths)


def bundle_transitions(wyscout_folder: Path, out: Path) -> None:
    """Recomputes them from `LEAGUE.zip`. The same events give the same bytes."""
    for league in LEAGUES:
        if league.evidence == "counts":
            events = read_events(wyscout_folder / f"{league.name}.zip")
            for name in COUNTED:
                _write(count_transitions(events, built_in(name)), out, league, name)


def _write(data: Transitions, folder: Path, league: League, name: str) -> None:
    links = pd.DataFrame(data.counts.reshape(len(data.sides), -1), columns=_headings(data.states))
    tables = {"links": data.sides.join(links.loc[:, links.any()]), "lengths": data.lengths}
    for part, table in tables.items():
        write_bundled(table, _file(folder, league, name, part))


def _headings(states: list[str]) -> list[str]:
    return [f"{source} > {target}" for source, target in product(nodes_of(states), repeat=2)]


def _file(folder: Path, league: League, name: str, part: str) -> Path:
    return folder / "automata" / f"{league.name}-{name}-{part}.csv.gz"
