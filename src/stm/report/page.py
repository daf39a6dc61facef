"""report.html, with its tables and figures as files beside it."""

from base64 import b64encode
from pathlib import Path

from stm.output import read_json, write_json, write_text
from stm.report.comparison import Comparison
from stm.report.figures import featured, figures
from stm.report.html import render
from stm.report.methods import cohort_sentence, methods
from stm.report.overview import overview
from stm.report.overview_figure import overview_figure
from stm.report.tables import tables
from stm.report.verdict import verdict

_WRITTEN = ".report-files.json"


def write_page(comparison: Comparison) -> None:
    folder = comparison.output_dir
    parts, written = [], []
    for number, section in enumerate(comparison.sections, 1):
        prefix = f"section{number}_" if len(comparison.sections) > 1 else ""
        own_tables, own_figures = tables(section, featured(section)), figures(section)
        for table in own_tables.values():
            written += table.write(folder / "tables", prefix, section.protocol)
        for name, svg in own_figures.items():
            written.append(folder / "figures" / f"{prefix}{name}.svg")
            write_text(svg, written[-1])
        images = {name: b64encode(svg.encode()).decode() for name, svg in own_figures.items()}
        parts.append(
            {
                "section": section,
                "prefix": prefix,
                "finding": verdict(section),
                "cohort": cohort_sentence(section),
                "tables": own_tables,
                "figures": images,
                "methods": methods(section),
            }
        )
    summary = None
    if across := overview(comparison.sections):
        table, svg = across.table(), overview_figure(across)
        protocols = dict.fromkeys(section.protocol for section in comparison.sections)
        written += table.write(folder / "tables", "", ", ".join(protocols))
        written.append(folder / "figures" / "overview.svg")
        write_text(svg, written[-1])
        images = {"overview": b64encode(svg.encode()).decode()}
        summary = {"prefix": "", "tables": {"overview": table}, "figures": images}
        for part, condition in zip(parts, across.conditions, strict=True):
            part["condition"] = ", ".join(f"{key}={value}" for key, value in condition.items())
    failed = [failure.job for failure in comparison.failures]
    page = render("report.html", parts=parts, summary=summary, failed=failed)
    write_text(page, folder / "report.html")
    _remove_stale(folder, written)


def _remove_stale(folder: Path, written: list[Path]) -> None:
    """Remove what an earlier report wrote here and this one did not; never the user's files."""
    names = [path.relative_to(folder).as_posix() for path in written]
    record = folder / _WRITTEN
    stale = set(read_json(record)) - set(names) if record.exists() else set()
    for path in [*folder.glob("tables/*"), *folder.glob("figures/*")]:
        if path.relative_to(folder).as_posix() in stale:
            path.unlink()
    write_json(names, record)
