"""What an automaton is fitted to: a bundled league's counts or a user's events."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any, cast

from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.reading import EventSources
from bayesfoot.errors import InputError
from bayesfoot.inference.spec import ModelSpec
from bayesfoot.possession.automata.automaton import Automaton
from bayesfoot.possession.automata.bundled import league_transitions
from bayesfoot.possession.automata.chain import STATES
from bayesfoot.possession.automata.events import events_for
from bayesfoot.possession.automata.transitions import Transitions, check_allowed, count_transitions
from bayesfoot.possession.data import PossessionData, gather
from bayesfoot.possession.dates import ALL_DATES, Dates
from bayesfoot.text import printable

logger = logging.getLogger(__name__)


def gather_transitions(
    spec: ModelSpec,
    league: str | None = None,
    events: EventSources | None = None,
    provider: str | None = None,
    team: str | None = None,
    fixtures: Fixtures | None = None,
    dates: Dates = ALL_DATES,
) -> PossessionData:
    automaton = Automaton.of(spec)

    def count(sources: list[Any]) -> Transitions:
        if automaton.state_for_each and team is None:
            raise InputError(
                f"The {spec.name} model is of one team, so name the team.", see=["team"]
            )
        # Before counting, so that a player who isn't in the chosen matches is no state.
        chosen = dates.rows_of(events_for(automaton, sources, provider, fixtures))
        return count_transitions(chosen, automaton, team)

    bundled = partial(league_transitions, automaton=automaton)
    data = gather(league, events, provider, fixtures, bundled=bundled, count=count)
    seen = cast(Transitions, data.observed)
    check_allowed(seen, automaton)
    for state, visits in zip(seen.states, seen.counts.sum(axis=(0, 1))[STATES], strict=True):
        if not visits:
            logger.warning(printable(f"No action is in '{state}', so only priors describe it."))
    if automaton.state_for_each:
        if dates.splits:
            raise InputError(
                f"The {spec.name} model is of one team, so fit each of its spells by itself.",
                see=["since", "until"],
            )
        slug = "-".join(seen.teams[0].lower().replace("/", " ").replace("\\", " ").split())
        name, title = f"{data.name}-{printable(slug)}", f"{seen.teams[0]}, {data.title}"
        return replace(data, name=name, title=title)
    if len(seen.teams) < 2:
        raise InputError(f"{data.source} hold possessions of only one team, and pooling needs two.")
    return data
