"""Our INFO fields: their definitions, and their values as text."""

from functools import cache

import numpy as np

from annotator.arrays import Array, objects
from annotator.hgvs import NAMES
from annotator.notes import Note
from annotator.protein import AMINO_ACIDS, Kind
from annotator.scorer import NO_TRANSCRIPT, Scores
from annotator.tables import NO_POINTS, NO_SCORE, SCALE
from annotator.transcripts import Transcripts

FIELDS = {
    "GAE": ("Float", "Missense pathogenicity, 0 (benign) to 1 (damaging)"),
    "GAE_CADD": ("Float", "GAE joined with CADD PHRED, 0 (benign) to 1 (damaging)"),
    "SHINE": ("Float", "In-frame indel pathogenicity, 0 (benign) to 1 (damaging)"),
    "VA_ACMG": ("Integer", "Evidence points from GAE or SHINE: positive PP3, negative BP4"),
    "VA_GENE": ("String", "The gene that was scored"),
    "VA_TX": ("String", "The transcript that was scored"),
    "VA_HGVSP": ("String", "The protein change on VA_TX"),
    "VA_NOTE": ("String", "Why a score or its evidence is withheld"),
}

# Per field: the rows of a Scores that have a value, and those values as bytes objects.
Columns = dict[str, tuple[Array, Array]]

_RESIDUES = objects([NAMES[letter].encode() for letter in AMINO_ACIDS + "U"])
_PREFIXES = objects([b"p." + name for name in _RESIDUES])


def definition(field: str) -> str:
    kind, description = FIELDS[field]
    return f'##INFO=<ID={field},Number=A,Type={kind},Description="{description} (vcf-annotate)">'


@cache
def _score_texts() -> Array:
    return objects([b"%d.%04d" % divmod(score, SCALE) for score in range(SCALE + 1)])


@cache
def _number_texts(bits: int) -> Array:
    return objects([b"%d" % number for number in range(1 << bits)])


def columns(scores: Scores, transcripts: Transcripts) -> Columns:
    def where(present: Array, texts: Array, values: Array) -> tuple[Array, Array]:
        rows = np.flatnonzero(present)
        return rows, texts[values[rows]]

    scored, missense = scores.score != NO_SCORE, scores.kind == Kind.MISSENSE
    named = scores.changed & (scores.transcript != NO_TRANSCRIPT)
    changed = np.flatnonzero(scores.changed)
    number = scores.position[changed] + 1
    changes = _PREFIXES[scores.ref[changed]]
    changes += _number_texts(int(number.max(initial=0)).bit_length())[number]
    changes += _RESIDUES[scores.alt[changed]]
    described = scores.described[changed].astype(bool)
    changes[described] = scores.described[changed[described]]
    notes = np.empty(scores.note.max(initial=0) + 1, object)
    for note in np.flatnonzero(np.bincount(scores.note)).tolist():
        notes[note] = "&".join(Note(note).names).encode()
    points = objects([b"%d" % points for points in (*range(9), *range(-8, 0))])
    return {
        "GAE": where(scored & missense, _score_texts(), scores.score),
        "GAE_CADD": where(scores.with_cadd != NO_SCORE, _score_texts(), scores.with_cadd),
        "SHINE": where(scored & ~missense, _score_texts(), scores.score),
        "VA_ACMG": where(scores.points != NO_POINTS, points, scores.points),
        "VA_GENE": where(named, transcripts.gene_texts, scores.transcript),
        "VA_TX": where(named, transcripts.name_texts, scores.transcript),
        "VA_HGVSP": (changed, changes),
        "VA_NOTE": where(scores.note != 0, notes, scores.note),
    }


def by_record(columns: Columns, record: Array, slot: Array, alt_counts: Array) -> Columns:
    """Joins alleles' values into `Number=A` lists, given each row's record and ALT slot."""
    joined = {}
    for field, (rows, values) in columns.items():
        records = record[rows]
        alone = alt_counts[records] == 1
        lists: dict[int, list[bytes]] = {}
        if not alone.all():
            shared = records[~alone].tolist(), slot[rows[~alone]].tolist(), values[~alone]
            for number, place, value in zip(*shared, strict=True):
                if number not in lists:
                    lists[number] = [b"."] * alt_counts[number]
                lists[number][place] = value
            records = np.r_[records[alone], list(lists)]
            values = np.r_[values[alone], objects([b",".join(each) for each in lists.values()])]
        joined[field] = records, values
    return joined
