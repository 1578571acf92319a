"""The searches that go through much text at once, against plain loops over it."""

import re

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from annotator.vcf.bits import Tabs, bitmaps
from annotator.vcf.chunks import Chunk
from annotator.vcf.genotypes import calls_in_text, carriers_of
from annotator.vcf.info_keys import key_endings, may_be_of

KEYS = ["AF", "GAE", "CADD_PHRED", "DBNSFP_CADD_PHRED"]
GENOTYPES = [
    "0/0",
    "0|0",
    "./.",
    ".|.",
    "0",
    ".",
    "1",
    "0/1",
    "1|0",
    "./1",
    "0/0/1",
    "0|0|1",
    "0/01",
    "0/2",
    "1/1",
]


@given(st.lists(st.integers(0, 150), min_size=5, max_size=12))
def test_the_tabs_that_follow_a_place_are_found_near_and_far(widths):
    line = b"".join(b"x" * width + b"\t" for width in widths)
    tabs = [match.start() for match in re.finditer(b"\t", line)]
    places = np.arange(tabs[-5] + 1)
    found = Tabs(bitmaps(Chunk([line]).text(), b"\t")[0]).following(places, 5)
    assert np.transpose([*found]).tolist() == [[t for t in tabs if t >= p][:5] for p in places]


@given(st.lists(st.sampled_from([*KEYS, "cadd_phred", "Gae", "DP", "GA", "PHRED", "AF_X"])))
def test_info_keys_are_found_in_any_letter_case(names):
    line = "1\t1\t.\tA\tC\t.\t.\t" + ";".join(f"{name}=GAE" for name in names)
    signs, endings = key_endings(Chunk([line.encode()]).text())
    assert signs.tolist() == [match.start() for match in re.finditer("=", line)]
    assert may_be_of(endings, KEYS).tolist() == [name.upper() in KEYS for name in names]


@given(
    st.lists(st.tuples(st.sampled_from([*GENOTYPES, ""]), st.booleans()), min_size=1),
    st.sampled_from([1, 400]),
    st.booleans(),
    st.sampled_from(["", "\n", "\r\n"]),
)
def test_the_carriers_are_the_samples_whose_genotype_has_the_allele(samples, copies, gt_first, end):
    samples = samples * copies
    if gt_first:
        columns = ["GT:DP", *(genotype + ":7" * has_depth for genotype, has_depth in samples)]
    else:
        columns = ["DP:GT", *(f"0/0:{genotype}" for genotype, _ in samples)]
    calls = calls_in_text(("\t".join([*"11.AC...", *columns]) + end).encode())
    expected = [i for i, (genotype, _) in enumerate(samples) if "1" in genotype]
    assert [*carriers_of(calls, 0)] == expected
