import gzip
from itertools import islice
from pathlib import Path

import h5py
import numpy as np
import pytest

from annotator.errors import InputError
from annotator.genome.sequences import AMINO_ACIDS
from precompute.sources.structures import read_structures
from tests.builders.paths import DATA, needs_data
from tests.builders.structures import atom, cif, file_bytes, helix, pdb, random_protein, tar, write


def pairs(points):
    near = np.linalg.norm(points[:, None] - points, axis=2) < 8
    return np.argwhere(np.triu(near, 1)).tolist()


def read(path):
    return list(read_structures(path, pytest.fail))


@pytest.mark.parametrize("name", ["m.pdb", "m.PDB.GZ", "m.ent.gz", "m.cif", "m.cif.gz", "m.txt"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_each_format_gives_the_same_graph(tmp_path, name, line_end):
    text = cif(pdb(AMINO_ACIDS)) if "cif" in name else pdb(AMINO_ACIDS)
    [structure] = read(write(tmp_path, {name: text.replace("\n", line_end)}) / name)
    assert (structure.name, structure.sequence) == ("m", AMINO_ACIDS)
    assert structure.contacts.tolist() == pairs(helix(20))


def test_a_byte_order_mark_does_not_cost_the_first_residue(tmp_path):
    assert read(write(tmp_path, {"m.pdb": "\ufeff" + pdb("MKTAY")}))[0].sequence == "MKTAY"


@pytest.mark.parametrize("suffix", ["pdb", "cif"])
def test_experimental_structure(tmp_path, suffix):
    points = helix(12)
    model = [
        atom("MSE", 1, points[0], kind="HETATM"),
        atom("SER", 2, points[1], conformer="A"),
        atom("SER", 2, points[1] + 50, conformer="B"),
        atom("HIE", 3, points[2]),
        atom("ZZZ", 4, points[3], kind="HETATM"),
        atom("LYS", 5, points[4], name=" N  ", element="N"),
        pdb("WYV", points[9:], first=10),
        "TER\n",
        pdb("GGAG", chain="B"),
        "TER\n",
        *(atom("DA", n, points[n], "C", " P  ", "P") for n in (1, 2, 3)),
        "TER\n",
        atom("CA", 101, points[5], name="CA  ", element="CA", kind="HETATM"),
        atom("GLU", 102, points[6], kind="HETATM"),
        atom("HOH", 103, points[7], name=" O  ", element="O", kind="HETATM"),
    ]
    text = (
        "MODRES 1ABC ZZZ A    4  THR  MODIFIED RESIDUE\n"
        f"MODEL        1\n{''.join(model)}ENDMDL\nMODEL        2\n{pdb('PPPP')}ENDMDL\n"
    )
    first, second = read(write(tmp_path, {f"x.{suffix}": cif(text) if suffix == "cif" else text}))
    assert (first.name, first.sequence) == ("x:A", "MSHTWYV")
    assert first.contacts.tolist() == pairs(points[[0, 1, 2, 3, 9, 10, 11]])
    assert (second.name, second.sequence) == ("x:B", "GGAG")


def test_bad_files_are_reported_and_the_rest_is_kept(tmp_path):
    bad = {"empty.pdb": "", "page.pdb": "<html>Not found</html>\n", "cut.cif": "data_x\nloop_\n"}
    write(tmp_path, bad | {"deep/er/ok.pdb": pdb("MKT"), "._ok.pdb": "\0", "notes.txt": "hello"})
    (tmp_path / "cut.pdb.gz").write_bytes(file_bytes(".gz", pdb("MKTAYIAK"))[:-20])
    (tmp_path / "plain.h5").write_text("no HDF5")
    (tmp_path / "gone.pdb").symlink_to("nowhere")
    complaints = []
    assert [s.sequence for s in read_structures(tmp_path, complaints.append)] == ["MKT"]
    named = {Path(complaint.partition(": ")[0]).name for complaint in complaints}
    assert named == {*bad, "cut.pdb.gz", "plain.h5", "gone.pdb"}


@pytest.mark.parametrize(("name", "message"), [("", "no usable structure"), ("x", "not exist")])
def test_nothing_usable_is_an_error(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / name)


def test_a_cut_tar_gives_what_came_before_the_cut(tmp_path):
    content = tar({"../a.pdb": pdb("MKT"), "b.pdb": pdb(AMINO_ACIDS * 3)})
    (tmp_path / "models.tar").write_bytes(content[:3000])
    complaints = []
    assert [s.name for s in read_structures(tmp_path, complaints.append)] == ["a"]
    assert "unexpected end of data" in complaints[0]
    assert not (tmp_path.parent / "a.pdb").exists()


@pytest.mark.parametrize("fault", ["cut before", "cut in", "damaged", "checksum"])
def test_a_tar_that_ends_at_a_bad_header_or_checksum_is_reported(tmp_path, fault):
    content = tar({"a.pdb": pdb("MKT"), "b.pdb": pdb("GGAG")})
    packed = gzip.compress(content, 0)
    faulty = {
        "cut before": content[:1024],
        "cut in": content[:1100],
        "damaged": content.replace(b"b.pdb", b"c.pdb"),
        "checksum": packed.replace(b"2.300", b"9.300"),
    }
    (tmp_path / "models.tar").write_bytes(faulty[fault])
    complaints = []
    assert "a" in [each.name for each in read_structures(tmp_path, complaints.append)]
    assert len(complaints) == 1 and "models.tar" in complaints[0]


def test_alphafold_tar_is_read_once_with_fragments_joined(tmp_path):
    protein, points, files = random_protein(1750), helix(1750), {}
    for number in (3, 1, 2):
        span = slice(200 * (number - 1), 200 * (number - 1) + 1400)
        files[f"AF-Q1-F{number}-model_v6"] = pdb(protein[span], points[span] - points[span][0])
    files["AF-Q2-F1-model_v6"] = pdb("MKTAY")
    both = {f"{name}.cif.gz": cif(text) for name, text in files.items()}
    both |= {f"{name}.pdb.gz": text for name, text in files.items()}
    (tmp_path / "proteome.tar").write_bytes(tar(both))
    short, long = read(tmp_path)
    assert (short.name, short.sequence) == ("AF-Q2-F1-model_v6", "MKTAY")
    assert (long.name, long.sequence) == ("AF-Q1-model_v6", protein)
    assert long.contacts.tolist() == pairs(points)


def test_a_contact_comes_from_the_fragment_that_has_it_nearest_its_middle(tmp_path):
    protein, line = random_protein(1600), np.arange(1400)[:, None] * [5.0, 0, 0]
    folded = line.copy()
    folded[[310, 1310]] = line[[300, 1300]] + [0, 7, 0]
    write(tmp_path, {"Q-F1.pdb": pdb(protein[:1400], folded), "Q-F2.pdb": pdb(protein[200:], line)})
    [structure] = read(tmp_path)
    assert [[i, j] for i, j in structure.contacts.tolist() if j - i > 1] == [[300, 310]]


def test_files_that_are_only_named_like_fragments_stay_apart(tmp_path):
    proteins = {"fab-F1": random_protein(1400), "fab-F2": "MKTAY", "fab-F9": "GGAG"}
    write(tmp_path, {f"{name}.pdb": pdb(sequence) for name, sequence in proteins.items()})
    assert {s.name: s.sequence for s in read(tmp_path)} == proteins


def graphs(path, **changes):
    arrays = {
        "accession": [b"P1", b"P2"],
        "sequence": np.frombuffer(b"MKTGA", np.uint8),
        "residue_start": [0, 3, 5],
        "later_contacts": [2, 1, 0, 1, 0],
        "edge_start": [0, 3, 4],
        "contact_offset": [1, 2, 1, 1],
    }
    with h5py.File(path, "w") as file:
        file.update({name: a for name, a in (arrays | changes).items() if a is not None})
    return path


def test_contact_graphs(tmp_path):
    assert [(s.name, s.sequence, s.contacts.tolist()) for s in read(graphs(tmp_path / "g.h5"))] == [
        ("P1", "MKT", [[0, 1], [0, 2], [1, 2]]),
        ("P2", "GA", [[0, 1]]),
    ]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"edge_start": None}, "lacks edge_start"),
        ({"contact_offset": [1, 3, 1, 1]}, "of P1"),
        ({"sequence": [*b"MKTGA"]}, "its sequence bytes"),
        ({"accession": [1, 2]}, "must be text"),
        ({"residue_start": [0.0, 3.0, 5.0]}, "integers"),
    ],
)
def test_faulty_contact_graphs(tmp_path, change, message):
    complaints = []
    with pytest.raises(InputError):
        list(read_structures(graphs(tmp_path / "g.h5", **change), complaints.append))
    assert message in complaints[0]


@needs_data
def test_real_models_give_the_contacts_of_the_real_graphs():
    known = {s.name: s for s in read(DATA / "structures/contacts.h5")}
    assert len(known) == 20513
    rows = (line.split("\t") for line in (DATA / "structures/models.tsv").read_text().splitlines())
    current = {row[0] for row in rows if row[3] in ("AFDB v6", "AFDB header date 01-AUG-25")}
    models = read_structures(DATA / "structures/models.tar.xz", pytest.fail)
    same = [(m, known[m.name[:-3]]) for m in islice(models, 30) if m.name[:-3] in current]
    assert len(same) >= 5
    for model, graph in same:
        assert model.sequence == graph.sequence
        assert np.array_equal(model.contacts, graph.contacts)
