"""`lookup` on tables of several batches, which it answers in several processes."""

import csv
import io
import os
import signal
import subprocess
import sys
from itertools import cycle, islice
from subprocess import PIPE

import psutil
import pytest

from annotator.commands.answer_batches import BATCH

ON_GRCH37, UNREADABLE = "17-7578406-C-T", "TP53:p.W175H"
VARIANTS = [
    "17-7675088-C-T",
    "CFTR:p.F508del",
    "1-20000-A-G",
    ON_GRCH37,
    UNREADABLE,
    "TP53:c.524G>A",
]


def table(folder, count, end=""):
    variants = enumerate(islice(cycle(VARIANTS), count))
    path = folder / f"{count}.csv"
    path.write_text("".join(["number,variant\n", *(f"{i},{x}\n" for i, x in variants), end]))
    return path


def started(path, threads, before="pass"):
    """`before` is Python that runs ahead of the command."""
    program = f"{before}\nfrom annotator import cli\ncli.main()"
    return subprocess.Popen(
        [sys.executable, "-c", program, "lookup", "--table", path, f"--threads={threads}"],
        stdout=PIPE,
        stderr=PIPE,
        text=True,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def finished(process):
    """Its streams end only once every worker has ended too."""
    out, err = process.communicate(timeout=120)
    return process.returncode, list(csv.DictReader(io.StringIO(out), dialect="excel-tab")), err


def workers_of(process):
    """Reads into the second batch. The workers then wait, since their output is not read."""
    while not process.stdout.readline().endswith(f"\t{BATCH}\t{VARIANTS[BATCH % len(VARIANTS)]}\n"):
        assert process.poll() is None
    return psutil.Process(process.pid).children()


@pytest.mark.parametrize("threads", [1, 3])
def test_each_row_of_a_long_table_gets_its_answer_from_a_short_one(tmp_path, threads):
    _, short, _ = finished(started(table(tmp_path, len(VARIANTS)), 1))
    count = 3 * BATCH + len(VARIANTS)
    code, rows, err = finished(started(table(tmp_path, count), threads))
    expected = [row | {"number": str(i)} for i, row in enumerate(islice(cycle(short), count))]
    assert (code, rows) == (1, expected)

    *errors, doubtful, last = err.splitlines()
    lines = [i + 2 for i, row in enumerate(rows) if row["variant"] == UNREADABLE]
    assert [error.split(": ")[1] for error in errors] == [f"line {line}" for line in lines]
    assert doubtful.endswith(f"{len(lines):,} of {count:,}")
    assert last.endswith(f"{len(lines):,} of {count:,} variants could not be read")


def test_a_fault_far_down_fails_the_run_and_names_its_line(tmp_path):
    code, _, err = finished(started(table(tmp_path, 3 * BATCH, '0,"open\n1,TP53:p.R175H\n'), 2))
    assert code == 1
    assert f"line {3 * BATCH + 2}: a quotation mark is unpaired" in err.splitlines()[-1]


@pytest.mark.parametrize(
    ("send", "number", "code"),
    [
        (os.killpg, signal.SIGINT, 130),
        (os.killpg, signal.SIGTERM, 143),
        (os.kill, signal.SIGKILL, -9),
    ],
)
def test_a_signal_leaves_no_worker_behind(tmp_path, send, number, code):
    process = started(table(tmp_path, 12 * BATCH), 2, "import os; os.dup2(1, 2)")
    assert len(workers_of(process)) == 2
    send(process.pid, number)
    out, _ = process.communicate(timeout=120)
    assert (process.returncode, "Traceback" in out) == (code, False)


def test_a_killed_worker_fails_the_run(tmp_path):
    process = started(table(tmp_path, 12 * BATCH), 2, "import os; os.dup2(1, 2)")
    workers_of(process)[0].kill()
    out, _ = process.communicate(timeout=120)
    assert process.returncode == 1
    assert "a worker was killed" in out.splitlines()[-1]


def test_a_worker_that_cannot_start_is_an_error(tmp_path):
    only_one_fork = """
import os
forks = [os.fork]
def fork():
    if not forks:
        raise BlockingIOError(11, "Resource temporarily unavailable")
    return forks.pop()()
os.fork = fork
"""
    code, _, err = finished(started(table(tmp_path, 2 * BATCH), 2, only_one_fork))
    assert (code, err.endswith("try --threads 1\n")) == (1, True)
