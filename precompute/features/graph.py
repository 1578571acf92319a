"""A protein's contact graph. It has no coordinates, so nothing depends on a structure's pose."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from annotator.arrays import Array

LOCAL = 4  # residues this close in sequence touch in any fold
SHAPE_FEATURES = 12


class Graph:
    def __init__(self, length: int, contacts: Array | None = None) -> None:
        self.length = length
        self.contacts = np.empty((0, 2), np.int32) if contacts is None else contacts
        self._from, self._to = np.r_[self.contacts, self.contacts[:, ::-1]].T.astype(np.int32)
        self._span = self._to - self._from

    def _count(self, values: Array) -> Array:
        return np.bincount(self._from, values, self.length)

    def _mean(self, kept: Array) -> csr_array:
        weights = (1 / self._count(kept)[self._from[kept]]).astype(np.float32)
        return csr_array((weights, (self._from[kept], self._to[kept])), (self.length,) * 2)

    @cached_property
    def neighbours(self) -> csr_array:
        """Multiplying by it averages over each residue's contacts."""
        return self._mean(self._span != 0)

    @cached_property
    def distant_neighbours(self) -> csr_array:
        return self._mean(np.abs(self._span) > LOCAL)

    def shape(self) -> Array:
        """Burial and secondary structure as contacts show them; all zero without a structure."""
        reach = np.abs(self._span)
        degree, distant = self._count(reach > 0), self._count(reach > LOCAL)
        around = self.neighbours @ degree
        columns = [
            degree > 0,
            degree / 10,
            distant / 5,
            self._count(reach > 24) / 5,
            *(self._count(self._span == span) for span in (-4, -3, 3, 4)),
            around / 10,
            self.neighbours @ (self.neighbours @ around) / 10,
            self.distant_neighbours @ degree / 10,
            self._count(np.log(reach)) / np.maximum(degree, 1),
        ]
        return np.stack(columns, 1, dtype=np.float32)
