"""The transcript index: coding sequences, and where their exons lie on an assembly."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotator.genome.contigs import ASSEMBLIES, CONTIG_SHIFT, MITOCHONDRION, UNPLACED
from annotator.genome.sequences import CODONS, GENETIC_CODE
from annotator.support import hdf5
from annotator.support.arrays import Array, Intervals

INDEX_FILE = "transcripts.h5"
PACKAGED_INDEX = Path(__file__).parents[1] / "data" / INDEX_FILE
NO_TRANSCRIPT = -1
SPLICE_REGION = 3  # bases on either side of a junction

# The coding part of an exon. `offset` is where its 5' base lies in the CDS.
EXON = np.dtype(
    [
        ("start", "<i8"),
        ("length", "<i4"),
        ("offset", "<i4"),
        ("transcript", "<i4"),
        ("reverse", "?"),
    ]
)
_CODON_BASES = np.array(CODONS, "S3").view(np.uint8).reshape(-1, 3)
_CODON_RESIDUES = GENETIC_CODE.replace("*", "U").encode().ljust(256)


def own_indexes(stores: Sequence[Path]) -> list[Path]:
    """Gives the index files of those stores that have one."""
    return [store / INDEX_FILE for store in stores if (store / INDEX_FILE).exists()]


def protein_of(codons: Array) -> str:
    """Translates a CDS. Any start codon is methionine, and an inner stop is selenocysteine."""
    return "M" + codons[1:-1].tobytes().translate(_CODON_RESIDUES).decode()


def _in_order(parts: list[Array]) -> Array:
    """Joins the exons of several files, each in order of start, into one such order."""
    if len(parts) == 1:
        return parts[0]
    exons = np.concatenate([np.empty(0, EXON), *parts])
    return exons.take(np.argsort(exons["start"], kind="stable"))


class CodingBases(NamedTuple):
    """Where some loci lie in their exons. The last four are arbitrary outside the exon."""

    depth: Array  # bases from the exon's 5' end; negative before it
    position: Array  # of the residue
    codon: Array  # three base codes of two bits each, the first base highest
    shift: Array  # the bits of the codon that lie below this base
    base: Array  # its code on the genome's forward strand


class Transcripts:
    """Several index files as one. Of a gene's transcripts, an earlier one is preferred."""

    @classmethod
    def of_stores(cls, stores: Sequence[Path] = ()) -> "Transcripts":
        """Lays the stores' own transcripts over the packaged ones."""
        return cls([*own_indexes(stores), PACKAGED_INDEX])

    def __init__(self, paths: Sequence[Path]) -> None:
        self._files = [hdf5.File(path) for path in paths]
        self.names, self.aliases, self.genes, self.digests, self.codon_counts = (
            np.concatenate([file[column] for file in self._files])
            for column in ("name", "alias", "gene", "digest", "codon_count")
        )
        self.first_codons = np.cumsum(self.codon_counts, dtype=np.int64) - self.codon_counts
        self.cds = lru_cache(256)(self._cds)
        self.protein = lru_cache(256)(self._protein)
        self.on = lru_cache(self._on)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def codons(self) -> Array:
        """Every CDS with its stop, a byte a codon."""
        first, *others = (file["codons"] for file in self._files)
        return np.concatenate([first, *others]) if others else first

    def _codons(self, transcript: int) -> Array:
        first = self.first_codons[transcript]
        return self.codons[first : first + self.codon_counts[transcript]]

    def _cds(self, transcript: int) -> str:
        return _CODON_BASES.take(self._codons(transcript), 0).tobytes().decode()

    def _protein(self, transcript: int) -> str:
        return protein_of(self._codons(transcript))

    def proteome(self) -> list[str]:
        """Gives the distinct proteins, in order of their first transcripts."""
        return list(dict.fromkeys(map(self.protein, range(len(self)))))

    def bases_at(self, exons: Array, loci: Array) -> CodingBases:
        """Looks each locus up in the exon that is given beside it."""
        length, reverse = exons["length"], exons["reverse"]
        depth = loci - exons["start"]
        depth = np.where(reverse, length - 1 - depth, depth)
        inside = (depth >= 0) & (depth < length)
        position, phase = np.divmod((exons["offset"] + depth) * inside, 3)
        codon = self.codons[self.first_codons[exons["transcript"]] + position]
        shift = 4 - 2 * phase
        return CodingBases(depth, position, codon, shift, (codon >> shift & 3) ^ 3 * reverse)

    @cached_property
    def _by_name(self) -> dict[bytes, list[int]]:
        found = defaultdict(list)
        for column in (self.names, self.aliases, self.genes):
            for transcript, name in enumerate(column.tolist()):
                found[name.upper()].append(transcript)
                if column is not self.genes:
                    found[name.upper().partition(b".")[0]].append(transcript)
        return found

    def named(self, name: str) -> list[int]:
        """Finds transcripts by gene, or by id with or without its version, in any letter case."""
        return self._by_name.get(name.upper().encode(errors="replace"), []) if name else []

    def _on(self, assembly: str | None) -> "Placement":
        """Places the transcripts. An unknown assembly (None) has no exons, and every one's gaps."""
        exons, before = [], 0
        spans = [np.array([[MITOCHONDRION, UNPLACED]]) << CONTIG_SHIFT]  # chrM and alternate loci
        genes, supplied = [np.array([b""])], np.empty(0, "S1")
        for file in self._files:
            for name in [assembly] if assembly else ASSEMBLIES:
                if f"{name}/gaps" in file:
                    still_missing = ~np.isin(file[f"{name}/gap_gene"], supplied)
                    spans.append(file[f"{name}/gaps"][still_missing])
                    genes.append(file[f"{name}/gap_gene"][still_missing])
            if f"{assembly}/exons" in file:
                exons.append(file[f"{assembly}/exons"])
                exons[-1]["transcript"] += before
                if file is not self._files[-1]:
                    supplied = np.r_[supplied, self.genes[np.unique(exons[-1]["transcript"])]]
            before += len(file["codon_count"])
        return Placement(_in_order(exons), np.concatenate(spans), np.concatenate(genes))


class Placement:
    """One assembly's coding exons, and the gaps: stretches with genes that cannot be scored."""

    def __init__(self, exons: Array, gaps: Array, gap_genes: Array) -> None:
        self.exons = exons
        starts, stops = exons["start"], exons["start"] + exons["length"]
        self.regions = Intervals(starts - SPLICE_REGION, stops + SPLICE_REGION)
        order = np.argsort(gaps[:, 0])
        self.gaps, self.gap_genes = Intervals(gaps[order, 0], gaps[order, 1]), gap_genes[order]

    @cached_property
    def noted(self) -> Intervals:
        """The stretches in which an allele may get any field."""
        return self.regions | self.gaps
