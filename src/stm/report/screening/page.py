"""The screening list: a printable page of risks by ward and room. It shows ids."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from stm.output import write_text
from stm.report.alerts import alert_sentence
from stm.report.html import render
from stm.report.wording import listing
from stm.study.screening import Screening


def write_screening_list(found: Screening, notes: Sequence[str], path: Path) -> None:
    """One offline page: those who are selected, and then everyone, a ward to a sheet."""
    risks = found.risks
    text = ("ward_id", "room_id", "bed_id", "reason", "screened_for", "positive_for")
    rows = list(
        risks.reindex(columns=risks.columns.union(text, sort=False))
        .astype(dict.fromkeys(text, "str"))
        .fillna(dict.fromkeys(text, ""))
        .itertuples()
    )
    wards: dict[str, list[Any]] = {}
    for row in sorted(
        rows, key=lambda row: tuple(map(_natural, (row.ward_id, row.room_id, row.bed_id)))
    ):
        wards.setdefault(row.ward_id, []).append(row)
    page = render(
        "screening.html",
        found=found,
        sought=listing(found.screens),
        notes=notes,
        alerts=list(map(alert_sentence, found.alerts.itertuples())),
        wards=wards,
        selected=[row for row in rows if row.selected],
        surfaces=(risks["subject"] != "patient").any(),
        percent=_percent,
        is_gap=pd.isna,
    )
    write_text(page, Path(path))


def _natural(name: str) -> tuple[bool, str]:
    """Room 9 before room 10, and an unknown place last."""
    return not name, re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())


def _percent(risk: float) -> str:
    """Never 0% or 100%: no model is that sure."""
    return "<0.1%" if risk < 0.001 else ">99.9%" if risk > 0.999 else f"{risk:.1%}"
