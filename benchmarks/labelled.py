"""The development data's missense labels and population, with a store's scores."""

from pathlib import Path

import pandas as pd

from annotator.genome.changes import Kind, ProteinChange
from annotator.genome.transcripts import NO_TRANSCRIPT
from annotator.scoring.scorer import Scorer
from annotator.scoring.tables import NO_SCORE
from benchmarks.packaged import WEIGHTS, gene_families
from precompute.evaluation.comparisons import untrained_rows
from precompute.sources.labels import read_labelled, read_variants
from precompute.training.families import Families
from precompute.training.splits import Splits, keys


class MissenseLabels:
    def __init__(self, data: Path, scorer: Scorer) -> None:
        self._scorer, index = scorer, scorer.transcripts
        tables = [read_labelled(index, data / f"missense/{name}.tsv.gz") for name in WEIGHTS]
        families = Families(index, dict(gene_families(data).to_numpy()), tables)
        self.splits = Splits(tables, families, with_test=True)
        gnomad = read_variants(index, data / "missense/gnomad_unlabelled.tsv.gz")
        self.population = self.splits.population([gnomad])

    def scored(self, table: pd.DataFrame) -> pd.DataFrame:
        """Gives the substitutions that have a `score`, and their `points`.

        They are scored by their protein change, so no rule about splicing acts.
        """
        table = table[table["kind"] == Kind.MISSENSE]
        found = self._scorer.changes([ProteinChange(NO_TRANSCRIPT, *key) for key in keys(table)])
        return table.assign(score=found.score, points=found.points)[found.score != NO_SCORE]

    def unseen(self) -> pd.DataFrame:
        """Gives the labels in proteins that no heads saw: all, if they are cross-fitted."""
        return self.scored(untrained_rows(self._scorer, self.splits.labelled()))
