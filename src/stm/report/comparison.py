"""Runs, sorted into sections that share their test targets, and scored."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from stm.errors import InputError
from stm.evaluation.aligned import STRATUM
from stm.evaluation.ensembles import RULES, combine, memberships
from stm.evaluation.scores import REFERENCES, Scores, score
from stm.output import read_csv
from stm.report.cohorts import Cohorts, across_cohorts
from stm.report.conditions import Settings, cohort_names
from stm.report.learning_curve import learning_curve
from stm.report.runs import Failure, Run

if TYPE_CHECKING:
    from stm.study.predictor import Predictor

_FAMILIES = ("reference", "classic", "mechanistic", "neural", "gnn")
WITHIN = "auroc_within_folds"


@dataclass
class Model:
    """One configuration of a model, under all its seeds."""

    name: str  # unique in its section
    family: str
    description: str = ""
    is_baseline: bool = False
    variant_of: str | None = None  # set only if that model is in the section
    trials: int = 0
    seeds: list[int] = field(default_factory=list)
    plain: str = ""  # its name in its own runs
    runs: list[Run] = field(default_factory=list)  # that hold it

    @property
    def settings(self) -> list[Settings]:
        return [run.record["settings"] for run in self.runs]

    @property
    def train_share(self) -> float:
        return self.runs[0].record.get("train_share", 1.0)

    @property
    def train_targets(self) -> float:
        return float(np.mean([fold["train"] for run in self.runs for fold in run.record["folds"]]))


@dataclass(frozen=True)
class Section:
    """Models that were tested on the same targets under one protocol, and so can be paired."""

    records: list[dict[str, Any]]
    jobs: list[str]
    models: dict[str, Model]
    scores: Scores
    resamples: int

    @property
    def record(self) -> dict[str, Any]:
        return self.records[0]

    @property
    def protocol(self) -> str:
        return self.record["protocol"]

    @property
    def design(self) -> str:
        """The protocol in words. One that trains on the future is never called prospective."""
        split = self.record["split"]
        if self.protocol != "prospective" or split in ("time", "external"):
            return f"{self.protocol} protocol"
        return f"split {'at random' if split == 'random' else f'by {split}'}, not prospective"

    @property
    def settings(self) -> list[Settings]:
        return [record["settings"] for record in self.records]

    @property
    def notes(self) -> list[str]:
        notes = [note for record in self.records for note in record.get("notes", ())]
        design = ["split", "target", "objective"]
        design += ["folds"] * all(each.get("train_share", 1) == 1 for each in self.records)
        if any(each.get(key) != self.record.get(key) for each in self.records for key in design):
            notes.append(
                "These runs share their test targets but differ in design. "
                f"The folds and methods shown are those of {self.jobs[0]}."
            )
        return list(dict.fromkeys(notes))

    @property
    def singles(self) -> list[str]:
        """Every model but the ensembles."""
        return [name for name, model in self.models.items() if model.family != "ensemble"]

    @property
    def baselines(self) -> list[str]:
        """The reference baselines; where they are all there is, `last_result` alone."""
        simple = [name for name in self.singles if self.models[name].is_baseline]
        if len(simple) < len(self.singles):
            return simple
        return [name for name in simple if self.models[name].family == "reference"]

    @property
    def candidates(self) -> list[str]:
        """The models on trial: neither baselines, nor ablations or controls of another."""
        rest = [name for name in self.singles if name not in self.baselines]
        return [name for name in rest if not self.models[name].variant_of]

    @property
    def variants(self) -> list[tuple[str, str]]:
        return [(name, model.variant_of) for name, model in self.models.items() if model.variant_of]

    @property
    def leader(self) -> str:
        return self.ranked(self.candidates or self.singles)[0]

    @property
    def baseline(self) -> str | None:
        """The strongest reference baseline."""
        return self.ranked(self.baselines)[0] if self.baselines and self.candidates else None

    @property
    def graph_leader(self) -> str | None:
        """The best neural or graph model, which the papers test against all others."""
        deep = [name for name in self.candidates if self.models[name].family in ("neural", "gnn")]
        return self.ranked(deep)[0] if deep else None

    def ranked(self, names: Sequence[str]) -> list[str]:
        return sorted(names, key=lambda name: -np.nan_to_num(self.metric(name).value))

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each model less each baseline, each variant less its base, and the best less the rest."""
        pairs = [(name, baseline) for name in self.models for baseline in self.baselines]
        pairs += self.variants
        best = dict.fromkeys([self.leader, self.graph_leader or self.leader])
        pairs += [(name, other) for name in best for other in self.models]
        # The GCNs differ only in their edges, so each is a control for the others.
        pairs += permutations([n for n, model in self.models.items() if model.family == "gnn"], 2)
        return self.scores.compare(pairs)

    def metric(self, model: str, metric: str = "auroc", stratum: str = "all") -> Any:
        """One row of the metrics table."""
        return self._metrics[model, stratum, metric]

    def difference(
        self, model: str, reference: str, stratum: str = "all", metric: str = "auroc"
    ) -> Any:
        """The row for the model's AUROC, pooled or within folds, less the reference's."""
        return self._differences[model, reference, stratum, metric]

    def lead(self, model: str, reference: str) -> int:
        """1 if the model is clearly better both pooled and within folds, -1 if worse, else 0."""
        gaps = [self.difference(model, reference, metric=metric) for metric in ("auroc", WITHIN)]
        return int(all(gap.ci_low > 0 for gap in gaps)) - all(gap.ci_high < 0 for gap in gaps)

    @property
    def listed_share(self) -> float:
        """The share positive among the targets that a screening list would rank."""
        forecast = self.scores.aligned.forecasts[self.leader][0]
        weight = forecast.weight * (forecast.listed_on >= 0)
        return float(np.average(forecast.label, weights=weight)) if weight.any() else np.nan

    @cached_property
    def _metrics(self) -> dict[tuple, Any]:
        return {(r.model, r.stratum, r.metric): r for r in self.scores.metrics.itertuples()}

    @cached_property
    def _differences(self) -> dict[tuple, Any]:
        rows = self.differences[self.differences["metric"].isin(["auroc", WITHIN])].itertuples()
        return {(row.model, row.reference, row.stratum, row.metric): row for row in rows}


@dataclass(frozen=True)
class Comparison:
    """What `stm.train`, `stm.evaluate` and `stm.compare` return.

    In its tables, `section` numbers the sets of targets, and `cohort` names their data.

    Attributes:
        failures: the jobs that left no results.
        runs: the folders of those that did.
        trained: by folder, the models that were just trained, since a saved one names no code.
    """

    sections: list[Section]
    failures: list[Failure]
    output_dir: Path
    has_page: bool
    runs: list[Path]
    trained: dict[Path, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        scores = self.metrics.query("metric == 'auroc' and stratum == 'all'")
        columns = ["cohort", "section"] * (len(self.sections) > 1) + [
            "model",
            "value",
            "ci_low",
            "ci_high",
        ]
        table = scores[columns].rename(columns={"value": "auroc"}).round(3)
        failed = f", {len(self.failures)} failed" * bool(self.failures)
        title = f"Comparison of {len(self.runs)} run(s){failed}, in {self.output_dir}"
        return f"{title}\n{table.to_string(index=False, max_rows=16)}"

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The rows of each run's predictions.csv. If there are several, `run` is its folder."""
        tables = {str(run): read_csv(run / "predictions.csv", ["model"]) for run in self.runs}
        together = pd.concat(tables, names=["run"]).reset_index("run", drop=len(tables) == 1)
        return together.reset_index(drop=True)

    @cached_property
    def models(self) -> "dict[str, Predictor]":
        """Each run's final model, by its folder."""
        from stm.study.model_folder import load_model

        return {str(run): load_model(run, self.trained.get(run)) for run in self.runs}

    @property
    def model(self) -> "Predictor":
        """The final model. Among several, none is picked, as that would choose by test scores."""
        if len(self.runs) > 1:
            raise InputError(f"There are {len(self.runs)} runs. Choose one of `models`, by folder.")
        return self.models[str(self.runs[0])]

    @property
    def metrics(self) -> pd.DataFrame:
        return self._stack([section.scores.metrics for section in self.sections])

    @property
    def differences(self) -> pd.DataFrame:
        return self._stack([section.differences for section in self.sections])

    @property
    def seeds(self) -> pd.DataFrame:
        """The values of `metrics` under each seed."""
        return self._stack([section.scores.seeds for section in self.sections])

    @property
    def learning_curve(self) -> pd.DataFrame:
        """`metrics` by `train_share`, for a sweep over `cv.train_share`."""
        return self._stack([learning_curve(section) for section in self.sections])

    @cached_property
    def across_cohorts(self) -> list[Cohorts]:
        return across_cohorts(self.sections)

    @property
    def summary(self) -> pd.DataFrame:
        """For several cohorts, each model's mean paired gain over each reference."""
        tables = [each.summary for each in self.across_cohorts]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """Those that are written, by the name of their file."""
        rare = {"summary.csv": self.summary, "learning_curve.csv": self.learning_curve}
        usual = {f"{name}.csv": getattr(self, name) for name in ("metrics", "differences", "seeds")}
        return usual | {name: table for name, table in rare.items() if len(table)}

    def _stack(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        parts = zip(tables, self.sections, cohort_names(self.sections), strict=True)
        named = [
            table.assign(
                protocol=section.protocol,
                section=number,
                cohort=name,
                split=section.record["split"],
            )
            for number, (table, section, name) in enumerate(parts, 1)
        ]
        return pd.concat(named, ignore_index=True)


def compare(runs: Sequence[Run], resamples: int | None, ensembles: bool | None) -> list[Section]:
    alike: dict[tuple, list[Run]] = {}
    for run in runs:
        alike.setdefault(_test_set(run), []).append(run)
    return [_section(together, resamples, ensembles) for together in alike.values()]


def _test_set(run: Run) -> tuple:
    """Equal for runs that may be paired. One task can be split into different test sets."""
    targets = run.predictions.drop_duplicates("target_id")
    strata = sorted(column for column in targets if column.startswith(STRATUM))
    rows = pd.util.hash_pandas_object(
        targets[["target_id", "label", "group", *strata]], index=False
    )
    # A ward's, or a cohort's, targets can be the very ones that another split tests.
    held_out = (split := run.record.get("split")) in ("ward", "cohort") and split
    return (
        run.record["targets_fingerprint"],
        run.record["protocol"],
        held_out,
        rows.to_numpy().sum(),
    )


def _section(runs: list[Run], resamples: int | None, ensembles: bool | None) -> Section:
    runs = sorted(runs, key=lambda run: -run.record.get("train_share", 1))
    asked = [run.record.get("evaluation", {}) for run in runs]
    if resamples is None:
        resamples = max(wish.get("resamples", 1000) for wish in asked)
    if ensembles is None:
        ensembles = any(wish.get("ensembles") for wish in asked)
    models, predictions = _merge(runs)
    tables = [predictions]
    families = {name: model.family for name, model in models.items() if not model.variant_of}
    for pool, members in memberships(families).items() if ensembles else ():
        tables.append(combine(predictions, pool, members))
        for rule in RULES:
            name = f"ensemble_{pool}_{rule}"
            if (tables[-1]["model"] == name).any():
                models[name] = Model(name, "ensemble", ", ".join(members))
    jobs = [run.folder.resolve().name for run in runs]
    scores = score(pd.concat(tables, ignore_index=True), resamples)
    return Section([run.record for run in runs], jobs, models, scores, resamples)


def _merge(runs: list[Run]) -> tuple[dict[str, Model], pd.DataFrame]:
    """Each configuration and seed once, baselines first and each variant after its base."""
    names = _names(runs)
    models: dict[str, Model] = {}
    tables: dict[tuple[str, int], pd.DataFrame] = {}
    for run in runs:
        own = {name: names[name, e["configuration"]] for name, e in run.record["models"].items()}
        for (name, seed), rows in run.predictions.groupby(["model", "seed"], sort=False):
            entry = run.record["models"][name]
            base = entry.get("variant_of")
            elsewhere = [label for (plain, _), label in names.items() if plain == base]
            model = Model(
                own[name],
                entry["family"],
                entry.get("description", ""),
                is_baseline=name in REFERENCES,
                variant_of=own.get(base, elsewhere[0] if elsewhere else None),
                trials=entry.get("trials", 0),
                plain=name,
            )
            model = models.setdefault(model.name, model)
            model.runs.append(run)
            if seed not in model.seeds:
                model.seeds.append(int(seed))
                tables[model.name, seed] = rows.assign(model=model.name)

    def place(model: Model) -> tuple:
        if model.variant_of:
            return *place(models[model.variant_of]), 1
        family = (*_FAMILIES, model.family).index(model.family)
        return not model.is_baseline, family, list(models).index(model.name)

    ordered = {model.name: model for model in sorted(models.values(), key=place)}
    rows = [tables[name, seed] for name, model in ordered.items() for seed in model.seeds]
    return ordered, pd.concat(rows, ignore_index=True)


def _names(runs: list[Run]) -> dict[tuple[str, str], str]:
    """A name for each (model, configuration); namesakes add the folder they first came from, or
    the share of the data that they were trained on, if that is all that tells them apart."""
    homes: dict[tuple[str, str], str] = {}
    shares: dict[tuple[str, str], str] = {}
    for run in runs:
        for name, entry in run.record["models"].items():
            homes.setdefault((name, entry["configuration"]), run.folder.resolve().name)
            shares[name, entry["configuration"]] = f"{100 * run.record.get('train_share', 1):g}%"
    if len({(name, share) for (name, _), share in shares.items()}) == len(shares):
        homes = shares
    namesakes = Counter(name for name, _ in homes)
    neighbours = Counter((name, home) for (name, _), home in homes.items())
    names = {}
    for (name, configuration), home in homes.items():
        mark = home if neighbours[name, home] == 1 else configuration[:8]
        names[name, configuration] = name if namesakes[name] == 1 else f"{name} ({mark})"
    return names
