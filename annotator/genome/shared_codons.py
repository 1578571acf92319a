"""Finds the alleles of a file that share a codon, and what they do together.

Two things make a codon other than the one that an allele was translated in: another allele on the
same haplotype, and a REF beside it that shows the assembly to have another base.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, combinations
from typing import NamedTuple

import numpy as np

from annotator.errors import InputError
from annotator.genome.alleles import Alleles
from annotator.genome.changes import Change
from annotator.genome.effects import Effects, one_effect
from annotator.genome.exon_effect import Effect
from annotator.genome.haplotypes import Carriers, possible_haplotypes
from annotator.genome.placement import LONGEST_INTRON, Placement
from annotator.genome.sequences import BASES, reverse_complement
from annotator.genome.transcripts import Transcripts
from annotator.genome.translation import OwnBases, codons_of, with_bases, within_codons
from annotator.notes import Note
from annotator.support.arrays import Array, among

MOST_NEIGHBOURS = 200  # distinct alleles of a codon; a cohort of a million people has about twenty


class Member(NamedTuple):
    """An allele in a codon. It holds no part of its batch, so it can be handed to another."""

    transcript: int
    bases: Change  # as `Effect.bases`
    mismatch: bool
    carriers: Carriers


Members = dict[int, list[Member]]  # by the codon's place in `Transcripts.codons`


def may_interact(some: list[Member], others: list[Member]) -> bool:
    """Says whether two groups of a codon's alleles may change each other's effects."""
    samples = {sample for member in some for sample in member.carriers}
    share_a_sample = any(not samples.isdisjoint(member.carriers) for member in others)
    return share_a_sample or any(member.mismatch for member in (*some, *others))


class Joint(NamedTuple):
    """Several alleles as one change to the CDS, with the assembly's own bases in their codons."""

    bases: Change
    own: OwnBases


def _joined(cds: str, changes: Iterable[Change]) -> Change:
    """Gives one change that makes them all. They must not overlap."""
    ordered = sorted(changes, key=lambda change: (change.start, change.stop))
    alt, at = "", ordered[0].start
    for change in ordered:
        alt, at = alt + cds[at : change.start] + change.alt, change.stop
    return Change(ordered[0].start, cds[ordered[0].start : at], alt)


def _companions(own: Change, others: Iterable[Change]) -> list[list[Change]]:
    """Gives the ways to add others to an allele: all at once, unless some exclude each other."""
    fitting = [each for each in set(others) if each != own and not each.overlaps(own)]
    if any(a.overlaps(b) for a, b in combinations(fitting, 2)):
        return [[each] for each in fitting]
    return [fitting] if fitting else []


@dataclass
class SharedCodons:
    """The codons that a batch's alleles lie in."""

    index: Transcripts
    placement: Placement
    alleles: Alleles
    effects: Effects
    carriers: Callable[[int], Carriers] | None  # of an allele; None if the file has no samples

    def __post_init__(self) -> None:
        effects = self.effects
        rows = np.flatnonzero(effects.base >= 0)
        codons = effects.base[rows] // 3
        if longer := {r: codons_of(x) for r, x in effects.bases.items() if effects.base[r] < 0}:
            rows = np.append(rows, np.repeat([*longer], [*map(len, longer.values())]))
            codons = np.append(codons, np.fromiter(chain.from_iterable(longer.values()), int))
        # An item for each row of the effects and each codon that it alters.
        self.rows, self.codons = rows, self.index.first_codons[effects.transcript[rows]] + codons

    def _effect(self, row: int, asserted: OwnBases) -> Effect:
        allele, exon = int(self.effects.allele[row]), self.placement.exons[self.effects.exon[row]]
        own = {**self.placement.own_bases.get(int(exon["transcript"]), {}), **asserted}
        place = exon.tolist(), int(self.alleles.loci[allele])
        return one_effect(self.index, *place, *self.alleles.spelling(allele), own)

    def _member(self, row: int) -> Member:
        effects, allele = self.effects, int(self.effects.allele[row])
        mismatch = bool(effects.note[row] & Note.REF_MISMATCH)
        if mismatch or row in effects.bases:
            bases = effects.bases.get(row) or self._effect(row, {}).bases
            assert bases
        else:
            spelt = self.alleles.spelling(allele)
            reverse = self.placement.exons["reverse"][effects.exon[row]]
            bases = Change(
                int(effects.base[row]), *(map(reverse_complement, spelt) if reverse else spelt)
            )
        carriers = self.carriers(allele) if self.carriers else {}
        return Member(int(effects.transcript[row]), bases, mismatch, carriers)

    def _rows_in(self, codons: Array) -> dict[int, list[int]]:
        found, wanted = defaultdict(list), among(self.codons, np.sort(codons))
        for codon, row in zip(
            self.codons[wanted].tolist(), self.rows[wanted].tolist(), strict=True
        ):
            found[codon].append(row)
        return found

    def members(self, codons: Array) -> Members:
        """Gives this batch's alleles in some codons, for another batch that shares those."""
        return {codon: [*map(self._member, rows)] for codon, rows in self._rows_in(codons).items()}

    def unfinished(self, last: int) -> tuple[Array, int]:
        """Gives the codons that a record at the locus `last` or later may still alter.

        Also gives the last locus that they reach, which may lie beyond an intron.
        """
        allele = self.effects.allele[self.rows]
        loci = self.alleles.loci[allele]
        near = np.flatnonzero((loci > last - LONGEST_INTRON) & (loci <= last))
        # An allele's codons end within two bases of it, once it has slid into its exon.
        exon = self.effects.exon[self.rows[near]]
        exons = self.placement.exons.take(exon)
        reach = loci[near] + self.alleles.lengths[allele[near]] + 2
        is_no_snv: Array = self.effects.base[self.rows[near]] < 0
        at_least: Array = exons["start"] + 2 * is_no_snv
        reach = np.maximum(reach, at_least)
        for i in np.flatnonzero(reach > exons["start"] + exons["length"]).tolist():
            if beyond := self.placement.next_exon_start(int(exon[i])):
                reach[i] = beyond + 2
        return self.codons[near[reach >= last]], int(reach.max(initial=0))

    def _crowded(self) -> Array:
        """Gives the codons that may need a look: genotypes are read for no others."""
        mismatch = self.effects.note[self.rows] & Note.REF_MISMATCH != 0
        if not self.carriers:
            return self.codons[mismatch]
        order = np.argsort(self.codons, kind="stable")
        codons, bases = self.codons[order], self.effects.base[self.rows[order]]
        apart = (bases[1:] != bases[:-1]) | (bases[1:] < 0)  # SNVs of one base exclude each other
        return codons[1:][(codons[1:] == codons[:-1]) & apart]

    def resolve(self, foreign: Members) -> dict[int, list[Joint]]:
        """Corrects and notes the effects. Gives, by row, what it may make with its neighbours.

        `foreign` are the alleles of other batches in codons of this one.
        """
        crowded = np.concatenate([self._crowded(), np.array([*foreign], np.int64)])
        if not len(crowded):
            return {}
        joints = defaultdict[int, list[Joint]](list)
        groups = [
            (rows, [*map(self._member, rows), *foreign.get(codon, ())])
            for codon, rows in self._rows_in(crowded).items()
            if len(rows) > 1 or codon in foreign
        ]
        asserted = defaultdict[int, dict[int, str]](dict)
        for rows, members in groups:
            for row in rows if (bases := _asserted_bases(members)) else ():
                asserted[row] |= bases
        for row, bases in asserted.items():
            if not self.effects.note[row] & Note.REF_MISMATCH:
                self.effects.changes.pop(row, None)
                self.effects.record(row, self._effect(row, bases))
        for rows, members in groups:
            for row, joint in self._joints(rows, members):
                joints[row].append(joint)
                self.effects.note[row] |= Note.SAME_CODON
        return joints

    def _joints(self, rows: list[int], members: list[Member]) -> Iterator[tuple[int, Joint]]:
        """The first members are those of the rows."""
        carriers = _distinct_carriers(members)
        if len({bases for bases, _ in carriers}) > MOST_NEIGHBOURS:
            gene = self.index.genes[members[0].transcript].decode()
            raise InputError(f"a codon of {gene} has over {MOST_NEIGHBOURS} different alleles")
        own = {
            **self.placement.own_bases.get(members[0].transcript, {}),
            **_asserted_bases(members),
        }
        cds, distinct = with_bases(self.index.cds(members[0].transcript), own), [*carriers]
        together = defaultdict(set)
        for haplotype in possible_haplotypes([*carriers.values()]):
            for each in haplotype:
                others = (distinct[other][0] for other in haplotype)
                for companions in _companions(distinct[each][0], others):
                    together[distinct[each]].add(_joined(cds, [distinct[each][0], *companions]))
        for row, member in zip(rows, members, strict=False):
            for bases in sorted(together.get(_identity(member), ())):
                yield row, Joint(bases, within_codons(own, bases))


def _asserted_bases(members: Iterable[Member]) -> dict[int, str]:
    """Gives the bases that mismatching REFs show the assembly to have."""
    return {
        at: base
        for start, ref, alt in (member.bases for member in members if member.mismatch)
        for at, (ours, base) in enumerate(zip(ref, alt, strict=True), start)
        if base != ours and base in BASES
    }


def _identity(member: Member) -> tuple[Change, Hashable]:
    return member.bases, (member.mismatch, frozenset(member.carriers.items()))


def _distinct_carriers(members: Iterable[Member]) -> dict[tuple[Change, Hashable], Carriers]:
    """Gives the carriers of each allele that has any. A record that is repeated counts once."""
    return {
        _identity(each): each.carriers for each in members if each.carriers and not each.mismatch
    }
