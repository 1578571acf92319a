"""Reads the genotypes of one record, with their phase."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from operator import itemgetter

import numpy as np

from annotator.genome.haplotypes import Call, Carriers, carrier_of
from annotator.vcf.bits import unaligned_words

PHASE_KEYS = b"GT", b"PS", b"PGT", b"PID"
_NO_ALT = frozenset([b"0/0", b"0|0", b"./.", b".|.", b"0", b".", b""])
_COMMON_STARTS = np.array(  # of samples without an ALT, each as a word
    [[genotype + end] for genotype in (b"0/0", b"0|0", b"./.") for end in (b":", b"\t")]
).view("<u4")
_MANY_SAMPLES = 300  # bytes of their columns; fewer do not repay the fixed cost of arrays
_ABSENT = b"", b"."

Calls = dict[int, Call]  # by the sample's number, for those that may have an ALT


def _alleles(genotype: bytes) -> tuple[int, ...]:
    """Reads `0/1`. Since VCF 4.4 a genotype may begin with a separator."""
    items = re.split(b"[/|]", genotype.strip().lstrip(b"/|"))
    return tuple(int(each) if each.isdigit() and len(each) < 10 else -1 for each in items)


@lru_cache(4096)
def call_of(genotype: bytes, phase_set: bytes, physical: bytes, physical_set: bytes) -> Call:
    """Takes a sample's values of PHASE_KEYS. Phased calls that name no set are all in one."""
    alleles = _alleles(genotype)
    if b"|" in genotype and b"/" not in genotype:
        return Call(alleles, next((x for x in (phase_set, physical_set) if x not in _ABSENT), b""))
    # GATK may phase a call in PGT alone, where 1 stands for whichever ALT was called.
    one_alt = len(alleles) == 2 and min(alleles) == 0 < max(alleles)
    if one_alt and physical in (b"0|1", b"1|0") and physical_set not in _ABSENT:
        return Call(tuple(max(alleles) * each for each in _alleles(physical)), physical_set)
    return Call(alleles, None)


def _uncommon_samples(columns: bytes) -> Iterator[tuple[int, bytes]]:
    """Gives the samples' numbers and texts, but not of those that start as most of a cohort do."""
    bounded = b"\t%b\t" % columns
    text = np.frombuffer(bounded + bytes(8), np.uint8)
    tabs = np.flatnonzero(text == ord("\t"))
    starts, stops = tabs[:-1] + 1, tabs[1:]
    first_four = unaligned_words(text)[starts].astype(np.uint32)
    numbers = np.flatnonzero((first_four != _COMMON_STARTS).all(0))
    spans = zip(numbers.tolist(), starts[numbers].tolist(), stops[numbers].tolist(), strict=True)
    return ((number, bounded[start:stop]) for number, start, stop in spans)


def calls_in_text(line: bytes) -> Calls:
    keys, *columns = line.rstrip(b"\r\n").split(b"\t", 9)[8:] or [b""]
    names = keys.split(b":")
    if b"GT" not in names or not columns:
        return {}
    places = [names.index(key) if key in names else len(names) for key in PHASE_KEYS]
    about_phase, padding = itemgetter(*places), [b""] * (len(names) + 1)
    in_bulk, calls = places[0] == 0 and len(columns[0]) > _MANY_SAMPLES, {}
    samples = _uncommon_samples(*columns) if in_bulk else enumerate(columns[0].split(b"\t"))
    for sample, text in samples:
        values = text.split(b":")[: len(names)] + padding
        if values[places[0]] not in _NO_ALT:
            calls[sample] = call_of(*about_phase(values))
    return calls


def genotypes_in_text(line: bytes, samples: Sequence[int]) -> list[bytes]:
    """Gives some samples' GT, which is empty if the record has none."""
    keys, *columns = line.rstrip(b"\r\n").split(b"\t", 10 + max(samples))[8:] or [b""]
    if b"GT" not in (names := keys.split(b":")):
        return [b""] * len(samples)
    place, padding = names.index(b"GT"), [b"."] * len(names)
    columns += [b"."] * (max(samples) + 1 - len(columns))
    return [(columns[i].split(b":", place + 1) + padding)[place] or b"." for i in samples]


@lru_cache(4096)
def zygosity(genotype: bytes, allele: int) -> str:
    """Puts a word before a GT, which also keeps a spreadsheet from taking `1/1` for a date.

    >>> [zygosity(each, 2) for each in (b"1/2", b"2|2", b"2", b"0/1", b"./.", b"")]
    ['het 1/2', 'hom 2|2', 'hemi 2', 'no 0/1', 'uncalled ./.', 'unknown']
    """
    if not genotype:
        return "unknown"
    alleles = _alleles(genotype)
    if allele not in alleles:
        word = "uncalled" if -1 in alleles else "no"
    else:
        word = "hemi" if len(alleles) == 1 else "hom" if set(alleles) == {allele} else "het"
    return f"{word} {genotype.decode(errors='replace')}"


def carriers_of(calls: Calls, slot: int) -> Carriers:
    """Gives the samples that have the ALT in that slot, counted from 0."""
    allele = slot + 1
    return {i: carrier_of(call, allele) for i, call in calls.items() if allele in call.alleles}
