"""transmission.html, with its tables and figures as files beside it."""

from pathlib import Path

from stm.data.cohort.checks.finding import summaries
from stm.output import write_csv, write_text
from stm.report.html import render, write_figures
from stm.report.transmission import summary
from stm.report.transmission.figures import figures, weeks_per_bar
from stm.transmission.alerts import WINDOW_DAYS
from stm.transmission.estimates import TransmissionFit
from stm.transmission.posterior.sampler import CHAINS, WARM_UP
from stm.version import __version__

_MEANINGS = {
    "importation": "Share of new patients who arrive as carriers",
    "sensitivity": "Share of carriers' swabs that are positive",
    "clearance": "A carrier's daily rate of losing it",
    "false_positives": "Share of other patients' swabs that are positive",
    "acquisitions": "In hospital, whether found or not",
    "background": "Daily hazard of being in hospital",
    "roommate": "Daily hazard of one room-mate who is a carrier",
    "ward": "Daily hazard, were all others on the ward carriers",
    "ward_source": "Daily hazard of a ward during a strong alert",
    "bed": "Daily hazard of a bed that a carrier has long used",
    "room": "Daily hazard of a room that a carrier has long used",
    "staff": "Hazard of a contact with one who sees a carrier daily",
}
_EFFECTS = {"importation": "Odds ratio", "susceptibility": "Hazard ratio"}


def write_fit(fit: TransmissionFit, folder: Path) -> None:
    for name in ("parameters", "routes", "alerts", "cases", "curves", "weeks"):
        write_csv(getattr(fit, name), folder / f"{name}.csv")
    images = write_figures(figures(fit), folder)
    page = render(
        "transmission.html",
        fit=fit,
        alerts=summary.shareable(fit, fit.alerts)[::-1],
        images=images,
        words=summary,
        checks=summaries(fit.findings),
        meaning=lambda name: _MEANINGS.get(name) or _EFFECTS[name.partition(":")[0]],
        figure_of=lambda value: (
            f"{value:,.0f}"
            if value >= 100
            else f"{float(f'{value:.3g}'):.6f}".rstrip("0").rstrip(".")
        ),
        weeks_per_bar=weeks_per_bar(fit),
        method={
            "chains": CHAINS,
            "warm_up": WARM_UP,
            "window": WINDOW_DAYS,
            "version": __version__,
        },
    )
    write_text(page, folder / "transmission.html")
