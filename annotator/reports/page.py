"""Writes a run's summary and its alleles as one HTML page that needs no other file."""

import base64
import hashlib
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from pathlib import Path

from annotator.notes import MEANINGS
from annotator.reports.page_data import evidence, page_data
from annotator.reports.review import Review
from annotator.reports.svg import colour
from annotator.scoring.summary import BINS, SCORE_FIELDS, Summary
from annotator.version import VERSION

_MEANINGS = {
    "GAE": "Missense alleles scored",
    "SHINE": "In-frame indels scored",
    "unscored": "Alleles that may need a score and have none; their notes say why",
    "codon only": "Neither missense nor in-frame alone, and listed for the sake of their codon",
    "all": "Alleles with any field",
} | {note.names[0]: meaning for note, meaning in MEANINGS.items()}
_ALLELES = Path(__file__).with_name("alleles.html").read_text()
_STYLE = "\n" + Path(__file__).with_suffix(".css").read_text()
_SCRIPT = "\n" + Path(__file__).with_suffix(".js").read_text()


def _table(names: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Gives a table's HTML, with every cell as text."""
    styles = [' class="number"' if name == "Alleles" else "" for name in names]
    head = "".join(f"<th{style}>{name}</th>" for style, name in zip(styles, names, strict=True))
    line = "<tr>" + "".join(f"<td{style}>{{}}</td>" for style in styles) + "</tr>"
    body = "\n".join(line.format(*map(escape, row)) for row in rows)
    return f"<table><thead><tr>{head}</tr></thead><tbody>\n{body}\n</tbody></table>"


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


def _counts(title: str, counts: Mapping[str, int]) -> str:
    rows = ((key, f"{count:,}", _MEANINGS[key]) for key, count in counts.items())
    return _table((title, "Alleles", "Meaning"), rows)


def _count_sections(summary: Summary) -> list[str]:
    """Each allele is in one row of the outcomes, and each scored one in one row of the points."""
    outcomes = {key: summary.outcomes[key] for key in ("GAE", "SHINE", "unscored")}
    outcomes |= {"codon only": summary.alleles - sum(outcomes.values()), "all": summary.alleles}
    scored = outcomes["GAE"] + outcomes["SHINE"]
    points = [(evidence(p), n) for p, n in sorted(summary.points.items(), reverse=True)]
    points += [("withheld", scored - summary.points.total()), ("all scored", scored)]
    histograms = zip(SCORE_FIELDS, summary.histograms.tolist(), strict=True)
    return [
        "<h2>Outcomes</h2>",
        _counts("Outcome", outcomes),
        "<h2>Notes</h2><p>An allele may have several.</p>",
        _counts("Note", dict(summary.notes.most_common())),
        "<h2>Scores and evidence points</h2>",
        *(_histogram(name, counts) for name, counts in histograms if any(counts)),
        _table(("VA_ACMG", "Alleles"), ((name, f"{count:,}") for name, count in points)),
    ]


def _scope(review: Review) -> str:
    samples, panel = review.samples, review.panel
    whose = ", ".join(samples) if len(samples) <= 10 else f"{len(samples):,} samples"
    text = "The page covers the alleles"
    text += f" carried by {whose}" if samples else ", whatever their genotypes"
    text += f", in a panel of {panel.count:,} genes." if panel else "."
    if review.frequency_fields:
        text += f" A frequency is the highest of {review.frequency_fields}."
    return escape(text)


def _panel_section(review: Review, assembly: str | None) -> list[str]:
    if not review.panel:
        return []
    shortfalls = review.panel.shortfalls(assembly)
    return [
        "<h2>The panel's genes that could not be assessed whole</h2>",
        _table(("Gene", "Reason"), shortfalls) if shortfalls else "<p>None.</p>",
        *(f"<p>{escape(each)}.</p>" for each in review.panel.renamed),
    ]


def page(summary: Summary, review: Review, name: str) -> str:
    """Takes the whole run's summary, and the review of the alleles that the page covers."""
    cautions = [*summary.cautions]
    if (shown := len(review.alleles)) < review.summary.alleles:
        cautions.append(
            f"the table has only the {shown:,} highest-scoring of {review.summary.alleles:,} "
            "alleles; narrow it with --samples or --genes, or get them all with --tsv"
        )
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
        f"annotated by vcf-annotate {VERSION}. {_scope(review)} <strong>Stop, frameshift, "
        "splice-site and non-coding variants are not scored, and not listed.</strong></p>",
        *(f"<p><strong>Caution:</strong> {escape(each)}.</p>" for each in cautions),
        _ALLELES,
        *_panel_section(review, summary.assembly),
        *_count_sections(review.summary),
        f'<script type="application/json" id="data">{page_data(review)}</script>',
        f"<script>{_SCRIPT}</script></body></html>\n",
    ]
    return "\n".join(parts)
