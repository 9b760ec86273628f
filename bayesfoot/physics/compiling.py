"""How the kernels are compiled and cached."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from numba import njit

# Numba renews a cached function when its own file changes, but not when one that it calls does.
# Every cache key here, and PyTensor's for the Op, therefore holds a digest of the whole package.
SOURCE_DIGEST = crc32(b"".join(p.read_bytes() for p in sorted(Path(__file__).parent.glob("*.py"))))


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compiles a function that releases the GIL, so that plain threads can share the cores."""
    function.__qualname__ += f"_{SOURCE_DIGEST:x}"
    compiled = njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # with nowhere to write, as in a container, it compiles each time
        compiled.enable_caching()
    return compiled


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Compiles a helper into each kernel that calls it."""
    return njit(function, forceinline=True, error_model="numpy")
