"""HDF5 files that carry a format version, and in which every byte read is checksummed."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Lock

import h5py
import numpy as np

from annotator.arrays import Array
from annotator.errors import InputError
from annotator.files import published

FORMAT = 1
CHUNK_BYTES = 1 << 16
# Level 0 only adds zlib's checksum. HDF5's own checksum would pass a chunk overwritten by zeros.
_CHECKSUMMED = {"compression": "gzip", "compression_opts": 0}


def write(path: Path, arrays: Mapping[str, Array]) -> None:
    # From HDF5 1.10's layout on, the file's own structures have checksums too.
    with published(path) as draft, h5py.File(draft, "w", libver="v110", locking=False) as file:
        file.attrs["format"] = FORMAT
        for name, array in arrays.items():
            if array.size:
                rows = min(len(array), max(1, CHUNK_BYTES // array[:1].nbytes))
                chunks = (rows, *array.shape[1:])
                file.create_dataset(name, data=array, chunks=chunks, **_CHECKSUMMED)
            else:
                file[name] = array


def check_format(path: Path, version: object) -> None:
    if version != FORMAT:
        raise InputError(
            f"{path} has format {version}, and this release reads format {FORMAT}: "
            "upgrade vcf-annotate"
        )


class File:
    def __init__(self, path: Path) -> None:
        self.path = path
        with self._reading():
            self._file = h5py.File(path, "r", locking=False, rdcc_nbytes=0)
            check_format(path, self._file.attrs["format"])

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, KeyError, RuntimeError) as error:
            raise InputError(f"{self.path} is missing or damaged: {error}") from None

    def __contains__(self, name: str) -> bool:
        with self._reading():
            return name in self._file

    def __getitem__(self, name: str) -> Array:
        with self._reading():
            return self._file[name][...]

    def lazy(self, name: str) -> "LazyRows":
        with self._reading():
            return LazyRows(self, self._file[name])


class LazyRows:
    """A dataset whose chunks are read when a row of theirs is first asked for."""

    def __init__(self, file: File, dataset: h5py.Dataset) -> None:
        self._file, self._dataset = file, dataset
        self._chunk = dataset.chunks[0]
        self._rows = np.empty(dataset.shape, dataset.dtype)
        self._unread = np.ones(-(-len(dataset) // self._chunk), bool)
        self._lock = Lock()

    def _read(self, chunks: Iterable[int]) -> None:
        with self._lock, self._file._reading():
            for chunk in filter(self._unread.__getitem__, chunks):
                span = slice(chunk * self._chunk, (chunk + 1) * self._chunk)
                self._rows[span] = self._dataset[span]
                self._unread[chunk] = False

    def __getitem__(self, rows: Array) -> Array:
        chunks = rows // self._chunk
        if (unread := self._unread[chunks]).any():
            self._read(set(chunks[unread].tolist()))
        return self._rows.take(rows, axis=0)

    def span(self, start: int, stop: int) -> Array:
        chunks = range(start // self._chunk, (stop - 1) // self._chunk + 1)
        if any(map(self._unread.__getitem__, chunks)):
            self._read(chunks)
        return self._rows[start:stop].copy()
