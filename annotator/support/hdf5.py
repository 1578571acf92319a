"""HDF5 files that carry a format version, and in which every byte read is checksummed."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import h5py
import numpy as np
from isal import isal_zlib

from annotator.errors import InputError
from annotator.support.arrays import Array, divided, run_starts
from annotator.support.files import published

# Of a single file; the folders of stores and models have versions of their own. Only a transcript
# index is written in format 2, since the checksums of the other files identify their models.
FORMAT = 2
CHUNK_BYTES = 1 << 16
CHUNKS_KEPT = 1024  # of a dataset: a whole proteome, so that an unsorted file reads none twice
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
            return self._file[name][...]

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

        return LazyRows(chunk, shape, dtype)


class LazyRows:
    """A dataset whose chunks are read, and so checked, only when a row of theirs is asked for."""

    def __init__(
        self, read: Callable[[int], Array], shape: tuple[int, ...], dtype: np.dtype
    ) -> None:
        self._chunk, self._dtype = lru_cache(CHUNKS_KEPT)(read), dtype
        self._size, *self._row = shape

    def __getitem__(self, rows: Array) -> Array:
        """Gathers rows in any order, and visits each chunk once."""
        if len(rows) == 1:
            return self.span(rows.item(), rows.item() + 1)
        order = np.argsort(rows // self._size, kind="stable")
        chunks, within = divided(rows[order], self._size)
        found = np.empty((len(rows), *self._row), self._dtype)
        cuts = np.flatnonzero(run_starts(chunks))
        spans = pairwise([*cuts.tolist(), len(rows)])
        for number, (start, stop) in zip(chunks[cuts].tolist(), spans, strict=True):
            found[start:stop] = self._chunk(number).take(within[start:stop], 0)
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
        return found.take(places, 0)

    def read_ahead(self, stop: int) -> None:
        """Reads the rows before `stop`, or as many of them as are kept."""
        for number in range(min(-(-stop // self._size), CHUNKS_KEPT)):
            self._chunk(number)

    def span(self, start: int, stop: int) -> Array:
        """Gives consecutive rows, without a copy if they lie in one chunk."""
        number, first = divmod(start, self._size)
        if first + stop - start > self._size:
            return self[np.arange(start, stop)]
        return self._chunk(number)[first : first + stop - start]
