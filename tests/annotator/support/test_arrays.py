import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from annotator.support.arrays import divided, places_in

NUMBERS = st.lists(st.integers(-20, 20), max_size=30)


@given(NUMBERS, NUMBERS, st.sampled_from(["left", "right"]), st.booleans())
def test_places_in_equals_searchsorted(ordered, values, side, in_order):
    ordered, values = np.sort(np.array(ordered, int)), np.array(values * 250, int)
    if in_order:
        values.sort()
    assert places_in(ordered, values, side).tolist() == ordered.searchsorted(values, side).tolist()


@given(NUMBERS, st.integers(1, 9))
def test_divided_equals_divmod(values, divisor):
    found = zip(*divided(np.array(values, int), divisor), strict=True)
    assert [*found] == [divmod(value, divisor) for value in values]
