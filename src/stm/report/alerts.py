"""An alert in words."""

from typing import Any

import pandas as pd


def ward_name(ward: object) -> str:
    if not isinstance(ward, str):
        return "the whole cohort"
    return ward if "ward" in ward.casefold() else f"ward {ward}"


def long_date(date: pd.Timestamp) -> str:
    return f"{date.day} {date:%B %Y}"


def alert_sentence(alert: Any) -> str:
    sought = getattr(alert, "screened_for", "")
    return (
        f"{sought + ' alert' if sought else 'Alert'} on {ward_name(alert.ward_id)}, raised on "
        f"{long_date(alert.raised)}: by then "
        f"{alert.observed} patients had turned positive since {long_date(alert.since)}, where "
        f"{alert.expected:.1f} were expected."
    )
