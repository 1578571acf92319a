"""Works out from genotypes which alleles may lie on one haplotype."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import combinations, product
from typing import NamedTuple

MOST_TOGETHER = 8  # alleles of one codon in one sample, whose haplotypes are listed one by one


class Call(NamedTuple):
    """A sample's genotype at one record."""

    alleles: tuple[int, ...]  # 0 is REF, and -1 is missing
    phase_set: bytes | None  # None if it is not phased


class Carrier(NamedTuple):
    """Which haplotypes of a sample have one allele. Only those of one phase set line up."""

    haplotypes: tuple[bool, ...]
    phase_set: bytes | None


Carriers = Mapping[int, Carrier]  # by the sample's number


@lru_cache(4096)  # a cohort has few distinct calls
def carrier_of(call: Call, allele: int) -> Carrier:
    return Carrier(tuple(each == allele for each in call.alleles), call.phase_set)


def _haplotypes(carried: Sequence[tuple[int, Carrier]]) -> Iterator[frozenset[int]]:
    """Gives each set of a sample's alleles that one of its haplotypes may have."""
    if len(carried) > MOST_TOGETHER:
        yield from (frozenset([a, b]) for (a, _), (b, _) in combinations(carried, 2))
        return
    blocks = defaultdict(list)
    for allele, (haplotypes, phase_set) in carried:
        blocks[allele if phase_set is None else phase_set, len(haplotypes)].append(
            (allele, haplotypes)
        )
    # Any haplotype of one block may go on as any haplotype of another.
    choices = [
        {frozenset(allele for allele, has in block if has[i]) for i in range(ploidy)}
        for (_, ploidy), block in blocks.items()
    ]
    yield from (frozenset[int]().union(*chosen) for chosen in product(*choices))


def possible_haplotypes(carriers: Sequence[Carriers]) -> set[frozenset[int]]:
    """Gives the sets of two or more of these alleles that some sample may have on a haplotype."""
    by_sample = defaultdict(list)
    for allele, samples in enumerate(carriers):
        for sample, carrier in samples.items():
            by_sample[sample].append((allele, carrier))
    patterns = {tuple(carried) for carried in by_sample.values() if len(carried) > 1}
    return {found for pattern in patterns for found in _haplotypes(pattern) if len(found) > 1}
