"""Decides where a transcript lies on each assembly: once, in part, or in several copies."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

from annotator.genome.contigs import PSEUDOAUTOSOMAL, locus
from precompute.transcripts.annotation import Span
from precompute.transcripts.chain import Chain
from precompute.transcripts.segments import Segment


class Placed(NamedTuple):
    copies: list[list[Segment]]  # the first is its usual place
    unread: list[Span]  # where it may lie too, though it is not known which base is which


def _spans(segments: Iterable[Segment]) -> list[Span]:
    return [(each.start, each.stop) for each in segments]


def _agree(segment: Segment, others: Sequence[Segment]) -> bool:
    overlapping = (x for x in others if x.start < segment.stop and segment.start < x.stop)
    return all(each.origin() == segment.origin() for each in overlapping)


def _entangled(first: Sequence[Segment], second: Sequence[Segment]) -> bool:
    ours, theirs = _spans(first), _spans(second)
    return min(ours)[0] < max(theirs)[1] and min(theirs)[0] < max(ours)[1]


def _completed(listed: list[Segment], partial: list[Segment]) -> list[Segment]:
    """Adds to a table's segments those of a chain that it lacks, if the two otherwise agree."""
    origins = {each.origin() for each in listed}

    def is_new(each: Segment) -> bool:
        """It must lie before or after each listed one, on the chromosome as in the CDS."""
        for other in listed:
            first, second = sorted([each, other], key=lambda segment: segment.offset)
            low, high = (second, first) if other.reverse else (first, second)
            if first.offset + first.length > second.offset or low.stop > high.start:
                return False
        return True

    confirmed = any(each.origin() in origins for each in partial)
    if not (confirmed and all(_agree(each, listed) for each in partial)):
        return listed
    return [*listed, *filter(is_new, partial)]


def lifted(on_grch38: Placed, length: int, chain: Chain | None, listed: list[Segment]) -> Placed:
    """Places a transcript on GRCh37, by the chain and by the segments that a table has `listed`.

    Where the two read the same bases differently, neither is trusted.
    """
    own = on_grch38.copies[0] if on_grch38.copies else []
    by_chain = chain.lifted(own) if chain and own else []
    copies = [x for x in by_chain if len(x) == len(own) and sum(y.length for y in x) == length]
    rivals = [copy for copy in copies if listed and _entangled(copy, listed)]
    copies = [[x for x in copy if copy not in rivals or _agree(x, listed)] for copy in copies]
    if listed and not rivals:
        copies.append(reduce(_completed, by_chain, listed))
    if chain and on_grch38.unread:
        by_chain += chain.lifted([Segment(a, b - a, 0, False) for a, b in on_grch38.unread])
    return Placed(
        [copy for copy in copies if copy],
        [span for each in (*by_chain, listed) for span in _spans(each)],
    )


def with_y_copy(placed: Placed, assembly: str) -> Placed:
    """Adds a pseudoautosomal gene's copy on Y. MANE places it on X, and not all callers mask Y."""
    for x_start, y_start, length in PSEUDOAUTOSOMAL[assembly]:
        first, shift = locus("X", x_start), locus("Y", y_start) - locus("X", x_start)
        segments = placed.copies[0] if placed.copies else []
        shared = [each for each in segments if first <= each.start and each.stop <= first + length]
        if shared:
            on_y = [each._replace(start=each.start + shift) for each in shared]
            return placed._replace(copies=[*placed.copies, on_y])
    return placed
