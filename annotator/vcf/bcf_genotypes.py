"""Reads the genotypes of one BCF record (VCF specification, section 6.3.3)."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from annotator.errors import InputError
from annotator.support.arrays import Array
from annotator.vcf.genotypes import PHASE_KEYS, Calls, call_of

_WIDTHS = {0: 0, 1: 1, 2: 2, 3: 4, 5: 4, 7: 1}
_CHARACTER = 7


def _vector_at(data: bytes, at: int) -> tuple[int, int, int]:
    """Reads a descriptor. Gives the type, the number of items, and where they start."""
    count, kind = divmod(data[at], 16)
    return (kind, *_integer_at(data, at + 1)) if count == 15 else (kind, count, at + 1)


def _integer_at(data: bytes, at: int) -> tuple[int, int]:
    stop = at + 1 + _WIDTHS[data[at] & 15]
    return int.from_bytes(data[at + 1 : stop], "little"), stop


def _format_fields(data: bytes, samples: int) -> Iterator[tuple[int, Array]]:
    """Gives each FORMAT field's key, and its values with a row for each sample."""
    at = 0
    while at < len(data):
        key, at = _integer_at(data, at)
        kind, count, at = _vector_at(data, at)
        if count * _WIDTHS[kind]:
            form = "S1" if kind == _CHARACTER else f"<i{_WIDTHS[kind]}"
            yield key, np.frombuffer(data, form, samples * count, at).reshape(samples, count)
        at += samples * count * _WIDTHS[kind]


def _genotype_text(values: list[int]) -> bytes:
    """Each value is the allele plus one, above a bit for phase. Padding is negative."""
    alleles = (b"%c%d" % (b"/|"[x & 1], (x >> 1) - 1) for x in values if x >= 0)
    return b"".join(alleles)[1:]


def _text(values: Array) -> bytes:
    if values.dtype.kind == "S":
        return values.tobytes().rstrip(b"\0")
    return b"%d" % values[0] if values[0] >= 0 else b"."


def _fields(data: bytes, samples: int) -> dict[int, Array]:
    try:
        return dict(_format_fields(data, samples))
    except IndexError, KeyError, ValueError:
        raise InputError("the BCF is cut short or damaged in a record's genotypes") from None


def genotypes_in_bcf(
    data: bytes, samples: int, keys: Mapping[str, int], wanted: Sequence[int]
) -> list[bytes]:
    """Gives the wanted samples' GT as text, which is empty if the record has none."""
    genotypes = _fields(data, samples).get(keys.get("GT", -1))
    if genotypes is None or genotypes.dtype.kind == "S" or max(wanted) >= samples:
        return [b""] * len(wanted)
    return [_genotype_text(x).replace(b"-1", b".") or b"." for x in genotypes[wanted].tolist()]


def calls_in_bcf(data: bytes, samples: int, keys: Mapping[str, int]) -> Calls:
    """Takes the part of a record after INFO, and the header's numbers for keys."""
    fields = _fields(data, samples)
    genotypes, *phase = (fields.get(keys.get(key.decode(), -1)) for key in PHASE_KEYS)
    if genotypes is None or genotypes.dtype.kind == "S":
        return {}
    _, ploidy = genotypes.shape
    with_alt = set((np.flatnonzero(genotypes >> 1 > 1) // ploidy).tolist())
    return {
        sample: call_of(
            _genotype_text(genotypes[sample].tolist()),
            *(b"" if values is None else _text(values[sample]) for values in phase),
        )
        for sample in sorted(with_alt)
    }
