"""All that `stm explain` finds."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from stm.explain.paths.tracer import TransmissionPath

if TYPE_CHECKING:
    from stm.explain.permutation import Importance
    from stm.explain.scored_rows import Basis
    from stm.explain.shap_values import Shap


@dataclass(frozen=True, eq=False)
class Attribution:
    """Which features a model relies on.

    Attributes:
        basis: which targets were scored; see `ScoredRows`.
        models: how many fitted models scored them.
        shown: how many features the figures hold.
    """

    model: str
    basis: "Basis"
    models: int
    targets: int
    positives: int
    importance: "Importance"
    shap: "list[Shap]"
    shown: int
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Tracing:
    """Hypotheses about how the organism reached one patient, the likeliest first."""

    patient: str
    as_of: str | None
    paths: list[TransmissionPath]
    notes: list[str] = field(default_factory=list)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each step of each path."""
        fields = ["kind", "id", "ward_id", "room_id", "start", "end", "positive_on"]
        steps = [
            (rank, path.weight, number, *(getattr(step, name) for name in fields))
            for rank, path in enumerate(self.paths, 1)
            for number, step in enumerate(path.steps, 1)
        ]
        table = pd.DataFrame(steps, columns=["hypothesis", "weight", "step", *fields])
        return table.rename(columns={"kind": "subject", "id": "subject_id"})


@dataclass(frozen=True, eq=False)
class Account:
    """One patient's risk on one day.

    Attributes:
        table: each `cause`, its `reason` in words, and its `part`. The parts add up to the risk.
    """

    patient: str
    day: str
    model: str
    risk: float
    table: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Explanation:
    """`features` is None with no model, and `tracing` and `account` with no patient.

    `checks` hold no ids.
    """

    features: Attribution | None
    tracing: Tracing | None
    output_dir: Path | None = None
    checks: list[str] = field(default_factory=list)
    account: Account | None = None

    def __repr__(self) -> str:
        lines = ["Explanation"]
        if self.features:
            top = self.features.importance.table[["feature", "auroc_drop"]].head().round(3)
            lines += [f"Features of {self.features.model}:", top.to_string(index=False)]
        if self.account:
            lines.append(f"Risk on {self.account.day}: {self.account.risk:.1%}")
        if self.tracing:
            lines.append(f"Paths to patient {self.tracing.patient}: {len(self.tracing.paths)}")
        return "\n".join(lines)
