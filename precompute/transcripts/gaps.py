"""Finds the coding sequence of an assembly that no placed transcript reads."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from annotator.notes import Note
from annotator.support.arrays import Array, Intervals, among, expand
from precompute.transcripts.annotation import Span
from precompute.transcripts.segments import Isoform, Segment


class Gap(NamedTuple):
    start: int
    stop: int
    gene: str
    note: Note


class Reading(NamedTuple):
    """One copy of a transcript on the assembly."""

    gene: str
    segments: Sequence[Segment]
    length: int  # of the whole CDS


def _loci(segments: Sequence[Segment], length: int) -> Array:
    """Gives the locus of each base of a CDS, or -1."""
    loci = np.full(length, -1)
    for start, size, offset, reverse in segments:
        loci[offset : offset + size] = np.arange(start, start + size)[:: -1 if reverse else 1]
    return loci


def _codon_keys(loci: Array) -> Array:
    """Gives each codon a number: its first locus, above a hash of where its other two bases lie.

    Neighbours so get neighbouring numbers, which keeps searches in the processor's cache.
    """
    first, second, third = loci[: len(loci) // 3 * 3].reshape(-1, 3).T
    return first << 24 | ((second - first) * 4099 + third - second) & 0xFFFFFF


def _runs(loci: Array) -> Iterator[Span]:
    """Gives the stretches of consecutive loci. A locus may be given several times."""
    loci = np.sort(loci)
    first = np.flatnonzero(np.diff(loci, prepend=-2) > 1)
    lasts = np.append(loci[first[1:] - 1], loci[-1:])
    return zip(loci[first].tolist(), (lasts + 1).tolist(), strict=True)


class ReadCodons:
    """Knows which codons the placed transcripts read."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self._by_gene = defaultdict[str, list[Reading]](list)
        starts, inner = [np.zeros(1, np.int64)], [np.zeros(1, np.int64)]
        for each in readings:
            self._by_gene[each.gene].append(each)
            keys = _codon_keys(_loci(each.segments, each.length))
            starts.append(keys[:1])
            inner.append(keys[1:])
        self._starts, self._inner = np.sort(np.concatenate(starts)), np.sort(np.concatenate(inner))

    def spans(self, gene: str) -> set[Span]:
        return {(x.start, x.stop) for each in self._by_gene.get(gene, ()) for x in each.segments}

    def outside(self, gene: str, loci: Array) -> Array:
        """Keeps the loci that no transcript of the gene has in its CDS."""
        own = [_loci(each.segments, each.length) for each in self._by_gene.get(gene, ())]
        return loci[~among(loci, np.sort(np.concatenate(own)))] if own else loci

    def unread(self, loci: Array) -> Array:
        """Keeps the bases of a whole CDS whose codon no placed transcript has.

        Where a placed transcript only starts, a change is no missense on it, so that codon counts
        as read only if this CDS starts there too.
        """
        keys = _codon_keys(loci)
        read = among(keys, self._inner)
        read[:1] |= among(keys[:1], self._starts)
        return loci.reshape(-1, 3)[~read].ravel()


def _has_a_frame(segments: Sequence[Segment]) -> bool:
    """An alignment with an insertion or a deletion has tiny introns, or is not whole codons."""
    ordered = sorted(segments)
    introns = (after.start - before.stop for before, after in pairwise(ordered))
    return sum(each.length for each in segments) % 3 == 0 and min(introns, default=30) >= 30


def find_gaps(
    readings: Sequence[Reading],
    unread: Iterable[tuple[str, Span]],
    isoforms: Sequence[Isoform],
    gene_of: Mapping[str, str],
) -> list[Gap]:
    """Takes spans in which genes may be `unread`, and the gene of each indexed, unversioned id."""
    read = ReadCodons(readings)
    missing, other = defaultdict[str, set[Span]](set), defaultdict[str, list[Array]](list)
    # A chain also lifts a gene onto its paralogues. Where those are scored, nothing is missing.
    scored = {(x.start, x.stop) for each in readings for x in each.segments}
    anywhere = Intervals(*np.array(sorted(scored), np.int64).reshape(-1, 2).T.copy())
    for gene, span in (each for each in unread if each[1] not in scored):
        loci = np.arange(*span)
        missing[gene].update(_runs(loci[~anywhere.touch(loci, loci + 1)]))
    indexed = [
        [*filter(None, (gene_of.get(x.partition(".")[0]) for x in each.transcripts))]
        for each in isoforms
    ]
    # The table may know a gene by an older or a newer symbol than the index does.
    symbols = {each.gene: genes[0] for each, genes in zip(isoforms, indexed, strict=True) if genes}
    for (_, symbol, segments), is_indexed in zip(isoforms, indexed, strict=True):
        gene = symbols.get(symbol, symbol)
        if is_indexed:
            missing[gene].update((each.start, each.stop) for each in segments)
        else:
            loci = _loci(segments, sum(each.length for each in segments))
            other[gene].append(
                read.unread(loci) if _has_a_frame(segments) else read.outside(gene, loci)
            )
    gaps, none = [], np.empty(0, np.int64)
    for gene in sorted({*missing, *other}):
        lacking = none
        if spans := missing[gene] - read.spans(gene):
            lacking = read.outside(gene, expand(*np.array([*spans]).T)[1])
            gaps += [Gap(*span, gene, Note.NO_TRANSCRIPT) for span in _runs(lacking)]
        elsewhere = np.concatenate([none, *other[gene]])
        elsewhere = elsewhere[~np.isin(elsewhere, lacking)] if len(lacking) else elsewhere
        gaps += [Gap(*span, gene, Note.OTHER_ISOFORM) for span in _runs(elsewhere)]
    return sorted(gaps)
