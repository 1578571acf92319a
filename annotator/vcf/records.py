"""Annotates cyvcf2 and pysam records."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

import numpy as np

from annotator.errors import InputError
from annotator.genome.alleles import Alleles
from annotator.genome.contigs import locus
from annotator.genome.ref_tally import RefTally
from annotator.scoring.annotation import Annotation, annotations
from annotator.scoring.fields import FIELDS, definition
from annotator.scoring.scorer import Scorer
from annotator.vcf.assembly import declared_assembly
from annotator.vcf.cadd_fields import CaddFields, Site
from annotator.vcf.header import Header, provenance

Record = TypeVar("Record")


class RecordAnnotator:
    """Sets our INFO fields on the records of an open file. Iterate over it, or call it on one."""

    def __init__(self, scorer: Scorer, assembly: str | None, vcf: Any) -> None:
        self._scorer, self._vcf = scorer, vcf
        self._cyvcf2 = hasattr(vcf, "raw_header")
        header = Header((vcf.raw_header if self._cyvcf2 else str(vcf.header)).encode())
        self._assembly = declared_assembly(header, assembly)
        if self._assembly is None:
            raise InputError("the header does not name the assembly: give Annotator(assembly=...)")
        self._regions = scorer.transcripts.on(self._assembly).noted
        self._tally: RefTally | None = RefTally(scorer.transcripts, self._assembly)
        self._cadd = CaddFields(header, None)
        self._stale = [field for field in FIELDS if field in header.infos]
        facts = provenance(scorer.stores, self._assembly, self._cadd.description)
        if not self._cyvcf2:  # which cannot remove such lines
            for earlier in [x for x in vcf.header.records if x.key in header.provenance_keys]:
                earlier.remove()
        for line in (*map(definition, FIELDS), *facts):
            (vcf.add_to_header if self._cyvcf2 else vcf.header.add_line)(line)

    def __iter__(self) -> Iterator[Any]:
        records = iter(self._vcf)
        while batch := list(islice(records, 2000)):
            yield from self.annotate(batch)

    def __call__(self, record: Record) -> Record:
        return self.annotate([record])[0]

    def annotate(self, batch: Iterable[Record]) -> list[Record]:
        records: list[Any] = list(batch)
        for field in self._stale:
            for info in (record.INFO if self._cyvcf2 else record.info for record in records):
                if info.get(field) is not None:
                    del info[field]
        if self._cyvcf2:
            sites = [(locus(r.CHROM, r.start), r.REF, r.ALT) for r in records]
        else:
            sites = [(locus(r.contig, r.start), r.ref, r.alts or ()) for r in records]
        spans = [(start, len(ref) + sum(map(len, alts))) for start, ref, alts in sites]
        loci, margin = np.array(spans, np.int64).reshape(-1, 2).T
        if near := self._regions.touch(loci - margin, loci + margin).nonzero()[0].tolist():
            self._score([records[i] for i in near], [sites[i] for i in near])
        return records

    def _check(self, alleles: Alleles) -> None:
        if self._tally:
            self._tally.add(alleles.loci, alleles.ref, alleles.alt)
            self._tally = None if self._tally.verdict() else self._tally

    def _score(self, records: list[Any], sites: list[tuple[int, str, Sequence[str]]]) -> None:
        alleles = Alleles.of(
            (at, ref.encode(), a.encode()) for at, ref, alts in sites for a in alts
        )
        owners = [
            (record, slot, len(alts))
            for record, (_, _, alts) in zip(records, sites, strict=True)
            for slot in range(len(alts))
        ]
        self._check(alleles)

        def phred(allele: int) -> float:
            record, slot, _ = owners[allele]
            row = str(record).rstrip("\n").encode().split(b"\t", 8)
            return self._cadd.value(Site(row[7], row[3], row[4].split(b","), slot))

        scores = self._scorer.alleles(alleles, self._assembly)
        found = annotations(self._scorer, scores, phred if self._cadd.description else None)
        for first in sorted({allele - owners[allele][1] for allele in found}):
            record, _, count = owners[first]
            rows = [found.get(first + slot, Annotation()).fields() for slot in range(count)]
            for field in FIELDS:
                values = [row[field] for row in rows]
                if values != [None] * count:
                    self._set(record, field, values)

    def _set(self, record: Any, field: str, values: list[Any]) -> None:
        text = ["." if value is None else str(value) for value in values]
        if not self._cyvcf2:
            record.info[field] = text if FIELDS[field].type == "String" else values
        else:  # cyvcf2 takes a list only as text, which suits VCF but has the wrong type in BCF
            record.INFO[field] = values[0] if len(values) == 1 else ",".join(text)
