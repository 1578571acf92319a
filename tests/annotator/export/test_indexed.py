"""The exports' tabix index, as htslib reads it."""

from itertools import batched, groupby

import pysam
from hypothesis import given
from hypothesis import strategies as st

from annotator.export import indexed

# Positions near the edges of the index's windows, from its first to its last.
positions = st.builds(
    lambda window, step: min(max(1, (window << 14) + step), 1 << 29),
    st.sampled_from([0, 1, 2, 8, 9, 5000, 1 << 15]),
    st.integers(-2, 2),
)


@given(
    st.lists(st.tuples(st.sampled_from("ab"), positions), min_size=1, max_size=30),
    st.integers(1, 9),
    st.lists(positions, min_size=2, max_size=2).map(sorted),
    st.booleans(),
)
def test_htslib_finds_exactly_the_rows_of_a_region(tmp_path_factory, sites, size, region, is_vcf):
    def row(site):
        return f"{site[0]}\t{site[1]}\t.\tA\tC\t.\t.\tX={'x' * 20_000}"

    def rows(batch):
        return "".join(f"{row(site)}\n" for site in batch).encode()

    path, sites = tmp_path_factory.getbasetemp() / "indexed.gz", sorted(sites)
    by_name = {name: [*own] for name, own in groupby(sites, lambda site: site[0])}
    batches = [batch for own in by_name.values() for batch in batched(own, size, strict=False)]
    assert indexed.write(path, ["#names"], batches, rows, 2, is_vcf) == len(sites)
    with pysam.TabixFile(str(path)) as table:
        assert (table.contigs, [*table.header]) == ([*by_name], ["#names"])
        for name, own in by_name.items():
            expected = [row(site) for site in own if region[0] <= site[1] <= region[1]]
            assert [*table.fetch(name, region[0] - 1, region[1])] == expected
