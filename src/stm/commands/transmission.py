"""`stm transmission`: how the organism spreads here, and where it is breaking out."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from rich.progress import Progress

from stm.commands.notes import checked, dated_after_export
from stm.commands.sources import Data, load_cohort
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import date_text, parse_day
from stm.data.record.export_day import LONGEST_SILENCE, export_day
from stm.data.record.record import Record
from stm.data.targets.swab import refuse_only_positives
from stm.errors import InputError
from stm.report.transmission.summary import show
from stm.settings import settings_from
from stm.study.run_folder import claim
from stm.terminal import Terminal
from stm.transmission.alerts import STRONG, ward_alerts
from stm.transmission.estimates import FEW, TransmissionFit, estimate_tables, small_wards
from stm.transmission.hindcast import hindcast
from stm.transmission.posterior.history import History, known_results
from stm.transmission.posterior.sampler import DRAWS, sample

__all__ = ["TransmissionFit", "fit_transmission", "show"]
MOST_DRAWS = 10_000


def fit_transmission(
    data: Data,
    as_of: object = None,
    output_dir: str | Path | None = None,
    *,
    draws: int = DRAWS,
    progress: bool = True,
    **settings: Any,
) -> TransmissionFit:
    """Estimate importation and the routes of spread, and find outbreaks.

    Args:
        data: a `Cohort`, a path, a data config or the `data.*` keys.
        as_of: use only what was known at 00:00 on this date. By default, all of the export.
        output_dir: where to write transmission.html and its tables.
        draws: the effective draws wanted of each estimate. The chains' budget grows with it.
        progress: whether to show a progress bar on a terminal.
        **settings: those of `train`, of which `seed` and `target` apply: what counts as positive.

    Examples:
        >>> import stm
        >>> fit = stm.fit_transmission("simulated", draws=20)
        >>> round(float(fit.routes["share"].sum()), 6)
        1.0
    """
    if not (type(draws) is int and 1 <= draws <= MOST_DRAWS):
        raise InputError(f"draws is {draws}. Give a whole number from 1 to {MOST_DRAWS:,}.")
    options, cohort = settings_from(settings), load_cohort(data)
    findings = checked(cohort, options.target)
    exported = export_day(cohort)
    day = exported if as_of is None else parse_day(as_of, "as_of")
    if day > exported + LONGEST_SILENCE:
        raise InputError(
            f"as_of is {date_text(day)}, long after the records end on "
            f"{date_text(exported - 1)}. Leave it out to use them all."
        )
    record = Record(cohort, options.target, day, all_known=as_of is None)
    _refuse_unusable(record, day)
    late = dated_after_export(cohort) if as_of is None else []

    folder = None if output_dir is None else Path(output_dir).expanduser()
    identity = {
        "data": [cohort.fingerprint, cohort.options.result_delay_days],
        "transmission": [day, as_of is None, draws, options.seed, asdict(options.target)],
    }
    console = Terminal(stderr=True, quiet=not progress)
    with (
        nullcontext() if folder is None else claim(folder, identity),
        Progress(console=console, transient=True, disable=not console.is_terminal) as bar,
    ):
        step = bar.add_task("Looking for outbreaks", total=None)
        alerts, strong = ward_alerts(record, day), ward_alerts(record, day, STRONG)
        history = History(record, day, record.view(hindcast).rates_on(day), strong)
        posterior = sample(
            history,
            draws,
            options.seed,
            lambda done: bar.update(step, description="Sampling", total=1, completed=done),
        )
        fit = TransmissionFit(
            **estimate_tables(record, history, posterior),
            alerts=alerts,
            as_of=date_text(day),
            patients=len(history.days.found),
            arrivals=len(history.days.found) - int(history.days.at_start.sum()),
            small_wards=small_wards(record, history),
            notes=[*cohort.origin.notes, *_notes(cohort, history), *late],
            findings=findings,
            output_dir=folder,
        )
        if folder is not None:
            from stm.report.transmission.page import write_fit

            write_fit(fit, folder)
    return fit


def _refuse_unusable(record: Record, day: int) -> None:
    if record.cohort.origin.shifted_dates:
        raise InputError(
            "Dates are shifted for each patient in these data, so any contact is a coincidence, "
            "and nothing can be learnt of routes or outbreaks."
        )
    refuse_only_positives(record)
    results = known_results(record, day)["result"]
    if not (results == 1).any():
        raise InputError(
            f"Spread is estimated from patients' swabs. Of the {len(results):,} whose results were "
            f"known at 00:00 on {date_text(day)}, none was positive."
        )


def _notes(cohort: Cohort, history: History) -> list[str]:
    results, notes = history.results, []
    if cohort.stays.empty:
        notes.append("There are no stays, so patients are placed only by their swabs.")
    if (repeats := int(results["entity"].duplicated().sum())) < FEW:
        notes.append(
            f"Only {repeats} swabs repeat an earlier one of their patient, so sensitivity and "
            "clearance are mostly their priors, and acquisition is hard to tell from importation."
        )
    if history.terms.left_out:
        notes.append(
            f"Your columns give more terms than the model takes, so {history.terms.left_out} of "
            "the rarest categories, or last columns, are left out."
        )
    return notes
