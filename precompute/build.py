"""Scores proteins into a store. A build that was stopped goes on where it left off."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotator.errors import InputError
from annotator.protein import digest
from annotator.tables import Tables
from precompute.features.describer import Describer, encoded
from precompute.features.inputs import Inputs, Sources
from precompute.machine import Machine
from precompute.models.model import Model
from precompute.proteins import Proteins
from precompute.stores import Scored, StoreWriter, read_proteins, writing
from precompute.workers import progress

SECONDS_BETWEEN_PARTS = 30
ASKED = "; asked for "  # in a source, between the inputs and the variants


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


class Plan(NamedTuple):
    """What a build needs of a model, whatever its recipe."""

    tables: Tables
    description: str
    inputs: Callable[[str], Inputs]
    job: Callable[[Inputs], Scored]
    machine: Machine
    reads: Sequence[str] = ("a structure", "an alignment")
    keep_embeddings: bool = False


def default_plan(
    path: Path, residues: int, sources: Sources, machine: Machine, keep_embeddings: bool
) -> Plan:
    """Compiled layers round differently, so `residues` are the whole job's, not what is left."""
    model = Model.read(path)
    describer = Describer(machine.embeddings(model.language_model, residues))
    job = _Job(path, describer, keep_embeddings)
    return Plan(
        model.tables,
        model.description,
        sources.inputs,
        job,
        machine,
        keep_embeddings=keep_embeddings,
    )


def _pending(writer: StoreWriter, proteins: Proteins, plan: Plan) -> Iterator[Inputs]:
    """Those that the store lacks, or has from other inputs, under other names or only in part."""
    stored = {
        p.digest: (p.source, set(p.names), bool(p.variants), "embedding" in p.tracks)
        for part in writer.parts()
        for p in read_proteins(part)
    }
    for sequence, names in proteins.items():
        inputs = plan.inputs(sequence)
        source, known, entries, embedded = stored.get(digest(sequence), ("", set(), False, False))
        # Entries outlive a new build of their protein, and would then be credited to its inputs.
        if entries and source.partition(ASKED)[0] != inputs.source.partition(ASKED)[0]:
            raise InputError(
                f"{writer.path} has variants that were scored from other inputs ({source}); "
                "choose a new folder"
            )
        if source != inputs.source or set(names) - known or (plan.keep_embeddings and not embedded):
            yield inputs


def _outcome(plan: Plan, pending: Sequence[Inputs], entries: int) -> str:
    lacking = {
        "a structure": sum(each.contacts is None for each in pending),
        "an alignment": sum(not len(each.orthologues) for each in pending),
    }
    asked = sum(len(each.variants) for each in pending)
    words = f"scored {entries:,} of {asked:,} variants in" if asked else "scored"
    words += f" {len(pending):,} proteins"
    if plan.reads:
        words += ", " + " and ".join(f"{lacking[each]:,} without {each}" for each in plan.reads)
    if entries < asked:
        words += "; variants outside any structure are left to the packaged store"
    return words


def build(store: Path, proteins: Proteins, plan: Plan, shard: tuple[int, int] = (0, 1)) -> str:
    """Says what was done."""
    number, count = shard
    # A protein's shard must not depend on the others: a VCF asks for fewer once some are stored.
    share = (each for each in proteins if int(digest(each), 16) % count == number)
    proteins = {sequence: proteins[sequence] for sequence in sorted(share, key=digest)}
    with writing(store, plan.tables, plan.description) as writer:
        pending = list(_pending(writer, proteins, plan))
        results = plan.machine.map(plan.job, pending)
        finished, saved, entries = [], time.monotonic(), 0
        for inputs, scored in zip(pending, progress(results, len(pending), "scoring"), strict=True):
            if names := proteins[inputs.sequence]:
                scored.names = names
                scored.tracks["sequence"] = np.frombuffer(inputs.sequence.encode(), np.uint8)
            finished.append(scored)
            entries += len(scored.variants)
            if time.monotonic() - saved > SECONDS_BETWEEN_PARTS:
                writer.add(finished)
                finished, saved = [], time.monotonic()
        writer.add(finished)
        writer.compact()
    done = len(proteins) - len(pending)
    return f"{_outcome(plan, pending, entries)}; {done:,} were in the store already"
