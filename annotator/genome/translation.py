"""What a change to a coding sequence does to its protein."""

from collections.abc import Mapping
from typing import NamedTuple

from annotator.genome.changes import Change
from annotator.genome.sequences import translate
from annotator.genome.transcripts import Coding

# Disease expansions of alanine and glutamine start from runs of about ten.
SHORTEST_RUN, LONG_RUN = 3, 8

OwnBases = Mapping[int, str]  # by place in the CDS: the assembly's bases, where they are others


def codons_of(change: Change) -> range:
    """Gives the codons that a trimmed change alters. An insertion between two alters neither."""
    return range(change.start // 3, -(-change.stop // 3))


def within_codons(own: OwnBases, change: Change) -> OwnBases:
    codons = codons_of(change)
    return {at: base for at, base in own.items() if at // 3 in codons}


def with_bases(cds: str, own: OwnBases) -> str:
    for at, base in own.items():
        cds = cds[:at] + base + cds[at + 1 :]
    return cds


def protein_change(coding: Coding, change: Change, own: OwnBases) -> Change | None:
    """Translates an in-frame change. Gives None if it loses the start or stop, or gains a stop.

    The change is made beside the `own` bases, and the result is set against the transcript's
    protein, which is the one that has scores.
    """
    cds, protein, mitochondrial = coding
    if change.start == len(cds):
        return None
    # The codons that it touches, and the one after them.
    start, stop = change.start // 3 * 3, min(len(cds), change.stop // 3 * 3 + 3)
    if start == 0:  # what follows a deletion may restore the start codon
        stop = min(len(cds), stop + 3)
    genome = with_bases(cds, own) if own else cds
    mutant = genome[start : change.start] + change.alt + genome[change.stop : stop]
    ref, alt = translate(cds[start:stop], mitochondrial), translate(mutant, mitochondrial)
    if start == 0:
        if mutant[:3] != cds[:3]:
            return None
        ref, alt = "M" + ref[1:], "M" + alt[1:]
    if stop == len(cds):
        if not alt.endswith("*"):
            return None
        ref, alt = ref[:-1], alt[:-1]
    # A selenocysteine that stays is trimmed away here, as the stop that it translates to.
    found = Change(start // 3, ref, alt).trimmed()
    if "*" in found.alt:
        return None
    return Change(found.start, protein[found.start : found.stop], found.alt).normalised(protein)


class Truncation(NamedTuple):
    """The first residue that a frameshift, a new stop, or a lost start or stop changes."""

    position: int
    residues: str  # what stands there instead, up to a stop or to the end of the known sequence
    shifted: bool  # whether they are read in another frame


def truncation(coding: Coding, change: Change, own: OwnBases) -> Truncation:
    """Describes a change that shifts the frame, or for which `protein_change` gives None."""
    cds, _, mitochondrial = coding
    mutant, start = change.apply(with_bases(cds, own)), change.start // 3 * 3
    shifted = len(mutant) % 3 != 0
    if mutant[:3] != cds[:3]:
        return Truncation(0, "", shifted)
    ref, alt = translate(cds[start:], mitochondrial), translate(mutant[start:], mitochondrial)
    same = Change(0, ref[:-1], alt).trimmed().start
    return Truncation(start // 3 + same, "".join(alt[same:].partition("*")[:2]), shifted)


def lengthens_a_run(protein: str, change: Change) -> bool:
    """Says whether a normalised change lengthens a run of one residue to LONG_RUN or more."""
    if len(change.alt) <= len(change.ref):
        return False
    before = protein[max(0, change.start - LONG_RUN) : change.start]
    after = protein[change.stop : change.stop + LONG_RUN]
    for flank, inserted in (before[::-1], change.alt), (after, change.alt[::-1]):
        residue = inserted[0]
        old, new = (len(each) - len(each.lstrip(residue)) for each in (flank, inserted))
        if old >= SHORTEST_RUN and old + new >= LONG_RUN:
            return True
    return False
