"""`stm evaluate`: a saved model's scores on a cohort that it was not trained on."""

from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Any

from stm.commands.notes import checked, report_notes
from stm.commands.report import Comparison, report, show
from stm.commands.sources import Data, cohort_name, load_as_trained, with_intermediate
from stm.data.cohort.time_rule import parse_day
from stm.data.targets.build import build_task
from stm.data.targets.folds import Fold
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.memory import release_memory
from stm.study.drift import differences, holds_training_rows, shares_weeks
from stm.study.fold_work import Outcome, prediction_table
from stm.study.lineup import Entry
from stm.study.model_folder import load_model, load_references, open_model
from stm.study.run_folder import claim, digest, output_folder
from stm.study.run_record import write_run

__all__ = ["evaluate", "show"]
UNTRAINED = ("transmission", "stm_gnn_pretrained")


def evaluate(
    data: Data,
    run: str | Path | None = None,
    output_dir: str | Path | None = None,
    *,
    model: Any = None,
    device: str = "cpu",
    count_intermediate: bool | None = None,
) -> Comparison:
    """Score a saved model, and the references trained with it, on another cohort.

    Nothing is fitted. If the cohort holds the training data, only later targets are scored.

    Args:
        data: a `Cohort`; or a path or the `data.*` keys, which are read as the training data were.
        run: the folder of a run, or one of its folds/N. With none, the models that need no
            training are scored.
        output_dir: by default, a new folder under outputs/.
        model: for a run of your own model, that model; with no run, the one to score.
        device: `cpu`, or `cuda`.
        count_intermediate: whether an I result counts as non-susceptible, for a model that was
            trained with that unset.

    Examples:
        >>> import stm
        >>> quick = {"cv": {"folds": 1}, "evaluation": {"resamples": 20}, "jobs": 1}
        >>> run = stm.train("simulated", "logistic", tuning={"trials": 0}, **quick).output_dir
        >>> scored = stm.evaluate({"source": "simulated", "seed": 2}, run)
        >>> scored.metrics["model"].unique().tolist()
        ['last_result', 'logistic']
    """
    folder = output_folder(output_dir, "evaluate")
    with _scored(data, run, folder, model, device, count_intermediate):
        release_memory()
        return report([folder])


def _scored(
    data: Data,
    run: str | Path | None,
    folder: Path,
    model: Any,
    device: str,
    count_intermediate: bool | None,
) -> ExitStack:
    """Write the run, and return the hold on its folder. The cohort is freed before the report."""
    if run is None:
        predictors = [open_model(None, each, device) for each in ([model] if model else UNTRAINED)]
    else:
        predictors = [*load_references(run), load_model(run, model, device)]
    chosen = with_intermediate(predictors[-1], count_intermediate)
    cohort = load_as_trained(data, chosen.training)
    findings = checked(cohort, chosen.settings.target)
    task, training = build_task(cohort, chosen.settings), chosen.training
    task.refuse_biased_export()
    same_cohort = holds_training_rows(training, task)
    notes = [*_about_training(training, task, same_cohort), *report_notes(task, findings)]
    scored = task.rows["node_type"].isin(chosen.model.learnt)
    if not scored.all():
        notes.append("Kinds of subject that the model was never trained on are not scored.")
    if same_cohort:
        scored &= task.rows["day"] > parse_day(training["last_day"], "last_day")
    labels = task.rows["label"].where(scored)
    # Results that are not scored are history all the same, so risks come from the whole task.
    whole, task = task, task.changed(rows=task.rows.assign(label=labels))
    rows = task.labelled
    if not len(rows):
        raise InputError(
            "This cohort has no result that the model was not trained on. The run's own "
            "report.html has its cross-validated scores on those."
        )
    notes += differences(training, task, rows)

    days = task.rows["day"].to_numpy()[rows]
    fold = Fold(0, rows[:0], rows, (), int(days.min()), int(days.max()) + 1)
    entries, outcomes = [], {}
    # The chosen model goes first, as it needs the most memory. Each has views of its own, to free.
    found = [predictor.risks(whole.changed(), rows) for predictor in reversed(predictors)]
    task.record.forget()
    release_memory()
    for predictor, risks in zip(predictors, reversed(found), strict=True):
        spec = predictor.model.spec.named(predictor.name)
        entries.append(Entry(spec, digest([asdict(predictor.calibration), risks.tolist()])))
        facts = {"parameters": {}, "fitted": True, "seconds": 0.0, "snapshot_passes": 0}
        table = prediction_table(task, rows, predictor, risks, fold.number)
        outcomes[predictor.name] = Outcome(facts, table)
    identity = {"data": cohort.fingerprint, "target": asdict(chosen.settings.target)}
    with ExitStack() as held:
        held.enter_context(claim(folder, identity | {"saved model": entries[-1].configuration}))
        write_run(
            folder,
            task,
            entries,
            [fold],
            [outcomes],
            notes,
            split="external",
            cohort_name=cohort_name(data),
        )
        return held.pop_all()


def _about_training(training: dict[str, Any], task: Task, same_cohort: bool) -> list[str]:
    if not training:
        return [
            "These models had no training run. Each risk rests on the results known by its day."
        ]
    kind = (
        "a validation on later data of the same cohort" if same_cohort else "an external validation"
    )
    notes = [
        f"This is {kind}. The models were trained on {training['rows']:,} targets "
        f"up to {training['last_day']}, and were not fitted again here."
    ]
    if not same_cohort and shares_weeks(training, task):
        notes.append(
            "This cohort covers some of the same weeks as the training data. A saved model holds "
            "no ids, so only you can tell that the two have no patient in common."
        )
    return notes
