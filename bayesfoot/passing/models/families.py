"""The one place where a pass model's family chooses its code."""

from pathlib import Path

from bayesfoot.inference.spec import ModelSpec, load_spec
from bayesfoot.passing.models.meant.model import MeantModel
from bayesfoot.passing.models.protocol import PassModel
from bayesfoot.passing.models.struck.model import StruckModel

DEFAULT_MODEL = "extended"
FAMILIES: dict[str, type[PassModel]] = {
    "extended": StruckModel,
    "paper": StruckModel,
    "meant": MeantModel,
}


def pass_model(model: str | Path | ModelSpec | None = None) -> PassModel:
    """A built-in model by its name, a user's TOML file, or the specification in a fit."""
    spec = load_spec(model or DEFAULT_MODEL, FAMILIES)
    return FAMILIES[spec.family](spec)
