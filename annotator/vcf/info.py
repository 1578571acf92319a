"""Puts our fields into INFO text."""

import re
from collections.abc import Iterable

import numpy as np

from annotator.arrays import objects
from annotator.fields import FIELDS, Columns


def key_finder(keys: Iterable[str]) -> re.Pattern[bytes]:
    """Finds `KEY=` in any letter case. It starts from the sign, which is rarer than letters."""
    endings = (b"(?<=%b=)" % re.escape(key.encode()) for key in keys)
    return re.compile(b"=(?i:%b)" % b"|".join(endings))


_OLD_FIELD = re.compile(rb";(?:%b)=[^;]*" % "|".join(FIELDS).encode())
_OLD_KEY = key_finder(FIELDS)


def _without_ours(info: bytes) -> bytes:
    return (_OLD_FIELD.sub(b"", b";" + info)[1:] or b".") if info else info


def with_values(infos: list[bytes], values: Columns) -> list[bytes]:
    """Each INFO after a tab, with these fields in place of any from an earlier run."""
    joined = b"\n".join([*infos, b""])
    if _OLD_KEY.search(joined):
        infos = [_without_ours(info) for info in infos]
    values = {field: column for field, column in values.items() if len(column[0])}
    pieces = np.full((3 + 2 * len(values), len(infos)), b"", object)
    pieces[0], pieces[1] = b"\t", objects(infos)
    # A missing INFO gives way to our fields, and a last semicolon stays last.
    bare = (pieces[1] == b".") | (pieces[1] == b"")
    if re.search(rb"\n(?<=;\n)", joined):
        for i in (i for i, info in enumerate(infos) if info.endswith(b";")):
            pieces[1, i], pieces[-1, i] = infos[i][:-1], b";"
    for column, (field, (rows, texts)) in enumerate(values.items(), 1):
        pieces[2 * column, rows] = f";{field}=".encode()
        pieces[2 * column + 1, rows] = texts
        first = rows[bare[rows]]
        pieces[1, first], pieces[2 * column, first] = b"", f"{field}=".encode()
        bare[first] = False
    return list(map(b"".join, zip(*pieces.tolist(), strict=True)))
