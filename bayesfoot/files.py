"""The one way to write a result: whole or not at all, and never over the user's data.

A result doesn't replace a file that the running command reads. Nor does it replace events or
tracking, wherever they lie, or a kick table unless the command is extracting one.
"""

import errno
import hashlib
import logging
import os
import secrets
import shutil
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from bayesfoot.data.notices import ON_INPUT
from bayesfoot.errors import InputError

log = logging.getLogger(__name__)

_NO_LOCK = (OSError, NotImplementedError)  # some network disks have no locks
_HDF5 = b"\x89HDF"  # how a saved fit begins

_claimed: ContextVar[frozenset[str]] = ContextVar("claimed", default=frozenset())


class _Command(NamedTuple):
    inputs: set[Path]
    results: dict[str, Path]  # by their true names
    is_extracting: bool = False

    def note(self, path: Path) -> None:
        self.inputs.add(path)
        if result := self.results.get(_true_name(path)):  # before any more work is done
            raise _loss(result, "is also an input, which")


_running: ContextVar[_Command | None] = ContextVar("running", default=None)


def _command() -> _Command:
    return _running.get() or _Command(set(), {})


@contextmanager
def command(*, extracting: bool = False) -> Iterator[None]:
    """The block's results spare the files that it reads. A block within another is part of it."""
    running = _command()._replace(is_extracting=extracting)
    with ExitStack() as restore:
        restore.callback(_running.reset, _running.set(running))
        restore.callback(ON_INPUT.reset, ON_INPUT.set(running.note))
        yield


def plan_results(*paths: Path) -> None:
    """Check a command's results before its work, and that no two of them share a path."""
    planned = _command().results
    for path in paths:
        check_writable(path)
        if _true_name(path) in planned:
            raise _loss(path, "is named for two results, of which one")
        planned[_true_name(path)] = path


def check_writable(path: Path, *, may_be_input: bool = False) -> None:
    """Refuse now what `replacing` would refuse after a long computation."""
    if (file := Path(os.path.realpath(path))).is_file():
        from bayesfoot.data.finding.recognition import data_in  # slow to import, for `--help`

        inputs = () if may_be_input else _command().inputs
        if any(read.exists() and file.samefile(read) for read in inputs):
            raise _loss(path, "is also an input, which")
        if held := data_in(file, but_kicks=_command().is_extracting):
            raise _loss(path, f"holds {held}, which")
    nearest = next(folder for folder in path.absolute().parents if os.path.lexists(folder))
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{path}: its folder can't be made or written to ({nearest}).")


@contextmanager
def replacing(path: Path, *, may_be_input: bool = False) -> Iterator[Path]:
    """Yield a scratch path with the same ending, which becomes the result if the block finishes.

    `may_be_input` is for a caller that has its own rule for the file that is there. The scratch
    file has a lock, which ends with its process. By that, the next write in the folder knows what
    a killed run left behind.
    """
    check_writable(path, may_be_input=may_be_input)
    scratch = path.with_name(f".bayesfoot-{secrets.token_hex(6)}{path.suffix}")
    with ExitStack() as held:
        if (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
        ):
            # So that the scratch file is removed, where SIGTERM would end the process on the spot.
            held.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
            signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            held.enter_context(temporary(scratch, siblings=f".bayesfoot-{'[0-9a-f]' * 12}*"))
            yield scratch
            check_writable(path, may_be_input=may_be_input)  # the block may have read more
            if _begins(path) == _HDF5 != _begins(scratch):
                raise _loss(path, "holds a fit or maps, which")
            scratch.replace(path)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            cause = f"there is no room to write it ({os.strerror(error.errno)})"
            raise InputError(f"{path}: {cause}. Any earlier file is as it was.") from error


@contextmanager
def temporary(path: Path, siblings: str) -> Iterator[None]:
    """Remove this file or folder after the block, and first any `siblings` of killed runs."""
    for lock in path.parent.glob(f"{siblings}.lock"):
        with suppress(*_NO_LOCK), _locked(lock):  # or else its writer may be alive
            remove(lock.with_suffix(""), lock)
    with ExitStack() as held:
        held.callback(remove, path, lock := Path(f"{path}.lock"))
        with suppress(*_NO_LOCK):
            held.enter_context(_locked(lock))
        yield


@contextmanager
def claiming(paths: Iterable[Path], data: str) -> Iterator[None]:
    """Keep other runs from these results until the block ends, or the process does.

    A run with the same `data` and results waits its turn. Any other is refused.
    """
    wanted = {name: path for path in paths if (name := _true_name(path)) not in _claimed.get()}
    names = sorted(wanted)  # in one order, so that of two runs one always wins
    with ExitStack() as held:
        try:
            if names:
                try:
                    held.enter_context(_locked(turn := _lock_file(data, *names)))
                except TimeoutError:
                    log.info(f"Waiting for another run that is writing {wanted[names[0]]}")
                    held.enter_context(_locked(turn, timeout=-1))
            for name in names:
                held.enter_context(_locked(_lock_file(name)))
        except TimeoutError:
            raise _loss(wanted[name], "is being written by another run, and one result") from None
        except _NO_LOCK as error:  # a read-only home mustn't stop a fit
            log.warning(f"Another run can't be kept from the same results ({error}).")
        held.callback(_claimed.reset, _claimed.set(_claimed.get() | set(names)))
        yield


def _loss(path: Path, cause: str) -> InputError:
    return InputError(f"{path} {cause} would be lost. Write to another path.")


def _locked(lock: Path, timeout: float = 0) -> Any:
    from filelock import FileLock  # slow to import, for `--help`

    return FileLock(lock, timeout=timeout)


def _lock_file(*words: str) -> Path:
    name = hashlib.sha256(os.fsencode("\0".join(words))).hexdigest()
    return platformdirs.user_state_path("bayesfoot") / "locks" / name


def remove(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()


def _begins(path: Path) -> bytes:
    with suppress(OSError), path.open("rb") as file:
        return file.read(len(_HDF5))
    return b""


def _true_name(path: Path) -> str:
    name = os.path.realpath(path)
    # There, disks ignore case by default, and a file that is yet to be written has no inode.
    return name.lower() if sys.platform in ("darwin", "win32") else name
