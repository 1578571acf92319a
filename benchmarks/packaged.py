"""Makes what the package ships, from the development data: `index`, `model` or `store`.

python -m benchmarks.packaged model ../shared/data OUT --cache CACHE --homologues FOLDER
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from annotator import cli
from annotator.genome.gene_facts import PACKAGED_FACTS
from annotator.names.synonyms import PACKAGED_SYNONYMS
from precompute.sources.label_tables import read_table
from precompute.sources.placing import NAMED_CHANGE
from precompute.transcripts.gene_facts import write_gene_facts
from precompute.transcripts.synonyms import write_synonyms

LANGUAGE_MODEL = "facebook/esm2_t30_150M_UR50D"
# The later tables are not filtered by review status, so their labels are noisier.
WEIGHTS = {"clinvar": 1.0, "clinvar_2025": 0.5, "humsavar": 0.2}


def gene_families(data: Path) -> pd.DataFrame:
    genes = read_table(data / "transcripts/mane.uniprot.tsv.gz", ["symbol"])
    by_symbol = genes["uniprot_by_symbol"]
    genes["accession"] = by_symbol.where(by_symbol != "", genes["uniprot_by_enst"])
    families = genes.merge(read_table(data / "proteins/families.tsv.gz", ["family"]))
    return families.rename(columns={"symbol": "gene"})[["gene", "family"]]


def _mitochondrial_gff(genes: Path, target: Path) -> Path:
    """RefSeq has no transcripts for these genes, so they go by their proteins' ids."""
    line = "chrM\t.\tCDS\t{start}\t{end}\t.\t{strand}\t0\ttranscript_id={protein_id};gene={gene}\n"
    rows = read_table(genes, ["protein_id"]).to_dict("records")
    target.write_text("".join(line.format_map(row) for row in rows))
    return target


def scans(data: Path) -> pd.DataFrame:
    """ProteinGym's assays and the folding energies, on MANE's proteins."""
    folder = data / "scans"
    assays = read_table(folder / "proteingym_assays.tsv.gz", ["dms_id"])[["dms_id", "transcript"]]
    gym = read_table(folder / "proteingym.tsv.gz", ["dms_id"]).merge(assays)
    gym = gym.assign(assay=gym["dms_id"], protein_change=gym["mane_change"], fitness=gym["dms_z"])
    folding = read_table(folder / "stability.tsv.gz", ["delta_g"])
    sure = pd.to_numeric(folding["ci_width"], errors="coerce") <= 0.5
    folding = folding[sure & (folding["in_proteingym"] == "0")]
    folding = folding.assign(assay=folding["domain"], fitness=folding["delta_g"])
    return pd.concat([gym, folding], ignore_index=True)[["assay", *NAMED_CHANGE, "fitness"]]


def arguments(step: str, data: Path, out: Path, scratch: Path) -> list[str]:
    def saved(name: str, table: pd.DataFrame) -> Path:
        table.to_csv(scratch / name, sep="\t", index=False)
        return scratch / name

    sources = [
        f"--structures={data}/structures/contacts.h5",
        f"--alignments={data}/alignments/mammals.tar.xz",
    ]
    if step == "index":
        folder = data / "transcripts"
        return [
            "transcripts",
            f"--store={out}",
            *(f"--gff={folder}/{name}.GRCh38.gff3.gz" for name in ("mane_missing", "mane")),
            *(f"--fasta={folder}/{name}.cds.fa.gz" for name in ("mane_missing", "mane")),
            f"--gff={_mitochondrial_gff(folder / 'chrM.genes.tsv.gz', scratch / 'chrM.gff3')}",
            f"--fasta={data}/genome/chrM.fa.gz",
            f"--mane-summary={folder}/MANE.GRCh38.v1.5.summary.txt.gz",
            f"--chain={data}/genome/hg19ToHg38.over.chain.gz",
            *("--placements", "GRCh38", f"{folder}/mane_patch_genes.GRCh38.tsv.gz"),
            *("--placements", "GRCh37", f"{folder}/mane.GRCh37.tsv.gz"),
            *("--isoforms", "GRCh38", f"{folder}/refseq_isoforms.GRCh38.tsv.gz"),
            *("--isoforms", "GRCh37", f"{folder}/refseq_isoforms.GRCh37.tsv.gz"),
            f"--grch37-differences={folder}/GRCh37_coding_differences.tsv.gz",
        ]
    if step == "store":
        return ["build", f"--store={out}", "--scores-only", *sources]
    weighted = (
        saved(
            f"{name}.tsv", read_table(data / f"missense/{name}.tsv.gz", ["label"]).assign(weight=x)
        )
        for name, x in WEIGHTS.items()
    )
    cannon = read_table(data / "indels/cannon2023.tsv.gz", ["ddd_novel"])
    return [
        "train",
        *map(str, weighted),
        f"{data}/indels/clinvar2026.tsv.gz",
        f"{data}/indels/shine_train.tsv.gz",
        f"--hold-out={data}/indels/shine_hotspot_test.tsv.gz",
        f"--hold-out={data}/indels/shine_ndd_test_sample.tsv.gz",
        f"--hold-out={saved('ddd.tsv', cannon[cannon['ddd_novel'] == '1'])}",
        f"--families={saved('families.tsv', gene_families(data))}",
        f"--scans={saved('scans.tsv', scans(data))}",
        "--with-test",
        f"--population={data}/missense/gnomad_unlabelled.tsv.gz",
        f"--population={data}/indels/gnomad_unlabelled.tsv.gz",
        f"--language-model={LANGUAGE_MODEL}",
        f"--output={out}",
        *sources,
    ]


def write_gene_tables(data: Path, out: Path) -> None:
    summary = data / "transcripts/MANE.GRCh38.v1.5.summary.txt.gz"
    names = "hgnc", "protein_ids", "clingen", "ddg2p", "domains"
    hgnc, protein_ids, *facts = (data / f"genes/{name}.tsv.gz" for name in names)
    out.mkdir(parents=True, exist_ok=True)
    write_synonyms(out / PACKAGED_SYNONYMS.name, summary, hgnc, protein_ids)
    write_gene_facts(out / PACKAGED_FACTS.name, summary, *facts)


if __name__ == "__main__":
    if len(sys.argv) < 4 or sys.argv[1] not in ("index", "model", "store"):
        sys.exit(__doc__)
    step, data, out, *more = sys.argv[1:]
    if step == "index":
        write_gene_tables(Path(data), Path(out))
    with TemporaryDirectory() as scratch:
        given = arguments(step, Path(data), Path(out), Path(scratch))
        sys.exit(cli.run(["precompute", *given, *more]))
