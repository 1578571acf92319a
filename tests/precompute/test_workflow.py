"""Runs the Snakemake workflow on this machine, with the real commands."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import precompute
from annotator.genome.sequences import digest
from precompute.stores.merging import verify
from tests.builders.services import PROTEOME, serving
from tests.builders.structures import random_protein

pytest.importorskip("snakemake")

WORKFLOW = Path(precompute.__file__).parent / "workflow"
COMMAND = [sys.executable, "-m", "annotator"]
PROTEINS = {f"P{n}": random_protein(20 + n, n) for n in range(4)}
# Records each call, and fails the second shard for as long as a file named `broken` exists.
WRAPPER = f"""
echo "$*" >> calls
case "$*" in *"--shard 2/2"*) [ -e broken ] && exit 1;; esac
exec {shlex.join(COMMAND)} "$@"
"""


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "my lab's $HOME"
    folder.mkdir()
    (folder / "proteins.fa").write_text("".join(f">{n}\n{s}\n" for n, s in PROTEINS.items()))
    return folder


def snakemake(folder, *arguments, **config):
    (folder / "config.json").write_text(json.dumps({"fasta": "proteins.fa", "shards": 2} | config))
    workflow = ["--snakefile", WORKFLOW / "Snakefile", "--configfile", "config.json"]
    return subprocess.run(
        [sys.executable, "-m", "snakemake", *workflow, *arguments],
        cwd=folder,
        env=os.environ | {"no_proxy": "127.0.0.1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )


def test_merged_store_equals_one_build_also_after_a_shard_failed(folder):
    (folder / "wrapper.sh").write_text(WRAPPER)
    (folder / "broken").touch()
    out = folder / "precomputed"
    with serving(PROTEINS) as server:
        server.faults[PROTEOME] = ["cut"]
        config = {"urls": server.urls, "command": "sh wrapper.sh", "device": "cpu"}
        failed = snakemake(folder, "--cores", "1", "--keep-going", **config)
        assert failed.returncode and not (out / "store").exists(), failed.stdout
        (folder / "broken").unlink()
        (folder / "calls").unlink()
        mended = snakemake(folder, "--cores", "1", **config)
    assert mended.returncode == 0, [log.read_text() for log in out.glob("logs/*")]
    calls = (folder / "calls").read_text().splitlines()
    assert [call.split()[1] for call in calls] == ["build", "merge", "verify"]
    assert "--shard 2/2" in calls[0] and (out / "store.verified").exists()

    sources = [f"--{kind}={out / 'fetched' / kind}" for kind in ("structures", "alignments")]
    build = ["precompute", "build", "--store=single", "--fasta=proteins.fa", "--device=cpu"]
    subprocess.run([*COMMAND, *build, *sources], cwd=folder, check=True)
    # A store's files are named by their checksums, so equal manifests mean equal bytes.
    assert (out / "store/manifest.json").read_text() == (
        folder / "single/manifest.json"
    ).read_text()
    assert verify(out / "store") == set(map(digest, PROTEINS.values()))


def test_slurm_profile_plans_gpu_shards_and_local_sources_need_no_fetch(folder):
    pytest.importorskip("snakemake_executor_plugin_slurm")
    (folder / "models").mkdir()
    arguments = "--dry-run", "--profile", WORKFLOW / "slurm"
    plan = snakemake(folder, *arguments, structures="models", alignments=[])
    assert plan.returncode == 0, plan.stdout
    assert plan.stdout.count("gpu=1") == plan.stdout.count("rule shard:") == 2
    assert "rule fetch:" not in plan.stdout


@pytest.mark.parametrize(
    ("config", "message"),
    [({"shard": 3}, "'shard' was unexpected"), ({"genes": "genes.txt"}, "set only one of")],
)
def test_a_wrong_setting_stops_it_before_any_job(folder, config, message):
    plan = snakemake(folder, "--dry-run", **config)
    assert plan.returncode and message in plan.stdout
