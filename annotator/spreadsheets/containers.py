"""Gets the text of a table out of a plain file, a gzip file or an Excel workbook."""

import csv
import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import SpooledTemporaryFile
from typing import IO, Any, TextIO

from annotator.errors import InputError

LARGEST = 1 << 30  # bytes, once unpacked
BLOCK = 1 << 20
_IN_MEMORY = 8 << 20  # a larger table waits in a temporary file that has no name


def _check_size(size: int) -> None:
    if size > LARGEST:
        raise InputError(f"it holds over {LARGEST >> 30} GiB: annotate a VCF instead")


def _spool(files: ExitStack) -> Any:
    return files.enter_context(SpooledTemporaryFile(_IN_MEMORY))


def _copied(source: IO[bytes] | gzip.GzipFile, files: ExitStack) -> IO[bytes]:
    """Gives a copy that can be read several times, as a pipe cannot."""
    copy: IO[bytes] = _spool(files)
    while block := source.read(BLOCK):
        copy.write(block)
        _check_size(copy.tell())
    copy.seek(0)
    return copy


def _as_text(file: IO[bytes], files: ExitStack) -> TextIO:
    return files.enter_context(io.TextIOWrapper(file, "utf-8-sig", "surrogateescape"))


def _worksheets(file: IO[bytes], files: ExitStack) -> dict[str, TextIO]:
    from openpyxl import load_workbook  # which is slow to load

    _check_size(sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
    texts = {}
    for sheet in load_workbook(file, read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly, which would lose rows
        texts[sheet.title] = text = _as_text(_spool(files), files)
        csv.writer(text, dialect="excel-tab").writerows(sheet.values)
    return texts


def _unpacked(file: IO[bytes], files: ExitStack) -> dict[str, TextIO]:
    start = file.read(4)
    file.seek(0)
    if start == b"PK\3\4":
        try:
            return _worksheets(file, files)
        except InputError:
            raise
        except OSError, KeyError, ValueError, SyntaxError, zipfile.BadZipFile, zlib.error:
            raise InputError("it is not a whole .xlsx workbook: save it as 'CSV UTF-8'") from None
    if start.startswith(b"\x1f\x8b"):
        try:
            file = _copied(gzip.GzipFile(fileobj=file, mode="rb"), files)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"its gzip data is damaged: {error}") from None
    return {"": _as_text(file, files)}


def rewound(text: TextIO) -> TextIO:
    text.seek(0)
    return text


@contextmanager
def sheets(source: IO[bytes]) -> Iterator[dict[str, TextIO]]:
    """Gives the text of each sheet that has any, by name. Any file but a workbook is one sheet.

    A text is `rewound` before each reading.
    """
    with ExitStack() as files:
        texts = _unpacked(_copied(source, files), files)
        yield {name: text for name, text in texts.items() if any(map(str.strip, rewound(text)))}
