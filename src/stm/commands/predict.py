"""`stm predict`: those present on a date, ranked by risk, with reasons."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from stm.commands.notes import checked
from stm.commands.screening_notes import screening_notes
from stm.commands.screens import Run, open_screens, screen_name
from stm.commands.sources import Data, load_as_trained, with_intermediate
from stm.data.cohort.checks.finding import count, summaries
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.time_rule import date_text, parse_day
from stm.data.options import listed
from stm.data.record.export_day import list_day
from stm.data.schema import SUBJECT_IDS
from stm.errors import InputError, unknown
from stm.explain.reasons import Reasons
from stm.output import write_csv, write_workbook
from stm.report.screening.page import write_screening_list
from stm.report.screening.summary import show
from stm.study.predictor import Predictor
from stm.study.run_folder import claim
from stm.study.screening import Screening, one_list, risks_of, screening_rows
from stm.transmission.alerts import current_alerts

__all__ = ["Screening", "predict", "show"]
_FILES = ("risks.csv", "risks.xlsx", "screening.html")


def predict(
    data: Data,
    run: Run | Sequence[Run] | None = None,
    as_of: object = None,
    output_dir: str | Path | None = None,
    *,
    top: int = 20,
    subjects: str | Sequence[str] | None = None,
    model: Any = None,
    device: str = "cpu",
    count_intermediate: bool | None = None,
) -> Screening:
    """Rank those present on a date by risk, and select whom to swab.

    Args:
        data: a `Cohort`; or a path or the `data.*` keys, which are read as the training data were.
        run: the folder of a run, or one of its folds/N. From Python, also a loaded model. Several,
            or a sweep's folder, give one list for all their screens.
        as_of: the risks are at 00:00 on this date. By default they are for the morning after the
            export's last record, and every result in it counts as known.
        output_dir: where to write risks.csv, risks.xlsx and screening.html.
        top: the day's budget, which is how many are selected.
        subjects: any of patient, bed and room. By default, the kinds that have been swabbed.
        model: `stm_gnn_pretrained` in place of `run`; or, for a run of your own model, that model.
        device: `cpu`, or `cuda`.
        count_intermediate: whether an I result counts as non-susceptible, for a model that was
            trained with that unset.

    Examples:
        >>> import stm
        >>> risks = stm.predict("simulated", model="stm_gnn_pretrained", top=5).risks
        >>> int(risks["selected"].sum())
        5
    """
    if not (type(top) is int and top >= 0):
        raise InputError(f"top is {top}. Give a whole number, 0 or more.")
    for kind in set(listed(subjects)) - set(SUBJECT_IDS):
        raise unknown("kind in subjects", kind, SUBJECT_IDS)
    predictors = [
        with_intermediate(each, count_intermediate) for each in open_screens(run, model, device)
    ]
    cohorts = [
        load_as_trained(data, each.training, own_screen=len(predictors) > 1) for each in predictors
    ]
    day = max(map(list_day, cohorts)) if as_of is None else parse_day(as_of, "as_of")
    lists = [
        _one_screen(cohort, predictor, day, as_of is None, listed(subjects), first=not number)
        for number, (cohort, predictor) in enumerate(zip(cohorts, predictors, strict=True))
    ]
    screens = [name for each in lists for name in each.screens]
    shared = set.intersection(*(set(each.notes) for each in lists))
    notes = [
        note if note in shared else f"{each.screens[0]}: {note}"
        for each in lists
        for note in each.notes
    ]
    screening = Screening(
        one_list([each.risks for each in lists], top),
        date_text(day),
        ", ".join(dict.fromkeys(each.name for each in predictors)),
        list(dict.fromkeys(notes)),
        list(dict.fromkeys(finding for each in lists for finding in each.findings)),
        pd.concat([each.alerts for each in lists], ignore_index=True),
        screens,
        None if output_dir is None else Path(output_dir).expanduser(),
    )
    if screening.output_dir is not None:
        _write(screening, screening.output_dir)
    return screening


def _one_screen(
    cohort: Cohort, predictor: Predictor, day: int, all_known: bool, kinds: list[str], first: bool
) -> Screening:
    findings = checked(cohort, predictor.settings.target, show=first)
    task, present = screening_rows(cohort, predictor, day, all_known)
    task.refuse_biased_export()
    swabbed = task.record.source["subject"][task.record.swabs["day"] < day + all_known].unique()
    wanted = task.rows["subject"].iloc[present].isin(kinds or list(swabbed) or ["patient"])
    present = present[wanted]
    learnt = predictor.model.knows(task, present)
    rows, unranked = present[learnt], task.rows["subject"].iloc[present[~learnt]].value_counts()
    notes = [
        f"The model was trained on no {kind} swabs, so it leaves out {count(number, kind)}."
        for kind, number in unranked.items()
    ]
    if not len(rows):
        raise InputError(
            f"There is nothing to rank on {date_text(day)}. "
            + (" ".join(notes) or "No subject of the kinds that are swabbed is present.")
        )
    name = screen_name(predictor, cohort.screens)
    risks = risks_of(task, rows, predictor, all_known).assign(screened_for=name or None)
    if not cohort.origin.shifted_dates:
        reasons = Reasons(task.record, task.rows.iloc[rows]).main()
        risks["reason"] = risks["reason"].fillna(pd.Series(reasons, risks.index))
    notes += screening_notes(task, rows, predictor, chosen=not all_known)
    alerts = current_alerts(task.record, day).assign(screened_for=name)
    return Screening(
        risks, date_text(day), predictor.name, notes, findings, alerts, [name] * bool(name)
    )


def _write(screening: Screening, folder: Path) -> None:
    risks = screening.risks
    table, workbook, page = (folder / name for name in _FILES)
    with claim(folder, {"risks": risks.to_csv(), "as_of": screening.as_of}, _FILES):
        write_csv(risks, table)
        write_workbook(risks.assign(last_swab=risks["last_swab"].dt.strftime("%Y-%m-%d")), workbook)
        write_screening_list(screening, [*screening.notes, *summaries(screening.findings)], page)
