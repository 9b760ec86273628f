"""A `--model` is a law of possession lengths or an automaton, and each needs its own evidence."""

from pathlib import Path

from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.reading import EventSources
from bayesfoot.errors import InputError
from bayesfoot.inference.spec import load_spec
from bayesfoot.possession.automata.automaton import AUTOMATA
from bayesfoot.possession.automata.data import AutomatonData, gather_transitions
from bayesfoot.possession.data import PossessionData, gather_data
from bayesfoot.possession.lengths.effects import FAMILIES


def evidence_for(
    model: str | Path | None,
    league: str | None,
    events: EventSources | None,
    provider: str | None,
    team: str | None,
    fixtures: Fixtures | None = None,
) -> PossessionData | AutomatonData:
    spec = load_spec(model, (*FAMILIES, *AUTOMATA)) if model else None
    if team is not None and (spec is None or spec.family != "players"):
        raise InputError("--team is for --model players. The other models fit all teams at once.")
    if spec and spec.family in AUTOMATA:
        return gather_transitions(spec, league, events, provider, team, fixtures)
    return gather_data(league, events, provider, fixtures)
