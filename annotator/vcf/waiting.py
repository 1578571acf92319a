"""Holds back a batch whose codons a later batch may share, and keeps the output in order.

Batches are scored apart, on the guess that they do not affect each other. That is nearly always
right. Where it is wrong, both are scored again with each other's alleles. A codon may be split by
an intron, so the partner can come many batches later; what lies between waits in a temporary file.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, NamedTuple

import numpy as np

from annotator.genome.contigs import CONTIG_SHIFT, MITOCHONDRION
from annotator.genome.placement import LONGEST_INTRON
from annotator.genome.shared_codons import Members, SharedCodons, may_interact
from annotator.scoring.summary import Summary
from annotator.support.arrays import Array, among, run_starts
from annotator.vcf.batch import Batch
from annotator.vcf.output import Data

_IN_MEMORY = 8 << 20
MOST_WAITING = 64  # batches; only a file that repeats one place without end comes near it
UNSORTED = (
    "the records are not sorted, so alleles that share a codon may have been missed; "
    "`bcftools sort` mends that"
)


class Rendered(NamedTuple):
    batch: Batch
    codons: SharedCodons
    parts: list[Data]
    summary: Summary


@dataclass
class _Waiting:
    rendered: Rendered
    unfinished: Array  # the codons that later records may alter
    reach: int  # the last locus of those
    foreign: Members = field(default_factory=dict)
    # The batches after it that are finished already.
    after: IO[bytes] = field(default_factory=lambda: SpooledTemporaryFile(_IN_MEMORY))  # noqa: SIM115
    summaries: list[Summary] = field(default_factory=list)

    def receive(self, members: Members) -> None:
        for codon, own in members.items():
            self.foreign.setdefault(codon, []).extend(own)


class Order:
    """Watches whether records come sorted: by position, and each chromosome's together."""

    def __init__(self) -> None:
        self.is_sorted, self._last, self._seen = True, -1, set[int]()

    def add(self, loci: Array) -> None:
        loci = np.concatenate([[self._last], loci])
        contigs = loci >> CONTIG_SHIFT
        backwards = (loci[1:] < loci[:-1]) & (contigs[1:] == contigs[:-1])
        entered = [
            each for each in contigs[run_starts(contigs)][1:].tolist() if each <= MITOCHONDRION
        ]
        if (contigs[1:][backwards] <= MITOCHONDRION).any() or self._seen & set(entered):
            self.is_sorted = False
        self.is_sorted &= len(set(entered)) == len(entered)
        self._last, self._seen = int(loci[-1]), self._seen | set(entered)


class WaitingRoom:
    """Takes batches in order, and passes their bytes and summaries on once they are final."""

    def __init__(
        self,
        render: Callable[[Batch, Members], Rendered],
        write: Callable[[Iterable[Data]], None],
        count: Callable[[Summary], None],
    ) -> None:
        self._render, self._write, self._count = render, write, count
        self._queue: list[_Waiting] = []
        self._order, self._batches = Order(), 0

    @property
    def may_have_missed_codons(self) -> bool:
        return self._batches > 1 and not self._order.is_sorted

    def add(self, rendered: Rendered) -> None:
        loci = rendered.batch.loci
        if not len(loci):
            self._pass_on(len(self._queue), rendered.parts, [rendered.summary])
            return
        self._batches += 1
        if self._order.is_sorted:
            self._order.add(loci)
        last = int(loci[-1])
        new = _Waiting(rendered, *rendered.codons.unfinished(last))
        for earlier in self._queue:
            codons = rendered.codons.codons
            if len(shared := codons[among(codons, np.sort(earlier.unfinished))]):
                before, after = (x.codons.members(shared) for x in (earlier.rendered, rendered))
                if any(may_interact(before[codon], after[codon]) for codon in after):
                    earlier.receive(after)
                    new.receive(before)
        self._queue.append(new)
        for each in list(self._queue):
            on_the_way = each.reach - LONGEST_INTRON <= last <= each.reach
            if not (len(each.unfinished) and on_the_way) or len(self._queue) > MOST_WAITING:
                self._release(each)

    def close(self) -> None:
        while self._queue:
            self._release(self._queue[0])

    def _release(self, waiting: _Waiting) -> None:
        place = next(i for i, each in enumerate(self._queue) if each is waiting)
        del self._queue[place]
        final = waiting.rendered
        if waiting.foreign:
            final = self._render(final.batch, waiting.foreign)
        with waiting.after as after:
            after.seek(0)
            parts = chain(final.parts, iter(lambda: after.read(_IN_MEMORY), b""))
            self._pass_on(place, parts, [final.summary, *waiting.summaries])

    def _pass_on(self, place: int, parts: Iterable[Data], summaries: list[Summary]) -> None:
        """Writes what is final, or puts it behind the batch that still waits before it."""
        if place:
            for part in parts:
                self._queue[place - 1].after.write(part)
            self._queue[place - 1].summaries += summaries
        else:
            self._write(parts)
            for summary in summaries:
                self._count(summary)
