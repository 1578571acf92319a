"""Finds the coding bases at which an assembly is not the transcripts."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from annotator.errors import InputError, within
from annotator.genome.contigs import CONTIG_SHIFT, MITOCHONDRION, contig_code, locus
from annotator.genome.placement import DIFFERENCE
from annotator.genome.sequences import BASES, reverse_complement
from annotator.spreadsheets import cells
from annotator.support.arrays import Array
from precompute.sources.label_tables import read_table
from precompute.support.text import read_fasta
from precompute.transcripts.segments import Segment


def read_differences(path: Path) -> Array:
    """Reads a table of GRCh37's own bases."""
    columns = ["chrom", "pos", "grch37_base"]
    found = []
    for line, contig, position, base in read_table(path, columns)[columns].itertuples():
        with within(f"{path}: line {line}"):
            if base.upper() not in [*BASES]:
                raise InputError(f"its grch37_base is {base!r}, not A, C, G or T")
            at = locus(cells.chromosome(contig), int(cells.position(position)) - 1)
            found.append((at, BASES.index(base.upper())))
    return np.unique(np.array(found, DIFFERENCE))


def find_differences(genome: Path, assembly: str, placed: Iterable[tuple[str, Segment]]) -> Array:
    """Compares a genome with each segment of each CDS. Its unknown bases are passed over."""
    by_contig = defaultdict(list)
    for cds, segment in placed:
        by_contig[segment.start >> CONTIG_SHIFT].append((cds, segment))
    found, compared = [], 0
    for name, sequence in read_fasta(genome):
        code = contig_code(name)
        for cds, (start, length, offset, reverse) in (
            by_contig[code] if code < MITOCHONDRION else ()
        ):
            ours, first = cds[offset : offset + length], start - (code << CONTIG_SHIFT)
            ours, theirs = (
                reverse_complement(ours) if reverse else ours,
                sequence[first : first + length],
            )
            compared += len(theirs) - theirs.count("N")
            if ours != theirs:
                pairs = enumerate(zip(ours, theirs, strict=False), start)
                found += [(at, BASES.index(b)) for at, (a, b) in pairs if a != b and b in BASES]
    if len(found) >= compared / 10:
        raise InputError(
            f"{genome} is not {assembly}: it differs from the transcripts at {len(found):,} of "
            f"{compared:,} coding bases"
        )
    return np.unique(np.array(found, DIFFERENCE))
