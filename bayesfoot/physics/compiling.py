"""How the kernels are compiled and cached."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.serialize import dumps

# Numba renews a cached function when its own file changes, but not when one that it calls does.
# Every cache key here, and PyTensor's for the Op, therefore holds a digest of the whole package.
_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
SOURCE_DIGEST = zlib.crc32(b"".join(path.read_bytes() for path in _SOURCES))


class _Checksummed(CompileResultCacheImpl):
    """Damaged machine code would crash the process, so it is stored under zlib's checksum."""

    def reduce(self, compiled: Any) -> bytes:
        return zlib.compress(dumps(super().reduce(compiled)), 1)

    def rebuild(self, target_context: Any, payload: bytes) -> Any:
        return super().rebuild(target_context, pickle.loads(zlib.decompress(payload)))


class SafeCache(FunctionCache):
    """Numba's cache, except that what can't be read or written is simply compiled again."""

    _impl_class = _Checksummed

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # unpickling a damaged file can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(Exception):  # it reads the index too, which may be beyond repair
            super().save_overload(sig, data)


def kernel[F: Callable[..., Any]](function: F) -> F:
    """Compiles a function that releases the GIL, so that plain threads can share the cores."""
    function.__qualname__ += f"_{SOURCE_DIGEST:x}"
    # Left unsaid, fastmath is the first caller's, and rounding would depend on who that was.
    compiled = njit(function, nogil=True, error_model="numpy", fastmath=False)
    with suppress(RuntimeError):  # with nowhere to write, as in a container, it compiles each time
        compiled._cache = SafeCache(function)
    return compiled


def inlined[F: Callable[..., Any]](function: F) -> F:
    """Compiles a helper into each kernel that calls it."""
    return njit(function, forceinline=True, error_model="numpy")
