"""report.html, with its tables and figures as files beside it."""

from pathlib import Path
from typing import Any

from stm.output import read_json, write_json, write_text
from stm.report.comparison import Comparison
from stm.report.conditions import cohort_names
from stm.report.figures import featured, figures
from stm.report.formats import ReportTable
from stm.report.html import render, write_figures
from stm.report.methods import cohort_sentence, methods
from stm.report.overview import overview
from stm.report.overview_figure import overview_figure
from stm.report.tables import tables
from stm.report.verdict import verdict

Block = dict[str, Any]

_WRITTEN = ".report-files.json"


def write_page(comparison: Comparison) -> None:
    folder = comparison.output_dir
    parts, written = [], [folder / name for name in comparison.tables]

    def block(prefix: str, found: dict[str, ReportTable], drawn: dict[str, str], of: str) -> Block:
        for table in found.values():
            written.extend(table.write(folder / "tables", prefix, of))
        images = write_figures({prefix + name: svg for name, svg in drawn.items()}, folder)
        written.extend(folder / "figures" / f"{name}.svg" for name in images)
        images = dict(zip(drawn, images.values(), strict=True))
        return {"prefix": prefix, "tables": found, "figures": images}

    sections = comparison.sections
    for number, (section, name) in enumerate(zip(sections, cohort_names(sections), strict=True), 1):
        prefix = f"section{number}_" if len(sections) > 1 else ""
        own = block(prefix, tables(section, featured(section)), figures(section), section.protocol)
        words = {"finding": verdict(section), "cohort": cohort_sentence(section), "name": name}
        condition = ", ".join(section.jobs)
        parts.append(
            own | words | {"section": section, "methods": methods(section), "condition": condition}
        )
    found, drawn = {}, {}
    for number, cohorts in enumerate(comparison.across_cohorts, 1):
        name = "cohorts" + str(number) * (number > 1)
        found[name] = cohorts.table(name)
    if across := overview(sections):
        found["overview"], drawn["overview"] = across.table(), overview_figure(across)
        for part, settings in zip(parts, across.conditions, strict=True):
            part["condition"] = ", ".join(f"{key}={value}" for key, value in settings.items())
    elif found:
        for part in parts:
            part["condition"] = part["name"]
    summary = block("", found, drawn, ", ".join(dict.fromkeys(each.protocol for each in sections)))
    failed = [failure.job for failure in comparison.failures]
    page = render("report.html", parts=parts, summary=summary, failed=failed)
    write_text(page, folder / "report.html")
    _remove_stale(folder, written)


def _remove_stale(folder: Path, written: list[Path]) -> None:
    """Remove what an earlier report wrote here and this one did not; never the user's files."""
    names = [path.relative_to(folder).as_posix() for path in written]
    record = folder / _WRITTEN
    stale = set(read_json(record)) - set(names) if record.exists() else set()
    for path in [*folder.glob("*.csv"), *folder.glob("tables/*"), *folder.glob("figures/*")]:
        if path.relative_to(folder).as_posix() in stale:
            path.unlink()
    write_json(names, record)
