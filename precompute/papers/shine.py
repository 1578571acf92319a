"""SHINE: an elastic net on principal components of the residues that an indel removes or adds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA
from sklearn.linear_model import ElasticNet

from annotator.arrays import Array
from annotator.errors import InputError
from annotator.protein import Change, Kind, encode
from annotator.tables import NO_SCORE, to_score
from precompute.features.conservation import conservation
from precompute.features.embeddings import Embeddings, pieces
from precompute.features.inputs import Inputs, Sources
from precompute.machine import Machine
from precompute.models import folder
from precompute.papers import rows
from precompute.papers.recipes import ShineRecipe
from precompute.training.splits import FOLDS

if TYPE_CHECKING:
    from precompute.papers.msa_transformer import MsaTransformer

COMPONENTS = {Kind.DELETION: 100, Kind.INSERTION: 30}
ALPHA, L1_RATIO = 1, 0.1
MUTANT_WINDOW = 500
STEEPNESS = 2  # of the map to 0-1, which takes the regression's 0 to 0.5 and its 1 to 0.88


def mutant_window(protein: str, change: Change) -> tuple[str, slice]:
    """The mutant around an insertion, and where in that the new residues are.

    >>> mutant_window("MKV", Change(2, "", "WW"))
    ('MKWWV', slice(2, 4, None))
    """
    mutant, size = change.apply(protein), max(MUTANT_WINDOW, len(change.alt))
    start = max(0, min(change.start - (size - len(change.alt)) // 2, len(mutant) - size))
    at = change.start - start
    return mutant[start : start + size], slice(at, at + len(change.alt))


@dataclass
class ShineFeatures:
    embeddings: Embeddings
    msa_transformer: str | None

    @cached_property
    def _transformer(self) -> "MsaTransformer":
        from precompute.papers.msa_transformer import MsaTransformer  # slow, and often needless

        return MsaTransformer(str(self.msa_transformer), self.embeddings.device)

    def _last_layer(self, sequence: str) -> Array:
        return np.hsplit(self.embeddings(sequence).vectors(), 2)[1]

    def _removed(self, protein: str, deletions: list[Change]) -> dict[int, Array]:
        """The vectors by residue. A piece in which nothing is deleted is not embedded."""
        vectors: dict[int, Array] = {}
        for piece in pieces(len(protein)):
            if any(each.start < piece.stop and piece.start < each.stop for each in deletions):
                vectors.update(enumerate(self._last_layer(protein[piece]), piece.start))
        return vectors

    def __call__(self, inputs: Inputs) -> dict[Change, Array]:
        """[residue, feature] for each indel: the language model's, and then the alignment's."""
        protein, found = inputs.sequence, {}
        if self.msa_transformer:
            aligned = self._transformer(protein, inputs.orthologues)
        else:
            aligned = conservation(inputs.orthologues, encode(protein)).sites
        deletions = [change for change in inputs.variants if change.kind == Kind.DELETION]
        wild = self._removed(protein, deletions)
        for change in deletions:
            sites = range(change.start, change.stop)
            found[change] = np.hstack([[wild[site] for site in sites], aligned[sites]])
        for change in (change for change in inputs.variants if change.kind == Kind.INSERTION):
            mutant, new = mutant_window(protein, change)
            site = aligned[[change.start - 1] * len(change.alt)]
            found[change] = np.hstack([self._last_layer(mutant)[new], site])
        return found


def fit_line(table: Array, labels: Array, components: int) -> Array:
    """PCA and the regression are both linear: their weights together, and then the intercept."""
    pca = PCA(min(components, *table.shape), random_state=0).fit(table.astype(float))
    net = ElasticNet(ALPHA, l1_ratio=L1_RATIO).fit(pca.transform(table), 2 * labels - 1)
    weights = net.coef_ @ pca.components_
    return np.r_[weights, net.intercept_ - pca.mean_ @ weights]


def predicted(
    line: Array, features: Sequence[Array], combine: Callable[[Array], Any] = np.max
) -> Array:
    """On the scale of the labels, -1 and 1."""
    return np.array([combine(residues @ line[:-1] + line[-1]) for residues in features])


def served(line: Array, features: Sequence[Array]) -> Array:
    return to_score(STEEPNESS * predicted(line, features))


@dataclass
class ShineModel:
    recipe: ShineRecipe
    lines: dict[Kind, Array]
    training: dict[str, Any]
    takes_cadd = False
    reads = ("an alignment",)
    method = "deletions from the wild type, insertions from the mutant"

    def covers(self, change: Change) -> bool:
        return change.kind in self.lines

    def changes(self, protein: str) -> Iterator[Change]:
        """What is scored of a protein that is asked for as a whole."""
        return (Change(i, residue, "") for i, residue in enumerate(protein))

    def describer(self, machine: Machine, residues: int) -> tuple[rows.Describe, Machine]:
        embeddings = machine.embeddings(self.recipe.language_model, residues)
        return ShineFeatures(embeddings, self.recipe.msa_transformer), machine

    def scores(self, changes: Sequence[Change], features: Sequence[Array], phred: Array) -> Array:
        pairs = zip(changes, features, strict=True)
        scores = [served(self.lines[change.kind], [residues])[0] for change, residues in pairs]
        return np.column_stack([scores, np.full(len(scores), NO_SCORE)])

    def write(self, path: Path) -> None:
        weights = {"lines": {kind.name.lower(): line for kind, line in self.lines.items()}}
        with folder.drafted(path, {"recipe": vars(self.recipe)}, weights, self.training):
            pass

    @classmethod
    def read(cls, path: Path) -> "ShineModel":
        training = folder.read_card(path, ["training"])["training"]
        with folder.opened_card(path) as card:
            recipe = ShineRecipe(**card["recipe"])
        lines = folder.read_weights(path)["lines"]
        return cls(recipe, {Kind[name.upper()]: line for name, line in lines.items()}, training)


def single(table: pd.DataFrame) -> pd.DataFrame:
    """The indels of one residue, on which alone SHINE is trained."""
    return table.loc[[change.size == 1 for change in table["change"]]]


def fit_rows(table: pd.DataFrame, kind: Kind) -> Array:
    table = single(table)
    line = fit_line(np.vstack(table["features"]), table["label"].to_numpy(int), COMPONENTS[kind])
    if not line[:-1].any():
        raise InputError(
            f"the elastic net finds nothing in {len(table)} {kind.name.lower()}s, "
            "and would give all one score"
        )
    return line


def train(
    recipe: ShineRecipe,
    labelled: pd.DataFrame,
    sources: Sources,
    machine: Machine,
    say: Callable[[str], None],
) -> tuple[ShineModel, pd.DataFrame]:
    """The model, and the rows with their out-of-fold `score`. Longer indels only validate."""
    kinds = [kind for kind in COMPONENTS if rows.enough(single(labelled[labelled["kind"] == kind]))]
    if not kinds:
        raise InputError(f"the indels of one residue are too few: {rows.ENOUGH}")
    for kind in (kind for kind in COMPONENTS if kind not in kinds):
        say(f"the model will score no {kind.name.lower()}s: {rows.ENOUGH}, of one residue")
    model, table = ShineModel(recipe, {}, {}), labelled[labelled["kind"].isin(kinds)]
    describe, _ = model.describer(machine, sum(map(len, table["protein"].unique())))
    table = rows.described(table, describe, sources, machine).assign(score=NO_SCORE)
    for kind in kinds:
        here = table["kind"] == kind
        for fold in range(FOLDS):
            held = here & (table["fold"] == fold)
            line = fit_rows(table[here & ~held], kind)
            table.loc[held, "score"] = served(line, table["features"][held])
        model.lines[kind], short = fit_rows(table[here], kind), single(table[here])
        longer = table[here].drop(short.index)
        for name, part in (kind.name.lower(), short), (f"longer {kind.name.lower()}", longer):
            if len(part):
                model.training[name] = rows.figures(part["label"], part["score"])
    return model, table
