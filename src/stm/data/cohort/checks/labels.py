"""Checks of the results: whether there are enough, and whether a column gives them away."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from stm.data.cohort.checks.finding import Finding, about_rows, count
from stm.data.cohort.cohort import Cohort
from stm.data.parsing.numbers import as_numbers
from stm.data.parsing.order import row_keys
from stm.data.parsing.table import quote
from stm.data.schema import PLACE

ENOUGH = 30
GIVEAWAY_AUROC = 0.95
_MOST_SWABS = 50_000
_FOLDS = 5


def subject_ids(rows: pd.DataFrame) -> pd.DataFrame:
    """The columns that tell one subject from another: a patient is the same in any bed."""
    is_patient = rows["subject"] == "patient"
    ids = {column: rows[column].mask(is_patient) for column in PLACE}
    ids["bed_id"] = ids["bed_id"].where(rows["subject"] == "bed")
    return pd.DataFrame({"patient_id": rows["patient_id"].where(is_patient), **ids})


def too_few_results(cohort: Cohort) -> Iterator[Finding]:
    swabs = cohort.swabs
    days = subject_ids(swabs).assign(day=swabs["sampled_at"].dt.floor("D"))
    labels = swabs["result"].groupby(row_keys(days, list(days))).max()
    for word, label in (("positive", 1), ("negative", 0)):
        number = int((labels == label).sum())
        if number < ENOUGH:
            yield Finding(
                f"few_{word}s",
                f"Too few {word}s to learn from: {count(number, word + ' result')}, counting one "
                f"per subject and day. Below about {ENOUGH}, scores are mostly chance.",
                "Check that the export holds every result, or export a longer period.",
            )


def conflicting_results(cohort: Cohort) -> Iterator[Finding]:
    swabs = cohort.swabs
    if cohort.origin.shifted_dates or swabs["specimen_id"].isna().all():
        return  # In MIMIC, one bottle of a blood culture often grows and the other does not.
    results = swabs["result"].groupby(
        row_keys(swabs, ["specimen_id", "patient_id", "site", "sampled_at"])
    )
    yield from about_rows(
        cohort,
        "swabs",
        swabs["specimen_id"].notna() & (swabs["result"] < results.transform("max")),
        "specimen_id",
        "conflicting_results",
        "Negatives of a specimen that is also positive",
        "The positive holds. If it was withdrawn, remove its row.",
    )


def giveaway_features(cohort: Cohort) -> Iterator[Finding]:
    swabs = cohort.swabs[cohort.swabs["result"].notna()]
    subjects = np.unique(row_keys(subject_ids(swabs), ["patient_id", *PLACE]), return_inverse=True)
    # Whole subjects are sampled, so that a large cohort costs no more than a middling one.
    step = len(swabs) // _MOST_SWABS + 1
    kept = subjects[1] % step == 0
    swabs = swabs[kept].assign(_group=subjects[1][kept] // step).reset_index(drop=True)
    if swabs["result"].nunique() < 2:
        return
    found = set()
    for table, columns, rows in _beside_results(cohort, swabs):
        for column in columns:
            score = _auroc_alone(rows[column], rows["_result"], rows["_group"])
            if score >= GIVEAWAY_AUROC and (table, column) not in found:
                found.add((table, column))
                header = quote(cohort.sources[table].headers[column])
                yield Finding(
                    "giveaway_feature",
                    f"Column {header} of {table} alone predicts the result almost perfectly "
                    f"(AUROC {score:.2f}). If it was filled in after the result, every score is "
                    "inflated.",
                    f"Unless it was known beforehand, leave it out with 'data.ignore=[{column}]' "
                    "(and from data.features).",
                )


def _beside_results(
    cohort: Cohort, swabs: pd.DataFrame
) -> Iterator[tuple[str, list[str], pd.DataFrame]]:
    """Each table's features, joined to the results that they would be used to predict."""
    features = {table: list(columns) for table, columns in cohort.features.items()}
    results = pd.DataFrame({"_result": swabs["result"], "_group": swabs["_group"]})
    own = [c for c in ("site", "condition", "cleaning") if c in cohort.sources["swabs"].headers]
    yield "swabs", [*own, *features["swabs"]], swabs.assign(_result=swabs["result"])

    results = results.assign(_day=swabs["sampled_at"].dt.floor("D"))
    of_patients = results.assign(patient_id=swabs["patient_id"])[swabs["subject"] == "patient"]
    if features["patients"]:
        rows = of_patients.merge(cohort.patients, how="left", on="patient_id")
        yield "patients", features["patients"], rows
        # A column such as "ever colonised" matches the patient rather than each swab.
        worst = rows.sort_values("_result").drop_duplicates("patient_id", keep="last")
        yield "patients", features["patients"], worst
    if features["rooms"]:
        rows = results.join(swabs[["ward_id", "room_id"]])
        yield "rooms", features["rooms"], rows.merge(cohort.rooms, on=["ward_id", "room_id"])
    if features["stays"]:
        stays = cohort.stays[["patient_id", *features["stays"]]]
        stays = stays.assign(_day=cohort.stays["start"].dt.floor("D"), _stay=stays.index)
        stays = stays[_among(stays["patient_id"], of_patients["patient_id"])]
        rows = pd.merge_asof(
            of_patients, stays.sort_values("_day", kind="stable"), on="_day", by="patient_id"
        ).dropna(subset="_stay")
        yield "stays", features["stays"], rows
        worst = rows.sort_values("_result").drop_duplicates("_stay", keep="last")
        yield "stays", features["stays"], worst
    if features["observations"]:
        seen = cohort.observations
        seen = seen[seen["patient_id"].isna() | _among(seen["patient_id"], swabs["patient_id"])]
        ids = pd.concat([subject_ids(swabs), seen[["patient_id", *PLACE]]])
        keys = row_keys(ids, list(ids))
        held = seen[features["observations"]].groupby(keys[len(swabs) :]).ffill()
        held = held.assign(_day=seen["observed_at"], _key=keys[len(swabs) :])
        rows = pd.merge_asof(results.assign(_key=keys[: len(swabs)]), held, on="_day", by="_key")
        yield "observations", features["observations"], rows[rows["_key"].isin(held["_key"])]


def _among(ids: pd.Series, known: pd.Series) -> np.ndarray:
    return pd.Index(known.unique()).get_indexer(ids) >= 0


def _auroc_alone(values: pd.Series, labels: pd.Series, groups: pd.Series) -> float:
    """The best AUROC from one column, as a number or a category; 0.5 if chance could explain it."""
    positive = labels.to_numpy() == 1
    positives, negatives = int(positive.sum()), int((~positive).sum())
    if not positives or not negatives:
        return 0.5
    codes, levels = pd.factorize(values, use_na_sentinel=False)
    scores = [_rate_in_other_folds(codes, positive, groups.to_numpy() % _FOLDS)]
    numbers = as_numbers(pd.Series(levels)) if values.dtype == "str" else pd.Series(levels)
    if numbers.notna().any():
        scores += [
            (sign * numbers).fillna(gap).to_numpy()[codes]
            for sign in (1, -1)
            for gap in (-np.inf, np.inf)
        ]
    ranks = max(pd.Series(score).rank().to_numpy()[positive].mean() for score in scores)
    auroc = (ranks - (positives + 1) / 2) / negatives
    chance = np.sqrt((positives + negatives + 1) / (12 * positives * negatives))
    return float(auroc) if auroc - 0.5 > 3.5 * chance else 0.5


def _rate_in_other_folds(codes: np.ndarray, positive: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each row's share of positives among other subjects in its category, so ids score 0.5."""
    cells, shape = codes * _FOLDS + folds, (codes.max() + 1, _FOLDS)
    rows, hits = (
        np.bincount(cells, weights, minlength=shape[0] * _FOLDS).reshape(shape)
        for weights in (None, positive)
    )
    rows, hits = (counts.sum(axis=1, keepdims=True) - counts for counts in (rows, hits))
    return ((hits + positive.mean()) / (rows + 1))[codes, folds]
