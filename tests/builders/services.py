"""A server on this machine that imitates the download services."""

import io
import json
import threading
import zipfile
from collections import defaultdict
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from zlib import crc32

from precompute.fetch import services
from tests.builders.structures import cif, file_bytes, gene_tree, pdb, tar

MANE = "/mane/release_1.5/MANE.GRCh38.v1.5."
IDS = "/uniprot/" + services.UNIPROT_IDS.address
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
        if len(protein) > 2700:  # as for DMD, only a short isoform is listed
            short = [{"sequence": protein[:600], "cifUrl": "/files/short.cif"}]
            files |= {PREDICTION.format(n): json.dumps(short)}
            files |= {"/files/short.cif": cif(pdb(protein[:600]))}
        else:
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
    return {name: file_bytes(name, text) for name, text in files.items()} | {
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
            return self.answer(fault, headers=[("Retry-After", "7.0")] if fault == 429 else [])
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
        server.urls = {name: f"{server.base}/{name}" for name in services.URLS}
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
