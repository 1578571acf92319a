"""The plot and the table of one protein's scores, which `lookup` writes."""

from collections.abc import Iterator, Sequence

import numpy as np

from annotator.genome.changes import Kind
from annotator.genome.gene_facts import GeneFacts
from annotator.genome.sequences import AMINO_ACIDS
from annotator.genome.transcripts import NO_TRANSCRIPT
from annotator.names import hgvs
from annotator.reports.heat_map import heat_map
from annotator.reports.overview import Mark
from annotator.scoring.annotation import Annotation
from annotator.scoring.matrix import matrix_of, residue_means, substitutions_of
from annotator.scoring.scorer import Scorer
from annotator.scoring.store import key_of
from annotator.spreadsheets.tsv import as_tsv


def plot(
    scorer: Scorer, name: str, transcript: int, protein: str, variants: Sequence[Annotation]
) -> str:
    """Takes a protein with its transcript, or with NO_TRANSCRIPT and its FASTA id as `name`."""
    index, domains = scorer.transcripts, []
    if transcript != NO_TRANSCRIPT:
        name = f"{index.genes[transcript].decode()} ({index.names[transcript].decode()})"
        domains = GeneFacts().domains(index.names[transcript].decode())
    marks = [
        Mark(
            hgvs.parse(each.hgvsp, protein),
            each.hgvsp,
            each.shine if each.gae is None else each.gae,
        )
        for each in variants
        if each.hgvsp
    ]
    store = scorer.store_of(protein)
    has_points = store and key_of(protein) not in store.uncalibrated.tolist()
    thresholds = store.tables.thresholds(Kind.MISSENSE) if store and has_points else {}
    if store and store.record(key_of(protein)).unreliable:
        thresholds = {points: score for points, score in thresholds.items() if points > 0}
    others = scorer.residue_facts(protein).others
    return heat_map(name, matrix_of(scorer, protein), marks, domains, thresholds, others)


def _matrix_rows(scorer: Scorer, protein: str) -> Iterator[list[str]]:
    matrix, means = matrix_of(scorer, protein), residue_means(substitutions_of(scorer, protein))
    scores = np.column_stack([matrix.substitutions, matrix.deletions, matrix.insertions])
    kinds = [*((alt, "GAE") for alt in AMINO_ACIDS), ("del", "SHINE"), ("insA", "SHINE")]
    yield ["position", "ref", "alt", "field", "score", "residue_mean"]
    for at, column in np.argwhere(~np.isnan(scores)).tolist():
        mean = "." if np.isnan(means[at]) else f"{means[at]:.4f}"
        yield [str(at + 1), protein[at], *kinds[column], f"{scores[at, column]:.4f}", mean]


def matrix_table(scorer: Scorer, protein: str) -> bytes:
    """Gives TSV with a row for each score."""
    return as_tsv(_matrix_rows(scorer, protein))
