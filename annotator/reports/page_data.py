"""The alleles, genes and proteins that the report's script shows, as JSON."""

import json
from typing import Any

import numpy as np

from annotator.reports.review import COLUMNS, Review
from annotator.scoring.explanation import Explainer, Explanation, Protein, residues_named_in

TRACK_BINS = 60
_STRENGTHS = {1: "supporting", 2: "moderate", 3: "moderate to strong", 4: "strong"}
# The rest of an explanation is the same for a whole gene.
_OWN = ("domain", "rank_in_protein", "other_substitutions", "conservation", "burial")


def evidence(points: int) -> str:
    """Gives points with their code and strength.

    >>> evidence(-2)
    '-2 BP4 moderate'
    """
    code = "PP3" if points > 0 else "BP4"
    return f"{points:+d} {code} {_STRENGTHS.get(abs(points), 'very strong')}" if points else "0"


def _drawn(protein: Protein) -> dict[str, Any]:
    """Gives a digit for the mean `GAE` of each stretch, or none for a protein without scores."""
    length, known = len(protein.sequence), ~np.isnan(protein.means)
    bins = (np.arange(length) * min(TRACK_BINS, length) // length)[known]
    means = np.bincount(bins, protein.means[known]) / np.maximum(np.bincount(bins), 1)
    track = (np.minimum(means * 10, 9).astype(np.uint8) + ord("0")).tobytes().decode()
    return {
        "length": length,
        "track": track,
        "domains": protein.domains,
        "from": protein.scored_from,
        "known": protein.known_variants,
    }


def page_data(review: Review) -> str:
    explainer, alleles = Explainer(review.scorer), review.alleles
    rows: list[Any] = [None] * len(alleles)
    genes, proteins = {}, {}
    # A protein's scores are decoded once if its alleles are explained together.
    for place in sorted(range(len(alleles)), key=lambda i: alleles[i].values.get("VA_TX", "")):
        values, genotypes = alleles[place]
        gene, transcript, hgvsp, gae = (
            values.get(x, "") for x in ("VA_GENE", "VA_TX", "VA_HGVSP", "GAE")
        )
        found, residue = Explanation(), None
        if gene not in genes:
            genes[gene] = explainer.facts.diseases(gene)
        if hgvsp:
            found = explainer.explain(transcript, "", hgvsp, float(gae) if gae else None)
            residue = residues_named_in(hgvsp).start
            if transcript not in proteins:
                proteins[transcript] = _drawn(explainer.protein(transcript))
        cells = [*(values.get(name, "") for name in COLUMNS), *(getattr(found, x) for x in _OWN)]
        rows[place] = [cells, genotypes, residue]
    data = {
        "columns": [*COLUMNS, *_OWN],
        "samples": review.samples,
        "evidence": {points: evidence(points) for points in range(-8, 9)},
        "diseases": [(gene, diseases) for gene, diseases in genes.items() if diseases],
        "proteins": [*proteins.items()],
        "rows": rows,
    }
    # Without `<`, no text of the user's can end the element that holds it.
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")
