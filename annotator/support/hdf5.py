"""HDF5 files that carry a format version, and in which every byte read is checksummed."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, cast

import h5py
import numpy as np
from isal import isal_zlib

from annotator.errors import InputError
from annotator.support.arrays import Array
from annotator.support.files import published

# Of a single file; the folders of stores and models have versions of their own. Only a transcript
# index is written in format 2, since the checksums of the other files identify their models.
FORMAT = 2
CHUNK_BYTES = 1 << 16
_LARGE = 1 << 20  # bytes, from which a dataset is quicker to read past HDF5's filters
# Level 0 only adds zlib's checksum. HDF5's own checksum would pass a chunk overwritten by zeros.
_CHECKSUMMED = {"compression": "gzip", "compression_opts": 0}
_DAMAGE = OSError, KeyError, RuntimeError, cast(Any, isal_zlib.error)


def write(path: Path, arrays: Mapping[str, Array], version: int = 1) -> None:
    # From HDF5 1.10's layout on, the file's own structures have checksums too.
    with published(path) as draft, h5py.File(draft, "w", libver="v110", locking=False) as file:
        file.attrs["format"] = version
        for name, array in arrays.items():
            if array.size:
                rows = min(len(array), max(1, CHUNK_BYTES // array[:1].nbytes))
                chunks = (rows, *array.shape[1:])
                file.create_dataset(name, data=array, chunks=chunks, **_CHECKSUMMED)
            else:
                file[name] = array


def check_format(path: Path, version: object, latest: int = FORMAT) -> None:
    if version not in range(1, latest + 1):
        raise InputError(
            f"{path} has format {version}, and this release reads formats up to {latest}: "
            "upgrade vcf-annotate"
        )


class File:
    """An open file, whose damage is reported as an `InputError`."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._reading():
            self._file = h5py.File(path, "r", locking=False, rdcc_nbytes=0)
            check_format(path, self._file.attrs["format"])

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except _DAMAGE as error:
            raise InputError(f"{self.path} is missing or damaged: {error}") from None

    def __contains__(self, name: str) -> bool:
        with self._reading():
            return name in self._file

    def __getitem__(self, name: str) -> Array:
        with self._reading():
            dataset = self._file[name]
            return self.lazy(name).whole() if dataset.nbytes > _LARGE else dataset[...]

    def lazy(self, name: str) -> LazyRows:
        with self._reading():
            dataset = self._file[name]
            source, dtype, shape = dataset.id, dataset.dtype, dataset.chunks

        def chunk(number: int) -> Array:
            """Reads past HDF5's filters, since ISA-L checks a chunk in a third of zlib's time."""
            with self._reading():
                _, raw = source.read_direct_chunk((number * shape[0], *[0] * len(shape[1:])))
                data = isal_zlib.decompress(raw, bufsize=CHUNK_BYTES)
            return np.frombuffer(data, dtype).reshape(shape)

        return LazyRows(chunk, np.empty(dataset.shape, dtype), shape[0])


class LazyRows:
    """A dataset whose chunks are read, and so checked, only when a row of theirs is asked for."""

    def __init__(self, read: Callable[[int], Array], rows: Array, chunk_size: int) -> None:
        """`rows` is an empty array of the dataset's shape, which takes memory as it is filled."""
        self._read, self._rows, self._size = read, rows, chunk_size
        self._is_read = np.zeros(-(-len(rows) // chunk_size), bool)

    def _fill(self, chunks: Iterable[int]) -> None:
        # Two threads may both read a chunk, and then write the same bytes.
        for number in chunks:
            if not self._is_read[number]:
                rows = self._rows[number * self._size : (number + 1) * self._size]
                rows[:] = self._read(number)[: len(rows)]
                self._is_read[number] = True

    def __getitem__(self, rows: Array) -> Array:
        """Gathers rows in any order."""
        chunks = rows // self._size
        self._fill(set(chunks[~self._is_read.take(chunks)].tolist()))
        return self._rows.take(rows, 0)

    def span(self, start: int, stop: int) -> Array:
        """Gives consecutive rows, which must not be changed."""
        self._fill(range(start // self._size, -(-stop // self._size)))
        return self._rows[start:stop]

    def whole(self) -> Array:
        return self.span(0, len(self._rows))
