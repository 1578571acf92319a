"""Places GRCh38 spans on GRCh37, through UCSC's hg19ToHg38 chain file."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from annotator.errors import InputError
from annotator.genome.contigs import CHROMOSOMES, CONTIG_SHIFT, LENGTHS, contig_code
from annotator.support.arrays import Array, Intervals
from precompute.support.text import open_text
from precompute.transcripts.annotation import Span

_SAME_REGION = 50_000  # bases between lifted pieces of one span


def _blocks(chain: str, number: int) -> Iterator[tuple[int, ...]]:
    """Gives each block's GRCh38 start, size, GRCh37 start, inversion and chain number."""
    head, *rows = chain.strip().splitlines()
    _, old_name, old_size, _, old, old_stop, new_name, new_size, strand, new, *_ = head.split()
    code = contig_code(old_name)
    if code >= len(CHROMOSOMES) or contig_code(new_name) != code:
        return
    if [int(old_size), int(new_size)] != [LENGTHS[a][code] for a in ("GRCh37", "GRCh38")]:
        raise ValueError("its contigs have other lengths")
    base, at_old, at_new = code << CONTIG_SHIFT, int(old), int(new)
    for row in rows:
        size, old_gap, new_gap = [*map(int, row.split()), 0, 0][:3]
        start = at_new if strand == "+" else int(new_size) - at_new - size
        yield base + start, size, base + at_old, strand == "-", number
        at_old, at_new = at_old + size + old_gap, at_new + size + new_gap
    if at_old != int(old_stop):
        raise ValueError(f"chain {number + 1} is cut short")


class Chain:
    """Moves spans of loci from GRCh38 to GRCh37."""

    def __init__(self, path: Path) -> None:
        with open_text(path) as text:
            chains = "".join(x for x in text if not x.startswith("#")).split("chain")[1:]
        try:
            blocks = [block for i, chain in enumerate(chains) for block in _blocks(chain, i)]
        except ValueError as error:
            raise InputError(f"{path} is not a chain from hg19 to hg38: {error}") from None
        if not blocks:
            raise InputError(f"{path} has no chain between human chromosomes")
        self._blocks = np.array(sorted(blocks))
        self._intervals = Intervals(self._blocks[:, 0].copy(), self._blocks[:, :2].sum(1))

    def _pieces(self, spans: list[Span]) -> tuple[Array, ...]:
        """Gives for each overlap with a block the span, its GRCh37 place, strand and chain."""
        starts, stops = np.array(spans).T
        span, found = self._intervals.overlaps(starts, stops)
        new, size, old, inverted, chain = self._blocks[found].T
        first, last = np.maximum(starts[span] - new, 0), np.minimum(stops[span] - new, size)
        start = old + np.where(inverted, size - last, first)
        return span, start, start + last - first, inverted, chain

    def whole(self, spans: list[Span]) -> tuple[list[Span], bool] | None:
        """Lifts spans that one chain holds unbroken, and says whether they are inverted."""
        span, start, stop, inverted, chain = self._pieces(spans)
        unbroken = stop - start == np.diff(spans)[span, 0]
        for number in np.unique(chain):  # the file lists the best chains first
            if len(kept := np.flatnonzero(unbroken & (chain == number))) == len(spans):
                lifted = list(zip(start[kept].tolist(), stop[kept].tolist(), strict=True))
                return lifted, bool(inverted[kept[0]])
        return None

    def parts(self, span: Span) -> list[Span]:
        """Gives the stretches of GRCh37 on which any of the span lies."""
        _, starts, stops, _, _ = self._pieces([span])
        merged: list[Span] = []
        for start, stop in sorted(zip(starts.tolist(), stops.tolist(), strict=True)):
            if merged and start - merged[-1][1] < _SAME_REGION:
                start, before = merged.pop()
                stop = max(stop, before)
            merged.append((start, stop))
        return merged
