"""Annotates cyvcf2 and pysam records."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from annotator.errors import InputError
from annotator.genome.alleles import Alleles
from annotator.genome.contigs import ALTERNATE, CONTIG_SHIFT, LAST_POSITION, locus
from annotator.genome.haplotypes import Carriers
from annotator.genome.ref_tally import RefTally
from annotator.genome.shared_codons import SharedCodons
from annotator.scoring.annotation import NO_VALUES, field_values
from annotator.scoring.fields import FIELDS, definition
from annotator.scoring.scorer import Scorer
from annotator.vcf.allele_values import Site
from annotator.vcf.assembly import declared_assembly
from annotator.vcf.cadd_fields import CaddFields
from annotator.vcf.genotypes import calls_in_text, carriers_of
from annotator.vcf.header import Header, provenance

BATCH = 2000


class _Site(NamedTuple):
    locus: int
    ref: str
    alts: Sequence[str]


class RecordAnnotator:
    """Sets our INFO fields on the records of an open file. Iterate over it, or call it on one."""

    def __init__(self, scorer: Scorer, assembly: str | None, vcf: Any) -> None:
        self._scorer, self._vcf = scorer, vcf
        self._cyvcf2 = hasattr(vcf, "raw_header")
        self._header = header = Header(
            (vcf.raw_header if self._cyvcf2 else str(vcf.header)).encode()
        )
        self._assembly = declared_assembly(header, assembly)
        if self._assembly is None:
            raise InputError("the header does not name the assembly: give Annotator(assembly=...)")
        self._regions = scorer.transcripts.on(self._assembly).noted
        self._tally: RefTally | None = RefTally(scorer.transcripts, self._assembly)
        self._cadd = CaddFields(header, None)
        self._stale = [field for field in FIELDS if field in header.infos]
        self._origin_of = cache(self._origin)
        self._parser_for = lru_cache(1)(self._parser)
        if not self._cyvcf2:  # which cannot remove such lines
            for earlier in [x for x in vcf.header.records if x.key in header.provenance_keys]:
                earlier.remove()
        facts = provenance(scorer.stores, self._assembly, self._cadd.description)
        for line in (*map(definition, FIELDS), *facts):
            (vcf.add_to_header if self._cyvcf2 else vcf.header.add_line)(line)

    def __iter__(self) -> Iterator[Any]:
        records = iter(self._vcf)
        batch = list(islice(records, BATCH))
        while batch:
            sites = self._sites(batch)
            near, codons = self._codons(batch, sites)
            unfinished, reach = codons.unfinished(sites[-1].locus) if codons else ((), 0)
            # A batch does not end while a later record may share one of its codons.
            more = list(islice(records, max(BATCH, len(batch) // 2) if len(unfinished) else BATCH))
            if (
                more
                and len(unfinished)
                and sites[-1].locus <= self._sites(more[:1])[0].locus <= reach
            ):
                batch += more
            else:
                yield from self._annotated(batch, near, codons)
                batch = more

    def __call__[Record](self, record: Record) -> Record:
        return self.annotate([record])[0]

    def annotate[Record](self, batch: Iterable[Record]) -> list[Record]:
        """Gives the records with our fields. Alleles that share a codon must be in one batch."""
        records = list(batch)
        return self._annotated(records, *self._codons(records, self._sites(records)))

    def _origin(self, contig: str) -> int:
        """Gives the locus of a contig's first base."""
        located = self._header.locates(contig, self._assembly)
        return locus(contig, 0) if located else ALTERNATE << CONTIG_SHIFT

    def _sites(self, records: list[Any]) -> list[_Site]:
        origin = self._origin_of
        if self._cyvcf2:
            return [
                _Site(origin(r.CHROM) + min(r.start, LAST_POSITION), r.REF, r.ALT) for r in records
            ]
        return [
            _Site(origin(r.contig) + min(r.start, LAST_POSITION), r.ref, r.alts or ())
            for r in records
        ]

    def _codons(
        self, records: list[Any], sites: list[_Site]
    ) -> tuple[list[tuple[int, int, int]], SharedCodons | None]:
        """Finds the effects of the alleles near a gene. Gives each one's record, slot and ALTs."""
        spans = [(start, len(ref) + sum(map(len, alts))) for start, ref, alts in sites]
        loci, margin = np.array(spans, np.int64).reshape(-1, 2).T
        near = self._regions.touch(loci - margin, loci + margin).nonzero()[0].tolist()
        owners = [(i, slot, len(sites[i].alts)) for i in near for slot in range(len(sites[i].alts))]
        if not owners:
            return owners, None
        alleles = Alleles.of(
            (sites[i].locus, sites[i].ref.encode(), sites[i].alts[slot].encode())
            for i, slot, _ in owners
        )

        def carriers(allele: int) -> Carriers:
            place, slot, _ = owners[allele]
            return carriers_of(calls_in_text(str(records[place]).encode()), slot)

        with_samples = carriers if self._header.has_samples else None
        return owners, self._scorer.codons(alleles, self._assembly, with_samples)

    def _annotated(
        self, records: list[Any], owners: list[tuple[int, int, int]], codons: SharedCodons | None
    ) -> list[Any]:
        for field in self._stale:
            for info in (record.INFO if self._cyvcf2 else record.info for record in records):
                if info.get(field) is not None:
                    del info[field]
        if codons is None:
            return records
        self._check(codons.alleles)

        def phred(allele: int) -> float:
            place, slot, _ = owners[allele]
            row = str(records[place]).rstrip("\n").encode().split(b"\t", 8)
            return self._cadd.value(Site(row[7], row[3], row[4].split(b","), slot))

        scores = self._scorer.in_context(codons, {})
        cadd = phred if self._cadd.description else None
        found = field_values(self._scorer, scores, cadd, FIELDS)
        for first in sorted({allele - owners[allele][1] for allele in found}):
            place, _, count = owners[first]
            by_allele = [found.get(first + slot, NO_VALUES) for slot in range(count)]
            by_field = zip(FIELDS, zip(*by_allele, strict=True), strict=True)
            filled = {field: values for field, values in by_field if values.count(None) < count}
            records[place] = self._set(records[place], filled)
        return records

    def _check(self, alleles: Alleles) -> None:
        if self._tally:
            self._tally.add(alleles.loci, alleles.ref, alleles.alt)
            self._tally = None if self._tally.verdict() else self._tally

    def _parser(self, header: str) -> Any:
        from cyvcf2 import Writer  # the user's own dependency, and not ours

        return Writer(os.devnull, self._vcf)

    def _set(self, record: Any, fields: dict[str, tuple[Any, ...]]) -> Any:
        needs_parsing = False
        for field, values in fields.items():
            if self._cyvcf2 and len(values) == 1:
                record.INFO[field] = values[0]
                continue
            texts = ["." if value is None else str(value) for value in values]
            is_text = FIELDS[field].type == "String"
            if self._cyvcf2:
                record.INFO[field] = ",".join(texts)
                needs_parsing |= not is_text
            else:
                record.info[field] = texts if is_text else values
        # cyvcf2 takes a list only as text, which has the wrong type in BCF until htslib parses it.
        if needs_parsing:
            return self._parser_for(self._vcf.raw_header).variant_from_string(
                str(record).rstrip("\n")
            )
        return record
