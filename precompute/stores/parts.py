"""Turns scored proteins into the arrays of a store's part, and back."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from annotator.genome.changes import Change
from annotator.scoring.records import Record
from annotator.scoring.store import SCORE_TRACKS, Entry, Part
from annotator.support.arrays import Array

PART_BYTES = 40_000_000
NAMES_ONLY = "left to the packaged store"  # the source of a protein that has only its FASTA ids
TRACKS = (*SCORE_TRACKS, "embedding", "sequence")


@dataclass
class Scored:
    """One protein of a store."""

    digest: str
    length: int
    source: str  # what it was scored from
    tracks: dict[str, Array]  # a row per residue, under some of the names in TRACKS
    names: list[str] = field(default_factory=list)  # FASTA ids, which need the `sequence` track
    variants: dict[Change, Entry] = field(default_factory=dict)
    calibrated: bool = True  # whether its scores earn the points of the store's tables
    record: Record = field(default_factory=Record)


def part_arrays(proteins: Sequence[Scored]) -> dict[str, Array]:
    """Lays out proteins that are in order of digest, and all have the same tracks."""
    arrays = {
        "digest": np.array([p.digest for p in proteins], "S32"),
        "length": np.array([p.length for p in proteins], np.int32),
        "source": np.array([p.source.encode() for p in proteins]),
    }
    arrays |= {
        n: np.concatenate([p.tracks[n] for p in proteins]) for n in sorted(proteins[0].tracks)
    }
    if not all(p.calibrated for p in proteins):
        arrays["uncalibrated"] = np.array([not p.calibrated for p in proteins])
    if any(p.record != Record() for p in proteins):
        arrays["record"] = np.array([p.record for p in proteins], np.int32)
    if names := [(name.encode(), slot) for slot, p in enumerate(proteins) for name in p.names]:
        arrays["name"], arrays["name_slot"] = map(np.array, zip(*names, strict=True))
    if rows := sorted(
        (p.digest.encode(), change.start, change.ref.encode(), change.alt.encode(), *scores)
        for p in proteins
        for change, scores in p.variants.items()
    ):
        columns = ["digest", "start", "ref", "alt", "score", "with_cadd"]
        arrays["variants"] = np.rec.fromrecords(rows, formats=None, names=columns)
    return arrays


def read_proteins(part: Part) -> Iterator[Scored]:
    """Gives a part's proteins, in order of digest."""
    tracks = {name: part.file[name] for name in TRACKS if name in part.file}
    proteins = {}
    columns = part.digests, part.first_rows, part.lengths, part.file["source"], part.uncalibrated
    for digest, first, length, source, uncalibrated in zip(*columns, strict=True):
        rows = {name: track[first : first + length] for name, track in tracks.items()}
        proteins[digest] = Scored(
            digest.decode(), int(length), source.decode(), rows, calibrated=not uncalibrated
        )
    for protein, record in zip(proteins.values(), part.records.tolist(), strict=True):
        protein.record = Record(*record)
    if "name" in part.file:
        for name, slot in zip(part.file["name"], part.file["name_slot"], strict=True):
            proteins[part.digests[slot]].names.append(name.decode())
    for digest, start, ref, alt, *scores in part.variants().tolist():
        proteins[digest].variants[Change(start, ref.decode(), alt.decode())] = Entry(*scores)
    return iter(proteins.values())


def _superseding(earlier: Scored, later: Scored) -> Scored:
    """Gives the later protein, with whatever only the earlier one has and is still true of it."""
    kept = dict(earlier.tracks)
    if earlier.source != later.source:
        kept.pop("embedding", None)
    names, variants = sorted({*earlier.names, *later.names}), earlier.variants | later.variants
    return replace(later, tracks=kept | later.tracks, names=names, variants=variants)


def merged_proteins(parts: Sequence[Part]) -> Iterator[Scored]:
    """Gives each protein once, in order of digest. A later part's rows win."""
    owners = {  # a FASTA id that was built again, with another sequence, names only the new one
        name.decode(): part.digests[slot].decode()
        for part in parts
        if "name" in part.file
        for name, slot in zip(part.file["name"], part.file["name_slot"], strict=True)
    }
    # To bound the memory, a large store is read several times, for some first digits at a time.
    passes = 1 + sum(part.file.path.stat().st_size for part in parts) // (16 * PART_BYTES)
    for digits in np.array_split(list("0123456789abcdef"), min(passes, 16)):
        found: dict[str, Scored] = {}
        for part in parts:
            for protein in (p for p in read_proteins(part) if p.digest[0] in digits):
                protein.tracks = {name: rows.copy() for name, rows in protein.tracks.items()}
                protein.names = [name for name in protein.names if owners[name] == protein.digest]
                earlier = found.get(protein.digest)
                if earlier and protein.source == NAMES_ONLY:
                    protein.source, protein.calibrated = earlier.source, earlier.calibrated
                    protein.record = earlier.record
                found[protein.digest] = _superseding(earlier, protein) if earlier else protein
        yield from (found[digest] for digest in sorted(found))
