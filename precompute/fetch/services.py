"""What each service holds, how it is asked, and where its files go."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from urllib.parse import quote, urljoin

from annotator.errors import InputError
from precompute.fetch import checks
from precompute.fetch.ids import Protein
from precompute.fetch.transfer import Absent, Check, Downloader
from precompute.support.messages import Say

URLS = {
    "mane": "https://ftp.ncbi.nlm.nih.gov/refseq/MANE/MANE_human",
    "uniprot": "https://ftp.uniprot.org/pub/databases/uniprot",
    "alphafold-api": "https://alphafold.ebi.ac.uk/api",
    "alphafold-bulk": "https://ftp.ebi.ac.uk/pub/databases/alphafold",
    "ensembl-api": "https://rest.ensembl.org",
    "ensembl-bulk": "https://ftp.ensembl.org/pub",
    "proteingym": "https://marks.hms.harvard.edu/proteingym",
}
LONGEST_IN_API = 2700  # residues
NEARLY_WHOLE = 0.9  # of a protein's words
WORD = 7  # residues; isoforms are compared by the words that they share


class File(NamedTuple):
    folder: str
    service: str
    address: str  # below the service's base URL
    check: Check = checks.check_gzip


MANE_SUMMARY, MANE_PROTEINS, MANE_ANNOTATION, MANE_TRANSCRIPTS = (
    File("mane", "mane", f"release_1.5/MANE.GRCh38.v1.5.{name}.gz")
    for name in ("summary.txt", "ensembl_protein.faa", "refseq_genomic.gff", "refseq_rna.fna")
)
UNIPROT_IDS = File(
    "uniprot",
    "uniprot",
    "current_release/knowledgebase/idmapping/by_organism/HUMAN_9606_idmapping.dat.gz",
)
BULK = (
    MANE_SUMMARY,
    MANE_PROTEINS,
    MANE_ANNOTATION,
    MANE_TRANSCRIPTS,
    File("structures", "alphafold-bulk", "v6/UP000005640_9606_HUMAN_v6.tar", checks.check_tar),
    File(
        "alignments",
        "ensembl-bulk",
        "release-116/emf/ensembl-compara/homologies/Compara.116.protein_default.aa.fasta.gz",
    ),
    File(
        "proteingym",
        "proteingym",
        "ProteinGym_v1.3/clinical_ProteinGym_substitutions.zip",
        checks.check_zip,
    ),
)


class Prediction(NamedTuple):
    sequence: str
    url: str


def _escaped(name: str) -> str:
    """Makes a service's name for something safe for a file name or a URL."""
    return quote(name, safe="").replace(".", "%2E")


def _models(reply: Path) -> list[Prediction]:
    """Reads a model for each isoform. `uniprotSequence` is the field's name before 2026."""
    try:
        return [
            Prediction(entry.get("sequence") or entry["uniprotSequence"], entry["cifUrl"])
            for entry in json.loads(reply.read_bytes())
        ]
    except KeyError, TypeError, AttributeError:
        raise InputError("not a list of AlphaFold models") from None


def _words(sequence: str) -> set[str]:
    return {sequence[start : start + WORD] for start in range(len(sequence) - WORD + 1)}


def _nearest(models: Sequence[Prediction], sequence: str) -> Prediction:
    words = _words(sequence)
    return max(
        models,
        key=lambda m: (m.sequence == sequence, len(words & _words(m.sequence)), -len(m.sequence)),
    )


@dataclass(frozen=True)
class Services:
    folder: Path
    urls: Mapping[str, str]
    downloader: Downloader

    def _url(self, service: str, address: str) -> str:
        return f"{self.urls[service].rstrip('/')}/{address}"

    def file(self, file: File) -> Path:
        path = self.folder / file.folder / Path(file.address).name
        return self.downloader.get(self._url(file.service, file.address), path, file.check)

    def _predictions(self, accession: str) -> list[Prediction]:
        """Asks for an entry's models. The reply is not kept, since its links soon die."""
        url = self._url("alphafold-api", f"prediction/{_escaped(accession)}")
        with TemporaryDirectory() as scratch:
            try:
                reply = self.downloader.get(url, Path(scratch, "models.json"), _models)
            except Absent:
                return []
            return [model._replace(url=urljoin(url, model.url)) for model in _models(reply)]

    def structure(self, protein: Protein, accessions: Sequence[str], say: Say) -> None:
        name = f"{_escaped(protein.symbol)}_{_escaped(protein.ids[0])}.cif"
        if (path := self.folder / "structures" / name).exists():
            return
        if len(protein.sequence) > LONGEST_IN_API:  # the API would offer its shorter isoforms
            raise Absent("so long a protein is only in AlphaFold's bulk file; omit --genes")
        models = [model for accession in accessions for model in self._predictions(accession)]
        if not models:
            raise Absent("AlphaFold DB has no model" if accessions else "UniProt has no entry")
        model, words = _nearest(models, protein.sequence), _words(protein.sequence)
        if (shared := len(words & _words(model.sequence))) < NEARLY_WHOLE * len(words):
            share = f"{shared / len(words):.0%}"
            say(f"structures: {protein.symbol}: the nearest isoform's model covers only {share}")
        self.downloader.get(model.url, path, checks.check_structure, absent=())

    def tree(self, protein: Protein) -> None:
        gene = _escaped(protein.gene)
        query = "aligned=1&sequence=protein&content-type=application/json"
        url = self._url("ensembl-api", f"genetree/member/id/homo_sapiens/{gene}?{query}")
        path = self.folder / "alignments" / f"{gene}.json"
        try:
            self.downloader.get(url, path, checks.check_tree, absent=(400,))
        except Absent:
            raise Absent("Ensembl has no gene tree") from None
