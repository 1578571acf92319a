"""Places a change that is named on a transcript, by its bases or its residues, on the genome."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from annotator.errors import InputError
from annotator.genome.alleles import Allele
from annotator.genome.changes import Change, ProteinChange
from annotator.genome.placement import SPLICE_REGION, Exon
from annotator.genome.sequences import BASES, reverse_complement, translate
from annotator.genome.transcripts import Coding, Transcripts
from annotator.genome.translation import protein_change
from annotator.names.edits import Edit, Window, read_edit, spelt
from annotator.names.named import Named

_POSITION = r"([-*]?\d{1,9})([-+]\d{1,9})?"
_CODING = re.compile(rf"c\.{_POSITION}(?:_{_POSITION})?([a-z]\S*)", re.I)
NOT_ASSESSED = "not assessed: the index has no untranslated exons, so give the genomic variant"


def is_coding(text: str) -> bool:
    return text[:2].lower() == "c."


def _causes(coding: Coding, change: Change) -> Iterator[Change]:
    """Gives each SNV, deletion or duplication of the CDS that makes a protein change."""
    cds, first = coding.cds, 3 * change.start
    if len(change.ref) == len(change.alt) == 1:
        codon = cds[first : first + 3]
        for i, base in ((i, base) for i in range(3) for base in BASES):
            if translate(codon[:i] + base + codon[i + 1 :], coding.mitochondrial) == change.alt:
                yield Change(first + i, codon[i], base)
    elif change.can_slide:
        size, leftmost = 3 * change.size, first - 3 * change.slack_left(coding.protein)
        for at in range(max(leftmost - 2, 0 if change.ref else size), first + 3):
            deletion, duplication = (cds[at : at + size], ""), ("", cds[at - size : at])
            guess = Change(at, *(deletion if change.ref else duplication))
            if guess.size == size and protein_change(coding, guess, {}) == change:
                yield guess


@dataclass(frozen=True)
class Placed:
    """A transcript on one assembly."""

    index: Transcripts
    transcript: int
    assembly: str
    exons: list[Exon]

    def exon_of(self, start: int, stop: int) -> Exon | None:
        return next((exon for exon in self.exons if exon.holds(start, stop)), None)

    def has(self, start: int, stop: int) -> bool:
        """Says whether the assembly has the codons at both ends, with the transcript's bases."""
        own = self.index.on(self.assembly).own_bases.get(self.transcript, ())
        differs = any(start // 3 <= at // 3 <= (stop - 1) // 3 for at in own)
        return not differs and all(self.exon_of(at, at + 1) for at in (start, stop - 1))

    def _locus(self, at: int, intronic: int) -> int:
        exon = self.exon_of(at, at + 1)
        if not exon:
            raise InputError(f"base {at + 1} has no known place: give the protein change")
        edge = exon.offset if intronic < 0 else exon.offset + exon.length - 1
        if intronic and at != edge:
            raise InputError(f"no intron lies {'before' if intronic < 0 else 'after'} c.{at + 1}")
        return exon.locus(at + intronic)

    def bases_changed(self, first: tuple[int, int], last: tuple[int, int], text: str) -> Named:
        """Takes two positions, each a place in the CDS and a distance into the intron."""
        loci = self._locus(*first), self._locus(*last)
        reverse = self.exons[0].reverse
        if reverse:  # negated loci rise along the transcript, as `read_edit` needs
            edit = read_edit(text, -loci[0], -loci[1]).flipped()
            edit = edit._replace(start=1 - edit.stop, stop=1 - edit.start)
        else:
            edit = read_edit(text, *loci)
        window = Window.around(edit, self.index, self.exons)
        if window.contradicts(edit):
            found = window.between(edit.start, edit.stop)
            found = reverse_complement(found) if reverse else found
            raise InputError(f"the transcript has {found[:40]} at c.{first[0] + 1}")
        allele, whole = spelt(edit, window)
        return Named(self.assembly, (allele,), whole, self.transcript)

    def _allele(self, exon: Exon, change: Change) -> Allele:
        start = exon.locus(change.stop - 1 if exon.reverse else change.start)
        edit = Edit(start, start + len(change.ref), change.ref, change.alt)
        edit = edit.flipped() if exon.reverse else edit
        if not change.can_slide:
            return Allele(start, edit.ref.encode(), edit.alt.encode())
        return spelt(edit, Window.around(edit, self.index, [exon]))[0]

    def residues_changed(self, change: Change) -> Named:
        coding = self.index.coding(self.transcript)
        found = ProteinChange(self.transcript, coding.protein, change)
        named = Named(self.assembly, transcript=self.transcript, change=found)
        start, stop = 3 * (change.start - change.slack_left(coding.protein)), 3 * change.stop
        if not self.has(3 * change.start, max(stop, 3 * change.start + 1)):
            return named
        edges = (at for exon in self.exons for at in (exon.offset, exon.offset + exon.length))
        junctions = (at for at in edges if 0 < at < len(coding.cds))
        near = any(start - SPLICE_REGION < at < stop + SPLICE_REGION for at in junctions)
        causes = ((self.exon_of(each.start, each.stop), each) for each in _causes(coding, change))
        alleles = {self._allele(exon, cause) for exon, cause in causes if exon}
        return named._replace(alleles=tuple(sorted(alleles)), near_splice=near)


def best_place(places: Iterable[Placed], start: int, stop: int) -> Placed:
    """Gives the first assembly that has a stretch of the CDS as the transcript has it."""
    tried = []
    for each in places:
        if each.has(start, stop):
            return each
        tried.append(each)
    return tried[0]


def read_coding(text: str, index: Transcripts, transcript: int, places: Iterator[Placed]) -> Named:
    """Reads a c. name. `places` are the transcript's on each assembly, the preferred first."""
    match = _CODING.fullmatch(text)
    if not match:
        raise InputError(f"{text!r} is not a coding change such as c.524G>A or c.1521_1523del")
    ends = [match.group(1, 2), match.group(3, 4) if match[3] else match.group(1, 2)]
    if not all(base.isdecimal() for base, _ in ends):
        return Named(next(places).assembly, transcript=transcript, messages=(NOT_ASSESSED,))
    first, last = ((int(base) - 1, int(intronic or 0)) for base, intronic in ends)
    length = 3 * int(index.codon_counts[transcript])
    if not all(0 <= at < length for at, _ in (first, last)):
        raise InputError(f"{text}: the CDS has {length} bases")
    return best_place(places, first[0], last[0] + 1).bases_changed(first, last, match[5])
