"""The top of a screening list, for the terminal."""

from pathlib import Path

import pandas as pd
from rich.table import Table
from rich.text import Text

from stm.report.alerts import alert_sentence
from stm.report.wording import listing
from stm.study.screening import Screening
from stm.terminal import Terminal, printable

_SHOWN = 10


def show(found: Screening) -> None:
    console, risks = Terminal(), found.risks
    for alert in found.alerts.itertuples():
        console.say(alert_sentence(alert), "bold red")
    counts = ", ".join(f"{n} {kind}(s)" for kind, n in risks["subject"].value_counts().items())
    sought = f" for {listing(found.screens)}" * bool(found.screens)
    console.say(
        f"{found.model}{sought}, at 00:00 on {found.as_of}: {counts}; "
        f"{risks['known_positive'].sum()} known positive; {risks['swab_pending'].sum()} awaiting "
        f"a result; {risks['selected'].sum()} selected."
    )
    for note in found.notes:
        console.say(f"Note: {note}", "yellow")
    table = Table(
        "Subject", "Id", "Ward", "Room", "Risk", "Reason", title="First to swab", box=None
    )
    shown = ["subject", "subject_id", "ward_id", "room_id", "risk", "reason"]
    first = risks[risks["selected"]].head(_SHOWN)[shown]
    for row in first.assign(risk=first["risk"].map("{:.1%}".format)).itertuples(index=False):
        table.add_row(*(Text("" if pd.isna(cell) else printable(cell)) for cell in row))
    console.print(table)
    for reason, number in risks["reason"][risks["risk"].isna()].value_counts().items():
        console.say(f"{number:,} listed but {reason}.")
    console.say(f"Wrote risks.csv, risks.xlsx and screening.html in {found.output_dir or Path()}")
