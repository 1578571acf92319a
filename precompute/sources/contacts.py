"""Makes contact graphs from coordinates, and reads an HDF5 file that holds many."""

from collections.abc import Iterator
from itertools import pairwise
from typing import IO

import h5py
import numpy as np
from scipy.spatial import KDTree

from annotator.errors import InputError
from annotator.support.arrays import Array
from precompute.sources.records import CONTACT_DISTANCE, Structure

DATASETS = (
    "accession",
    "sequence",
    "residue_start",
    "later_contacts",
    "edge_start",
    "contact_offset",
)


def _index_type(length: int) -> type[np.unsignedinteger]:
    return np.uint16 if length <= 1 << 16 else np.uint32


def in_order(pairs: Array, length: int) -> Array:
    return pairs[np.lexsort(pairs.T[::-1])].astype(_index_type(length))


def contacts_of(points: Array) -> Array:
    """Gives the pairs of points that are nearer than CONTACT_DISTANCE.

    >>> contacts_of(np.array([[0, 0, 0], [8, 0, 0], [4, 0, 0]])).tolist()
    [[0, 2], [1, 2]]
    """
    pairs = KDTree(points).query_pairs(np.nextafter(CONTACT_DISTANCE, 0), output_type="ndarray")
    return in_order(pairs, len(points))


def read_graphs(stream: IO[bytes]) -> Iterator[Structure]:
    """Reads a file of contact graphs, whose layout docs/sources.md describes."""
    with h5py.File(stream) as file:
        if missing := [name for name in DATASETS if name not in file]:
            raise InputError(f"not a file of contact graphs: it lacks {', '.join(missing)}")
        names, letters, starts, counts, edge_starts, offsets = (file[n][...] for n in DATASETS)
    whole = all(each.dtype.kind in "iu" for each in (starts, counts, edge_starts, offsets))
    if not (whole and names.dtype.kind in "SO" and letters.itemsize == 1):
        raise InputError("its accessions must be text, its sequence bytes, and the rest integers")
    spans = pairwise(starts.tolist()), pairwise(edge_starts.tolist())
    for name, (start, stop), (first, last) in zip(names, *spans, strict=True):
        length, steps = stop - start, offsets[first:last]
        residues = np.arange(length, dtype=_index_type(length)).repeat(counts[start:stop])
        if len(residues) != len(steps) or ((steps < 1) | (steps > length - 1 - residues)).any():
            raise InputError(f"the contacts of {name.decode()} do not fit its residues")
        contacts = np.stack([residues, residues + steps.astype(residues.dtype)], 1)
        yield Structure(name.decode(), letters[start:stop].tobytes().decode(), contacts)
