"""Puts our fields into INFO text."""

import re
from collections.abc import Iterable

import numpy as np

from annotator.arrays import Array
from annotator.fields import FIELDS, Columns, labelled
from annotator.texts import ALL, joined


def key_finder(keys: Iterable[str]) -> re.Pattern[bytes]:
    """Finds `KEY=` in any letter case. It starts from the sign, which is rarer than letters."""
    endings = (b"(?<=%b=)" % re.escape(key.encode()) for key in keys)
    return re.compile(b"=(?i:%b)" % b"|".join(endings))


_OLD_FIELD = re.compile(rb";(?:%b)=[^;]*" % "|".join(FIELDS).encode())
may_hold_ours = key_finder(FIELDS).search


def _without_ours(info: bytes) -> bytes:
    return (_OLD_FIELD.sub(b"", b";" + info)[1:] or b".") if info else info


def endings(sizes: Array, last: Array, values: Columns) -> tuple[Array, list[bytes]]:
    """Given each INFO's size and last byte: whether that byte goes, and the text to append.

    A missing INFO gives way to our fields, and a last semicolon stays last.
    """
    dot, closed = (sizes == 1) & (last == ord(".")), last == ord(";")
    empty = dot | (sizes == 0)
    text = joined(len(sizes), [*labelled(values, empty), (closed, b";"), (ALL, b"\n")])
    return closed | dot & ~empty, text.split(b"\n")[:-1]


def replaced(infos: list[bytes], values: Columns) -> list[bytes]:
    """Each INFO with these fields in place of an earlier run's."""
    infos = [*map(_without_ours, infos)]
    sizes, last = np.array([(len(info), sum(info[-1:])) for info in infos]).T
    dropped, texts = endings(sizes, last, values)
    parts = zip(infos, (sizes - dropped).tolist(), texts, strict=True)
    return [info[:size] + text for info, size, text in parts]
