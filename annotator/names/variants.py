"""Reads single variants as people write them: `17-7675088-C-T`, `TP53:c.524G>A`, `TP53:p.R175H`."""

import re
from collections.abc import Callable
from functools import lru_cache

from annotator.errors import InputError
from annotator.genome.changes import Change, ProteinChange
from annotator.genome.contigs import ASSEMBLIES
from annotator.genome.transcripts import NO_TRANSCRIPT, Transcripts
from annotator.names import hgvs
from annotator.names.coding import Placed, best_place, is_coding, read_coding
from annotator.names.genomic import read_genomic
from annotator.names.named import Named
from annotator.names.synonyms import Synonyms

LONGEST_NAME = 100_000  # characters
# A name, and a change after the last colon or space. A FASTA id may hold colons itself.
_ON_A_NAME = re.compile(r"(\S+?)(?:\s*:\s*|\s+)([^:\s]+)")
_GENE_IN_BRACKETS = re.compile(r"\([^:\s]+\)$")
_SECOND_SPELLING = re.compile(r"\(((?:\S+:)?p\.\S+)\)|(p\.\S+)")


def name_and_change(text: str) -> tuple[str, str] | None:
    """Splits a variant into the name of its gene, transcript or protein, and the change.

    >>> name_and_change("ENA:AB12 p.L5P")
    ('ENA:AB12', 'p.L5P')
    """
    match = _ON_A_NAME.fullmatch(text)
    return (match[1], match[2]) if match else None


def checked(protein: str, change: Change) -> Change | None:
    """Normalises a change that a user gave. Gives None if it is neither missense nor in-frame."""
    if not set(protein + change.alt) <= set(hgvs.NAMES):
        raise InputError("residues must be upper-case one-letter codes")
    if change.start < 0 or not (protein + "*").startswith(change.ref, change.start):
        raise InputError(f"the protein has no {change.ref or 'gap'} at residue {change.start + 1}")
    if change.stop > len(protein):
        return None
    change = change.normalised(protein)
    return None if change.ref == change.alt or "*" in change.alt or not change.start else change


def residues_changed(protein: str, written: str) -> Change | None:
    return checked(protein, hgvs.parse(written, protein).trimmed())


class Names:
    """Knows proteins by their genes, their transcripts and the FASTA ids in stores."""

    def __init__(self, index: Transcripts, stored: Callable[[str], str | None]) -> None:
        """`stored` gives the sequence of a FASTA id."""
        self._index, self._stored, self._synonyms = index, stored, Synonyms(index)
        self._placed = lru_cache(1024)(self._place)

    def protein(self, name: str) -> tuple[int, str]:
        """Gives a name's preferred transcript and its protein. A FASTA id has NO_TRANSCRIPT."""
        if stored := self._stored(name):
            return NO_TRANSCRIPT, stored
        (transcript, *_), _ = self._transcripts(name)
        return transcript, self._index.protein(transcript)

    def spellings(self, text: str) -> list[str]:
        """Splits off a protein change that follows a change to DNA, as ClinVar writes it."""
        if "p." not in text:
            return [text.strip()]
        *words, last = text.split()
        first, second = " ".join(words).rstrip(",;"), _SECOND_SPELLING.fullmatch(last)
        if not second or not re.search(r"(?i)[:\s][cgm]\.|\d[-:\s]?[ACGTN]+[->][ACGTN]+$", first):
            return [text.strip()]
        change, parts = second[1] or second[2], name_and_change(first)
        if ":" in change:
            return [first, change]
        return [first, f"{parts[0]}:{change}"] if parts and is_coding(parts[1]) else [first]

    def read(self, text: str, assembly: str) -> Named:
        """Reads a variant. Its positions are on `assembly`, unless its accession names another."""
        if len(text) > LONGEST_NAME:
            raise InputError(f"it has over {LONGEST_NAME:,} characters")
        if found := read_genomic(text, self._index, assembly):
            return found
        if re.fullmatch(r"(?i)rs\d+", text):
            raise InputError(f"{text} is an rsID, and the package holds none: give its allele")
        if not (parts := name_and_change(text)):
            raise InputError(
                f"{text!r} is written neither as 17-7675088-C-T nor as TP53:c.524G>A or p.R175H"
            )
        name, written = parts
        try:
            if protein := self._stored(name):
                change = residues_changed(protein, written)
                on_it = ProteinChange(NO_TRANSCRIPT, protein, change) if change else None
                return Named(assembly, change=on_it)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        transcripts, messages = self._transcripts(name)
        return self._on_the_one_that_fits(name, written, transcripts, assembly).saying(*messages)

    def _transcripts(self, name: str) -> tuple[list[int], list[str]]:
        return self._synonyms.transcripts(_GENE_IN_BRACKETS.sub("", name))

    def _place(self, transcript: int, assembly: str) -> Placed:
        exons = self._index.on(assembly).exons_of(transcript)
        return Placed(self._index, transcript, assembly, exons)

    def _on(self, transcript: int, written: str, assembly: str) -> Named:
        places = (self._placed(transcript, x) for x in sorted(ASSEMBLIES, key=assembly.__ne__))
        if is_coding(written):
            return read_coding(written, self._index, transcript, places)
        change = residues_changed(self._index.protein(transcript), written)
        if not change:
            return Named(assembly, transcript=transcript)
        start = 3 * change.start
        return best_place(places, start, start + 3 * len(change.ref or "_")).residues_changed(
            change
        )

    def _on_the_one_that_fits(
        self, name: str, written: str, transcripts: list[int], assembly: str
    ) -> Named:
        """Reads a change on each transcript of a name. Those that fit must agree on its place."""
        fitting, errors = [], []
        for transcript in transcripts:
            try:
                fitting.append(self._on(transcript, written, assembly))
            except InputError as error:
                errors.append(error)
        if not fitting:
            raise InputError(f"{name}: {errors[0]}")
        first, *others = [each for each in fitting if each.alleles or each.change] or fitting
        for other in others:
            if not self._at_one_place(first, other):
                a, b = (self._index.names[each.transcript].decode() for each in (first, other))
                raise InputError(
                    f"{name}: {written} fits two transcripts at different places: "
                    f"give {a}:{written} or {b}:{written}"
                )
        return first

    def _at_one_place(self, a: Named, b: Named) -> bool:
        if self._index.names[a.transcript] == self._index.names[b.transcript]:
            return True  # a store's own copy of a packaged transcript
        if not (a.change and b.change):
            return a.alleles == b.alleles
        loci = set()
        for each, start in ((a, a.change.change.start), (b, b.change.change.start)):
            middle = 3 * start + 1
            exon = self._placed(each.transcript, a.assembly).exon_of(middle, middle + 1)
            loci.add(exon and exon.locus(middle))
        return len(loci) == 1
