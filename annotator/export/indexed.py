"""Writes a BGZF table and its tabix index."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import pysam

from annotator.support.files import published
from annotator.vcf import bgzf


def write(path: Path, header: Sequence[str], rows: Iterable[bytes], is_vcf: bool = False) -> None:
    """Writes rows that start with a sequence's name and a position, and come sorted by it."""
    with published(Path(f"{path}.tbi")) as index, published(path) as draft:
        with draft.open("wb") as file:
            file.write(bgzf.compress("".join(f"{line}\n" for line in header).encode()))
            file.writelines(map(bgzf.compress, rows))
            file.write(bgzf.END_MARKER)
        layout = {"preset": "vcf"} if is_vcf else {"seq_col": 0, "start_col": 1, "end_col": 1}
        pysam.tabix_index(str(draft), force=True, index=str(index), **layout)
