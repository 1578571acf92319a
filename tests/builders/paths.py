"""Where the repository and the public data are, and marks for tests that need more than Python."""

import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = ROOT.parent / "shared/data"
EXAMPLE = ROOT / "examples/variants.vcf"
needs_data = pytest.mark.skipif(not DATA.exists(), reason="needs ../shared/data")


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"needs {program}")
