"""The shell command with which each tool annotates a file, and the files that it needs for that."""

import shlex
import sys
from pathlib import Path

from annotator.scoring.fields import definition
from benchmarks.workloads import PEER_FIELDS, Workloads

THREADS = 2
OURS, FLOOR, ANNOTATE = "vcf-annotate", "inflate only", "bcftools annotate"
PEERS = (ANNOTATE, "bcftools csq", "vcfanno", "SnpSift", "cyvcf2 loop")


def shell(*words: object) -> str:
    return shlex.join(map(str, words))


def _header(files: Workloads) -> Path:
    path = files.folder / "fields.txt"
    path.write_text("".join(f"{definition(field)}\n" for field in PEER_FIELDS))
    return path


def _vcfanno_settings(files: Workloads, cadd: bool) -> Path:
    source = '[[annotation]]\nfile="{}"\n{}\nnames={}\nops={}\n'
    names = list(PEER_FIELDS)
    text = source.format(files["sites.vcf.gz"], f"fields={names}", names, ["self"] * len(names))
    if cadd:
        text += source.format(files["cadd.tsv.gz"], "columns=[6]", ["CADD_PHRED"], ["self"])
    path = files.folder / "vcfanno.toml"
    path.write_text(text.replace("'", '"'))
    return path


def command(tool: str, files: Workloads, source: Path, target: Path, option: str) -> str:
    """`option` is one of ours, `pipe`, or `whole` for the whole table of scores."""
    piped, bcf, text = option == "pipe", target.suffix == ".bcf", target.suffix == ".vcf"
    name = "/dev/stdin" if piped else source
    output = ["-o", "-" if piped else target]
    htslib = ["--threads", THREADS, "-Ob" if bcf else "-Ov" if text else "-Oz", *output, name]
    compressed = ("" if text else f" | bgzip -@{THREADS}") + f" > {shell(target)}"
    if tool == FLOOR:
        reader = ["cat"] if source.suffix == ".vcf" else ["bgzip", "-dc", f"-@{THREADS}"]
        return f"{shell(*reader, source)} > /dev/null"
    if tool == OURS:
        more: list[object] = [option] if option.startswith("--") else []
        more += [files["cadd.tsv.gz"]] if option == "--cadd" else []
        line = shell(sys.executable, "-m", "annotator", name, *output, "--threads", THREADS, *more)
    elif tool == ANNOTATE and option == "whole":
        whole = files["whole.tsv.gz"]
        table = ["-a", whole, "-C", f"{whole}.columns", "-h", f"{whole}.hdr"]
        line = shell("bcftools", "annotate", *table, *htslib)
    elif tool == ANNOTATE:
        table = ["-a", files["table.tsv.gz"], "-c", ",".join(["CHROM,POS,REF,ALT", *PEER_FIELDS])]
        line = shell("bcftools", "annotate", *table, "-h", _header(files), *htslib)
    elif tool == "bcftools csq":
        genes = ["-f", files.reference(), "-g", files["genes.gff3.gz"]]
        line = shell("bcftools", "csq", "--local-csq", "--samples", "-", *genes, *htslib)
    elif tool == "vcfanno":
        settings = _vcfanno_settings(files, option == "--cadd")
        line = shell("vcfanno", "-p", THREADS, settings, name) + compressed
    elif tool == "SnpSift":
        sites = files["sites.vcf.gz"]
        line = shell("snpSift", "annotate", "-noLog", "-noDownload", sites, name) + compressed
    else:
        loop = [sys.executable, "-m", "benchmarks.loops", "table", name, output[1]]
        line = shell(*loop, files["table.tsv.gz"])
    if piped:
        line = f"cat {shell(source)} | {line} | cat >> {shell(target)}"
    if option == "--write-index" and tool != OURS:
        line += f" && {shell('bcftools', 'index', '-ft', '--threads', THREADS, target)}"
    return line
