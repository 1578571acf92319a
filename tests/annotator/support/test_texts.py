import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from annotator.support.texts import WIDEST, joined, numerals, packed

ROWS = 5
TEXTS = st.one_of(
    st.text("ab;=\n", max_size=4), st.text("xy", min_size=WIDEST - 1, max_size=WIDEST + 2)
).map(str.encode)


@given(st.lists(st.dictionaries(st.integers(0, ROWS - 1), TEXTS), min_size=1, max_size=4))
def test_joining_columns_equals_joining_rows(columns):
    pieces = [(np.array([*column], int), packed([*column.values()])) for column in columns]
    expected = b"".join(column.get(row, b"") for row in range(ROWS) for column in columns)
    assert joined(ROWS, pieces) == expected


@given(st.lists(st.integers(1, 2**31) | st.sampled_from([9999, 10**4, 10**8, 10**8 + 1])))
def test_numerals_are_those_that_python_writes(numbers):
    assert numerals(np.array(numbers, int)).tolist() == [b"%d" % number for number in numbers]
