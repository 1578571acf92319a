"""Reads coding transcripts from GFF3 or GTF, as NCBI, Ensembl and GENCODE write them."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from annotator.errors import InputError
from annotator.genome.contigs import MITOCHONDRION, contig_code
from precompute.support.text import open_text

Span = tuple[int, int]
SELECT, PLUS_CLINICAL, UNRANKED = range(3)
_GTF = re.compile(r'(\w+) +"?([^";]*)"?')
_ID_PREFIX = re.compile(r"^(transcript:|rna-|gene:|gene-)")


@dataclass
class Transcript:
    """A coding transcript as an annotation describes it, on its own contig."""

    name: str = ""
    gene: str = ""
    alias: str = ""
    rank: int = UNRANKED
    contig: str = ""
    reverse: bool = False
    exons: list[Span] = field(default_factory=list)
    coding: list[Span] = field(default_factory=list)  # with the stop codon, 5' to 3'
    incomplete: bool = False

    @property
    def mitochondrial(self) -> bool:
        return contig_code(self.contig) == MITOCHONDRION


def rank_of(tags: str) -> int:
    tags = tags.replace("_", " ")
    return SELECT if "MANE Select" in tags else PLUS_CLINICAL if "MANE Plus" in tags else UNRANKED


def _attributes(text: str) -> dict[str, str]:
    if re.match(r"\s*[\w.]+=", text):
        pairs = (pair.strip().partition("=") for pair in text.split(";"))
        return {key: unquote(value) for key, _, value in pairs}
    return dict(_GTF.findall(text))


def _first(attributes: dict[str, str], *keys: str) -> str:
    return next((attributes[key] for key in keys if attributes.get(key)), "")


def _with_stop(coding: list[Span], stops: list[Span]) -> list[Span]:
    """Joins the stop codon to the CDS. GTF lists it apart, and some GFF3 files twice."""
    for start, stop in stops:
        touching = [span for span in coding if span[0] <= stop and start <= span[1]]
        coding = [span for span in coding if span not in touching]
        coding.append(
            (min([start, *(s for s, _ in touching)]), max([stop, *(s for _, s in touching)]))
        )
    return coding


def read_annotation(path: Path) -> list[Transcript]:
    models: dict[tuple[str, str], Transcript] = defaultdict(Transcript)
    stops: dict[tuple[str, str], list[Span]] = defaultdict(list)
    described: dict[tuple[str, str], dict[str, str]] = {}
    with open_text(path) as text:
        for number, line in enumerate(text, 1):
            if line.startswith("##FASTA"):
                break
            if line.startswith("#") or not line.strip():
                continue
            row = line.rstrip().split("\t")
            if len(row) < 9 or not (row[3].isdecimal() and row[4].isdecimal()):
                raise InputError(
                    f"{path}: line {number} is not nine tab-separated GFF3 or GTF columns"
                )
            contig, kind, span = row[0], row[2].lower(), (int(row[3]) - 1, int(row[4]))
            attributes = _attributes(row[8])
            if kind not in ("exon", "cds", "stop_codon"):
                if identifier := _first(attributes, "ID", "transcript_id"):
                    described.setdefault((contig, identifier), attributes | {"text": row[8]})
                continue
            for parent in _first(attributes, "Parent", "transcript_id").split(","):
                model = models[contig, parent]
                model.contig, model.reverse = contig, row[6] == "-"
                if "Parent" not in attributes:
                    described.setdefault((contig, parent), attributes | {"text": row[8]})
                lists = {"exon": model.exons, "cds": model.coding}
                (lists[kind] if kind in lists else stops[contig, parent]).append(span)
    for (contig, identifier), model in models.items():
        own = described.get((contig, identifier), {})
        above = described.get((contig, own.get("Parent", "")), {})
        model.name = own.get("transcript_id") or _ID_PREFIX.sub("", identifier)
        if "." not in model.name and (version := _first(own, "transcript_version", "version")):
            model.name += f".{version}"
        gene = _first(own, "gene_name", "gene") or _first(above, "Name", "gene_name", "gene")
        model.gene = gene or _ID_PREFIX.sub("", _first(own, "gene_id", "Parent")) or model.name
        model.rank = rank_of(own.get("text", ""))
        model.incomplete = bool(re.search("cds_(start|end)_NF", own.get("text", "")))
        coding = _with_stop(model.coding, stops[contig, identifier])
        model.coding = sorted(coding, reverse=model.reverse)
        model.exons.sort(reverse=model.reverse)
    return [model for model in models.values() if model.coding]
