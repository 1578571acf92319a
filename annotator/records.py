"""Annotates cyvcf2 and pysam records."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from annotator.alleles import Alleles
from annotator.annotation import Annotation, annotations
from annotator.contigs import locus
from annotator.errors import InputError
from annotator.fields import FIELDS, definition
from annotator.scorer import Scorer
from annotator.vcf.assembly import declared_assembly
from annotator.vcf.cadd import CaddFields, Site
from annotator.vcf.header import Header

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
        self._cadd = CaddFields(header, None)
        self._stale = [field for field in FIELDS if field in header.infos]
        for field in FIELDS:
            (vcf.add_to_header if self._cyvcf2 else vcf.header.add_line)(definition(field))

    def __iter__(self) -> Iterator[Any]:
        records = iter(self._vcf)
        while batch := list(islice(records, 500)):
            yield from self.annotate(batch)

    def __call__(self, record: Record) -> Record:
        return self.annotate([record])[0]

    def annotate(self, batch: Iterable[Record]) -> list[Record]:
        records: list[Any] = list(batch)
        alleles, owners = [], []
        for record in records:
            for field in self._stale:
                info = record.INFO if self._cyvcf2 else record.info
                if info.get(field) is not None:
                    del info[field]
            if self._cyvcf2:
                contig, ref, alts = record.CHROM, record.REF, record.ALT
            else:
                contig, ref, alts = record.contig, record.ref, record.alts or ()
            for slot, alt in enumerate(alts):
                alleles.append((locus(contig, record.start), ref.encode(), alt.encode()))
                owners.append((record, slot, len(alts)))

        def phred(allele: int) -> float:
            record, slot, _ = owners[allele]
            row = str(record).rstrip("\n").encode().split(b"\t", 8)
            return self._cadd.value(Site(row[7], row[3].upper(), row[4].upper().split(b","), slot))

        scores = self._scorer.alleles(Alleles.of(alleles), self._assembly)
        found = annotations(self._scorer, scores, phred if self._cadd.description else None)
        for first in sorted({allele - owners[allele][1] for allele in found}):
            record, _, count = owners[first]
            rows = [found.get(first + slot, Annotation()).fields() for slot in range(count)]
            for field in FIELDS:
                values = [row[field] for row in rows]
                if values != [None] * count:
                    self._set(record, field, values)
        return records

    def _set(self, record: Any, field: str, values: list[Any]) -> None:
        text = ["." if value is None else str(value) for value in values]
        if not self._cyvcf2:
            record.info[field] = text if FIELDS[field][0] == "String" else values
        else:  # cyvcf2 takes a list only as text
            record.INFO[field] = values[0] if len(values) == 1 else ",".join(text)
