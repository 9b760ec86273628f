"""What a result depends on, as a digest: it is reused only if none of that has changed."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache, partial
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from types import MethodType

import cloudpickle
import numpy as np
import pandas as pd

_LIBRARIES = ("kloppy", "numba", "numpy", "pandas", "scipy")


def fingerprint(*values: object) -> str:
    """A digest of data, options and functions. A path stands for its file as that now is."""
    digest = hashlib.sha256()
    for part in _parts(values):
        digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()


@cache
def code_version() -> str:
    """A digest of the package's source, its models' files and the numerical libraries' versions."""
    source = sorted(Path(__file__).parents[1].rglob("*.py"))
    source = [path for path in source if path.parent.name != "models"]  # only a wheel has it here
    models = sorted(Path(str(files("bayesfoot.models"))).glob("*.toml"))
    texts = [path.read_text(encoding="utf-8") for path in (*source, *models)]
    return fingerprint(texts, [version(library) for library in _LIBRARIES])


def _parts(value: object) -> Iterator[bytes]:
    yield type(value).__qualname__.encode()
    match value:
        case pd.DataFrame():
            yield repr([(name, str(kind)) for name, kind in value.dtypes.items()]).encode()
            yield pd.util.hash_pandas_object(value).to_numpy().tobytes()
        case np.ndarray() if value.dtype != object:
            yield from (repr((value.dtype, value.shape)).encode(), value.tobytes())
        case Path():
            # A copy can keep a file's time of modification, but not its time of change.
            state = value.stat()
            yield from _parts((str(value), state.st_size, state.st_mtime_ns, state.st_ctime_ns))
        case partial():
            yield from _parts((value.func, value.args, value.keywords))
        case MethodType():
            yield from _parts((value.__func__, value.__self__))
        case Mapping():
            yield from _parts(list(value.items()))
        case list() | tuple():
            yield str(len(value)).encode()
            for item in value:
                yield from _parts(item)
        case _ if is_dataclass(value) and not isinstance(value, type):
            yield from _parts([getattr(value, field.name) for field in fields(value)])
        case _:
            yield cloudpickle.dumps(value)  # only ever hashed
