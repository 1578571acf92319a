import csv
import io

from hypothesis import given, settings
from hypothesis import strategies as st

from annotator.spreadsheets.tsv import as_tsv


@settings(max_examples=500)
@given(st.lists(st.text('a1 \t\r\n"=+-@.', max_size=4), min_size=2, max_size=3))
def test_every_cell_comes_back_in_its_place_and_starts_no_formula(row):
    (found,) = csv.reader(io.StringIO(as_tsv([row]).decode()), "excel-tab")
    assert [cell.removeprefix("'") for cell in found] == [" ".join(cell.split()) for cell in row]
    formulas = [cell for cell in found if cell.startswith(("=", "+", "-", "@"))]
    assert all(cell[0] in "+-" and not cell[1:].strip("1.") for cell in formulas)
