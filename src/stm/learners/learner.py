"""All that the runner knows about a model."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from stm.arrays import Floats, Ints
from stm.data.targets.folds import Fold
from stm.data.targets.task import Task

if TYPE_CHECKING:
    from stm.learners.spec import ModelSpec

Data = TypeVar("Data")
State = TypeVar("State")


@dataclass(frozen=True)
class Trial:
    """One choice of hyper-parameters, and the seed of all that is random in its fits."""

    params: Mapping[str, Any]
    seed: int

    def but(self, **params: Any) -> "Trial":
        return Trial({**self.params, **params}, self.seed)


@dataclass(frozen=True, eq=False)
class Validation:
    """How a trial did on the inner folds.

    Attributes:
        logits: log-odds for `fold.validated`.
        trial: what to refit, if this trial wins: its parameters with, say, the best epoch.
        passes: training snapshots x epochs, over its fits.
        penalty: a total log loss to hold against the trial, as a prior on its parameters.
        curve: rows of an epoch, the training loss in it, and the validation loss after it.
    """

    logits: Floats
    trial: Trial
    passes: int = 0
    penalty: float = 0.0
    curve: Sequence[Sequence[float]] = ()


class Learner(ABC, Generic[Data, State]):
    """Fits, applies, saves and loads one kind of model. A state includes its preprocessing.

    Log-odds always have any class weights undone. Unless `needs_labels` is false, the runner calls
    `fit` only when the training rows hold both classes; inner folds may hold just one.
    """

    needs_labels: bool = True
    follows_results: bool = True
    uses_graph: bool = False
    features: tuple[str, ...] | None = None
    """The blocks that the model's config lists, to pass to `feature_table` or `node_features`."""
    parts: "Sequence[ModelSpec]" = ()
    """The models that this one combines. Each is tuned by itself."""
    losses: Sequence[float] = ()
    """The training loss in each epoch of the last `fit`."""

    def __init__(self, device: str = "cpu") -> None:
        self.device = device

    @abstractmethod
    def view(self, task: Task, params: Mapping[str, Any]) -> object:
        """Build, through `task.view`, what all folds share. Refuse a task that does not suit."""

    @abstractmethod
    def prepare(self, task: Task, fold: Fold, params: Mapping[str, Any]) -> Data:
        """Fit the preprocessing on `fold.train`, and leave out all from `fold.start` on."""

    @abstractmethod
    def validate(self, data: Data, trials: Sequence[Trial]) -> list[Validation]:
        """Fit each trial on each of the fold's inner splits."""

    @abstractmethod
    def fit(self, data: Data, trial: Trial) -> tuple[State, int]:
        """Fit on all of the fold's training rows. Also returns the snapshot passes."""

    @abstractmethod
    def predict(self, state: State, task: Task, rows: Ints) -> Floats:
        """Log-odds for `rows`. The task may be of another cohort than the one trained on."""

    @abstractmethod
    def save(self, state: State, folder: Path) -> None:
        """Write into an existing folder: tensors and JSON, with no ids and no pickles."""

    @abstractmethod
    def load(self, folder: Path) -> State:
        """Read what `save` wrote, running nothing that the files name."""

    def share(self, task: Task, params: Mapping[str, Any]) -> None:
        """Before the folds part ways, work out whatever follows from the view for them all."""
        self.view(task, params)

    def graph_kind(self, task: Task, params: Mapping[str, Any]) -> str:
        """What `graph.kind=auto` means for this model and task."""
        return "snapshots"

    def feature_group(self, task: Task, feature: str) -> str:
        """The name under which a feature is explained, together with any others of that name."""
        return feature

    def unfitted(self, params: Mapping[str, Any]) -> State | None:
        """The state of a model that can predict before it has seen any of the cohort."""
        return None

    def cutoff(self, state: State) -> float | None:
        """The log-odds from which the model calls a positive, if the model itself fixes them."""
        return None
