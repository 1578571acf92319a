"""A protein's contact graph. It has no coordinates, so nothing depends on a structure's pose."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from annotator.support.arrays import Array

LOCAL = 4  # residues this close in sequence touch in any fold


class Shape(NamedTuple):
    """Burial and secondary structure, as each residue's contacts show them."""

    modelled: Array  # whether it has any contact
    contacts: Array
    distant_contacts: Array  # more than LOCAL residues away in sequence
    far_contacts: Array
    four_before: Array  # a helix touches the third and fourth residue on either side
    three_before: Array
    three_after: Array
    four_after: Array
    contacts_around: Array  # the mean of its neighbours' contacts
    contacts_three_steps_around: Array
    contacts_of_distant: Array
    contact_order: Array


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
        """A matrix whose product with residues' values averages them over each one's contacts."""
        return self._mean(self._span != 0)

    @cached_property
    def distant_neighbours(self) -> csr_array:
        return self._mean(np.abs(self._span) > LOCAL)

    def distant_contacts(self) -> Array:
        return self._count(np.abs(self._span) > LOCAL)

    def shape(self) -> Shape:
        """Gives features that are all zero without a structure, and of about 1 with one."""
        reach = np.abs(self._span)
        degree, distant = self._count(reach > 0), self.distant_contacts()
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
        return Shape(*np.array(columns, np.float32))
