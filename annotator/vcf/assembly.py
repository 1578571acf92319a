"""Finds a file's assembly from its header or its REF bases, and watches that it stays so."""

import re
from collections.abc import Iterator
from contextlib import ExitStack
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO

from annotator.errors import InputError, LineError
from annotator.genome.contigs import (
    ASSEMBLIES,
    CHROMOSOMES,
    FOREIGN,
    LENGTHS,
    MITOCHONDRION,
    assembly_named_in,
    contig_code,
)
from annotator.genome.effects import find_effects
from annotator.genome.ref_tally import RefTally
from annotator.genome.transcripts import Transcripts
from annotator.notes import Note
from annotator.scoring.summary import Summary
from annotator.vcf.batch import Batch, Load
from annotator.vcf.chunks import PADDING, Piece
from annotator.vcf.header import Header
from annotator.vcf.reader import Source

_OTHER_NAMES = r"chm13|(?<![a-z0-9])(hs1|hg1[678]|ncbi3[456]|b36|mm(9|10|39)|grcm3\d)(?![a-z0-9])"
SUSPICIOUS = 20  # mismatches in a chunk


def _chromosome_lengths(header: Header) -> dict[str, int]:
    return {
        name: int(length)
        for name, length in header.contigs.items()
        if contig_code(name) < len(CHROMOSOMES) and re.fullmatch("[1-9][0-9]{0,15}", length)
    }


def _assemblies_that_fit(lengths: dict[str, int]) -> set[str]:
    return {
        assembly
        for name, length in lengths.items()
        for assembly in ASSEMBLIES
        if LENGTHS[assembly][contig_code(name)] == length
    }


def _false_lengths(header: Header) -> str | None:
    """Describes contig lengths that fit no assembly. Some callers write the last position seen."""
    lengths = _chromosome_lengths(header)
    if not lengths or _assemblies_that_fit(lengths):
        return None
    name, length = next(iter(lengths.items()))
    ours = " and ".join(f"{LENGTHS[each][contig_code(name)]} in {each}" for each in ASSEMBLIES)
    return f"its contig {name} has length {length}, against {ours}"


def declared_assembly(header: Header, given: str | None) -> str | None:
    """Gives the assembly that the header or the user names, if either does.

    Contig lengths are proof. A reference's file name is a hint, which `given` overrules, and
    which does not outweigh false lengths: only REF bases do.
    """
    if len(fitting := _assemblies_that_fit(_chromosome_lengths(header))) == 1:
        (found,) = fitting
        if given and given != found:
            raise InputError(f"its contig lengths are those of {found}, but {given} was asked for")
        return found
    if given:
        return given
    files = " ".join(value.rsplit("/", 1)[-1] for value in header.values("reference"))
    if not assembly_named_in(files) and (other := re.search(_OTHER_NAMES, files, re.I)):
        raise InputError(
            f"it is not on a supported human assembly: its reference is {other[0]}, "
            "not GRCh37 or GRCh38"
        )
    return None if _false_lengths(header) else assembly_named_in(files)


class Watch:
    """Checks a file's batches, in order, against the assembly that it is taken to be on."""

    def __init__(self, transcripts: Transcripts, header: Header, assembly: str | None) -> None:
        self._transcripts, self.assembly = transcripts, assembly
        self.tally, self.confirmed = RefTally(transcripts, assembly), False
        self._human = any(contig_code(name) != FOREIGN for name in header.contigs)
        self._example = next(iter(header.contigs), None)

    def add(self, batch: Batch) -> None:
        if len(batch) and not self.confirmed:
            self._human |= bool((batch.contigs != FOREIGN).any())
            self._example = self._example or batch.names(0)[0]
            self.tally.add(batch.loci, *batch.first_bases())
            if found := self.tally.verdict():
                self.assembly, self.confirmed = found, True

    def check(self, batch: Batch, summary: Summary, records_before: int) -> None:
        """Adds a scored batch, and catches a file that changes assembly part of the way through."""
        if self.assembly:
            self.add(batch)
        if summary.notes["ref_mismatch"] >= SUSPICIOUS:
            alone = RefTally(self._transcripts, self.assembly)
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
    transcripts: Transcripts, vcf: Source, given: str | None
) -> tuple[str | None, Iterator[Load], Watch]:
    """Gives the assembly, all the file's batches, and the watch to keep on them.

    The output's header names the assembly, so until it is known the records wait in a temporary
    file.
    """
    watch = Watch(transcripts, vcf.header, declared_assembly(vcf.header, given))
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
                needed = needed or any(
                    _changes_a_protein(transcripts, batch, name) for name in ASSEMBLIES
                )
            except LineError as error:
                raise error.after(line_count) from None
            line_count += batch.count
            waiting.write(batch.text[:-PADDING].data)
        watch.check_human()
        if not watch.assembly and (lengths := _false_lengths(vcf.header)):
            raise InputError(
                f"it is not on a supported human assembly: {lengths}. If the lengths are false, "
                "as some callers write them, give --assembly"
            )
        if needed and not watch.assembly:
            raise watch.tally.undecided()
        cleanup.pop_all()
    return watch.assembly, chain(vcf.batches(_replayed(waiting)), body), watch


def _changes_a_protein(transcripts: Transcripts, batch: Batch, assembly: str) -> bool:
    placement = transcripts.on(assembly)
    near = batch.near(placement.regions)
    alleles, _ = batch.alleles(near[batch.contigs[near] != MITOCHONDRION])  # which both share
    effects = find_effects(transcripts, placement, alleles)
    return bool((effects.changed | (effects.note & Note.SPLICE_BOUNDARY != 0)).any())


def _replayed(file: IO[bytes]) -> Iterator[Piece]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(1 << 18), b"")
