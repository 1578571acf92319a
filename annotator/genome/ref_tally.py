"""Tells from REF bases in coding exons which assembly some records are on."""

from collections import Counter
from math import log

import numpy as np

from annotator.errors import InputError
from annotator.genome.alleles import NO_BASE
from annotator.genome.contigs import ASSEMBLIES, CHROMOSOMES, CONTIG_SHIFT
from annotator.genome.transcripts import Transcripts
from annotator.support.arrays import Array

DECISIVE = log(1000)
SAMPLE = 4000  # records of a batch
AGREES_BY_CHANCE, AGREES_IF_RIGHT = 0.25, 0.99
# The share of records in coding exons: among places drawn by chance, and in two kinds of list.
CODING_SHARES = np.array([0.05, 0.5, 0.9])


class RefTally:
    """Counts how REF bases agree with the transcripts, as placed on each assembly."""

    def __init__(self, transcripts: Transcripts, declared: str | None) -> None:
        self._transcripts, self._declared = transcripts, declared
        self._records = 0
        self._agree: Counter[str] = Counter()
        self._differ: Counter[str] = Counter()

    def add(self, loci: Array, ref: Array, alt: Array) -> None:
        """Takes records, as their loci and the codes of their first bases."""
        usable = np.flatnonzero((loci >> CONTIG_SHIFT < len(CHROMOSOMES)) & (ref != NO_BASE))
        # Records at one place are one observation.
        sample = usable[np.unique(loci[usable], return_index=True)[1]]
        sample = sample[:: len(sample) // SAMPLE + 1]
        self._records += len(sample)
        for assembly in ASSEMBLIES:
            placement = self._transcripts.on(assembly)
            query, exon = placement.regions.overlaps(loci[sample], loci[sample] + 1)
            records, exons = sample[query], placement.exons.take(exon)
            found = self._transcripts.bases_at(exons, loci[records])
            coding = found.is_coding(exons)
            wrong_ref = {*records[coding & (found.base != ref[records])].tolist()}
            wrong_alt = {*records[coding & (found.base != alt[records])].tolist()}
            # Where GRCh37's base is not the transcript's, ALT usually is. That tells nothing.
            self._differ[assembly] += len(wrong_ref & wrong_alt)
            self._agree[assembly] += len({*records[coding].tolist()} - wrong_ref)

    def _support(self, assembly: str) -> float:
        """Gives the log odds of what was seen if the assembly is right, against mere chance."""
        agree, differ = self._agree[assembly], self._differ[assembly]
        from_bases = agree * log(AGREES_IF_RIGHT / AGREES_BY_CHANCE)
        from_bases += differ * log((1 - AGREES_IF_RIGHT) / (1 - AGREES_BY_CHANCE))
        if from_bases <= 0:
            return from_bases
        # A short list of variants is also far likelier than chance to lie in coding exons.
        coding, others = agree + differ, self._records - agree - differ
        likelihoods = coding * np.log(CODING_SHARES) + others * np.log(1 - CODING_SHARES)
        from_places = np.logaddexp.reduce(likelihoods - likelihoods[0]) - log(len(CODING_SHARES))
        return from_bases + float(from_places)

    def _counts(self) -> str:
        return " and ".join(
            f"with {name} at {self._agree[name]} of {self._agree[name] + self._differ[name]}"
            for name in ASSEMBLIES
        )

    def verdict(self) -> str | None:
        """Gives the assembly, once REF bases have settled it. Raises if they rule it out."""
        other, best = sorted(ASSEMBLIES, key=self._support)
        seen = f"in coding exons, REF agrees {self._counts()} places"
        if self._support(best) > max(self._support(other), 0) + DECISIVE:
            if self._declared not in (None, best):
                raise InputError(f"it is on {best}, not {self._declared}: {seen}")
            return best
        if self._support(self._declared or best) < -5 * DECISIVE:
            expected = self._declared or " or ".join(ASSEMBLIES)
            raise InputError(f"it is not on the human assembly {expected}: {seen}")
        return None

    def undecided(self) -> InputError:
        return InputError(
            "its header does not name the assembly, and its REF bases do not settle it (they "
            f"agree {self._counts()} coding places): give --assembly GRCh37 or GRCh38"
        )
