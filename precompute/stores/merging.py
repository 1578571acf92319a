"""Joins stores, and checks that a store is whole."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from annotator.errors import InputError
from annotator.genome.contigs import ASSEMBLIES
from annotator.genome.transcripts import INDEX_FILE, Transcripts, own_indexes
from annotator.scoring.store import MANIFEST, Store
from annotator.support.files import published
from precompute.stores.parts import TRACKS
from precompute.stores.selection import Shard
from precompute.stores.writer import (
    Origin,
    missing_shards,
    model_of,
    shards_of,
    trained_proteins,
    writing,
)
from precompute.support.checksums import checksum


def _check_finished(store: Store) -> None:
    if store.manifest.get("unfinished"):
        raise InputError(f"{store.path} is unfinished: run the build that was stopped again")


def _check_shards(shards: set[Shard]) -> None:
    if missing := missing_shards(shards):
        names = ", ".join(f"{each.number}/{each.total}" for each in missing[:20])
        mixed = len({(each.total, each.selection) for each in shards}) > 1
        cause = "; those given were built with different proteins or counts" if mixed else ""
        raise InputError(f"these shards are missing: {names}{cause}")


def merge(sources: Sequence[Path], target: Path) -> None:
    """Joins finished stores of one model. Where several have a protein, the first wins."""
    stores = [Store(path) for path in sources]
    for store in stores:
        _check_finished(store)
        if model_of(store) != model_of(stores[0]):
            raise InputError(f"{store.path} and {sources[0]} were built with different models")
    indexes = own_indexes([*sources, target])
    if others := [index for index in indexes if checksum(index) != checksum(indexes[0])]:
        raise InputError(
            f"{others[0]} and {indexes[0]} differ, and a store has one transcript index"
        )
    everything = [*stores, Store(target)] if (target / MANIFEST).exists() else stores
    _check_finished(everything[-1])
    shards = {shard for store in everything for shard in shards_of(store)}
    _check_shards(shards)
    known = (each for each in map(trained_proteins, stores) if each is not None)
    origin = Origin(stores[0].tables, stores[0].description, next(known, None))
    with writing(target, origin) as writer:
        if indexes:
            with published(target / INDEX_FILE) as draft:
                shutil.copyfile(indexes[0], draft)
        writer.finish(shards, [part for store in reversed(stores) for part in store.parts])


def verify(path: Path) -> set[str]:
    """Checks that a store is finished and that its every file is whole. Gives its digests."""
    store = Store(path)
    _check_finished(store)
    singles = [store.manifest[key] for key in ("tables", "trained_on") if key in store.manifest]
    for name in [*singles, *store.manifest["parts"]]:
        if not name.endswith(f"-{checksum(path / name)}.h5"):
            raise InputError(f"{path / name} is damaged: its checksum is not the one in its name")
    for part in store.parts:
        rows = {len(part.file[track]) for track in TRACKS if track in part.file}
        if rows - {part.lengths.sum()} or (part.keys[1:] <= part.keys[:-1]).any():
            raise InputError(f"{part.file.path} is damaged: its rows do not match its proteins")
    if indexes := own_indexes([path]):  # no checksum is in its name, but reading checks each chunk
        index = Transcripts(indexes)
        _ = index.codons, *map(index.on, ASSEMBLIES)
    return {digest.decode() for part in store.parts for digest in part.digests}
