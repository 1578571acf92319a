"""Our INFO fields: their definitions, and their values for a batch of scores."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np

from annotator.genome.changes import Kind
from annotator.genome.sequences import AMINO_ACIDS, BASES
from annotator.genome.transcripts import NO_TRANSCRIPT, Transcripts
from annotator.names.hgvs import NAMES
from annotator.notes import Note
from annotator.scoring.scores import Scores
from annotator.scoring.tables import NO_POINTS, NO_SCORE
from annotator.support.arrays import Array
from annotator.support.texts import FOUR_DIGITS, numerals, packed


class Field(NamedTuple):
    attribute: str  # of an `Annotation`
    type: str  # a Float is a score, and an Integer is evidence points
    description: str


FIELDS = {
    "GAE": Field("gae", "Float", "Missense pathogenicity, 0 (benign) to 1 (damaging)"),
    "GAE_CADD": Field(
        "gae_cadd", "Float", "GAE joined with CADD PHRED, 0 (benign) to 1 (damaging)"
    ),
    "SHINE": Field("shine", "Float", "In-frame indel pathogenicity, 0 (benign) to 1 (damaging)"),
    "VA_ACMG": Field(
        "acmg", "Integer", "Evidence points from GAE or SHINE: positive PP3, negative BP4"
    ),
    "VA_GENE": Field("gene", "String", "The gene that was scored"),
    "VA_TX": Field("transcript", "String", "The transcript that was scored"),
    "VA_HGVSC": Field("hgvsc", "String", "The coding change on VA_TX"),
    "VA_HGVSP": Field("hgvsp", "String", "The protein change on VA_TX"),
    "VA_NOTE": Field("note", "String", "Why a score or its evidence is withheld"),
    "VA_CIS": Field("cis", "String", "The protein change together with other alleles of its codon"),
    "VA_CIS_GAE": Field("cis_gae", "Float", "GAE of VA_CIS, 0 (benign) to 1 (damaging)"),
}
FROM_GENOTYPES = ("VA_CIS", "VA_CIS_GAE")  # so a list of variants has no use for them


class Column(NamedTuple):
    """One field's values: scores in ten-thousandths, points, or `packed` texts."""

    rows: Array  # those that have a value, in order
    values: Array


Columns = dict[str, Column]  # by field

_RESIDUES = packed([NAMES[letter].encode() for letter in AMINO_ACIDS + "U"])
_PREFIXES = np.add(b"p.", _RESIDUES)
_EXCHANGES = packed([f"{ref}>{alt}".encode() for ref in BASES for alt in BASES])
_SCORES = np.append(b"0." + FOUR_DIGITS, b"1.0000")
_POINTS = packed([b"%d" % points for points in (*range(9), *range(-8, 0))])  # -1 is the last


def definition(field: str) -> str:
    """Gives the field's line for a VCF header."""
    _, kind, description = FIELDS[field]
    return f'##INFO=<ID={field},Number=A,Type={kind},Description="{description} (vcf-annotate)">'


@cache
def _note_text(note: int) -> bytes:
    return "&".join(Note(note).names).encode()


def _overruled(texts: Array, described: Array, names: list[bytes]) -> Array:
    """Puts the names of the longer changes, which come ready, among those made in bulk."""
    if len(places := np.flatnonzero(described >= 0)):
        ready = packed([names[number] for number in described[places].tolist()])
        texts = texts.astype(np.promote_types(texts.dtype, ready.dtype))
        texts[places] = ready
    return texts


def _protein_changes(scores: Scores) -> Column:
    rows = np.flatnonzero(scores.changed)
    numbers = numerals(scores.position[rows] + 1)
    texts = _PREFIXES.take(scores.ref[rows]) + numbers + _RESIDUES.take(scores.alt[rows])
    return Column(rows, _overruled(texts, scores.described[rows], scores.names))


def _coding_changes(scores: Scores) -> Column:
    """A change that was given by its residues has none."""
    rows = np.flatnonzero(scores.changed & ((scores.base >= 0) | (scores.described_bases >= 0)))
    numbers = numerals(scores.base[rows] + 1)
    texts = np.add(b"c.", numbers) + _EXCHANGES.take(scores.exchange[rows])
    return Column(rows, _overruled(texts, scores.described_bases[rows], scores.names))


def _genes(scores: Scores, transcripts: Transcripts) -> Column:
    """Names the gene of each row's transcript, or else that of the gap in which it lies."""
    genes, known = transcripts.genes.take(scores.transcript), scores.transcript != NO_TRANSCRIPT
    if scores.gap_genes:
        rows, names = scores.by_row(scores.gap_genes)
        genes = genes.astype(np.promote_types(genes.dtype, np.array(names, "S").dtype))
        genes[rows], known[rows] = names, True
    (rows,) = known.nonzero()
    return Column(rows, genes[rows])


def _where(present: Array, values: Array) -> Column:
    (rows,) = present.nonzero()
    return Column(rows, values.take(rows))


def _transcripts(scores: Scores, transcripts: Transcripts) -> Column:
    """Names the transcript on which a row's change, or that of its codon, is numbered."""
    numbered = scores.changed & (scores.transcript != NO_TRANSCRIPT)
    if scores.cis:
        numbered[scores.by_row(scores.cis)[0]] = True
    rows, numbers = _where(numbered, scores.transcript)
    return Column(rows, transcripts.names.take(numbers))


def _notes(scores: Scores) -> Column:
    rows, notes = _where(scores.note, scores.note)
    return Column(rows, packed([*map(_note_text, notes.tolist())]))


def _cis_changes(scores: Scores) -> Column:
    rows, cis = scores.by_row(scores.cis)
    return Column(rows, packed([each.name for each in cis]))


def _cis_scores(scores: Scores) -> Column:
    scored = {allele: cis.score for allele, cis in scores.cis.items() if cis.score != NO_SCORE}
    rows, found = scores.by_row(scored)
    return Column(rows, np.array(found, np.int16))


def columns(scores: Scores, transcripts: Transcripts, names: Iterable[str] = FIELDS) -> Columns:
    """Gives the values of the named fields, and spends no time on any other."""
    scored, missense = scores.score != NO_SCORE, scores.kind == Kind.MISSENSE
    makers = {
        "GAE": lambda: _where(scored & missense, scores.score),
        "GAE_CADD": lambda: _where(scores.with_cadd != NO_SCORE, scores.with_cadd),
        "SHINE": lambda: _where(scored & ~missense, scores.score),
        "VA_ACMG": lambda: _where(scores.points != NO_POINTS, scores.points),
        "VA_GENE": lambda: _genes(scores, transcripts),
        "VA_TX": lambda: _transcripts(scores, transcripts),
        "VA_HGVSC": lambda: _coding_changes(scores),
        "VA_HGVSP": lambda: _protein_changes(scores),
        "VA_NOTE": lambda: _notes(scores),
        "VA_CIS": lambda: _cis_changes(scores),
        "VA_CIS_GAE": lambda: _cis_scores(scores),
    }
    return {name: makers[name]() for name in names}


def spelt(columns: Columns) -> Columns:
    """Gives the same columns with their numbers as text."""
    texts = {"Float": _SCORES, "Integer": _POINTS}
    return columns | {
        name: Column(rows, texts[FIELDS[name].type].take(values))
        for name, (rows, values) in columns.items()
        if FIELDS[name].type in texts
    }
