"""The screening list: a printable page of risks by ward and room. It shows ids."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from stm.output import write_text
from stm.report.alerts import alert_sentence
from stm.report.html import render

_FIRST = 20


def write_screening_list(
    risks: pd.DataFrame,
    as_of: str,
    model: str,
    notes: Sequence[str],
    path: Path,
    alerts: pd.DataFrame | None = None,
) -> None:
    """Write `risks` as one offline page, a ward to a sheet.

    Known positives are marked and take no rank, because the list is for finding new cases.
    """
    table = risks.sort_values("risk", ascending=False, kind="stable")
    places = {name: table[name].astype("str").fillna("") for name in ("ward_id", "room_id")}
    known = table["known_positive"].astype(bool)
    ranked = ~known & table["risk"].notna()
    rows = list(table.assign(**places, known=known, rank=ranked.cumsum() * ranked).itertuples())
    wards: dict[str, dict[str, list[Any]]] = {}
    for row in sorted(rows, key=lambda row: (_natural(row.ward_id), _natural(row.room_id))):
        wards.setdefault(row.ward_id, {}).setdefault(row.room_id, []).append(row)
    page = render(
        "screening.html",
        as_of=as_of,
        model=model,
        notes=notes,
        alerts=[] if alerts is None else list(map(alert_sentence, alerts.itertuples())),
        wards=wards,
        first=[row for row in rows if row.rank][:_FIRST],
        total=len(rows),
        known=int(known.sum()),
        percent=_percent,
    )
    write_text(page, Path(path))


def _natural(name: str) -> tuple[bool, str]:
    """Room 9 before room 10, and an unknown place last."""
    return not name, re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold())


def _percent(risk: float) -> str:
    """Never 0% or 100%: no model is that sure."""
    return "<0.1%" if risk < 0.001 else ">99.9%" if risk > 0.999 else f"{risk:.1%}"
