"""Gives a named variant the answer of its allele in a VCF, so that one change has one answer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from annotator.genome.alleles import Alleles
from annotator.genome.transcripts import NO_TRANSCRIPT
from annotator.names.named import Named
from annotator.notes import Note
from annotator.scoring.annotation import NO_VALUES, Annotation, annotations, field_values
from annotator.scoring.scorer import Scorer
from annotator.support.arrays import Array

_UNCHECKED = "benign points not checked for a splice junction: its place on the genome is not known"
_NOTHING = Annotation()


def _of_alleles(scorer: Scorer, names: Sequence[Named], phred: Array) -> list[list[Annotation]]:
    """Gives, for each name, the answers of its alleles."""
    found: list[list[Annotation]] = [[] for _ in names]
    for assembly in {named.assembly for named in names if named.alleles}:
        here = [i for i, named in enumerate(names) if named.assembly == assembly]
        owners = [i for i in here for _ in names[i].alleles]
        alleles = Alleles.of([allele for i in here for allele in names[i].alleles])
        values = field_values(scorer, scorer.alleles(alleles, assembly), phred[owners].item)
        for allele, owner in enumerate(owners):
            read_as = assembly, names[owner].allele
            found[owner].append(Annotation(*values.get(allele, NO_VALUES) + read_as))
    return found


def _common(named: Named, found: Sequence[Annotation]) -> Annotation | None:
    """Gives the answer that the alleles agree on, with benign points only if they all have them."""
    if not named.change:
        return found[0] if found else _NOTHING
    if len({(each.transcript, each.hgvsp) for each in found}) != 1 or not found[0].hgvsp:
        return None
    answer = max(found, key=lambda each: (each.acmg is None, each.note or ""))
    return answer if len(found) == 1 else replace(answer, hgvsc=None)


def _on_the_protein(
    scorer: Scorer, names: Sequence[Named], found: Sequence[list[Annotation]], phred: Array
) -> dict[int, Annotation]:
    """Scores protein changes as they are named, since no one allele stands for them."""
    scores = scorer.changes([named.change for named in names if named.change])
    (truncates,) = Note.TRUNCATES_OTHER.names
    truncating = [any(truncates in (each.note or "") for each in own) for own in found]
    scores.withhold_benign_points(np.array([bool(x.near_splice) for x in names]), Note.NEAR_SPLICE)
    scores.withhold_benign_points(np.array(truncating), Note.TRUNCATES_OTHER)
    return annotations(scorer, scores, phred.item)


def _explained(scorer: Scorer, named: Named, answer: Annotation) -> Annotation:
    messages = [*named.messages]
    if named.transcript != NO_TRANSCRIPT and answer.transcript:
        own = scorer.transcripts.names[named.transcript].decode()
        if own != answer.transcript:
            messages.append(f"it is named on {own}, and scored on {answer.transcript} as in a VCF")
    if named.change and named.near_splice is None and (answer.acmg or 0) < 0:
        messages.append(_UNCHECKED)
    if answer.assembly and not messages:  # as for most, which are then not made a second time
        return answer
    message = "; ".join(messages) or None
    return replace(answer, assembly=named.assembly, allele=named.allele, message=message)


def answers(scorer: Scorer, names: Sequence[Named], phred: Array) -> list[Annotation]:
    """Takes each variant's CADD PHRED, or NaN."""
    found = _of_alleles(scorer, names, phred)
    common = [*map(_common, names, found, strict=True)]
    if left := [i for i, answer in enumerate(common) if answer is None]:
        own = _on_the_protein(
            scorer, [names[i] for i in left], [found[i] for i in left], phred[left]
        )
        for number, answer in own.items():
            common[left[number]] = answer
    return [
        _explained(scorer, x, answer or _NOTHING) for x, answer in zip(names, common, strict=True)
    ]


def beside_other(answer: Annotation, spelling: str, other: Annotation | Exception) -> Annotation:
    """Says in an answer's message if a second spelling of its variant gives another change."""
    if isinstance(other, Annotation):
        agrees = (other.transcript, other.hgvsp) == (answer.transcript, answer.hgvsp)
    else:
        agrees = not answer.hgvsp  # frameshifts and the like are not read
    if agrees:
        return answer
    message = f"{spelling} does not agree, and may be on another isoform: the position was used"
    return replace(answer, message="; ".join(filter(None, [answer.message, message])))
