"""Plain facts that put a score in its setting. Each is read from a store or from curated tables."""

import re
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from annotator.genome.gene_facts import Disease, Domain, GeneFacts
from annotator.genome.sequences import AMINO_ACIDS
from annotator.names.hgvs import NAMES
from annotator.scoring.matrix import residue_means, substitutions_of
from annotator.scoring.records import MOST, UNKNOWN, Record, ResidueFacts
from annotator.scoring.scorer import Scorer
from annotator.scoring.store import key_of
from annotator.scoring.tables import NO_SCORE, SCALE
from annotator.support.arrays import Array

BURIED = 4  # contacts with residues that are not its neighbours in the chain


class Protein(NamedTuple):
    sequence: str
    substitutions: Array  # `GAE` in ten-thousandths by residue and substitute, or NO_SCORE
    means: Array  # by residue
    domains: list[Domain]
    scored_from: str
    facts: ResidueFacts
    known_variants: str


class Explanation(NamedTuple):
    """Each is a text for a table's cell, and empty if it is not known."""

    residue: str = ""
    domain: str = ""
    rank_in_protein: str = ""
    other_substitutions: str = ""
    scored_from: str = ""
    diseases: str = ""
    conservation: str = ""
    burial: str = ""
    known_variants: str = ""


def residues_named_in(hgvsp: str) -> range:
    """Gives the residues that a name spans.

    >>> residues_named_in("p.Glu746_Ala750del")
    range(745, 750)
    """
    numbers = [*map(int, re.findall(r"\d+", hgvsp))]
    return range(numbers[0] - 1, numbers[-1])


def _other_substitutions(scores: list[int], mean: float) -> str:
    known = [pair for pair in zip(scores, AMINO_ACIDS, strict=True) if pair[0] != NO_SCORE]
    if not known:
        return ""
    (lowest, mildest), (highest, worst) = min(known), max(known)
    span = f"{NAMES[mildest]} {lowest / SCALE:.2f} to {NAMES[worst]} {highest / SCALE:.2f}"
    return f"mean {mean:.2f}, from {span}"


def _counted(count: int, thing: str) -> str:
    return f"{count}{' or more' * (count == MOST)} {thing}{'s' * (count != 1)}"


def _conservation(others: int) -> str:
    if others == UNKNOWN:
        return ""
    return f"{_counted(others, 'other amino acid') if others else 'invariant'} in orthologues"


def _burial(contacts: int) -> str:
    if contacts == UNKNOWN:
        return ""
    place = "buried" if contacts >= BURIED else "partly buried" if contacts else "exposed"
    return f"{place}: {_counted(contacts, 'distant contact')}"


def _known_variants(record: Record) -> str:
    if not record.pathogenic + record.benign:
        return ""
    words = f"{record.pathogenic:,} pathogenic and {record.benign:,} benign"
    if record.auroc != NO_SCORE:
        words += f", AUROC {record.auroc / SCALE:.2f}"
    return words + ", benign points withheld" * record.unreliable


def _in_words(diseases: list[Disease]) -> str:
    return "; ".join(f"{name} ({inheritance})" for name, inheritance in diseases)


class Explainer:
    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self.facts = scorer, GeneFacts()
        self.protein = lru_cache(64)(self._protein)

    def _protein(self, name: str) -> Protein:
        """Takes a transcript's id, or a store's FASTA id."""
        index, stored = self._scorer.transcripts, self._scorer.stored_protein(name)
        sequence = stored or index.protein(index.named(name)[0])
        substitutions = substitutions_of(self._scorer, sequence)
        store = self._scorer.store_of(sequence)
        source = store.source(sequence) if store else None
        return Protein(
            sequence,
            substitutions,
            residue_means(substitutions),
            [] if stored else self.facts.domains(name),
            scored_from=(source or "").partition("; checksum")[0],
            facts=self._scorer.residue_facts(sequence),
            known_variants=_known_variants(store.record(key_of(sequence))) if store else "",
        )

    def explain(self, name: str, gene: str, hgvsp: str, gae: float | None) -> Explanation:
        """Explains a change on the protein of that `name`, by its first residue."""
        diseases = _in_words(self.facts.diseases(gene)) if gene else ""
        if not hgvsp:
            return Explanation(diseases=diseases)
        protein, residues = self.protein(name), residues_named_in(hgvsp)
        at, rank = residues.start, ""
        met = (x.name for x in protein.domains if x.start < residues.stop and at < x.stop)
        if gae is not None and (count := np.count_nonzero(protein.substitutions != NO_SCORE)):
            lower = count - np.count_nonzero(protein.substitutions >= round(gae * SCALE))
            share = 100 * lower // count
            rank = f"above {share}% of its substitutions"
        return Explanation(
            f"{at + 1} of {len(protein.sequence)}",
            "; ".join(dict.fromkeys(met)),
            rank,
            _other_substitutions(protein.substitutions[at].tolist(), protein.means[at]),
            protein.scored_from,
            diseases,
            _conservation(int(protein.facts.others[at])),
            _burial(int(protein.facts.contacts[at])),
            protein.known_variants,
        )
