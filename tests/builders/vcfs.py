"""Small VCFs, made from the few facts that a test cares about, and readers of annotated ones."""

import gzip
import re
from pathlib import Path

from annotator.genome.contigs import LENGTHS
from annotator.vcf import bgzf

OURS = ("GAE", "GAE_CADD", "SHINE", "VA_ACMG", "VA_GENE", "VA_TX", "VA_HGVSP", "VA_NOTE")
OURS += ("VA_HGVSC", "VA_CIS", "VA_CIS_GAE")
R175H, R273H, R248Q = "chr17 7675088 C T", "chr17 7673802 C T", "chr17 7674220 C T"  # TP53
F508DEL = "chr7 117559590 ATCT A"  # CFTR
INTERGENIC = "chr1 20000 A G"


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


RECORDS = (R175H + " DP=5", INTERGENIC, F508DEL, "chrM 3243 A G,T")
BCF_META = [
    info_line("X", "."),
    info_line("CADD_PHRED"),
    info_line("FLAG", "0", "Flag"),
    info_line("CSQ", ".", "String", "Format: Allele|CADD_PHRED"),
    "##contig=<ID=chrM,length=16569>",
]
BCF_SEED = vcf(
    f"{INTERGENIC} X=9155793.73",
    "chr1 20001 A .",
    F508DEL,
    f"{R273H} FLAG;CSQ=T|22.5",
    "chr17 7675088 C T,<NON_REF>,A X=9155793.73,1;CADD_PHRED=30.1,.,.",
    "chr17 7675089 G G" + "CCA" * 90,
    "chrM 3243 A G",
    meta=BCF_META,
    samples=3,
)
