"""The segments in which a CDS lies on an assembly, and the tables that list them."""

import re
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from annotator.errors import InputError, within
from annotator.genome.contigs import MITOCHONDRION, contig_code, locus
from precompute.sources.label_tables import read_table
from precompute.transcripts.annotation import Span

_BLOCK = re.compile(r"(\d{1,10})-(\d{1,10})(?::(\d{1,9}))?")


class Segment(NamedTuple):
    """A stretch of loci that reads a CDS without a gap, from `offset` on."""

    start: int
    length: int
    offset: int
    reverse: bool

    @property
    def stop(self) -> int:
        return self.start + self.length

    def origin(self) -> tuple[int, bool]:
        """Two segments agree where they overlap just if this is the same for both."""
        return self.stop + self.offset if self.reverse else self.start - self.offset, self.reverse


def segments_of(spans: Sequence[Span], reverse: bool) -> list[Segment]:
    """Takes the spans of a whole CDS, from its 5' end."""
    offsets = accumulate((stop - start for start, stop in spans), initial=0)
    return [Segment(a, b - a, at, reverse) for (a, b), at in zip(spans, offsets, strict=False)]


def _segments_in(contig: str, strand: str, blocks: str) -> list[Segment]:
    """Reads `start-end:n` items. Without their `n`, they must be the whole CDS."""
    if strand not in ("+", "-"):
        raise InputError(f"its strand is {strand!r}, not + or -")
    items = [_BLOCK.fullmatch(item.strip()) for item in blocks.split(",")]
    found = [item for item in items if item and int(item[1]) <= int(item[2])]
    if len(found) < len(items):
        raise InputError("its blocks must be written as start-end:n, with commas between them")
    spans, reverse = (
        [(locus(contig, int(x[1]) - 1), locus(contig, int(x[2]))) for x in found],
        strand == "-",
    )
    if not all(item[3] for item in found):
        return segments_of(sorted(spans, reverse=reverse), reverse)
    return [
        Segment(a, b - a, int(x[3]) - 1, reverse) for (a, b), x in zip(spans, found, strict=True)
    ]


class Isoform(NamedTuple):
    transcripts: list[str]
    gene: str
    segments: list[Segment]


def _read(path: Path, names: str, blocks: str) -> list[Isoform]:
    columns = [names, "gene", "chrom", "strand", blocks]
    rows = []
    for line, own, gene, contig, strand, text in read_table(path, columns)[columns].itertuples():
        if text and contig_code(contig) <= MITOCHONDRION:
            with within(f"{path}: line {line}"):
                rows.append(Isoform(own.split("|"), gene, _segments_in(contig, strand, text)))
    return rows


def read_placements(path: Path) -> dict[str, list[Segment]]:
    """Reads where transcripts lie, whole or in part, by their ids."""
    return {row.transcripts[0]: row.segments for row in _read(path, "transcript", "blocks")}


def read_isoforms(path: Path) -> list[Isoform]:
    """Reads the coding exons of transcripts that come without a sequence."""
    return _read(path, "transcripts", "cds_exons")
