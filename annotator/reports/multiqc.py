"""Writes a run's counts as JSON, in the form of MultiQC's custom content."""

import json
import re

from annotator.genome.sequences import digest
from annotator.scoring.summary import SCORE_FIELDS, Summary
from annotator.version import VERSION


def _sample_name(name: str, summary: Summary) -> str:
    """Puts a checksum after the file's stem, since MultiQC keeps one row for each name."""
    facts = summary.fingerprint, summary.records, summary.outcomes, summary.histograms.tolist()
    stem, dot, ending = re.sub("[<>&\"']", "_", name).partition(".")  # MultiQC would run markup
    return f"{stem}-{digest(repr(facts))[:8]}{dot}{ending}"


def stats(summary: Summary, name: str) -> str:
    """Gives the JSON text. MultiQC ignores the keys from `version` on."""
    counts = {"records": summary.records} | summary.outcomes
    counts["PP3"] = sum(count for points, count in summary.points.items() if points > 0)
    counts["BP4"] = sum(count for points, count in summary.points.items() if points < 0)
    content = {
        "id": "vcf_annotate",
        "section_name": "vcf-annotate",
        "description": "Records read, and alleles by score, note and evidence.",
        "plot_type": "table",
        "pconfig": {"id": "vcf_annotate_counts", "title": "vcf-annotate: counts"},
        "headers": {key: {"title": key, "format": "{:,.0f}"} for key in counts},
        "data": {_sample_name(name, summary): counts},
        "version": VERSION,
        "assembly": summary.assembly,
        "cautions": summary.cautions,
        "alleles_by_points": dict(sorted(summary.points.items())),
        "histograms": dict(zip(SCORE_FIELDS, summary.histograms.tolist(), strict=True)),
    }
    return json.dumps(content, indent=2) + "\n"
