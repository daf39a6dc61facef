import contextlib

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stm.data.options import ReadOptions
from stm.data.parsing.numbers import read_feature
from stm.data.parsing.table import Source, Table
from stm.errors import InputError


def read(cells, mark=".", **options):
    source = Source("patients.csv", np.arange(len(cells)) + 2, {"x": "x"}, decimal=mark)
    values = read_feature(Table(pd.DataFrame({"x": cells}), source), "x", ReadOptions(**options))
    return [None if pd.isna(value) else value for value in values]


def test_numbers():
    cells = ["37,5", "-.5", "1e3", "1,234.5", "1.234,5", "1 234", "−2", "TRUE", "false", "0,125"]
    assert read(cells) == [37.5, -0.5, 1000, 1234.5, 1234.5, 1234, -2, 1, 0, 0.125]


def test_gaps():
    assert read(["1", "", "NA", "#DIV/0!", "999"], missing=[999]) == [1, None, None, None, None]
    assert read([1.0, np.inf]) == [1, None]


def test_a_word_makes_the_column_text_with_plain_numbers():
    assert read(["37,50", "2.0", "None", "<5"]) == ["37.5", "2", "None", "<5"]


@pytest.mark.parametrize(("cell", "mark"), [("3,250", "."), ("3.250", ",")])
def test_what_may_be_thousands_is_refused(cell, mark):
    with pytest.raises(InputError, match=r"(?s)row 3, column 'x'.*data.decimal"):
        read(["900", cell], mark)


def test_the_decimal_mark_is_settled_by_option_column_or_delimiter():
    assert read(["3,250"], decimal="point") == [3250]
    assert read(["3,250"], decimal="comma") == [3.25]
    assert read(["3,250", "2,5"]) == [3.25, 2.5]
    assert read(["3,250"], ",") == [3.25]
    assert read(["3.250"]) == [3.25]


CELLS = st.sampled_from(["1,234", "1.234", "1,5", "1.5", "1,234.5", "7", "007", "high", ""])


@settings(max_examples=60)
@given(CELLS, st.lists(CELLS, max_size=3), st.sampled_from(".,"))
def test_later_cells_never_change_an_earlier_one(cell, later, mark):
    with contextlib.suppress(InputError):
        alone, followed = read([cell], mark)[0], read([cell, *later], mark)[0]
        assert alone == (float(followed) if isinstance(alone, float) else followed)
