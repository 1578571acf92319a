"""The default recipe's features, on inputs that are small enough to work out by hand."""

import numpy as np
import pytest
from sklearn.decomposition import PCA

from annotator.errors import InputError
from annotator.genome.sequences import encode
from precompute.esm.axes import STEPS, Axes
from precompute.esm.embeddings import Embeddings
from precompute.recipes.conservation import conservation
from precompute.recipes.default.contact_graph import Graph
from precompute.recipes.default.feature_names import FeatureNames
from precompute.recipes.default.features import features_of
from precompute.recipes.default.model import DefaultModel
from precompute.recipes.default.paralogues import Paralogues
from precompute.recipes.default.profile import Profiler
from precompute.sources.inputs import GAP, ROW_CODES, UNKNOWN, Sources
from precompute.support.machine import Machine
from tests.builders.paths import DATA, needs_data
from tests.builders.training import SMALLEST, inputs_of, protein_of_gene


def test_paralogues_are_found_and_the_protein_itself_is_not():
    proteins = [protein_of_gene(gene) for gene in ("HRAS", "KRAS", "TP53", "SOD1")]
    rows = Paralogues(proteins).rows(encode(proteins[0]))
    (found,) = rows[(rows != UNKNOWN).any(1)]
    assert found[5:160].tolist() == encode(proteins[1])[5:160].tolist()


def test_conservation_counts_what_relatives_have():
    query = "MKTAYIAKQRQI"
    members = "MKTAYIAKQRQI", "MRTAYIAKQRQI", "MRTAY-AKQRXI"
    rows = ROW_CODES[np.array([list(member.encode()) for member in members])]
    sites, substitutes = conservation(rows, encode(query))
    assert np.expm1(substitutes.seen[1, encode("KRW")]).round().tolist() == [1, 2, 0]
    assert np.expm1(sites.depth[[0, 5, 10]]).round().tolist() == [3, 2, 2]
    assert np.flatnonzero(sites.variability).tolist() == [1]


def test_a_graph_averages_over_contacts():
    graph, values = Graph(8, np.array([[0, 1], [0, 7]])), np.arange(8.0)
    assert (graph.neighbours @ values)[[0, 1, 2]].tolist() == [4, 0, 0]
    assert (graph.distant_neighbours @ values)[0] == 7
    assert not np.any(Graph(8).shape())


def test_a_model_reads_its_features_by_name(trained):
    model = DefaultModel.read(trained / "model")
    profile = Profiler(Embeddings.of(SMALLEST, Machine(), model.axes))(inputs_of("MKTAYIAKQR"))
    names = FeatureNames(["place.length", "repeat.run"], [], ["blosum"])
    found = features_of(profile, model.autoencoder, names)
    assert found.sites[3].tolist() == pytest.approx([np.log(10), 0])
    assert found.substitutes[3, encode("AW"), 0].tolist() == [4, -3]
    with pytest.raises(InputError, match="feature of_the_future: upgrade"):
        features_of(profile, model.autoencoder, names._replace(sites=["of_the_future"]))


@needs_data
def test_packaged_facts_are_those_of_the_contacts_and_the_alignment(packaged):
    protein = protein_of_gene("SOD1")
    inputs = Sources(
        [protein], [DATA / "structures/contacts.h5"], [DATA / "alignments"], print
    ).inputs(protein)
    facts = packaged.scorer.residue_facts(protein)
    distant = [pair for pair in inputs.contacts.tolist() if pair[1] - pair[0] > 4]
    for at, residue in enumerate(encode(protein).tolist()):
        others = {code for code in inputs.orthologues[:, at].tolist() if code < GAP} - {residue}
        aligned = (inputs.orthologues[:, at] < GAP).sum()
        assert facts.others[at] == (len(others) if aligned >= 10 else 15)
        assert facts.contacts[at] == min(14, sum(at in pair for pair in distant))


def test_axes_are_the_principal_components_of_what_the_residue_does_not_explain():
    rng = np.random.default_rng(0)
    residues, hidden = rng.integers(20, size=4000).astype(np.uint8), rng.normal(size=(4000, 1))
    noise = rng.normal(size=(4000, 8)) + hidden * 2
    vectors = (noise + rng.normal(0, 9, (20, 8))[residues]).astype(np.float32)
    codes = Axes.fit(vectors, residues).codes(vectors, residues)
    expected = PCA(1).fit_transform(noise)[:, 0]
    assert abs(np.corrcoef(codes[:, 0], expected)[0, 1]) > 0.98
    assert codes.std(0) == pytest.approx(STEPS, rel=0.05)
