"""The one place where a pass model's family chooses its code."""

from pathlib import Path

from bayesfoot.data.kicks.reading import Kicks
from bayesfoot.errors import InputError
from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.passing.models.events import FAMILY as EVENTS
from bayesfoot.passing.models.meant.model import MeantModel
from bayesfoot.passing.models.protocol import PassModel
from bayesfoot.passing.models.struck.model import StruckModel

DEFAULT_MODEL = "extended"
FAMILIES: dict[str, type[PassModel]] = {
    "extended": StruckModel,
    "paper": StruckModel,
    "meant": MeantModel,
}


def pass_spec(model: str | Path | ModelSpec | None = None) -> ModelSpec:
    return load_spec(model or DEFAULT_MODEL, [*FAMILIES, EVENTS])


def pass_model(model: str | Path | ModelSpec | None = None) -> PassModel:
    """A built-in model by its name, a user's TOML file, or the specification in a fit."""
    if (spec := pass_spec(model)).family == EVENTS:
        raise InputError(f"`{spec.name}` is a model of events, and this needs one of kick tables.")
    return FAMILIES[spec.family](spec)


def model_for(kicks: Kicks, model: str | Path | None = None, meant: bool = False) -> PassModel:
    """The model that was named, or else the built-in one that suits these passes."""
    chosen = pass_model(model or ("meant" if meant or not kicks.are_struck else None))
    if meant and not isinstance(chosen, MeantModel):
        raise InputError(f"`{chosen.spec.name}` judges a pass as struck, and not as meant.")
    return chosen
