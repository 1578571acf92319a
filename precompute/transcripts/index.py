"""Writes the index that `annotator.genome.transcripts` reads."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from annotator.errors import InputError
from annotator.genome.contigs import MITOCHONDRION, contig_code, locus
from annotator.genome.placement import EXON
from annotator.genome.sequences import BASE_CODES, digest
from annotator.genome.transcripts import MITOCHONDRIAL_CODON, Transcripts, protein_of
from annotator.support import hdf5
from annotator.support.arrays import Array
from precompute.transcripts.annotation import Span, Transcript, read_annotation
from precompute.transcripts.chain import Chain
from precompute.transcripts.differences import find_differences, read_differences
from precompute.transcripts.gaps import Gap, Reading, find_gaps
from precompute.transcripts.mane import read_mane_summary
from precompute.transcripts.patched import possible_places
from precompute.transcripts.placing import Placed, lifted, with_y_copy
from precompute.transcripts.segments import (
    Isoform,
    Segment,
    read_isoforms,
    read_placements,
    segments_of,
)
from precompute.transcripts.sequences import coding_sequences, completed, fault


class SetAside(NamedTuple):
    gene: str
    transcript: str
    assembly: str
    reason: str


@dataclass(frozen=True)
class Annotations:
    """The files that an index is built from. The tables are given by their assembly."""

    gffs: Sequence[Path]
    fastas: Sequence[Path]
    assembly: str = "GRCh38"
    mane_summary: Path | None = None
    chain: Path | None = None
    placements: Mapping[str, Path] = field(default_factory=dict)
    isoforms: Mapping[str, Path] = field(default_factory=dict)
    grch37_genome: Path | None = None
    grch37_differences: Path | None = None

    @property
    def assemblies(self) -> list[str]:
        reaches_grch37 = self.assembly == "GRCh38" and (self.chain or "GRCh37" in self.placements)
        return [self.assembly, "GRCh37"] if reaches_grch37 else [self.assembly]


class _Kept(NamedTuple):
    model: Transcript
    cds: str


def _texts(names: Iterable[str]) -> Array:
    """Percent-encodes names, so that any is a valid INFO value."""
    return np.array([quote(name, safe=":@/+") for name in names], "S")


def _checked(given: Annotations, mane: Sequence[Transcript]) -> tuple[list[_Kept], list[SetAside]]:
    """Gives the transcripts that translate, each gene's preferred one first, and the others."""
    listed = {name: model for model in mane for name in (model.name, model.alias)}
    models = [model for path in given.gffs for model in read_annotation(path)]
    # An annotation may repeat a transcript on Y or on a patch. Its first chromosome counts.
    first_places: dict[str, Transcript] = {}
    for model in sorted(models, key=lambda model: contig_code(model.contig)):
        first_places.setdefault(model.name, model)
    models = [*first_places.values()]
    reasons, kept = dict.fromkeys(first_places, "the FASTA has no sequence for it"), []
    for path in given.fastas:
        for model, cds in coding_sequences([x for x in models if x.name in reasons], path):
            if reason := fault(model, cds):
                reasons[model.name] = reason
                continue
            del reasons[model.name]
            if twin := listed.get(model.name):
                model = replace(model, name=twin.name, alias=twin.alias, rank=twin.rank)
            kept.append(_Kept(model, completed(cds)))
    if not kept:
        why = next(iter(reasons.values()), "it has no CDS lines")
        raise InputError(
            f"no transcript of {given.gffs[0]} can be used with {given.fastas[0]}: {why}"
        )
    kept.sort(key=lambda each: (each.model.gene, each.model.rank, -len(each.cds), each.model.name))
    for model in mane:
        if model.name not in first_places and model.alias not in first_places:
            first_places[model.name], reasons[model.name] = model, "the annotation lacks it"
    return kept, [
        SetAside(first_places[n].gene, n, given.assembly, why) for n, why in reasons.items()
    ]


def _loci(model: Transcript) -> list[Span]:
    return [(locus(model.contig, a), locus(model.contig, b)) for a, b in model.coding]


def _as_annotated(model: Transcript, listed: list[Segment], with_exons: Container[str]) -> Placed:
    """Places a transcript as annotated, or one on a patch as a table has it on its chromosome."""
    if contig_code(model.contig) <= MITOCHONDRION:
        return Placed([segments_of(_loci(model), model.reverse)], [])
    if listed or model.gene in with_exons:
        return Placed([listed] if listed else [], [])
    return Placed([], possible_places(model))


def _placed(
    given: Annotations, kept: Sequence[_Kept], isoforms: Mapping[str, list[Isoform]]
) -> dict[str, list[Placed]]:
    """Gives by assembly where each transcript lies."""
    chain = Chain(given.chain) if given.chain else None
    tables = {name: read_placements(path) for name, path in given.placements.items()}
    with_exons = {each.gene for each in isoforms[given.assembly]}

    def listed(assembly: str, each: _Kept) -> list[Segment]:
        segments = tables.get(assembly, {}).get(each.model.name, [])
        if any(
            segment.offset < 0 or segment.offset + segment.length > len(each.cds)
            for segment in segments
        ):
            raise InputError(
                f"{given.placements[assembly]}: {each.model.name} has a block beyond its CDS"
            )
        return segments

    own = [_as_annotated(each.model, listed(given.assembly, each), with_exons) for each in kept]
    placed = {given.assembly: own}
    for assembly in given.assemblies[1:]:
        placed[assembly] = [
            there
            if each.model.mitochondrial
            else lifted(there, _annotated_length(each), chain, listed(assembly, each))
            for each, there in zip(kept, own, strict=True)
        ]
    return {name: [with_y_copy(each, name) for each in places] for name, places in placed.items()}


def _annotated_length(each: _Kept) -> int:
    return sum(stop - start for start, stop in each.model.coding)


def _shortfall(each: _Kept, placed: Placed) -> str | None:
    count = sum(segment.length for segment in placed.copies[0]) if placed.copies else 0
    if count >= _annotated_length(each):
        return None
    return f"{count} of its {len(each.cds)} bases are placed" if count else "it is not placed"


def _absent_spans(mane: Sequence[Transcript], kept: Sequence[_Kept]) -> list[tuple[str, Span]]:
    """Gives the whole spans of MANE's transcripts that neither this index nor the package has."""
    names = {each.model.name for each in kept}
    absent = [x for x in mane if x.name not in names and contig_code(x.contig) <= MITOCHONDRION]
    packaged = Transcripts.of_stores() if absent else None
    return [(x.gene, _loci(x)[0]) for x in absent if packaged and not packaged.named(x.name)]


def _gap_arrays(assembly: str, gaps: Sequence[Gap]) -> dict[str, Array]:
    return {
        f"{assembly}/gaps": np.array([gap[:2] for gap in gaps], np.int64).reshape(-1, 2),
        f"{assembly}/gap_gene": _texts(gap.gene for gap in gaps),
        f"{assembly}/gap_note": np.array([gap.note for gap in gaps], np.int16),
    }


def _transcript_arrays(rows: Sequence[_Kept]) -> dict[str, Array]:
    codons = []
    for model, cds in rows:
        bases = BASE_CODES[np.frombuffer(cds.encode(), np.uint8)].reshape(-1, 3)
        codons.append(
            bases @ np.array([16, 4, 1], np.uint8) | MITOCHONDRIAL_CODON * model.mitochondrial
        )
    return {
        **{
            name: _texts(getattr(x.model, name) for x in rows) for name in ("name", "alias", "gene")
        },
        "digest": _texts(digest(protein_of(each)) for each in codons),
        "codon_count": np.array([*map(len, codons)], np.int32),
        "codons": np.concatenate(codons),
    }


def write_index(path: Path, given: Annotations) -> tuple[int, list[SetAside]]:
    """Writes an index. Gives how many transcripts it holds, and which are not in it whole."""
    if (given.mane_summary or given.chain) and given.assembly != "GRCh38":
        raise InputError("a MANE summary or a chain file needs an annotation on GRCh38")
    wanted = {*given.placements, *given.isoforms}
    wanted |= {"GRCh37"} if given.grch37_genome or given.grch37_differences else set()
    if unplaced := wanted - {*given.assemblies}:
        raise InputError(
            f"a file is given for {unplaced.pop()}, but nothing places transcripts there"
        )
    mane = read_mane_summary(given.mane_summary) if given.mane_summary else []
    kept, aside = _checked(given, mane)
    isoforms = defaultdict(list, {name: read_isoforms(x) for name, x in given.isoforms.items()})
    placed = _placed(given, kept, isoforms)

    # A transcript has a row for each copy that any assembly has of it.
    counts = [
        max(1, *(len(x.copies) for x in places)) for places in zip(*placed.values(), strict=True)
    ]
    first_rows = list(accumulate(counts, initial=0))
    arrays = _transcript_arrays(
        [each for each, n in zip(kept, counts, strict=True) for _ in range(n)]
    )
    gene_of = {each.model.name.partition(".")[0]: each.model.gene for each in kept}
    for assembly, places in placed.items():
        exons, readings, segments = [], [], []
        unread = _absent_spans(mane, kept) if assembly == given.assembly else []
        for each, there, first_row in zip(kept, places, first_rows, strict=False):
            for row, copy in enumerate(there.copies, first_row):
                exons += [(x.start, x.length, x.offset, row, x.reverse) for x in copy]
                readings.append(Reading(each.model.gene, copy, len(each.cds)))
                segments += [(each.cds, segment) for segment in copy]
            unread += [(each.model.gene, span) for span in there.unread]
            if reason := _shortfall(each, there):
                aside.append(SetAside(each.model.gene, each.model.name, assembly, reason))
        arrays[f"{assembly}/exons"] = np.array(sorted(exons), EXON)
        arrays |= _gap_arrays(assembly, find_gaps(readings, unread, isoforms[assembly], gene_of))
        if assembly == "GRCh37" and given.grch37_genome:
            arrays["GRCh37/differences"] = find_differences(given.grch37_genome, assembly, segments)
        elif assembly == "GRCh37" and given.grch37_differences:
            arrays["GRCh37/differences"] = read_differences(given.grch37_differences)
    path.parent.mkdir(parents=True, exist_ok=True)
    hdf5.write(path, arrays, hdf5.FORMAT)
    return len(kept), sorted(aside)
