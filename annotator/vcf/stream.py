"""Annotates a whole file, a chunk at a time."""

from collections.abc import Callable, Iterable
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import numpy as np

from annotator.errors import LineError
from annotator.genome.shared_codons import Members
from annotator.scoring.scorer import Scorer
from annotator.scoring.summary import Summary
from annotator.support.cores import in_order
from annotator.vcf import bcf, bgzf, output, reader
from annotator.vcf.assembly import settle_assembly
from annotator.vcf.batch import Batch
from annotator.vcf.cadd_fields import CaddFields
from annotator.vcf.cadd_file import CaddFile
from annotator.vcf.case import Reviewer
from annotator.vcf.edits import Editor
from annotator.vcf.header import provenance
from annotator.vcf.waiting import UNSORTED, Rendered, WaitingRoom


def annotate(
    scorer: Scorer,
    source: Path | None,
    target: Path | None,
    *,
    assembly: str | None,
    cadd: Path | None,
    cadd_field: str | None,
    threads: int,
    write_index: bool,
    reviewer: Reviewer | None = None,
    progress: Callable[[Summary], None] | None = None,
    finish: Callable[[Summary], None] | None = None,
) -> Summary:
    """Annotates `source` into `target`; None is standard input or output.

    `finish` runs before the output is published, so that its failure too leaves no output.
    """
    if write_index:
        output.check_indexable(target)
    # Once it has freed a block this large, glibc stops returning each chunk's memory to the kernel.
    np.empty(30 << 20, np.uint8)
    cadd_file, to_bcf = CaddFile(cadd) if cadd else None, output.is_bcf(target)
    tidy = to_bcf or write_index
    # The output closes last, so that its errors are not given the input's name.
    with ExitStack() as outputs, reader.opened(source, to_bcf, tidy, threads) as vcf:
        header, blocks = vcf.header, vcf.binary or output.is_bgzf(target)
        file = outputs.enter_context(output.opened(target, blocks, write_index, threads))
        cadd_source = cadd_file or CaddFields(header, cadd_field)
        assembly, body, watch = settle_assembly(scorer.transcripts, vcf, assembly)
        if cadd_file:
            cadd_file.check(assembly)
        case = reviewer.begin(header, assembly) if reviewer else None
        editor = Editor(scorer, header, assembly, cadd_source, case)
        spliced = output.as_bgzf if blocks else output.as_text
        facts = provenance(scorer.stores, assembly, cadd_source.description)
        text = bcf.framed(header.numbered(facts)) if vcf.binary else header.text(facts)
        # The header waits for the first chunk, where most faults show.
        unwritten = [bgzf.compress(text) if blocks else text]
        total = Summary(assembly, cautions=[*cadd_source.cautions], fingerprint=header.fingerprint)

        def render(batch: Batch, foreign: Members) -> Rendered:
            edits, summary, codons = editor(batch, foreign)
            return Rendered(batch, codons, spliced(batch, edits), summary)

        def write(parts: Iterable[output.Data]) -> None:
            file.writelines(chain(unwritten, parts))
            unwritten.clear()

        def count(summary: Summary) -> None:
            total.add(summary)
            if reviewer and summary.covered:
                reviewer.take(summary.covered)

        room = WaitingRoom(render, write, count)
        line_count, record_count = header.line_count, 0
        try:
            for rendered in in_order(lambda load: render(load(), {}), body, threads):
                watch.check(rendered.batch, rendered.summary, record_count)
                room.add(rendered)
                line_count += rendered.batch.count
                record_count += len(rendered.batch)
                if progress:
                    progress(total)
        except LineError as error:
            raise error.after(line_count) from None
        watch.check_human()
        room.close()
        write([])
        if room.may_have_missed_codons and header.has_samples:
            total.cautions.append(UNSORTED)
        if finish:
            finish(total)
    return total
