"""The finding and the main table, for the terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from stm.report.cohorts import Cohorts
from stm.report.comparison import WITHIN, Comparison, Section
from stm.report.overview import Overview, overview
from stm.report.verdict import verdict
from stm.report.wording import bounds, number
from stm.terminal import Terminal, printable

_COLUMNS = {WITHIN: "In folds", "average_precision": "AP", "log_loss": "Log loss"}
_MOST_SECTIONS = 3


def show(comparison: Comparison, console: Console | None = None) -> None:
    console = console or Terminal()

    def say(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style=style), soft_wrap=True)

    across = overview(comparison.sections)
    too_many = (across or comparison.across_cohorts) and len(comparison.sections) > _MOST_SECTIONS
    for index, section in enumerate([] if too_many else comparison.sections, 1):
        found = verdict(section)
        console.print()
        if len(comparison.sections) > 1:
            name, jobs = section.record["cohort_name"], ", ".join(section.jobs)
            say(f"Section {index}, on {name}, with its own targets: {jobs}", "underline")
        say(found.headline, "bold")
        for sentence in found.details:
            say(sentence)
        for sentence in found.cautions:
            say(f"Note: {sentence}", "yellow")
        console.print(_table(section))
    if across:
        console.print(_overview(across))
    if too_many:
        for note in dict.fromkeys(note for each in comparison.sections for note in each.notes):
            say(f"Note: {note}", "yellow")
    for cohorts in comparison.across_cohorts:
        console.print(_cohorts(cohorts))
    for failure in comparison.failures:
        say(f"Job {failure.job} is left out: {failure.reason.splitlines()[0]}", "red")
    name = "report.html" if comparison.has_page else "metrics.csv"
    say(f"Results: {comparison.output_dir / name}")


def _titled(title: str) -> Table:
    return Table(
        title=Text(f"\n{printable(title)}"),
        title_justify="left",
        caption_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
        collapse_padding=True,
    )


def _overview(across: Overview) -> Table:
    """Long names go under the table, so that it fits a terminal."""
    source = across.table()
    table = _titled(source.caption)
    legend = {name: str(k) for k, name in enumerate(across.models, 1) if len(name) > 9}
    shown = [(k, heading) for k, heading in enumerate(source.header) if heading != "Positives"]
    for index, heading in shown:
        text = f"({legend[heading]})" if heading in legend else heading.removesuffix(" AUROC")
        is_label = index < source.labels
        table.add_column(Text(printable(text)), justify="left" if is_label else "right")
    for row in source.rows:
        table.add_row(*(Text(printable(row[index].text)) for index, _ in shown))
    lines = [*(f"({mark}) {name}" for name, mark in legend.items()), source.note]
    table.caption = Text("\n".join(map(printable, lines)))
    return table


def _cohorts(cohorts: Cohorts) -> Table:
    source = cohorts.table()
    table, last = _titled(source.caption), source.header.index("Mean gain", -3)
    table.add_column("Model", no_wrap=True, max_width=30)
    for heading in source.header[1:last]:
        table.add_column(
            Text(printable(heading.replace("_", " "))), justify="right", overflow="fold"
        )
    table.add_column("Mean gain (95% CI)", no_wrap=True)
    for row in source.rows:
        table.add_row(*(Text(printable(cell.text)) for cell in row[:last]), Text(str(row[last])))
    table.caption = Text("* The interval excludes zero. It is for these cohorts, and no others.")
    return table


def _table(section: Section) -> Table:
    table = _titled(f"Test scores, {section.design}")
    table.add_column("Model", overflow="fold")
    table.add_column("AUROC (95% CI)", no_wrap=True)
    for heading in _COLUMNS.values():
        table.add_column(heading, justify="right", no_wrap=True)
    seeded = any(len(model.seeds) > 1 for model in section.models.values())
    if seeded:
        table.add_column("Seed SD", justify="right", no_wrap=True)
    for name in section.models:
        auroc = section.metric(name)
        coverage = section.metric(name, "coverage").value
        if coverage < 1:
            table.caption = "* Abstains: scored only on this share of the targets."
        table.add_row(
            Text(printable(name) + f" {int(100 * coverage)}%*" * (coverage < 1)),
            f"{number(auroc.value)} {bounds(auroc)}",
            *(number(section.metric(name, metric).value) for metric in _COLUMNS),
            *[number(auroc.seed_sd)] * seeded,
        )
    return table
