import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stm.data.options import ReadOptions
from stm.data.parsing.table import Source, Table
from stm.data.parsing.times import read_times
from stm.errors import InputError


def read(cells, **options):
    table = Table(pd.DataFrame({"at": cells}), Source("swabs.csv", np.arange(len(cells)) + 2))
    times = read_times(table, "at", ReadOptions(**options))
    assert times.dtype == "datetime64[us]"
    return [str(time).removesuffix(" 00:00:00") for time in times]


@pytest.mark.parametrize(
    "cell",
    [
        *("2021-02-03", "2021/2/3", "20210203", "03.02.2021", "3.2.21", "3. 2. 2021"),
        *("3 Feb 2021", "03-FEB-21", "03FEB2021", "February 3rd, 2021", "Wed, 3 Feb 2021"),
        *("3 février 2021", "44230", 44230, 44230.0, dt.date(2021, 2, 3), "2021-02-03T00:00Z"),
    ],
)
def test_days(cell):
    assert read([cell]) == ["2021-02-03"]


@pytest.mark.parametrize(
    "cell",
    [
        *("2021-02-03 23:30", "03.02.2021 23:30:00", "3 Feb 2021, 11:30 PM", "44230,9791667"),
        *("2021-02-03T23:30:00-08:00", "2021-02-03 23:30:00.000 +0100", "2021-02-03 23:30 CET"),
        *("03FEB2021:23:30:00", "03-FEB-21 11.30.00.000000 PM", "3/Feb/21 23h30", "202102032330"),
        *("03-FEB-21 11.30.00.000000000 PM +01:00", "20210203233000", "20210203T2330+1"),
        pd.Timestamp("2021-02-03 23:30", tz="America/Los_Angeles"),
    ],
)
def test_clock_times_stay_on_the_wards_clock(cell):
    assert read([cell]) == ["2021-02-03 23:30:00"]


def test_a_fraction_of_a_second_never_carries_into_the_next_day():
    assert read(["03.02.2021 23:59:59,9999999"]) == ["2021-02-03 23:59:59.999999"]


@pytest.mark.parametrize(
    ("zone", "clock"),
    [("Z", "21:00"), (" utc", "21:00"), (" GMT+2", "19:00"), ("+0530", "15:30"), (" CET", "12:00")],
)
def test_offsets_are_moved_to_the_named_zone(zone, clock):
    assert read([f"3 Feb 2021 12:00{zone}"], timezone="Asia/Tokyo") == [f"2021-02-03 {clock}:00"]


def test_noon_and_midnight():
    assert read(["3 Feb 2021 0:05 p.m.", "3 Feb 2021 12:05"]) == ["2021-02-03 12:05:00"] * 2
    cells = ["3 Feb 2021 12:05 am", "3 Feb 2021 12:05 pm", "3 Feb 2021 24:00"]
    assert read(cells) == ["2021-02-03 00:05:00", "2021-02-03 12:05:00", "2021-02-04"]


@pytest.mark.parametrize("dtype", ["datetime64[ns]", "date32[pyarrow]", "category"])
def test_typed_columns(dtype):
    assert read(pd.Series([dt.date(2021, 2, 3), None], dtype=dtype)) == ["2021-02-03", "NaT"]


def test_gaps():
    assert read(["", "NA", "NULL", "open"], missing=["open"]) == ["NaT"] * 4


def test_ambiguous_order_is_refused_until_settled():
    cells = ["2021-01-02", "03/02/2021"]
    with pytest.raises(InputError, match=r"(?s)swabs.csv, row 3, column 'at'.*data.date_order"):
        read(cells)
    assert read(cells, date_order="day_first") == ["2021-01-02", "2021-02-03"]
    assert read(cells, date_order="month_first") == ["2021-01-02", "2021-03-02"]


def test_one_clear_date_settles_the_column():
    assert read(["03/02/2021", "13/02/2021"])[0] == "2021-02-03"
    assert read(["3/2/21", "2/13/21"])[0] == "2021-03-02"


@pytest.mark.parametrize("cells", [["13/02/2021", "02/14/2021"], ["03.02.2021", "02.14.2021"]])
def test_mixed_orders_are_refused(cells):
    with pytest.raises(InputError, match=r"row 3.*has the month first"):
        read(cells)


def test_short_year_that_may_come_first_is_refused():
    cells = ["21-02-03", "21-02-28"]
    with pytest.raises(InputError, match="year first or last"):
        read(cells)
    assert read(cells, date_order="year_first") == ["2021-02-03", "2021-02-28"]


@pytest.mark.parametrize(
    "cell",
    [
        *("2021-02-30", "soon", "2021", "17", "2021-02", "14:30", "2021-02-03 25:00", "3 Ma 2021"),
        *("today", "now", "3 Feb", "3 Feb 202", "3 jui 2021", "2021-02-03 0.25", "2021020314301"),
    ],
)
def test_non_dates_are_refused(cell):
    with pytest.raises(InputError, match=f"row 3, column 'at': '{cell}' is not a date"):
        read(["2021-02-03", cell])


@settings(max_examples=60)
@given(
    st.datetimes(dt.datetime(1990, 1, 1), dt.datetime(2060, 1, 1)),
    st.sampled_from(["%d.%m.%Y %H:%M:%S", "%b %d, %Y %I:%M:%S %p", "%Y-%m-%dT%H:%M:%S+13:00"]),
)
def test_what_strftime_writes_is_read_back(time, form):
    time = time.replace(microsecond=0)
    assert pd.Timestamp(read([time.strftime(form)])[0]) == time


@settings(max_examples=60)
@given(st.text("0123456789 ./-:,TFeb²٣\n", max_size=14))
def test_any_text_is_read_or_refused(text):
    try:
        assert len(read([text])) == 1
    except InputError as error:
        assert "row 2" in str(error)
