"""Writing a file so that an interruption leaves the earlier one whole."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bayesfoot.errors import InputError


def check_writable(path: Path) -> None:
    """Makes the file's folder, and refuses now what would only fail after a long computation."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{path}: its folder can't be made ({error.strerror}).") from error
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file.")
    if not os.access(path.parent, os.W_OK):
        raise InputError(f"{path}: its folder can't be written to.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a scratch path with the same ending, which becomes `path` if the block finishes."""
    check_writable(path)
    scratch = path.with_name(f".{path.stem}.{os.getpid()}{path.suffix}")
    try:
        yield scratch
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def check_distinct(inputs: Iterable[Path], outputs: Iterable[Path]) -> None:
    """Refuses an output that would replace an input, or another output."""
    taken = dict.fromkeys((path.resolve() for path in inputs), "is also an input, which")
    for path in outputs:
        if cause := taken.get(path.resolve()):
            raise InputError(f"{path} {cause} would be lost. Write to another path.")
        taken[path.resolve()] = "is named for two results, of which one"


def note_input(path: Path) -> None:
    """Records that the file was read, so that no result replaces it."""
