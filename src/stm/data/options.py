"""How to read a user's tables: the `data.*` keys of the config."""

import codecs
import zoneinfo
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any

from stm.errors import InputError, unknown

DATE_ORDERS = ("day_first", "month_first", "year_first")
DECIMAL_MARKS = {"point": ".", "comma": ","}
NAME_KINDS = ("organisms", "antibiotics", "interpretations")
END_DATES = ("inclusive", "exclusive")
ID_MATCHING = ("exact", "loose")


class Remembered(str):
    """A name or convention of a model's training data, which another export need not share."""


@dataclass
class ExtraColumns:
    """Extra columns that the user vouches were known at sampling, or at the start of the stay."""

    swabs: list[str] = field(default_factory=list)
    stays: list[str] = field(default_factory=list)


@dataclass
class Limits:
    """Sizes past which a cohort is more likely a mistake than a hospital."""

    rows: int = 10_000_000
    event_rows: int = 100_000_000  # moves, observations and contacts
    years: int = 50
    categories: int = 50_000
    free_text: int = 1_000  # categories, in a column where most cells differ

    def __post_init__(self) -> None:
        for name, limit in vars(self).items():
            if not isinstance(limit, int | float):
                raise InputError(f"data.limits.{name} is '{limit}'; it must be a number.")


@dataclass
class ReadOptions:
    """The user's own names and conventions, so that an export never has to be edited.

    Attributes:
        tables: Our name for a table -> the user's sheet or file, a list of them, or a pattern.
        columns: Our name for a column -> the user's header, or a list of headers. A table's name
            may hold a mapping for that table alone.
        words: A meaning (`positive`, `negative`, `pending`, `before`, `after`, `patient`, `bed`,
            `room`, or an event such as `admit`) -> the user's word or words for it.
        names: `organisms`, `antibiotics` or `interpretations` -> the user's word -> its meaning.
        subject_by_site: A swab's `site` -> `patient`, `bed`, `room` or `ignore`.
        ignore: Headers to leave unread, in any table.
        missing: Words that mean a gap, besides a blank and `NA`.
        result_delay_days: Days from sampling to report, where `reported_at` is not given.
        screened_for: The value or values of `screened_for` to keep.
        cultures: The values of `screened_for` that mark clinical cultures. By default, those
            that say only "culture". With an empty list, no row is one.
        date_order: `day_first`, `month_first` or `year_first`, for dates such as 03/02/2021.
        decimal: `point` or `comma`, for numbers such as 1,234.
        end_dates: Whether a stay's bare end date is its last day (`inclusive`), or the day from
            whose 00:00 the patient has gone (`exclusive`).
        timezone: The hospital's, such as `Europe/Zurich`, for times in UTC or with mixed offsets.
        encoding: Of text files that are not UTF-8, if that is not Windows-1252.
        ids: `loose` makes one id of those that differ only in case, leading zeros or a final
            `.0`. `exact` says that ids which fail to join are meant so.
        fixed_layout: Let later rows, too, tell which ward a room is in, or which room a bed.
    """

    # Keys are Any because YAML turns some of the user's words into booleans and numbers.
    tables: dict[str, Any] = field(default_factory=dict)
    columns: dict[str, Any] = field(default_factory=dict)
    words: dict[Any, Any] = field(default_factory=dict)
    names: dict[str, Any] = field(default_factory=dict)
    subject_by_site: dict[Any, Any] = field(default_factory=dict)
    features: ExtraColumns = field(default_factory=ExtraColumns)
    ignore: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    result_delay_days: int = 2
    screened_for: Any = None
    cultures: Any = None
    date_order: str | None = None
    decimal: str | None = None
    end_dates: str | None = None
    timezone: str | None = None
    encoding: str | None = None
    ids: str | None = None
    fixed_layout: bool = False
    limits: Limits = field(default_factory=Limits)

    def __post_init__(self) -> None:
        if isinstance(self.features, Mapping):
            self.features = updated(ExtraColumns(), self.features, "data.features")
        if isinstance(self.limits, Mapping):
            self.limits = updated(Limits(), self.limits, "data.limits")
        for key in ("tables", "columns", "words", "subject_by_site", "features", "limits"):
            if not isinstance(getattr(self, key), Mapping | ExtraColumns | Limits):
                raise InputError(f"data.{key} is a mapping. Write it as data.{key}.NAME=VALUE.")
        _check_names(self.names)
        choices = {
            "date_order": DATE_ORDERS,
            "decimal": DECIMAL_MARKS,
            "end_dates": END_DATES,
            "ids": ID_MATCHING,
        }
        for key, allowed in choices.items():
            if getattr(self, key) not in (None, *allowed):
                raise unknown(f"data.{key}", getattr(self, key), allowed)
        if self.timezone and self.timezone not in (zones := zoneinfo.available_timezones()):
            raise unknown("data.timezone", self.timezone, zones)
        try:
            "a".encode(codecs.lookup(str(self.encoding or "utf-8")).name)
        except (LookupError, UnicodeError):
            raise InputError(
                f"Unknown data.encoding '{self.encoding}'. Give a name such as cp1250 or shift_jis."
            ) from None
        if not isinstance(self.result_delay_days, int) or self.result_delay_days < 0:
            raise InputError(
                f"data.result_delay_days is {self.result_delay_days}. "
                "Give a whole number of days, 0 or more."
            )


def _check_names(names: Any) -> None:
    for kind, words in names.items() if isinstance(names, Mapping) else [(NAME_KINDS[0], None)]:
        if kind not in NAME_KINDS:
            raise unknown("option of data.names", kind, NAME_KINDS)
        if not isinstance(words, Mapping):
            raise InputError(f"data.names holds mappings. Write data.names.{kind}.WORD=NAME.")


def updated(options: Any, changes: Mapping[str, Any], prefix: str = "data") -> Any:
    """A copy of a dataclass of options with `changes` made, refusing a name that it lacks."""
    names = [option.name for option in fields(options)]
    for name in changes:
        if name not in names:
            raise unknown(f"option of {prefix}", name, names)
    return replace(options, **changes)


def listed(value: Any) -> list[Any]:
    """An option that takes one value or several, as a list."""
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]
