"""The pass models: `fit`, `predict`, `score` and their pictures.

The public names are listed in `passes.pyi`, and each is imported when first used.
"""

import ast
from importlib import import_module
from pathlib import Path

# lazy_loader serves only names from within a package, and sets them on it. These come from all
# over `bayesfoot`, where `fit` is the possession model's.
_MODULES = {
    alias.name: f".{statement.module}"
    for statement in ast.parse(Path(__file__).with_suffix(".pyi").read_bytes()).body
    if isinstance(statement, ast.ImportFrom)
    for alias in statement.names
}
__all__ = sorted(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
    return getattr(import_module(_MODULES[name], __package__), name)


def __dir__() -> list[str]:
    return __all__
