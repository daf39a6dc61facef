"""How numbers and names are written, in prose and in tables."""

import math
from collections.abc import Sequence
from typing import Any

METRIC_NAMES = {
    "auroc": "AUROC",
    "f1": "F1",
    "macro_f1": "Macro F1",
    "mcc": "MCC",
    "brier": "Brier score",
    "auroc_within_folds": "AUROC within folds",
    "list_yield_top_5": "Top 5%",
    "list_yield_top_10": "Top 10%",
    "list_yield_top_20": "Top 20%",
}


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, sentence_case(metric))


def stratum_name(stratum: str) -> str:
    """Only what comes before a colon is ours to reword."""
    kind, colon, value = stratum.partition(":")
    return sentence_case(kind) + colon + value


def sentence_case(name: str) -> str:
    return name[:1].upper() + name[1:].replace("_", " ")


def number(value: float, digits: int = 3) -> str:
    """Blank when undefined. A true minus sign, which no spreadsheet takes for a formula."""
    return "" if math.isnan(value) else f"{value:z,.{digits}f}".replace("-", "−")


def bounds(row: Any, digits: int = 3) -> str:
    if math.isnan(row.ci_low):
        return ""
    return f"({number(row.ci_low, digits)}, {number(row.ci_high, digits)})"


def in_prose(value: float, row: Any) -> str:
    if math.isnan(row.ci_low):
        return number(value) or "undefined"
    return f"{number(value)} (95% interval {number(row.ci_low)} to {number(row.ci_high)})"


def count(amount: int, noun: str) -> str:
    return f"{amount:,} {noun}{'' if amount == 1 else 's'}"


def listing(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
