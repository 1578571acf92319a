"""Recognises the assembly from the header, and checks or finds it from REF bases."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from math import log
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from annotator.alleles import NO_BASE, Alleles
from annotator.arrays import Array
from annotator.contigs import ASSEMBLIES, CHROMOSOMES, CONTIG_SHIFT, FOREIGN, LENGTHS, contig_code
from annotator.effects import find_effects
from annotator.errors import InputError, LineError
from annotator.notes import Note
from annotator.scorer import Scorer
from annotator.summary import Summary
from annotator.transcripts import Transcripts
from annotator.vcf.batch import Batch, Load
from annotator.vcf.chunks import PADDING, Piece
from annotator.vcf.header import Header
from annotator.vcf.reader import Source

_NAMES = {
    "GRCh37": r"grch37|hg19|hs37|(?<![a-z0-9])b37|g1k_v37|assembly19",
    "GRCh38": r"grch38|hg38|hs38|(?<![a-z0-9])b38|assembly38",
}
_OTHER_NAMES = r"chm13|(?<![a-z0-9])(hs1|hg1[678]|ncbi3[456]|b36|mm(9|10|39)|grcm3\d)(?![a-z0-9])"
DECISIVE = log(1000)
SAMPLE = 4000  # records of a chunk
SUSPICIOUS = 20  # mismatches in a chunk


def named_in(text: str) -> str | None:
    found = [name for name, pattern in _NAMES.items() if re.search(pattern, text, re.I)]
    return found[0] if len(found) == 1 else None


def declared_assembly(header: Header, given: str | None) -> str | None:
    """Contig lengths are proof. A reference's file name is a hint, which `given` overrules."""
    lengths = {
        name: int(length)
        for name, length in header.contigs.items()
        if contig_code(name) < len(CHROMOSOMES) and re.fullmatch("[1-9][0-9]{0,15}", length)
    }
    votes = Counter(
        assembly
        for name, length in lengths.items()
        for assembly in ASSEMBLIES
        if LENGTHS[assembly][contig_code(name)] == length
    )
    if len(votes) == 1:
        (found,) = votes
        if given and given != found:
            raise InputError(f"its contig lengths are those of {found}, but {given} was asked for")
        return found
    if given:
        return given
    if lengths and not votes:
        name, length = next(iter(lengths.items()))
        ours = " and ".join(f"{LENGTHS[a][contig_code(name)]} in {a}" for a in ASSEMBLIES)
        raise InputError(
            f"it is not on a supported human assembly: its contig {name} has length {length}, "
            f"against {ours}"
        )
    files = " ".join(value.rsplit("/", 1)[-1] for value in header.values("reference"))
    if not named_in(files) and (other := re.search(_OTHER_NAMES, files, re.I)):
        raise InputError(
            f"it is not on a supported human assembly: its reference is {other[0]}, "
            "not GRCh37 or GRCh38"
        )
    return named_in(files)


class Evidence:
    """How REF bases in coding exons agree with each assembly."""

    def __init__(self, transcripts: Transcripts, declared: str | None) -> None:
        self._transcripts, self._declared = transcripts, declared
        self._records = 0
        self._agree: Counter[str] = Counter()
        self._differ: Counter[str] = Counter()

    def add(self, loci: Array, ref: Array, alt: Array) -> None:
        """Of records, given the codes of their first bases."""
        usable = np.flatnonzero((loci >> CONTIG_SHIFT < len(CHROMOSOMES)) & (ref != NO_BASE))
        # Records at one place are one observation.
        sample = usable[np.unique(loci[usable], return_index=True)[1]]
        sample = sample[:: len(sample) // SAMPLE + 1]
        self._records += len(sample)
        for assembly in ASSEMBLIES:
            placement = self._transcripts.on(assembly)
            near = sample[placement.regions.touch(loci[sample], loci[sample] + 1)]
            if not len(near):
                continue
            rows, bases = np.arange(len(near)), np.repeat(np.arange(NO_BASE), len(near))
            probes = Alleles(np.tile(loci[near], NO_BASE), bases, bases ^ 1, {})
            effects = find_effects(self._transcripts, placement, probes)
            wrong = np.zeros((NO_BASE + 1, len(near)), bool)  # by base and record
            wrong.flat[effects.allele[effects.note != 0]] = True
            wrong[NO_BASE] = coding = wrong.any(0)
            # Where GRCh37's base is not the transcript's, ALT usually is. That tells nothing.
            self._differ[assembly] += int((wrong[ref[near], rows] & wrong[alt[near], rows]).sum())
            self._agree[assembly] += int((coding & ~wrong[ref[near], rows]).sum())

    def _support(self, assembly: str) -> float:
        """The log odds of what was seen if the assembly is right, against places drawn by chance.

        By chance a base agrees 1 time in 4; on the right assembly, 99 in 100. A short list of
        variants is also far likelier than chance to lie in coding exons.
        """
        coding = self._agree[assembly] + self._differ[assembly]
        bases = self._agree[assembly] * log(0.99 / 0.25) + self._differ[assembly] * log(0.01 / 0.75)
        shares = np.array([0.05, 0.5, 0.9])  # of coding records: by chance, and in two lists
        odds = coding * np.log(shares / 0.05) + (self._records - coding) * np.log(
            (1 - shares) / 0.95
        )
        return bases + (float(np.logaddexp.reduce(odds)) - log(len(shares)) if bases > 0 else 0)

    def _counts(self) -> str:
        return " and ".join(
            f"with {name} at {self._agree[name]} of {self._agree[name] + self._differ[name]}"
            for name in ASSEMBLIES
        )

    def verdict(self) -> str | None:
        """The assembly, once REF bases have settled it. Raises if they rule it out."""
        other, best = sorted(ASSEMBLIES, key=self._support)
        seen = f"in coding exons, REF agrees {self._counts()} places"
        if self._support(best) > max(self._support(other), 0) + DECISIVE:
            if self._declared not in (None, best):
                raise InputError(f"it is on {best}, not {self._declared}: {seen}")
            return best
        if self._support(self._declared or best) < -5 * DECISIVE:
            expected = self._declared or " or ".join(ASSEMBLIES)
            raise InputError(f"it is not on the human assembly {expected}: {seen}")
        return None

    def undecided(self) -> InputError:
        return InputError(
            "its header does not name the assembly, and its REF bases do not settle it (they "
            f"agree {self._counts()} coding places): give --assembly GRCh37 or GRCh38"
        )


class Watch:
    """Checks a file's batches, in order, against the assembly that it is taken to be on."""

    def __init__(self, transcripts: Transcripts, header: Header, assembly: str | None) -> None:
        self._transcripts, self.assembly = transcripts, assembly
        self.evidence, self.confirmed = Evidence(transcripts, assembly), False
        self._human = any(contig_code(name) != FOREIGN for name in header.contigs)
        self._example = next(iter(header.contigs), None)

    def add(self, batch: Batch) -> None:
        if len(batch) and not self.confirmed:
            self._human |= bool((batch.contigs != FOREIGN).any())
            self._example = self._example or batch.names(0)[0]
            self.evidence.add(batch.loci, *batch.first_bases())
            if found := self.evidence.verdict():
                self.assembly, self.confirmed = found, True

    def check(self, batch: Batch, summary: Summary, records_before: int) -> None:
        """Also catches a file that changes assembly part of the way through."""
        if self.assembly:
            self.add(batch)
        if summary.notes["ref_mismatch"] >= SUSPICIOUS:
            alone = Evidence(self._transcripts, self.assembly)
            alone.add(batch.loci, *batch.first_bases())
            try:
                alone.verdict()
            except InputError as error:
                raise InputError(f"after record {records_before}, {error}") from None

    def check_human(self) -> None:
        if self._example and not self._human:
            raise InputError(
                f"it is not on a human assembly: it has contigs such as {self._example!r}, and "
                "none such as chr1, 1 or NC_000001.11"
            )


def settle_assembly(
    scorer: Scorer, vcf: Source, given: str | None
) -> tuple[str | None, Iterator[Load], Watch]:
    """The assembly, all the batches, and the watch to keep on them.

    The output's header names the assembly, so without one the records wait in a temporary file.
    """
    watch = Watch(scorer.transcripts, vcf.header, declared_assembly(vcf.header, given))
    body = vcf.batches(vcf.body)
    if watch.assembly:
        return watch.assembly, body, watch
    with ExitStack() as cleanup:
        waiting = cleanup.enter_context(SpooledTemporaryFile(16 << 20))
        needed, line_count = False, vcf.header.line_count
        for load in body:
            try:
                batch = load()
                watch.add(batch)
                if watch.assembly:
                    body = chain([load], body)
                    break
                needed = needed or any(_has_scores(scorer, batch, name) for name in ASSEMBLIES)
            except LineError as error:
                raise error.after(line_count) from None
            line_count += batch.count
            waiting.write(batch.text[:-PADDING].data)
        watch.check_human()
        if needed and not watch.assembly:
            raise watch.evidence.undecided()
        cleanup.pop_all()
    return watch.assembly, chain(vcf.batches(_replayed(waiting)), body), watch


def _has_scores(scorer: Scorer, batch: Batch, assembly: str) -> bool:
    near = batch.near(scorer.transcripts.on(assembly).regions)
    scores = scorer.alleles(batch.alleles(near)[0], assembly)
    return bool((scores.changed | (scores.note & Note.SPLICE_BOUNDARY != 0)).any())


def _replayed(file: IO[bytes]) -> Iterator[Piece]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(1 << 18), b"")
