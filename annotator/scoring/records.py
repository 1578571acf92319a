"""What a store keeps of each protein besides its scores: its record, and a byte a residue."""

from typing import NamedTuple

import numpy as np

from annotator.scoring.tables import NO_FOLD, NO_SCORE
from annotator.support.arrays import Array

UNKNOWN = 15  # in either half of a byte of the `facts` track
MOST = 14  # which stands for that many or more
FEWEST_ORTHOLOGUES = 10  # with a residue at a place, for its conservation to be known


class Record(NamedTuple):
    """A protein's fold, and how its gene's classified missense variants were scored in training."""

    fold: int = NO_FOLD
    pathogenic: int = 0
    benign: int = 0
    auroc: int = NO_SCORE  # in ten-thousandths
    unreliable: int = 0  # 1 if its missense variants earn no benign points


# The columns of those two fields, where records are the rows of an array.
FOLD, UNRELIABLE = map(Record._fields.index, ("fold", "unreliable"))


class ResidueFacts(NamedTuple):
    """Two counts for each residue, from 0 to MOST, or UNKNOWN."""

    others: Array  # the amino acids, besides its own, that orthologues have there
    contacts: Array  # the residues that it touches, other than its neighbours in the chain

    def packed(self) -> Array:
        return (self.others << 4 | self.contacts).astype(np.uint8)

    @classmethod
    def unpacked(cls, track: Array) -> ResidueFacts:
        return cls(track >> 4, track & 15)
