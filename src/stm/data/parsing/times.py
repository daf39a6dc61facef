"""Reading dates and times as the ward's own clock showed them."""

import datetime as dt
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
    r"(?is)^(?P<day>.*?)(?:(?:T|[\s\pZ,:]+(?:at )?)(?P<hour>\d{1,2})[:h](?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?[\s\pZ]*(?:(?P<half>[ap])\.?m\.?)?"
    r"\s*(?P<zone>Z|[A-Z]{2,4}T|UTC)?\s*(?P<offset>[+-]\d\d?(?::?\d\d)?)?)?$"
)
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
_WEEKDAY = r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\W+"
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
    parts = pc.extract_regex(pa.array(text.mask(is_serial).fillna("")), _DAY_AND_CLOCK)
    # There are few days, however many times there are, so days can be read one by one.
    day_codes, days = pd.factorize(pc.struct_field(parts, "day").to_pandas())
    readings = {
        order: np.array([_read_day(day, order) for day in days], dtype=UNIT)
        for order in DATE_ORDERS
    }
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


def _read_day(text: str, order: str) -> dt.date | None:
    plain = "".join(
        char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char)
    ).lower()
    plain = re.sub(rf"{_WEEKDAY}|(?<=\d)(?:st|nd|rd|th|er)\b|\b(?:of|de)\b|[年月日]", " ", plain)
    fields = re.findall(r"[0-9]+|[a-z]+|[^\s,./-]", plain)
    if len(fields) == 1 and re.fullmatch(r"[12]\d{7}", fields[0]):
        fields = [fields[0][:4], fields[0][4:6], fields[0][6:]]
    if len(fields) != 3:
        return None
    first, second, third = fields
    if first.isalpha():
        month, day, year = fields
    elif len(first) == 4 or (order == "year_first" and len(third) <= 2):
        year, month, day = fields
        if second.isalpha() and len(first) != 4:
            day, year = year, day
    elif second.isalpha() or order != "month_first":
        day, month, year = fields
    else:
        month, day, year = fields
    if len(year) not in (2, 4):
        return None
    try:
        century = 0 if len(year) == 4 else 2000 if int(year) < 69 else 1900
        return dt.date(century + int(year), _read_month(month), int(day))
    except (ValueError, OverflowError):
        return None


def _read_month(text: str) -> int:
    fits = [
        number
        for number, names in enumerate(_MONTHS, start=1)
        if len(text) >= 3 and f" {text}" in f" {names}"
    ]
    return fits[0] if len(fits) == 1 else int(text)


def _read_offsets(parts: pa.Array) -> np.ndarray:
    """Minutes ahead of UTC, or NaN."""

    def minutes(zone: str) -> float:
        found = re.search(r"([+-])(\d\d??):?(\d\d)?$", zone)
        if found is None:
            return 0 if zone.upper() in ("Z", "UTC") else np.nan
        return int(f"{found[1]}1") * (60 * int(found[2]) + int(found[3] or 0))

    written = (pc.struct_field(parts, name) for name in ("zone", "offset"))
    codes, zones = pd.factorize(
        pc.binary_join_element_wise(*written, pa.scalar("", parts.type[0].type)).to_pandas()
    )
    return np.array([*map(minutes, zones), np.nan])[codes]


def _read_clock(parts: pa.Array) -> np.ndarray:
    hour, minute, second = (
        pc.utf8_lpad(pc.struct_field(parts, name), 1, "0").cast(pa.int64()).to_numpy()
        for name in ("hour", "minute", "second")
    )
    digits = pc.utf8_slice_codeunits(pc.utf8_rpad(pc.struct_field(parts, "fraction"), 6, "0"), 0, 6)
    half = pc.utf8_lower(pc.struct_field(parts, "half")).to_numpy(zero_copy_only=False)
    wrong = (minute > 59) | (second > 59) | (hour * 3600 + minute * 60 + second > 86_400)
    hour = np.where((half == "") | (hour > 12), hour, hour % 12 + 12 * (half == "p"))
    micro = (hour * 3600 + minute * 60 + second) * 10**6 + digits.cast(pa.int64()).to_numpy()
    return np.where(wrong, np.timedelta64("NaT"), micro.astype("timedelta64[us]"))
