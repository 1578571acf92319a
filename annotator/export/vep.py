"""Exports the table that plugins/vep/VcfAnnotate.pm reads. docs/vep.md describes its layout."""

import json
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotator.export import indexed
from annotator.genome.sequences import AMINO_ACIDS, OTHER, digest
from annotator.scoring.scorer import Scorer
from annotator.scoring.store import Store, key_of
from annotator.scoring.tables import LONGEST_CALIBRATED, NO_POINTS, NO_SCORE, SCALE, TRACK_UNIT
from annotator.support.arrays import Array, run_starts

# The plugin refuses any other. It rises with a change of the layout or of `tables.indel_terms`.
FORMAT = 2
_COLUMNS = ["protein", "residue", "store", *AMINO_ACIDS, "deletion", "insertion", "variant"]


@cache
def _cells(low: int, high: int) -> Array:
    """Gives a tab and the text of each number, indexed by that number, which may be negative."""
    return np.array([b"\t%d" % number for number in (*range(high + 1), *range(low, 0))])


class _Layer(NamedTuple):
    """What the plugin takes for a store: those of its proteins that share all their tables."""

    store: Store
    calibrated: bool
    fold: int
    unreliable: bool

    @classmethod
    def of(cls, store: Store, key: int) -> _Layer:
        record, calibrated = store.record(key), np.uint64(key) not in store.uncalibrated
        return cls(store, calibrated, record.fold, bool(record.unreliable))


def _layers(stores: Sequence[Store]) -> dict[_Layer, int]:
    """Numbers the layers, so that those of an earlier store come first."""
    layers: list[_Layer] = []
    for store in stores:
        keys = (key for part in store.parts for key in part.keys.tolist())
        layers += sorted({_Layer.of(store, key) for key in keys}, key=lambda layer: layer[1:])
    return {layer: number for number, layer in enumerate(layers)}


def _tables(layer: _Layer) -> str:
    """Gives a layer's header line. Points are steps: for each kind, where they change."""
    store, tables = layer.store, layer.store.tables.of_fold(layer.fold)
    steps = [
        [
            (score, None if points[score] == NO_POINTS else int(points[score]))
            for score in np.flatnonzero(run_starts(points)).tolist()
        ]
        for points in np.where(layer.calibrated, tables.points, NO_POINTS)
    ]
    fixed = (with_cadd for found in store.entries.values() for _, with_cadd in found.values())
    values = {
        "indel_weights": tables.indel_weights.tolist(),
        "track_unit": TRACK_UNIT,
        "cadd_join": tables.cadd_join.tolist(),
        "holds_cadd": any(with_cadd != NO_SCORE for with_cadd in fixed),
        "points": steps,
        "unreliable": layer.unreliable,
        "longest_calibrated": LONGEST_CALIBRATED,
    }
    return f"##vcfAnnotateTables={json.dumps(values, separators=(',', ':'))}"


def _residue_rows(protein: str, store: int, matrix: Array | None, indels: Array | None) -> bytes:
    def repeated(text: bytes) -> Array:
        return np.full(len(protein), text)

    scores = _cells(NO_SCORE, SCALE).copy()
    scores[NO_SCORE] = b"\t."
    cells = [
        repeated(digest(protein).encode()),
        _cells(0, 1 << len(protein).bit_length())[1 : len(protein) + 1],
        repeated(b"\t%d" % store),
        repeated(b"\t." * OTHER) if matrix is None else scores[matrix],
        repeated(b"\t.\t.") if indels is None else _cells(-128, 127)[indels],
        repeated(b"\t.\n"),
    ]
    padded = np.hstack([cell.reshape(len(protein), -1).view(np.uint8) for cell in cells])
    return padded.tobytes().translate(None, b"\0")


def _rows(stores: Sequence[Store], layers: dict[_Layer, int], protein: str) -> bytes:
    """Gives a protein's rows from each store in turn, until one that answers for every change."""
    key, texts = key_of(protein), []

    def sparse_row(residue: int, store: int, variant: str) -> bytes:
        cells = [digest(protein), str(residue), str(store), *"." * (OTHER + 2), variant]
        return "\t".join(cells).encode() + b"\n"

    for store in stores:
        if (number := layers.get(_Layer.of(store, key))) is None:
            continue
        matrix, indels = store.matrix(protein), store.rows("indels", key, range(len(protein)))
        if matrix is not None or indels is not None:
            texts.append(_residue_rows(protein, number, matrix, indels))
        for change, scores in store.entries.get(key, {}).items():
            values = ",".join("." if score == NO_SCORE else str(score) for score in scores)
            variant = f"{change.ref}/{change.alt}={values}"
            texts.append(sparse_row(change.start + 1, number, variant))
        if matrix is not None and indels is not None:
            break
    if len(texts) > 1:
        lines = b"".join(texts).splitlines(keepends=True)
        return b"".join(sorted(lines, key=lambda line: int(line.split(b"\t", 2)[1])))
    # A protein without scores is listed too, so that the plugin can tell it from an unknown one.
    return texts[0] if texts else sparse_row(1, 0, ".")


def write(
    path: Path, header: list[str], scorer: Scorer, assembly: str, exons: Array | None, threads: int
) -> int:
    """Exports all proteins, or those near some exons. Gives the number of proteins."""
    index = scorer.transcripts
    proteins: dict[bytes, Callable[[], str]] = {}
    if exons is None:
        transcripts = np.arange(len(index))
        for part in (part for store in scorer.stores for part in store.parts):
            if "sequence" in part.file:
                for slot, name in enumerate(part.digests.tolist()):
                    proteins[name] = partial(part.sequence, slot)
    else:
        # What a variant does to an overlapping transcript can withhold its benign points.
        placement = index.on(assembly)
        _, near = placement.regions.overlaps(exons["start"], exons["start"] + exons["length"])
        transcripts = np.unique(placement.exons["transcript"][near])
    proteins |= {index.digests[i]: partial(index.protein, i) for i in transcripts.tolist()}
    layers = _layers(scorer.stores)
    header = [f"##vcfAnnotateExport=vep {FORMAT}", *header, *map(_tables, layers)]

    def rows(name: bytes) -> bytes:
        return _rows(scorer.stores, layers, proteins[name]())

    indexed.write(path, [*header, "#" + "\t".join(_COLUMNS)], sorted(proteins), rows, threads)
    return len(proteins)
