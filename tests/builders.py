"""Small VCFs, genes and stores, made from the few facts that a test cares about."""

import gzip
import random
import re
import shutil
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import numpy as np
import pytest

from annotator.contigs import LENGTHS
from annotator.protein import CODONS, GENETIC_CODE, digest, reverse_complement, translate
from annotator.tables import INDEL_TERMS, NO_POINTS, SCALE, Tables
from annotator.vcf import bgzf
from precompute.stores import Scored, writing
from precompute.transcripts.index import write_index

DATA = Path(__file__).parents[2] / "shared/data"
EXAMPLE = Path(__file__).parents[1] / "examples/variants.vcf"
OURS = ("GAE", "GAE_CADD", "SHINE", "VA_ACMG", "VA_GENE", "VA_TX", "VA_HGVSP", "VA_NOTE")
R175H, R273H, R248Q = "chr17 7675088 C T", "chr17 7673802 C T", "chr17 7674220 C T"  # TP53
F508DEL = "chr7 117559590 ATCT A"  # CFTR
INTERGENIC = "chr1 20000 A G"

needs_data = pytest.mark.skipif(not DATA.exists(), reason="needs ../shared/data")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")


def vcf(*records, assembly="GRCh38", meta=(), samples=0):
    """Each record is `CHROM POS REF ALT [INFO]`. Without an assembly the header has no contigs."""
    names = [*range(1, 23), "X", "Y"]
    lengths = zip(names, LENGTHS[assembly], strict=True) if assembly else ()
    used = {record.split()[0] for record in records}
    contigs = [(f"chr{name}", n) for name, n in lengths if name == 1 or f"chr{name}" in used]
    lines = ["##fileformat=VCFv4.2", *(f"##contig=<ID={c},length={n}>" for c, n in contigs), *meta]
    columns = ["#CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"]
    if samples:
        lines.append('##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">')
        columns += ["FORMAT", *(f"S{i}" for i in range(samples))]
    lines.append("\t".join(columns))
    for chrom, position, ref, alt, *info in map(str.split, records):
        genotypes = ["GT", *["0/1"] * samples] if samples else []
        lines.append(
            "\t".join([chrom, position, ".", ref, alt, ".", ".", *(info or "."), *genotypes])
        )
    return "".join(line + "\n" for line in lines).encode()


def info_line(name, number="A", kind="Float", description="A field"):
    return f'##INFO=<ID={name},Number={number},Type={kind},Description="{description}">'


def blocked(data, size=60_000):
    parts = (bgzf.compress(data[i : i + size]) for i in range(0, len(data), size))
    return b"".join(parts) + bgzf.END_MARKER


def text_of(path):
    data = Path(path).read_bytes()
    return gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data


def rows_of(text):
    lines = text.decode("latin-1").removeprefix("\xef\xbb\xbf").split("\n")
    return [line.rstrip("\r").split("\t") for line in lines if line.strip() and line[0] != "#"]


def fields_of(text):
    """Our fields, by record."""
    pairs = ((item.partition("=") for item in row[7].split(";")) for row in rows_of(text))
    return [{key: value for key, _, value in items if key in OURS} for items in pairs]


def without_ours(text):
    names = "|".join(OURS).encode()
    text = re.sub(rb"\n##(?:INFO=<ID=(?:%b),|vcfAnnotate)[^\n]*" % names, b"", text)
    text = re.sub(rb";(?:%b)=[^;\t\r\n]*" % names, b"", text)
    return re.sub(rb"\t(?:%b)=[^;\t\r\n]*" % names, b"\t.", text)


def tables(points=None):
    """Random scores. Points run from -4 to 4, or are all `points`; delins are uncalibrated."""
    rng = np.random.default_rng(1)
    by_score = np.arange(SCALE + 1) * 9 // (SCALE + 1) - 4 if points is None else points
    evidence = np.full((4, SCALE + 1), by_score, np.int8)
    evidence[3] = NO_POINTS
    return Tables(
        rng.normal(0, 300, (2, 20, 16, 20)).astype(np.int16),
        rng.normal(0, 0.3, (4, INDEL_TERMS)),
        np.c_[np.arange(61) / 20 - 1, np.ones(61)],
        evidence,
    )


def scored(protein, seed=0, **more):
    rng, length = np.random.default_rng([seed, len(protein)]), len(protein)
    tracks = {
        "missense": rng.integers(0, 16, (length, 2), np.uint8),
        "indels": rng.integers(-20, 20, (length, 2), np.int8),
        "sequence": np.frombuffer(protein.encode(), np.uint8),
    }
    return Scored(digest(protein), length, "random", tracks, **more)


def write_store(path, proteins, points=None):
    with writing(path, tables(points), "random numbers") as writer:
        writer.add(scored(each) if isinstance(each, str) else each for each in proteins)
    return path


@dataclass
class Gene:
    name: str
    exons: list  # of the CDS, in the genome's order
    reverse: bool = False
    transcript: str = ""
    tag: str = "MANE Select"

    def cds(self, genome):
        bases = "".join(genome[start:stop] for start, stop in self.exons)
        return reverse_complement(bases) if self.reverse else bases

    def protein(self, genome):
        return translate(self.cds(genome))[:-1]

    def gff(self):
        name, strand = self.transcript or f"{self.name}.1", "+-"[self.reverse]
        whole = self.exons[0][0], self.exons[-1][1]
        rows = [("mRNA", whole, f"ID={name};gene={self.name};tag={self.tag}")]
        rows += [("CDS", span, f"Parent={name}") for span in self.exons]
        return "".join(
            f"chr1\t.\t{k}\t{a + 1}\t{b}\t.\t{strand}\t.\t{t}\n" for k, (a, b), t in rows
        )


def write_genes(folder, genome, genes):
    """An index on the first bases of chr1, where no real gene lies. Gives what was set aside."""
    gff, fasta = folder / "genes.gff3", folder / "genome.fa"
    gff.write_text("".join(gene.gff() for gene in genes))
    fasta.write_text(f">chr1\n{genome}\n")
    return write_index(folder / "transcripts.h5", gff, fasta, "GRCh38", None, None)[1]


def repetitive_genes():
    """A genome with a gene on each strand. Repeats and split codons lie at their exons' edges."""
    rng = random.Random(3)

    def bases(count):
        return "".join(rng.choices("ACGT", k=count))

    def codons(count):
        sense = [codon for codon, aa in zip(CODONS, GENETIC_CODE, strict=True) if aa != "*"]
        return "".join(rng.choices(sense, k=count))

    parts = [
        bases(40),
        "ATGATGGCC" + codons(4) + "CAG" * 4 + "AAAAAAA",
        "GTAAGT" + bases(30) + "TTTCAG",
        "AG" + codons(3) + "GCGGCTGCAGCG" + codons(2) + "GGTGGT",
        "GTGGTA" + bases(30) + "TTTCAG",
        "CAGCAG" + codons(5) + "TATTATTAA",
        bases(40),
    ]
    forward, edges = "".join(parts), list(accumulate(map(len, parts)))
    exons = list(zip(edges[:-1:2], edges[1::2], strict=True))
    size = 2 * len(forward)
    mirrored = [(size - stop, size - start) for start, stop in reversed(exons)]
    genes = [Gene("PLUS", exons), Gene("MINUS", mirrored, reverse=True)]
    return forward + reverse_complement(forward), genes
