"""Times vcf-annotate beside its peers, and prints the tables of docs/speed.md."""

import subprocess
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

import click
import psutil

from annotator.commands import options
from benchmarks import peers
from benchmarks.peers import ANNOTATE, FLOOR, OURS, PEERS, shell
from benchmarks.stages import stages
from benchmarks.workloads import Workloads

RUNS = 3  # of ours, whose median is shown
PATIENCE = {ANNOTATE: 20}  # a peer is stopped at this many times our time
USUAL_PATIENCE = 3
_TIMED_OUT = 124
_SAMPLE_EVERY = 1  # second


class Case(NamedTuple):
    source: str
    target: str = "vcf.gz"
    option: str = ""
    peers: tuple[str, ...] = PEERS
    patient: bool = False


CASES = {
    "panel": Case("panel.vcf.gz", patient=True),
    "exome": Case("exome.vcf.gz", patient=True),
    "exome, whole table": Case("exome.vcf.gz", option="whole", peers=(ANNOTATE,), patient=True),
    "genome": Case("genome.vcf.gz"),
    "genome, whole table": Case("genome.vcf.gz", option="whole", peers=(ANNOTATE,), patient=True),
    "gVCF": Case("gvcf.vcf.gz"),
    "cohort": Case("cohort.vcf.gz"),
    "coding": Case("coding.vcf.gz"),
    "coding, whole table": Case("coding.vcf.gz", option="whole", peers=(ANNOTATE,), patient=True),
    "coding, SNVs only": Case("snvs.vcf.gz"),
    "coding, shuffled": Case("shuffled.vcf.gz", peers=("SnpSift", "cyvcf2 loop")),
    "population, whole table": Case(
        "population.vcf.gz", option="whole", peers=(ANNOTATE,), patient=True
    ),
    "codon pairs, whole table": Case(
        "pairs.vcf.gz", option="whole", peers=(ANNOTATE,), patient=True
    ),
    "long CSQ": Case("csq.vcf.gz"),
    "exome, --cadd": Case("exome.vcf.gz", option="--cadd", peers=("vcfanno",), patient=True),
    "tenth": Case("tenth.vcf.gz", patient=True),
    "tenth, text to text": Case("tenth.vcf", "vcf"),
    "tenth, text to BGZF": Case("tenth.vcf"),
    "tenth, BGZF to text": Case("tenth.vcf.gz", "vcf"),
    "tenth, gzip to BGZF": Case("tenth.gzip.gz"),
    "tenth, pipe": Case("tenth.vcf", "vcf", "pipe"),
    "tenth, --write-index": Case("tenth.vcf.gz", option="--write-index"),
    "tenth, BCF to BCF": Case("tenth.bcf", "bcf", peers=(ANNOTATE,)),
    "tenth, BGZF to BCF": Case("tenth.vcf.gz", "bcf", peers=(ANNOTATE,)),
    "tenth, BCF to BGZF": Case("tenth.bcf", peers=(ANNOTATE,)),
    "tenth, BCF to text": Case("tenth.bcf", "vcf", peers=(ANNOTATE,)),
}


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    stopped: bool

    def __str__(self) -> str:
        return f"> {self.seconds:.1f}" if self.stopped else f"{self.seconds:.2f}"


def _has_ended(process: subprocess.Popen[bytes]) -> bool:
    with suppress(subprocess.TimeoutExpired):
        process.wait(_SAMPLE_EVERY)
    return process.returncode is not None


def _bytes_of_children(pid: int) -> int:
    """Counts a page that several of them share only once."""
    with suppress(psutil.Error):
        children = psutil.Process(pid).children(recursive=True)
        return sum(child.memory_full_info().pss for child in children)
    return 0


def timed(line: str, limit: float = 0) -> Timing:
    """Gives the wall time and the peak memory. A limit of 0 is none.

    The memory is that of the largest process, or of all together if a sample finds that greater.
    """
    # Not on standard error, where the children of a stopped peer may still write.
    with NamedTemporaryFile("r") as figures, NamedTemporaryFile("r", errors="replace") as messages:
        timer = ["time", "--format", "%e %M", "--output", figures.name, "timeout", str(limit)]
        command, together = [*timer, "bash", "-o", "pipefail", "-c", line], 0
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=messages) as process:
            while not _has_ended(process):
                together = max(together, _bytes_of_children(process.pid))
        if process.returncode not in (0, _TIMED_OUT):
            messages.seek(0)
            raise click.ClickException(f"{line}\nfailed: {messages.read()[-2000:]}")
        seconds, kibibytes = map(float, figures.read().split()[-2:])
    return Timing(seconds, max(kibibytes * 1024, together) / 1e6, process.returncode == _TIMED_OUT)


def _row(cells: Iterable[object]) -> None:
    click.echo(f"| {' | '.join(map(str, cells))} |")


def _heading(*names: str) -> None:
    click.echo()
    _row(names)
    _row(["---"] * len(names))


def _beside_peers(files: Workloads, case: Case, tools: tuple[str, ...], patient: bool) -> list[str]:
    source, target = files[case.source], files.folder / f"out.{case.target}"

    def run(tool: str, limit: float = 0) -> Timing:
        line = peers.command(tool, files, source, target, case.option)
        target.unlink(missing_ok=True)
        return timed(line, 0 if patient or case.patient else limit)

    floor = run(FLOOR)
    ours = sorted(run(OURS) for _ in range(RUNS))[RUNS // 2]
    theirs = {}
    for tool in (tool for tool in case.peers if tool in tools):
        try:
            theirs[tool] = run(tool, ours.seconds * PATIENCE.get(tool, USUAL_PATIENCE))
        except click.ClickException as error:  # its cell stays empty
            error.show()

    def ratio(peer: Timing | None) -> str:
        return f"{'> ' * peer.stopped}{peer.seconds / ours.seconds:.1f}" if peer else ""

    cells = (floor, ours, f"{ours.megabytes:.0f}", *(theirs.get(tool, "") for tool in PEERS))
    fastest = min(theirs.values(), default=None)
    return [*map(str, cells), ratio(fastest), ratio(theirs.get(ANNOTATE))]


def _alone(files: Workloads) -> dict[str, str]:
    """What no peer does."""
    python, exome = sys.executable, files["exome.vcf.gz"]
    ours, target = [python, "-m", "annotator"], files.folder / "out.vcf"
    part, dense = files["part.vcf.gz"], files["dense.tsv.gz"]
    piece, annotated = files["piece.vcf.gz"], files["annotated.tsv.gz"]
    lookup = [*ours, "lookup", "--threads", peers.THREADS, "--table"]
    loop = [python, "-m", "benchmarks.loops"]

    def piped(name: str, copies: int) -> str:
        joined = shell("bcftools", "concat", "--naive-force", *[files[name]] * copies)
        return f"{joined} | {shell(*ours, '-', '--threads', peers.THREADS)}"

    return {
        "import h5py": shell(python, "-c", "import h5py"),
        "one record": shell(*ours, files["one.vcf.gz"]),
        "part": shell(*ours, part),
        "part, --cadd as dense as the real file": shell(*ours, part, "--cadd", dense),
        "part, tabix -R on that file": shell("tabix", "-R", files.regions("part"), dense),
        "piece, --cadd in the annotated layout": shell(*ours, piece, "--cadd", annotated),
        "piece, tabix -R on that file": shell("tabix", "-R", files.regions("piece"), annotated),
        "exome, piped": piped("exome.vcf.gz", 1),
        "exome, piped 10 times over": piped("exome.vcf.gz", 10),
        "genome, piped": piped("genome.vcf.gz", 1),
        "genome, piped 10 times over": piped("genome.vcf.gz", 10),
        "exome, lookup --table": shell(*lookup, files.variant_table("exome")),
        "coding, lookup --table of 500,000 rows": shell(*lookup, files.variant_table("coding")),
        "exome, lookup of its c. names": shell(*lookup, files.names("HGVSC")),
        "exome, lookup of its p. names": shell(*lookup, files.names("HGVSP")),
        "exome, --tsv": shell(*ours, exome, "--tsv", files.folder / "out.tsv"),
        "exome, --report": shell(*ours, exome, "--report", files.folder / "out.html"),
        "cohort, --tsv --samples all": shell(
            *ours, files["cohort.vcf.gz"], "--samples=all", "--tsv", files.folder / "out.tsv"
        ),
        "exome, cyvcf2 without us": shell(*loop, "copy", exome, target),
        "exome, API in batches": shell(*loop, "batched", exome, target),
        "exome, API record by record": shell(*loop, "single", exome, target),
    }


@click.command()
@click.argument("names", nargs=-1)
@click.option("--data", type=options.FOLDER, default="../shared/data", show_default=True)
@click.option("--folder", type=options.NEW_FOLDER, default="build/speed", show_default=True)
@click.option("--without", multiple=True, type=click.Choice(PEERS), help="Leave a peer out.")
@click.option("--patient", is_flag=True, help="Let every peer finish.")
def main(
    names: tuple[str, ...], data: Path, folder: Path, without: tuple[str, ...], patient: bool
) -> None:
    """Time every workload, or those whose name holds one of NAMES."""

    def chosen(name: str) -> bool:
        return not names or any(part in name for part in names)

    folder.mkdir(parents=True, exist_ok=True)
    files, tools = Workloads(data, folder), tuple(p for p in PEERS if p not in without)
    _heading("seconds", FLOOR, OURS, "its MB", *PEERS, "fastest peer / ours", "annotate / ours")
    for name in filter(chosen, CASES):
        _row([name, *_beside_peers(files, CASES[name], tools, patient)])
    _heading("", "seconds", "MB")
    for name, line in _alone(files).items():
        if chosen(name):
            found = sorted(timed(line) for _ in range(RUNS))[RUNS // 2]
            _row([name, found, f"{found.megabytes:.0f}"])
    if chosen("precompute"):  # all or none, since later stages read what earlier ones wrote
        _heading("precompute", "seconds", "MB")
        for name, line in stages(data, folder).items():
            _row([name, found := timed(line), f"{found.megabytes:.0f}"])


if __name__ == "__main__":
    main()
