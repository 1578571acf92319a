"""Writes a run's counts as JSON, in the form of MultiQC's custom content."""

import json
import re

from annotator.scoring.summary import SCORE_FIELDS, Summary
from annotator.version import VERSION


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
        "data": {re.sub("[<>&\"']", "_", name): counts},  # MultiQC would run a name's markup
        "version": VERSION,
        "assembly": summary.assembly,
        "alleles_by_points": dict(sorted(summary.points.items())),
        "histograms": dict(zip(SCORE_FIELDS, summary.histograms.tolist(), strict=True)),
    }
    return json.dumps(content, indent=2) + "\n"
