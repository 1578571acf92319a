"""Coverage-guided fuzzing: `python -m tests.fuzz text|bcf|alleles -max_total_time=60`.

Needs atheris. What it finds belongs in the tests, as a plain case.
"""

import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["annotator"]):
    from annotator import Annotation, Annotator, InputError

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


if __name__ == "__main__":
    targets = {"text": text_target, "bcf": bcf_target, "alleles": alleles_target}
    with TemporaryDirectory() as scratch:
        target = targets[sys.argv.pop(1)](Path(scratch))
        atheris.Setup([sys.argv[0], "-max_len=24", "-len_control=0", *sys.argv[1:]], target)
        atheris.Fuzz()
