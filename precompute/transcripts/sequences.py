"""Finds each transcript's CDS in a genome, mRNA or CDS FASTA, and checks that it translates."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from annotator.genome.contigs import MITOCHONDRION, contig_code
from annotator.genome.sequences import reverse_complement, translate
from precompute.support.text import read_fasta
from precompute.transcripts.annotation import Transcript

# Only in these genes does TGA code for selenocysteine, and few annotations mark where.
_SELENOPROTEINS = re.compile(r"SELENO[A-Z]|GPX[1-46]|DIO[1-3]|TXNRD[1-3]|SEPHS2|MSRB1")


def _length(spans: Sequence[tuple[int, int]]) -> int:
    return sum(stop - start for start, stop in spans)


def _from_genome(model: Transcript, contig: str) -> str:
    segments = (contig[start:stop] for start, stop in model.coding)
    return "".join(map(reverse_complement, segments) if model.reverse else segments)


def _from_transcript(model: Transcript, sequence: str) -> str:
    length = _length(model.coding)
    if length <= len(sequence) <= length + -length % 3:  # a CDS, perhaps completed by poly-A
        return sequence
    start, stop = model.coding[0]
    if model.reverse:
        leader = _length([(max(a, stop), b) for a, b in model.exons if b > stop])
    else:
        leader = _length([(a, min(b, start)) for a, b in model.exons if a < start])
    return sequence[leader : leader + length]


def coding_sequences(models: Sequence[Transcript], fasta: Path) -> Iterator[tuple[Transcript, str]]:
    by_name, by_contig = defaultdict(list), defaultdict(list)
    for model in models:
        by_name[model.name].append(model)
        by_contig[contig_code(model.contig)].append(model)
    for name, sequence in read_fasta(fasta):
        sequence, name = sequence.replace("U", "T"), name.partition("|")[0]
        if found := by_name.pop(name, None) or by_name.pop(name.partition(".")[0], None):
            yield from ((model, _from_transcript(model, sequence)) for model in found)
        elif (code := contig_code(name)) <= MITOCHONDRION:
            yield from ((model, _from_genome(model, sequence)) for model in by_contig.pop(code, []))


def completed(cds: str) -> str:
    """Adds the bases with which a poly-A tail completes a last T or TA to a stop codon."""
    rest = len(cds) % 3
    return cds + "A" * (3 - rest) if rest and cds[-rest:] in ("T", "TA") else cds


def fault(model: Transcript, cds: str) -> str | None:
    """Says why the CDS cannot be trusted, if it cannot."""
    if model.incomplete:
        return "the CDS is marked incomplete"
    if len(cds) - _length(model.coding) not in range(-_length(model.coding) % 3 + 1):
        return "the CDS is not whole codons of the annotated length"
    cds = completed(cds)
    if len(cds) % 3 or len(cds) < 9:
        return "the CDS is not whole codons of the annotated length"
    if cds.strip("ACGT"):
        return "the CDS has unknown bases"
    if sum(a != b for a, b in zip(cds[:3], "ATG", strict=True)) > 1:
        return "the CDS has no start codon"
    protein = translate(cds, model.mitochondrial)
    if not protein.endswith("*"):
        return "the CDS has no stop codon"
    stops = {cds[3 * found.start() :][:3] for found in re.finditer(r"\*", protein[:-1])}
    if stops - ({"TGA"} if _SELENOPROTEINS.fullmatch(model.gene) else set()):
        return "the CDS has an internal stop"
    return None
