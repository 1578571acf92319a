"""Coverage-guided fuzzing: `python -m tests.fuzz TARGET -max_total_time=60`.

The targets are listed at the end. It needs atheris. What it finds belongs in the tests, as a plain
case.
"""

import io
import sys
from contextlib import suppress
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["annotator"]):
    from annotator import Annotation, Annotator, InputError
    from annotator.spreadsheets import containers, variant_lists
    from annotator.vcf import bcf_genotypes, genotypes
    from annotator.vcf.tabix_index import TabixIndex
    from annotator.vcf.tabix_rows import TabixRows

import pysam.bcftools

from annotator.vcf import bcf
from tests.builders.genes import write_genes
from tests.builders.spellings import GENES, GENOME, check
from tests.builders.stores import write_store
from tests.builders.vcfs import (
    BCF_SEED,
    RECORDS,
    blocked,
    fields_of,
    rows_of,
    text_of,
    vcf,
    without_ours,
)

WORDS = [
    b"\t",
    b"\n",
    b"\r\n",
    b",",
    b";",
    b"=",
    b".",
    b"*",
    b"<*>",
    b"CAG",
    b"chr",
    b"CADD_PHRED=",
]


def annotated(annotator, folder, data, suffix):
    (folder / "in").write_bytes(blocked(data, 97))
    annotator.annotate_file(folder / "in", folder / f"out{suffix}", threads=1)
    return text_of(folder / f"out{suffix}")


def mutated(seed, data):
    """The fuzzer's bytes as edits to a valid body, so that many get past the first check."""
    provider, body = atheris.FuzzedDataProvider(data), bytearray(seed)
    while provider.remaining_bytes():
        at = provider.ConsumeIntInRange(0, len(body))
        stop = at + provider.ConsumeIntInRange(0, 3)
        body[at:stop] = provider.PickValueInList([*WORDS, b"", *[provider.ConsumeBytes(1)] * 8])
    return bytes(body)


def text_target(folder):
    """Any text is refused, or keeps its bytes and gets what a plain reading of each line gets."""
    annotator, header = Annotator(), vcf()
    seed = vcf(*RECORDS, "chr17 7675087 GC GT,G,AT X=1;")
    seed = seed[seed.index(b"\tINFO\n") + 6 :]

    def target(data):
        text = header + mutated(seed, data)
        try:
            output = annotated(annotator, folder, text, ".vcf.gz")
        except InputError:
            return
        # An empty INFO, like a missing one, comes back as a dot.
        theirs, ours = (
            [[*row[:7], row[7].strip(".;"), *row[8:]] for row in rows_of(each)]
            for each in (text, without_ours(output))
        )
        assert ours == theirs
        for row, found in zip(rows_of(text), fields_of(output), strict=True):
            alts = row[4].split(",")
            plain = row[0].isalnum() and row[3].isalpha()
            scored = annotator.score_many([f"{row[0]}-{row[1]}-{row[3]}-{alt}" for alt in alts])
            changes = found["VA_HGVSP"].split(",") if "VA_HGVSP" in found else ["."] * len(alts)
            for alt, change, alone in zip(alts, changes, scored, strict=True):
                if plain and alt.isalpha() and isinstance(alone, Annotation):
                    assert change == (alone.hgvsp or "."), row

    return target


def bcf_target(folder):
    """Any BCF is refused, or annotated so that a second run changes nothing."""
    (folder / "seed.vcf").write_bytes(BCF_SEED)
    paths = "-o", str(folder / "seed.bcf"), str(folder / "seed.vcf")
    pysam.bcftools.view("-Ob", *paths, catch_stdout=False)
    # Annotated already, so that every record's INFO is read.
    annotator = Annotator()
    text, rest = bcf.split_header(iter([annotated(annotator, folder, text_of(paths[1]), ".bcf")]))
    seed = b"".join(rest)

    def target(data):
        body, once = bytearray(seed), None
        for high, low, value in zip(data[::3], data[1::3], data[2::3], strict=False):
            body[(high << 8 | low) % len(body)] = value
        with suppress(InputError):
            once = annotated(annotator, folder, bcf.framed(text) + body, ".bcf")
        assert once is None or annotated(annotator, folder, once, ".bcf") == once

    return target


def alleles_target(folder):
    """Every spelling of any change gets what translating the whole mutated CDS gives."""
    write_genes(folder, GENOME, GENES)
    annotator = Annotator([write_store(folder, [GENES[0].protein(GENOME)], points=-2)])

    def target(data):
        provider = atheris.FuzzedDataProvider(data)
        start = provider.ConsumeIntInRange(20, len(GENOME) - 40)
        stop = start + provider.ConsumeIntInRange(0, 15)
        copied = GENOME[start : start + provider.ConsumeIntInRange(0, 12)]
        alt = copied + "".join("ACGT"[byte % 4] for byte in provider.ConsumeBytes(9))
        if alt != GENOME[start:stop]:
            check(annotator, start, stop, alt)

    return target


NAMES = [
    b"17-7675088-C-T",
    b"chr7:117559590 ATCT>A",
    b"NC_000017.10:g.7578406C>T",
    b"chr7:g.117559592_117559594del",
    b"NC_000017.11:7675087:C:T",
    b"m.8993T>G",
    b"NM_000546.6(TP53):c.524G>A (p.Arg175His)",
    b"CFTR:c.1521_1523delinsAAA",
    b"TP53:c.375+1_375+3dup",
    b"TP53:c.*1_*3inv",
    b"NP_000483.3:p.Phe508del",
    b"HBB:p.E7_E8insA",
]


def names_target(folder):
    """Any name is refused or answered, and the allele that it is read as gets the same answer."""
    annotators = {name: Annotator(assembly=name) for name in ("GRCh37", "GRCh38")}

    def target(data):
        name = mutated(NAMES[sum(data[:1]) % len(NAMES)], data[1:9]).decode(errors="replace")
        (found,) = annotators["GRCh38"].score_many([name])
        if isinstance(found, Annotation) and found.allele and found.hgvsp:
            assert annotators[found.assembly].score(found.allele) == found, name

    return target


def table_target(folder):
    """Any table is refused, or gives its rows in order, each with a variant or an error."""
    seed = (
        b'A title\nchrom,pos,end,ref,alt,gene,hgvsp,build\n17,"7,675,088",,C,T,TP53,R175H,38\n'
        b"7,117559592,117559594,CTT,-,,,hg19\n,,,,,CFTR,p.F508del,\n"
    )

    def target(data):
        with suppress(InputError), containers.sheets(io.BytesIO(mutated(seed, data))) as sheets:
            table = variant_lists.read(sheets, None)
            rows = [table.row(*line) for line in table.lines]
            assert all(row.variant or row.error for row in rows)
            assert [row.line for row in rows] == sorted({row.line for row in rows})

    return target


def genotypes_target(folder):
    """The carriers in a codon are those that a table shows. Any BCF bytes are read or refused."""
    seed = b"GT:PS:PGT:PID\t0|1:5\t0/1:.:1|0:7_A_C\t1/2\t./.\t1"
    keys = {"GT": 1, "PS": 2, "PGT": 3, "PID": 4}

    def target(data):
        line = b"\t" * 8 + mutated(seed, data).replace(b"\n", b"")
        carriers = genotypes.carriers_of(genotypes.calls_in_text(line), 0)
        for sample, text in enumerate(genotypes.genotypes_in_text(line, range(5))):
            shown = genotypes.zygosity(text, 1).startswith(("het", "hom", "hemi"))
            assert (sample in carriers) == shown, line
        with suppress(InputError):
            genotypes.carriers_of(bcf_genotypes.calls_in_bcf(data, 2, keys), 0)
            bcf_genotypes.genotypes_in_bcf(data, 2, keys, [1])

    return target


def blocks_target(folder):
    """However a table's rows fall into blocks, the search finds exactly those of a position."""
    path, gaps = folder / "table.gz", [0, 0, 1, 1, 2, 9000, 16_384, 140_000]

    def target(data):
        positions = [*accumulate((gaps[byte % 8] for byte in data[2:]), initial=1)]
        sites = [(contig, at) for contig in ("1", "10") for at in positions]
        rows = [f"{contig}\t{at}\tA\t{n}".encode() for n, (contig, at) in enumerate(sites)]
        path.write_bytes(blocked(b"#head\n" + b"\n".join(rows) + b"\n", 24 + sum(data[:1])))
        is_csi = bool(sum(data[1:2]) % 2)
        pysam.tabix_index(str(path), force=True, seq_col=0, start_col=1, end_col=1, csi=is_csi)
        with path.open("rb") as file:
            table = TabixRows(file, TabixIndex(Path(f"{path}.{'csi' if is_csi else 'tbi'}")))
            for asked in ((contig, at + step) for contig, at in sites for step in (0, 1)):
                expected = [row for row, site in zip(rows, sites, strict=True) if site == asked]
                assert table.at(*asked) == expected

    return target


if __name__ == "__main__":
    targets = {
        "text": text_target,
        "bcf": bcf_target,
        "alleles": alleles_target,
        "names": names_target,
        "table": table_target,
        "genotypes": genotypes_target,
        "blocks": blocks_target,
    }
    with TemporaryDirectory() as scratch:
        target = targets[sys.argv.pop(1)](Path(scratch))
        atheris.Setup([sys.argv[0], "-max_len=24", "-len_control=0", *sys.argv[1:]], target)
        atheris.Fuzz()
