"""The methods text: the facts of a study that TRIPOD+AI asks for, as far as a run records them."""

from typing import Any

from stm.data.targets.build import task_class
from stm.report.comparison import Section
from stm.report.wording import count, listing

_LIBRARIES = ("stm", "python", "torch", "torch-geometric", "scikit-learn", "catboost", "optuna")


def cohort_sentence(section: Section) -> str:
    cohort = section.record["cohort"]
    sizes = [count(size, noun) for noun, size in cohort["sizes"].items()]
    timeline = cohort["timeline"]
    span = ""
    if timeline and not cohort["shifted_dates"]:
        span = f" over {count(timeline['days'], 'day')} from {timeline['start']}"
    text = (
        f"The cohort held {listing(sizes)}. It gave {count(cohort['targets'], 'labelled target')}"
        f"{span}, of which {cohort['positives']:,} were positive."
    )
    if cohort["unlabelled"]:
        text += (
            f" Another {cohort['unlabelled']:,} had no label (no result, or not eligible), "
            "and were neither learnt from nor scored."
        )
    return text


def methods(section: Section) -> list[str]:
    record = section.record
    return [
        f"{cohort_sentence(section)} {_outcome(record)} {_timing(record)}",
        f"{_validation(section)} {_fitting(section)}",
        f"{_statistics(section)} {_software(section)}",
        "TRIPOD+AI also asks for what no run can know, so add: the setting, eligibility and "
        "sampling schedule; laboratory methods and blinding; your own predictors and how they "
        "were measured; fairness across patient groups; ethics, funding, registration and "
        "patient involvement; and where the data and code can be had.",
    ]


def _outcome(record: dict[str, Any]) -> str:
    target = record["target"]
    text = record.get("description") or task_class(target["unit"], may_import=False).description
    if horizon := target.get("horizon_days"):
        text += f" The horizon was {count(horizon, 'day')}, from the morning of the forecast."
    narrowing = {"organisms": "organisms", "sites": "sites", "profile": "the resistance profile"}
    for key, words in narrowing.items():
        if chosen := target.get(key):
            names = chosen if isinstance(chosen, str) else listing(chosen)
            text += f" The outcome was limited to {words} {names}."
    if target.get("outcome") == "acquisition":
        text += " Only subjects whose known results were all negative, with at least one, counted."
    if target.get("balanced"):
        text += " Targets were under-sampled to balance the classes, which changes the prevalence."
    return text


def _timing(record: dict[str, Any]) -> str:
    target, opening = record["target"], f"Under the {record['protocol']} protocol,"
    if record["protocol"] == "prospective" and record["split"] not in ("time", "external"):
        opening = "In its inputs,"
    if target.get("results_known", "reported") == "reported":
        text = f"{opening} a prediction used only what was known at 00:00 on its day"
        text += ", and a result counted only once reported."
        if target["unit"] == "stay" and "days_into_stay" in target:
            text += f" It was made {count(target['days_into_stay'], 'day')} into the stay."
        return text
    known = (
        "the whole stay, and other patients' results during it, counted as known"
        if target["unit"] == "stay"
        else "a result counted as known from the day after sampling"
    )
    return (
        f"{opening} {known}, so scores may exceed what was possible on the day. "
        "A target's own result never reached its features."
    )


def _validation(section: Section) -> str:
    record, overall = section.record, section.metric(section.leader)
    internal = f"internal, in {count(len(record['folds']), 'outer fold')}"
    design = {
        "time": f"{internal}, each testing on a later period than it was trained on",
        "patient": f"{internal}, split by patient, so that nobody was in both training and test",
        "ward": f"{internal}, each testing on one ward and trained on the patients and surfaces of "
        "the others, over the whole span, and so not prospective",
        "cohort": "external and not prospective, after training on "
        + listing(record.get("trained_on", ())),
        "random": f"{internal}, split at random, so one patient could be in training and test",
        "external": "external, on targets that the saved models had never seen",
    }[record["split"]]
    subjects = section.scores.aligned.group.max() + 1
    return (
        f"Validation was {design}. "
        f"The test set held {count(overall.n, 'target')} from {count(subjects, 'subject')}, "
        f"{overall.positives:,} of the targets positive. No sample size was calculated."
    )


def _fitting(section: Section) -> str:
    models = f"The models were {listing(section.singles)}."
    levels = section.record.get("daily_levels", False) * (
        " Each day, the level of every model but last_result followed the results known by then."
    )
    if section.record["split"] == "external":
        return f"{models} None was fitted or tuned on these targets.{levels}"
    trials = sorted({section.models[name].trials for name in section.singles} - {0})
    tuning = "Hyper-parameters were left at their defaults."
    if trials:
        budget = f"{trials[0]}" if len(trials) == 1 else f"{trials[0]} to {trials[-1]}"
        objective = section.record.get("objective", "log_loss").replace("_", " ")
        tuning = (
            f"Tuned models had {budget} Optuna trials per outer fold, scored by {objective} "
            "on inner folds."
        )
    return (
        f"{models} {tuning} Scaling, the imputation of missing values, calibration and decision "
        "thresholds drew on each outer fold's training data alone." + levels
    )


def _statistics(section: Section) -> str:
    text = "No intervals were computed."
    if section.resamples:
        text = (
            f"Intervals are 95% percentile intervals from {section.resamples:,} bootstrap "
            "resamples of subjects, and models were compared by paired differences on the same "
            "resamples. They allow for repeated targets of one subject, but not for refitting "
            "the models, nor for dependence between subjects. A model was called better only if "
            "its AUROC was higher both pooled and over pairs of targets from one outer fold."
        )
    if any(len(model.seeds) > 1 for model in section.models.values()):
        text += " A model with several seeds was scored by the mean of its seeds' scores."
    return text


def _software(section: Section) -> str:
    used = [
        f"{name} {version}"
        for record in section.records
        for name, version in record.get("versions", {}).items()
        if name.replace("_", "-") in _LIBRARIES
    ]
    seeds = sorted({seed for model in section.models.values() for seed in model.seeds})
    software = f"Software: {listing(list(dict.fromkeys(used)))}. " if used else ""
    return f"{software}Random seed{'s' * (len(seeds) > 1)}: {listing(list(map(str, seeds)))}."
