"""Downloads are tried against a server on loopback, never against the real services."""

import io
import json
import socket
import threading
import time
import zipfile
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from zlib import crc32

import click
import pytest
from test_alignments import gene_tree
from test_structures import DATA, cif, needs_data, pdb, random_protein, saved, tar

from annotator.errors import InputError
from precompute.commands import fetch
from precompute.sources import fetch_services
from precompute.sources.alignments import read_alignments
from precompute.sources.genes import read_gene_list
from precompute.sources.structures import read_structures

PROTEINS = {"ONE": random_protein(40, 1), "TWO": random_protein(30, 2), "LONG": "MA" * 1400}
MANE = "/mane/release_1.5/MANE.GRCh38.v1.5."
IDS = "/uniprot/" + fetch_services.UNIPROT_IDS.address
PROTEOME = "/alphafold-bulk/v6/UP000005640_9606_HUMAN_v6.tar"
COMPARA = (
    "/ensembl-bulk/release-116/emf/ensembl-compara/homologies/"
    "Compara.116.protein_default.aa.fasta.gz"
)
GYM = "/proteingym/ProteinGym_v1.3/clinical_ProteinGym_substitutions.zip"
PREDICTION = "/alphafold-api/prediction/Q{}"
TREE = (
    "/ensembl-api/genetree/member/id/homo_sapiens/ENSG0{}"
    "?aligned=1&sequence=protein&content-type=application/json"
)


def replies(proteins):
    """What the services would hold, if these were all the human proteins."""
    summary = "#NCBI_GeneID\tEnsembl_Gene\tHGNC_ID\tsymbol\tRefSeq_nuc\tRefSeq_prot\t"
    summary += "Ensembl_nuc\tEnsembl_prot\n"
    fasta = ids = compara = ""
    files, models = {}, {}
    for n, (symbol, protein) in enumerate(proteins.items(), 1):
        summary += f"{n}\tENSG0{n}.9\tHGNC:{n}\t{symbol}\tNM_{n}.2\tNP_{n}.1\t"
        summary += f"ENST0{n}.3\tENSP0{n}.4\n"
        fasta += f">ENSP0{n}.4 pep\n{protein}\n"
        ids += f"Q{n}\tGene_Name\t{symbol}\nQ{n}-2\tEnsembl_PRO\tENSP0{n}.3\n"
        if len(protein) <= 2700:
            isoforms = {f"Q{n}-3": protein + "GG", f"Q{n}": protein, f"Q{n}-2": protein[:20]}
            entries = [{"sequence": s, "cifUrl": f"/files/{a}.cif"} for a, s in isoforms.items()]
            rows = {f"ENSMUSP0{n}": "W" + protein[1:], f"ENSP0{n}": protein}
            files |= {PREDICTION.format(n): json.dumps(entries), TREE.format(n): gene_tree(rows)}
            files |= {f"/files/{a}.cif": cif(pdb(s)) for a, s in isoforms.items()}
            models[f"AF-Q{n}-F1-model_v6.pdb.gz"] = pdb(protein)
            compara += "".join(f">{name}\n{row}\n" for name, row in rows.items()) + "//\n"
    files |= {MANE + "summary.txt.gz": summary, MANE + "ensembl_protein.faa.gz": fasta}
    files |= {MANE + "refseq_genomic.gff.gz": "##gff\n", MANE + "refseq_rna.fna.gz": ">NM_1\nA\n"}
    files |= {IDS: ids, COMPARA: compara}
    gym = io.BytesIO()
    with zipfile.ZipFile(gym, "w") as archive:
        archive.writestr("NP_1.csv", "mutant,DMS_bin_score\nM1A,1\n")
    return {name: saved(name, text) for name, text in files.items()} | {
        PROTEOME: tar(models),
        GYM: gym.getvalue(),
    }


class Replay(BaseHTTPRequestHandler):
    """A fault is a status, or "cut" for half of what was promised, or "mute" for none of it."""

    def log_message(self, *arguments):
        pass

    def answer(self, status, body=b"", headers=(), fault=None):
        self.send_response(status)
        for header in [("Content-Length", len(body)), *headers]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body[: {"cut": len(body) // 2, "mute": 0}.get(fault)])

    def do_GET(self):
        self.server.asked[self.path].append(self.headers["Range"])
        faults, body = self.server.faults[self.path], self.server.files.get(self.path)
        fault = faults.pop(0) if faults else None
        if isinstance(fault, int):
            return self.answer(fault, headers=[("Retry-After", 7)] if fault == 429 else [])
        if body is None:
            return self.answer(400 if "genetree" in self.path else 404)
        version = f'"{crc32(body)}"'
        if self.server.ranges and self.headers["If-Range"] == version:
            rest = body[int(self.headers["Range"].removeprefix("bytes=").rstrip("-")) :]
            return self.answer(206 if rest else 416, rest, fault=fault)
        return self.answer(200, body, [("ETag", version)], fault)


@contextmanager
def serving(proteins):
    with HTTPServer(("127.0.0.1", 0), Replay) as server:
        server.files, server.ranges = replies(proteins), True
        server.asked, server.faults = defaultdict(list), defaultdict(list)
        server.base = f"http://127.0.0.1:{server.server_port}"
        server.urls = {name: f"{server.base}/{name}" for name in fetch_services.URLS}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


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


@pytest.mark.parametrize(
    "text",
    [
        "TP53\nBRCA1\nNM_000492.4\n",
        "\ufefftp53 \r\n\r\n'Brca1'\r\nTP53\r\nnm_000492.4",
        '"TP53", "BRCA1"; NM_000492.4,\n',
        "# genes\nTP53  # Li-Fraumeni, gene\nBRCA1\nNM_000492.4\n",
        "Gene\nTP53\nBRCA1\nNM_000492.4\n",
        'My panel;;\n;;\nNote;Gene Symbol;Gene\n"a;\nb";TP53;1\n;;\n;"BRCA1";2\n;NM_000492.4;3\n',
        "Genes,\nNote,Gene\n,TP53\nNote,Gene\n,BRCA1\n,NM_000492.4\n",
        "Type|Gene Symbol\ngene|TP53\ngene|BRCA1\ntranscript|NM_000492.4\n",
        "#id\tsymbol\n1\tTP53\n2\tBRCA1\n3\tNM_000492.4\n",
    ],
)
def test_gene_lists_as_people_save_them(tmp_path, text):
    (tmp_path / "genes.csv").write_bytes(text.encode())
    assert read_gene_list(tmp_path / "genes.csv") == ["TP53", "BRCA1", "NM_000492.4"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"gene\nTP53\n1-Mar\n", "line 3: '1-Mar' is not a gene"),
        (b"TP53\t17\n", "a column titled 'gene'"),
        (b"gene\n\n", "names no gene"),
        ("TP53\n".encode("utf-16"), "UTF-16"),
        (b'gene,note\nTP53,"open\nBRCA1,lost\n', "line 2: a quotation mark"),
    ],
)
def test_unusable_gene_lists(tmp_path, content, message):
    (tmp_path / "genes.csv").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_gene_list(tmp_path / "genes.csv")
