"""`stm report`: one comparison from a run, several runs or a sweep."""

from collections.abc import Sequence
from pathlib import Path

from stm.errors import InputError
from stm.output import write_csv
from stm.report.comparison import Comparison
from stm.report.comparison import compare as sections_of
from stm.report.runs import find_runs, is_run
from stm.report.terminal import show
from stm.study.run_folder import output_folder

__all__ = ["Comparison", "compare", "report", "show"]


def compare(
    runs: Sequence[Path | str],
    output_dir: Path | str | None = None,
    resamples: int | None = None,
    ensembles: bool | None = None,
    page: bool = True,
) -> Comparison:
    """Compare runs in one table and page.

    Args:
        runs: the folders of runs or sweeps.
        output_dir: for metrics.csv, differences.csv and report.html. By default it is the folder
            in `runs`, if there is just one, and otherwise a new one under outputs/.
        resamples: for the bootstrap intervals; by default, what the runs asked for.
        ensembles: whether to score votes and means of the models too; likewise.
        page: whether to draw report.html.

    Examples:
        >>> import stm
        >>> quick = {"cv": {"folds": 1}, "evaluation": {"resamples": 20}, "jobs": 1}
        >>> run = stm.train("simulated", "logistic", tuning={"trials": 0}, **quick).output_dir
        >>> stm.compare([run], resamples=50).differences.columns[:2].tolist()
        ['model', 'reference']
    """
    folders = [Path(run).expanduser() for run in ([runs] if isinstance(runs, str | Path) else runs)]
    found, failures = find_runs(folders)
    if output_dir is not None:
        output_dir = Path(output_dir).expanduser()
        _refuse_to_overwrite(output_dir, [run.folder for run in found])
    sections = sections_of(found, resamples, ensembles)
    if output_dir is None:
        output_dir = folders[0] if len(folders) == 1 else output_folder(None, "report")

    comparison = Comparison(sections, failures, output_dir, page, [run.folder for run in found])
    for name, table in comparison.tables.items():
        write_csv(table, output_dir / name)
    if page:
        from stm.report.page import write_page

        write_page(comparison)
    return comparison


report = compare


def _refuse_to_overwrite(output_dir: Path, compared: Sequence[Path]) -> None:
    if output_dir.is_file():
        raise InputError(f"output_dir {output_dir} is a file. Name a folder.")
    if is_run(output_dir) and [folder.resolve() for folder in compared] != [output_dir.resolve()]:
        raise InputError(
            f"output_dir {output_dir} holds a run, whose own results this comparison would "
            "replace. Name another folder, or leave output_dir out."
        )
