"""`vcf-annotate precompute merge` and `verify`"""

from collections.abc import Sequence
from pathlib import Path

import click

from annotator import options
from annotator.store import PACKAGED_STORE
from precompute import stores
from precompute.proteins import index_of


@click.command()
@click.option("--store", type=options.NEW_FOLDER, required=True, help="The merged store.")
@click.argument("shards", type=options.FOLDER, nargs=-1, required=True)
def merge(store: Path, shards: Sequence[Path]) -> None:
    """Join stores that one model built. Where several have a protein, the first wins."""
    stores.merge(shards, store)


@click.command()
@click.argument("store", type=options.FOLDER, default=PACKAGED_STORE)
def verify(store: Path) -> None:
    """Check every byte of a store, or of the packaged one."""
    digests, index = stores.verify(store), index_of([store])
    covered = sum(digest.decode() in digests for digest in index.digests)
    click.echo(
        f"{store} is whole: {len(digests):,} proteins, "
        f"which serve {covered:,} of {len(index):,} transcripts"
    )
