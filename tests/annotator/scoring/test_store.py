import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import h5py
import numpy as np
import pytest

from annotator import Annotator, InputError, cli
from annotator.genome.changes import Change
from annotator.genome.sequences import digest
from annotator.scoring.records import Record
from annotator.scoring.store import Store, key_of
from precompute.stores.merging import merge, verify
from precompute.stores.writer import Origin, writing
from tests.builders.stores import scored, tables, write_store

PROTEIN, OTHER = "MKAWDECYHLLPQRST" * 3, "MSSTWYVAC"
DELETION = Change(3, "W", "")


def everything(path, protein=PROTEIN):
    store = Store(path)
    return store.matrix(protein).tolist(), store.scores([(key_of(protein), protein, DELETION)])[0]


@pytest.fixture
def store(tmp_path):
    return write_store(tmp_path / "store", [scored(PROTEIN, names=["mine"])])


def add(path, *proteins):
    with writing(path, Origin(tables(), "random numbers")) as writer:
        writer.add(proteins)


def test_a_store_is_relocatable_and_serves_many_readers_without_writing(store, tmp_path):
    expected = everything(store)
    moved = store.rename(tmp_path / "moved")
    for path in [*moved.iterdir(), moved]:
        path.chmod(0o555)
    before = {path: path.stat().st_mtime_ns for path in [*moved.iterdir(), moved]}
    with ThreadPoolExecutor(16) as pool:
        assert list(pool.map(everything, [moved] * 16)) == [expected] * 16
    assert {path: path.stat().st_mtime_ns for path in [*moved.iterdir(), moved]} == before


def test_the_last_scores_added_win_on_every_path(store, tmp_path):
    first = everything(store)
    add(store, scored(PROTEIN, seed=1))
    assert everything(store) == everything(write_store(tmp_path / "1", [scored(PROTEIN, 1)]))
    add(store, scored(PROTEIN, names=["mine"]))
    assert everything(store) == first


def test_a_name_that_is_built_again_means_the_new_sequence(store, tmp_path):
    for sequence in (OTHER, PROTEIN):
        add(store, scored(sequence, names=["mine"]))
        assert Store(store).named("mine") == sequence
        merge([write_store(store, [])], tmp_path / sequence)
        assert Store(tmp_path / sequence).named("mine") == sequence


def test_merging_keeps_the_first_stores_scores_and_depends_only_on_content(store, tmp_path):
    second = write_store(tmp_path / "second", [scored(PROTEIN, seed=1), OTHER])
    merge([store, second], tmp_path / "merged")
    assert everything(tmp_path / "merged") == everything(store)
    assert verify(tmp_path / "merged") == {digest(PROTEIN), digest(OTHER)}
    direct = write_store(tmp_path / "direct", [OTHER, scored(PROTEIN, names=["mine"])])
    assert Store(direct).identity == Store(tmp_path / "merged").identity


def test_models_are_never_mixed_and_one_writer_works_at_a_time(store, tmp_path):
    with pytest.raises(InputError, match="another model"):
        write_store(store, [OTHER], points=1)
    with pytest.raises(InputError, match="different models"):
        merge([store, write_store(tmp_path / "other", [OTHER], points=1)], tmp_path / "merged")
    with (
        writing(store, Origin(tables(), "random numbers")),
        pytest.raises(InputError, match="another process"),
    ):
        add(store, scored(OTHER))
    assert verify(store) == {digest(PROTEIN)}


def test_entries_for_single_variants_win_over_rows(tmp_path):
    entries = {Change(1, "K", "A"): (1234, 4321), DELETION: (777, -1)}
    annotator = Annotator([write_store(tmp_path, [scored(PROTEIN, variants=entries)])])
    found = annotator.score_sequence(PROTEIN, 2, "K", "A")
    assert (found.gae, found.gae_cadd) == (0.1234, 0.4321)
    assert annotator.score_sequence(PROTEIN, 4, "W", "").shine == 0.0777
    assert annotator.score_sequence(OTHER, 2, "S", "A").note == "not_in_store"


def test_a_newer_format_asks_for_an_upgrade(store, tmp_path):
    copy = shutil.copytree(store, tmp_path / "copy")
    manifest = json.loads((store / "manifest.json").read_text())
    (store / "manifest.json").write_text(json.dumps(manifest | {"format": 99}))
    with h5py.File(next(copy.glob("part-*")), "r+") as file:
        file.attrs["format"] = 99
    for path in (store, copy):
        with pytest.raises(InputError, match=r"format 99.*upgrade"):
            Store(path)


@pytest.mark.parametrize("pattern", ["manifest.json", "part-*", "tables-*"])
def test_damage_is_refused_or_harmless(store, pattern):
    expected, path = everything(store), next(store.glob(pattern))
    data, refused = path.read_bytes(), 0
    for at in np.linspace(0, len(data) - 2, 40, dtype=int).tolist():
        flipped = data[:at] + bytes([data[at] ^ 4]) + data[at + 1 :]
        for damaged in (data[:at], flipped, data[:at].ljust(len(data), b"\0")):
            path.write_bytes(damaged)
            try:
                assert everything(store) == expected
            except InputError:
                refused += 1
    assert refused >= 80
    path.unlink()
    with pytest.raises(InputError):
        Store(store)


def test_a_chunk_of_zeros_is_refused(store):
    path = next(store.glob("part-*"))
    with h5py.File(path) as file:
        chunk = file["missense"].id.get_chunk_info(0)
    with path.open("r+b") as file:
        file.seek(chunk.byte_offset)
        file.write(bytes(chunk.size))
    for read in (everything, verify):
        with pytest.raises(InputError, match="damaged"):
            read(store)


@pytest.mark.parametrize("name", ["ENA:AB12.1", "chr1:100-200(+)", "sp|P1|A_HUMAN", "a,b;c", "é"])
def test_any_fasta_id_can_be_looked_up(tmp_path, capsys, name):
    store = write_store(tmp_path / "store", [scored(PROTEIN, names=[name])])
    variant = f"{name}:p.{PROTEIN[1]}2P"
    expected = Annotator(store).score_sequence(PROTEIN, 2, PROTEIN[1], "P").gae
    (tmp_path / "list.txt").write_text(f"{variant}\n")
    for given in [variant, name, f"--plot={tmp_path}/p.svg"], [f"--table={tmp_path}/list.txt"]:
        assert cli.run(["lookup", f"--store={store}", *given]) == 0
        assert f"\t{expected:.4f}\t" in capsys.readouterr().out


def test_each_protein_is_scored_with_the_tables_of_its_own_fold(tmp_path):
    def answers(name, own_tables, fold):
        with writing(tmp_path / name, Origin(own_tables, "random numbers")) as writer:
            writer.add([scored(PROTEIN, names=["mine"], record=Record(fold))])
            writer.finish()
        return Annotator(tmp_path / name).score_many(["mine:p.W4del", "mine:p.W4A"], [25, 25])

    plain, factors = tables(), np.array([1, 2, 3])[:, None, None]
    weights, joins = plain.indel_weights * factors, plain.cadd_join * factors
    stacked, seen = replace(plain, indel_weights=weights, cadd_join=joins), set()
    for fold in (0, 1, -1):
        alone = replace(plain, indel_weights=weights[fold], cadd_join=joins[fold])
        deletion, missense = found = answers(f"stacked{fold}", stacked, fold)
        assert found == answers(f"alone{fold}", alone, -1)
        seen |= {deletion.shine, missense.gae_cadd}
    assert len(seen) == 6


@pytest.mark.parametrize(("points", "kept", "note"), [(-2, None, "unreliable_gene"), (2, 2, None)])
def test_an_unreliable_gene_loses_only_its_benign_missense_points(tmp_path, points, kept, note):
    proteins = [scored(PROTEIN, record=Record(unreliable=1)), scored(OTHER)]
    merged = tmp_path / "merged"
    assert (
        cli.run(
            [
                "precompute",
                "merge",
                f"--store={merged}",
                str(write_store(tmp_path / "a", proteins, points)),
            ]
        )
        == 0
    )
    annotator = Annotator(merged)
    found = annotator.score_sequence(PROTEIN, 4, "W", "A")
    assert (found.acmg, found.note) == (kept, note) and found.gae is not None
    assert annotator.score_sequence(PROTEIN, 4, "W", "").acmg == points
    assert annotator.score_sequence(OTHER, 2, "S", "A").acmg == points
