"""Python loops over a file's records: `python -m benchmarks.loops KIND IN OUT [TABLE]`.

`table` is the peer: what one would write with cyvcf2 and a table of scores. `copy` only reads and
writes. `batched` and `single` use our API.
"""

import sys
from collections.abc import Iterator
from typing import Any

import cyvcf2
from isal import igzip


def _from_table(vcf: Any, table: str) -> Iterator[Any]:
    with igzip.open(table, "rt") as file:
        names = next(file).split()[4:]
        rows = {row[0]: row[1:] for row in (line[:-1].rsplit("\t", len(names)) for line in file)}
    for name in names:
        vcf.add_info_to_header({"ID": name, "Number": "A", "Type": "String", "Description": ""})
    missing = ["."] * len(names)

    def annotated(record: Any) -> Any:
        site = f"{record.CHROM}\t{record.POS}\t{record.REF}\t"
        if any(found := [rows.get(site + alt) for alt in record.ALT]):
            for name, *values in zip(names, *(row or missing for row in found), strict=True):
                if (text := ",".join(values)).strip(".,"):
                    record.INFO[name] = text
        return record

    return map(annotated, vcf)


def main(kind: str, source: str, target: str, table: str = "") -> None:
    records = vcf = cyvcf2.VCF(source, threads=2)
    if kind == "table":
        records = _from_table(vcf, table)
    elif kind != "copy":
        from annotator import Annotator

        annotate = Annotator().records(vcf)
        records = annotate if kind == "batched" else map(annotate, vcf)
    writer = cyvcf2.Writer(target, vcf)
    writer.set_threads(2)
    for record in records:
        writer.write_record(record)
    writer.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
