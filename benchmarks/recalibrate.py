"""Fits the packaged missense points and gene records to labels that the heads never saw.

python -m benchmarks.recalibrate ../shared/data OUT [STORE]...

No score changes. OUT gets a `model` and a `store`, with the proteins of the packaged store and of
any others that the packaged model built. A cross-fitted model has no need of this step.
"""

import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import click
import pandas as pd

from annotator.genome.changes import Kind
from annotator.genome.sequences import digest, encode
from annotator.scoring.records import Record
from annotator.scoring.scorer import Scorer
from annotator.scoring.store import MANIFEST, Part
from benchmarks.labelled import MissenseLabels
from precompute.recipes.conservation import conservation
from precompute.recipes.default.contact_graph import Graph
from precompute.recipes.default.cross_validation import UNLABELLED
from precompute.recipes.default.evidence import fit_points, gene_records
from precompute.recipes.default.model import PACKAGED_MODEL, DefaultModel
from precompute.recipes.default.profile import residue_facts
from precompute.recipes.protocol import Workbench
from precompute.sources.inputs import Input, Inputs
from precompute.stores.parts import Scored, read_proteins
from precompute.stores.writer import Origin, writing


def recalibrated(model: DefaultModel, data: Path, scorer: Scorer) -> DefaultModel:
    labels = MissenseLabels(data, scorer)
    unseen, population = labels.unseen(), labels.scored(labels.population)
    points = model.tables.points.copy()
    fitted = fit_points(pd.concat([unseen, population.assign(label=UNLABELLED)]))
    points[Kind.MISSENSE] = fitted[Kind.MISSENSE]
    of_genes = gene_records(unseen, points[Kind.MISSENSE])
    proteins = labels.splits.families.proteins
    records = {protein: of_genes[gene] for gene, protein in proteins if gene in of_genes}
    return replace(model, tables=replace(model.tables, points=points), records=records)


def with_facts(
    parts: Sequence[Part], inputs: Mapping[str, Inputs], records: Mapping[str, Record]
) -> Iterator[Scored]:
    """Gives each protein of the parts with its facts and its record, and without its scores."""
    by_digest = {digest(protein): found for protein, found in inputs.items()}
    for protein in (each for part in parts for each in read_proteins(part)):
        found = by_digest[protein.digest]
        orthologues = conservation(found.orthologues, encode(found.sequence))
        facts = residue_facts(orthologues, Graph(protein.length, found.contacts)).packed()
        yield replace(
            protein, tracks={"facts": facts}, record=records.get(protein.digest, Record())
        )


@click.command()
@click.argument("data", type=Path)
@click.argument("out", type=Path)
@click.argument("stores", type=Path, nargs=-1)
def main(data: Path, out: Path, stores: tuple[Path, ...]) -> None:
    scorer = Scorer(stores)
    model = recalibrated(DefaultModel.read(PACKAGED_MODEL), data, scorer)
    out.mkdir()
    model.write(out / "model")

    bench = Workbench([data / "structures/contacts.h5"], [data / "alignments/mammals.tar.xz"])
    inputs = bench.inputs(scorer.transcripts.proteome(), list(Input))
    parts = [part for store in scorer.stores for part in store.parts if "missense" in part.tracks]
    origin = Origin(model.tables, model.description, model.training.proteins)
    with writing(out / "store", origin) as writer:
        writer.add(with_facts(parts, inputs, model.records))
        writer.finish()
    # The files of scores stay as they are, so that the repository holds them only once.
    manifest = json.loads((out / "store" / MANIFEST).read_bytes())
    manifest["parts"][:0] = [Path(shutil.copy(x.file.path, out / "store")).name for x in parts]
    (out / "store" / MANIFEST).write_text(json.dumps(manifest, indent=2) + "\n")


if __name__ == "__main__":
    main()
