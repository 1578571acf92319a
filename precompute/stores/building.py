"""Scores proteins into a store. A build that was stopped goes on where it left off."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from annotator.errors import InputError
from annotator.genome.sequences import digest
from annotator.scoring.store import PACKAGED_STORE, Store
from precompute.sources.inputs import Input, Inputs, inputs_named_in, residue_count
from precompute.stores.parts import NAMES_ONLY, Scored, read_proteins
from precompute.stores.selection import Requests, Shard
from precompute.stores.writer import Origin, StoreWriter, writing
from precompute.support.machine import Machine
from precompute.support.messages import Say, counted, progress

SECONDS_BETWEEN_PARTS = 30
ASKED = "; asked for "  # in a source, between the inputs and the variants


class Plan(NamedTuple):
    """What a build needs of a model, whatever its recipe."""

    origin: Origin
    proteins: Sequence[Inputs]
    score: Callable[[Inputs], Scored]  # is copied to each worker, so it should load lazily
    machine: Machine
    reads: Sequence[Input]
    calibrated: Callable[[Inputs], bool] = lambda inputs: True
    gives_embeddings: bool = False


class _Stored(NamedTuple):
    """What a store has of a protein already."""

    source: str = ""
    names: Sequence[str] = ()
    calibrated: bool = True
    has_entries: bool = False
    has_embedding: bool = False


def _stored(writer: StoreWriter) -> dict[str, _Stored]:
    return {
        p.digest: _Stored(
            p.source, p.names, p.calibrated, bool(p.variants), "embedding" in p.tracks
        )
        for part in writer.parts()
        for p in read_proteins(part)
    }


def _is_up_to_date(stored: _Stored, inputs: Inputs, names: list[str], plan: Plan) -> bool:
    # Entries outlive a new build of their protein, and would then be credited to its inputs.
    if stored.has_entries and stored.source.split(ASKED)[0] != inputs.source.split(ASKED)[0]:
        raise InputError(
            f"the store has variants that were scored from other inputs ({stored.source}); "
            "choose a new folder"
        )
    return (
        (stored.source, stored.calibrated) == (inputs.source, plan.calibrated(inputs))
        and set(names) <= set(stored.names)
        and (stored.has_embedding or not plan.gives_embeddings)
    )


def _better_in_the_package(plan: Plan) -> set[str]:
    """Gives the proteins that the same model has scored for the package, from better inputs.

    These are better unless the build has every kind that they had, and has any at all.
    """
    packaged = Store(PACKAGED_STORE)
    same_tables = np.array_equal(plan.origin.tables.codebooks, packaged.tables.codebooks)
    if plan.origin.description != packaged.description or not same_tables:
        return set()
    theirs = {
        key.decode(): inputs_named_in(source.decode())
        for part in packaged.parts
        for key, source in zip(part.digests, part.file["source"], strict=True)
    }
    return {
        each.sequence
        for each in plan.proteins
        if (key := digest(each.sequence)) in theirs
        and not (each.present and each.present >= theirs[key])
    }


def _named(scored: Scored, sequence: str, names: list[str]) -> Scored:
    if not names:
        return scored
    letters = np.frombuffer(sequence.encode(), np.uint8)
    return replace(scored, names=names, tracks=scored.tracks | {"sequence": letters})


def _names_only(sequence: str, names: list[str], stored: _Stored) -> Scored:
    """Lets `lookup` find a protein by its FASTA ids, and leaves its scores as they are."""
    scored = Scored(digest(sequence), len(sequence), NAMES_ONLY, {}, calibrated=stored.calibrated)
    return _named(scored, sequence, names)


def _score(writer: StoreWriter, plan: Plan, pending: list[Inputs], requests: Requests) -> int:
    """Scores proteins and saves them as it goes. Gives the number of entries."""
    results = plan.machine.map(plan.score, pending, residue_count(pending))
    unsaved, saved_at, entries = [], time.monotonic(), 0
    for inputs, scored in zip(pending, progress(results, len(pending), "scoring"), strict=True):
        scored.calibrated = plan.calibrated(inputs)
        unsaved.append(_named(scored, inputs.sequence, requests[inputs.sequence].names))
        entries += len(scored.variants)
        if time.monotonic() - saved_at > SECONDS_BETWEEN_PARTS:
            writer.add(unsaved)
            unsaved, saved_at = [], time.monotonic()
    writer.add(unsaved)
    return entries


def _outcome(plan: Plan, scored: Sequence[Inputs], entries: int) -> str:
    asked = sum(len(each.variants) for each in scored)
    words = f"scored {entries:,} of {counted(asked, 'variant')} in " if asked else "scored "
    words += counted(len(scored), "protein")
    for kind in plan.reads:
        words += f", {sum(kind not in each.present for each in scored):,} with no {kind}"
    if partial := sum(0 < each.share_modelled < 0.5 for each in scored):
        words += f", {partial:,} with a structure of under half the residues"
    if entries < asked:
        words += "; variants outside any structure are left to the packaged store"
    return words


def build(
    store: Path, requests: Requests, plan: Plan, shard: Shard, replace_packaged: bool, say: Say
) -> None:
    better = set() if replace_packaged else _better_in_the_package(plan)
    with writing(store, plan.origin) as writer:
        before, pending, renamed, left = _stored(writer), [], [], 0
        for inputs in plan.proteins:
            names = requests[inputs.sequence].names
            stored = before.get(digest(inputs.sequence), _Stored())
            if inputs.sequence in better:
                left += stored.source in ("", NAMES_ONLY)
                if not set(names) <= set(stored.names):
                    renamed.append(_names_only(inputs.sequence, names, stored))
            elif not _is_up_to_date(stored, inputs, names, plan):
                pending.append(inputs)
        # The longest go first, so that no worker is left alone with one at the end.
        pending.sort(key=lambda each: -len(each.sequence))
        writer.add(renamed)
        entries = _score(writer, plan, pending, requests)
        # A build of everything leaves no shard wanting.
        writer.finish({*writer.shards, shard} if shard.total > 1 else ())

    done = len(plan.proteins) - len(pending) - left
    say(f"{_outcome(plan, pending, entries)}; {done:,} in the store already")
    if left:
        say(
            f"kept the packaged scores of {counted(left, 'protein')}, which had a structure, an "
            "alignment or homologues that this build lacks; --replace-packaged scores them anyway"
        )
    if uncovered := sum(not plan.calibrated(each) for each in pending):
        say(
            f"no evidence points for {counted(uncovered, 'protein')}: calibration covers only "
            "nuclear proteins of the transcript index, with the kinds of input that its labels had"
        )
