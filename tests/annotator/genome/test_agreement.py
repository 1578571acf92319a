"""Protein changes against independent sources. `pytest -n0 -s` prints the counts."""

import csv
import gzip
import random
import re
import subprocess
from collections import Counter

import pysam
import pytest

from annotator import Annotator
from annotator.genome.changes import Change
from annotator.genome.contigs import place
from annotator.genome.sequences import digest
from annotator.names import hgvs
from tests.builders.genes import random_genes, write_genes
from tests.builders.paths import DATA, needs, needs_data
from tests.builders.stores import write_store
from tests.builders.vcfs import fields_of, rows_of, text_of, vcf


@pytest.fixture(scope="module")
def index(packaged):
    return packaged.scorer.transcripts


def table(name):
    with gzip.open(DATA / f"{name}.tsv.gz", "rt") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def protein_of(index, transcript):
    return index.protein(index.named(transcript)[0])


def agreement(source, outcomes, at_least):
    """Outcomes in brackets are not comparisons."""
    counts = Counter(outcomes)
    print(f"\n{source}: {dict(counts)}")
    compared = sum(count for outcome, count in counts.items() if outcome[0] != "(")
    assert counts["agree"] >= max(0.999 * compared, at_least)


def table_outcomes(packaged, index, rows, proteins, changes):
    indexed = set(index.digests.astype(str))
    found = packaged.score_many(["{chrom}-{pos}-{ref}-{alt}".format_map(row) for row in rows])
    for row, protein, change, ours in zip(rows, proteins, changes, found, strict=True):
        if digest(protein) not in indexed:
            yield "(other isoform)"
        elif change.start == 0 and change.ref == "M" and not ours.hgvsp:
            yield "(start lost)"
        elif ours.hgvsp and protein_of(index, ours.transcript) != protein:
            yield "(other transcript)"
        elif ours.hgvsp and hgvs.parse(ours.hgvsp, protein).apply(protein) == change.apply(protein):
            yield "agree"
        elif row.get("ins_site_suspect") == "1":
            yield "(marked suspect by the table)"
        else:
            print(row["gene"], row["pos"], change[:2], change.alt[:20], (ours.hgvsp or "")[:40])
            yield "differ"


@needs_data
def test_clinvar_missense(packaged, index):
    sequences = {row["seq_id"]: row["sequence"] for row in table("missense/sequences")}
    rows = table("missense/clinvar")
    texts = [row["protein_change"] for row in rows]
    changes = [Change(int(text[1:-1]) - 1, text[0], text[-1]) for text in texts]
    proteins = [sequences[row["seq_id"]] for row in rows]
    agreement("ClinVar", table_outcomes(packaged, index, rows, proteins, changes), 60_000)


@needs_data
@pytest.mark.parametrize("name", ["shine_train", "clinvar2026", "cannon2023"])
def test_indel_tables(packaged, index, name):
    rows = [row for row in table(f"indels/{name}") if row["aa_start"] and row["pos"].isdigit()]
    changes = [Change(int(row["aa_start"]) - 1, row["aa_ref"], row["aa_alt"]) for row in rows]
    proteins = [row["wt_seq"] for row in rows]
    agreement(name, table_outcomes(packaged, index, rows, proteins, changes), 3000)


def vep_outcomes(index, output):
    names = re.search(rb'ID=CSQ,.*Format: ([^"]*)', output)[1].decode().split("|")
    for row, ours in zip(rows_of(output), fields_of(output), strict=True):
        if "," in row[4] or not (csq := re.search("CSQ=([^;]*)", row[7])):
            continue
        entries = [dict(zip(names, e.split("|"), strict=False)) for e in csq[1].split(",")]
        for entry in (e for e in entries if index.named(e["Feature"].partition(".")[0])):
            (transcript,) = index.named(entry["Feature"].partition(".")[0])
            name, kinds = index.names[transcript].decode(), entry["Consequence"]
            theirs = re.search("missense|inframe|protein_altering", kinds) and "stop_g" not in kinds
            if not entry["HGVSc"].startswith(index.aliases[transcript].decode() + ":"):
                yield "(other version, or outside the transcript)"
            elif ours.get("VA_TX", name) != name:
                yield "(other transcript)"
            elif not theirs and "VA_HGVSP" not in ours:
                yield "(neither missense nor in-frame in both)"
            elif [entry[key].partition(":")[2] for key in ("HGVSc", "HGVSp")] == [
                ours.get(key) for key in ("VA_HGVSC", "VA_HGVSP")
            ]:
                yield "agree"
            else:
                print(row[:5], kinds, entry["HGVSc"], entry["HGVSp"], ours)
                yield "differ"


@needs_data
def test_vep(annotate, index):
    outputs = [annotate(path.read_bytes()) for path in sorted(DATA.glob("vcf/GRCh38/*vep*"))]
    agreement("VEP", [outcome for text in outputs for outcome in vep_outcomes(index, text)], 250)


def random_variants(index, chromosome, genome, per_exon, sites=()):
    """Gives records for the sites, and for random ones inside the exons that the genome has."""
    sites, rng = set(sites), random.Random(0)
    for start, length, *_ in index.on("GRCh38").exons.tolist():
        contig, start = place(start)
        wanted = contig == chromosome and length > 40 and start < len(genome)
        for _ in range(per_exon * wanted):
            at = start + rng.randrange(10, length - 20)
            removed, added = rng.choice([(1, 1), (1, 1), (2, 2), (4, 1), (7, 1), (1, 4), (1, 7)])
            ref = genome[at : at + removed]
            padding = ref[: removed != added]
            sites.add((at + 1, ref, padding + "".join(rng.choices("ACGT", k=added - len(padding)))))
    return [
        f"chr{chromosome} {at} {ref} {alt}"
        for at, ref, alt in sorted(sites)
        if ref != alt and genome.startswith(ref, at - 1) and "N" not in genome[at - 3 : at + 9]
    ]


def csq_outcomes(index, output, not_given=()):
    for row, ours in zip(rows_of(output), fields_of(output), strict=True):
        found = re.search("BCSQ=([^;]*)", row[7])
        theirs = {}
        for kinds, _, name, *rest in (e.split("|") for e in found[1].split(",")) if found else ():
            if re.search("missense|inframe", kinds) and "stop_" not in kinds and index.named(name):
                number, ref, alt = re.fullmatch(r"(\d+)(\D+)>\d+(\D+)", rest[2]).groups()
                if "*" not in alt:  # csq calls a missense followed by a stop just missense
                    theirs[name] = number, ref, alt
        if ours.get("VA_TX", "").encode() in not_given and ours["VA_TX"] not in theirs:
            yield "(a transcript that csq was not given)"
            continue
        if not theirs and "VA_TX" not in ours:
            yield "(neither missense nor in-frame in both)"
            continue
        if (name := ours.get("VA_TX")) in theirs:
            protein, (number, ref, alt) = protein_of(index, name), theirs[name]
            mutant = Change(int(number) - 1, ref, alt).apply(protein)
            if hgvs.parse(ours["VA_HGVSP"], protein).apply(protein) == mutant:
                yield "agree"
                continue
        print(row[1:5], found and found[1], ours)
        yield "differ"


def called_by_csq(records, fasta, gff):
    # csq mistranslates a deletion that is not left-aligned.
    aligned = subprocess.check_output(["bcftools", "norm", "-f", fasta, "-"], input=vcf(*records))
    command = ["bcftools", "csq", "-l", "-f", fasta, "-g", gff, "-"]
    return subprocess.check_output(command, input=aligned)


@needs_data
@needs("bcftools")
def test_bcftools_csq(annotate, index, tmp_path):
    fasta, gff = DATA / "genome/GRCh38.partial.fa.gz", tmp_path / "chr22.gff3"
    lines = text_of(DATA / "transcripts/mane.GRCh38.gff3.gz").splitlines(keepends=True)
    gff.write_bytes(b"".join(line for line in lines if line.startswith(b"chr22\t")))
    rows = rows_of(text_of(DATA / "vcf/GRCh38/HG002.GIAB.chr22.vcf.gz"))
    real = {(int(row[1]), row[3], row[4]) for row in rows if "," not in row[4]}
    genome = pysam.FastaFile(str(fasta)).fetch("chr22").upper()
    called = called_by_csq(random_variants(index, "22", genome, 3, real), fasta, gff)
    given = set(re.findall(rb"NM_\d+\.\d+", gff.read_bytes()))
    not_given = set(index.names.tolist()) - given  # such as SHANK3's, which lies on a patch
    agreement("bcftools csq", csq_outcomes(index, annotate(called), not_given), 7000)


@needs("bcftools")
def test_bcftools_csq_on_made_up_genes(annotate, tmp_path):
    genome, genes = random_genes(6)
    assert write_genes(tmp_path, genome, genes) == []
    annotator = Annotator(write_store(tmp_path, [gene.protein(genome) for gene in genes]))
    index = annotator.scorer.transcripts
    records = random_variants(index, "1", genome, 50)
    called = called_by_csq(records, tmp_path / "genome.fa", tmp_path / "genes.gff3")
    agreement("made-up genes", csq_outcomes(index, annotate(called, using=annotator)), 600)
