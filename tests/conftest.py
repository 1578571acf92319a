import pytest
from hypothesis import settings

from annotator import Annotator
from annotator.vcf import chunks
from tests.builders.genes import write_genes
from tests.builders.spellings import GENES, GENOME
from tests.builders.stores import write_store
from tests.builders.training import SMALLEST, labelled_rows, precompute, saved
from tests.builders.vcfs import fields_of, text_of, vcf

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def packaged():
    return Annotator()


@pytest.fixture(scope="session")
def known_store(tmp_path_factory, packaged):
    """Scores that do not depend on the packaged models, for the genes that tests name."""
    genes = ("TP53", "CFTR", "SMARCB1", "MYC", "GPX1", "WT1", "CDKN2A")
    proteins = [packaged.matrix(gene).sequence for gene in genes]
    return write_store(tmp_path_factory.mktemp("store"), proteins)


@pytest.fixture(scope="session")
def annotator(known_store):
    return Annotator([known_store])


@pytest.fixture(scope="session")
def made_up(tmp_path_factory):
    """An annotator of the genes of `builders.spellings`, whose every score has benign points."""
    folder = tmp_path_factory.mktemp("genes")
    assert write_genes(folder, GENOME, GENES) == []
    return Annotator([write_store(folder, [GENES[0].protein(GENOME)], points=-2)])


@pytest.fixture
def annotate(annotator, tmp_path):
    """From a file's bytes to the output's text."""

    def run(data, suffix=".vcf", using=annotator, **options):
        source, target = tmp_path / "in", tmp_path / f"out{suffix}"
        source.write_bytes(data)
        using.annotate_file(source, target, **{"threads": 1} | options)
        return text_of(target)

    return run


@pytest.fixture
def fields(annotate):
    """From records, as `builders.vcf` takes them, to their fields."""

    def run(*records, assembly="GRCh38", meta=(), **options):
        return fields_of(annotate(vcf(*records, assembly=assembly, meta=meta), **options))

    return run


@pytest.fixture
def tiny_chunks(monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 150)
    monkeypatch.setattr(chunks, "_READ", 64)


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A folder with `labels.tsv`, and the default recipe's `model` of them on ESM-2 8M."""
    folder = tmp_path_factory.mktemp("trained")
    options = f"--language-model={SMALLEST}", "--workers=1", f"--cache={folder}/cache"
    labels = saved(folder, labelled_rows())
    assert precompute("train", labels, "-o", folder / "model", *options) == 0
    return folder
