"""Decides which labelled variants may be trained on, and in which fold."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from annotator.errors import InputError
from annotator.genome.changes import Change, Kind
from annotator.genome.sequences import digest
from precompute.sources.label_tables import parsed, read_table
from precompute.sources.labels import is_test

FOLDS = 5
COLUMNS = ["protein", "change", "kind", "placed_gene", "label", "family", "split", "cadd_phred"]


def read_families(path: Path) -> dict[str, str]:
    table = read_table(path, ["gene", "family"])
    return dict(zip(table["gene"].str.upper(), parsed(path, table["family"], str, ""), strict=True))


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


def _check_spellings(families: Iterable[str]) -> None:
    """A family that is spelt in two ways would be both trained and tested on."""
    first: dict[str, str] = {}
    for family in families:
        if (other := first.setdefault(family.casefold().rstrip("."), family)) != family:
            raise InputError(f"one family is spelt both {other!r} and {family!r}")


def training_rows(
    tables: Sequence[pd.DataFrame], held_out: Sequence[pd.DataFrame], families: dict[str, str]
) -> pd.DataFrame:
    """Gives each protein change once, with its `family` and `fold`.

    Left out are the families that have a `test` row in any table, the held-out variants, and
    changes that are labelled both ways.
    """
    table = pd.concat(
        [t.reindex(columns=COLUMNS, fill_value="") for t in tables], ignore_index=True
    )
    _check_spellings([*families.values(), *table["family"].unique()])
    test = is_test(table)
    named = table[(table["family"] != "") & (table["placed_gene"] != "")]
    families = families | dict(zip(named["placed_gene"].str.upper(), named["family"], strict=True))
    family = pd.Series([families.get(gene) or gene for gene in table["placed_gene"].str.upper()])
    tested = {*family[test], *table["family"][test]} - {""}
    kept = ~(test | family.isin(tested) | table["family"].isin(tested))
    table = usable(table.assign(family=family)[kept])

    banned = {key for each in held_out for key in keys(each)}
    table = table.loc[[key not in banned for key in keys(table)]]
    table = table[table.groupby(["protein", "change"])["label"].transform("nunique") == 1]
    table = table.assign(
        cadd_phred=pd.to_numeric(table["cadd_phred"], errors="coerce"),
        fold=[int(digest(family), 16) % FOLDS for family in table["family"]],
    )
    return table.groupby(["protein", "change"], as_index=False, sort=False).first()
