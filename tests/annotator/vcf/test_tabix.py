import random
import shutil
from pathlib import Path

import pysam
import pytest

from annotator import InputError
from annotator.genome.changes import Change
from annotator.genome.contigs import locus
from annotator.vcf.cadd_file import CaddFile
from annotator.vcf.tabix_index import TabixIndex
from annotator.vcf.tabix_rows import TabixRows

HEADER = "##CADD GRCh38-v1.7\n#Chrom\tPos\tRef\tAlt\tMore\tPHRED\n"
# The gaps between positions, how many rows an allele may have, and how wide they may be.
LAYOUTS = {
    "dense": ([1], 1, 8),
    "sparse": ([1, 32, 32, 5000, 200_000], 1, 8),
    "islands": ([1] * 2000 + [40_000, 3_000_000], 1, 40),
    "annotated": ([1] * 500 + [20_000], 3, 700),
}


def write(folder, layout, **options):
    gaps, most_rows, widest = LAYOUTS[layout]
    rng, sites, lines = random.Random(0), [], [HEADER]
    for contig in "1", "10", "2":
        position = 0
        for _ in range(300_000 // (most_rows * (30 + widest))):
            position += rng.choice(gaps)
            sites.append((contig, position))
            for alt in "CGT" * rng.randint(1, most_rows):
                more = rng.randbytes(rng.randint(1, widest)).hex()
                lines.append(f"{contig}\t{position}\tA\t{alt}\t{more}\t{rng.random() * 40:.2f}\n")
    (folder / "t.tsv").write_text("".join(lines))
    columns = {"seq_col": 0, "start_col": 1, "end_col": 1}
    return Path(pysam.tabix_index(str(folder / "t.tsv"), **columns, **options)), sites


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("options", [{}, {"csi": True, "min_shift": 12}])
def test_gives_exactly_the_rows_of_tabix(tmp_path, layout, options):
    path, sites = write(tmp_path, layout, **options)
    (index,), expected = tmp_path.glob("t.tsv.gz.*"), {}
    tabix = pysam.TabixFile(str(path), index=str(index))
    for line in (line for contig in tabix.contigs for line in tabix.fetch(contig)):
        contig, position, _ = line.split("\t", 2)
        expected.setdefault((contig, int(position)), []).append(line.encode())
    absent = [(contig, at + step) for contig, at in sites[::7] for step in (1, 17_000, 2**31)]
    with path.open("rb") as file:
        table = TabixRows(file, TabixIndex(index))
        assert all(table.at(*site) == expected.get(site, []) for site in sites + sorted(absent))


def test_damage_never_gives_another_value_or_none(tmp_path):
    path, sites = write(tmp_path, "dense")
    alleles = [Change(locus(contig, at - 1), "A", "T") for contig, at in sites[::300]]
    expected, rng, stopped = CaddFile(path).values(alleles), random.Random(0), 0
    shutil.copy(f"{path}.tbi", tmp_path / "bad.gz.tbi")
    for _ in range(40):
        data = bytearray(path.read_bytes())
        data[rng.randrange(len(data))] ^= 0x10
        (tmp_path / "bad.gz").write_bytes(data)
        try:
            assert CaddFile(tmp_path / "bad.gz").values(alleles) == expected
        except InputError:
            stopped += 1
    assert stopped > 20
