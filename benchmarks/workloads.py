"""The files that are timed, and the score table that the peers read.

The data holds no whole genome, so large files are real records moved to random non-coding places,
around the real sites of one exome. Each file is built once and kept.
"""

import gzip
import re
import subprocess
import sys
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, cycle, islice
from pathlib import Path

import numpy as np
from isal import igzip

from annotator import Annotation, Annotator
from annotator.genome.contigs import CHROMOSOMES, CONTIG_SHIFT, LENGTHS, locus, place
from annotator.genome.sequences import BASES
from annotator.scoring.fields import FIELDS, FROM_GENOTYPES
from annotator.support.arrays import Array, expand
from annotator.support.files import published
from annotator.vcf import bgzf

GENOME_RECORDS = 4_000_000
TABLE_STEP = 32  # the peers' table covers one coding base in this many
PEER_FIELDS = [name for name in FIELDS if name not in ("VA_HGVSC", *FROM_GENOTYPES)]
CONTIGS = [f"chr{name}".encode() for name in CHROMOSOMES]
SITES_ONLY = [b"##fileformat=VCFv4.2\n", b"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n"]
CADD_HEADER = b"##CADD GRCh38-v1.6\n#Chrom\tPos\tRef\tAlt\tRawScore\tPHRED\n"
_LETTERS = BASES.encode()
TABIX_WINDOW = 1 << 14

Site = tuple[int, bytes]  # a locus, and the columns from ID on


def read(path: Path) -> tuple[list[bytes], list[bytes]]:
    """The header's lines and the records."""
    with gzip.open(path) as file:
        lines = file.readlines()
    return [x for x in lines if x.startswith(b"#")], [x for x in lines if not x.startswith(b"#")]


def write(path: Path, lines: Iterable[bytes]) -> None:
    lines = iter(lines)
    with published(path) as draft, draft.open("wb") as file:
        while text := b"".join(islice(lines, 5000)):
            file.write(bgzf.compress(text))
        file.write(bgzf.END_MARKER)


def vcf(header: list[bytes], sites: Iterable[Site]) -> Iterator[bytes]:
    yield from (x for x in header[:-1] if not x.startswith((b"##contig", b"##reference")))
    for name, length in zip(CONTIGS, LENGTHS["GRCh38"], strict=True):
        yield b"##contig=<ID=%b,length=%d>\n" % (name, length)
    yield header[-1]
    for at, rest in sites:
        position = (at & 0xFFFFFFFF) + 1
        if rest.startswith(b"END="):  # a reference block, whose end is filled in here
            rest = rest[4:] % position
        yield b"%b\t%d\t%b" % (CONTIGS[at >> CONTIG_SHIFT], position, rest)


class Workloads:
    def __init__(self, data: Path, folder: Path) -> None:
        self.data, self.folder = data, folder
        self._annotator = Annotator(assembly="GRCh38")
        self._index = self._annotator.scorer.transcripts
        self._placement = self._index.on("GRCh38")

    def __getitem__(self, name: str) -> Path:
        """`exome.vcf.gz` is made by `_exome`. Other suffixes are conversions of that file."""
        path, (stem, _, suffix) = self.folder / name, name.partition(".")
        if path.exists():
            return path
        if stem == "whole":  # every missense SNV: 32 times the size of `table`
            export = ["export", "--format", "sites", "--contigs", "chr", "-o", path]
            subprocess.run([sys.executable, "-m", "annotator", *export], check=True)
            return path
        if suffix in ("vcf.gz", "tsv.gz", "gff3.gz"):
            write(path, getattr(self, f"_{stem}")())
            if stem in ("table", "sites", "cadd", "dense", "annotated"):
                columns = ["-s1", "-b2", "-e2"] if suffix == "tsv.gz" else ["-pvcf"]
                subprocess.run(["tabix", "-f", *columns, path], check=True)
            return path
        source = self[f"{stem}.vcf.gz"]
        with published(path) as draft:
            if suffix == "bcf":
                subprocess.run(["bcftools", "view", "-Ob", "-o", draft, source], check=True)
            else:
                text = igzip.decompress(source.read_bytes())
                draft.write_bytes(igzip.compress(text) if suffix == "gzip.gz" else text)
        return path

    @cached_property
    def _real_sites(self) -> list[Site]:
        _, records = read(self.data / "vcf/GRCh38/HG03517.1000G.exome_wide.vcf.gz")
        rows = (record.split(b"\t", 2) for record in records)
        return sorted((locus(chrom.decode(), int(pos) - 1), rest) for chrom, pos, rest in rows)

    def _spread(self, source: str, total: int, real: int) -> Iterator[bytes]:
        """`real` of the exome's sites among `total` records, all with the columns of `source`."""
        header, records = read(self.data / "vcf" / source)
        random = np.random.default_rng(0)
        lengths = np.array(LENGTHS["GRCh38"])
        contigs = random.choice(len(lengths), 2 * total, p=lengths / lengths.sum())
        loci = (contigs << CONTIG_SHIFT) + random.integers(lengths[contigs] - 1000)
        loci = loci[~self._placement.regions.touch(loci - 10, loci + 500)][: total - real]
        rests = [record.split(b"\t", 2)[2] for record in records]
        # Once moved, a long REF could reach an exon, and a structural variant's END is wrong.
        rests = [x for x in rests if len(x.split(b"\t", 2)[1]) < 400 and b";END=" not in x]
        blocks = (re.subn(rb"\tEND=\d+", b"\tEND=%d", rest) for rest in rests)
        fillers = cycle([b"END=" * found + rest for rest, found in blocks])
        fewest = min(rest.split(b"\t")[2].count(b",") for rest in rests if b"\tEND=" not in rest)
        rows = (rest.split(b"\t", 3) for rest in rests if b"\tEND=" not in rest)
        tails = cycle(row[3] for row in rows if row[2].count(b",") == fewest)
        sites = {}
        for i in np.linspace(0, len(self._real_sites) - 1, real).astype(int).tolist():
            at, rest = self._real_sites[i]
            name, ref, alt, _ = rest.split(b"\t", 3)
            alts = alt.split(b",")[0] + b",<NON_REF>" * fewest
            sites[at] = b"\t".join([name, ref, alts, next(tails)])
        places = np.sort(np.r_[loci, list(sites)]).tolist()
        return vcf(header, ((at, sites.get(at) or next(fillers)) for at in places))

    def _one(self) -> Iterator[bytes]:
        return vcf(SITES_ONLY, [(locus("17", 7675087), b".\tC\tT\t.\t.\t.\n")])

    def _panel(self) -> list[bytes]:
        return [(self.data / "vcf/GRCh38/NA12878.panel.vep_cadd.vcf").read_bytes()]

    def _exome(self) -> Iterator[bytes]:
        header, _ = read(self.data / "vcf/GRCh38/HG03517.1000G.exome_wide.vcf.gz")
        genotype = b'##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">\n'
        return vcf([*header[:-1], genotype, header[-1]], self._real_sites)

    def _part(self) -> list[bytes]:
        header, records = read(self["exome.vcf.gz"])
        return header + records[: len(records) // 8]

    def _piece(self) -> list[bytes]:
        header, records = read(self["part.vcf.gz"])
        return header + records[: len(records) // 2]

    def _answers(self, name: str) -> list[tuple[list[str], Annotation]]:
        """A file's records, each with its annotation if it has just one ALT."""
        rows = [line.decode().split("\t") for line in read(self[name])[1]]
        found = self._annotator.score_many(["-".join([*row[:2], *row[3:5]]) for row in rows])
        return [(row, x) for row, x in zip(rows, found, strict=True) if isinstance(x, Annotation)]

    def _genome(self) -> Iterator[bytes]:
        real = len(self._real_sites)
        return self._spread("GRCh38/HG002.GIAB.chr22.vcf.gz", GENOME_RECORDS + real, real)

    def _tenth(self) -> Iterator[bytes]:
        real = len(self._real_sites) // 10
        return self._spread("GRCh38/HG002.GIAB.chr22.vcf.gz", GENOME_RECORDS // 10 + real, real)

    def _gvcf(self) -> Iterator[bytes]:
        return self._spread("GRCh37/NA12878.haplotypecaller.g.vcf.gz", 2_000_000, 2000)

    def _cohort(self) -> Iterator[bytes]:
        return self._spread("GRCh37/1000G.1092samples.chr1.vcf.gz", 20_000, 170)

    def _csq(self) -> Iterator[bytes]:
        real = len(self._real_sites)
        return self._spread("GRCh38/HCC1395.tumor_normal.vep.vcf.gz", real, real)

    def _coding_bases(self, step: int) -> tuple[Array, Array]:
        """The locus and base code of every `step`th coding base."""
        exons = self._placement.exons
        exons = exons[exons["start"] >> CONTIG_SHIFT < len(CONTIGS)]
        first, stop = (-(-x // step) for x in (exons["start"], exons["start"] + exons["length"]))
        owner, loci = expand(first, stop)
        loci, first = np.unique(loci * step, return_index=True)
        return loci, self._index.bases_at(exons.take(owner[first]), loci).base

    def _crowded(self, source: str, count: int, step: int, columns: int | None) -> Iterator[bytes]:
        """An SNV at each `step`th of the first coding bases, with the later columns of `source`."""
        header, records = read(self.data / "vcf" / source)
        header[-1], *records = (
            b"\t".join(line.rstrip(b"\n").split(b"\t")[:columns]) + b"\n"
            for line in (header[-1], *records)
        )
        rows = (record.split(b"\t", 5) for record in records)
        tails = cycle([row[5] for row in rows if b"," not in row[4] and b";END=" not in row[5]])
        loci, bases = (each[:count].tolist() for each in self._coding_bases(step))
        rests = (b".\t%c\t%c\t%b" % (_LETTERS[x], _LETTERS[x ^ 2], next(tails)) for x in bases)
        return vcf(header, zip(loci, rests, strict=True))

    def _population(self) -> Iterator[bytes]:
        return self._crowded("GRCh38/NA12878.haplotypecaller.chr20.vcf.gz", 500_000, 1, 8)

    def _pairs(self) -> Iterator[bytes]:
        return self._crowded("GRCh37/1000G.1092samples.chr1.vcf.gz", 5000, 2, None)

    def _substitutions(self, changes: list[int]) -> list[Site]:
        loci, bases = self._coding_bases(TABLE_STEP)
        rests = [b".\t%c\t%c\t.\t.\t.\n" % (ref, alt) for ref in _LETTERS for alt in _LETTERS]
        return [
            (at, rests[4 * base + (base ^ change)])
            for at, base in zip(loci.tolist(), bases.tolist(), strict=True)
            for change in changes
        ]

    @cached_property
    def _indels(self) -> list[Site]:
        """gnomAD's, without the few whose REF is not the genome's: `bcftools csq` stops there."""
        _, lines = read(self.data / "indels/gnomad_unlabelled.tsv.gz")
        rows = [line.decode().split("\t")[1:5] for line in lines[1:]]
        found = self._annotator.score_many(["-".join(row) for row in rows])
        return [
            (locus(chrom, int(pos) - 1), f".\t{ref}\t{alt}\t.\t.\t.\n".encode())
            for (chrom, pos, ref, alt), each in zip(rows, found, strict=True)
            if each.note != "ref_mismatch"
        ]

    def _coding(self) -> Iterator[bytes]:
        return vcf(SITES_ONLY, sorted(self._substitutions([2]) + self._indels))

    def _snvs(self) -> Iterator[bytes]:
        return vcf(SITES_ONLY, self._substitutions([2]))

    def _shuffled(self) -> list[bytes]:
        header, records = read(self["coding.vcf.gz"])
        return header + [records[i] for i in np.random.default_rng(0).permutation(len(records))]

    def _sites(self) -> Iterator[bytes]:
        """Our own fields for the table's bases, and for every other allele that is timed."""
        rows = ((at, rest.split(b"\t", 3)) for at, rest in self._real_sites)
        real = [
            (at, b".\t%b\t%b\t.\t.\t.\n" % (row[1], alt))
            for at, row in rows
            for alt in row[2].split(b",")
        ]
        bare, scored = self.folder / "bare.vcf.gz", self.folder / "scored.vcf"
        write(bare, vcf(SITES_ONLY, sorted(self._substitutions([1, 2, 3]) + self._indels + real)))
        self._annotator.annotate_file(bare, scored)
        with scored.open("rb") as lines:
            yield from (line for line in lines if not line.endswith(b"\t.\n"))
        bare.unlink()
        scored.unlink()

    def _table(self) -> Iterator[bytes]:
        columns = "".join(f"\t%{field}" for field in PEER_FIELDS)
        query = ["bcftools", "query", "-f", f"%CHROM\t%POS\t%REF\t%ALT{columns}\n"]
        rows = subprocess.run([*query, self["sites.vcf.gz"]], capture_output=True, check=True)
        header = "\t".join(["#chrom", "pos", "ref", "alt", *PEER_FIELDS]) + "\n"
        return chain([header.encode()], rows.stdout.splitlines(keepends=True))

    def _cadd(self) -> Iterator[bytes]:
        """CADD's layout at the table's sites, with one made-up value."""
        yield CADD_HEADER
        for row in read(self["table.tsv.gz"])[1]:
            yield b"%b\t%b\t%b\t%b\t3.0\t21.1\n" % tuple(row[3:].split(b"\t", 4)[:4])

    def _missense_refs(self, stem: str) -> dict[int, str]:
        """The REF at each locus where a file has a missense allele."""
        return {
            locus(row[0], int(row[1]) - 1): row[3]
            for row, found in self._answers(f"{stem}.vcf.gz")
            if found.gae is not None
        }

    def regions(self, stem: str) -> Path:
        """Those loci, for `tabix -R`."""
        path, places = self.folder / f"{stem}.regions", map(place, self._missense_refs(stem))
        path.write_text("".join(f"{chromosome}\t{at + 1}\n" for chromosome, at in places))
        return path

    def _windows(self, stem: str, tails: Iterator[str]) -> Iterator[bytes]:
        """A row for every SNV, in each tabix window where a file has a missense allele."""
        refs = self._missense_refs(stem)
        for start in sorted({at - at % TABIX_WINDOW for at in refs}):
            chromosome, first = place(start)
            for i in range(TABIX_WINDOW):
                ref = refs.get(start + i, "A")
                for alt in BASES.replace(ref, ""):
                    yield f"{chromosome}\t{first + i + 1}\t{ref}\t{alt}\t{next(tails)}".encode()

    def _dense(self) -> Iterator[bytes]:
        phreds = np.random.default_rng(0).random(9973) * 40
        tails = cycle(f"{phred / 7:.6f}\t{phred:.3f}\n" for phred in phreds)
        return chain([CADD_HEADER], self._windows("part", tails))

    def _annotated(self) -> Iterator[bytes]:
        """CADD's layout with all its annotations, which are those of its own test output."""
        header, rows = read(self.data / "cadd/CADD-scripts_output_inclAnno_GRCh38.tsv.gz")
        tails = cycle(row.decode().split("\t", 4)[4] for row in rows)
        return chain(header, self._windows("piece", tails))

    def _genes(self) -> Iterator[bytes]:
        """The coding exons of our index, which are all that `reference` has the bases of."""
        for line in read(self.data / "transcripts/mane.GRCh38.gff3.gz")[1]:
            if line.split(b"\t", 1)[0] in CONTIGS and b"\texon\t" not in line:
                if b"\tCDS\t" not in line:
                    yield line
                elif self._index.named(line.decode().rpartition(":")[2].strip()):
                    yield from (line, line.replace(b"\tCDS\t", b"\texon\t"))

    def reference(self) -> Path:
        """For `bcftools csq`: the true bases in coding exons and under real alleles, else A."""
        path = self.folder / "reference.fa"
        if path.exists():
            return path
        loci, bases = self._coding_bases(1)
        sites = [(at, rest.split(b"\t")[1]) for at, rest in self._indels + self._real_sites]
        with published(path) as draft, draft.open("wb") as file:
            for code, (name, length) in enumerate(zip(CONTIGS, LENGTHS["GRCh38"], strict=True)):
                contig, origin = np.full(length, ord("A"), np.uint8), code << CONTIG_SHIFT
                here = loci >> CONTIG_SHIFT == code
                contig[loci[here] - origin] = np.frombuffer(_LETTERS, np.uint8)[bases[here]]
                for at, ref in (site for site in sites if site[0] >> CONTIG_SHIFT == code):
                    contig.data[at - origin : at - origin + len(ref)] = ref
                file.writelines([b">%b\n" % name, contig.data, b"\n"])
                # One line a contig, so its index entry is known without reading it back.
                entry = length, file.tell() - length - 1, length, length + 1
                with path.with_suffix(".fa.fai").open("ab" if code else "wb") as index:
                    index.write(b"%b\t%d\t%d\t%d\t%d\n" % (name, *entry))
        return path

    def names(self, kind: str) -> Path:
        """The exome's protein-changing alleles, each named by its `HGVSC` or its `HGVSP`."""
        path = self.folder / f"{kind}.txt"
        named = (found for _, found in self._answers("exome.vcf.gz") if found.hgvsp)
        path.write_text("".join(f"{x.transcript}:{x.fields()[f'VA_{kind}']}\n" for x in named))
        return path

    def variant_table(self, stem: str) -> Path:
        """A file's first 500,000 alleles, for `lookup --table`."""
        path = self.folder / f"{stem}.tsv"
        rows = (record.split(b"\t") for record in read(self[f"{stem}.vcf.gz"])[1][:500_000])
        sites = ((*row[:2], *row[3:5]) for row in rows if row[4].isalpha())
        lines = [b"chrom\tpos\tref\talt", *map(b"\t".join, sites), b""]
        path.write_bytes(b"\n".join(lines))
        return path
