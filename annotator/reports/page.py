"""Writes a run's summary as one HTML page that needs no other file."""

import base64
import hashlib
from collections.abc import Iterable, Sequence
from html import escape
from pathlib import Path

from annotator.notes import MEANINGS
from annotator.reports.heat_map import colour
from annotator.scoring.summary import BINS, SCORE_FIELDS, Summary
from annotator.version import VERSION

_MEANINGS = {
    "GAE": "Missense alleles scored",
    "GAE_CADD": "Missense alleles that were also joined with CADD",
    "SHINE": "In-frame indels scored",
    "unscored": "Alleles that may need a score and have none; their notes say why",
} | {note.names[0]: meaning for note, meaning in MEANINGS.items()}
_TOP_COLUMNS = ("ID", "VA_GENE", "VA_TX", "VA_HGVSP", *SCORE_FIELDS, "VA_ACMG", "VA_NOTE", "VA_CIS")
_STYLE = "\n" + Path(__file__).with_suffix(".css").read_text()
_SCRIPT = "\n" + Path(__file__).with_suffix(".js").read_text()


def _evidence(points: int) -> str:
    return f"{points:+d} {'PP3' if points > 0 else 'BP4'}" if points else "0"


def _table(
    names: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[str], top: bool = False
) -> str:
    """Gives a table's HTML. This is the one place where a file's own text enters one."""
    styles = [' class="number"' if name in numeric else "" for name in names]
    labels = [f"<button>{name}</button>" if top else name for name in names]
    head = "".join(f"<th{style}>{label}</th>" for style, label in zip(styles, labels, strict=True))
    line = "<tr>" + "".join(f"<td{style}>{{}}</td>" for style in styles) + "</tr>"
    body = "\n".join(line.format(*map(escape, row)) for row in rows)
    start = '<table id="top">' if top else "<table>"
    return f"{start}<thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table>"


def _histogram(name: str, counts: list[int]) -> str:
    step, height, tallest = 15, 110, max(counts)
    bars = "".join(
        f'<rect x="{i * step}" y="{-height * count / tallest:.1f}" width="{step}" '
        f'height="{height * count / tallest:.1f}" fill="{colour((i + 0.5) / BINS)}" stroke="#777">'
        f"<title>{i / BINS:.2f} to {(i + 1) / BINS:.2f}: {count:,}</title></rect>"
        for i, count in enumerate(counts)
    )
    ticks = "".join(
        f'<text x="{score * BINS * step}" y="15" text-anchor="middle">{label}</text>'
        for score, label in ((0, "0 benign"), (0.5, "0.5"), (1, "1 damaging"))
    )
    return (
        f"<figure><figcaption>{name}: {sum(counts):,} alleles</figcaption>"
        f'<svg width="385" height="140" viewBox="-50 -120 385 140" role="img">{bars}{ticks}'
        f'<text x="-6" y="{4 - height}" text-anchor="end">{tallest:,}</text>'
        f'<path d="M0 0h{BINS * step}" stroke="#777"/>'
        '<text x="-6" y="0" text-anchor="end">0</text></svg></figure>'
    )


def _top_row(allele: dict[str, str]) -> list[str]:
    shown = allele | {"ID": "" if allele["ID"] == "." else allele["ID"]}
    if "VA_ACMG" in allele:
        shown["VA_ACMG"] = _evidence(int(allele["VA_ACMG"]))
    variant = "-".join(allele[column] for column in ("CHROM", "POS", "REF", "ALT"))
    return [variant, *(shown.get(column, "") for column in _TOP_COLUMNS)]


def _score_sections(summary: Summary) -> list[str]:
    histograms = zip(SCORE_FIELDS, summary.histograms.tolist(), strict=True)
    points = [(_evidence(p), f"{n:,}") for p, n in sorted(summary.points.items(), reverse=True)]
    numeric = (*SCORE_FIELDS, "VA_ACMG")
    return [
        "<h2>Scores</h2>",
        *(_histogram(name, counts) for name, counts in histograms if any(counts)),
        "<h2>Evidence points</h2>",
        _table(("VA_ACMG", "Alleles"), points, ["Alleles"]),
        f"<h2>The highest-scoring alleles ({len(summary.top)})</h2>",
        "<p>By GAE or SHINE, whatever their FILTER and genotypes. Click a heading to sort.</p>",
        _table(("Variant", *_TOP_COLUMNS), map(_top_row, summary.top), numeric, top=True),
    ]


def page(summary: Summary, name: str) -> str:
    outcomes = [
        (key, f"{count:,}", _MEANINGS.get(key, ""))
        for key, count in summary.outcomes.items()
        if count or key in ("GAE", "SHINE", "unscored")
    ]
    # The browser runs our script alone and fetches nothing, whatever a patient's file holds.
    script = base64.b64encode(hashlib.sha256(_SCRIPT.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-{script}'"
    title = escape(name.encode("utf-8", "replace").decode())  # a file's name may be any bytes
    parts = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>vcf-annotate: {title}</title><style>{_STYLE}</style></head><body>",
        f"<h1>{title}</h1>",
        f"<p>{summary.records:,} records on {summary.assembly or 'an unknown assembly'}, "
        f"annotated by vcf-annotate {VERSION}. The annotated VCF's header names the models.</p>",
        *(f"<p><strong>Caution:</strong> {escape(each)}.</p>" for each in summary.cautions),
        "<h2>Outcomes</h2>",
        _table(("Outcome", "Alleles", "Meaning"), outcomes, ["Alleles"]),
        *(_score_sections(summary) if any(summary.scored.values()) else []),
        f"<script>{_SCRIPT}</script></body></html>\n",
    ]
    return "\n".join(parts)
