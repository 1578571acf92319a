"""Writes a change to a coding sequence in HGVS notation."""

from annotator.genome.changes import Change
from annotator.genome.sequences import reverse_complement


def _span(start: int, stop: int) -> str:
    return f"{stop}" if stop == start + 1 else f"{start + 1}_{stop}"


def describe_bases(change: Change, cds: str, exon: range) -> str:
    """Names a change inside an exon, at its 3'-most place there.

    >>> describe_bases(Change(3, "", "AAG"), "ATGAAGTGCTAA", range(12))
    'c.4_6dup'
    """
    # REF may hold a base of the assembly's own, and the name is about the transcript's.
    change = Change(change.start, cds[change.start : change.stop], change.alt).trimmed()
    if change.can_slide:
        change = change.slid(min(change.slack_right(cds), exon.stop - change.stop))
    start, ref, alt = change
    if not ref:
        if cds.endswith(alt, exon.start, start):
            return f"c.{_span(start - len(alt), start)}dup"
        before = f"{start + 1}-1" if start == exon.start else f"{start}"
        after = f"{start}+1" if start == exon.stop else f"{start + 1}"
        return f"c.{before}_{after}ins{alt}"
    if len(ref) == len(alt) == 1:
        return f"c.{start + 1}{ref}>{alt}"
    verb = "inv" if alt == reverse_complement(ref) else f"delins{alt}" if alt else "del"
    return f"c.{_span(start, change.stop)}{verb}"
