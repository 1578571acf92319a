"""Building the index from each kind of annotation and FASTA."""

import gzip
import re

import pysam
import pytest

from annotator import Annotator, InputError
from annotator.genome.contigs import LENGTHS
from annotator.genome.transcripts import Transcripts
from precompute.transcripts.chain import Chain
from precompute.transcripts.index import write_index
from tests.builders.genes import Gene, repetitive_genes, write_genes
from tests.builders.paths import DATA, ROOT, needs_data
from tests.builders.stores import write_store
from tests.builders.vcfs import text_of

GENOME, GENES = repetitive_genes()
MANE = DATA / "transcripts"


def built(folder, gff, fasta, summary=None, chain=None):
    _, aside = write_index(folder / "transcripts.h5", gff, fasta, "GRCh38", summary, chain)
    return Transcripts([folder / "transcripts.h5"]), aside


def models(index, names=None):
    """Each transcript's CDS and exons, by name."""
    exons = {}
    for start, length, offset, transcript, reverse in index.on("GRCh38").exons.tolist():
        exons.setdefault(transcript, []).append((start, length, offset, reverse))
    listed = enumerate((index.names if names is None else names).astype(str))
    return {name: (index.digests[i], exons[i]) for i, name in listed}


def test_a_gtf_with_mrnas_gives_what_a_gff3_with_the_genome_gives(tmp_path):
    write_genes(tmp_path, GENOME, GENES)
    expected, lines, mrnas = models(Transcripts([tmp_path / "transcripts.h5"])), [], []
    for gene in GENES:
        (a, b), middle, (c, d) = gene.exons
        exons, strand = [(a - 5, b), middle, (c, d + 9)], "+-"[gene.reverse]
        if gene.reverse:
            coding, stop = [(a + 3, b), middle, (c, d)], (a, a + 3)
        else:
            coding, stop = [(a, b), middle, (c, d - 3)], (d - 3, d)
        names = f'gene_name "{gene.name}"; transcript_id "{gene.name}"; transcript_version "1";'
        for kind, spans in (("exon", exons), ("CDS", coding), ("stop_codon", [stop])):
            lines += [f"1\t.\t{kind}\t{x + 1}\t{y}\t.\t{strand}\t.\t{names}\r\n" for x, y in spans]
        mrnas.append(f">{gene.name}.1|more\n{Gene('', exons, gene.reverse).cds(GENOME).lower()}\n")
    (gtf := tmp_path / "genes.gtf.gz").write_bytes(gzip.compress("".join(lines).encode()))
    (fasta := tmp_path / "mrna.fa").write_text("".join(mrnas), "utf-8-sig")
    assert models(built(tmp_path, gtf, fasta)[0]) == expected
    gtf.write_bytes(gtf.read_bytes()[:-9])
    with pytest.raises(InputError, match="cut short"):
        built(tmp_path, gtf, fasta)


@pytest.mark.parametrize(
    ("cds", "reason"),
    [
        ("ATGAAACCCTA", "whole codons"),
        ("CCCAAACCCTAA", "no start codon"),
        ("ATGAAACCCAAA", "no stop codon"),
        ("ATGTGACCCTAA", "internal stop"),
        ("ATGANACCCTAA", "unknown bases"),
    ],
)
def test_a_cds_that_does_not_translate_is_set_aside(tmp_path, cds, reason):
    bad = Gene("BAD", [(len(GENOME), len(GENOME) + len(cds))])
    (aside,) = write_genes(tmp_path, GENOME + cds, [bad, *GENES])
    assert (aside.gene, reason in aside.reason) == ("BAD", True)
    assert len(Transcripts([tmp_path / "transcripts.h5"])) == 2
    with pytest.raises(InputError, match=reason):
        write_genes(tmp_path, GENOME + cds, [bad])


def test_a_chain_places_whole_transcripts_and_leaves_gaps_for_the_rest(tmp_path):
    write_genes(tmp_path, GENOME, GENES)
    old, new, cut = LENGTHS["GRCh37"][0], LENGTHS["GRCh38"][0], GENES[1].exons[1][0] + 4
    head = f"chain 1 chr1 {old} + 1000 1601 chr1 {new} + 0 600 1"
    (chain := tmp_path / "lift.chain").write_text(f"{head}\n{cut} 1 0\n{600 - cut}\n")
    _, aside = built(tmp_path, tmp_path / "genes.gff3", tmp_path / "genome.fa", chain=chain)
    assert [(each.gene, each.assembly) for each in aside] == [("MINUS", "GRCh37")]
    lifted = Annotator([tmp_path], "GRCh37")  # an index alone is enough for --store
    found = lifted.score(f"1-{1000 + GENES[0].exons[0][0] + 7}-G-C")
    assert (found.gene, found.hgvsp, found.note) == ("PLUS", "p.Ala3Pro", "not_in_store")
    assert lifted.score(f"1-{1000 + cut - 2}-A-C").note == "no_transcript"
    assert lifted.score("17-7578406-C-T").hgvsp == "p.Arg175His"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("chain 1 chr1 {old} + 0 600 chr1 {new} + 0 600 1\n300 1 1\n", "chain 1 is cut short"),
        ("chain 1 chr1 {new} + 0 600 chr1 {old} + 0 600 1\n600\n", "other lengths"),
        ("a chain of events\n", "not a chain"),
        ("", "no chain"),
    ],
)
def test_an_unfit_chain_is_refused(tmp_path, text, message):
    path = tmp_path / "lift.chain"
    path.write_text(text.format(old=LENGTHS["GRCh37"][0], new=LENGTHS["GRCh38"][0]))
    with pytest.raises(InputError, match=message):
        Chain(path)


def test_the_docs_name_every_gene_that_gets_no_transcript(packaged):
    page = ROOT / "docs/missing-transcripts.md"
    genes = set(packaged.scorer.transcripts.on(None).gap_genes.astype(str)) - {""}
    assert "SHANK3" in genes
    assert genes <= set(re.findall(r"[\w-]+", page.read_text()))


@pytest.fixture(scope="module")
def gencode(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gencode")
    files = (
        MANE / "gencode.v44.annotation.chr22.gtf.gz",
        MANE / "gencode.v44.transcripts.chr22.fa.gz",
    )
    return folder, built(folder, *files)[0]


@needs_data
def test_gencode_agrees_with_mane(gencode, packaged):
    index = packaged.scorer.transcripts
    theirs, ours = models(gencode[1]), models(index, index.aliases)
    shared = theirs.keys() & ours.keys()
    assert len(shared) > 400
    assert all(theirs[name] == ours[name] for name in shared)


@needs_data
def test_an_index_in_a_store_fills_a_gap(gencode, packaged):
    folder, index = gencode
    transcript, exons = index.named("SHANK3")[0], index.on("GRCh38").exons
    start, _, offset, _, _ = max(
        exons[exons["transcript"] == transcript].tolist(), key=lambda e: e[1]
    )
    at = 30 - offset % 3 + 1  # the middle of a codon
    ref = index.cds(transcript)[offset + at]
    variant = f"22-{start % 2**32 + at + 1}-{ref}-{'C' if ref == 'T' else 'T'}"
    assert packaged.score(variant).note == "no_transcript"
    found = Annotator([write_store(folder, [index.protein(transcript)])]).score(variant)
    assert (found.gene, found.note, found.gae is None) == ("SHANK3", None, False)


@needs_data
def test_mane_from_its_cds_and_from_the_genome(packaged, tmp_path):
    lines = text_of(MANE / "mane.GRCh38.gff3.gz").splitlines(keepends=True)
    (gff := tmp_path / "22.gff3").write_bytes(b"".join(x for x in lines if x[:6] == b"chr22\t"))
    bases = pysam.FastaFile(str(DATA / "genome/GRCh38.partial.fa.gz")).fetch("chr22")
    (genome := tmp_path / "22.fa").write_text(f">NC_000022.11\n{bases}\n")
    expected = models(packaged.scorer.transcripts)
    for fasta in (MANE / "mane.cds.fa.gz", genome):
        found = models(built(tmp_path, gff, fasta)[0])
        shared = found.keys() & expected.keys()
        assert len(shared) > 400
        assert [name for name in shared if found[name] != expected[name]] == []
