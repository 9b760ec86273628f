"""The one way to write a result: whole or not at all, and never over an input.

Readers say which files they read, and `replacing` refuses those. A command remembers them while it
runs, and a Python program for as long as it lives.
"""

import errno
import hashlib
import logging
import os
import secrets
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from bayesfoot.errors import InputError

log = logging.getLogger(__name__)

_READ = "{} is also an input, which would be lost. Write to another path."
_BESIDE = (
    "{} lies among the inputs and isn't a result as bayesfoot left it, so it would be lost. "
    "Write to another path, or delete it first."
)


class _Files:
    """A set of files, in which each is found by any of its names and links."""

    def __init__(self) -> None:
        self._by_name: dict[str, Path] = {}
        self._by_inode: dict[tuple[int, int], str] = {}

    def add(self, path: Path) -> None:
        self._by_name[name := _true_name(path)] = path
        if inode := _inode(name):
            self._by_inode[inode] = name

    def discard(self, path: Path) -> None:
        self._by_name.pop(_true_name(path), None)

    def find(self, path: Path) -> Path | None:
        """The name under which the same file was added."""
        name = _true_name(path)
        if name not in self._by_name and (inode := _inode(name)) in self._by_inode:
            linked = self._by_inode[inode]
            name = linked if _inode(linked) == inode else name  # a deleted file's is used again
        return self._by_name.get(name)


@dataclass
class _Run:
    read: _Files = field(default_factory=_Files)
    beside: _Files = field(default_factory=_Files)
    planned: _Files = field(default_factory=_Files)
    refusal: str | None = None


_PROGRAM = _Run()
_run: ContextVar[_Run] = ContextVar("run", default=_PROGRAM)
_claimed: ContextVar[frozenset[str]] = ContextVar("claimed", default=frozenset())


@contextmanager
def command() -> Iterator[None]:
    """The block has its own inputs and results, whatever was read before it."""
    token = _run.set(_Run())
    try:
        yield
    finally:
        _run.reset(token)


def note_input(path: Path) -> None:
    """Records that the file is read, so that no result replaces it."""
    _note(_run.get().read, path)


def note_beside(path: Path) -> None:
    """Records a file in a folder of inputs. Read or not, it is the user's, unless we wrote it."""
    _note(_run.get().beside, path)


def plan_results(*paths: Path) -> None:
    """Checks results before the work. A command then stops as soon as it meets one as an input."""
    run = _run.get()
    planned = _Files() if run is _PROGRAM else run.planned
    for path in paths:
        check_writable(path)
        if planned.find(path):
            raise InputError(
                f"{path} is named for two results, of which one would be lost. "
                "Write to another path."
            )
        planned.add(path)


def check_writable(path: Path, *, may_be_input: bool = False) -> None:
    """Refuses now what `replacing` would refuse after a long computation."""
    if refusal := _run.get().refusal or (None if may_be_input else _loss(path)):
        raise InputError(refusal)
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    nearest = next(folder for folder in path.absolute().parents if os.path.lexists(folder))
    if not nearest.is_dir():
        raise InputError(f"{path}: its folder can't be made ({nearest} is no folder).")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{path}: its folder can't be written to.")


@contextmanager
def replacing(path: Path, *, may_be_input: bool = False) -> Iterator[Path]:
    """Yields a scratch path with the same ending, which becomes the result if the block finishes.

    `may_be_input` is for a caller that has its own rule for the file that is there.
    """
    check_writable(path, may_be_input=may_be_input)
    with _atomically(path) as scratch:
        yield scratch
        check_writable(path, may_be_input=may_be_input)  # the block may have read more
        if not path.exists():
            _run.get().read.discard(path)  # the user has deleted what was read
        with suppress(OSError):  # without a receipt, the result is only guarded as if the user's
            (receipt := _receipt(scratch)).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            receipt.touch()


@contextmanager
def _atomically(path: Path) -> Iterator[Path]:
    """Yields a scratch path, which takes the place of `path` if the block finishes.

    The scratch file has a lock, which ends with its process. By that, the next write in the folder
    knows what a killed run left behind.
    """
    from filelock import FileLock  # slow to import, for `--help`

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: its folder can't be made ({error.strerror}).") from error
    for lock in path.parent.glob(f".bayesfoot-{'[0-9a-f]' * 12}*.lock"):
        with suppress(OSError), FileLock(lock, timeout=0):  # its writer is alive, or another user
            lock.with_suffix("").unlink(missing_ok=True)
            lock.unlink()
    scratch = path.with_name(f".bayesfoot-{secrets.token_hex(6)}{path.suffix}")
    lock = Path(f"{scratch}.lock")
    with _unwinding_on_sigterm():
        try:
            with FileLock(lock):
                yield scratch
                scratch.replace(path)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
                raise
            raise InputError(
                f"{path}: there is no room to write it ({os.strerror(error.errno)}). "
                "Any earlier file is as it was."
            ) from error
        finally:
            scratch.unlink(missing_ok=True)
            lock.unlink(missing_ok=True)


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """Where SIGTERM would end the process on the spot, `finally` blocks run first."""
    is_main = threading.current_thread() is threading.main_thread()
    with ExitStack() as restore:
        if is_main and signal.getsignal(signal.SIGTERM) is signal.SIG_DFL:
            restore.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
            signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        yield


@contextmanager
def claiming(paths: Iterable[Path], data: str) -> Iterator[None]:
    """Keeps other runs from these results until the block ends, or the process does.

    A run with the same `data` and results waits its turn. Any other is refused.
    """
    from filelock import FileLock, Timeout  # slow to import, for `--help`

    wanted = {name: path for path in paths if (name := _true_name(path)) not in _claimed.get()}
    names = sorted(wanted)  # in one order, so that of two runs one always wins
    with ExitStack() as held:
        try:
            if names:
                turn = FileLock(_lock_file(data, *names))
                try:
                    held.enter_context(turn.acquire(timeout=0))
                except Timeout:
                    log.info(f"Waiting for another run that is writing {wanted[names[0]]}")
                    held.enter_context(turn.acquire())
            for name in names:
                held.enter_context(FileLock(_lock_file(name)).acquire(timeout=0))
        except Timeout as error:
            raise InputError(
                f"{wanted[name]} is being written by another run, and one's result would be lost. "
                "Write to another path."
            ) from error
        except OSError as error:  # a read-only home mustn't stop a fit
            log.warning(f"Another run can't be kept from the same results ({error}).")
        held.callback(_claimed.reset, _claimed.set(_claimed.get() | set(names)))
        yield


def _note(files: _Files, path: Path) -> None:
    run = _run.get()
    files.add(path)
    if (result := run.planned.find(path)) and (refusal := _loss(result)):
        run.refusal = refusal  # so that nothing is written even if a reader carries on
        raise InputError(refusal)


def _loss(path: Path) -> str | None:
    """Why the file that is at `path` must stay."""
    run, file = _run.get(), Path(os.path.realpath(path))
    if not file.is_file():
        return None
    if run.read.find(file):
        return _READ.format(path)
    if run.beside.find(file) and file.stat().st_size and not is_result(file):
        return _BESIDE.format(path)
    return None


def is_result(path: Path) -> bool:
    try:
        return _receipt(path).exists()
    except OSError:
        return False


def _receipt(result: Path) -> Path:
    """An empty file named by a result's digest, which knows it when moved but not when edited."""
    with result.open("rb") as file:
        return _state() / "results" / hashlib.file_digest(file, "sha256").hexdigest()


def _lock_file(*words: str) -> Path:
    return _state() / "locks" / hashlib.sha256(os.fsencode("\0".join(words))).hexdigest()


def _state() -> Path:
    return platformdirs.user_state_path("bayesfoot")


def _true_name(path: Path) -> str:
    name = os.path.realpath(path)
    # There, disks ignore case by default, and a file that is yet to be written has no inode.
    return name.lower() if sys.platform in ("darwin", "win32") else name


def _inode(name: str) -> tuple[int, int] | None:
    try:
        state = Path(name).stat()
    except OSError:
        return None
    return (state.st_dev, state.st_ino) if state.st_ino else None  # some network disks have none
