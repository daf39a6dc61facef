"""Reading dates and times as the ward's own clock showed them."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from stm.data.options import DATE_ORDERS, ReadOptions, Remembered
from stm.data.parsing.cells import VALUE_GAPS, distinct, gap_words
from stm.data.parsing.numbers import as_numbers
from stm.data.parsing.table import Table
from stm.data.parsing.time_zones import to_local_time

UNIT = "datetime64[us]"
_DAY_AND_CLOCK = (
    r"(?is)^(?P<day>.*?)(?:(?:T|[\s\pZ,:]+(?:at )?)(?P<clock>\d\d?[:h]\d\d)"
    r"(?::(?P<second>[0-5]\d(?:[.,]\d+)?)?)?[\s\pZ]*(?P<half>[ap]\.?m\.?)?"
    r"\s*(?P<zone>(?:Z|[A-Z]{2,4}T|UTC)?\s*(?:[+-][01]?\d(?::[0-5]\d)?|[+-][01]\d[0-5]\d)?))?$"
)
_WITHOUT_COLONS = {
    r"^((?:19|20)\d{6})[T ]?(\d\d)(\d\d)(\d\d)?": r"\1 \2:\3:\4",
    # Oracle's. With no seconds, 0.25 could as well be a spreadsheet's 06:00.
    r"(\d \d\d?)\.(\d\d)\.(\d\d)": r"\1:\2:\3",
}
# strptime has no 0:30 pm, and no 24:00, which is the start of a second day.
_CLOCK_SPELLINGS = {"h": ":", r"\.": "", "^$": "0:00", "^00?(:..pm)": r"12\1", "^24:00$": "2 0:00"}
_ANY_ORDER = ("%Y %m %d", "%Y m%m %d", "%d m%m %Y", "%d m%m %y", "m%m %d %Y", "m%m %d %y")
_BY_ORDER = {
    "day_first": ("%d %m %Y", "%d %m %y"),
    "month_first": ("%m %d %Y", "%m %d %y"),
    "year_first": ("%d %m %Y", "%y %m %d"),
}
_MONTHS = (
    "january januar janvier janner enero gennaio januari janeiro",
    "february februar fevrier febrero febbraio februari fevereiro",
    "march marz mrz mars marzo maart mrt marco",
    "april avril abril aprile",
    "may mai mayo maggio mei maio",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_MONTH_BY_START = {
    name[:length]: f"m{number}"
    for number, names in enumerate(_MONTHS, start=1)
    for name in names.split()
    for length in range(3 + name.startswith("jui"), len(name) + 1)
}
_FILLER = r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+|(?<=\d)(st|nd|rd|th|er)\b|\b(of|de)\b|[年月日]"
_NO_DATE = np.datetime64("1900-01-01", "us")
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "us")
# 1954 to 2119. Smaller numbers are years, or days of a study.
_SERIALS = (20_000, 80_000)


def read_times(table: Table, name: str, options: ReadOptions) -> pd.Series:
    column = table.column(name)
    if isinstance(column.dtype, np.dtypes.DateTime64DType):
        return column.astype(UNIT)
    if isinstance(column.dtype, pd.DatetimeTZDtype):
        written = column.dt.tz_localize(None).astype(UNIT)
        offsets = (written - column.dt.tz_convert(None)).dt.total_seconds() / 60
        rows = np.arange(len(column))
        return pd.Series(
            to_local_time(table, name, rows, written.to_numpy(), offsets.to_numpy(), options)
        )
    if name not in table.cells or column.empty:
        return pd.Series(pd.NaT, index=column.index, dtype=UNIT)
    if column.dtype == "str" and (iso := _read_iso(column, options)) is not None:
        return iso
    codes, text = distinct(column, options, VALUE_GAPS)
    times = _read_any(table, name, codes, text, options)
    table.refuse(
        (np.isnat(times) & text.notna().to_numpy())[codes],
        name,
        "{} is not a date" + (f" in {options.date_order} order" if options.date_order else ""),
        "Write it like 2021-02-03 or 2021-02-03 14:30. If it means a gap, list it in data.missing.",
    )
    return pd.Series(times[codes])


def _read_iso(column: pd.Series, options: ReadOptions) -> pd.Series | None:
    """The whole column at once, if it is all ISO 8601 with no offsets."""
    cells = pa.array(column.mask(column.isin(gap_words(options, VALUE_GAPS))))
    try:
        # Arrow is slow to fail on a long column, so it sees the top first.
        cells[:100].cast(pa.timestamp("us"))
        return cells.cast(pa.timestamp("us")).to_pandas()
    except pa.ArrowInvalid:
        return None


def _read_any(
    table: Table, name: str, codes: np.ndarray, text: pd.Series, options: ReadOptions
) -> np.ndarray:
    serial = as_numbers(text.str.replace(",", "."))
    is_serial = serial.between(*_SERIALS).to_numpy()
    written = text.mask(is_serial).fillna("").str.replace(_WITHOUT_COLONS, regex=True)
    parts = pa.Table.from_struct_array(
        pc.extract_regex(pa.array(written), _DAY_AND_CLOCK)
    ).to_pandas()
    # There are few days, minutes and zones, however many times there are, so each is read once.
    day_codes, days = pd.factorize(parts["day"])
    spaced = days.map(_spaced).where(days.str.contains(r"\d"))
    readings = {order: _parse(spaced, *_BY_ORDER[order], *_ANY_ORDER) for order in DATE_ORDERS}
    order = options.date_order
    if order is None or isinstance(order, Remembered):
        order = _settle_order(table, name, day_codes[codes], days, readings, order)
    times = readings[order][day_codes] + _read_clock(parts)
    seconds = np.round(serial.to_numpy()[is_serial] * 86_400)
    times[is_serial] = _SPREADSHEET_EPOCH + seconds.astype("timedelta64[s]")
    _refuse_half_converted(table, name, codes, text, times, is_serial)
    return to_local_time(table, name, codes, times, _read_offsets(parts), options)


def _refuse_half_converted(
    table: Table,
    name: str,
    codes: np.ndarray,
    text: pd.Series,
    times: np.ndarray,
    is_serial: np.ndarray,
) -> None:
    """A spreadsheet that expects the other order converts 01/03, wrongly, and leaves 13/03."""
    dates = pd.Series(times).dt.floor("D").dropna()
    converted = dates[(text.str.match(r"\d{4}-") | is_serial)[dates.index]].drop_duplicates()
    left = dates[text.str.match(r"\d\d?[-/.]\d\d?[-/.]\d\d")[dates.index]]
    moved = converted[converted.dt.day != converted.dt.month]
    if moved.empty or left.empty or (converted.dt.day > 12).any() or (left.dt.day <= 12).any():
        return
    swapped = pd.to_datetime({"year": moved.dt.year, "month": moved.dt.day, "day": moved.dt.month})
    if len(moved) > 2 or np.ptp(np.r_[swapped, left]) <= np.ptp(np.r_[moved, left]):
        table.refuse(
            np.isin(codes, moved.index),
            name,
            "{} seems to have its day and month swapped. A spreadsheet has turned days 1 to 12 "
            "into dates, and left later days as text, as it does when it expects the other order",
            "Export the dates again as YYYY-MM-DD, or use the file as it was before the "
            "spreadsheet opened it.",
        )


def _settle_order(
    table: Table,
    name: str,
    codes: np.ndarray,
    days: pd.Index,
    readings: dict[str, np.ndarray],
    usual: str | None,
) -> str:
    """The one order in which the column can be read; if there are several, the `usual` one."""
    day_first, month_first, year_first = (readings[order] for order in DATE_ORDERS)
    fix = "Say which: data.date_order=day_first or data.date_order=month_first."
    # Dotted dates put the day first wherever they are the custom.
    dotted = np.asarray(days.str.fullmatch(r"\d\d?\. ?\d\d?\. ?\d+\.?"), dtype=bool)
    needs_month = np.isnat(day_first) & ~np.isnat(month_first)
    needs_day = ~np.isnat(day_first) & (np.isnat(month_first) | dotted)
    table.refuse(
        (needs_month & (dotted | needs_day.any()))[codes],
        name,
        "{} has the month first, unlike other dates in this column or of this form",
        "Correct it, or if all have the month first, set data.date_order=month_first.",
    )
    differs = ~np.isnat(day_first) & (day_first != month_first)
    if not needs_day.any() and not needs_month.any():
        if usual:
            return usual
        table.refuse(differs[codes], name, "{} could be day-first or month-first", fix)
    order = "month_first" if needs_month.any() else "day_first"
    if needs_day.any() or needs_month.any():
        table.source.date_orders.add(order)

    # 21/02/03 and 21/02/28 are more likely one February than 25 years apart.
    short = ~np.isnat(year_first) & ~np.isnat(readings[order]) & (year_first != readings[order])
    whole = (np.isnat(year_first) <= np.isnat(readings[order])).all()
    if whole and short.any() and np.ptp(year_first[short]) < np.ptp(readings[order][short]):
        table.refuse(
            (short & ~dotted)[codes],
            name,
            "{} could have the year first or last",
            "Say which: data.date_order=year_first, day_first or month_first.",
        )
    return order


def _parse(text: pd.Index, *formats: str) -> np.ndarray:
    """By the first format that fits. Left to guess, pandas swaps day and month, and fills gaps.

    It reads `today` and `now` under any format, so text with no digit must be kept from it.
    """
    cells, times = text.to_numpy(), np.full(len(text), "NaT", UNIT)
    for form in formats:
        if (left := np.isnat(times) & pd.notna(cells)).any():
            found = pd.to_datetime(cells[left], format=form, errors="coerce", utc=True)
            times[left] = found.tz_convert(None)
    return times


def _spaced(day: str) -> str:
    """A day's fields with spaces between, and a named month as `m2`, whatever the locale."""
    day = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", day)).lower()
    fields = re.findall(r"[0-9]+|[a-z]+|[^\s,./-]", re.sub(_FILLER, " ", day))
    day = " ".join(_MONTH_BY_START.get(field, field) for field in fields)
    return re.sub(r"^([12]\d{3})(\d\d)(\d\d)$", r"\1 \2 \3", day)


def _read_clock(parts: pd.DataFrame) -> np.ndarray:
    codes, clocks = pd.factorize(parts["clock"] + parts["half"])
    clocks = clocks.str.lower().str.replace(_CLOCK_SPELLINGS, regex=True)
    minutes = _parse(clocks, "%H:%M", "%I:%M%p", "%H:%M%p", "%d %H:%M") - _NO_DATE
    seconds = ("0" + parts["second"].str[:9].str.replace(",", ".")).astype("float64[pyarrow]")
    return minutes[codes] + np.round(seconds.to_numpy() * 1e6).astype("timedelta64[us]")


def _read_offsets(parts: pd.DataFrame) -> np.ndarray:
    """Minutes ahead of UTC, or NaN: a name such as CET says only that it is the local clock."""
    codes, zones = pd.factorize(parts["zone"])
    offsets = zones.str.upper().str.replace("UTC$", "Z", regex=True).str.extract("(Z$|[+-].*)")[0]
    ahead = _NO_DATE - _parse("1900-01-01T00:00" + offsets, "ISO8601")
    return (ahead / np.timedelta64(1, "m"))[codes]
