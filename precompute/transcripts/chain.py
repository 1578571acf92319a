"""Places GRCh38 spans on GRCh37, through UCSC's hg19ToHg38 chain file."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from annotator.errors import InputError
from annotator.genome.contigs import CHROMOSOMES, CONTIG_SHIFT, LENGTHS, contig_code
from annotator.support.arrays import Intervals
from precompute.support.text import open_text
from precompute.transcripts.segments import Segment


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
    """Moves segments of a CDS from GRCh38 to GRCh37."""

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

    def lifted(self, segments: Sequence[Segment]) -> list[list[Segment]]:
        """Gives what each chain makes of the segments, which it may cut. The best comes first."""
        starts, lengths, offsets, reverse = np.array(segments).T
        source, found = self._intervals.overlaps(starts, starts + lengths)
        new, size, old, inverted, chain = self._blocks[found].T
        starts, stops, reverse = starts[source], (starts + lengths)[source], reverse[source]
        first, last = np.maximum(starts, new), np.minimum(stops, new + size)
        lifted = np.column_stack(
            [
                old + np.where(inverted, new + size - last, first - new),
                last - first,
                offsets[source] + np.where(reverse, stops - last, first - starts),
                reverse ^ inverted,
            ]
        )
        return [
            [Segment(a, n, at, bool(back)) for a, n, at, back in lifted[chain == number].tolist()]
            for number in np.unique(chain)
        ]
