"""A run's summary as JSON for MultiQC, and as one HTML page that needs no other file."""

import base64
import hashlib
import json
import re
from collections.abc import Iterable, Sequence
from html import escape

from annotator.notes import Note
from annotator.plot import colour
from annotator.summary import BINS, SCORE_FIELDS, Summary
from annotator.version import VERSION

_MEANINGS = {
    "GAE": "Missense alleles scored",
    "GAE_CADD": "Missense alleles that were also joined with CADD",
    "SHINE": "In-frame indels scored",
    "unscored": "Alleles that may need a score and have none; their notes say why",
    "ref_mismatch": "No score: REF is not the transcript's base",
    "splice_boundary": "No score: the indel may reach into an intron",
    "not_in_store": "No score: the store lacks this protein or change",
    "no_transcript": "In a gene or on a contig that the index lacks",
    "nonstandard_residue": "No score: selenocysteine or an unknown residue",
    "too_long": "No score: the allele is longer than any exon",
    "uncalibrated": "Scored, without points: not calibrated for this kind of change",
    "near_splice": "Scored, benign points withheld: near a splice junction",
    "truncates_other": "Scored, benign points withheld: it truncates another transcript",
}
_TOP_COLUMNS = ("ID", "VA_GENE", "VA_TX", "VA_HGVSP", *SCORE_FIELDS, "VA_ACMG", "VA_NOTE")
_STYLE = """
body { font: 14px/1.45 system-ui, sans-serif; color: #222; max-width: 1200px; margin: 2em auto;
  padding: 0 1em }
h1 { font-size: 1.6em; overflow-wrap: anywhere }
h2 { font-size: 1.2em; margin-top: 1.8em }
table { border-collapse: collapse }
th, td { padding: .25em .7em; border-bottom: 1px solid #ddd; text-align: left }
td { max-width: 36em; overflow-wrap: break-word }
#top td { max-width: 16em }
.number { text-align: right; font-variant-numeric: tabular-nums }
th button { font: inherit; border: 0; padding: 0; background: none; cursor: pointer }
th[aria-sort=ascending] button::after { content: " \\25B2" }
th[aria-sort=descending] button::after { content: " \\25BC" }
figure { display: inline-block; margin: 0 2em 1em 0 }
svg { font-size: 11px }
"""
_SCRIPT = """
const table = document.getElementById("top");
const words = new Intl.Collator("en", {numeric: true});
table?.querySelectorAll("th").forEach((head, column) => head.onclick = () => {
  const sign = head.ariaSort === "descending" ? 1 : -1;
  table.querySelectorAll("th").forEach(other => other.ariaSort = null);
  head.ariaSort = sign > 0 ? "ascending" : "descending";
  const body = table.tBodies[0];
  body.append(...[...body.rows].sort((first, second) => {
    const [a, b] = [first, second].map(row => row.cells[column].textContent);
    if (!a || !b) return !a - !b;  // empty cells stay last
    const isNumber = first.cells[column].className === "number";
    return sign * (isNumber ? parseFloat(a) - parseFloat(b) : words.compare(a, b));
  }));
});
"""


def _counts(summary: Summary) -> dict[str, int]:
    """Every outcome and note, also those that no allele has, so that samples line up."""
    notes = {name: summary.notes[name] for note in Note for name in note.names}
    return summary.scored | {"unscored": summary.unscored} | notes


def stats(summary: Summary, name: str) -> str:
    """MultiQC's custom content. It ignores the keys from `version` on."""
    counts = {"records": summary.records} | _counts(summary)
    counts["PP3"] = sum(count for points, count in summary.points.items() if points > 0)
    counts["BP4"] = sum(count for points, count in summary.points.items() if points < 0)
    content = {
        "id": "vcf_annotate",
        "section_name": "vcf-annotate",
        "description": "Records read, and alleles by score, note and evidence.",
        "plot_type": "table",
        "pconfig": {"id": "vcf_annotate_counts", "title": "vcf-annotate: counts"},
        "headers": {key: {"title": key, "format": "{:,.0f}"} for key in counts},
        "data": {re.sub("[<>&\"']", "_", name): counts},  # MultiQC would run a name's markup
        "version": VERSION,
        "assembly": summary.assembly,
        "alleles_by_points": dict(sorted(summary.points.items())),
        "histograms": dict(zip(SCORE_FIELDS, summary.histograms.tolist(), strict=True)),
    }
    return json.dumps(content, indent=2) + "\n"


def _evidence(points: int) -> str:
    return f"{points:+d} {'PP3' if points > 0 else 'BP4'}" if points else "0"


def _table(
    names: Sequence[str], rows: Iterable[Sequence[str]], numeric: Sequence[str], top: bool = False
) -> str:
    """The one place where a file's own text enters the page's tables."""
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
        for key, count in _counts(summary).items()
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
        "<h2>Outcomes</h2>",
        _table(("Outcome", "Alleles", "Meaning"), outcomes, ["Alleles"]),
        *(_score_sections(summary) if any(summary.scored.values()) else []),
        f"<script>{_SCRIPT}</script></body></html>\n",
    ]
    return "\n".join(parts)
