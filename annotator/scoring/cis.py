"""Names and scores the most damaging change that each allele makes with its neighbours."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence

from annotator.genome.changes import Kind, ProteinChange
from annotator.genome.shared_codons import Joint
from annotator.genome.transcripts import Transcripts
from annotator.genome.translation import protein_change, truncation
from annotator.names import hgvs
from annotator.scoring.scores import Cis, Scores
from annotator.scoring.tables import NO_SCORE, SCALE

_SYNONYMOUS, _UNSCORED, _TRUNCATING = -1, SCALE + 1, SCALE + 2  # ranks among the scores


def most_damaging(
    index: Transcripts,
    joints: Mapping[int, tuple[int, list[Joint]]],
    score: Callable[[Sequence[ProteinChange]], Scores],
) -> dict[int, Cis]:
    """Takes each allele's transcript and joint changes, and the function that scores changes."""
    ranked = defaultdict[int, list[tuple[int, bytes, int]]](list)
    owners, changes = [], []
    for allele, (transcript, own_joints) in joints.items():
        coding = index.coding(transcript)
        for bases, own in own_joints:
            in_frame = (len(bases.alt) - len(bases.ref)) % 3 == 0
            change = protein_change(coding, bases, own) if in_frame else None
            if change is None:
                name = hgvs.describe_truncation(truncation(coding, bases, own), coding.protein)
                ranked[allele].append((_TRUNCATING, name.encode(), NO_SCORE))
            elif change.ref == change.alt:
                name = hgvs.describe_unchanged(bases.start // 3, coding.protein)
                ranked[allele].append((_SYNONYMOUS, name.encode(), NO_SCORE))
            else:
                owners.append(allele)
                changes.append(ProteinChange(transcript, coding.protein, change))
    values = score(changes).score.tolist() if changes else []
    for allele, (_, protein, change), value in zip(owners, changes, values, strict=True):
        rank = _UNSCORED if value == NO_SCORE else value
        gae = value if change.kind == Kind.MISSENSE else NO_SCORE
        ranked[allele].append((rank, hgvs.describe(change, protein).encode(), gae))
    return {allele: Cis(*max(found)[1:]) for allele, found in ranked.items()}
