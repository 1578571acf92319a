"""Our INFO fields: their definitions, and their values as text."""

from functools import cache

import numpy as np

from annotator.arrays import Array
from annotator.hgvs import NAMES
from annotator.notes import Note
from annotator.protein import AMINO_ACIDS, Kind
from annotator.scorer import NO_TRANSCRIPT, Scores
from annotator.tables import NO_POINTS, NO_SCORE, SCALE
from annotator.texts import Piece, digits, packed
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

# Per field: the rows of a Scores that have a value, and those values as `packed` texts.
Columns = dict[str, tuple[Array, Array]]

_RESIDUES = packed([NAMES[letter].encode() for letter in AMINO_ACIDS + "U"])
_PREFIXES = b"p." + _RESIDUES
_POINTS = packed([b"%d" % points for points in (*range(9), *range(-8, 0))])


def definition(field: str) -> str:
    kind, description = FIELDS[field]
    return f'##INFO=<ID={field},Number=A,Type={kind},Description="{description} (vcf-annotate)">'


@cache
def _score_texts() -> Array:
    return np.append(b"0." + digits(SCALE, 4), b"1.0000")


@cache
def _number_texts(bits: int) -> Array:
    return np.strings.lstrip(digits(1 << bits, len(str(1 << bits))), b"0")


@cache
def _note_text(note: int) -> bytes:
    return "&".join(Note(note).names).encode()


def _changes(scores: Scores) -> tuple[Array, Array]:
    rows = np.flatnonzero(scores.changed)
    number = scores.position[rows] + 1
    numbers = _number_texts(int(number.max(initial=0)).bit_length()).take(number)
    texts = _PREFIXES.take(scores.ref[rows]) + numbers + _RESIDUES.take(scores.alt[rows])
    if len(places := np.flatnonzero(scores.described[rows].astype(bool))):
        described = packed(scores.described[rows[places]].tolist())
        texts = texts.astype(np.promote_types(texts.dtype, described.dtype))
        texts[places] = described
    return rows, texts


def columns(scores: Scores, transcripts: Transcripts) -> Columns:
    def where(present: Array, texts: Array, values: Array) -> tuple[Array, Array]:
        (rows,) = present.nonzero()
        return rows, texts.take(values[rows])

    scored, missense = scores.score != NO_SCORE, scores.kind == Kind.MISSENSE
    named = scores.changed & (scores.transcript != NO_TRANSCRIPT)
    (noted,) = scores.note.nonzero()
    return {
        "GAE": where(scored & missense, _score_texts(), scores.score),
        "GAE_CADD": where(scores.with_cadd != NO_SCORE, _score_texts(), scores.with_cadd),
        "SHINE": where(scored & ~missense, _score_texts(), scores.score),
        "VA_ACMG": where(scores.points != NO_POINTS, _POINTS, scores.points),
        "VA_GENE": where(named, transcripts.genes, scores.transcript),
        "VA_TX": where(named, transcripts.names, scores.transcript),
        "VA_HGVSP": _changes(scores),
        "VA_NOTE": (noted, packed([*map(_note_text, scores.note[noted].tolist())])),
    }


def by_record(columns: Columns, record: Array, slot: Array, alt_counts: Array) -> Columns:
    """Joins alleles' values into `Number=A` lists, given each row's record and ALT slot."""
    joined, listed = {}, alt_counts[record] > 1
    for field, (rows, values) in columns.items():
        records, shared = record[rows], listed[rows]
        if shared.any():
            lists: dict[int, list[bytes]] = {}
            parts = (each[shared].tolist() for each in (records, slot[rows], values))
            for number, place, value in zip(*parts, strict=True):
                if number not in lists:
                    lists[number] = [b"."] * alt_counts[number]
                lists[number][place] = value
            records = np.append(records[~shared], list(lists))
            values = np.append(values[~shared], packed([*map(b",".join, lists.values())]))
        joined[field] = records, values
    return joined


def labelled(columns: Columns, empty: Array) -> list[Piece]:
    """As INFO text. Rows that are `empty` start without a semicolon, and then no longer are."""
    pieces: list[Piece] = []
    for field, (rows, texts) in columns.items():
        if len(rows):
            labels = packed([f"{mark}{field}=".encode() for mark in (";", "")])
            pieces += [(rows, labels.take(empty[rows])), (rows, texts)]
            empty[rows] = False
    return pieces
