"""Options that several commands share."""

from pathlib import Path

import click

from annotator.genome.contigs import ASSEMBLIES
from annotator.support.cores import default_threads

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)
ASSEMBLY = click.Choice(ASSEMBLIES, case_sensitive=False)

stores = click.option(
    "--store",
    "stores",
    type=FOLDER,
    multiple=True,
    help="A store to lay over the packaged one. Of several, the first that has a protein wins.",
)
assembly = click.option(
    "--assembly", type=ASSEMBLY, metavar="GRCh37|GRCh38", default="GRCh38", show_default=True
)
threads = click.option(
    "--threads",
    type=click.IntRange(1, 256),
    default=default_threads,
    help="[default: the cores, up to 4]",
)
