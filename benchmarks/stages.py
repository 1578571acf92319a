"""The shell command of each precompute stage and export, and the inputs that they need."""

import gzip
import shutil
import sys
import tarfile
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pandas as pd

from annotator.genome.transcripts import PACKAGED_INDEX, Transcripts
from annotator.scoring.store import PACKAGED_STORE
from annotator.support.files import published
from benchmarks import packaged
from benchmarks.peers import THREADS, shell
from precompute.fetch.services import MANE_PROTEINS, MANE_SUMMARY, URLS
from precompute.sources.label_tables import read_table

FEW, MANY = 10, 100  # proteins
LONGEST = 500  # residues
SUMMARY = "transcripts/MANE.GRCh38.v1.5.summary.txt.gz"


def _panel(data: Path, labels: pd.DataFrame) -> pd.DataFrame:
    """MANE's rows for the short proteins that have the most training labels, by length."""
    index = Transcripts([PACKAGED_INDEX])
    genes = labels.loc[labels["split"] == "train", "gene"].value_counts().index[: 10 * MANY]
    proteins = {g: index.protein(found[0]) for g in genes if len(found := index.named(g)) == 1}
    short = [gene for gene, protein in proteins.items() if len(protein) <= LONGEST][:MANY]
    short.sort(key=lambda gene: len(proteins[gene]))
    mane = read_table(data / SUMMARY, ["symbol"]).drop_duplicates("symbol").set_index("symbol")
    return mane.loc[short].assign(protein=[proteins[gene] for gene in short])


def _own_alignments(panel: pd.DataFrame, source: Path, target: Path) -> Path:
    """Kept between runs, since the source takes long to inflate."""
    wanted = {name.partition(".")[0] for name in panel["ensembl_nuc"]}
    if not target.exists():
        with (
            published(target) as draft,
            tarfile.open(source) as whole,
            tarfile.open(draft, "w") as part,
        ):
            for member in (member for member in whole if Path(member.name).stem in wanted):
                part.addfile(member, whole.extractfile(member))
    return target


def _serve(reply: bytes) -> str:
    """The URL of a server that gives every request this reply, for as long as the process lives."""

    class Replay(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response_only(HTTPStatus.OK)
            self.end_headers()
            self.wfile.write(reply)

    server = HTTPServer(("127.0.0.1", 0), Replay)
    Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"


def _fetch_arguments(data: Path, panel: pd.DataFrame, target: Path) -> list[object]:
    """With MANE's files in place, only gene trees are asked for."""
    mane = target / MANE_SUMMARY.folder
    mane.mkdir(parents=True)
    shutil.copyfile(data / SUMMARY, mane / Path(MANE_SUMMARY.address).name)
    fasta = "".join(">" + panel["ensembl_prot"] + "\n" + panel["protein"] + "\n")
    (mane / Path(MANE_PROTEINS.address).name).write_bytes(gzip.compress(fasta.encode()))
    url = _serve((data / "services/ensembl_genetree_ENSGT00390000003602.json").read_bytes())
    return [target, "--only=alignments", *(word for name in URLS for word in ("--url", name, url))]


def stages(data: Path, folder: Path) -> dict[str, str]:
    """To be run once each and in order, while this process lives: cold builds fill the caches."""
    out = folder / "stages"
    shutil.rmtree(out, ignore_errors=True)
    out.mkdir(parents=True)
    clinvar, mammals = data / "missense/clinvar.tsv.gz", data / "alignments/mammals.tar.xz"
    labels = read_table(clinvar, ["gene"])
    panel = _panel(data, labels)
    for count in FEW, MANY:
        step = MANY // count
        (out / f"{count}.txt").write_text("\n".join(panel.index[step // 2 :: step]))
    labels = labels[labels["gene"].isin(panel.index)]
    labels.to_csv(out / "labels.tsv", sep="\t", index=False)
    own = _own_alignments(panel, mammals, folder / f"alignments-{MANY}.tar")

    def ours(*words: object) -> str:
        return shell(sys.executable, "-m", "annotator", *words)

    def stage(*words: object) -> str:
        return ours("precompute", *words)

    def sources(count: int, alignments: Path = own) -> list[str]:
        given = [f"--structures={data}/structures/contacts.h5", f"--alignments={alignments}"]
        return [*given, f"--cache={out}/cache-{count}", f"--workers={THREADS}", "--device=cpu"]

    def build(count: int, name: str, alignments: Path = own) -> str:
        chosen = [f"--store={out}/{name}-{count}", f"--genes={out}/{count}.txt"]
        return stage("build", "--replace-packaged", *chosen, *sources(count, alignments))

    fetch = stage("fetch", f"--genes={out}/{MANY}.txt", *_fetch_arguments(data, panel, out / "got"))
    return {
        "transcripts, all of MANE": stage(*packaged.arguments("index", data, out / "index", out)),
        f"fetch, {MANY} gene trees from a local server": f"no_proxy=127.0.0.1 {fetch}",
        f"build, {FEW} proteins": build(FEW, "cold"),
        f"build, {MANY} proteins": build(MANY, "cold"),
        f"build, {FEW} proteins, cached": build(FEW, "cached"),
        f"build, {MANY} proteins, cached": build(MANY, "cached"),
        f"build, {FEW} proteins, cached, from all alignments": build(FEW, "bulk", mammals),
        f"train, {len(labels):,} labels in {MANY} proteins, cached": stage(
            "train", out / "labels.tsv", f"--output={out}/model", *sources(MANY)
        ),
        "evaluate, ClinVar's missense test": stage(
            "evaluate", clinvar, "--compare=alphamissense", f"--output={out}/report"
        ),
        f"merge, {MANY} proteins and all of MANE": stage(
            "merge", f"--store={out}/merged", out / f"cold-{MANY}", PACKAGED_STORE
        ),
        "verify, all of MANE": stage("verify"),
        "export for VEP, all of MANE": ours("export", "--format=vep", "-o", out / "vep.tsv.gz"),
        "export of sites, all of MANE": ours(
            "export", "--format=sites", "-o", out / "sites.vcf.gz"
        ),
    }
