"""Every setting of a study, with its default. The command line and Python share them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from stm.errors import InputError, unknown
from stm.keys import checked, leaves, merged, nested, types_of

LONGEST_HORIZON = 366


def _one_of(key: str, value: object, *choices: str) -> None:
    if value not in choices:
        raise unknown(key, value, choices)


def _at_least(key: str, value: int | None, least: int) -> None:
    if value is not None and value < least:
        raise InputError(f"{key} is {value}; it must be at least {least}.")


@dataclass
class Target:
    """What is predicted. It belongs to the task, so all models are judged on the same rows."""

    unit: str = "swab"
    outcome: str = "carriage"
    organisms: list[str] = field(default_factory=list)
    sites: list[str] = field(default_factory=list)
    profile: str | None = None
    rule: str = "magiorakos"
    # None leaves it to the source: MIMIC's I counts, and any other's may not decide a label.
    count_intermediate: bool | None = None
    # "reported" is the time rule; "sampled" is the papers' view, that results take no time.
    results_known: str = "reported"
    # In place of a swab's result, forecast a first positive within this many days.
    horizon_days: int | None = None
    # Stay targets only.
    days_into_stay: int = 2
    balanced: bool = False
    # Whether a row that goes on in the same ward continues a stay. None is true, except for MIMIC
    # in hindsight, where the GCN study took each row for a stay.
    join_stays: bool | None = None

    def __post_init__(self) -> None:
        if "." not in self.unit:  # The dotted path of a task of the user's own.
            _one_of("target.unit", self.unit, "swab", "stay")
        _one_of("target.outcome", self.outcome, "carriage", "acquisition")
        _one_of("target.results_known", self.results_known, "reported", "sampled")
        _at_least("target.days_into_stay", self.days_into_stay, 0)
        _at_least("target.horizon_days", self.horizon_days, 1)
        if self.horizon_days and self.horizon_days > LONGEST_HORIZON:
            raise InputError(
                f"target.horizon_days is {self.horizon_days}; the limit is {LONGEST_HORIZON}."
            )
        if self.horizon_days and self.unit != "swab":
            raise InputError(
                f"target.horizon_days forecasts swabs, and target.unit is {self.unit}. "
                "Set target.unit=swab, or leave the horizon out."
            )


@dataclass
class Features:
    """Which derived features every model gets, beside the paper's and the user's own."""

    history: bool = True
    neighbours: bool = True
    exposure: bool = True


@dataclass
class Graph:
    # With "auto", training gives a network the stay graph where snapshots would not link stays.
    kind: str = "auto"
    nodes: str = "present"
    edges: str = "real"
    staff: bool = False

    def __post_init__(self) -> None:
        _one_of("graph.kind", self.kind, "auto", "snapshots", "stays")
        _one_of("graph.nodes", self.nodes, "present", "swabbed")
        _one_of("graph.edges", self.edges, "real", "shuffled", "none")


@dataclass
class CrossValidation:
    split: str = "auto"
    test_starts: list[str] | None = None
    test_share: float = 0.5
    folds: int = 5
    interval_days: int | None = None
    inner_folds: int = 3
    # The share of subjects whose targets may be trained on, for a learning curve.
    train_share: float = 1.0

    def __post_init__(self) -> None:
        _one_of("cv.split", self.split, "auto", "time", "patient", "ward", "cohort", "random")
        _at_least("cv.folds", self.folds, 1)
        _at_least("cv.inner_folds", self.inner_folds, 1)
        _at_least("cv.interval_days", self.interval_days, 1)
        if not 0 < self.test_share < 1:
            raise InputError(f"cv.test_share is {self.test_share}; it must be between 0 and 1.")
        if not 0 < self.train_share <= 1:
            raise InputError(f"cv.train_share is {self.train_share}; it must be above 0, up to 1.")


@dataclass
class Tuning:
    trials: int = 20
    # Trials proposed, and trained, together; by default a third of them, so that later ones learn
    # from earlier ones. It shapes the results, so `jobs` never sets it.
    batch: int | None = None
    objective: str = "log_loss"

    def __post_init__(self) -> None:
        _at_least("tuning.trials", self.trials, 0)
        _at_least("tuning.batch", self.batch, 1)
        _one_of("tuning.objective", self.objective, "log_loss", "balanced_accuracy")


@dataclass
class Calibration:
    # Whether levels follow the results day by day, by the time rule.
    daily: bool = True


@dataclass
class Evaluation:
    resamples: int = 1000
    ensembles: bool = False

    def __post_init__(self) -> None:
        _at_least("evaluation.resamples", self.resamples, 1)


@dataclass
class Settings:
    """The options of a study, in the groups that the command line has.

    Examples:
        >>> settings_from({"cv": {"folds": 3}}).cv.folds
        3
    """

    protocol: str = "prospective"
    seed: int = 0
    # Processes that work on folds side by side; -1 is one for each core.
    jobs: int = -1
    device: str = "auto"
    target: Target = field(default_factory=Target)
    features: Features = field(default_factory=Features)
    graph: Graph = field(default_factory=Graph)
    cv: CrossValidation = field(default_factory=CrossValidation)
    tuning: Tuning = field(default_factory=Tuning)
    calibration: Calibration = field(default_factory=Calibration)
    evaluation: Evaluation = field(default_factory=Evaluation)

    def __post_init__(self) -> None:
        _at_least("seed", self.seed, 0)
        _one_of("device", self.device, "auto", "cpu", "cuda")
        if self.jobs != -1:
            _at_least("jobs", self.jobs, 1)


def settings_from(values: Mapping[str, Any]) -> Settings:
    """Settings from nested mappings, refusing a key or a type that does not fit.

    Nothing is interpolated, since the values may be those of someone else's saved model.
    """
    types = types_of(Settings)
    given = (nested(path, checked(types, key, value)) for key, path, value in leaves(values))
    return _build(Settings, merged(*given))


def _build(kind: Any, values: Any) -> Any:
    if not (types := types_of(kind)):
        return values
    return kind(**{name: _build(types[name], value) for name, value in values.items()})
