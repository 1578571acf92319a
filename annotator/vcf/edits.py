"""Works out the INFO edits for a chunk's records."""

import re
from dataclasses import dataclass

import numpy as np

from annotator.alleles import Alleles
from annotator.arrays import Array, objects, run_starts
from annotator.fields import FIELDS, Columns, by_record, columns
from annotator.protein import Change
from annotator.scorer import Scorer, Scores
from annotator.summary import Summary
from annotator.vcf.cadd import CaddFields, CaddFile, Site
from annotator.vcf.lines import Lines

_KEYS = [field.encode() for field in FIELDS]
_OLD_FIELD = re.compile(rb";(?:%b)=[^;]*" % b"|".join(_KEYS))


@dataclass(frozen=True)
class Edits:
    """In order, each span of the text is replaced by a row of `pieces`, joined."""

    starts: Array
    stops: Array
    pieces: Array


@dataclass(frozen=True)
class Editor:
    scorer: Scorer
    assembly: str | None
    cadd: CaddFile | CaddFields
    annotated: bool  # whether any record may hold fields from an earlier run
    top: int  # how many of the highest-scoring alleles the summary lists

    def __call__(self, lines: Lines) -> tuple[Edits, Summary]:
        placement = self.scorer.transcripts.on(self.assembly)
        stops = lines.loci + (lines.ref_stops - lines.ref_starts)
        near = placement.regions.touch(lines.loci, stops) | placement.gaps.touch(lines.loci, stops)
        candidates = lines.with_bases(np.flatnonzero(near))
        alleles, alt_counts = lines.alleles(candidates)
        scores = self.scorer.alleles(alleles, self.assembly)
        candidate = np.repeat(np.arange(len(candidates)), alt_counts)[scores.allele]
        slot = scores.allele - (np.cumsum(alt_counts) - alt_counts)[candidate]
        record = candidates[candidate]

        edited = record[run_starts(record)]
        if self.annotated:
            edited = np.union1d(edited, lines.with_keys(_KEYS))
        starts, stops = lines.infos(edited)
        infos = lines.slices(starts, stops)
        row = edited.searchsorted(record)
        joined = b"\n".join(infos)

        missense = scores.missense()
        if isinstance(self.cadd, CaddFile):
            self._join_file(self.cadd, scores, missense, alleles)
        elif self.cadd.may_be_in(joined):
            spelt = lines.slices(lines.ref_starts[edited], lines.alts(edited)[1])
            phred = []
            for i, place in zip(row[missense].tolist(), slot[missense].tolist(), strict=True):
                ref, alts = spelt[i].upper().split(b"\t")
                phred.append(self.cadd.value(Site(infos[i], ref, alts.split(b","), place)))
            self.scorer.join_cadd(scores, missense, np.array(phred))

        counts = np.ones(len(edited), np.int64)
        counts[row] = alt_counts[candidate]
        values = columns(scores, self.scorer.transcripts)
        summary = Summary.of(len(lines), scores, values)
        if self.top:
            summary.keep_top(
                self.top,
                scores,
                values,
                lambda i: _variant(lines, record[i], alleles, scores.allele[i]),
            )
        if any(key in joined for key in (b"VA_", b"GAE", b"SHINE")):
            infos = [_without_ours(info) for info in infos]
        return _edits(starts, stops, infos, by_record(values, row, slot, counts)), summary

    def _join_file(self, cadd: CaddFile, scores: Scores, rows: Array, alleles: Alleles) -> None:
        wanted = [Change(int(alleles.loci[i]), *alleles.spelling(i)) for i in scores.allele[rows]]
        self.scorer.join_cadd(scores, rows, np.array(cadd.values(wanted)))


def _variant(lines: Lines, record: int, alleles: Alleles, allele: int) -> dict[str, str]:
    start = lines.text[lines.starts[record] : lines.ref_starts[record] - 1].tobytes()
    parts = [*start.decode(errors="replace").split("\t"), *alleles.spelling(allele)]
    return dict(zip(("CHROM", "POS", "ID", "REF", "ALT"), parts, strict=True))


def _without_ours(info: bytes) -> bytes:
    return (_OLD_FIELD.sub(b"", b";" + info)[1:] or b".") if info else info


def _edits(starts: Array, stops: Array, infos: list[bytes], values: Columns) -> Edits:
    values = {field: column for field, column in values.items() if len(column[0])}
    pieces = np.full((len(infos), 2 + 2 * len(values)), b"", object)
    pieces[:, 0] = old = objects(infos)
    texts = np.array([info[-1:] for info in infos], "S1")
    # A missing INFO gives way to our fields, and a last semicolon stays last.
    bare = (old == b".") | (texts == b"")
    for i in np.flatnonzero(texts == b";").tolist():
        pieces[i, 0], pieces[i, -1] = infos[i][:-1], b";"
    for column, (field, (rows, texts)) in enumerate(values.items()):
        pieces[rows, 1 + 2 * column] = f";{field}=".encode()
        pieces[rows, 2 + 2 * column] = texts
        first = rows[bare[rows]]
        pieces[first, 0], pieces[first, 1 + 2 * column] = b"", f"{field}=".encode()
        bare[first] = False
    return Edits(starts, stops, pieces)
