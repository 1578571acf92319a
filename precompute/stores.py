"""Writes, merges and verifies the stores that `annotator.store` reads."""

import fcntl
import hashlib
import json
import shutil
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from annotator import hdf5
from annotator.arrays import Array
from annotator.contigs import ASSEMBLIES
from annotator.errors import InputError
from annotator.files import published
from annotator.protein import Change
from annotator.store import MANIFEST, Part, Store
from annotator.tables import Tables
from annotator.transcripts import INDEX_FILE, Transcripts, own_indexes

PART_BYTES = 40_000_000
TRACKS = ("missense", "indels", "embedding", "sequence")


@dataclass
class Scored:
    """One protein of a store."""

    digest: str
    length: int
    source: str  # what it was scored from
    tracks: dict[str, Array]  # a row per residue, under some of the names in TRACKS
    names: list[str] = field(default_factory=list)  # FASTA ids, which need the `sequence` track
    variants: dict[Change, tuple[int, int]] = field(default_factory=dict)


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:20]


def _arrays(proteins: Sequence[Scored]) -> dict[str, Array]:
    arrays = {
        "digest": np.array([p.digest for p in proteins], "S32"),
        "length": np.array([p.length for p in proteins], np.int32),
        "source": np.array([p.source.encode() for p in proteins]),
    }
    arrays |= {
        n: np.concatenate([p.tracks[n] for p in proteins]) for n in sorted(proteins[0].tracks)
    }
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
    """In order of digest."""
    tracks = {name: part.file[name] for name in TRACKS if name in part.file}
    proteins = {}
    for digest, first, length, source in zip(
        part.digests, part.first_rows, part.lengths, part.file["source"], strict=True
    ):
        rows = {name: track[first : first + length] for name, track in tracks.items()}
        proteins[digest] = Scored(digest.decode(), int(length), source.decode(), rows)
    if "name" in part.file:
        for name, slot in zip(part.file["name"], part.file["name_slot"], strict=True):
            proteins[part.digests[slot]].names.append(name.decode())
    for digest, start, ref, alt, *scores in part.variants().tolist():
        proteins[digest].variants[Change(start, ref.decode(), alt.decode())] = scores[0], scores[1]
    return iter(proteins.values())


def stored_residues(path: Path) -> int:
    parts = Store(path).parts if (path / MANIFEST).exists() else []
    return sum(int(part.lengths.sum()) for part in parts)


def _model_of(store: Store) -> tuple[str, str]:
    """The papers' recipes all have the same empty tables, and a checksum in their description."""
    return store.manifest["tables"], store.description


class StoreWriter:
    """Adds parts to a store. Each is published by renaming a new manifest over the old one."""

    def __init__(self, path: Path, tables: Tables, description: str) -> None:
        self.path, self._description = path, description
        self._parts: list[str] = Store(path).manifest["parts"] if (path / MANIFEST).exists() else []
        self._tables = self._named("tables", tables.write)
        if self._parts and (model := _model_of(Store(path))) != (self._tables, description):
            if model[0] != self._tables:
                (path / self._tables).unlink()
            raise InputError(f"{path} was built with another model; choose a new folder")

    def _named(self, kind: str, write: Callable[[Path], None]) -> str:
        draft = self.path / f".{kind}.draft"
        write(draft)
        return draft.replace(self.path / f"{kind}-{checksum(draft)}.h5").name

    def _write_part(self, proteins: Sequence[Scored]) -> str:
        arrays = _arrays(sorted(proteins, key=lambda protein: protein.digest))
        return self._named("part", lambda draft: hdf5.write(draft, arrays))

    def _write_parts(self, proteins: Iterable[Scored]) -> list[str]:
        """A part's proteins all have the same tracks."""
        names, waiting, sizes = [], dict[str, list[Scored]](), dict[str, int]()
        for protein in proteins:
            kind = " ".join(sorted(protein.tracks))
            waiting.setdefault(kind, []).append(protein)
            sizes[kind] = sizes.get(kind, 0) + sum(t.nbytes for t in protein.tracks.values())
            if sizes[kind] >= PART_BYTES:
                names.append(self._write_part(waiting.pop(kind)))
                del sizes[kind]
        return names + [self._write_part(group) for group in waiting.values()]

    def _publish(self, parts: list[str]) -> None:
        manifest = {
            "format": hdf5.FORMAT,
            "description": self._description,
            "tables": self._tables,
            "parts": parts,
        }
        with published(self.path / MANIFEST) as draft:
            draft.write_text(json.dumps(manifest, indent=2) + "\n")
        self._parts = parts

    def parts(self) -> list[Part]:
        return [Part(self.path / name) for name in self._parts]

    def add(self, proteins: Iterable[Scored]) -> None:
        """A protein that the store has already is superseded, and keeps its names and entries."""
        added = self._write_parts(proteins)
        self._publish([name for name in self._parts if name not in added] + added)

    def compact(self, others: Sequence[Part] = ()) -> None:
        """Rewrites the store and the other parts as few files, which depend only on content."""
        self._publish(self._write_parts(_merged([*self.parts(), *others])))
        for file in self.path.glob("part-*.h5"):
            if file.name not in self._parts:
                file.unlink()


def _merged(parts: Sequence[Part]) -> Iterator[Scored]:
    """In order of digest, in several passes if they are large. A later part's rows win."""
    passes = 1 + sum(part.file.path.stat().st_size for part in parts) // (16 * PART_BYTES)
    owners = {  # a FASTA id that was built again, with another sequence, names only the new one
        name.decode(): part.digests[slot].decode()
        for part in parts
        if "name" in part.file
        for name, slot in zip(part.file["name"], part.file["name_slot"], strict=True)
    }
    for digits in np.array_split(list("0123456789abcdef"), min(passes, 16)):
        found: dict[str, Scored] = {}
        for part in parts:
            for protein in (p for p in read_proteins(part) if p.digest[0] in digits):
                protein.tracks = {name: rows.copy() for name, rows in protein.tracks.items()}
                protein.names = [name for name in protein.names if owners[name] == protein.digest]
                if earlier := found.get(protein.digest):
                    if earlier.source != protein.source:
                        earlier.tracks.pop("embedding", None)
                    protein.tracks = earlier.tracks | protein.tracks
                    protein.names = sorted({*earlier.names, *protein.names})
                    protein.variants = earlier.variants | protein.variants
                found[protein.digest] = protein
        yield from (found[digest] for digest in sorted(found))


@contextmanager
def writing(path: Path, tables: Tables, description: str) -> Iterator[StoreWriter]:
    path.mkdir(parents=True, exist_ok=True)
    with (path / ".lock").open("w") as lock:
        with suppress(OSError):  # some cluster mounts have no locks
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"another process is writing {path}; give each its own") from None
        try:
            yield StoreWriter(path, tables, description)
        finally:
            (path / ".lock").unlink(missing_ok=True)


def merge(sources: Sequence[Path], target: Path) -> None:
    """Where several have a protein, the first wins."""
    stores = [Store(path) for path in sources]
    for store in stores:
        if _model_of(store) != _model_of(stores[0]):
            raise InputError(f"{store.path} and {sources[0]} were built with different models")
    indexes = own_indexes([*sources, target])
    for index in (index for index in indexes if checksum(index) != checksum(indexes[0])):
        raise InputError(f"{index} and {indexes[0]} differ, and a store has one transcript index")
    with writing(target, stores[0].tables, stores[0].description) as writer:
        if indexes:
            with published(target / INDEX_FILE) as draft:
                shutil.copyfile(indexes[0], draft)
        writer.compact([part for store in reversed(stores) for part in store.parts])


def verify(path: Path) -> set[str]:
    """The digests of a store whose every file is whole."""
    store = Store(path)
    for name in [store.manifest["tables"], *store.manifest["parts"]]:
        if not name.endswith(f"-{checksum(path / name)}.h5"):
            raise InputError(f"{path / name} is damaged: its checksum is not the one in its name")
    for part in store.parts:
        rows = {len(part.file[track]) for track in TRACKS if track in part.file}
        if rows - {part.lengths.sum()} or (np.diff(part.keys.astype(object)) <= 0).any():
            raise InputError(f"{part.file.path} is damaged: its rows do not match its proteins")
    if indexes := own_indexes([path]):  # no checksum is in its name, but reading checks each chunk
        index = Transcripts(indexes)
        _ = index.codons, *map(index.on, ASSEMBLIES)
    return {digest.decode() for part in store.parts for digest in part.digests}
