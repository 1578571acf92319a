"""`vcf-annotate precompute fetch`"""

import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import click
from tqdm import tqdm

from annotator import options
from annotator.errors import InputError
from precompute.sources.fetch_ids import Protein, mane_proteins, uniprot_accessions
from precompute.sources.fetch_services import (
    BULK,
    MANE_PROTEINS,
    MANE_SUMMARY,
    UNIPROT_IDS,
    URLS,
    Services,
)
from precompute.sources.fetch_transfer import Absent, Downloader
from precompute.sources.genes import read_gene_list

KINDS = ("mane", "structures", "alignments", "proteingym")
PER_GENE = {"structures", "alignments"}
FAILURES_IN_A_ROW = 3  # after which a service is taken to be down


def _say(message: str) -> None:
    tqdm.write(f"vcf-annotate: {message}", sys.stderr)


def _each(kind: str, proteins: Sequence[Protein], fetch: Callable[[Protein], None]) -> bool:
    """False if a download failed. That a service has nothing for a protein is no failure."""
    found = failed = in_a_row = 0
    for protein in tqdm(proteins, kind, unit="protein", leave=False, disable=None):
        try:
            fetch(protein)
            found, in_a_row = found + 1, 0
        except InputError as error:
            _say(f"{kind}: {protein.symbol}: {error}")
            if not isinstance(error, Absent):
                failed, in_a_row = failed + 1, in_a_row + 1
            if in_a_row == FAILURES_IN_A_ROW:
                _say(f"{kind}: stopped after {in_a_row} failures in a row")
                break
    _say(f"{kind}: have {found} of {len(proteins)} proteins")
    return not failed


def _per_gene(services: Services, names: Sequence[str], kinds: set[str]) -> bool:
    proteins = mane_proteins(names, services.file(MANE_SUMMARY), services.file(MANE_PROTEINS), _say)
    whole = True
    if "structures" in kinds:
        accessions = uniprot_accessions(proteins, services.file(UNIPROT_IDS))
        whole &= _each("structures", proteins, lambda p: services.structure(p, accessions[p]))
    if "alignments" in kinds:
        whole &= _each("alignments", proteins, services.tree)
    return whole


def _bulk(services: Services, kinds: set[str]) -> bool:
    whole = True
    for file in (file for file in BULK if file.folder in kinds):
        try:
            _say(f"have {services.file(file)}")
        except InputError as error:
            _say(str(error))
            whole = False
    return whole


@click.command("fetch")
@click.argument("folder", metavar="DIR", type=options.NEW_FOLDER)
@click.option(
    "--genes",
    type=options.FILE,
    help="Get structures and alignments for these genes or transcripts, not the bulk files.",
)
@click.option(
    "--only",
    type=click.Choice(KINDS, case_sensitive=False),
    multiple=True,
    help="What to get; may be repeated. [default: all]",
)
@click.option(
    "--url",
    "urls",
    type=(click.Choice(list(URLS)), str),
    metavar="SERVICE URL",
    multiple=True,
    help=f"Another base URL, such as a mirror's, for one of: {', '.join(URLS)}.",
)
@click.option("--retries", type=click.IntRange(0), default=5, show_default=True)
def command(
    folder: Path,
    genes: Path | None,
    only: tuple[str, ...],
    urls: tuple[tuple[str, str], ...],
    retries: int,
) -> None:
    """Download MANE, AlphaFold structures, Ensembl alignments and ProteinGym into DIR.

    Run it again to resume: whole files are kept, and a cut one goes on where it stopped.
    """
    names, kinds = read_gene_list(genes) if genes else [], set(only or KINDS)
    per_gene = kinds & PER_GENE if names else set()
    with closing(Downloader(retries)) as downloader:
        services = Services(folder, URLS | dict(urls), downloader)
        whole = _per_gene(services, names, per_gene) if per_gene else True
        whole &= _bulk(services, kinds - per_gene)
    if not whole:
        raise InputError("some downloads failed; run the same command again to resume")
