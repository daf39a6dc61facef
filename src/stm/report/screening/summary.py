"""The top of a screening list, for the terminal."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
from rich.table import Table
from rich.text import Text

from stm.report.alerts import alert_sentence
from stm.terminal import Terminal, printable

_SHOWN = 10


def show_screening(
    risks: pd.DataFrame,
    as_of: str,
    model: str,
    notes: Sequence[str],
    alerts: pd.DataFrame,
    folder: Path,
) -> None:
    console = Terminal()
    for alert in alerts.itertuples():
        console.say(alert_sentence(alert), "bold red")
    counts = ", ".join(
        f"{count} {kind}(s)" for kind, count in risks["subject"].value_counts().items()
    )
    console.say(
        f"{model}, at 00:00 on {as_of}: {counts}; {risks['known_positive'].sum()} known positive."
    )
    for note in notes:
        console.say(f"Note: {note}", "yellow")
    table = Table(
        "Subject", "Id", "Ward", "Room", "Risk", title="Highest risks, not known positive", box=None
    )
    new = risks[~risks["known_positive"]].dropna(subset="risk").head(_SHOWN)
    for *names, risk in new[["subject", "subject_id", "ward_id", "room_id", "risk"]].itertuples(
        index=False
    ):
        table.add_row(
            *(Text("" if pd.isna(name) else printable(name)) for name in names), f"{risk:.1%}"
        )
    console.print(table)
    for reason, number in risks["reason"][risks["risk"].isna()].value_counts().items():
        console.say(f"{number:,} listed but {reason}.")
    console.say(f"Wrote risks.csv, risks.xlsx and screening.html in {folder}")
