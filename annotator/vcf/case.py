"""Lists the alleles that a report or a table covers: those of some samples, in some genes."""

from collections.abc import Sequence, Set
from contextlib import suppress
from typing import Protocol

import numpy as np

from annotator.errors import InputError
from annotator.genome.alleles import Alleles
from annotator.genome.effects import Effects
from annotator.notes import Note
from annotator.scoring.annotation import annotations
from annotator.scoring.fields import Columns, columns, spelt
from annotator.scoring.scorer import Scorer
from annotator.scoring.scores import Scores
from annotator.scoring.summary import Covered, Listed, Summary
from annotator.support.arrays import Array
from annotator.vcf.allele_values import AlleleValues, Site
from annotator.vcf.candidates import Candidates
from annotator.vcf.genotypes import zygosity
from annotator.vcf.header import Header

ALL_SAMPLES = "all"
# A bare AF is left out, since it is usually that of the file's own samples.
FREQUENCIES = (
    *("GNOMAD_AF", "GNOMADE_AF", "GNOMADG_AF", "GNOMADAF", "MAX_AF", "EXAC_AF"),
    *("AF_GRPMAX", "AF_POPMAX", "GNOMAD_POPMAX_AF", "GNOMAD_AF_POPMAX", "GNOMADAF_POPMAX"),
)
_NOT_CARRIED = "no ", "uncalled "


def _sample_numbers(header: Header, names: Sequence[str]) -> list[int]:
    numbers = {name: number for number, name in enumerate(header.samples)} if names else {}
    if names and not numbers:
        raise InputError("--samples was given, but it has no samples")
    if [*names] == [ALL_SAMPLES] and ALL_SAMPLES not in numbers:
        return [*range(len(header.samples))]
    if unknown := [name for name in names if name not in numbers]:
        some = ", ".join([*numbers][:10]) + ", …" * (len(numbers) > 10)
        raise InputError(f"it has no sample {unknown[0]!r}; it has {some}")
    return [numbers[name] for name in dict.fromkeys(names)]


class Case:
    """Without `samples` it reads no genotype, and without `genes` it covers them all."""

    def __init__(
        self,
        scorer: Scorer,
        header: Header,
        assembly: str | None,
        samples: Sequence[str],
        genes: Set[str] | None,
    ) -> None:
        self._scorer, self._assembly = scorer, assembly
        self._samples = _sample_numbers(header, samples)
        names = header.samples if samples else []
        self.sample_names = [names[number] for number in self._samples]
        self.frequencies = AlleleValues(header, FREQUENCIES)
        self._genes = None if genes is None else {gene.encode() for gene in genes}
        self._in_panel = np.isin(scorer.transcripts.genes, [*(self._genes or [b""])])

    def _panel_rows(self, scores: Scores, effects: Effects) -> Array:
        """An allele counts if any gene that it meets is on the panel, whichever was scored."""
        if self._genes is None:
            return np.arange(len(scores))
        in_exons = effects.allele[self._in_panel[effects.transcript]]
        in_gaps = [allele for allele, gene in scores.gap_genes.items() if gene in self._genes]
        return np.flatnonzero(np.isin(scores.allele, np.append(in_exons, in_gaps)))

    def _changes_of_ref(self, alleles: Alleles, scores: Scores) -> dict[int, dict[str, str]]:
        """Scores REF where ALT restores the transcript, for then REF is the variant."""
        restoring = scores.allele[(scores.note & Note.REFERENCE_DIFFERS != 0) & ~scores.changed]
        if not len(restoring):
            return {}
        swapped = Alleles.of(
            (int(alleles.loci[number]), alt.encode(), ref.encode("latin-1"))
            for number in restoring.tolist()
            for ref, alt in [alleles.spelling(number)]
        )
        found = annotations(self._scorer, self._scorer.alleles(swapped, self._assembly))
        return {
            int(restoring[i]): {
                "REF_HGVSP": x.hgvsp,
                "REF_GAE": f"{x.gae:.4f}" if x.gae is not None else "",
            }
            for i, x in found.items()
            if x.hgvsp
        }

    def _frequency(self, site: Site) -> str:
        values = []
        for _, text in self.frequencies.texts(site):
            with suppress(ValueError):
                values.append(float(text))
        highest = max((value for value in values if 0 <= value <= 1), default=None)
        return "" if highest is None else f"{highest:.3g}"

    def _values(
        self, candidates: Candidates, alleles: Array, fields: Columns
    ) -> list[dict[str, str]]:
        listed = [*map(candidates.variant, alleles.tolist())]
        filters = candidates.batch.filters(candidates.record[alleles])
        for values, text in zip(listed, filters, strict=True):
            values["FILTER"] = text.decode(errors="replace")
        for name, (rows, texts) in spelt(fields).items():
            for row, text in zip(rows.tolist(), texts.tolist(), strict=True):
                listed[row][name] = text.decode()
        if self.frequencies.description and listed:
            sites = candidates.sites(alleles, self.frequencies.keys)
            for values, site in zip(listed, sites, strict=True):
                values["frequency"] = self._frequency(site)
        return listed

    def __call__(self, candidates: Candidates, scores: Scores, effects: Effects) -> Covered:
        batch, rows, genotypes = candidates.batch, [], []
        of_ref = self._changes_of_ref(candidates.alleles, scores)
        in_panel = self._panel_rows(scores, effects)
        for row, allele in zip(in_panel.tolist(), scores.allele[in_panel].tolist(), strict=True):
            calls = []
            if self._samples:
                number = 0 if allele in of_ref else int(candidates.slot[allele]) + 1
                texts = batch.genotypes(candidates.record[allele], self._samples)
                calls = [zygosity(text, number) for text in texts]
            if not calls or not all(each.startswith(_NOT_CARRIED) for each in set(calls)):
                rows.append(row)
                genotypes.append(calls)

        scores = scores.only(np.array(rows, np.int64))
        fields = columns(scores, self._scorer.transcripts)
        listed = self._values(candidates, scores.allele, fields)
        for values, allele in zip(listed, scores.allele.tolist(), strict=True):
            values |= of_ref.get(allele, {})
        return Covered(
            Summary.of(len(batch), scores, fields), [*map(Listed, listed, genotypes, strict=True)]
        )


class Reviewer(Protocol):
    """Takes the covered alleles of a run, in the file's order."""

    def begin(self, header: Header, assembly: str | None) -> Case: ...

    def take(self, covered: Covered) -> None: ...
