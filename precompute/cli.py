"""`vcf-annotate precompute`. Commands load when asked for: the light ones need no torch."""

import os
import sys
from importlib import import_module

import click

if sys.platform == "darwin":
    # There torch and XGBoost each load an OpenMP library of their own, and the threads of one
    # crash in the other (dmlc/xgboost issue 11500). Neither starts any if told so before it loads.
    os.environ["OMP_NUM_THREADS"] = "1"

COMMANDS = {
    "transcripts": ("commands.transcripts:command", "Index the transcripts of a GFF3 or GTF."),
    "fetch": ("commands.fetch:command", "Download MANE, structures and alignments."),
    "search": ("commands.search:command", "Find homologues in a protein database, with DIAMOND."),
    "build": ("commands.build:command", "Score proteins into a store."),
    "train": ("commands.train:command", "Train and calibrate a model."),
    "evaluate": ("commands.evaluate:command", "Measure scores against labels."),
    "merge": ("commands.stores:merge", "Join stores that one model built."),
    "verify": ("commands.stores:verify", "Check every byte of a store."),
}


class _Commands(click.Group):
    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, name = COMMANDS[cmd_name][0].split(":")
        return getattr(import_module(f"precompute.{module}"), name)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, text) for name, (_, text) in COMMANDS.items()])


command = _Commands(help="Build transcript indexes, models and stores.")
