"""The missense paper's graphs and autoencoders, against plain loops and dense matrices."""

from itertools import combinations
from math import dist

import numpy as np
import pytest
import torch
from scipy.spatial.distance import pdist
from scipy.spatial.transform import Rotation

from annotator.genome.changes import Change
from annotator.genome.sequences import AMINO_ACIDS
from precompute.recipes.danner.autoencoder import Encoder, train_encoder
from precompute.recipes.danner.edges import covalent_bonds, distinct, residue_edges
from precompute.recipes.danner.graphs import atomic_graph, contact_graph, residue_graph
from precompute.sources.atoms import Atoms
from precompute.sources.structures import read_structures
from tests.builders.structures import full_pdb, random_protein, scattered, write
from tests.builders.training import inputs_of

RINGS = {
    "F": "CG CD1 CD2 CE1 CE2 CZ",
    "Y": "CG CD1 CD2 CE1 CE2 CZ",
    "W": "CD2 CE2 CE3 CZ2 CZ3 CH2",
    "H": "CG ND1 CD2 CE1 NE2",
}


def rules_met(first, second):
    """Of two residues, each a letter and its atoms by name. Only one way round."""

    def side(residue, elements="CNOS"):
        names = set(residue[1]) - {"N", "CA", "C", "O"}
        return [residue[1][name] for name in names if name[0] in elements]

    def ring(residue, letters):
        names = RINGS[residue[0]].split() if residue[0] in letters else []
        return [np.mean([residue[1][name] for name in names], 0)] if names else []

    def gap(ours, theirs):
        return min((dist(a, b) for a in ours for b in theirs), default=99)

    letters, polar = {first[0], second[0]}, side(second, "NOS")
    met = {
        "distance": dist(first[1]["CA"], second[1]["CA"]) <= 5,
        "hydrophobic": letters <= set("AVILMFWPY") and gap(side(first), side(second)) <= 5,
        "aromatic": 4.5 <= gap(ring(first, "FWYH"), ring(second, "FWYH")) <= 7,
        "hydrogen": gap(side(first, "NO"), polar) <= 3.5 or gap(side(first, "S"), polar) <= 4,
        "disulfide": letters == {"C"} and gap(side(first, "S"), side(second, "S")) <= 2.2,
        "aromatic_sulphur": gap(side(first, "S"), ring(second, "FWY")) <= 5.3,
        "cation_pi": first[0] in "KR" and gap(side(first, "N"), ring(second, "FWY")) <= 6,
    }
    return {rule for rule, holds in met.items() if holds}


def test_each_rule_joins_the_residues_that_plain_loops_do():
    sequence = AMINO_ACIDS * 2 + "C" * 20
    atoms = scattered(sequence, np.random.default_rng(0).uniform(0, 13, (60, 3)))
    atoms = atoms.take(atoms.residue != 7)
    residues = {i: (sequence[i], {}) for i in atoms.residue.tolist()}
    for i, name, point in zip(*atoms, strict=True):
        residues[i][1][name.decode()] = point
    expected = {"peptide": [[i, i + 1] for i in range(59) if i not in (6, 7)]}
    for (i, first), (j, second) in combinations(residues.items(), 2):
        for rule in rules_met(first, second) | rules_met(second, first):
            expected.setdefault(rule, []).append([i, j])
    found = {rule: distinct(each).tolist() for rule, each in residue_edges(sequence, atoms).items()}
    assert found == expected and len(found) == 8

    graph = residue_graph(sequence, atoms)
    union = {tuple(pair) for pairs in expected.values() for pair in pairs}
    assert graph.residue[graph.edges].tolist() == sorted(map(list, union))
    assert graph.nodes.shape == (59, 25)
    assert graph.nodes[2, 3:].tolist() == [0, 0, 1, *[0] * 17, 4, 0]  # aspartate


def test_a_peptide_without_side_chains_has_a_graph():
    assert residue_graph("GG", scattered("GG")).edges.tolist() == [[0, 1]]


def test_covalent_bonds_are_told_from_contacts():
    names = np.array([b"N", b"CA", b"CB", b"SG", b"SG", b"O"])
    points = np.c_[np.cumsum([0, 1.46, 1.53, 1.81, 2.05, 3.2]), np.zeros((6, 2))]
    atoms = Atoms(np.array([0, 0, 0, 0, 1, 2]), names, points)
    assert distinct(covalent_bonds(atoms)[0]).tolist() == [[0, 1], [1, 2], [2, 3], [3, 4]]
    graph = atomic_graph(atoms)
    assert np.sort(graph.edge_features[:, 0]) == pytest.approx([0, 7 / 59, 35 / 59, 1])
    assert graph.nodes[:, 3:].argmax(1).tolist() == [1, 0, 0, 3, 3, 2]


def test_an_exchange_gives_the_graph_of_the_other_residue_in_the_same_place():
    sequence, change = "MKWLVDE", Change(2, "W", "A")
    atoms = scattered(sequence)
    cut = atoms.take((atoms.residue != 2) | np.isin(atoms.name, [b"N", b"CA", b"C", b"O", b"CB"]))
    wild = residue_graph(sequence, atoms)
    assert np.array_equal(wild.exchanged(change).nodes, residue_graph("MKALVDE", cut).nodes)
    assert np.array_equal(wild.exchanged(change).edges, wild.edges)
    ours, theirs = atomic_graph(atoms).exchanged(change), atomic_graph(cut)
    assert np.array_equal(ours.nodes, theirs.nodes)
    assert np.array_equal(distinct(ours.edges), distinct(theirs.edges))


def test_fragments_in_any_pose_are_stitched_into_the_whole(tmp_path):
    sequence = random_protein(1700)
    path = np.random.default_rng(0).normal(0, 2.2, (1700, 3)).cumsum(0)
    whole, files = scattered(sequence, path).alphas(), {}
    for number, start in enumerate((0, 200, 400), 1):
        part = whole.between(start, start + 1400)
        points = Rotation.from_rotvec([number, 1, 0]).apply(part.points) + 9 * number
        part = Atoms(part.residue - start, part.name, points)
        files[f"AF-X-F{number}.pdb"] = full_pdb(sequence[start:], part)
    [joined] = read_structures(write(tmp_path, files), pytest.fail, with_atoms=True)
    assert joined.atoms.residue.tolist() == list(range(1700))
    assert np.allclose(pdist(joined.atoms.points[::20]), pdist(path[::20]), atol=0.05)


def test_atoms_move_to_another_isoform_and_hydrogens_are_dropped(tmp_path):
    sequence = random_protein(80)
    atoms = scattered(sequence)
    hydrogen = full_pdb(sequence, atoms).splitlines()[-1][:12] + " H  "
    hydrogen += full_pdb(sequence, atoms).splitlines()[-1][16:-1] + "H\n"
    write(tmp_path, {"m.pdb": full_pdb(sequence, atoms) + hydrogen})
    inputs = inputs_of("MMM" + sequence, [tmp_path], with_atoms=True)
    assert inputs.atoms.residue.tolist() == (atoms.residue + 3).tolist()
    assert inputs.atoms.name.tolist() == atoms.name.tolist()


@pytest.mark.parametrize("width", [128, 256])
@pytest.mark.parametrize("kind", ["residue", "atomic"])
def test_the_encoder_computes_the_textbook_formula(kind, width):
    atoms = scattered(AMINO_ACIDS)
    graph = atomic_graph(atoms) if kind == "atomic" else residue_graph(AMINO_ACIDS, atoms)
    torch.manual_seed(0)
    encoder = Encoder(graph.nodes.shape[1], graph.edge_features.shape[1], width)
    size, (i, j) = len(graph.nodes), graph.edges.T
    joined, lengths = np.eye(size), np.zeros((size, size, graph.edge_features.shape[1]))
    joined[i, j] = joined[j, i] = 1
    lengths[i, j] = lengths[j, i] = graph.edge_features
    joined /= np.sqrt(np.outer(joined.sum(0), joined.sum(0)))
    x = graph.nodes
    for layer in encoder.layers:
        weight, bias = layer.weight.detach().numpy().T, layer.bias.detach().numpy()
        on_nodes, on_edges = np.split(weight, [x.shape[1]])
        z = joined @ x @ on_nodes + (joined[..., None] * lengths).sum(1) @ on_edges + bias
        x = np.maximum((z - z.mean()) / z.std(), 0)
    assert len(encoder.layers) == {128: 2, 256: 3}[width]
    assert np.allclose(encoder(graph).detach(), z, atol=1e-4)
    means = [z.mean(0), z[graph.residue == 3].mean(0), z[graph.residue == 18].mean(0)]
    assert np.allclose(encoder.embed(graph, [3, 18]), means, atol=1e-4)


def test_training_teaches_the_encoder_the_edges():
    chain = np.array([(i, i + step) for i in range(57) for step in (1, 2, 3)])
    graphs = [contact_graph(random_protein(60, seed), np.arange(60), chain) for seed in range(20)]
    first, last = (train_encoder(graphs, 128, epochs, print)[1] for epochs in (1, 20))
    assert last["accuracy"] > first["accuracy"] and last["auroc"] > 0.8


def test_the_encoder_equals_torch_geometrics_layers():
    from torch_geometric.nn import GCNConv, LayerNorm

    graph = residue_graph(AMINO_ACIDS, scattered(AMINO_ACIDS))
    encoder, x = Encoder(graph.nodes.shape[1], 0, 128), torch.from_numpy(graph.nodes)
    edges = torch.from_numpy(np.r_[graph.edges, graph.edges[:, ::-1]].T).long()
    first, last = (GCNConv(layer.in_features, 128) for layer in encoder.layers)
    for theirs, ours in zip((first, last), encoder.layers, strict=True):
        theirs.lin.weight, theirs.bias = ours.weight, ours.bias
    expected = last(LayerNorm(128)(first(x, edges)).relu(), edges)
    assert torch.allclose(encoder(graph), expected, atol=1e-4)
