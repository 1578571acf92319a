"""Records the kinds of input that a model was calibrated on. Other inputs earn no points."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from precompute.sources.inputs import Inputs

FEWEST_CALIBRATED = 100  # labels of each class
USUAL_ORIGIN = 0.05  # the share of calibration's alignments that must have had a row of an origin
KNOWN_ROWS = 0.9  # the share of an alignment's rows that must be of such origins


def origin_of(member: str) -> str:
    """Gives the letters that begin a row's name, which tell its species or its database.

    >>> [origin_of(name) for name in ("panTro4", "ENSMUSP00000038576", "UniRef100_P04637")]
    ['pantro', 'ensmusp', 'uniref']
    """
    return re.split("[^a-z]", member.lower(), maxsplit=1)[0]


def _combination(inputs: Inputs) -> str:
    return " and ".join(sorted(inputs.present)) or "sequence alone"


@dataclass(frozen=True)
class Coverage:
    combinations: list[str]  # of a structure and an alignment, each present or not
    origins: list[str]  # of the alignments' rows: sixty mammals say other things than a gene tree

    @classmethod
    def of(cls, labelled: pd.DataFrame, inputs: Mapping[str, Inputs]) -> "Coverage":
        """Takes the rows that calibration used, and the inputs of their proteins."""
        proteins = {protein: inputs[protein] for protein in labelled["protein"].unique()}
        combination = labelled["protein"].map({p: _combination(x) for p, x in proteins.items()})
        combinations = [
            name
            for name, labels in labelled["label"].groupby(combination.to_numpy())
            if np.bincount(labels, minlength=2).min() >= FEWEST_CALIBRATED
        ]
        aligned = [{*map(origin_of, each.members)} for each in proteins.values() if each.members]
        counts = Counter(origin for origins in aligned for origin in origins)
        usual = (origin for origin, count in counts.items() if count >= USUAL_ORIGIN * len(aligned))
        return cls(combinations, sorted(usual))

    def covers(self, inputs: Inputs) -> bool:
        known = sum(origin_of(member) in self.origins for member in inputs.members)
        return _combination(inputs) in self.combinations and known >= KNOWN_ROWS * len(
            inputs.members
        )
