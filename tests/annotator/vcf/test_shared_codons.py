"""Alleles that share a codon, against translating whole haplotypes and against `bcftools csq`."""

import random
import re
import subprocess
from itertools import permutations, product

import cyvcf2
import pysam.bcftools
import pytest
from Bio.Seq import Seq
from Bio.SeqUtils import seq3
from hypothesis import given, settings
from hypothesis import strategies as st

from annotator import Annotator
from annotator.genome.contigs import LENGTHS, contig_code, place
from annotator.genome.sequences import reverse_complement
from annotator.scoring.scorer import Scorer
from annotator.vcf import chunks, records, waiting
from tests.builders.genes import random_genes, write_genes
from tests.builders.paths import DATA, needs, needs_data
from tests.builders.stores import write_store
from tests.builders.training import protein_of_gene
from tests.builders.vcfs import R175H, blocked, fields_of, rows_of, text_of, vcf, without_ours

GENOME, GENES = random_genes(6)
FORMATS = [
    f'##FORMAT=<ID={key},Number=1,Type={kind},Description="">'
    for key, kind in (("PS", "Integer"), ("PGT", "String"), ("PID", "String"))
]
THR317 = "chr13 32332427 A T", "chr13 32332428 C A"  # of BRCA2: together ACA becomes TAA


def with_calls(sites, calls, keys="GT"):
    """Each site is `CHROM POS REF ALT`, and has a text of calls with a space between samples."""
    text = vcf(*sites, samples=len(calls[0].split()), meta=FORMATS).decode()
    header, _, body = text.partition("\nchr")
    rows = (line.split("\t")[:8] for line in f"chr{body}".splitlines())
    lines = ("\t".join([*row, keys, *each.split()]) for row, each in zip(rows, calls, strict=True))
    return "\n".join([header, *lines, ""]).encode()


def as_bcf(data, folder):
    (folder / "plain.vcf").write_bytes(data)
    paths = str(folder / "plain.bcf"), str(folder / "plain.vcf")
    pysam.bcftools.view("-Ob", "-o", *paths, catch_stdout=False)
    return folder / "plain.bcf"


def through_bcf(annotator, data, folder):
    annotator.annotate_file(as_bcf(data, folder), folder / "out.bcf")
    return fields_of(pysam.bcftools.view(str(folder / "out.bcf")).encode())


@pytest.fixture(scope="module")
def made_up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("genes")
    assert write_genes(folder, GENOME, GENES) == []
    return Annotator(write_store(folder, [gene.protein(GENOME) for gene in GENES], points=-2))


@pytest.mark.parametrize(
    ("keys", "first", "second", "together"),
    [
        ("GT", "0|1", "0|1", True),
        ("GT", "0|1", "1|0", False),
        ("GT", "0/1", "0|1", True),
        ("GT", "1/1", "1|0", True),
        ("GT", "1", "1", True),
        ("GT", "./1", "0/0/1", True),
        ("GT", "0|0|1", "0|1|0", False),
        ("GT", "0/1", "./.", False),
        ("GT", "0/1 0/0", "0/0 1/1", False),
        ("GT", "0/1 0|1 1", "0/0 0|1 0", True),
        ("GT:PS", "0|1:5", "1|0:5", False),
        ("GT:PS", "0|1:5", "1|0:900000", True),
        ("GT:PS", "0|1:5", "1|0", True),
        ("GT:PGT:PID", "0/1:0|1:7_A_T", "0/1:0|1:7_A_T", True),
        ("GT:PGT:PID", "0/1:0|1:7_A_T", "0/1:1|0:7_A_T", False),
        ("GT:PGT:PID", "0/1:0|1:7_A_T", "0/1:1|0:8_C_A", True),
        ("GT:PGT:PID", "0|1:0|1:7_A_T", "1|0:1|0:8_C_A", True),
        ("PS", "5", "5", False),
    ],
)
def test_phase_as_callers_write_it(annotate, tmp_path, keys, first, second, together):
    # The packaged store withholds BRCA2's benign points, which would hide what a shared codon does.
    own = Annotator(write_store(tmp_path / "store", [protein_of_gene("BRCA2")]))
    data = with_calls(THR317, [first, second], keys)
    expected = ("p.Thr317Ter", "same_codon", False) if together else (None, None, True)
    for found in fields_of(annotate(data, using=own)), through_bcf(own, data, tmp_path):
        shared = [(x.get("VA_CIS"), x.get("VA_NOTE"), "VA_ACMG" in x) for x in found]
        assert shared == [expected] * 2


def test_each_alt_has_its_own_partners(annotate):
    data = with_calls(["chr13 32332427 A G,T", "chr13 32332428 C A"], ["1|2", "0|1"])
    assert [each["VA_CIS"] for each in fields_of(annotate(data))] == [
        ".,p.Thr317Ter",
        "p.Thr317Ter",
    ]


@pytest.mark.parametrize(
    ("neighbour", "change"),
    [
        ("32332428 CA C", "p.Thr317fs"),
        ("32332428 C CAGC", "p.Thr317delinsSerAla"),
        ("32332429 A ACCC", None),
    ],
)
def test_an_indel_in_the_codon_counts_too(annotate, neighbour, change):
    data = with_calls([THR317[0], f"chr13 {neighbour}"], ["0|1", "0|1"])
    assert fields_of(annotate(data))[0].get("VA_CIS") == change


def test_a_mismatching_ref_protects_the_rest_of_its_codon(fields, tiny_chunks):
    """The file says that ACA is TCA here, so C>A makes a stop."""
    mismatch, stop, missense = fields("chr13 32332427 T G", THR317[1], "chr13 32332428 C T")
    assert mismatch["VA_NOTE"] == "ref_mismatch"
    assert stop == {"VA_GENE": "BRCA2", "VA_NOTE": "reference_differs"}
    assert (missense["VA_HGVSP"], missense.get("VA_ACMG")) == ("p.Thr317Leu", None)


@pytest.mark.parametrize(("second", "again"), [("0/1 0/0", 2), ("0/0 0/1", 0)])
def test_batches_are_scored_again_only_if_a_sample_has_alleles_of_both(
    annotate, tiny_chunks, monkeypatch, second, again
):
    in_context, neighbours = Scorer.in_context, []

    def watched(scorer, codons, foreign):
        neighbours.append(bool(foreign))
        return in_context(scorer, codons, foreign)

    monkeypatch.setattr(Scorer, "in_context", watched)
    sites = [f"{site} X={'x' * 300}" for site in THR317]  # each fills a chunk
    first, _ = fields_of(annotate(with_calls(sites, ["0/1 0/0", second])))
    assert (sum(neighbours), first.get("VA_CIS")) == (again, "p.Thr317Ter" if again else None)


def test_unsorted_input_is_said_to_hinder_the_check(annotator, tmp_path, tiny_chunks):
    for sites, said in (
        ([*THR317, *[R175H] * 9], False),
        ([THR317[0], *[R175H] * 9, THR317[1]], True),
    ):
        (tmp_path / "in.vcf").write_bytes(with_calls(sites, ["0/1"] * 11))
        summary = annotator.annotate_file(tmp_path / "in.vcf", tmp_path / "out.vcf")
        assert ("not sorted" in str(summary)) == said


def codons_of_gene(gene):
    loci = [at for start, stop in gene.exons for at in range(start, stop)]
    loci = loci[::-1] if gene.reverse else loci
    return [loci[i : i + 3] for i in range(0, len(loci), 3)]


def translated(gene, snvs):
    genome = list(GENOME)
    for at, alt in snvs:
        genome[at] = alt
    return str(Seq(gene.cds("".join(genome))).translate())


def haplotypes_of(calls):
    """Every pair of haplotypes that fits a sample's calls, as sets of sites."""
    choices = [
        {tuple(c.split("|"))} if "|" in c else set(permutations(c.split("/"))) for c in calls
    ]
    for phased in product(*choices):
        yield from (
            {site for site, pair in enumerate(phased) if pair[side] == "1"} for side in (0, 1)
        )


def expected_cis(annotator, gene, residue, snvs, samples):
    """Gives each SNV's VA_CIS, by translating every haplotype that a sample may have."""
    protein, found = gene.protein(GENOME), [[] for _ in snvs]
    ref = protein[residue]
    for haplotype in (each for calls in samples for each in haplotypes_of(calls) if len(each) > 1):
        alt = translated(gene, [snvs[i] for i in haplotype])[residue]
        name = f"p.{seq3(ref)}{residue + 1}{'=' if alt == ref else seq3(alt)}"
        rank = {"*": 2, ref: -1}.get(alt) or annotator.score_sequence(
            protein, residue + 1, ref, alt
        ).gae
        for i in haplotype:
            found[i].append((rank, name))
    return [max(each, default=(0, None))[1] for each in found]


def generated(annotator, rng, genotypes, count):
    """Gives a sorted file in which many codons have several SNVs, and each record's VA_CIS."""
    rows = [(at, "A" if GENOME[at] != "A" else "C", "0/1 " * 3, None) for at in range(10, 50, 7)]
    for gene in GENES:
        codons = codons_of_gene(gene)
        split = [i for i, loci in enumerate(codons) if max(loci) - min(loci) > 2]
        for residue in {*split, *rng.sample(range(1, 88), count)}:
            loci = rng.sample(codons[residue], rng.choice([1, 2, 2, 3]))
            snvs = [(at, rng.choice("ACGT".replace(GENOME[at], ""))) for at in loci]
            samples = [rng.choices(genotypes, k=len(snvs)) for _ in range(3)]
            names = expected_cis(annotator, gene, residue, snvs, samples)
            calls = map(" ".join, zip(*samples, strict=True))
            rows += [(*snv, call, name) for snv, call, name in zip(snvs, calls, names, strict=True)]
        # Records inside an intron keep the halves of a split codon in different chunks.
        inside = range(gene.exons[0][1] + 10, gene.exons[1][0] - 10, 3)
        rows += [(at, "A" if GENOME[at] != "A" else "C", "0|1 " * 3, None) for at in inside]
    rows.sort()
    sites = [f"chr1 {at + 1} {GENOME[at]} {alt}" for at, alt, _, _ in rows]
    return with_calls(sites, [row[2] for row in rows]), [row[3] for row in rows]


GENOTYPES = "0|1", "1|0", "1|1", "0|0", "0|0", "0/0", "0/1"


@settings(max_examples=20)
@given(st.integers(0, 10**6), st.sampled_from([40, 150, 700, 1 << 20]), st.sampled_from([1, 3]))
def test_any_chunks_and_threads_give_the_haplotypes_translation(
    made_up, tmp_path_factory, seed, size, threads
):
    folder = tmp_path_factory.mktemp("cis")
    data, expected = generated(made_up, random.Random(seed), GENOTYPES, 3)
    (folder / "in.vcf.gz").write_bytes(blocked(data, size))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(chunks, "CHUNK_BYTES", size)
        patch.setattr(waiting, "_IN_MEMORY", 100)
        summary = made_up.annotate_file(
            folder / "in.vcf.gz", folder / "out.vcf.gz", threads=threads
        )
    output = text_of(folder / "out.vcf.gz")
    assert without_ours(output) == data and not summary.cautions
    found = fields_of(output)
    assert [each.get("VA_CIS") for each in found] == expected
    assert ["same_codon" in each.get("VA_NOTE", "") for each in found] == [*map(bool, expected)]
    assert not any("VA_CIS" in each and "VA_ACMG" in each for each in found)
    assert summary.notes["same_codon"] == sum(map(bool, expected)) > 0


@pytest.mark.parametrize("way", ["bcf", "pysam", "cyvcf2"])
def test_bcf_and_records_agree_with_the_haplotypes(
    made_up, tmp_path, tiny_chunks, monkeypatch, way
):
    data, expected = generated(made_up, random.Random(1), GENOTYPES, 6)
    monkeypatch.setattr(records, "BATCH", 2)
    if way == "bcf":
        found = through_bcf(made_up, data, tmp_path)
    else:
        file = (pysam.VariantFile if way == "pysam" else cyvcf2.VCF)(str(as_bcf(data, tmp_path)))
        found = fields_of("".join(map(str, made_up.records(file))).encode())
    assert [each.get("VA_CIS") for each in found] == expected


def compared_with_csq(output, only_given=None):
    """Gives our VA_CIS and csq's change, for each of one sample's SNVs that either one joins."""
    rows, changes = rows_of(output), {}
    for row, ours in zip(rows, fields_of(output), strict=True):
        entries = [
            each.split("|") for x in re.findall("BCSQ=([^;]*)", row[7]) for each in x.split(",")
        ]
        for entry in (each for each in entries if len(each) == 7 and "+" in each[6]):
            number, ref, alt = re.fullmatch(r"(\d+)(\D+)(?:>\d+(\D+))?", entry[5]).groups()
            if len(ref) == len(alt or ref) == 1 and entry[6].count(">") == len(
                re.findall(r"\d[ACGT]>[ACGT]\b", entry[6])
            ):
                for position in re.findall(r"\d+", entry[6]):
                    changes[position] = f"p.{seq3(ref)}{number}{seq3(alt) if alt else '='}"
        known = only_given is None or ours.get("VA_TX", "") in only_given
        row.append(ours.get("VA_CIS") if known else None)
    return [(row[-1], changes.get(row[1])) for row in rows if row[-1] or row[1] in changes]


def csq(data, fasta, gff):
    command = ["bcftools", "csq", "--phase=a", "-f", fasta, "-g", gff, "-"]
    return subprocess.run(command, input=data, capture_output=True, check=True).stdout


def one_haplotype(rows, sample, side=0):
    """Keeps the SNVs that a sample has on one haplotype."""
    snvs = (row for row in rows if len(row[3] + row[4]) == 2)
    sites = [" ".join(x[:2] + x[3:5]) for x in snvs if x[9 + sample].split("|")[side] == "1"]
    return with_calls(sites, ["1|0"] * len(sites))


@needs("bcftools")
def test_bcftools_csq_agrees_on_generated_haplotypes(made_up, annotate, tmp_path):
    write_genes(tmp_path, GENOME, GENES)
    data, _ = generated(made_up, random.Random(2), ["1|0", "1|0", "0|1"], 30)
    files = tmp_path / "genome.fa", tmp_path / "genes.gff3"
    outputs = (
        annotate(csq(one_haplotype(rows_of(data), i), *files), using=made_up) for i in range(3)
    )
    pairs = [pair for output in outputs for pair in compared_with_csq(output)]
    assert len(pairs) > 300 and [pair for pair in pairs if pair[0] != pair[1]] == []


@needs_data
@needs("bcftools")
def test_bcftools_csq_agrees_on_a_real_phased_exome(packaged, annotate, tmp_path):
    """On three chromosomes, whose coding bases come from the transcripts."""
    index, names = packaged.scorer.transcripts, ("chr17", "chr19", "chr22")
    genomes = {x: bytearray(b"N") * LENGTHS["GRCh38"][contig_code(x)] for x in names}
    for start, length, offset, transcript, reverse in index.on("GRCh38").exons.tolist():
        if genome := genomes.get(f"chr{place(start)[0]}"):
            bases, at = index.cds(transcript)[offset : offset + length], place(start)[1]
            genome[at : at + length] = (reverse_complement(bases) if reverse else bases).encode()
    fasta, gff = tmp_path / "coding.fa", tmp_path / "mane.gff3"
    fasta.write_bytes(b"".join(b">%b\n%b\n" % (x.encode(), genomes[x]) for x in names))
    lines = text_of(DATA / "transcripts/mane.GRCh38.gff3.gz").decode().splitlines(keepends=True)
    gff.write_text("".join(line for line in lines if line.partition("\t")[0] in names))
    rows = rows_of(text_of(DATA / "vcf/GRCh38/HG03517.1000G.exome_wide.vcf.gz"))
    rows = [
        x for x in rows if x[0] in names and genomes[x[0]].startswith(x[3].encode(), int(x[1]) - 1)
    ]
    rows.sort(key=lambda row: (row[0], int(row[1])))
    pairs = []
    for side in (0, 1):
        output = annotate(csq(one_haplotype(rows, 0, side), fasta, gff), using=packaged)
        pairs += compared_with_csq(output, only_given=gff.read_text())
    print(len(pairs), "alleles")
    assert len(pairs) > 30 and [pair for pair in pairs if pair[0] != pair[1]] == []
