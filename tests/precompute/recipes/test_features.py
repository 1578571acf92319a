"""The default recipe's features, on inputs that are small enough to work out by hand."""

import numpy as np
import pytest

from annotator.errors import InputError
from annotator.genome.sequences import encode
from precompute.esm.embeddings import Embeddings
from precompute.recipes.conservation import conservation
from precompute.recipes.default.contact_graph import Graph
from precompute.recipes.default.feature_names import FeatureNames
from precompute.recipes.default.features import features_of
from precompute.recipes.default.model import DefaultModel
from precompute.recipes.default.paralogues import Paralogues
from precompute.recipes.default.profile import Profiler
from precompute.sources.inputs import ROW_CODES, UNKNOWN
from precompute.support.machine import Machine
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
