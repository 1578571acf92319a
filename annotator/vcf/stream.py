"""Annotates a whole file, a chunk at a time."""

import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from itertools import chain
from pathlib import Path
from typing import BinaryIO, TypeVar

from annotator.errors import InputError, LineError
from annotator.scorer import Scorer
from annotator.summary import Summary
from annotator.vcf import bcf, bgzf, output
from annotator.vcf.assembly import check_mismatches, settle_assembly
from annotator.vcf.cadd import CaddFields, CaddFile
from annotator.vcf.chunks import Chunk, chunks, read_pieces, split_header, text_of
from annotator.vcf.edits import Editor
from annotator.vcf.header import Header, provenance
from annotator.vcf.lines import Lines

T = TypeVar("T")


def _in_order(work: Callable[[Chunk], T], items: Iterable[Chunk], threads: int) -> Iterator[T]:
    """`map` on several threads, which reads ahead no further than keeps them busy."""
    if threads == 1:
        yield from map(work, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[T]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


@contextmanager
def read_vcf(path: Path | None) -> Iterator[tuple[Header, Iterator[Chunk]]]:
    """Of any supported format. No path is standard input."""
    try:
        with ExitStack() as stack:
            stream: BinaryIO = stack.enter_context(path.open("rb")) if path else sys.stdin.buffer
            pieces = read_pieces(stream)
            first = text_of(next(pieces, b""))
            pieces = chain([first] if first else [], pieces)
            if first.startswith(bcf.MAGIC):
                pieces = stack.enter_context(closing(bcf.as_text(pieces)))
            text, records = split_header(pieces)
            yield Header(text), chunks(records)
    except InputError as error:
        raise InputError(f"{path or 'standard input'}: {error}") from None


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
    top: int = 0,
    progress: Callable[[Summary], None] | None = None,
    finish: Callable[[Summary], None] | None = None,
) -> Summary:
    """`finish` runs before the output is published, so that its failure too leaves no output."""
    cadd_file = CaddFile(cadd) if cadd else None
    with output.opened(target, write_index, threads) as file, read_vcf(source) as (header, body):
        cadd_source = cadd_file or CaddFields(header, cadd_field)
        assembly, body, evidence = settle_assembly(scorer, header, body, assembly)
        if cadd_file:
            cadd_file.check(assembly)
        editor = Editor(scorer, assembly, cadd_source, header.annotated, top)
        render = output.as_bgzf if output.is_bgzf(target) else output.as_text

        def work(chunk: Chunk) -> tuple[Lines, list[output.Data], Summary]:
            lines = Lines(chunk.text(), header.columns)
            edits, summary = editor(lines)
            return lines, render(chunk, lines, edits), summary

        text = header.text(provenance(scorer.stores, assembly, cadd_source.description))
        unwritten = [bgzf.compress(text) if output.is_bgzf(target) else text]
        total, line_count = Summary(assembly=assembly), header.line_count
        try:
            for lines, parts, summary in _in_order(work, body, threads):
                if evidence:
                    evidence.add(lines)
                    evidence = None if evidence.verdict() else evidence
                check_mismatches(summary, assembly, line_count)
                file.writelines([*unwritten, *parts])
                unwritten, line_count = [], line_count + lines.count
                total.add(summary, top)
                if progress:
                    progress(total)
        except LineError as error:
            raise error.after(line_count) from None
        if evidence:
            evidence.check_human()
        file.writelines(unwritten)
        if finish:
            finish(total)
    return total
