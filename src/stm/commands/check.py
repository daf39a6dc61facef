"""`stm check`: what was read, and what looks wrong."""

import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rich.console import Console
from rich.table import Table
from rich.text import Text

from stm.commands.notes import find_all
from stm.commands.sources import Data, data_keys, load_cohort
from stm.data.cohort.checks import Finding
from stm.data.cohort.checks.labels import subject_ids
from stm.data.cohort.cohort import Cohort
from stm.data.options import ReadOptions
from stm.data.parsing.table import quote, quote_all
from stm.data.schema import SCHEMAS, SUBJECT_IDS, squash
from stm.errors import InputError, UnknownHeaders
from stm.keys import merged
from stm.output import write_csv, write_text
from stm.settings import settings_from
from stm.study.run_folder import claim
from stm.terminal import Terminal

RESULTS = ("positive", "negative", "pending")
_MOST_PERIODS = 24
_BAR = 40


@dataclass(frozen=True)
class CheckResult:
    """What `check` found.

    Attributes:
        counts: For patients, beds and rooms: how many were swabbed, and their swabs by result.
        timeline: Swabs by result, in equal periods indexed by their first day.
        isolates: Each isolate's resistance profile, if the cohort has susceptibilities.
        unknown_names: Sentences on the organisms and antibiotics that the rule does not know.
    """

    cohort: Cohort
    counts: pd.DataFrame
    timeline: pd.DataFrame
    findings: list[Finding]
    isolates: pd.DataFrame | None = None
    isolates_path: Path | None = None
    unknown_names: list[str] = field(default_factory=list)

    def __repr__(self) -> str:
        found = [f"- {finding.summary}" for finding in self.findings] or ["Nothing looks wrong."]
        return "\n".join([f"CheckResult of {self.cohort!r}", self.counts.to_string(), *found])


def check(
    data: Data,
    output_dir: str | Path | None = None,
    *,
    rule: str = "magiorakos",
    count_intermediate: bool | None = None,
    **settings: Any,
) -> CheckResult:
    """Read and validate a cohort, and say what looks wrong.

    Args:
        data: a `Cohort`, a path, a data config or the `data.*` keys.
        output_dir: where to write isolates.csv, if the cohort has susceptibilities; or data.yaml,
            a draft of the data config, if the headers are not ours.
        rule: the resistance rule that gives each isolate its profile.
        count_intermediate: whether an I result counts as non-susceptible. If that is not said,
            and the source does not say, an isolate whose profile an I decides has none.
        **settings: those of `train`. The findings include what it would say of their `target`.

    Examples:
        >>> import stm
        >>> stm.check("simulated").counts.index.tolist()
        ['patient', 'bed', 'room']
    """
    own = {"target": {"rule": rule, "count_intermediate": count_intermediate}}
    target = settings_from(merged(own, settings)).target
    rule, count_intermediate = target.rule, target.count_intermediate
    try:
        cohort = load_cohort(data, draft=True)
    except UnknownHeaders as error:
        raise _with_draft(error, data, output_dir) from None
    isolates, path, strange = None, None, []
    if len(cohort.susceptibilities):
        from stm.data.sources.resistance import profile_isolates, unknown_names

        isolates = profile_isolates(cohort, rule=rule, count_intermediate=count_intermediate)
        strange = unknown_names(cohort, rule)
        if output_dir is not None:
            path = Path(output_dir).expanduser() / "isolates.csv"
            identity = {"data": cohort.fingerprint, "rule": [rule, count_intermediate]}
            with claim(path.parent, identity, [path.name]):
                write_csv(isolates, path)
    counts, timeline = _count(cohort.swabs), _timeline(cohort.swabs)
    findings = find_all(cohort, target)
    return CheckResult(cohort, counts, timeline, findings, isolates, path, strange)


def _with_draft(error: InputError, data: Data, output_dir: str | Path | None) -> InputError:
    from stm.data.sources.draft.config import draft_config

    keys = {} if isinstance(data, Cohort) else data_keys(data)
    if not keys.get("path") or "confirmed" in keys:
        return error
    options = ReadOptions(**{key: keys[key] for key in ("encoding", "date_order") if key in keys})
    if not (draft := draft_config(Path(keys["path"]).expanduser(), options)):
        return error
    if output_dir is None:
        return InputError(f"{error}\n\nOr start from this, saved as data.yaml:\n{draft}")
    path = Path(output_dir).expanduser() / "data.yaml"
    if not path.exists():
        write_text(draft, path)
    elif path.read_text(encoding="utf-8") != draft:
        return InputError(f"{error}\n\nNo draft was written, as {path} is there already.")
    return InputError(
        f"{error}\n\nOr start from the draft in {path}. Check its guesses, and then run: "
        f"stm check data={shlex.quote(str(path))}"
    )


def show(result: CheckResult, console: Console | None = None) -> None:
    """Print a check. Everything goes through `Text`, so users' words are never read as markup."""
    console = console or Terminal()

    def say(line: str, style: str = "") -> None:
        console.print(Text(line, style), soft_wrap=True)

    cohort = result.cohort
    say("What was read", "bold")
    for line in [*_describe_tables(cohort), *cohort.origin.notes]:
        say(line)
    if len(cohort.swabs):
        first, last = cohort.swabs["sampled_at"].agg(["min", "max"])
        say(f"\nSwabs, {first.date()} to {last.date()}", "bold")
        console.print(_as_table(result.counts, "subject"))
        say("\nTimeline", "bold")
        console.print(_as_table(result.timeline, "from", _bars(result.timeline, console)))
    if result.isolates is not None:
        profiles = result.isolates["profile"].replace("", None).fillna("no profile").value_counts()
        say("\nIsolates", "bold")
        say(", ".join(f"{number:,} {name}" for name, number in profiles.items()) or "None.")
        for reason, number in result.isolates["reason"].value_counts().items():
            say(f"No profile for {number:,}: {reason}.")
        for line in result.unknown_names:
            say(line)
        if result.isolates_path:
            say(f"Each isolate's profile is in {result.isolates_path}")
    say("\nWhat looks wrong" if result.findings else "\nNothing looks wrong.", "bold")
    for finding in result.findings:
        say(f"- {finding.summary}", "yellow")
        if finding.detail:
            say(f"  {finding.detail}")
        if finding.stops:
            say("  No other command runs until this is settled.", "red")


def _by_result(swabs: pd.DataFrame) -> pd.DataFrame:
    result = swabs["result"]
    return pd.DataFrame(dict(zip(RESULTS, (result == 1, result == 0, result.isna()), strict=True)))


def _count(swabs: pd.DataFrame) -> pd.DataFrame:
    counts = _by_result(swabs).groupby(swabs["subject"]).sum()
    subjects = subject_ids(swabs).assign(subject=swabs["subject"]).drop_duplicates()
    counts.insert(0, "swabbed", subjects["subject"].value_counts())
    return counts.loc[[subject for subject in SUBJECT_IDS if subject in counts.index]]


def _timeline(swabs: pd.DataFrame) -> pd.DataFrame:
    """Periods with no swab are kept, since a hole in an export is what a timeline should show."""
    if swabs.empty:
        return _by_result(swabs).astype(int)
    times = swabs["sampled_at"]
    for unit in ("D", "W", "M", "Q", "Y"):
        periods = pd.period_range(times.min(), times.max(), freq=unit)
        if len(periods) <= _MOST_PERIODS:
            break
    starts = periods.start_time[:: -(-len(periods) // _MOST_PERIODS)]
    counts = _by_result(swabs).groupby(starts.searchsorted(times, side="right") - 1).sum()
    return counts.reindex(range(len(starts)), fill_value=0).set_axis(starts.date)


def _describe_tables(cohort: Cohort) -> list[str]:
    lines = []
    for name, table in cohort.tables().items():
        source, features = cohort.sources[name], cohort.features.get(name, ())
        if not source.headers:
            continue
        origin = f" from {source.name}" if source.name != name else ""
        origin += f" ({source.encoding})" if source.encoding else ""
        lines.append(f"{name}: {len(table):,} rows{origin}")
        columns = [
            column if squash(header) == squash(column) else f"{column} = {quote(header)}"
            for column, header in source.headers.items()
            if column in SCHEMAS[name].columns and table[column].notna().any()
        ]
        lines.append(f"  columns: {', '.join(columns) or 'none filled'}")
        for kind, is_text in (("numbers", False), ("categories", True)):
            if found := [c for c in features if (table[c].dtype == "str") == is_text]:
                lines.append(f"  features ({kind}): {quote_all(found, most=30)}")
    return [
        *lines,
        _describe_size(cohort),
        *_describe_delay(cohort),
        *_describe_conventions(cohort),
    ]


def _describe_size(cohort: Cohort) -> str:
    keys = {
        "patients": ["patient_id"],
        "wards": ["ward_id"],
        "rooms": ["ward_id", "room_id"],
        "beds": ["ward_id", "room_id", "bed_id"],
    }
    sizes = []
    for name, columns in keys.items():
        ids = pd.concat([cohort.swabs[columns], cohort.stays[columns]]).dropna(subset=columns[-1])
        sizes.append(f"{name} {len(ids.drop_duplicates()):,}")
    return f"In all: {', '.join(sizes)}, staff {cohort.contacts['staff_id'].nunique():,}."


def _describe_delay(cohort: Cohort) -> list[str]:
    unstated = int((cohort.swabs["reported_at"].isna() & cohort.swabs["result"].notna()).sum())
    delay = f"data.result_delay_days={cohort.options.result_delay_days}"
    return [f"Results with no reported_at: {unstated:,}. For them, {delay}."] if unstated else []


def _describe_conventions(cohort: Cohort) -> list[str]:
    meanings = {
        "inclusive": "A stay's end date is the patient's last day there",
        "exclusive": "A patient has gone by 00:00 on their stay's end date",
        "day_first": "Dates have the day first",
        "month_first": "Dates have the month first",
    }
    return [f"{meanings[value]} (data.{key}={value})." for key, value in cohort.conventions.items()]


def _bars(timeline: pd.DataFrame, console: Console) -> list[Text]:
    width = max(8, min(_BAR, console.width - 44))
    lengths = np.ceil(timeline.to_numpy() * width / timeline.sum(axis=1).max()).astype(int)
    marks = "#=." if console.options.ascii_only else "█░·"
    styles = ("red", "cyan", "dim")
    return [
        Text.assemble(*((m * n, style) for m, n, style in zip(marks, row, styles, strict=True)))
        for row in lengths
    ]


def _as_table(counts: pd.DataFrame, label: str, bars: list[Text] | None = None) -> Table:
    table = Table(label, box=None, pad_edge=False)
    for name in counts.columns:
        table.add_column(name, justify="right")
    for position, (name, *numbers) in enumerate(counts.itertuples()):
        bar = [bars[position]] if bars else []
        table.add_row(str(name), *(f"{number:,}" for number in numbers), *bar)
    return table
