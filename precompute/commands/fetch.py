"""`vcf-annotate precompute fetch`: downloads what a build or a training run reads."""

import sys
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path

import click
from tqdm import tqdm

from annotator.commands import options
from annotator.errors import InputError
from annotator.spreadsheets.gene_lists import read_gene_list
from precompute.fetch.ids import Protein, mane_proteins, uniprot_accessions
from precompute.fetch.services import (
    BULK,
    MANE_PROTEINS,
    MANE_SUMMARY,
    UNIPROT_IDS,
    URLS,
    File,
    Services,
)
from precompute.fetch.transfer import Absent, Downloader

KINDS = ("mane", "structures", "alignments", "proteingym")
PER_GENE = {"structures", "alignments"}
FAILURES_IN_A_ROW = 3  # after which a service is taken to be down


def _say(message: str) -> None:
    tqdm.write(f"vcf-annotate: {message}", sys.stderr)


def _each(kind: str, proteins: Sequence[Protein], fetch: Callable[[Protein], None]) -> bool:
    """Fetches for each protein, and says whether all went well. Having nothing is no failure."""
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


def _attempt(step: Callable[[], bool]) -> bool:
    """Runs a step and says whether it went well. Its failure is told, and ends nothing else."""
    try:
        return step()
    except InputError as error:
        _say(str(error))
        return False


def _per_gene(services: Services, names: Sequence[str], kinds: set[str]) -> bool:
    if not all([_bulk_file(services, MANE_SUMMARY), _bulk_file(services, MANE_PROTEINS)]):
        _say(f"without MANE's ids, no gene's {' or '.join(sorted(kinds))} can be fetched")
        return False
    proteins = mane_proteins(names, services.file(MANE_SUMMARY), services.file(MANE_PROTEINS), _say)

    def structures() -> bool:
        accessions = uniprot_accessions(proteins, services.file(UNIPROT_IDS))
        return _each("structures", proteins, lambda p: services.structure(p, accessions[p], _say))

    def alignments() -> bool:
        return _each("alignments", proteins, services.tree)

    steps = {"structures": structures, "alignments": alignments}
    outcomes = [_attempt(step) for kind, step in steps.items() if kind in kinds]
    return all(outcomes)


def _bulk_file(services: Services, file: File) -> bool:
    return _attempt(lambda: services.file(file).exists())


def _bulk(services: Services, kinds: set[str]) -> bool:
    wanted = [file for file in BULK if file.folder in kinds]
    fetched = [file for file in wanted if _bulk_file(services, file)]
    for file in fetched:
        _say(f"have {services.file(file)}")
    return fetched == wanted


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
