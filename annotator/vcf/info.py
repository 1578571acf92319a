"""Puts our fields into INFO text."""

import re

import numpy as np

from annotator.scoring.fields import FIELDS, Column, Columns
from annotator.support.arrays import Array
from annotator.support.texts import ALL, Piece, joined, packed

_OLD_FIELD = re.compile(rb";(?:%b)=[^;]*" % "|".join(FIELDS).encode())


def _without_ours(info: bytes) -> bytes:
    return (_OLD_FIELD.sub(b"", b";" + info)[1:] or b".") if info else info


def endings(sizes: Array, last: Array, values: Columns) -> tuple[Array, list[bytes]]:
    """Takes each INFO's size and last byte. Says whether that byte goes, and what to append.

    A missing INFO gives way to our fields, and a last semicolon stays last.
    """
    dot, closed = (sizes == 1) & (last == ord(".")), last == ord(";")
    empty = dot | (sizes == 0)
    text = joined(len(sizes), [*labelled(values, empty), (closed, b";"), (ALL, b"\n")])
    return closed | dot & ~empty, text.split(b"\n")[:-1]


def replaced(infos: list[bytes], values: Columns) -> list[bytes]:
    """Gives each INFO with these fields in place of an earlier run's."""
    infos = [*map(_without_ours, infos)]
    sizes, last = np.array([(len(info), sum(info[-1:])) for info in infos]).T
    dropped, texts = endings(sizes, last, values)
    parts = zip(infos, (sizes - dropped).tolist(), texts, strict=True)
    return [info[:size] + text for info, size, text in parts]


def by_record(columns: Columns, record: Array, slot: Array, alt_counts: Array) -> Columns:
    """Joins alleles' values into `Number=A` lists, given each row's record and ALT slot."""
    lists_by_field, listed = {}, alt_counts[record] > 1
    for field, (rows, values) in columns.items():
        records, shared = record[rows], listed[rows]
        if shared.any():
            lists: dict[int, list[bytes]] = {}
            parts = (each[shared].tolist() for each in (records, slot[rows], values))
            for number, place, value in zip(*parts, strict=True):
                if number not in lists:
                    lists[number] = [b"."] * alt_counts.item(number)
                lists[number][place] = value
            records = np.append(records[~shared], list(lists))
            values = np.append(values[~shared], packed([*map(b",".join, lists.values())]))
        lists_by_field[field] = Column(records, values)
    return lists_by_field


def labelled(columns: Columns, empty: Array) -> list[Piece]:
    """Gives the columns as pieces of INFO text, each value after its `;KEY=`.

    A row that is `empty` gets no semicolon before its first field. `empty` is updated in place.
    """
    pieces: list[Piece] = []
    for field, (rows, texts) in columns.items():
        if len(rows):
            labels = packed([f"{mark}{field}=".encode() for mark in (";", "")])
            pieces += [(rows, labels.take(empty[rows])), (rows, texts)]
            empty[rows] = False
    return pieces
