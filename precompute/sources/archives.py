"""Walks a file, a folder or a tar. Members are read in place, and never written to disk."""

import gzip
import lzma
import tarfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, cast

from annotator.errors import InputError
from precompute.sources.records import Complain

TARS = (".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")
# What the decompressors and parsers raise for a bad file; gemmi's is RuntimeError.
FAULTS = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError, tarfile.TarError)


@contextmanager
def skipping(path: Path, complain: Complain) -> Iterator[None]:
    """Turns a fault of one file into a complaint, so that the other files are still read."""
    try:
        yield
    except FAULTS as error:
        complain(str(error) if str(error).startswith(str(path)) else f"{path}: {error}")


def files_in_tar(path: Path) -> Iterator[tuple[str, IO[bytes]]]:
    with tarfile.open(path) as tar:
        for entry in tar:
            if entry.isfile() and (stream := tar.extractfile(entry)):
                yield entry.name, stream
        # tarfile takes a cut or damaged header for the end, and stops short of gzip's checksum.
        if set(tar.fileobj.read(1 << 20)) != {0}:
            raise InputError("it is cut short or damaged: a tar ends in blocks of zeros")


def _without_gz(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


@dataclass(frozen=True)
class Member:
    path: Path  # of a file in a tar, as if the tar were a folder; only a name, never opened
    stream: IO[bytes]  # already gunzipped

    @property
    def stem(self) -> str:
        return _without_gz(self.path).stem

    @property
    def suffix(self) -> str:
        return _without_gz(self.path).suffix.lower()


@dataclass(frozen=True)
class Walk[Record]:
    """Parses every wanted file under a path, and gives the records of all."""

    kind: str  # what the records are, for messages
    suffixes: Collection[str]  # of the files that are read in a folder or a tar
    parse: Callable[[Member], Iterable[Record]]
    complain: Complain

    def records(self, path: Path) -> Iterator[Record]:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        files = self._files(path) if path.is_dir() else [path]
        found = False
        for file in files:
            with skipping(file, self.complain):
                for record in self._tar(file) if self._is_tar(file) else self._file(file):
                    found = True
                    yield record
        if not found:
            raise InputError(
                f"{path} holds no usable {self.kind} "
                f"(files ending in {', '.join(self.suffixes)} are read, gzipped or not)"
            )

    @staticmethod
    def _is_tar(path: Path) -> bool:
        return path.name.lower().endswith(TARS)

    def _files(self, folder: Path) -> list[Path]:
        return [
            file
            for file in sorted(folder.rglob("*"))
            if (self._wanted(file) or self._is_tar(file)) and not file.is_dir()
        ]

    def _wanted(self, path: Path) -> bool:
        # macOS leaves a hidden "._" twin beside each file that it copies or archives.
        return not path.name.startswith(".") and _without_gz(path).suffix.lower() in self.suffixes

    def _parsed(self, path: Path, stream: IO[bytes]) -> Iterable[Record]:
        if path != _without_gz(path):
            stream = cast(IO[bytes], gzip.GzipFile(fileobj=stream, mode="rb"))
        return self.parse(Member(path, stream))

    def _file(self, path: Path) -> Iterator[Record]:
        with path.open("rb") as stream:
            yield from self._parsed(path, stream)

    def _tar(self, path: Path) -> Iterator[Record]:
        for name, stream in files_in_tar(path):
            if self._wanted(member := Path(f"{path}/{name}")):
                with skipping(member, self.complain):
                    yield from self._parsed(member, stream)
