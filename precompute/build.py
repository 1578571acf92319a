"""Scores proteins into a store. A build that was stopped goes on where it left off."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from annotator.protein import digest
from precompute.features.describer import Describer, encoded
from precompute.features.inputs import Inputs, Sources
from precompute.machine import Machine
from precompute.models.model import Model
from precompute.proteins import Proteins
from precompute.stores import Scored, StoreWriter, read_proteins, writing
from precompute.workers import progress

SECONDS_BETWEEN_PARTS = 30


@dataclass
class _Job:
    model_path: Path
    describer: Describer
    keep_embeddings: bool

    @cached_property
    def _model(self) -> Model:
        return Model.read(self.model_path)

    def __call__(self, inputs: Inputs) -> Scored:
        evidence = self.describer(inputs)
        features = encoded(self._model.autoencoder, evidence)
        tracks = self._model.tracks(evidence, features)
        if self.keep_embeddings:
            tracks["embedding"] = features.embedding.astype(np.float16)
        return Scored(digest(inputs.sequence), len(inputs.sequence), inputs.source, tracks)


def _pending(writer: StoreWriter, proteins: Proteins, sources: Sources) -> Iterator[Inputs]:
    """Those that the store lacks, or has from other inputs or under other names."""
    stored = {
        protein.digest: (protein.source, set(protein.names))
        for part in writer.parts()
        for protein in read_proteins(part)
    }
    for sequence, names in proteins.items():
        inputs = sources.inputs(sequence)
        source, known = stored.get(digest(sequence), (None, set()))
        if source != inputs.source or not known.issuperset(names):
            yield inputs


def build(
    store: Path,
    proteins: Proteins,
    sources: Sources,
    model_path: Path,
    machine: Machine,
    shard: tuple[int, int] = (0, 1),
    keep_embeddings: bool = True,
) -> str:
    """Says what was done."""
    model = Model.read(model_path)
    # Compiled layers round differently, so the whole job decides, not what is left of it.
    describer = Describer(machine.embeddings(model.language_model, sum(map(len, proteins))))
    number, count = shard
    proteins = {
        sequence: proteins[sequence] for sequence in sorted(proteins, key=digest)[number::count]
    }
    with writing(store, model.tables, model.description) as writer:
        pending = list(_pending(writer, proteins, sources))
        results = machine.map(_Job(model_path, describer, keep_embeddings), pending)
        finished, saved = [], time.monotonic()
        for inputs, scored in zip(pending, progress(results, len(pending), "scoring"), strict=True):
            if names := proteins[inputs.sequence]:
                scored.names = names
                scored.tracks["sequence"] = np.frombuffer(inputs.sequence.encode(), np.uint8)
            finished.append(scored)
            if time.monotonic() - saved > SECONDS_BETWEEN_PARTS:
                writer.add(finished)
                finished, saved = [], time.monotonic()
        writer.add(finished)
        writer.compact()
    bare = sum(each.contacts is None for each in pending)
    alone = sum(not len(each.orthologues) for each in pending)
    return (
        f"scored {len(pending):,} proteins, {bare:,} without a structure and {alone:,} without an "
        f"alignment; {len(proteins) - len(pending):,} were in the store already"
    )
