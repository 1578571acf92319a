"""Reads a score store: a folder of HDF5 files that never change, and a manifest that names them."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from annotator.errors import InputError
from annotator.genome.changes import Change, Kind
from annotator.genome.sequences import AMINO_ACIDS, OTHER, digest, encode
from annotator.scoring.records import FOLD, UNRELIABLE, Record
from annotator.scoring.tables import NO_FOLD, NO_SCORE, Tables, indel_sites, indel_terms
from annotator.support import hdf5
from annotator.support.arrays import Array, among, places_of_runs

MANIFEST = "manifest.json"
STORE_FORMAT = 3  # each format only adds to the one before; docs/formats.md says what
SCORE_TRACKS = ("missense", "indels", "facts")
PACKAGED_STORE = Path(__file__).parents[1] / "data" / "store"


class Entry(NamedTuple):
    """The stored scores of one change, from a recipe that scores variant by variant."""

    score: int
    with_cadd: int


def keys_of(digests: Array) -> Array:
    """Gives the first 64 bits of hexadecimal digests, which are quicker to search."""
    return np.frombuffer(bytes.fromhex(digests.tobytes().decode()), ">u8")[::2].astype(np.uint64)


@lru_cache(16)  # a protein is usually asked about several times in a row
def key_of(protein: str) -> int:
    return int(digest(protein)[:16], 16)


class Part:
    """One file of a store: proteins in order of digest, and their tracks with a row a residue."""

    def __init__(self, path: Path) -> None:
        self.file = hdf5.File(path)
        self.digests, self.lengths = self.file["digest"], self.file["length"]
        self.keys = keys_of(self.digests)
        self.first_rows = np.cumsum(self.lengths, dtype=np.int64) - self.lengths
        self.tracks = {n: self.file.lazy(n) for n in SCORE_TRACKS if n in self.file}

    @cached_property
    def slot_of(self) -> dict[int, int]:
        return {key: slot for slot, key in enumerate(self.keys.tolist())}

    @cached_property
    def slot_of_name(self) -> dict[bytes, int]:
        if "name" not in self.file:
            return {}
        return dict(zip(self.file["name"].tolist(), self.file["name_slot"].tolist(), strict=True))

    def find(self, keys: Array) -> tuple[Array, Array]:
        """Says which of the keys are here, and gives those proteins' slots."""
        slots = np.minimum(places_of_runs(self.keys, keys), len(self.keys) - 1)
        (here,) = (self.keys[slots] == keys).nonzero()
        return here, slots[here]

    @cached_property
    def uncalibrated(self) -> Array:
        """Marks the proteins that were scored from inputs that calibration did not cover."""
        marked = "uncalibrated" in self.file
        return self.file["uncalibrated"] if marked else np.zeros(len(self.keys), bool)

    @cached_property
    def records(self) -> Array:
        """Has each protein's `Record` as a row."""
        recorded = "record" in self.file
        return self.file["record"] if recorded else np.tile(Record(), (len(self.keys), 1))

    @cached_property
    def sources(self) -> Array:
        """Says in words what each protein was scored from."""
        return self.file["source"]

    def variants(self) -> Array:
        return self.file["variants"] if "variants" in self.file else np.empty(0)

    @cached_property
    def _residues(self) -> hdf5.LazyRows:
        return self.file.lazy("sequence")

    def sequence(self, slot: int) -> str:
        first = int(self.first_rows[slot])
        return self._residues.span(first, first + self.lengths[slot]).tobytes().decode()


class Store:
    """A folder of scores. Where several of its parts have a protein, the last one wins."""

    def __init__(self, path: Path) -> None:
        self.path = path
        try:
            self.manifest: dict[str, Any] = json.loads((path / MANIFEST).read_bytes())
            hdf5.check_format(path, self.manifest["format"], STORE_FORMAT)
            self.description = str(self.manifest["description"])
            self.tables = Tables.read(path / self.manifest["tables"])
            self.parts = [Part(path / name) for name in self.manifest["parts"]]
        except FileNotFoundError:
            raise InputError(f"{path} is not a store: it has no {MANIFEST}") from None
        except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError) as error:
            raise InputError(f"{path / MANIFEST} is damaged: {error!r}") from None

    @property
    def identity(self) -> str:
        """A checksum that changes whenever a score does, since files are named after theirs."""
        names = [self.manifest["tables"], *self.manifest["parts"]]
        return hashlib.sha256(" ".join(names).encode()).hexdigest()[:12]

    @cached_property
    def uncalibrated(self) -> Array:
        """The keys of the proteins whose scores earn no evidence points, in order."""
        keys = np.empty(0, np.uint64)
        for part in self.parts:
            not_superseded = keys[~among(keys, part.keys)]
            keys = np.concatenate([not_superseded, part.keys[part.uncalibrated]])
        return np.sort(keys)

    def read_ahead(self) -> None:
        """Reads the scores into memory now, and not when they are first asked for."""
        for part in self.parts:
            for name in part.tracks.keys() - {"facts"}:
                part.tracks[name].whole()

    def record(self, key: int) -> Record:
        for part in reversed(self.parts):
            if key in part.slot_of:
                return Record(*part.records[part.slot_of[key]].tolist())
        return Record()

    def folds(self, keys: Array) -> Array:
        folds = np.full(len(keys), NO_FOLD)
        for part in self.parts:
            here, slots = part.find(keys)
            folds[here] = part.records[slots, FOLD]
        return folds

    @cached_property
    def unreliable(self) -> Array:
        """The keys of the proteins whose missense variants earn no benign points, in order."""
        flagged = [part.keys[part.records[:, UNRELIABLE] > 0] for part in self.parts]
        return np.sort(np.concatenate([np.empty(0, np.uint64), *flagged]))

    @cached_property
    def entries(self) -> dict[int, dict[Change, Entry]]:
        """The scores of single changes, by their protein's key. They win over the tracks."""
        entries: dict[int, dict[Change, Entry]] = {}
        for part in self.parts:
            for protein, start, ref, alt, *scores in part.variants().tolist():
                change = Change(start, ref.decode(), alt.decode())
                entries.setdefault(int(protein[:16], 16), {})[change] = Entry(*scores)
        return entries

    def named(self, name: str) -> str | None:
        """Gives the sequence of a protein that was built from a FASTA file under this id."""
        for part in reversed(self.parts):
            if (slot := part.slot_of_name.get(name.encode())) is not None:
                return part.sequence(slot)
        return None

    def source(self, protein: str) -> str | None:
        """Says what a protein that has scores here was scored from."""
        key = key_of(protein)
        for part in reversed(self.parts):
            if "missense" in part.tracks and key in part.slot_of:
                return str(part.sources[part.slot_of[key]].decode())
        return None

    def substitutions(self, keys: Array, position: Array, ref: Array, alt: Array) -> Array:
        """Gives two rows: each one's score, and its score with CADD if an entry fixes that."""
        scores = np.full((2, len(keys)), NO_SCORE, np.int16)
        for part in (each for each in self.parts if "missense" in each.tracks):
            here, slots = part.find(keys)
            if len(here):
                codes = part.tracks["missense"][part.first_rows[slots] + position[here]]
                scores[0, here] = self.tables.substitutions(codes, ref[here], alt[here])
        if self.entries:
            for i, key in enumerate(keys.tolist()):
                change = Change(int(position[i]), AMINO_ACIDS[ref[i]], AMINO_ACIDS[alt[i]])
                scores[:, i] = self.entries.get(key, {}).get(change, scores[:, i])
        return scores

    def rows(self, track: str, key: int, sites: range) -> Array | None:
        """Gives a protein's rows of a track at some residues, if the store has them."""
        for part in reversed(self.parts):
            if key in part.slot_of and track in part.tracks:
                first = part.first_rows.item(part.slot_of[key])
                return part.tracks[track].span(first + sites.start, first + sites.stop)
        return None

    def _exchanged(self, key: int, change: Change) -> int:
        """Scores several exchanged residues by the highest of their own scores."""
        ref, alt = encode(change.ref), encode(change.alt)
        at = np.flatnonzero(ref != alt)
        keys = np.full(len(at), key, np.uint64)
        scores = self.substitutions(keys, change.start + at, ref[at], alt[at])[0]
        return NO_SCORE if NO_SCORE in scores else int(scores.max())

    def scores(self, changes: Sequence[tuple[int, str, Change]]) -> Array:
        """Scores indels and changes of several residues, each given as (key, protein, change)."""
        scores, indels = np.full(len(changes), NO_SCORE), []
        for i, (key, protein, change) in enumerate(changes):
            if entry := self.entries.get(key, {}).get(change):
                scores[i] = entry.score
            elif (kind := change.kind) == Kind.MISSENSE:
                scores[i] = self._exchanged(key, change)
            else:
                tracks = self.rows("indels", key, indel_sites(change, len(protein)))
                if tracks is not None:
                    indels.append((i, key, kind, change, protein, tracks))
        if indels:
            rows, keys, kinds, *described = zip(*indels, strict=True)
            folds = self.folds(np.array(keys, np.uint64))
            scores[list(rows)] = self.tables.indels(kinds, indel_terms(*described), folds)
        return scores

    def matrix(self, protein: str) -> Array | None:
        """Gives scores by residue and substitute. The wild type and rare residues have NO_SCORE."""
        codes = self.rows("missense", key_of(protein), range(len(protein)))
        if codes is None:
            return None
        ref = encode(protein)
        scores = self.tables.all_substitutions(codes, ref % OTHER)
        scores[np.arange(len(ref)), ref % OTHER] = scores[ref == OTHER] = NO_SCORE
        for change, (score, _) in self.entries.get(key_of(protein), {}).items():
            if len(change.ref) == len(change.alt) == 1:
                scores[change.start, AMINO_ACIDS.index(change.alt)] = score
        return scores
