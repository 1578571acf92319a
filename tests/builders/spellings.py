"""Checks every spelling of an allele against translating the whole mutated CDS."""

from Bio.Seq import Seq

from annotator import Annotation
from annotator.names import hgvs
from tests.builders.genes import Gene, repetitive_genes

GENOME, GENES = repetitive_genes()
EXONS = [(gene, start, stop) for gene in GENES for start, stop in gene.exons]


def placements(start, stop, alt):
    """Every shortest (start, stop, ALT) that gives the same genome, found without sliding."""
    mutant = GENOME[:start] + alt + GENOME[stop:]
    most = min(len(GENOME), len(mutant))
    head = next((i for i in range(most) if GENOME[i] != mutant[i]), most)
    tail = next((i for i in range(most) if GENOME[~i] != mutant[~i]), most)
    if head + tail < most:
        return [(head, len(GENOME) - tail, mutant[head : len(mutant) - tail])]
    removed, added = len(GENOME) - most, len(mutant) - most
    return [(at, at + removed, mutant[at : at + added]) for at in range(most - tail, head + 1)]


def spellings(places):
    """(start, stop, text), padded in several ways."""
    for start, stop, alt in places:
        for left, right in ((0, 0), (1, 0), (0, 1), (4, 2)):
            ref = GENOME[start - left : stop + right]
            padded = GENOME[start - left : start] + alt + GENOME[stop : stop + right]
            if ref and padded:
                text = f"chr1-{start - left + 1}-{ref}-{padded}"
                yield start - left, stop + right, text[3:].lower() if right else text


def mutant_protein(gene, start, stop, alt):
    """Of a change within one exon, if it is missense or in-frame."""
    shift = len(alt) - (stop - start)
    moved = [(a + shift * (a > start), b + shift * (b >= stop)) for a, b in gene.exons]
    cds = Gene("", moved, gene.reverse).cds(GENOME[:start] + alt + GENOME[stop:])
    protein = "" if shift % 3 else str(Seq(cds).translate())
    whole = protein.startswith("M") and protein.find("*") == len(protein) - 1
    return protein[:-1] if whole and protein[:-1] != gene.protein(GENOME) else None


def check(annotator, start, stop, alt):
    """Says what kind of change it was."""
    places = placements(start, stop, alt)
    spelt = list(spellings(places))
    answers = annotator.score_many([text for _, _, text in spelt])
    touching = {
        answer
        for (first, last, _), answer in zip(spelt, answers, strict=True)
        if any(first < b and a < last for _, a, b in EXONS)
    }
    assert len(touching) <= 1, dict(zip(spelt, answers, strict=True))
    found = next(iter(touching), Annotation())
    # The index has no introns, so a spelling that shows no coding base may tell less.
    assert all(a == found or (a.gae is None and a.shine is None) for a in answers)
    inside = [(g, p) for p in places for g, a, b in EXONS if a <= p[0] and p[1] <= b]
    expected = inside and mutant_protein(inside[0][0], *inside[0][1])
    if not expected:
        assert (found.gae, found.shine, found.hgvsp) == (None, None, None)
        return "none"
    gene = inside[0][0]
    protein = gene.protein(GENOME)
    change = hgvs.parse(found.hgvsp, protein)
    assert (found.gene, change.apply(protein)) == (gene.name, expected)
    if len(expected) != len(protein) and not (change.ref and change.alt):
        same = next((i for i, (a, b) in enumerate(zip(protein, expected)) if a != b), None)  # noqa: B905
        assert change.trimmed().start == (same or min(len(protein), len(expected)))  # 3'-most
    junctions = [edge for exon in gene.exons for edge in exon][1:-1]
    slides = places[0][0] == places[0][1] or not places[0][2]
    if slides and any(places[0][0] <= edge <= places[-1][1] for edge in junctions):
        assert found.shine is not None and (found.acmg or 0) >= 0
        return "boundary"
    missense = len(expected) == len(protein)
    assert (found.gae is not None, found.shine is not None) == (missense, not missense)
    return "missense" if missense else "indel"
