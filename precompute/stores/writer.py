"""Writes the stores that `annotator.scoring.store` reads."""

import fcntl
import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from annotator.errors import InputError
from annotator.scoring.store import MANIFEST, STORE_FORMAT, Part, Store
from annotator.scoring.tables import Tables
from annotator.support import hdf5
from annotator.support.arrays import Array
from annotator.support.files import published
from precompute.stores.parts import PART_BYTES, Scored, merged_proteins, part_arrays
from precompute.stores.selection import Shard
from precompute.support.checksums import checksum


class Origin(NamedTuple):
    """What a store keeps of the model that scored it."""

    tables: Tables
    description: str
    trained_on: Array | None = None  # the digests of the proteins whose labels it saw, if known


def model_of(store: Store) -> tuple[str, str]:
    """Tells models apart. The papers' recipes share their tables, but not their descriptions."""
    return store.manifest["tables"], store.description


def trained_proteins(store: Store) -> Array | None:
    name = store.manifest.get("trained_on")
    return hdf5.File(store.path / name)["digest"] if name else None


def shards_of(store: Store) -> set[Shard]:
    """Gives the shards that a store holds, of a selection that it does not hold whole."""
    return {Shard(**each) for each in store.manifest.get("shards", [])}


def missing_shards(shards: Collection[Shard]) -> list[Shard]:
    selections = {(each.total, each.selection) for each in shards}
    needed = (Shard(i + 1, total, name) for total, name in selections for i in range(total))
    return sorted(set(needed) - set(shards))


class StoreWriter:
    """Adds parts to a store. Each is published by renaming a new manifest over the old one."""

    def __init__(self, path: Path, origin: Origin) -> None:
        self.path = path
        before = Store(path) if (path / MANIFEST).exists() else None
        self._parts: list[str] = before.manifest["parts"] if before else []
        self.shards = shards_of(before) if before else set()
        tables = self._named("tables", origin.tables.write)
        if before and self._parts and model_of(before) != (tables, origin.description):
            if before.manifest["tables"] != tables:
                (path / tables).unlink()
            raise InputError(f"{path} was built with another model; choose a new folder")
        self._origin = {"description": origin.description, "tables": tables}
        if origin.trained_on is not None:
            write = partial(hdf5.write, arrays={"digest": origin.trained_on})
            self._origin["trained_on"] = self._named("trained", write)

    def _named(self, kind: str, write: Callable[[Path], None]) -> str:
        """Writes a file, and names it after its checksum."""
        draft = self.path / f".{kind}.draft"
        write(draft)
        return draft.replace(self.path / f"{kind}-{checksum(draft)}.h5").name

    def _write_part(self, proteins: Sequence[Scored]) -> str:
        arrays = part_arrays(sorted(proteins, key=lambda protein: protein.digest))
        return self._named("part", lambda draft: hdf5.write(draft, arrays))

    def _write_parts(self, proteins: Iterable[Scored]) -> list[str]:
        """Writes proteins that have the same tracks together, and gives the files' names."""
        names, waiting, sizes = [], dict[str, list[Scored]](), dict[str, int]()
        for protein in proteins:
            kind = " ".join(sorted(protein.tracks))
            waiting.setdefault(kind, []).append(protein)
            sizes[kind] = sizes.get(kind, 0) + sum(t.nbytes for t in protein.tracks.values())
            if sizes[kind] >= PART_BYTES:
                names.append(self._write_part(waiting.pop(kind)))
                del sizes[kind]
        return names + [self._write_part(group) for group in waiting.values()]

    def _publish(self, parts: list[str], finished: bool = False) -> None:
        manifest: dict[str, object] = {"format": STORE_FORMAT, **self._origin, "parts": parts}
        if self.shards:
            manifest["shards"] = [each._asdict() for each in sorted(self.shards)]
        if not finished:
            manifest["unfinished"] = True
        with published(self.path / MANIFEST) as draft:
            draft.write_text(json.dumps(manifest, indent=2) + "\n")
        self._parts = parts

    def parts(self) -> list[Part]:
        return [Part(self.path / name) for name in self._parts]

    def add(self, proteins: Iterable[Scored]) -> None:
        """Saves proteins, and leaves the store marked as unfinished.

        A protein that the store has already is superseded, and keeps its names and entries.
        """
        added = self._write_parts(proteins)
        self._publish([name for name in self._parts if name not in added] + added)

    def finish(self, shards: Collection[Shard] = (), others: Sequence[Part] = ()) -> None:
        """Rewrites the store and the other parts as few files, which depend only on content.

        The store then holds these `shards`, which it records until it has all of a selection.
        """
        incomplete = {(each.total, each.selection) for each in missing_shards(shards)}
        self.shards = {each for each in shards if (each.total, each.selection) in incomplete}
        self._publish(self._write_parts(merged_proteins([*self.parts(), *others])), finished=True)
        for file in self.path.glob("part-*.h5"):
            if file.name not in self._parts:
                file.unlink()


@contextmanager
def writing(path: Path, origin: Origin) -> Iterator[StoreWriter]:
    """Opens a store for one writer at a time."""
    path.mkdir(parents=True, exist_ok=True)
    with (path / ".lock").open("w") as lock:
        with suppress(OSError):  # some cluster mounts have no locks
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"another process is writing {path}; give each its own") from None
        try:
            yield StoreWriter(path, origin)
        finally:
            (path / ".lock").unlink(missing_ok=True)
