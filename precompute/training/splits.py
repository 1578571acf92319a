"""Decides which labelled variants may be trained on, and in which fold."""

from collections.abc import Sequence

import pandas as pd

from annotator.genome.changes import Change, Kind
from precompute.sources.labels import is_test
from precompute.training.families import Families, fold_of

COMMON = 0.001  # an allele frequency
PLACED = ["protein", "change", "kind", "placed_gene"]
COLUMNS = [*PLACED, "label", "weight", "family", "split", "cadd_phred"]


def _has_a_score_of_its_own(change: Change) -> bool:
    several = change.kind == Kind.MISSENSE and len(change.ref) > 1
    return not several and change.is_standard


def usable(table: pd.DataFrame) -> pd.DataFrame:
    """Keeps the indels, and the single substitutions, of standard residues."""
    return table.loc[
        [change is not None and _has_a_score_of_its_own(change) for change in table.change]
    ]


def keys(table: pd.DataFrame) -> list[tuple[str, Change]]:
    return list(zip(table["protein"], table["change"], strict=True))


def _stacked(tables: Sequence[pd.DataFrame], columns: list[str]) -> pd.DataFrame:
    parts = [table.reindex(columns=columns, fill_value="") for table in tables]
    return pd.concat(parts, ignore_index=True) if parts else pd.DataFrame(columns=columns)


class Splits:
    """Gives rows their `family`, their `fold`, and whether they are of a `test` family.

    A test family is one that has a `test` row in any table of labels. Its rows are left out,
    unless they are asked for.
    """

    def __init__(
        self, labels: Sequence[pd.DataFrame], families: Families, with_test: bool = False
    ) -> None:
        self._labels, self.families, self._with_test = (
            _stacked(labels, COLUMNS),
            families,
            with_test,
        )
        tested = self._labels[is_test(self._labels)]
        self._tested = {
            *map(families.of_gene, tested["placed_gene"].unique()),
            *map(families.containing, tested["family"].unique()),
        }

    def _dealt(self, table: pd.DataFrame) -> pd.DataFrame:
        table = usable(table)
        genes = {gene: self.families.of_gene(gene) for gene in table["placed_gene"].unique()}
        family = table["placed_gene"].map(genes)
        folds = family.map({name: fold_of(name) for name in genes.values()})
        table = table.assign(family=family, fold=folds, test=family.isin(self._tested))
        return table if self._with_test else table[~table["test"]]

    def labelled(self, held_out: Sequence[pd.DataFrame] = ()) -> pd.DataFrame:
        """Gives each protein change once, with the highest weight that any table gives it.

        Left out are the held-out variants, and changes that are labelled both ways.
        """
        table, banned = self._dealt(self._labels), {key for each in held_out for key in keys(each)}
        table = table.loc[[key not in banned for key in keys(table)]]
        table = table.assign(
            cadd_phred=pd.to_numeric(table["cadd_phred"], errors="coerce"),
            weight=pd.to_numeric(table["weight"], errors="coerce").fillna(1.0),
        )
        same = table.groupby(["protein", "change"])
        table = table.assign(weight=same["weight"].transform("max"))
        table = table[same["label"].transform("nunique") == 1]
        return table.groupby(["protein", "change"], as_index=False, sort=False).first()

    def scans(self, tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
        """Gives the substitutions of mutational scans."""
        table = self._dealt(_stacked(tables, [*PLACED, "assay", "fitness"]))
        return table[table["kind"] == Kind.MISSENSE].assign(weight=1.0)

    def population(self, tables: Sequence[pd.DataFrame]) -> pd.DataFrame:
        """Gives unlabelled variants, which only calibration reads, and says which are `common`."""
        table = self._dealt(_stacked(tables, [*PLACED, "ac", "an"]))
        carrying, called = (pd.to_numeric(table[name], errors="coerce") for name in ("ac", "an"))
        return table.assign(common=carrying >= COMMON * called)


def rare(labelled: pd.DataFrame, population: pd.DataFrame) -> pd.DataFrame:
    """Keeps the labels that a population has rarely or never, in the proteins that it covers."""
    common = set(keys(population[population["common"].astype(bool)]))
    covered = labelled[labelled["protein"].isin(population["protein"])]
    return covered.loc[[key not in common for key in keys(covered)]]
