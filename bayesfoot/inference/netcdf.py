"""netCDF files that are safe from a full disk, and that know when they are damaged.

The HDF5 library crashes if a write fails, and can hang on damaged metadata. So it writes only to
memory, or into room that is already claimed, and it reads a file only after that has been checked.
"""

import hashlib
import mmap
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import h5netcdf
import numpy as np
import xarray as xr

from bayesfoot.errors import InputError
from bayesfoot.text import storable

# A file ends with this and the SHA-256 of all that comes before. HDF5 ignores what follows its end.
_SEAL = b"bayesfoot sha256"
_SEAL_BYTES = len(_SEAL) + hashlib.sha256().digest_size
_HDF5 = b"\x89HDF\r\n\x1a\n"
_COMPRESSION = {"zlib": True, "complevel": 1, "shuffle": True, "contiguous": False}
_SMALLEST_COMPRESSED = 4_096  # values; with fewer, an index of chunks costs more than is saved
_METADATA_ROOM = 2**20  # bytes


def netcdf_bytes(tree: xr.DataTree) -> bytes:
    """The tree as a compressed file with a checksum. Variables keep their own encodings."""
    tree = tree.map_over_datasets(_prepared)
    content = tree.to_netcdf(engine="h5netcdf")
    return b"".join((content, _SEAL, hashlib.sha256(content).digest()))


@contextmanager
def appending(path: Path, most_bytes: int) -> Iterator[h5netcdf.File]:
    """Opens a file that grows too large for memory, with room for so much more."""
    with path.open("ab") as file:  # HDF5 writes over these zeros, and cuts off what is left
        file.write(bytes(most_bytes + _METADATA_ROOM))
    with h5netcdf.File(path, "a") as opened:
        yield opened


def check_intact(path: Path) -> bool:
    """Refuses a damaged file, and says whether it has a checksum to vouch for its contents."""
    with path.open("rb") as file:
        if file.read(len(_HDF5)) != _HDF5:
            raise InputError(f"{path} is not a saved fit: it is damaged, or not netCDF.")
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            seal = content[-_SEAL_BYTES:]
            if is_sealed := seal.startswith(_SEAL):
                is_intact = seal.endswith(hashlib.sha256(content[:-_SEAL_BYTES]).digest())
            else:  # anything after HDF5's end was a seal
                is_intact = len(content) <= _stated_size(content) and _heaps_end(content)
    if not is_intact:
        raise damaged(path)
    return is_sealed


def damaged(path: Path) -> InputError:
    return InputError(
        f"{path} is damaged: it is not as it was saved. Copy it again, or make it again."
    )


def _prepared(group: xr.Dataset) -> xr.Dataset:
    def clean(attributes: dict) -> dict:
        return {k: storable(v) if isinstance(v, str) else v for k, v in attributes.items()}

    variables = {}
    for name, given in group.variables.items():
        variable = given.to_base_variable().copy(deep=False)
        variable.attrs = clean(given.attrs)
        if given.dtype.kind in "OUT":
            texts = [storable(x) if isinstance(x, str) else x for x in given.to_numpy().flat]
            variable.data = np.array(texts, given.to_numpy().dtype).reshape(given.shape)
        elif given.size >= _SMALLEST_COMPRESSED and not given.encoding.get("zlib"):
            variable.encoding = given.encoding | _COMPRESSION
        variables[name] = variable
    coordinates = {name: variables.pop(name) for name in group.coords}
    return xr.Dataset(variables, coordinates, clean(group.attrs))


def _number(content: mmap.mmap, at: int, size: int = 8) -> int:
    return int.from_bytes(content[at : at + size], "little")


def _stated_size(content: mmap.mmap) -> int:
    """The end-of-file address in HDF5's superblock, whose place depends on its version."""
    return _number(content, {0: 40, 1: 44}.get(_number(content, 8, 1), 28))


def _heaps_end(content: mmap.mmap) -> bool:
    """Whether HDF5 can walk its heaps of strings. On a zeroed one it would loop for ever."""
    for heap in re.finditer(b"GCOL\x01\0\0\0", content):
        at, end = heap.start() + 16, heap.start() + _number(content, heap.end())
        while at + 16 <= min(end, len(content)):
            size, is_free_space = _number(content, at + 8), not _number(content, at, 2)
            if is_free_space and not size:
                return False
            at += size if is_free_space else 16 + -(-size // 8) * 8
    return True
