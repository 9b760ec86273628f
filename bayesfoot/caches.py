"""Somewhere for compiled code and caches where the home is read-only, as in many containers."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path

# The variable that moves each folder, and where it is by default.
_FOLDERS = {
    "XDG_CACHE_HOME": "~/.cache",  # numba's kernels, and finished matches
    "XDG_STATE_HOME": "~/.local/state",  # locks
    "MPLCONFIGDIR": f"{os.environ.get('XDG_CONFIG_HOME') or '~/.config'}/matplotlib",
}


def move_unwritable_caches() -> None:
    """Points each cache that can't be written at the temporary folder, before its library loads."""
    with suppress(OSError):  # with no temporary folder either, each library says what it lacks
        for variable, default in _FOLDERS.items():
            if not _is_writable(os.environ.get(variable) or default):
                os.environ[variable] = str(_private_folder() / variable.lower())
        pytensor = Path(os.path.expanduser("~/.pytensor"))  # noqa: PTH111
        inside = (folder for folder in pytensor.glob("*") if folder.is_dir())
        if not all(_is_writable(str(folder)) for folder in (pytensor, *inside)):
            # As the first of PyTensor's files, this yields to any setting of the user's.
            settings = (folder := _private_folder()) / "pytensorrc"
            descriptor, draft = tempfile.mkstemp(dir=folder)  # another run may be reading it
            with os.fdopen(descriptor, "w") as file:
                file.write(f"[global]\nbase_compiledir = {folder / 'pytensor'}\n")
            Path(draft).replace(settings)
            users = os.environ.get("PYTENSORRC", "~/.pytensorrc")
            os.environ["PYTENSORRC"] = f"{settings}{os.pathsep}{users}"


def _is_writable(folder: str) -> bool:
    path = Path(os.path.expanduser(folder)).absolute()  # noqa: PTH111 (Path's raises with no home)
    nearest = next(place for place in (path, *path.parents) if os.path.lexists(place))
    return os.access(nearest, os.W_OK | os.X_OK) and nearest.is_dir()


def _private_folder() -> Path:
    """The same for every run, so that code is compiled once; unless others could plant code."""
    if hasattr(os, "getuid"):
        folder = Path(tempfile.gettempdir(), f"bayesfoot-{os.getuid()}")
        with suppress(FileExistsError):
            folder.mkdir(mode=0o700)
        state = folder.lstat()
        if stat.S_ISDIR(state.st_mode) and state.st_uid == os.getuid() and not state.st_mode & 0o77:
            return folder
    return Path(tempfile.mkdtemp(prefix="bayesfoot-"))
