"""`stm explain`: which features a model relies on, and how one patient may have been colonised."""

from contextlib import nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from stm.commands.notes import checked
from stm.commands.sources import Data, load_as_trained, with_intermediate
from stm.data.cohort.checks.finding import summaries
from stm.data.cohort.cohort import Cohort
from stm.data.cohort.screens import CULTURE
from stm.data.cohort.time_rule import date_text, parse_day
from stm.data.targets.build import build_task
from stm.errors import InputError
from stm.explain.account import account_for
from stm.explain.explanation import Attribution, Explanation, Tracing
from stm.explain.paths.tracer import likely_paths
from stm.explain.permutation import permutation_importance
from stm.explain.scored_rows import MAX_HISTORY, ScoredRows, choose_rows
from stm.report.explain.summary import show
from stm.settings import Target
from stm.study.drift import differences
from stm.study.lineup import data_identity
from stm.study.model_folder import open_model
from stm.study.predictor import Predictor
from stm.study.run_folder import claim

__all__ = ["Explanation", "explain", "explain_model", "show"]

FEATURES_SHOWN, PATHS_SHOWN, MOST_SHOWN = 12, 5, 100


def explain_model(
    data: Data,
    run: str | Path | Predictor | None = None,
    output_dir: str | Path | None = None,
    *,
    patient: str | None = None,
    as_of: object = None,
    top: int | None = None,
    seed: int = 0,
    model: Any = None,
    device: str = "cpu",
    count_intermediate: bool | None = None,
) -> Explanation:
    """Show which features matter, and how a patient may have been colonised.

    Args:
        data: a `Cohort`; or a path or the `data.*` keys, which are read as the training data were.
        run: the folder of a run, or one of its folds/N. From Python, also a loaded model; but a
            run's folds can be scored on targets that they were not trained on.
        output_dir: where to write explain.html with its tables and figures.
        patient: the id of one whose risk is accounted for, and whose likeliest paths are traced.
            That needs no run.
        as_of: the risk and the paths use only what was known at 00:00 on this date.
        top: how many features (12) to draw, and how many paths (5) to trace.
        seed: for the shuffles and the samples.
        model: `stm_gnn_pretrained` in place of `run`; or, for a run of your own model, that model.
        device: `cpu`, or `cuda`.
        count_intermediate: whether an I result counts as non-susceptible, for a model that was
            trained with that unset.

    Examples:
        >>> import stm
        >>> cohort = stm.check("simulated").cohort
        >>> carrier = cohort.swabs.query("result == 1")["patient_id"].dropna().iloc[-1]
        >>> stm.explain_model(cohort, patient=carrier).tracing.table.columns[:3].tolist()
        ['hypothesis', 'weight', 'step']
    """
    _check_options(patient, as_of, top, seed)
    paths_only = patient is not None and run is None and model is None
    predictor = None if paths_only else open_model(run, model, device)
    predictor = predictor and with_intermediate(predictor, count_intermediate)
    cohort = load_as_trained(data, predictor.training if predictor else {})
    tracing = scored = account = None
    target = (
        predictor.settings.target if predictor else Target(count_intermediate=count_intermediate)
    )
    findings = checked(cohort, target)
    if patient is not None:
        tracing = _trace(cohort, str(patient), as_of, top or PATHS_SHOWN, target)
        judge = predictor or with_intermediate(open_model(None, "transmission"), count_intermediate)
        day = None if as_of is None else parse_day(as_of, "as_of")
        account = account_for(cohort, judge, str(patient), day)
    if predictor is not None:
        saved = Path(run).expanduser() if isinstance(run, str | Path) else None
        scored = choose_rows(build_task(cohort, predictor.settings), predictor, saved, model)

    folder = None if output_dir is None else Path(output_dir).expanduser()
    identity = {
        "data": data_identity(cohort),
        "model": scored and scored.risks(scored.task).round(6).tolist(),
        "paths": tracing and asdict(tracing),
        "top": top,
        "seed": seed,
    }
    with nullcontext() if folder is None else claim(folder, identity):
        features = _attribute(scored, top or FEATURES_SHOWN, seed) if scored else None
        explanation = Explanation(features, tracing, folder, summaries(findings), account)
        if folder is not None:
            from stm.report.explain.page import write_explanation

            write_explanation(explanation, folder)
    return explanation


explain = explain_model


def _check_options(patient: object, as_of: object, top: object, seed: object) -> None:
    if top is not None and not (type(top) is int and 1 <= top <= MOST_SHOWN):
        raise InputError(f"top is {top}. Give a whole number from 1 to {MOST_SHOWN}.")
    if not (isinstance(seed, int) and seed >= 0):
        raise InputError(f"seed is {seed}. Give a whole number, 0 or more.")
    if as_of is not None and patient is None:
        raise InputError("as_of dates a patient's paths. Add patient=ID, or leave as_of out.")


def _trace(cohort: Cohort, patient: str, as_of: object, top: int, target: Target) -> Tracing:
    paths, notes = likely_paths(cohort, patient, as_of, top, target), []
    if cohort.origin.shifted_dates:
        notes.append("Dates are shifted for each patient here, so any contact is a coincidence.")
    if cohort.stays.empty:
        notes.append("There are no stays, so patients are placed only by their swabs.")
    screens = cohort.swabs[cohort.swabs["screened_for"] != CULTURE]
    organisms = screens["organism"][screens["result"] == 1].nunique()
    if organisms > 1 and len(target.organisms or ()) != 1:
        notes.append(
            "The positives are of several organisms, and a source need not have had the same one "
            "as this patient. Compare their cultures."
        )
    day = None if as_of is None else date_text(parse_day(as_of, "as_of"))
    return Tracing(patient, day, paths, notes)


def _attribute(scored: ScoredRows, shown: int, seed: int) -> Attribution:
    from stm.explain.shap_values import shap_values

    predictor, rows = scored.parts[-1][0], scored.rows
    notes = [*scored.task.cohort.origin.notes, *scored.task.notes]
    if scored.basis in ("unseen", "later"):
        notes += differences(predictor.training, scored.task, rows)
    if scored.available > len(rows):
        notes.append(f"Of {scored.available:,} such targets, {len(rows):,} late ones are used.")
    if scored.history_cut:
        notes.append(f"A model with a memory replays only the {MAX_HISTORY:,} targets before them.")
    with threadpool_limits(1):
        importance = permutation_importance(scored, seed)
        try:
            shap = shap_values(scored, seed)
        except InputError as error:  # An extra is missing, which need not cost the user the rest.
            shap = []
            notes.append(f"There are no SHAP values. {error}")
    counts = len(scored.parts), len(rows), int(scored.labels.sum())
    return Attribution(predictor.name, scored.basis, *counts, importance, shap, shown, notes)
