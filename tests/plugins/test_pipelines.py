"""The workflow files' commands, filled in by Groovy or miniwdl and run by bash, with no engine."""

import configparser
import gzip
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pysam
import pytest

from annotator import __version__, cli
from annotator.scoring.store import PACKAGED_STORE
from tests.builders.paths import ROOT

MODULE = ROOT / "plugins/nf-core/vcfannotate"
VCF = MODULE / "tests/two_variants.vcf"
SAMPLE = '-O\'Neil "$(false)" `false` & [1]'


def bash(script, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = ["bash", "-euo", "pipefail", "-c", script]
    environment = os.environ | {"PATH": path, "PYTHONPATH": str(ROOT)}
    return subprocess.run(
        run, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


@pytest.fixture
def cadd(tmp_path):
    (tmp_path / "inputs").mkdir()
    path = tmp_path / "inputs/cadd.tsv"
    path.write_text("##CADD GRCh38-v1.6\n#Chrom\tPos\tRef\tAlt\tPHRED\n17\t7675088\tC\tT\t25\n")
    return pysam.tabix_index(str(path), seq_col=0, start_col=1, end_col=1)


def assert_annotated(path, *options):
    expected = path.with_name("expected.vcf")
    assert cli.run([str(VCF), f"-o{expected}", *options]) == 0
    assert gzip.decompress(path.read_bytes()) == expected.read_bytes()


@pytest.mark.skipif(not shutil.which("groovy"), reason="needs Groovy")
@pytest.mark.parametrize(
    ("block", "with_options"), [("script", False), ("script", True), ("stub", False)]
)
def test_nextflow_block_writes_the_declared_outputs(tmp_path, cadd, block, with_options):
    staged = {"vcf": VCF, "cadd": cadd, "cadd.tbi": f"{cadd}.tbi", "store": PACKAGED_STORE}
    for ending, target in staged.items():
        (tmp_path / f"{SAMPLE}.{ending}").symlink_to(target)
    source = (MODULE / "main.nf").read_text()
    functions = source.split("process ")[0]
    body = re.search(rf'{block}:(.*?""".*?""")', source, re.DOTALL)[1]
    (tmp_path / "block.groovy").write_text(f"""{functions}
        meta = [id: System.in.text]
        task = [ext: [:], cpus: 2]
        vcf = meta.id + ".vcf"
        cadd = {'meta.id + ".cadd"' if with_options else "[]"}
        store = {'meta.id + ".store"' if with_options else "[]"}
        print({{ {body} }}())
    """)
    script = subprocess.check_output(["groovy", tmp_path / "block.groovy"], input=SAMPLE, text=True)
    bash(script, tmp_path)
    endings = re.findall(r'path\("\$\{prefix\}(.*?)"', source)
    outputs = {f"{SAMPLE}.scored{ending}" for ending in endings}
    assert {path.name for path in tmp_path.glob("*.scored*")} == outputs
    if block == "script":
        options = [f"--{name}={tmp_path / SAMPLE}.{name}" for name in ("cadd", "store")]
        assert_annotated(tmp_path / f"{SAMPLE}.scored.vcf.gz", *options * with_options)


def test_modules_version_command_prints_the_bare_number(tmp_path):
    command = re.search(r'eval\("(.*?)"\)', (MODULE / "main.nf").read_text())[1]
    assert bash(command, tmp_path) == f"{__version__}\n"


def test_module_description_lists_the_modules_channels():
    yaml = pytest.importorskip("yaml")
    source = (MODULE / "main.nf").read_text()
    meta = yaml.safe_load((MODULE / "meta.yml").read_text())
    inputs = re.findall(r"(?:val|path)\((\w+)\)", source.split("output:")[0])
    assert [name for channel in meta["input"] for item in channel for name in item] == inputs
    assert list(meta["output"]) == re.findall(r"emit: (\w+)", source)


@pytest.mark.parametrize("with_options", [False, True])
def test_wdl_command_writes_the_declared_outputs(tmp_path, cadd, with_options):
    wdl = pytest.importorskip("WDL")
    (task,) = wdl.load(str(ROOT / "plugins/wdl/vcf_annotate.wdl")).tasks
    vcf = shutil.copy(VCF, tmp_path / f"inputs/{SAMPLE}.vcf")
    inputs, options = {"vcf": str(vcf), "docker": "unused", "disk_gb": 1}, []
    if with_options:
        inputs |= {"cadd": cadd, "cadd_index": shutil.move(f"{cadd}.tbi", tmp_path)}
        inputs |= {"assembly": "GRCh38", "store_files": list(map(str, PACKAGED_STORE.iterdir()))}
        options = [f"--cadd={tmp_path}/cadd/cadd.tsv.gz", f"--store={PACKAGED_STORE}"]

    class Library(wdl.StdLib.Base):
        def _virtualize_filename(self, filename):
            return filename

    library = Library("1.0", write_dir=str(tmp_path))
    values = wdl.values_from_json(inputs, task.available_inputs)
    for given in task.inputs:
        if given.name not in inputs:
            default = given.expr.eval(values, library) if given.expr else wdl.Value.Null()
            values = values.bind(given.name, default)
    bash(task.command.eval(values, library).value, tmp_path)
    outputs = [tmp_path / output.expr.eval(values, library).value for output in task.outputs]
    assert all(path.stat().st_size for path in outputs)
    assert_annotated(tmp_path / f"{SAMPLE}.scored.vcf.gz", *options)


def test_packaging_follows_the_release():
    setup = configparser.ConfigParser()
    setup.read(ROOT / "setup.cfg")
    recipe = (ROOT / "plugins/conda/meta.yaml").read_text()
    for requirement in setup["options"]["install_requires"].split():
        assert requirement.replace(">=", " >=") + "\n" in recipe
    assert f'version: "{__version__}"' in recipe
    for path in (
        MODULE / "main.nf",
        MODULE / "environment.yml",
        ROOT / "plugins/docker/Dockerfile",
    ):
        assert re.findall(r"vcf-annotate[:=]([\d.]+)", path.read_text()) == [__version__]
