"""Building the index from each kind of annotation and FASTA."""

import gzip
import re

import numpy as np
import pysam
import pytest

from annotator import Annotator, InputError
from annotator.genome.contigs import LENGTHS
from annotator.genome.transcripts import Transcripts
from annotator.names import hgvs
from annotator.notes import Note
from annotator.support.arrays import Intervals, expand, run_starts
from precompute.transcripts.chain import Chain
from precompute.transcripts.index import Annotations, write_index
from precompute.transcripts.segments import read_isoforms
from tests.builders.genes import Gene, repetitive_genes, write_genes
from tests.builders.paths import DATA, ROOT, needs_data
from tests.builders.stores import write_store
from tests.builders.training import precompute
from tests.builders.vcfs import text_of

GENOME, GENES = repetitive_genes()
MANE = DATA / "transcripts"


def built(folder, gff, fasta, summary=None, chain=None):
    _, aside = write_index(
        folder / "transcripts.h5", Annotations([gff], [fasta], "GRCh38", summary, chain)
    )
    return Transcripts([folder / "transcripts.h5"]), aside


def models(index, names=None):
    """Each transcript's CDS and exons, by name."""
    exons = {}
    for start, length, offset, transcript, reverse in index.on("GRCh38").exons.tolist():
        exons.setdefault(transcript, []).append((start, length, offset, reverse))
    listed = reversed([*enumerate((index.names if names is None else names).astype(str))])
    return {name: (index.digests[i], exons[i]) for i, name in listed if i in exons}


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
        ("ATGAAACCCAA", "whole codons"),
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
    inside, intron = (lifted.score(f"1-{1000 + cut - depth}-A-C") for depth in (2, 20))
    assert (inside.gene, inside.note, intron.note) == ("MINUS", "no_transcript", None)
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


def table(path, header, *rows):
    path.write_text("\n".join([header, *rows]).replace(" ", "\t"))
    return path


def every_snv(annotator, start, stop):
    texts = [
        f"1-{at + 1}-{GENOME[at]}-{'C' if GENOME[at] != 'C' else 'G'}" for at in range(start, stop)
    ]
    return annotator.score_many(texts)


def test_a_transcript_on_a_patch_is_kept_and_placed_where_a_table_says(tmp_path):
    (a, b), (c, d), (e, f) = GENES[0].exons
    (gff := tmp_path / "genes.gff3").write_text(
        GENES[0].gff().replace("chr1\t", "chr1_KN1v1_fix\t")
    )
    (fasta := tmp_path / "cds.fa").write_text(f">PLUS.1\n{GENES[0].cds(GENOME)}")
    blocks = f"{a + 1}-{b}:1,{e + 1}-{f}:{b - a + d - c + 1}"
    placements = table(
        tmp_path / "placed.tsv",
        "transcript gene chrom strand blocks",
        f"PLUS.1 PLUS chr1 + {blocks}",
    )
    exons = f"PLUS.1 OLD_NAME chr1 + {a + 1}-{b},{c + 1}-{d},{e + 1}-{f}"
    isoforms = table(tmp_path / "isoforms.tsv", "transcripts gene chrom strand cds_exons", exons)
    given = [f"--store={tmp_path}", f"--gff={gff}", f"--fasta={fasta}"]
    assert precompute("transcripts", *given) == 0
    assert Annotator(tmp_path).score("PLUS:p.A3P").note == "not_in_store"
    given += ["--placements", "GRCh38", placements, "--isoforms", "grch38", isoforms]
    assert precompute("transcripts", *given) == 0

    (whole := tmp_path / "whole").mkdir()
    write_genes(whole, GENOME, GENES)
    for span in (a, b), (e, f):
        assert every_snv(Annotator(tmp_path), *span) == every_snv(Annotator(whole), *span)
    assert {(x.gene, x.note) for x in every_snv(Annotator(tmp_path), c, d)} == {
        ("PLUS", "no_transcript")
    }
    assert {x.note for x in every_snv(Annotator(tmp_path), b, c)} == {None}


def test_other_isoforms_are_noted_just_where_their_codons_are_not_ours(tmp_path):
    (a, b), _, (e, f) = GENES[0].exons  # the first exon ends after a codon's first base
    skipping = f"X.1 PLUS chr1 + {a + 1}-{b},{e - 1}-{f}"
    isoforms = table(tmp_path / "isoforms.tsv", "transcripts gene chrom strand cds_exons", skipping)
    write_genes(tmp_path, GENOME, GENES, isoforms={"GRCh38": isoforms})
    gaps = Transcripts([tmp_path / "transcripts.h5"]).on("GRCh38").gaps
    assert gaps.spans[gaps.notes == Note.OTHER_ISOFORM].tolist() == [[b - 1, b], [e - 2, e]]
    assert every_snv(Annotator(tmp_path), e - 2, e - 1)[0].note == "other_isoform"


def test_a_transcript_of_ones_own_fills_a_gap(tmp_path, packaged):
    gaps = packaged.scorer.transcripts.on("GRCh38").gaps
    start = next(a for a, b in gaps.spans.tolist() if b - a > 30)
    (gff := tmp_path / "own.gff3").write_text(Gene("OWN", [(start, start + 12)]).gff())
    (fasta := tmp_path / "own.fa").write_text(">OWN.1\nATGAAACCCTAA")
    built(tmp_path, gff, fasta)
    variant = f"1-{start + 4}-A-G"
    assert packaged.score(variant).note in ("other_isoform", "no_transcript")
    assert Annotator(write_store(tmp_path, ["MKP"], points=1)).score(variant).note is None


@pytest.mark.parametrize("gene", GENES, ids=lambda gene: gene.name)
def test_a_grch37_genome_gives_its_own_codons(tmp_path, gene):
    """Each SNV beside a base that differs gets what translating GRCh37's own CDS gives."""
    site = gene.exons[1][1] - 1 if gene.reverse else gene.exons[1][0]  # in a split codon
    old = GENOME[:site] + ("G" if gene.reverse else "C") + GENOME[site + 1 :]
    (genome := tmp_path / "old.fa").write_text(f">1\n{old}")
    lengths = (LENGTHS[name][0] for name in ("GRCh37", "GRCh38"))
    (chain := tmp_path / "same.chain").write_text(
        "chain 1 chr1 {} + 0 600 chr1 {} + 0 600 1\n600\n".format(*lengths)
    )
    write_genes(tmp_path, GENOME, GENES, chain=chain, grch37_genome=genome)
    protein, noted = gene.protein(GENOME), 0
    annotator = Annotator(write_store(tmp_path, [protein], points=1), "GRCh37")
    for at in (at for start, stop in gene.exons for at in range(start, stop)):
        for alt in "ACGT".replace(old[at], ""):
            found = annotator.score(f"1-{at + 1}-{old[at]}-{alt}")
            if found.note == "reference_differs":
                residue, noted = gene.protein(old[:at] + alt + old[at + 1 :])[13], noted + 1
                expected = None if residue in "K*" else f"p.Lys14{hgvs.NAMES[residue]}"
                assert (found.hgvsp, found.acmg, found.gae is None) == (
                    expected,
                    None,
                    not expected,
                )
            else:
                assert found.note is None
    assert noted == 9

    genome.write_text(f">1\nA{old}")
    with pytest.raises(InputError, match="is not GRCh37"):
        write_genes(tmp_path, GENOME, GENES, chain=chain, grch37_genome=genome)


def test_the_docs_name_every_gene_that_is_not_placed_whole(packaged):
    index, page = packaged.scorer.transcripts, (ROOT / "docs/missing-transcripts.md").read_text()
    first_copies = np.flatnonzero(run_starts(index.names))
    for assembly in ("GRCh37", "GRCh38"):
        exons = index.on(assembly).exons
        placed = np.bincount(exons["transcript"], exons["length"], len(index))
        short = first_copies[(placed < 3 * index.codon_counts - 2)[first_copies]]
        assert b"SHANK3" in index.genes[short]
        assert set(index.genes[short].astype(str)) <= set(re.findall(r"[\w-]+", page))


@needs_data
@pytest.mark.parametrize("assembly", ["GRCh37", "GRCh38"])
def test_every_coding_base_of_refseq_is_in_an_exon_or_a_gap(packaged, assembly):
    placement = packaged.scorer.transcripts.on(assembly)
    isoforms = read_isoforms(MANE / f"refseq_isoforms.{assembly}.tsv.gz")
    spans = np.array([*{(x.start, x.stop) for each in isoforms for x in each.segments}])
    loci = expand(*spans[np.argsort(spans[:, 0])].T)[1]
    exons = Intervals(placement.regions.starts + 3, placement.regions.stops - 3)
    assert len(loci) > 30_000_000 and (exons | placement.gap_regions).touch(loci, loci + 1).all()
