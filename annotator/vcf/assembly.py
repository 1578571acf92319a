"""Recognises the assembly from the header, and checks or finds it from REF bases."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain
from math import log
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np

from annotator.alleles import NO_BASE, Alleles
from annotator.contigs import ASSEMBLIES, CHROMOSOMES, FOREIGN, LENGTHS, contig_code
from annotator.effects import find_effects
from annotator.errors import InputError, LineError
from annotator.notes import Note
from annotator.protein import BASE_CODES
from annotator.scorer import Scorer
from annotator.summary import Summary
from annotator.transcripts import Transcripts
from annotator.vcf.chunks import PADDING, Chunk, Piece, chunks
from annotator.vcf.header import Header
from annotator.vcf.lines import Lines

_NAMES = {
    "GRCh37": r"grch37|hg19|hs37|(?<![a-z0-9])b37|g1k_v37|assembly19",
    "GRCh38": r"grch38|hg38|hs38|(?<![a-z0-9])b38|assembly38",
}
_OTHER_NAMES = r"chm13|(?<![a-z0-9])(hs1|hg1[678]|ncbi3[456]|b36|mm(9|10|39)|grcm3\d)(?![a-z0-9])"
DECISIVE = log(1000)
SAMPLE = 4000  # records of a chunk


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

    def __init__(self, transcripts: Transcripts, header: Header, declared: str | None) -> None:
        self._transcripts, self._declared = transcripts, declared
        self._records = 0
        self._agree: Counter[str] = Counter()
        self._differ: Counter[str] = Counter()
        self._human = any(contig_code(name) != FOREIGN for name in header.contigs)
        self._example = next(iter(header.contigs), None)

    def add(self, lines: Lines) -> None:
        if not len(lines):
            return
        self._human |= bool((lines.contigs != FOREIGN).any())
        self._example = self._example or lines.chrom(0)
        records = np.flatnonzero(lines.contigs < len(CHROMOSOMES))
        ref = BASE_CODES[lines.text[lines.ref_starts[records]]]
        # Records at one place are one observation.
        loci, first = np.unique(lines.loci[records[ref != NO_BASE]], return_index=True)
        step = len(loci) // SAMPLE + 1
        loci, ref = loci[::step], ref[ref != NO_BASE][first[::step]]
        self._records += len(loci)
        # Of two different REF bases at a coding place, at least one is a mismatch.
        probes = [Alleles(loci, bases, bases ^ 2, {}) for bases in (ref, ref ^ 1)]
        for assembly in ASSEMBLIES:
            placement = self._transcripts.on(assembly)
            effects = (find_effects(self._transcripts, placement, probe) for probe in probes)
            differ, other = (set(found.allele[found.note != 0].tolist()) for found in effects)
            self._differ[assembly] += len(differ)
            self._agree[assembly] += len(other - differ)

    def _support(self, assembly: str) -> float:
        """The log odds of what was seen if the assembly is right, against places drawn by chance.

        By chance a base agrees 1 time in 4; on the right assembly, 99 in 100. A short list of
        variants is also far likelier than chance to lie in coding exons.
        """
        coding = self._agree[assembly] + self._differ[assembly]
        listed = coding * log(0.9 / 0.05) + (self._records - coding) * log(0.1 / 0.95)
        bases = self._agree[assembly] * log(0.99 / 0.25) + self._differ[assembly] * log(0.01 / 0.75)
        return bases + (float(np.logaddexp(0, listed)) - log(2) if bases > 0 else 0)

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

    def check_human(self) -> None:
        if self._example and not self._human:
            raise InputError(
                f"it is not on a human assembly: it has contigs such as {self._example!r}, and "
                "none such as chr1, 1 or NC_000001.11"
            )

    def undecided(self) -> InputError:
        return InputError(
            "its header does not name the assembly, and its REF bases do not settle it (they "
            f"agree {self._counts()} coding places): give --assembly GRCh37 or GRCh38"
        )


def check_mismatches(chunk: Summary, assembly: str | None, lines_before: int) -> None:
    """Catches a file that changes assembly part of the way through."""
    wrong, right = chunk.notes["ref_mismatch"], chunk.scored["GAE"] + chunk.scored["SHINE"]
    if wrong >= 20 and wrong > 2 * right:
        raise InputError(
            f"after line {lines_before}, {wrong} coding alleles have a REF that is not "
            f"{assembly}'s: these records are on another assembly"
        )


def settle_assembly(
    scorer: Scorer, header: Header, body: Iterator[Chunk], given: str | None
) -> tuple[str | None, Iterator[Chunk], Evidence | None]:
    """The assembly and all the chunks; also the evidence, if REF bases have yet to confirm it.

    The output's header names the assembly, so without one the records wait in a temporary file.
    """
    declared = declared_assembly(header, given)
    evidence = Evidence(scorer.transcripts, header, declared)
    if declared:
        return declared, body, evidence
    waiting = SpooledTemporaryFile(16 << 20)  # noqa: SIM115
    assembly, needed, line_count = None, False, header.line_count
    for chunk in body:
        try:
            lines = Lines(chunk.text(), header.columns)
        except LineError as error:
            raise error.after(line_count) from None
        line_count += lines.count
        evidence.add(lines)
        if assembly := evidence.verdict():
            body = chain([chunk], body)
            break
        waiting.write(lines.text[:-PADDING].data)
        needed = needed or any(_has_scores(scorer, lines, name) for name in ASSEMBLIES)
    evidence.check_human()
    if needed and not assembly:
        raise evidence.undecided()
    return assembly, chain(chunks(_replayed(waiting)), body), None


def _has_scores(scorer: Scorer, lines: Lines, assembly: str) -> bool:
    stops = lines.loci + (lines.ref_stops - lines.ref_starts)
    near = scorer.transcripts.on(assembly).regions.touch(lines.loci, stops)
    scores = scorer.alleles(lines.alleles(np.flatnonzero(near))[0], assembly)
    return bool((scores.changed | (scores.note & Note.SPLICE_BOUNDARY != 0)).any())


def _replayed(file: IO[bytes]) -> Iterator[Piece]:
    with file:
        file.seek(0)
        yield from iter(lambda: file.read(1 << 18), b"")
