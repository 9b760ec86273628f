"""Where finished matches wait, so that an interrupted run can resume."""

import getpass
import hashlib
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field, fields, is_dataclass
from functools import partial
from pathlib import Path
from types import MethodType

import cloudpickle
import numpy as np
import pandas as pd
import platformdirs

from bayesfoot.errors import InputError
from bayesfoot.files import remove, temporary

KEPT_DAYS = 14

type Messages = Sequence[tuple[int, str]]  # what was logged, with its level


@dataclass(frozen=True)
class Scratch:
    """`kept` outlives a run that doesn't finish. `own` is this run's, and always goes with it.

    A result is linked into both, so that a twin of this run can't delete it from under us.
    """

    kept: Path
    own: Path
    _names: set[str] = field(default_factory=set)

    def recover(self, name: str) -> Messages | None:
        """Brings an earlier run's result into `own`, with its messages, if both are intact."""
        self._names.update((name, f"{name}.log"))
        with suppress(OSError, ValueError, TypeError):
            messages, checksum = json.loads((self.kept / f"{name}.log").read_bytes())
            _link(self.kept / name, self.own / name)
            if checksum == self._checksum(name, messages):
                return messages
        (self.own / name).unlink(missing_ok=True)
        return None

    def keep(self, name: str, messages: Messages) -> None:
        _link(self.own / name, staged := self.own / "staged")
        staged.replace(self.kept / name)
        record = [messages, self._checksum(name, messages)]
        (self.kept / f"{name}.log").write_text(json.dumps(record))

    def forget(self) -> None:
        for name in self._names:
            (self.kept / name).unlink(missing_ok=True)

    def _checksum(self, name: str, messages: Messages) -> str:
        digest = hashlib.sha256(json.dumps(messages).encode())
        with (self.own / name).open("rb") as file:
            return hashlib.file_digest(file, lambda: digest).hexdigest()


@contextmanager
def open_scratch(parent: str | Path | None = None) -> Iterator[Scratch]:
    cache = platformdirs.user_cache_path("bayesfoot")  # `caches` has moved it, if it is read-only
    parent = Path(parent or os.environ.get("BAYESFOOT_SCRATCH") or cache)
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    kept = parent.expanduser().absolute() / f"bayesfoot-scratch-{user}"
    own = kept / f"{secrets.token_hex(6)}.run"
    with ExitStack() as held:
        try:
            kept.mkdir(mode=0o700, parents=True, exist_ok=True)
            state = kept.lstat()
            if hasattr(os, "getuid") and (state.st_uid != user or state.st_mode & 0o077):
                raise InputError(
                    f"{kept}: other users can open this folder, and it would hold your data. "
                    "Remove it, or name another scratch folder.",
                    see=["scratch"],
                )
            with suppress(FileNotFoundError):  # another run is tidying too
                oldest = time.time() - KEPT_DAYS * 86_400
                remove(*(path for path in kept.iterdir() if path.lstat().st_mtime < oldest))
            held.enter_context(temporary(own, siblings="*.run"))
            own.mkdir()
        except OSError as error:
            raise InputError(
                f"{kept}: finished matches can't be kept there ({error.strerror}). "
                "Name another scratch folder.",
                see=["scratch"],
            ) from error
        yield Scratch(kept, own)


def fingerprint(*values: object) -> str:
    """A digest of data, options and functions. A path stands for its file as that now is."""
    digest = hashlib.sha256()
    for part in _parts(values):
        digest.update(hashlib.sha256(part).digest())
    return digest.hexdigest()


def _parts(value: object) -> Iterator[bytes]:
    yield type(value).__qualname__.encode()
    match value:
        case pd.DataFrame():
            yield repr([(name, str(kind)) for name, kind in value.dtypes.items()]).encode()
            yield pd.util.hash_pandas_object(value).to_numpy().tobytes()
        case np.ndarray() if value.dtype != object:
            yield from (repr((value.dtype, value.shape)).encode(), value.tobytes())
        case Path() if value.exists():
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


def _link(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # not every file system has links
        shutil.copyfile(source, target)
