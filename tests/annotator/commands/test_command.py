"""The real command, in a process of its own."""

import os
import resource
import signal
import subprocess
import sys
import threading
import time
from subprocess import PIPE

import pytest

from annotator import cli
from tests.builders.paths import EXAMPLE
from tests.builders.vcfs import INTERGENIC, R175H, blocked, fields_of, text_of, vcf, without_ours

COMMAND = [sys.executable, "-m", "annotator"]
LARGE = vcf(*[R175H, INTERGENIC] * 20_000)


def run(*arguments, **options):
    return subprocess.run([*COMMAND, *arguments], **{"stdout": PIPE, "stderr": PIPE} | options)


def test_the_example_through_a_pipe_with_no_heavy_import():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "-"]
    done = subprocess.run(command, input=blocked(EXAMPLE.read_bytes()), capture_output=True)
    assert (done.returncode, without_ours(done.stdout)) == (0, EXAMPLE.read_bytes())
    changes = {each.get("VA_HGVSP"): each for each in fields_of(done.stdout)}
    assert "GAE" in changes["p.Val600Glu"]
    assert "SHINE" in changes["p.Glu746_Ala750del"]
    assert "SHINE" in changes["p.Tyr772_Ala775dup"]
    assert b"15 records on GRCh38\nalleles scored: GAE 11, GAE_CADD 0, SHINE 3" in done.stderr
    assert b"\r" not in done.stderr
    imported = {line.split()[-1].split(b".")[0] for line in done.stderr.splitlines()}
    assert not imported & {b"torch", b"pandas", b"xgboost", b"pysam", b"precompute", b"socket"}


def test_the_input_may_be_the_output(tmp_path):
    path, stats = tmp_path / "in.vcf.gz", tmp_path / "stats.json"
    path.write_bytes(blocked(vcf(R175H, "chr17 7675088 A T")))
    path.chmod(0o600)
    assert cli.run([str(path), "-o", str(path), "--stats", str(stats)]) == 0
    assert (len(fields_of(text_of(path))), path.stat().st_mode & 0o777) == (2, 0o600)
    assert "ref_mismatch" in stats.read_text()


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("in.vcf --stats in.vcf", 2, "a file of their own"),
        ("in.vcf -o x --report x", 2, "a file of their own"),
        ("other.vcf -o in.vcf --cadd in.vcf", 2, "a file of their own"),
        ("in.vcf --cadd in.vcf --cadd-field X", 2, "not both"),
        ("absent.vcf -o x", 1, "absent.vcf: No such file"),
        ("in.vcf -o absent/x", 1, "absent/x: No such file"),
        ("in.vcf -o x --stats absent/x", 1, "absent/x: No such file"),
        ("in.vcf --write-index", 1, ".gz or .bcf"),
        ("in.vcf --store .", 1, "not a store"),
    ],
)
def test_mistakes_harm_nothing(tmp_path, monkeypatch, capfd, arguments, code, message):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "in.vcf").write_bytes(vcf(R175H))
    assert cli.run(arguments.split()) == code
    assert message in capfd.readouterr().err
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], vcf(R175H))


@pytest.mark.parametrize("name", ["out.vcf", "out.vcf.gz", "out.bcf"])
def test_a_full_disk_leaves_the_old_output(tmp_path, name):
    (target := tmp_path / name).write_text("old")

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))

    done = run("-", "-o", target, input=LARGE, preexec_fn=limit)
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert b"File too large" in done.stderr
    assert (list(tmp_path.iterdir()), target.read_text()) == ([target], "old")


def test_unbuffered_output_that_is_cut_short_is_a_failure(tmp_path, annotate, packaged):
    size = len(annotate(EXAMPLE.read_bytes(), using=packaged)) - 10
    with (tmp_path / "stdout").open("wb") as file:
        done = run(
            EXAMPLE,
            stdout=file,
            env=os.environ | {"PYTHONUNBUFFERED": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        )
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)


@pytest.mark.parametrize("descriptor", [0, 1])
def test_a_closed_stream_is_an_error_without_a_traceback(descriptor):
    done = run("-", preexec_fn=lambda: os.close(descriptor))
    assert (done.returncode > 0, done.stderr.endswith(b"is closed\n")) == (True, True)


def test_a_thread_that_cannot_start_is_an_error(tmp_path, monkeypatch, capfd):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", refuse)
    assert cli.run([str(EXAMPLE), "-o", str(tmp_path / "out.vcf"), "--threads", "2"]) == 1
    assert ("--threads 1" in capfd.readouterr().err, list(tmp_path.iterdir())) == (True, [])


def test_alleles_without_a_score_raise_no_warnings(tmp_path, capfd):
    alts = ("*", ".", "N", "<DEL>", "<NON_REF>", "<*>", "C[chr1:5[")
    (source := tmp_path / "in.vcf").write_bytes(vcf(*(f"chr17 7675088 C {a}" for a in alts * 50)))
    assert cli.run([str(source), "-o", str(tmp_path / "out.vcf")]) == 0
    assert capfd.readouterr().err.count("\n") == 3  # the summary


def test_a_closed_pipe_is_a_quiet_stop(tmp_path):
    (source := tmp_path / "in.vcf").write_bytes(LARGE)
    with subprocess.Popen([*COMMAND, source], stdout=PIPE, stderr=PIPE) as process:
        assert process.stdout.readline() == b"##fileformat=VCFv4.2\n"
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize(
    ("number", "name", "code"),
    [
        (signal.SIGINT, "out.vcf", 130),
        (signal.SIGINT, "out.bcf", 130),
        (signal.SIGTERM, "out.vcf.gz", 143),
        (signal.SIGKILL, "out.vcf", -9),
    ],
)
def test_a_signal_in_mid_write_leaves_the_old_output(tmp_path, number, name, code):
    (target := tmp_path / name).write_text("old")
    with subprocess.Popen(
        [*COMMAND, "-", "-o", target],
        stdin=PIPE,
        stderr=PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        process.stdin.write(LARGE)
        process.stdin.flush()
        while not list(tmp_path.glob(".*.part")):
            assert process.poll() is None
            time.sleep(0.01)
        process.send_signal(number)
        assert (process.stderr.read(), process.wait(), target.read_text()) == (b"", code, "old")
    assert len(list(tmp_path.iterdir())) == 1 + (number == signal.SIGKILL)


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_standard_output_by_name_is_appended_to(tmp_path, name):
    (log := tmp_path / "log").write_bytes(b"before\n")
    with log.open("ab") as appended:
        assert run(EXAMPLE, "-o", name, stdout=appended).returncode == 0
    assert without_ours(log.read_bytes()) == b"before\n" + EXAMPLE.read_bytes()
