"""What curators know of a gene: its diseases, and its protein's domains. No score reads these."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from annotator.genome.transcripts import PACKAGED_INDEX
from annotator.support import hdf5

PACKAGED_FACTS = PACKAGED_INDEX.with_name("gene_facts.h5")


class Disease(NamedTuple):
    name: str
    inheritance: str  # AD, AR, SD (semidominant), XL, MT, or UD (undetermined)


class Domain(NamedTuple):
    start: int
    stop: int
    name: str


class GeneFacts:
    """Each table is in order of its `key`: a gene's symbol, or a transcript's versioned id."""

    def __init__(self, path: Path = PACKAGED_FACTS) -> None:
        self._file = hdf5.File(path)

    @cached_property
    def _tables(self) -> dict[str, list[Any]]:
        kinds = {"disease": Disease._fields, "domain": Domain._fields}
        return {
            kind: [self._file[f"{kind}/{column}"] for column in ("key", *columns)]
            for kind, columns in kinds.items()
        }

    def _rows(self, kind: str, key: str) -> list[tuple[Any, ...]]:
        keys, *columns = self._tables[kind]
        if len(wanted := key.encode()) > keys.itemsize:
            return []
        rows = slice(keys.searchsorted(wanted), keys.searchsorted(wanted, "right"))
        return [*zip(*(column[rows].tolist() for column in columns), strict=True)]

    def diseases(self, gene: str) -> list[Disease]:
        return [Disease(name.decode(), mode.decode()) for name, mode in self._rows("disease", gene)]

    def domains(self, transcript: str) -> list[Domain]:
        return [Domain(a, b, name.decode()) for a, b, name in self._rows("domain", transcript)]
