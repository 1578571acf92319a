"""Finds the transcripts that a symbol or an id stands for, also an earlier or a protein's one."""

import re
from enum import IntEnum
from functools import cached_property
from pathlib import Path

from annotator.errors import InputError
from annotator.genome.transcripts import PACKAGED_INDEX, Transcripts
from annotator.support import hdf5
from annotator.support.arrays import Array

PACKAGED_SYNONYMS = PACKAGED_INDEX.with_name("synonyms.h5")


class Relation(IntEnum):
    """How a name stands to a transcript. Of a name's relations, only the earliest here counts."""

    CURRENT = 0  # its gene's symbol or id, or an id of its protein
    OTHER_SEQUENCE = 1  # the UniProt id of its gene, whose sequence is another
    PREVIOUS = 2
    ALIAS = 3


class Synonyms:
    def __init__(self, index: Transcripts, path: Path = PACKAGED_SYNONYMS) -> None:
        self._index, self._path = index, path

    @cached_property
    def _table(self) -> tuple[Array, Array, Array]:
        """Upper-case names in order, each with a relation and a transcript's id."""
        file = hdf5.File(self._path)
        return file["name"], file["relation"], file["transcript"]

    def _listed(self, name: str) -> tuple[list[int], list[str]]:
        names, relations, ids = self._table
        key = name.upper().encode(errors="replace")
        if len(key) > names.itemsize:
            return [], []
        rows = slice(names.searchsorted(key), names.searchsorted(key, "right"))
        found = sorted({n for each in ids[rows] for n in self._index.named(each.decode())})
        if not found:
            return [], []
        genes = sorted({self._index.genes[number].decode() for number in found})
        if len(genes) > 1:
            raise InputError(f"{name} stands for several genes: {', '.join(genes)}")
        if relations[rows][0] == Relation.OTHER_SEQUENCE:
            raise InputError(
                f"UniProt's sequence of {name} is not MANE's, so its residues may have other "
                f"numbers: give the genomic variant, or the change on {genes[0]}"
            )
        is_current = relations[rows][0] == Relation.CURRENT
        return found, [] if is_current else [f"{name} is read as {genes[0]}"]

    def _exactly(self, name: str) -> tuple[list[int], list[str]]:
        return (found, []) if (found := self._index.named(name)) else self._listed(name)

    def transcripts(self, name: str) -> tuple[list[int], list[str]]:
        """Gives a name's transcripts, the preferred first, and what the user should be told."""
        found, messages = self._exactly(name)
        versioned = re.fullmatch(r"(?i)((?:[NY][MP]_|ENS[GTP])\d+)\.\d+", name)
        if not found and versioned and (found := self._exactly(versioned[1])[0]):
            ours = self._index.names[found[0]].decode()
            messages = [f"{name} is read on {ours}, whose positions may differ from that version's"]
        if not found:
            is_isoform = re.match(r"(?i)[NX][MP]_|ENS[TP]\d", name)
            advice = "; if it is an isoform outside MANE, give the genomic variant" * bool(
                is_isoform
            )
            raise InputError(f"no gene, transcript or stored protein is named {name}{advice}")
        return found, messages
