"""The command line, and the one place where errors become messages and exit codes."""

import gc
import os
import signal
import sys
from importlib import import_module

import click

from annotator.errors import InputError

# Each module's `command` is loaded only when it is asked for.
SUBCOMMANDS = {
    "lookup": "annotator.commands.lookup",
    "export": "annotator.commands.export",
    "precompute": "precompute.cli",
}


def _command(arguments: list[str]) -> tuple[click.Command, str, list[str]]:
    """Gives the command that the arguments ask for, its name, and its own arguments."""
    if not arguments or arguments[0] not in SUBCOMMANDS:
        return import_module("annotator.commands.annotate").command, "vcf-annotate", arguments
    name, *rest = arguments
    return import_module(SUBCOMMANDS[name]).command, f"vcf-annotate {name}", rest


def run(arguments: list[str]) -> int:
    """Runs a command and gives its exit code.

    That is 1 for bad input, 2 for bad usage, 130 for Ctrl-C and 141 for a closed pipe.
    """
    try:
        command, name, arguments = _command(arguments)
        with command.make_context(name, arguments, help_option_names=["-h", "--help"]) as context:
            command.invoke(context)
        sys.stdout.flush()
        return 0
    except click.exceptions.Exit as done:
        return done.exit_code
    except click.ClickException as error:
        error.show()
        return error.exit_code
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        return 141
    except ModuleNotFoundError as error:
        message = f"{error.name} is missing: install vcf-annotate with its `precompute` extra"
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except InputError as error:
        message = str(error)
    except MemoryError:
        message = "out of memory"
    click.echo(f"vcf-annotate: error: {message}", err=True)
    return 1


def main() -> None:
    if not sys.stdout:
        sys.exit("vcf-annotate: error: standard output is closed")
    is_precompute = sys.argv[1:2] == ["precompute"]
    if not is_precompute:
        # As NumPy loads, OpenBLAS starts a thread a core. They would only spin, and take memory.
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        gc.set_threshold(100_000)  # imports and batches make many objects, and hardly any cycles
    # Schedulers stop jobs with these signals; as exceptions they remove unfinished files.
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda number, frame: sys.exit(128 + number))
    if code := run(sys.argv[1:]):
        # Python would flush standard output again as it exits, and complain if that failed.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    if not is_precompute:  # whose libraries report frozen objects as leaks
        gc.freeze()  # or Python would search everything for cycles as it exits
    sys.exit(code)
