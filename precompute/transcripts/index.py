"""Writes the index that `annotator.genome.transcripts` reads."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from annotator.errors import InputError
from annotator.genome.contigs import CHROMOSOMES, PSEUDOAUTOSOMAL_Y, contig_code, locus
from annotator.genome.sequences import BASE_CODES, digest
from annotator.genome.transcripts import EXON, protein_of
from annotator.support import hdf5
from annotator.support.arrays import Array
from precompute.support.text import open_text
from precompute.transcripts.annotation import Span, Transcript, rank_of, read_annotation
from precompute.transcripts.chain import Chain
from precompute.transcripts.patched import PRIMARY_SPANS
from precompute.transcripts.sequences import coding_sequences, fault


class SetAside(NamedTuple):
    gene: str
    transcript: str
    assembly: str
    reason: str


def _texts(names: Iterable[str]) -> Array:
    """Percent-encodes names, so that any is a valid INFO value."""
    return np.array([quote(name, safe=":@/+") for name in names], "S")


def _loci(model: Transcript) -> list[Span]:
    return [(locus(model.contig, a), locus(model.contig, b)) for a, b in model.coding]


def _on_chromosomes(model: Transcript) -> list[Span]:
    if contig_code(model.contig) < len(CHROMOSOMES):
        return _loci(model)
    if model.gene not in PRIMARY_SPANS:
        return []
    contig, start, stop = PRIMARY_SPANS[model.gene]
    return [(locus(contig, start), locus(contig, stop))]


def _exons(transcript: int, spans: list[Span], reverse: bool) -> list[tuple[int, ...]]:
    offsets = np.cumsum([0, *(stop - start for start, stop in spans)])
    return [(a, b - a, offsets[i], transcript, reverse) for i, (a, b) in enumerate(spans)]


def _mane_summary(path: Path) -> list[Transcript]:
    """Reads each coding transcript, with its whole span standing for its CDS."""
    with open_text(path) as text:
        try:
            return [
                Transcript(
                    name=row["RefSeq_nuc"],
                    gene=row["symbol"],
                    alias=row["Ensembl_nuc"],
                    rank=rank_of(row["MANE_status"]),
                    contig=row["GRCh38_chr"],
                    coding=[(int(row["chr_start"]) - 1, int(row["chr_end"]))],
                )
                for row in csv.DictReader(text, delimiter="\t", restval="")
                if row["RefSeq_nuc"].startswith("NM_")
            ]
        except KeyError as error:
            raise InputError(f"{path} is not a MANE summary: it has no column {error}") from None
        except ValueError as error:
            raise InputError(f"{path} has a row without its positions: {error}") from None


def _placement(
    assembly: str, exons: list[tuple[int, ...]], gaps: list[tuple[Span, str]], with_y: bool
) -> dict[str, Array]:
    if with_y:
        gaps = gaps + [((locus("Y", a), locus("Y", b)), "") for a, b in PSEUDOAUTOSOMAL_Y[assembly]]
    return {
        f"{assembly}/exons": np.array(sorted(exons), EXON),
        f"{assembly}/gaps": np.array([span for span, _ in gaps], np.int64).reshape(-1, 2),
        f"{assembly}/gap_gene": _texts(gene for _, gene in gaps),
    }


def write_index(
    path: Path, gff: Path, fasta: Path, assembly: str, summary: Path | None, chain: Path | None
) -> tuple[int, list[SetAside]]:
    """Writes an index. Gives how many transcripts it holds, and which were set aside."""
    if (summary or chain) and assembly != "GRCh38":
        raise InputError("a MANE summary or a chain file needs an annotation on GRCh38")
    lifter = Chain(chain) if chain else None
    mane = _mane_summary(summary) if summary else []
    listed = {name: model for model in mane for name in (model.name, model.alias)}
    models = read_annotation(gff)
    reasons = {id(model): "the FASTA has no sequence for it" for model in models}
    kept: list[tuple[Transcript, Array]] = []
    for model, cds in coding_sequences(models, fasta):
        if contig_code(model.contig) >= len(CHROMOSOMES):
            reasons[id(model)] = "it is not on a nuclear chromosome"
        elif reason := fault(model, cds):
            reasons[id(model)] = reason
        else:
            del reasons[id(model)]
            if twin := listed.get(model.name):
                model.name, model.alias, model.rank = twin.name, twin.alias, twin.rank
            bases = BASE_CODES[np.frombuffer(cds.encode(), np.uint8)].reshape(-1, 3)
            kept.append((model, bases @ np.array([16, 4, 1], np.uint8)))
    if not kept:
        why = next(iter(reasons.values()), "it has no CDS lines")
        raise InputError(f"no transcript of {gff} can be used with {fasta}: {why}")
    kept.sort(key=lambda pair: (pair[0].gene, pair[0].rank, -len(pair[1]), pair[0].name))

    indexed = {model.name for model, _ in kept}
    missing = [model for model in mane if model.name not in indexed]
    aside = [SetAside(m.gene, m.name, assembly, reasons[id(m)]) for m in models if id(m) in reasons]
    known = {each.transcript for each in aside}
    for model in (m for m in missing if not {m.name, m.alias} & known):
        on_chromosome = contig_code(model.contig) < len(CHROMOSOMES)
        reason = (
            "the annotation lacks it" if on_chromosome else "it is on a patch or alternate locus"
        )
        aside.append(SetAside(model.gene, model.name, assembly, reason))
    gaps = [(span, model.gene) for model in missing for span in _on_chromosomes(model)]
    exons = [e for i, (m, _) in enumerate(kept) for e in _exons(i, _loci(m), m.reverse)]
    arrays = _placement(assembly, exons, gaps, bool(mane))

    if lifter:
        exons = []
        for i, (model, _) in enumerate(kept):
            spans = _loci(model)
            if lifted := lifter.whole(spans):
                exons += _exons(i, lifted[0], model.reverse != lifted[1])
            else:
                gaps.append(((min(spans)[0], max(spans)[1]), model.gene))
                aside.append(SetAside(model.gene, model.name, "GRCh37", "it does not lift whole"))
        gaps = [(part, gene) for span, gene in gaps for part in lifter.parts(span)]
        arrays |= _placement("GRCh37", exons, gaps, bool(mane))

    arrays |= {
        column: _texts(getattr(model, column) for model, _ in kept)
        for column in ("name", "alias", "gene")
    }
    arrays["digest"] = _texts(digest(protein_of(codons)) for _, codons in kept)
    arrays["codon_count"] = np.array([len(codons) for _, codons in kept], np.int32)
    arrays["codons"] = np.concatenate([codons for _, codons in kept])
    path.parent.mkdir(parents=True, exist_ok=True)
    hdf5.write(path, arrays)
    return len(kept), sorted(aside)
