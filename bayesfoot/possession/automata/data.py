"""What an automaton is fitted to: a bundled league's counts or a user's events."""

import logging
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.reading import EventSources, listed_sources
from bayesfoot.errors import InputError
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.inference.storage import table_hash
from bayesfoot.possession.automata.automaton import Automaton
from bayesfoot.possession.automata.bundled import league_transitions
from bayesfoot.possession.automata.chain import START, STATES, nodes_of
from bayesfoot.possession.automata.events import events_for
from bayesfoot.possession.automata.transitions import Transitions, check_allowed, count_transitions
from bayesfoot.possession.data import bundled_league, name_and_source
from bayesfoot.text import counted, printable

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class AutomatonData:
    """Counts, with the model whose states they were counted by."""

    name: str
    title: str
    source: str
    data: Transitions
    spec: ModelSpec

    @property
    def data_hash(self) -> str:
        side, source, target = cells = np.nonzero(self.data.counts)
        nodes = np.array(nodes_of(self.data.states))
        table: pd.DataFrame = self.data.sides.iloc[side].assign(
            source=nodes[source], target=nodes[target], count=self.data.counts[cells]
        )
        return table_hash(table)

    @property
    def sentence(self) -> str:
        counts, sides = self.data.counts, self.data.sides
        sentence = (
            f"The evidence is {counted(counts[:, :, STATES].sum(), 'action')} of "
            f"{counted(counts[:, START].sum(), 'possession')} in "
            f"{counted(sides['match'].nunique(), 'match')}."
        )
        if skipped := sides["skipped"].sum():
            sentence += f" It passes over {counted(skipped, 'more action')} that matched no state."
        return sentence


def gather_transitions(
    spec: ModelSpec,
    league: str | None = None,
    events: EventSources | None = None,
    provider: str | None = None,
    team: str | None = None,
    fixtures: Fixtures | None = None,
) -> AutomatonData:
    automaton = Automaton.of(spec)
    if events is None:
        found = bundled_league(league, provider, fixtures)
        name, title, source = found.name, found.title, found.source
        data = league_transitions(found, automaton)
    else:
        if automaton.state_for_each and team is None:
            raise InputError(f"The {spec.name} model is of one team. Name it with --team.")
        sources = listed_sources(events)
        data = count_transitions(
            events_for(automaton, sources, provider, fixtures), automaton, team
        )
        name, source = name_and_source(league, sources)
        title = name
    check_allowed(data, automaton)
    for state, visits in zip(data.states, data.counts.sum(axis=(0, 1))[STATES], strict=True):
        if not visits:
            logger.warning(printable(f"No action is in '{state}', so only priors describe it."))
    if automaton.state_for_each:
        slug = "-".join(data.teams[0].lower().replace("/", " ").replace("\\", " ").split())
        name, title = f"{name}-{printable(slug)}", f"{data.teams[0]}, {title}"
    elif len(data.teams) < 2:
        raise InputError(f"{source} hold possessions of only one team, and pooling needs two.")
    return AutomatonData(name, title, source, data, spec)
