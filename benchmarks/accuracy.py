"""The model card's tables: python -m benchmarks.accuracy ../shared/data [STORE]..."""

from collections.abc import Sequence
from pathlib import Path

import click
import pandas as pd

from annotator import Annotation, Annotator
from annotator.genome.changes import Kind
from annotator.genome.transcripts import Transcripts
from annotator.scoring.tables import NO_POINTS, SCALE
from benchmarks.labelled import MissenseLabels
from benchmarks.packaged import scans
from benchmarks.summaries import lead, mean_with_interval, shares, withheld_unread
from precompute.evaluation.comparisons import (
    compare,
    evidence,
    measured_scorer,
    untrained_rows,
    with_scores,
)
from precompute.sources.label_tables import read_table
from precompute.sources.labels import held_out_split, read_labelled, read_variants
from precompute.sources.placing import place
from precompute.training import splits
from precompute.training.calibration import VERY_STRONG


def show(title: str, table: pd.DataFrame) -> None:
    print(
        f"\n## {title}\n\n{table.to_string(index=False, float_format='{:.4f}'.format)}", flush=True
    )


class Benchmark:
    def __init__(self, data: Path, stores: Sequence[Path]) -> None:
        self.data, self.stores, self.index = data, stores, Transcripts.of_stores(stores)
        self.scorer = measured_scorer(stores)

    def _labels(self, name: str) -> pd.DataFrame:
        return read_labelled(self.index, self.data / f"{name}.tsv.gz")

    def _untrained(self, name: str) -> pd.DataFrame:
        """Gives the rows in proteins whose labels no heads saw: all, if they are cross-fitted."""
        return with_scores(self.scorer, untrained_rows(self.scorer, self._labels(name)))

    def _test(self, name: str) -> pd.DataFrame:
        return with_scores(self.scorer, held_out_split(self._labels(name)))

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
        table = self._untrained("missense/clinvar")
        rivals = [["alphamissense"], ["GAE_CADD", "cadd_phred"]]
        rivals.append(["GAE_CADD", "cadd_phred", "alphamissense", "revel"])
        for title, part in ("untrained proteins", table), ("test families", held_out_split(table)):
            show(f"Missense, {title}", pd.concat(compare(part, ["GAE", *each]) for each in rivals))
            show("Its lead over AlphaMissense", lead(part, "GAE", "alphamissense"))

    def evidence(self) -> None:
        """On all the missense labels that the heads never saw."""
        data = MissenseLabels(self.data, self.scorer)
        labels = data.unseen().assign(GAE=lambda table: table["score"] / SCALE)
        served = labels.assign(VA_ACMG=labels["points"].where(labels["points"] != NO_POINTS))
        thresholds = self.scorer.stores[0].tables.points[Kind.MISSENSE]
        earned = labels.assign(VA_ACMG=thresholds[labels["score"]])
        unread = earned.assign(VA_ACMG=earned["VA_ACMG"].mask(withheld_unread(earned)))
        show("Missense, all unseen labels", compare(labels, ["GAE"]))
        show("Thresholds", self._thresholds())
        show("Missense evidence, test families", evidence(earned[earned["test"]]))
        rare = splits.rare(earned, data.population)
        show("Missense evidence, rare variants", evidence(rare))
        show("Missense evidence, rare variants of test families", evidence(rare[rare["test"]]))
        rows = [
            {"points": name, "families": title, **shares(part)}
            for name, each in (("without the rule", earned), ("unread", unread), ("served", served))
            for title, part in (("all", each), ("test", each[each["test"]]))
        ]
        show("Shares of the labels", pd.DataFrame(rows))

    def _thresholds(self) -> pd.DataFrame:
        tables = self.scorer.stores[0].tables
        found = pd.DataFrame({kind.name.lower(): tables.thresholds(kind) for kind in VERY_STRONG})
        return found.sort_index().reset_index(names="points")

    def independent(self) -> None:
        hotspots = self._test("missense/cancer_hotspots")
        show("Cancer hotspots", compare(hotspots, ["GAE", "alphamissense", "revel"]))
        table = read_variants(self.index, self.data / "missense/denovo.tsv.gz")
        groups = table["group"].map({"developmental_disorder": 1, "unaffected": 0})
        table = table.assign(label=groups)[groups.notna() & (table["ddg2p_dominant"] == "1")]
        table = with_scores(self.scorer, table)
        show("De novo", pd.concat(compare(table, ["GAE", *each]) for each in ([], ["revel"])))

    def indels(self) -> None:
        clinvar, cannon = self._test("indels/clinvar2026"), self._test("indels/cannon2023")
        every = self._untrained("indels/clinvar2026")
        tests = [
            ("clinvar2026, untrained proteins", every, ["indelvar_oof"]),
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

    def _correlations(self, table: pd.DataFrame, peers: Sequence[str] = ()) -> pd.DataFrame:
        """Gives each assay's Spearman correlation of the score with the loss of fitness."""
        table = with_scores(self.scorer, place(self.index, table))
        table = table.assign(ours=table["GAE"].fillna(table["SHINE"]))
        numbers = table[["ours", *peers]].apply(pd.to_numeric, errors="coerce")
        loss = -pd.to_numeric(table["fitness"])
        by_assay = numbers[numbers["ours"].notna()].groupby(table["assay"])
        return by_assay.apply(lambda part: part.corrwith(loss, method="spearman"))

    def scans(self) -> None:
        folder = self.data / "scans"
        assays = read_table(folder / "proteingym_assays.tsv.gz", ["dms_id"])
        comparable = assays["dms_id"][assays["proteingym_has_multiples"] == "0"]
        peers = read_table(folder / "proteingym_peers.tsv.gz", ["dms_id"]).set_index("dms_id")
        peers = peers.loc[comparable].apply(pd.to_numeric, errors="coerce")
        shown = [peers.mean().idxmax(), "gemme", "esm2_(650m)", "eve_(ensemble)"]
        gym = self._correlations(scans(self.data)).loc[comparable].join(peers[shown])
        show("ProteinGym", mean_with_interval(gym))
        clinical = read_table(folder / "clinical.tsv.gz", ["dms_id"])
        clinical = clinical.rename(columns={"dms_id": "assay", "score": "fitness"})
        found = self._correlations(clinical.drop(columns="cadd_phred"), ["alphamissense"])
        show("Clinical scans", mean_with_interval(found[["ours"]]))
        show("Clinical scans with AlphaMissense", found.dropna().reset_index())
        indels = read_table(self.data / "indels/dms_human.tsv.gz", ["assay"])
        indels = indels[indels["type"] == "del"]  # its insertions do not name their residues
        found = self._correlations(indels.rename(columns={"score": "fitness"}))
        show("Deletion scans", found.reset_index())


STEPS = ("coverage", "missense", "evidence", "independent", "indels", "scans")


@click.command()
@click.argument("data", type=Path)
@click.argument("stores", type=Path, nargs=-1)
@click.option("--only", type=click.Choice(STEPS), multiple=True)
def main(data: Path, stores: tuple[Path, ...], only: tuple[str, ...]) -> None:
    benchmark = Benchmark(data, stores)
    for step in only or STEPS:
        getattr(benchmark, step)()


if __name__ == "__main__":
    main()
