"""Downloads are tried against a server on loopback, never against the real services."""

import json
import socket
import time
import zipfile

import click
import pytest

from annotator.errors import InputError
from precompute.commands import fetch
from precompute.sources.alignments import read_alignments
from precompute.sources.structures import read_structures
from tests.builders.paths import DATA, needs_data
from tests.builders.services import (
    COMPARA,
    GYM,
    IDS,
    MANE,
    PREDICTION,
    PROTEOME,
    TREE,
    replies,
    serving,
)
from tests.builders.structures import cif, pdb, random_protein, tar

PROTEINS = {"ONE": random_protein(40, 1), "TWO": random_protein(30, 2), "LONG": "MA" * 1400}


@pytest.fixture
def server(monkeypatch):
    resolve = socket.getaddrinfo

    def loopback_only(host, *arguments, **options):
        assert host == "127.0.0.1"
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", loopback_only)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving(PROTEINS) as server:
        server.waits = []
        monkeypatch.setattr(time, "sleep", server.waits.append)
        yield server


@pytest.fixture
def run(server, tmp_path):
    def run(*arguments, genes=None):
        if genes:
            (tmp_path / "genes.txt").write_text(genes)
            arguments += ("--genes", str(tmp_path / "genes.txt"))
        urls = [word for pair in server.urls.items() for word in ("--url", *pair)]
        fetch.command.main([str(tmp_path / "out"), *urls, *arguments], standalone_mode=False)
        return tmp_path / "out"

    return run


def sequences(folder, read=read_structures):
    return sorted(record.sequence for record in read(folder, pytest.fail))


BOTH = sorted([PROTEINS["ONE"], PROTEINS["TWO"]])


@pytest.mark.parametrize("genes", [None, "one\nNM_2\n"])
def test_what_is_fetched_can_be_read_and_is_not_fetched_again(run, server, genes):
    out = run(genes=genes)
    assert sequences(out / "structures") == BOTH
    assert sequences(out / "alignments", read_alignments) == BOTH
    assert len(list(out.glob("mane/*"))) == 4 and len(list(out.glob("proteingym/*.zip"))) == 1
    assert (PROTEOME in server.asked) == (COMPARA in server.asked) == (genes is None)
    assert not list(out.rglob(".*"))
    server.asked.clear()
    run(genes=genes)
    assert not server.asked


def test_what_no_service_has_is_named_and_is_no_failure(run, server, capsys):
    del server.files[PREDICTION.format(2)]
    assert sequences(run(genes="ONE,TWO,LONG,NOPE") / "structures") == [PROTEINS["ONE"]]
    said = capsys.readouterr().err
    assert "no MANE protein for NOPE" in said
    assert "TWO: AlphaFold DB has no model" in said
    assert "LONG: so long a protein is only in AlphaFold's bulk file" in said
    assert "LONG: Ensembl has no gene tree" in said
    assert "structures: have 1 of 3" in said


def test_a_list_without_any_known_gene_is_an_error(run):
    with pytest.raises(InputError, match="no MANE protein for NOPE"):
        run(genes="nope")


def test_the_model_of_a_much_shorter_isoform_is_named(run, server, capsys):
    listed = [{"sequence": PROTEINS["ONE"][:20], "cifUrl": "/files/Q1-2.cif"}]
    server.files[PREDICTION.format(1)] = json.dumps(listed).encode()
    run("--only", "structures", genes="ONE")
    assert "ONE: the nearest isoform's model covers only 41%" in capsys.readouterr().err


@pytest.mark.parametrize("lost", [IDS, MANE + "summary.txt.gz"])
def test_a_failed_list_of_ids_ends_only_what_needs_it(run, server, tmp_path, lost):
    del server.files[lost]
    with pytest.raises(InputError, match="some downloads failed"):
        run(genes="ONE")
    assert list(tmp_path.glob("out/proteingym/*.zip"))
    assert bool(list(tmp_path.glob("out/alignments/*"))) == (lost == IDS)


def test_a_busy_service_is_waited_for(run, server):
    server.faults[TREE.format(1)] = [429, 503, "cut"]
    out = run("--only", "alignments", genes="ONE")
    assert sequences(out / "alignments", read_alignments) == [PROTEINS["ONE"]]
    assert server.waits[0] == 7


@pytest.mark.parametrize("ranges", [True, False])
def test_a_cut_transfer_goes_on(run, server, ranges):
    server.faults[PROTEOME], server.ranges = ["cut", "cut"], ranges
    [path] = run("--only", "structures").glob("structures/*")
    size = len(server.files[PROTEOME])
    assert path.read_bytes() == server.files[PROTEOME]
    third = size * 3 // 4 if ranges else size // 2
    assert server.asked[PROTEOME] == [None, f"bytes={size // 2}-", f"bytes={third}-"]


@pytest.mark.parametrize("changed", [False, True])
def test_a_later_run_resumes_unless_the_file_has_changed(run, server, tmp_path, capsys, changed):
    server.faults[PROTEOME] = ["cut", "mute", "mute"]
    with pytest.raises(InputError, match="run the same command again"):
        run("--only", "structures", "--retries", "1")
    assert "keeps breaking off" in capsys.readouterr().err
    assert not list(tmp_path.glob("out/structures/[!.]*"))
    if changed:
        server.files[PROTEOME] = tar({"new.pdb.gz": pdb("MKTAY")})
    assert sequences(run("--only", "structures") / "structures") == (["MKTAY"] if changed else BOTH)
    assert server.asked[PROTEOME][-1] is not None


def test_an_interrupted_check_does_not_cost_the_download(run, server, monkeypatch):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(click.Abort):
        patch.setattr(zipfile.ZipFile, "testzip", interrupt)
        run("--only", "proteingym")
    [path] = run("--only", "proteingym").glob("proteingym/*")
    assert path.read_bytes() == server.files[GYM]
    assert server.asked[GYM] == [None, f"bytes={len(server.files[GYM])}-"]


@pytest.mark.parametrize(
    "name", [PROTEOME, COMPARA, GYM, "/files/Q1.cif", PREDICTION.format(1), TREE.format(1)]
)
@pytest.mark.parametrize("body", [b"<html>Down for maintenance</html>", b"{}1", b""])
def test_an_error_page_is_never_kept(run, server, tmp_path, capsys, name, body):
    server.files[name] = body
    with pytest.raises(InputError, match="some downloads failed"):
        run(genes=None if name in (PROTEOME, COMPARA) else "ONE")
    assert f"{name} sent a damaged or foreign file" in capsys.readouterr().err
    assert body not in [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]


@pytest.mark.parametrize("in_header", [False, True])
def test_a_flipped_byte_inside_the_tar_is_found(run, server, capsys, in_header):
    content = server.files[PROTEOME] = bytearray(server.files[PROTEOME])
    content[content.index(b"AF-Q2") if in_header else 700] ^= 1
    with pytest.raises(InputError):
        run("--only", "structures")
    assert "damaged" in capsys.readouterr().err


def test_one_failure_does_not_stop_the_rest(run, server, tmp_path, capsys):
    del server.files["/files/Q1.cif"], server.files[GYM]
    with pytest.raises(InputError):
        run(genes="ONE\nTWO")
    assert capsys.readouterr().err.count("answered 404") == 2
    assert sequences(tmp_path / "out/structures") == [PROTEINS["TWO"]]


def test_a_service_that_is_down_is_given_up(run, server, capsys):
    server.files = replies({f"G{n}": "MKTAY" for n in range(5)})
    server.faults |= {TREE.format(n): [503] * 9 for n in range(1, 6)}
    with pytest.raises(InputError):
        run("--only", "alignments", "--retries", "2", genes="G0,G1,G2,G3,G4")
    assert [len(server.asked[TREE.format(n)]) for n in range(1, 6)] == [3, 3, 3, 0, 0]
    assert "stopped after 3 failures" in capsys.readouterr().err


def test_a_name_from_a_service_stays_inside_the_folder(run, server):
    server.files = replies({"../../X": "MKTAY"})
    [path] = run("--only", "structures", genes="NM_1").glob("structures/*")
    assert path.name == "%2E%2E%2F%2E%2E%2FX_ENSP01.cif"


@needs_data
@pytest.mark.parametrize("field", ["sequence", "uniprotSequence"])
def test_recorded_replies(run, server, field):
    entries = json.loads((DATA / "services/afdb_api_prediction_P05067.json").read_text())
    app = next(e["sequence"] for e in entries if e["uniprotAccession"] == "P05067")
    server.files = replies({"APP": app[:100] + "W" + app[101:]})
    for entry in entries:
        path = "/files/" + entry["cifUrl"].rpartition("/")[2]
        entry["cifUrl"], server.files[path] = server.base + path, b"another isoform"
        del entry[field]
    server.files["/files/AF-P05067-F1-model_v6.cif"] = cif(pdb(app)).encode()
    server.files[PREDICTION.format(1)] = json.dumps(entries).encode()
    tree = DATA / "services/ensembl_genetree_ENSGT00390000003602.json"
    server.files[TREE.format(1)] = tree.read_bytes()
    server.faults[TREE.format(1)] = [429, "cut"]
    out = run(genes="APP")
    assert sequences(out / "structures") == [app]
    assert [len(s) for s in sequences(out / "alignments", read_alignments)] == [3418]
