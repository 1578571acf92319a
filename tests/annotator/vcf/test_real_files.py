"""VCFs from many callers, real where the data is at hand, and the specification's valid files."""

import subprocess
from pathlib import Path

import pytest

from annotator import InputError
from tests.builders.callers import write_caller_files
from tests.builders.paths import DATA, needs, needs_data
from tests.builders.vcfs import fields_of, text_of, without_ours

REAL = sorted(DATA.glob("vcf/GRCh3?/*"))
CONFORMANCE = sorted(DATA.glob("vcf/conformance/**/*.vcf"))
HTSJDK = Path("/usr/share/java/htsjdk.jar")


@pytest.fixture(scope="module")
def outputs(packaged, tmp_path_factory):
    folder, done = tmp_path_factory.mktemp("real"), {}
    for source in [*write_caller_files(folder), *REAL]:
        done[source] = folder / f"{source.name}.gz"
        assert packaged.annotate_file(source, done[source]).assembly == source.parent.name
    return done


def test_removing_our_fields_gives_back_the_bytes(outputs):
    for source, output in outputs.items():
        assert without_ours(text_of(output)) == text_of(source), source
        assert source in REAL or "VA_HGVSP" in str(fields_of(text_of(output)))


@needs("bcftools")
def test_bcftools_accepts_the_output_and_has_no_new_complaint(outputs):
    def read(path):
        done = subprocess.run(["bcftools", "view", "-HG", path], capture_output=True)
        return done.returncode, done.stdout.count(b"\n"), done.stderr.count(b"\n")

    for source, output in outputs.items():
        assert read(output) == read(source), source


@needs("javac")
@pytest.mark.skipif(not HTSJDK.exists(), reason="needs htsjdk")
def test_htsjdk_accepts_the_output(outputs):
    java = [
        "java",
        "-XX:TieredStopAtLevel=1",
        "-cp",
        HTSJDK,
        Path(__file__).parent / "Accepts.java",
    ]
    counts = subprocess.check_output([*java, *outputs, *outputs.values()]).split()
    assert counts[: len(outputs)] == counts[len(outputs) :]
    print("htsjdk reads", sum(count.isdigit() for count in counts) // 2, "of", len(outputs))
    assert counts.count(b"refused") < len(outputs)


@needs_data
def test_valid_files_pass_intact_or_are_not_human(annotate):
    intact = 0
    for source in CONFORMANCE:
        try:
            assert without_ours(annotate(source.read_bytes())) == source.read_bytes(), source
            intact += 1
        except InputError as error:
            assert "human assembly" in str(error), source
    print(intact, "of", len(CONFORMANCE), "pass intact")
    assert intact > len(CONFORMANCE) / 2
