"""The model card's tables: python -m benchmarks.accuracy ../shared/data [STORE]..."""

from collections.abc import Sequence
from pathlib import Path

import click
import numpy as np
import pandas as pd

from annotator import Annotation, Annotator
from annotator.genome.changes import Kind
from annotator.genome.transcripts import Transcripts
from annotator.names import hgvs
from precompute.evaluation.comparisons import compare, evidence, measured_scorer, with_scores
from precompute.sources.label_tables import read_table
from precompute.sources.labels import held_out_split, read_labelled
from precompute.sources.placing import place
from precompute.training import splits

# ProteinGym names its proteins by UniProt entry, which for most is the gene's symbol.
GENES = {"OPSD": "RHO", "CP2C9": "CYP2C9", "Q53Z42": "HLA-A", "VKOR1": "VKORC1", "HXK4": "GCK"}


def show(title: str, table: pd.DataFrame) -> None:
    print(
        f"\n## {title}\n\n{table.to_string(index=False, float_format='{:.4f}'.format)}", flush=True
    )


class Benchmark:
    def __init__(self, data: Path, stores: Sequence[Path]) -> None:
        self.data, self.stores, self.index = data, stores, Transcripts.of_stores(stores)
        self.scorer = measured_scorer(stores)

    def _test(self, name: str) -> pd.DataFrame:
        table = held_out_split(read_labelled(self.index, self.data / f"{name}.tsv.gz"))
        return with_scores(self.scorer, table)

    def coverage(self) -> None:
        """Of the alleles that get any field: all others change no MANE protein in these ways."""
        rows = []
        for name, assembly, position in (
            ("missense/clinvar", "GRCh38", "pos"),
            ("indels/clinvar2026", "GRCh38", "pos"),
            ("indels/gnomad_unlabelled", "GRCh38", "pos"),
            ("indels/cannon2023", "GRCh37", "pos_b37"),
        ):
            table = read_table(self.data / f"{name}.tsv.gz", [position])
            texts = table["chrom"].str.cat([table[position], table["ref"], table["alt"]], "-")
            found = Annotator(self.stores, assembly).score_many(texts.tolist())
            outcomes = pd.Series(
                ("scored" if (a.gae, a.shine) != (None, None) else a.note or "no field")
                for a in found
                if isinstance(a, Annotation)
            ).value_counts()
            share = outcomes["scored"] / outcomes.drop("no field", errors="ignore").sum()
            rows.append({"table": name, "assembly": assembly, "share": share, **outcomes})
        show("Coverage", pd.DataFrame(rows).fillna(0))

    def missense(self) -> None:
        table = self._test("missense/clinvar")
        rivals = [["alphamissense"], ["GAE_CADD", "cadd_phred"]]
        rivals.append(["GAE_CADD", "cadd_phred", "alphamissense", "revel"])
        show("Missense", pd.concat(compare(table, ["GAE", *each]) for each in rivals))
        show("Missense evidence", evidence(table))

    def indels(self) -> None:
        clinvar, cannon = self._test("indels/clinvar2026"), self._test("indels/cannon2023")
        tests = [
            ("clinvar2026", clinvar, ["indelvar_oof"]),
            ("DDD", cannon[cannon["ddd_novel"] == "1"], []),
            ("DDD", cannon[cannon["ddd_novel"] == "1"], ["cadd", "vest_indel", "provean"]),
        ]
        for name in ("hotspot_test", "ndd_test_sample"):
            table = self._test(f"indels/shine_{name}")
            for kind in (Kind.DELETION, Kind.INSERTION):
                part, title = table[table["kind"] == kind], f"{name}, {kind.name.lower()}s"
                tests += [(title, part, []), (f"{title} of 1-3", part[part["length"] <= 3], [])]
        results = []
        for name, table, peers in tests:
            if "provean" in peers:  # where lower is more damaging
                table = table.assign(provean=-pd.to_numeric(table["provean"], errors="coerce"))
            results.append(compare(table, ["SHINE", "length", *peers]).assign(test=name))
        show("Indels", pd.concat(results).drop(columns="per_protein"))
        show("Indel evidence", evidence(clinvar))

    def scans(self) -> None:
        """Spearman's correlation of the score with the loss of fitness."""
        folder = self.data / "missense"
        gym = read_table(folder / "dms_proteingym.tsv.gz", ["dms_id"]).merge(
            read_table(folder / "dms_proteingym_assays.tsv.gz", ["dms_id"])
        )
        parts = gym["protein_change"].str.extract(r"(?P<aa_ref>\D)(?P<aa_start>\d+)(?P<aa_alt>\D)")
        genes = gym["uniprot_entry"].str.removesuffix("_HUMAN").replace(GENES)
        gym = gym.assign(**parts, gene=genes, wt_seq=gym["sequence"])
        brca1 = read_table(folder / "dms_brca1_findlay2018.tsv.gz", ["function_score"])
        brca1 = brca1.drop(columns="cadd_phred")
        indels = read_table(self.data / "indels/dms_human.tsv.gz", ["assay"])
        indels = indels[indels["type"] == "del"]  # its insertions do not name their residues
        rows = []
        for table in (
            gym.assign(assay=gym["dms_id"], score=gym["dms_score"]),
            brca1.assign(assay="BRCA1_Findlay_2018", score=brca1["function_score"]),
            indels,
        ):
            for assay, part in with_scores(self.scorer, place(self.index, table)).groupby("assay"):
                ours = part["GAE"].fillna(part["SHINE"])
                rho = ours.corr(-pd.to_numeric(part["score"]), "spearman")
                rows.append((assay, np.isfinite(ours).sum(), len(part), rho))
        show("Mutational scans", pd.DataFrame(rows, columns=["assay", "rows", "of", "spearman"]))

    def folds(self, model: Path) -> None:
        """The out-of-fold scores that training left in a model's folder."""
        table = splits.usable(read_labelled(self.index, self.data / "missense/clinvar.tsv.gz"))
        changes = [hgvs.describe(change, protein) for protein, change in splits.keys(table)]
        table = table.assign(gene=table["placed_gene"], hgvsp=changes)
        ours = read_table(model / "out_of_fold.tsv", ["hgvsp"])[["gene", "hgvsp", "score"]]
        both = ours.merge(table.drop_duplicates(["gene", "hgvsp"]))
        show("Cross-validation", compare(both, ["score", "alphamissense"]))


@click.command()
@click.argument("data", type=Path)
@click.argument("stores", type=Path, nargs=-1)
@click.option("--folds", type=Path, metavar="MODEL", help="Only compare its cross-validation.")
def main(data: Path, stores: tuple[Path, ...], folds: Path | None) -> None:
    benchmark = Benchmark(data, stores)
    if folds:
        return benchmark.folds(folds)
    for step in (benchmark.coverage, benchmark.missense, benchmark.indels, benchmark.scans):
        step()


if __name__ == "__main__":
    main()
