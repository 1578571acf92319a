"""Chooses the proteins of a build, and for some recipes their variants."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotator.genome.changes import Change, Kind
from annotator.genome.effects import find_effects
from annotator.genome.sequences import digest
from annotator.genome.transcripts import PACKAGED_INDEX, Transcripts, own_indexes
from annotator.notes import Note
from annotator.scoring.scorer import Scorer
from annotator.vcf.listing import list_alleles
from precompute.sources.labels import read_variants, unplaced
from precompute.sources.proteins import proteins_of_fasta, proteins_of_genes
from precompute.support.checksums import checksum
from precompute.support.messages import Say


@dataclass
class Request:
    """What is asked of one protein."""

    names: list[str] = field(default_factory=list)  # its FASTA ids
    changes: dict[Change, float] | None = None  # each with CADD PHRED or NaN; None asks for all


Requests = dict[str, Request]  # by the protein's sequence


class Shard(NamedTuple):
    """One of several builds that share a selection. `merge` needs them all."""

    number: int = 1
    total: int = 1
    selection: str = ""  # the checksum of what chose the proteins

    def share(self, requests: Requests) -> Requests:
        """A protein's shard does not depend on the others, which a resumed build may not list."""
        own = (each for each in requests if int(digest(each), 16) % self.total == self.number - 1)
        return {sequence: requests[sequence] for sequence in sorted(own, key=digest)}


def _add(requests: Requests, protein: str, change: Change, phred: float) -> None:
    """A store knows protein changes, so of alleles that make the same one the highest CADD wins."""
    request = requests.setdefault(protein, Request())
    changes = request.changes = request.changes or {}
    parts = [change]
    if change.kind == Kind.MISSENSE and change.size > 1:  # served from each residue's own entry
        exchanges = enumerate(zip(change.ref, change.alt, strict=True), change.start)
        parts, phred = [Change(at, ref, alt) for at, (ref, alt) in exchanges if ref != alt], np.nan
    for part in parts:
        changes[part] = float(np.fmax(changes.get(part, np.nan), phred))


def _changes_in_table(index: Transcripts, path: Path, say: Say) -> Requests:
    table = read_variants(index, path)
    say(f"{path}: {unplaced(table)}")
    phred = table.reindex(columns=["cadd_phred"])["cadd_phred"]
    requests: Requests = {}
    for protein, change, value in zip(table["protein"], table["change"], phred, strict=True):
        if change:
            _add(requests, protein, change, value)
    return requests


@dataclass(frozen=True)
class Selection:
    """The options of `build` that choose. At most one of the first four is given."""

    genes: Path | None = None
    fasta: Path | None = None
    vcf: Path | None = None
    variants: Path | None = None
    assembly: str | None = None
    cadd: Path | None = None

    @property
    def files(self) -> list[Path]:
        return [path for path in (self.genes, self.fasta, self.vcf, self.variants) if path]

    def shard(self, number: int, total: int) -> Shard:
        return Shard(number, total, "".join(map(checksum, self.files)) if total > 1 else "")

    def requests(self, store: Path, by_variant: bool, say: Say) -> Requests:
        """A recipe that scores `by_variant` gets all of a VCF's changes, stored already or not."""
        index = Transcripts.of_stores([store])
        if self.fasta:
            return {each: Request(names) for each, names in proteins_of_fasta(self.fasta).items()}
        if self.variants:
            return _changes_in_table(index, self.variants, say)
        if self.vcf and by_variant:
            return self._changes_in_vcf(index, self.vcf)
        if self.vcf:
            proteins = self._unscored_in_vcf(store, self.vcf)
        elif self.genes:
            proteins = proteins_of_genes(index, self.genes)
        else:
            proteins = Transcripts(own_indexes([store]) or [PACKAGED_INDEX]).proteome()
        return {protein: Request() for protein in proteins}

    def _changes_in_vcf(self, index: Transcripts, path: Path) -> Requests:
        requests: Requests = {}
        for assembly, candidates, cadd in list_alleles(index, path, self.assembly, self.cadd):
            effects = find_effects(index, index.on(assembly), candidates.alleles)
            changes = effects.scorable()
            missense = [row for row, change in changes.items() if change.kind == Kind.MISSENSE]
            values = candidates.phred(cadd, effects.allele[missense])
            phred = dict(zip(missense, values, strict=True))
            for row, change in changes.items():
                protein = index.protein(effects.transcript[row])
                _add(requests, protein, change, phred.get(row, np.nan))
        return requests

    def _unscored_in_vcf(self, store: Path, path: Path) -> list[str]:
        """Gives the proteins for want of which an allele gets `not_in_store`."""
        scorer, missing = Scorer([store] if own_indexes([store]) else []), set[int]()
        for assembly, candidates, _ in list_alleles(scorer.transcripts, path, self.assembly):
            scores = scorer.alleles(candidates.alleles, assembly)
            missing.update(scores.transcript[scores.note & Note.NOT_IN_STORE != 0].tolist())
        return [*map(scorer.transcripts.protein, missing)]
