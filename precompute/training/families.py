"""Groups genes into families, and deals the families into folds."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from annotator.errors import InputError
from annotator.genome.sequences import digest
from annotator.genome.transcripts import Transcripts
from precompute.sources.label_tables import parsed, read_table

FOLDS = 5
FAMILY, GENE, PROTEIN = range(3)  # a group goes by its first name of the first of these sorts
Node = tuple[int, str]


def read_families(path: Path) -> dict[str, str]:
    table = read_table(path, ["gene", "family"])
    return dict(zip(table["gene"].str.upper(), parsed(path, table["family"], str, ""), strict=True))


def fold_of(family: str) -> int:
    return int(digest(family), 16) % FOLDS


def _check_spellings(families: Iterable[str]) -> None:
    """A family that is spelt in two ways would be both trained and tested on."""
    first: dict[str, str] = {}
    for family in families:
        if (other := first.setdefault(family.casefold().rstrip("."), family)) != family:
            raise InputError(f"one family is spelt both {other!r} and {family!r}")


class Families:
    """Genes are of one family if any table says so, or if they encode the same protein."""

    def __init__(
        self, index: Transcripts, given: Mapping[str, str], tables: Sequence[pd.DataFrame]
    ) -> None:
        named = [*given.items()]
        for table in (each for each in tables if "family" in each):
            pairs = table[["placed_gene", "family"]].drop_duplicates()
            named += zip(pairs["placed_gene"].str.upper(), pairs["family"], strict=True)
        _check_spellings(family for _, family in named)
        genes = np.char.upper(index.genes.astype(str)).tolist()
        self.proteins = [*zip(genes, index.digests.astype(str).tolist(), strict=True)]
        links = [((GENE, gene), (FAMILY, family)) for gene, family in named if gene and family]
        links += [((GENE, gene), (PROTEIN, protein)) for gene, protein in self.proteins]
        nodes = sorted({node for link in links for node in link})
        number = {node: i for i, node in enumerate(nodes)}
        ends = np.array([(number[a], number[b]) for a, b in links]).T
        graph = coo_array((np.ones(len(links)), tuple(ends)), (len(nodes), len(nodes)))
        _, groups = connected_components(graph, directed=False)
        _, firsts = np.unique(groups, return_index=True)
        self._names = {
            node: nodes[firsts[group]][1] for node, group in zip(nodes, groups, strict=True)
        }

    def of_gene(self, gene: str) -> str:
        return self._names.get((GENE, gene.upper()), gene.upper())

    def containing(self, family: str) -> str:
        """Gives the name of the group that a table's family was joined into."""
        return self._names.get((FAMILY, family), family)
