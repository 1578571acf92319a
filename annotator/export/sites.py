"""Exports every missense SNV with the fields that the command gives it, as a VCF or a table."""

from pathlib import Path

import numpy as np

from annotator.export import indexed
from annotator.genome.alleles import Alleles
from annotator.genome.contigs import (
    CONTIG_SHIFT,
    LENGTHS,
    MITOCHONDRION,
    RCRS_LENGTH,
    is_rcrs,
    place,
)
from annotator.genome.sequences import BASES
from annotator.genome.transcripts import Transcripts
from annotator.scoring.fields import FIELDS, FROM_GENOTYPES, columns, definition, spelt
from annotator.scoring.scorer import Scorer
from annotator.support.arrays import Array, expand, run_starts
from annotator.support.files import published
from annotator.support.texts import ALL, Piece, joined, numerals, packed
from annotator.vcf.info import labelled

EXPORTED = [
    field for field in FIELDS if field not in ("GAE_CADD", "SHINE", "VA_HGVSC", *FROM_GENOTYPES)
]
_LIMITS = (
    "##vcfAnnotateExport=sites: missense SNVs only. It holds no indel, MNV or GAE_CADD, and no "
    "note on unscored sequence or shared codons; "
    "a variant that is absent is not thereby benign. "
    "bcftools annotates one ALT of a record: split records first, with bcftools norm -m- -f."
)
_BATCH = 16_000  # bases of exons. Smaller batches are slower, and larger ones take more memory.


def _batches(exons: Array) -> list[Array]:
    """Cuts between chromosomes, and where no exons overlap, so that each SNV is in one batch."""
    stops: Array = exons["start"] + exons["length"]
    reach: Array = np.maximum.accumulate(stops)
    apart = np.flatnonzero(exons["start"][1:] >= reach[:-1]) + 1
    contigs = np.flatnonzero(run_starts(exons["start"] >> CONTIG_SHIFT))
    is_due = run_starts(np.cumsum(exons["length"])[apart] // _BATCH)
    return np.split(exons, np.union1d(apart[is_due], contigs[1:]))


def _contig_name(code: int, prefix: str) -> str:
    chromosome, _ = place(code << CONTIG_SHIFT)
    return "chrM" if prefix and code == MITOCHONDRION else prefix + chromosome


def _snvs(index: Transcripts, exons: Array, differences: Array) -> Alleles:
    """Gives every base's three substitutions, sorted. REF is the assembly's own base."""
    owner, loci = expand(exons["start"], exons["start"] + exons["length"])
    bases = index.bases_at(exons.take(owner), loci).base
    own = differences[(differences["locus"] >= loci.min()) & (differences["locus"] <= loci.max())]
    for locus, base in own.tolist():
        bases[loci == locus] = base
    sites = np.sort(loci * 4 + bases, kind="stable")
    sites = sites[run_starts(sites)]  # overlapping exons share their bases
    ref = (sites & 3).astype(np.uint8).repeat(3)
    others = np.tile(np.arange(3, dtype=np.uint8), len(sites))
    return Alleles((sites >> 2).repeat(3), ref, others + (others >= ref), {})


def _or_dots(count: int, rows: Array, texts: Array) -> Array:
    """Gives a cell for each of `count` rows, where only some have a text."""
    if len(rows) == count:
        return texts
    cells = np.full(count, b".", texts.dtype)
    cells[rows] = texts
    return cells


def _rows(scorer: Scorer, assembly: str, exons: Array, prefix: str, is_vcf: bool) -> bytes:
    alleles = _snvs(scorer.transcripts, exons, scorer.transcripts.on(assembly).differences)
    scores = scorer.alleles(alleles, assembly)
    count, contig = len(scores), int(exons["start"][0] >> CONTIG_SHIFT)
    positions = numerals(alleles.loci[::3] - (contig << CONTIG_SHIFT) + 1)  # one for three SNVs
    spelling = "\t.\t{}\t{}\t.\t.\t" if is_vcf else "\t{}\t{}"
    spellings = packed([spelling.format(a, b).encode() for a in BASES for b in BASES])
    pieces: list[Piece] = [
        (ALL, f"{_contig_name(contig, prefix)}\t".encode()),
        (ALL, positions.take(scores.allele // 3)),
        (ALL, spellings.take((4 * alleles.ref + alleles.alt).take(scores.allele))),
    ]
    values = spelt(columns(scores, scorer.transcripts, EXPORTED))
    if is_vcf:
        pieces += labelled(values, np.ones(count, bool))
    else:
        for rows, texts in values.values():
            pieces += [(ALL, b"\t"), (ALL, _or_dots(count, rows, texts))]
    return joined(count, [*pieces, (ALL, b"\n")])


def write(
    path: Path,
    header: list[str],
    scorer: Scorer,
    assembly: str,
    exons: Array | None,
    prefix: str,
    threads: int,
) -> int:
    """Writes the export, and bcftools' header lines and columns beside it. Gives the count."""
    is_vcf = path.name.endswith(".vcf.gz")
    header = [*map(definition, EXPORTED), *header, _LIMITS]
    if is_vcf:
        lengths = enumerate([*LENGTHS[assembly], RCRS_LENGTH])
        contigs = [f"##contig=<ID={_contig_name(i, prefix)},length={n}>" for i, n in lengths]
        names = ["CHROM", "POS", "ID", "REF", "ALT", "QUAL", "FILTER", "INFO"]
        start, copied = ["##fileformat=VCFv4.2", *contigs], [f"INFO/{f}" for f in EXPORTED]
    else:
        names = copied = ["CHROM", "POS", "REF", "ALT", *EXPORTED]
        start = []
    exons = scorer.transcripts.on(assembly).exons if exons is None else exons
    if not is_rcrs(_contig_name(MITOCHONDRION, prefix), "", assembly):
        exons = exons[exons["start"] >> CONTIG_SHIFT != MITOCHONDRION]

    def rows(batch: Array) -> bytes:
        return _rows(scorer, assembly, batch, prefix, is_vcf)

    batches = _batches(exons) if len(exons) else []
    with published(Path(f"{path}.hdr")) as lines, published(Path(f"{path}.columns")) as listed:
        lines.write_text("\n".join(header) + "\n", "utf-8")
        listed.write_text("\n".join(copied) + "\n", "utf-8")
        header = [*start, *header, "#" + "\t".join(names)]
        return indexed.write(path, header, batches, rows, threads, is_vcf)
