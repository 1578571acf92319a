"""Lists the coding alleles of a file, without scoring or writing anything."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from annotator.errors import LineError
from annotator.genome.transcripts import Transcripts
from annotator.vcf import reader
from annotator.vcf.assembly import settle_assembly
from annotator.vcf.cadd_fields import CaddFields
from annotator.vcf.cadd_file import CaddFile
from annotator.vcf.candidates import Candidates


class Listed(NamedTuple):
    assembly: str | None
    candidates: Candidates
    cadd: CaddFile | CaddFields


def list_alleles(
    transcripts: Transcripts, path: Path, assembly: str | None, cadd: Path | None = None
) -> Iterator[Listed]:
    """Gives the alleles near exons a batch at a time, and checks the file as annotating does."""
    cadd_file = CaddFile(cadd) if cadd else None
    with reader.opened(path, keep_binary=True, tidy=False) as vcf:
        cadd_source = cadd_file or CaddFields(vcf.header, None)
        assembly, body, watch = settle_assembly(transcripts, vcf, assembly)
        if cadd_file:
            cadd_file.check(assembly)
        regions, line_count = transcripts.on(assembly).regions, vcf.header.line_count
        try:
            for load in body:
                batch = load()
                if assembly:
                    watch.add(batch)
                yield Listed(
                    assembly, Candidates(batch, regions, vcf.header, assembly), cadd_source
                )
                line_count += batch.count
        except LineError as error:
            raise error.after(line_count) from None
        watch.check_human()
