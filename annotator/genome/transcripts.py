"""The transcript index: coding sequences, and where their exons lie on an assembly."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotator.genome.contigs import ALTERNATE, ASSEMBLIES, CONTIG_SHIFT, MITOCHONDRION
from annotator.genome.placement import DIFFERENCE, EXON, Gaps, Placement
from annotator.genome.sequences import BASES, CODONS, GENETIC_CODE, MITOCHONDRIAL_CODE
from annotator.notes import Note
from annotator.support import hdf5
from annotator.support.arrays import Array, divided, run_starts

INDEX_FILE = "transcripts.h5"
PACKAGED_INDEX = Path(__file__).parents[1] / "data" / INDEX_FILE
NO_TRANSCRIPT = -1
_DECODED = 2048  # transcripts that are kept as text, so that a batch decodes each only once

# A codon is a byte: two bits for each base, and above them this flag for its genetic code.
MITOCHONDRIAL_CODON = 64
CODON_LETTERS = GENETIC_CODE + MITOCHONDRIAL_CODE
_CODON_BASES = np.array(CODONS * 2, "S3").view(np.uint8).reshape(-1, 3)
_CODON_RESIDUES = CODON_LETTERS.replace("*", "U").encode().ljust(256)


def own_indexes(stores: Sequence[Path]) -> list[Path]:
    """Gives the index files of those stores that have one."""
    return [store / INDEX_FILE for store in stores if (store / INDEX_FILE).exists()]


def protein_of(codons: Array) -> str:
    """Translates a CDS. Any start codon is methionine, and an inner stop is selenocysteine."""
    return "M" + codons[1:-1].tobytes().translate(_CODON_RESIDUES).decode()


_ALTERNATE_LOCI = Gaps(
    np.array([[ALTERNATE, ALTERNATE + 1]]) << CONTIG_SHIFT,
    np.array([b""]),
    np.array([Note.NO_TRANSCRIPT], np.int16),
)


def _read_gaps(file: hdf5.File, assembly: str) -> Gaps:
    spans, genes = file[f"{assembly}/gaps"], file[f"{assembly}/gap_gene"]
    if f"{assembly}/gap_note" in file:
        return Gaps(spans, genes, file[f"{assembly}/gap_note"])
    return Gaps(spans, genes, np.full(len(spans), Note.NO_TRANSCRIPT, np.int16))  # format 1


def _in_order(parts: list[Array]) -> Array:
    """Joins the exons of several files, each in order of start, into one such order."""
    if len(parts) == 1:
        return parts[0]
    exons = np.concatenate([np.empty(0, EXON), *parts])
    return exons.take(np.argsort(exons["start"], kind="stable"))


class Coding(NamedTuple):
    """A transcript's coding sequence with its stop codon, and the protein that it encodes."""

    cds: str
    protein: str
    mitochondrial: bool = False


class CodingBases(NamedTuple):
    """Where some loci lie in their exons. The last four are arbitrary outside the exon."""

    depth: Array  # bases from the exon's 5' end; negative before it
    position: Array  # of the residue
    codon: Array  # as a byte, with the first base highest
    shift: Array  # the bits of the codon that lie below this base
    base: Array  # its code on the genome's forward strand

    def is_coding(self, exons: Array) -> Array:
        return (self.depth >= 0) & (self.depth < exons["length"])


class Transcripts:
    """Several index files as one. Of a gene's transcripts, an earlier one is preferred."""

    @classmethod
    def of_stores(cls, stores: Sequence[Path] = ()) -> Transcripts:
        """Lays the stores' own transcripts over the packaged ones."""
        return cls([*own_indexes(stores), PACKAGED_INDEX])

    def __init__(self, paths: Sequence[Path]) -> None:
        self._files = [hdf5.File(path) for path in paths]
        self.names, self.aliases, self.genes, self.digests, self.codon_counts = (
            np.concatenate([file[column] for file in self._files])
            for column in ("name", "alias", "gene", "digest", "codon_count")
        )
        self.first_codons = np.cumsum(self.codon_counts, dtype=np.int64) - self.codon_counts
        self.own_count = len(self) - len(self._files[-1]["codon_count"])  # of the earlier files
        self.coding = lru_cache(_DECODED)(self._coding)
        self.protein = lru_cache(_DECODED)(self._protein)
        self.on = lru_cache(self._on)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def codons(self) -> Array:
        """Every CDS with its stop, a byte a codon."""
        first, *others = (file["codons"] for file in self._files)
        return np.concatenate([first, *others]) if others else first

    def nuclear_digests(self) -> set[str]:
        """Gives the digests of the proteins that the mitochondrion does not encode."""
        is_nuclear = self.codons[self.first_codons] & MITOCHONDRIAL_CODON == 0
        return set(self.digests[is_nuclear].astype(str).tolist())

    def _codons(self, transcript: int) -> Array:
        first = self.first_codons.item(transcript)
        return self.codons[first : first + self.codon_counts.item(transcript)]

    def _coding(self, transcript: int) -> Coding:
        codons = self._codons(transcript)
        cds = _CODON_BASES.take(codons, 0).tobytes().decode()
        return Coding(cds, self.protein(transcript), bool(codons[0] & MITOCHONDRIAL_CODON))

    def cds(self, transcript: int) -> str:
        return self.coding(transcript).cds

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
        position, phase = divided((exons["offset"] + depth) * inside, 3)
        codon = self.codons[self.first_codons[exons["transcript"]] + position]
        shift = 4 - 2 * phase
        return CodingBases(depth, position, codon, shift, (codon >> shift & 3) ^ 3 * reverse)

    @cached_property
    def _by_name(self) -> dict[bytes, list[int]]:
        found = defaultdict(list)
        first_copies = np.flatnonzero(run_starts(self.names)).tolist()
        for column in (self.names, self.aliases, self.genes):
            for transcript, name in zip(first_copies, column[first_copies].tolist(), strict=True):
                found[name.upper()].append(transcript)
                if column is not self.genes:
                    found[name.upper().partition(b".")[0]].append(transcript)
        return found

    def named(self, name: str) -> list[int]:
        """Finds transcripts by gene, or by id with or without its version, in any letter case."""
        return self._by_name.get(name.upper().encode(errors="replace"), []) if name else []

    def copies(self, transcripts: Sequence[int]) -> Array:
        """Gives these transcripts, and their copies elsewhere on an assembly."""
        return np.flatnonzero(np.isin(self.names, self.names[list(transcripts)]))

    def _on(self, assembly: str | None) -> Placement:
        """Places the transcripts. An unknown assembly (None) has only the mitochondrion's."""
        name, exons, before = assembly or ASSEMBLIES[-1], [], 0
        gaps, differences = [_ALTERNATE_LOCI], [np.empty(0, DIFFERENCE)]
        for file in self._files:
            if f"{name}/exons" in file:
                exons.append(file[f"{name}/exons"])
                exons[-1]["transcript"] += before
                if not assembly:
                    exons[-1] = exons[-1][exons[-1]["start"] >> CONTIG_SHIFT == MITOCHONDRION]
            if assembly and f"{name}/gaps" in file:
                gaps.append(_read_gaps(file, name))
            if assembly and f"{name}/differences" in file:
                differences.append(file[f"{name}/differences"])
            before += len(file["codon_count"])
        placement = Placement(_in_order(exons), Gaps.joined(gaps), np.concatenate(differences))
        if len(placement.differences):
            self._find_own_bases(placement)
        return placement

    def _find_own_bases(self, placement: Placement) -> None:
        """Moves the assembly's differing bases onto each transcript that does not have them."""
        loci, bases = placement.differences["locus"], placement.differences["base"]
        site, exon = placement.regions.overlaps(loci, loci + 1)
        exons = placement.exons.take(exon)
        found = self.bases_at(exons, loci[site])
        differs = found.is_coding(exons) & (found.base != bases[site])
        on_strand = bases[site] ^ 3 * exons["reverse"]
        rows = np.column_stack([exons["transcript"], exons["offset"] + found.depth, on_strand])
        for transcript, at, base in rows[differs].tolist():
            placement.own_bases.setdefault(transcript, {})[at] = BASES[base]
        codons = self.first_codons[exons["transcript"]] + found.position
        placement.own_codons = np.sort(codons[differs])
