"""Gets the text of a table out of a gzip file or an Excel workbook."""

import csv
import gzip
import io
import zipfile
import zlib

from annotator.errors import InputError

LARGEST = 1 << 30  # bytes, once unpacked
_TOO_LARGE = f"it holds over {LARGEST >> 30} GiB: annotate a VCF instead"


def _inflated(data: bytes) -> bytes:
    try:
        data = gzip.GzipFile(fileobj=io.BytesIO(data)).read(LARGEST + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"its gzip data is damaged: {error}") from None
    if len(data) > LARGEST:
        raise InputError(_TOO_LARGE)
    return data


def _sheets(data: bytes) -> dict[str, str]:
    from openpyxl import load_workbook  # which is slow to load

    if sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()) > LARGEST:
        raise InputError(_TOO_LARGE)
    texts = {}
    for sheet in load_workbook(io.BytesIO(data), read_only=True, data_only=True).worksheets:
        sheet.reset_dimensions()  # some programs state them wrongly, which would lose rows
        text = io.StringIO()
        csv.writer(text, dialect="excel-tab").writerows(sheet.values)
        texts[sheet.title] = text.getvalue()
    return texts


def texts(data: bytes) -> dict[str, str]:
    """Gives each sheet's text by its name. Any file but a workbook is one sheet."""
    if data.startswith(b"PK\3\4"):
        try:
            return _sheets(data)
        except InputError:
            raise
        except OSError, KeyError, ValueError, SyntaxError, zipfile.BadZipFile, zlib.error:
            raise InputError("it is not a whole .xlsx workbook: save it as 'CSV UTF-8'") from None
    data = _inflated(data) if data.startswith(b"\x1f\x8b") else data
    return {"": data.decode("utf-8-sig", "surrogateescape")}
