"""Where finished matches wait, so that an interrupted run can resume."""

import getpass
import os
import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import platformdirs

from bayesfoot.errors import InputError

VARIABLE = "BAYESFOOT_SCRATCH"
KEPT_DAYS = 14


@dataclass(frozen=True)
class Scratch:
    """`kept` outlives a run that doesn't finish. `own` is this run's, and always goes with it.

    A file is linked into both, so that a twin of this run can't delete it from under us.
    """

    kept: Path
    own: Path
    _names: set[str] = field(default_factory=set)

    def recover(self, *names: str) -> bool:
        """Brings an earlier run's files into `own`, and says whether all were there."""
        self._names.update(names)
        try:
            for name in names:
                _link(self.kept / name, self.own / name)
        except FileNotFoundError:
            for name in names:
                (self.own / name).unlink(missing_ok=True)
            return False
        return True

    def keep(self, *names: str) -> None:
        for name in names:
            staged = self.own / f"{name}.staged"
            _link(self.own / name, staged)
            with staged.open("r+b") as written:
                os.fsync(written.fileno())  # or a power cut could leave its name on half of it
            staged.replace(self.kept / name)

    def forget(self) -> None:
        for name in self._names:
            (self.kept / name).unlink(missing_ok=True)


@contextmanager
def open_scratch(parent: Path | None = None) -> Iterator[Scratch]:
    parent = Path(parent or os.environ.get(VARIABLE) or platformdirs.user_cache_dir("bayesfoot"))
    kept = parent.expanduser().absolute() / f"bayesfoot-scratch-{_user()}"
    try:
        kept.mkdir(mode=0o700, parents=True, exist_ok=True)
        _require_private(kept)
        _remove_abandoned(kept)
        own = Path(tempfile.mkdtemp(prefix="run-", dir=kept))
    except OSError as error:
        raise InputError(
            f"{kept}: finished matches can't be kept there ({error.strerror}). "
            "Name another folder with --scratch."
        ) from error
    try:
        yield Scratch(kept, own)
    finally:
        shutil.rmtree(own, ignore_errors=True)


def _user() -> str:
    return str(os.getuid()) if hasattr(os, "getuid") else getpass.getuser()


def _require_private(folder: Path) -> None:
    state = folder.lstat()
    if hasattr(os, "getuid") and (state.st_uid != os.getuid() or state.st_mode & 0o077):
        raise InputError(
            f"{folder}: other users can open this folder, and it would hold your data. "
            "Remove it, or name another with --scratch."
        )


def _remove_abandoned(folder: Path) -> None:
    oldest = time.time() - KEPT_DAYS * 86_400
    for path in folder.iterdir():
        with suppress(FileNotFoundError):  # another run is tidying too
            if path.lstat().st_mtime < oldest:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _link(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:  # not every file system has links
        shutil.copyfile(source, target)
