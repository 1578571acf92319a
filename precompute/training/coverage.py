"""Records the kinds of input that a model was calibrated on. Other inputs earn no points."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from precompute.sources.inputs import Input, Inputs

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
    """Leaves out homologues: many labelled proteins have few or none, so calibration spans that."""
    return " and ".join(sorted(inputs.present - {Input.HOMOLOGUES})) or "sequence alone"


def _usual_origins(alignments: Iterable[Sequence[str]]) -> list[str]:
    aligned = [{*map(origin_of, members)} for members in alignments if members]
    counts = Counter(origin for origins in aligned for origin in origins)
    return sorted(name for name, count in counts.items() if count >= USUAL_ORIGIN * len(aligned))


def _mostly_of(origins: Sequence[str], members: Sequence[str]) -> bool:
    return sum(origin_of(member) in origins for member in members) >= KNOWN_ROWS * len(members)


@dataclass(frozen=True)
class Coverage:
    combinations: list[str]  # of a structure and an alignment, each present or not
    origins: list[str]  # of the alignments' rows: sixty mammals say other things than a gene tree
    databases: list[str] = field(default_factory=list)  # the origins of the homologues

    @classmethod
    def of(cls, labelled: pd.DataFrame, inputs: Mapping[str, Inputs]) -> Coverage:
        """Takes the rows that calibration used, and the inputs of their proteins."""
        proteins = {protein: inputs[protein] for protein in labelled["protein"].unique()}
        combination = labelled["protein"].map({p: _combination(x) for p, x in proteins.items()})
        combinations = [
            name
            for name, labels in labelled["label"].groupby(combination.to_numpy())
            if np.bincount(labels, minlength=2).min() >= FEWEST_CALIBRATED
        ]
        origins = _usual_origins(each.members for each in proteins.values())
        databases = _usual_origins(each.homologue_names for each in proteins.values())
        return cls(combinations, origins, databases)

    def covers(self, inputs: Inputs) -> bool:
        return (
            _combination(inputs) in self.combinations
            and _mostly_of(self.origins, inputs.members)
            and _mostly_of(self.databases, inputs.homologue_names)
        )
