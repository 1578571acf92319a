"""`vcf-annotate precompute merge` and `verify`: join stores, and check one."""

from collections.abc import Sequence
from pathlib import Path

import click

from annotator.commands import options
from annotator.genome.transcripts import Transcripts
from annotator.scoring.store import PACKAGED_STORE, Store
from precompute.stores import merging
from precompute.stores.writer import shards_of
from precompute.support.messages import counted


@click.command()
@click.option("--store", type=options.NEW_FOLDER, required=True, help="The merged store.")
@click.argument("shards", type=options.FOLDER, nargs=-1, required=True)
def merge(store: Path, shards: Sequence[Path]) -> None:
    """Join stores that one model built. Where several have a protein, the first wins."""
    merging.merge(shards, store)


@click.command()
@click.argument("store", type=options.FOLDER, default=PACKAGED_STORE)
def verify(store: Path) -> None:
    """Check every byte of a store, or of the packaged one."""
    digests, index = merging.verify(store), Transcripts.of_stores([store])
    covered = sum(digest.decode() in digests for digest in index.digests)
    shards = ", ".join(f"{each.number}/{each.total}" for each in sorted(shards_of(Store(store))))
    state = f"is undamaged, but holds only shard {shards}" if shards else "is whole"
    click.echo(
        f"{store} {state}: {counted(len(digests), 'protein')}, "
        f"which serve {covered:,} of {len(index):,} transcripts"
    )
