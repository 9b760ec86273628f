"""The three families of possession models, and the one place that chooses between them."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from types import ModuleType

import xarray as xr

from bayesfoot.data.counts import Counts
from bayesfoot.data.events.fixtures import Fixtures
from bayesfoot.data.events.reading import EventSources
from bayesfoot.errors import InputError
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.possession.automata.automaton import AUTOMATA
from bayesfoot.possession.automata.data import gather_transitions
from bayesfoot.possession.automata.replicates import replicate_automaton
from bayesfoot.possession.data import PossessionData, gather_data
from bayesfoot.possession.dates import Dates
from bayesfoot.possession.lengths.effects import FAMILIES
from bayesfoot.possession.lengths.replicates import replicate_lengths
from bayesfoot.possession.published.replicates import TableReplicates
from bayesfoot.possession.published.table import is_of_table
from bayesfoot.possession.replicates import Replicates

type Predictive = Replicates | TableReplicates


@dataclass(frozen=True)
class Family:
    """`kind` is its fits', and a fit of its `default` model is named after the data alone."""

    kind: str
    package: str
    default: str | None
    replicate: Callable[[xr.DataTree], Predictive]

    @property
    def model(self) -> ModuleType:
        """It has `build_model` and `sample_model`, and is imported late because PyMC is slow to."""
        return import_module(f"bayesfoot.possession.{self.package}.model")


LENGTHS = Family("possession", "lengths", "mixture", replicate_lengths)
PUBLISHED = Family("possession", "published", "adjusted", TableReplicates)
AUTOMATON = Family("automaton", "automata", None, replicate_automaton)


def choose(
    model: str | Path | None,
    league: str | None,
    events: EventSources | None,
    provider: str | None,
    team: str | None,
    fixtures: Fixtures | None,
    dates: Dates,
) -> tuple[Family, PossessionData, ModelSpec]:
    spec = load_spec(model, (*FAMILIES, *AUTOMATA)) if model else None
    if team is not None and (spec is None or spec.family != "players"):
        raise InputError(
            "A team is named only for the model players. The others fit all at once.",
            see=["team", "model"],
        )
    if spec and spec.family in AUTOMATA:
        data = gather_transitions(spec, league, events, provider, team, fixtures, dates)
        return AUTOMATON, dates.chosen(data), spec
    data = dates.chosen(gather_data(league, events, provider, fixtures))
    family = LENGTHS if isinstance(data.observed, Counts) else PUBLISHED
    spec = spec or load_spec(str(family.default), FAMILIES)
    if family is PUBLISHED and spec.family != family.default:
        raise InputError(
            f"{data.name} is a published table of the adjusted model's estimates. "
            f"The {spec.name} model needs events.",
            see=["events"],
        )
    return family, data, spec


def replicates_of(fit: xr.DataTree) -> Predictive:
    """The fit's data, simulated again for its checks and curves; the same each time."""
    if fit.attrs["kind"] == AUTOMATON.kind:
        return AUTOMATON.replicate(fit)
    return (PUBLISHED if is_of_table(fit) else LENGTHS).replicate(fit)
