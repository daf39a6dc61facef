"""Stay targets: one stay in one ward, positive if a culture taken during it is.

By the time rule, a stay is predicted `target.days_into_stay` days in, if it is still open and not
known positive, and its label comes from the cultures taken from then on. With
`target.results_known=sampled` it is judged in hindsight, as the ward-stay GCN study did: every
stay is a target, and its label comes from all its cultures.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from stm.arrays import Ints
from stm.data.cohort.time_rule import DAY, NEVER, last_day
from stm.data.record.overlaps import count_companions
from stm.data.record.record import Record
from stm.data.targets.stay.strata import stay_strata
from stm.data.targets.stay.ward_stays import OPEN, WardStays
from stm.data.targets.task import USUAL_BLOCKS, Task, target_rows
from stm.errors import InputError
from stm.settings import Settings

FEW_POSITIVES = 100
NEARLY_EMPTY = 0.1
"""The share of stays with any neighbour below which the graph is called nearly empty."""


@dataclass(frozen=True, eq=False, kw_only=True)
class StayTask(Task):
    """A task whose rows point, through `node`, into a table of all stays, targets or not.

    Attributes:
        nodes: `WardStays.table`, with the `day` of each stay's features, its `stay` row and place
            on that day, and whether it is `positive`. Stays that are asked about on another day
            come again at the end, with their first row as `original`.
        visits: see `WardStays.visits`.
    """

    nodes: pd.DataFrame
    visits: pd.DataFrame

    description = "A target was one stay in one ward, positive if a culture taken during it was."

    @classmethod
    def of(cls, record: Record, settings: Settings) -> Self:
        stays, hindsight = _ward_stays(record, settings), _in_hindsight(settings)
        cultures, visits = stays.cultures(), stays.visits()
        nodes, counted = _nodes(record, settings, stays, cultures)
        if hindsight:
            nodes = _cut(nodes, last_day(record.cohort))
        hospital_days = (
            np.minimum(nodes["discharged"], record.horizon * DAY) - nodes["admitted"]
        ) / DAY
        label = nodes["label"].where(nodes["target"]).to_numpy()
        grown = counted.loc[counted["result"] == 1, "ward_stay"]
        strata = stay_strata(
            record, settings.target, label, hospital_days.to_numpy(), grown[label[grown] == 1]
        )
        targets = nodes.assign(**strata)[nodes["target"]]
        rows = _rows(record, settings, targets)
        if settings.target.balanced:
            rows = _balanced(rows, hindsight)
        notes = _notes(settings, nodes, rows, cultures, visits)
        return cls(record, settings, rows, notes, nodes=nodes, visits=visits)

    @classmethod
    def on_day(
        cls, record: Record, settings: Settings, day: int, occasion: dict[str, str | None]
    ) -> Self:
        stays = _ward_stays(record, settings)
        cultures, visits = stays.cultures(), stays.visits()
        nodes, _ = _nodes(record, settings, stays, cultures[cultures["known"] <= day])
        history = nodes[nodes["target"] & (nodes["day"] < day)]
        present = nodes[(nodes["start"] <= day * DAY) & (nodes["end"] > day * DAY)]
        present = present.drop_duplicates("entity", keep="last")
        asked = _on_day(record, stays, present, np.full(len(present), day))
        asked = asked.assign(label=np.nan, known_day=NEVER)
        notes: tuple[str, ...] = ("Each risk is of a positive culture during the present stay.",)
        if _in_hindsight(settings):
            nodes, visits = _cut(nodes, day), visits[visits["known"] <= day]
            notes += (
                "This model learnt from whole stays, seen in hindsight. These stays are still "
                "open, so their lengths are those so far, and their risks are not calibrated.",
            )
        else:
            asked.index = pd.RangeIndex(len(nodes), len(nodes) + len(asked))
            nodes = pd.concat([nodes, asked])
        rows = _rows(record, settings, pd.concat([history, asked]))
        return cls(record, settings, rows, notes, nodes=nodes, visits=visits)

    @property
    def usual_blocks(self) -> tuple[str, ...]:
        if self.hindsight:
            return ("own_columns", "whole_stay", "ward_in_hindsight")
        return (*(name for name in USUAL_BLOCKS if name != "staff"), "ward_stay")

    @property
    def queries(self) -> tuple[pd.DataFrame, Ints]:
        gaps = pd.array([None] * len(self.nodes), dtype="str")
        return self.nodes.assign(condition=gaps, cleaning=gaps), self.rows["node"].to_numpy()

    @property
    def hindsight(self) -> bool:
        return _in_hindsight(self.settings)


def as_stay_task(task: Task) -> StayTask:
    if not isinstance(task, StayTask):
        raise InputError(
            "The GCNs, and graph.kind=stays, are for stays and not swabs. Add target.unit=stay."
        )
    return task


def _in_hindsight(settings: Settings) -> bool:
    return settings.target.results_known == "sampled"


def _ward_stays(record: Record, settings: Settings) -> WardStays:
    join = settings.target.join_stays
    if join is None:
        join = not (_in_hindsight(settings) and record.cohort.origin.shifted_dates)
    return WardStays(record, join)


def _nodes(
    record: Record, settings: Settings, stays: WardStays, cultures: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Every stay with its day and label, and the cultures that the labels come from."""
    nodes = stays.table.assign(original=stays.table.index)
    start, end = nodes["start"].to_numpy(), nodes["end"].to_numpy()
    cultures = cultures[cultures["ward_stay"] >= 0]
    positives = cultures[cultures["result"] == 1]

    def per_stay(rows: pd.DataFrame, column: str, how: str, otherwise: int) -> Ints:
        found = rows.groupby("ward_stay")[column].agg(how)
        return found.reindex(nodes.index, fill_value=otherwise).to_numpy()

    if _in_hindsight(settings):
        # On this day none of the stay's cultures is known, not even one taken before admission.
        day = np.minimum(start // DAY, per_stay(cultures, "day", "min", NEVER))
        target, counted = np.ones(len(nodes), bool), cultures
    else:
        due = start // DAY + settings.target.days_into_stay
        # A stay that is over by then is no target, but its neighbours can hear from it sooner.
        day = np.minimum(due, np.maximum(-(-end // DAY), start // DAY + 1))
        target = (end > due * DAY) & (per_stay(positives, "known", "min", NEVER) > due)
        counted = cultures[cultures["day"] >= due[cultures["ward_stay"]]]

    grew = per_stay(counted[counted["result"] == 1], "known", "min", NEVER) < NEVER
    waiting = per_stay(counted, "known", "max", -NEVER) == NEVER
    settled = end // DAY + record.cohort.options.result_delay_days + 1
    last_result = per_stay(counted[counted["known"] < NEVER], "known", "max", -NEVER)
    unknown = (end == OPEN) | (waiting & ~grew)
    nodes = nodes.assign(
        target=target,
        positive=per_stay(positives, "known", "min", NEVER) < NEVER,
        positive_on_admission=per_stay(positives, "time", "min", OPEN) < start,
        label=np.where(unknown, np.nan, grew),
        known_day=np.where(unknown, NEVER, np.maximum(settled, last_result)),
    )
    return _on_day(record, stays, nodes, day), counted


def _on_day(record: Record, stays: WardStays, nodes: pd.DataFrame, day: Ints) -> pd.DataFrame:
    row = stays.row_on(nodes["original"].to_numpy(), day)
    place = {level: record.stays[level].to_numpy()[row] for level in ("room", "bed")}
    return nodes.assign(day=day, stay=row, **place)


def _cut(nodes: pd.DataFrame, day: int) -> pd.DataFrame:
    """The stays as they stood at 00:00 on `day`. Later ones have no length, so meet nobody."""
    latest = np.maximum(nodes["start"], day * DAY)
    return nodes.assign(**{name: np.minimum(nodes[name], latest) for name in ("end", "discharged")})


def _rows(record: Record, settings: Settings, targets: pd.DataFrame) -> pd.DataFrame:
    targets = targets.rename_axis("node").reset_index().sort_values(["day", "node"])
    columns = ["node", "entity", "day", "label", "known_day", "stay", "ward", "room", "bed"]
    strata = [name for name in targets if name.startswith("stratum_")]
    gaps = pd.array([None] * len(targets), dtype="str")
    rows = target_rows(
        record,
        settings,
        targets[[*columns, "positive_on_admission"]].assign(
            condition=gaps, cleaning=gaps, target_id=""
        ),
    )
    began = np.datetime_as_string(targets["start"].to_numpy().astype("datetime64[us]"), "auto")
    return rows.assign(
        target_id=rows["group"]
        + "|"
        + pd.Series(began, dtype="str")
        + "|"
        + rows["ward_id"].fillna(""),
        **{name: targets[name].to_numpy() for name in strata},
    )


def _balanced(rows: pd.DataFrame, hindsight: bool) -> pd.DataFrame:
    """As many stays of each class. The rest stay in the graph, so degrees give nothing away."""
    if not hindsight:
        raise InputError(
            "target.balanced picks stays by their labels, which the time rule forbids.\n"
            "Use it with protocol=paper, as experiment=gcn_paper_balanced does."
        )
    lots = pd.util.hash_pandas_object(rows["target_id"], index=False, hash_key="balanced-classes")
    each = min((rows["label"] == 0).sum(), (rows["label"] == 1).sum())
    return rows[lots.groupby(rows["label"]).rank(method="first") <= each].reset_index(drop=True)


def _notes(
    settings: Settings,
    nodes: pd.DataFrame,
    rows: pd.DataFrame,
    cultures: pd.DataFrame,
    visits: pd.DataFrame,
) -> tuple[str, ...]:
    in_ward = int(np.count_nonzero(count_companions(nodes, np.ones((len(nodes), 1), bool))))
    seen = visits.assign(entity=nodes["entity"].to_numpy()[visits["ward_stay"]])
    patients = seen.groupby(["staff", "day"])["entity"]
    out_ward = seen.loc[
        patients.transform("min") < patients.transform("max"), "ward_stay"
    ].nunique()
    positives = int(rows["label"].sum())
    lost = cultures[(cultures["ward_stay"] < 0) & (cultures["result"] == 1)]
    early = int(nodes["positive_on_admission"].sum())

    graph = (
        f"f {len(nodes):,} stays, {in_ward:,} share a ward with another patient and {out_ward:,} "
        "share a staff member on some day."
    )
    notes = [
        f"The graph is nearly empty: o{graph} These data cannot show whether a graph helps."
        if max(in_ward, out_ward) < NEARLY_EMPTY * len(nodes)
        else f"O{graph}"
    ]
    if positives < FEW_POSITIVES:
        notes.append(
            f"There are too few positives to compare models: {positives:,} among "
            f"{rows['label'].count():,} labelled stays."
        )
    notes.append("A stay in which no culture was taken counts as negative.")
    if _in_hindsight(settings):
        if early:
            notes.append(
                f"{early:,} stays are positive from a culture taken just before admission."
            )
    else:
        notes.append(
            f"Each stay is predicted {settings.target.days_into_stay} days in, and labelled by the "
            f"cultures taken from then on. {int((~nodes['target']).sum()):,} stays had ended or "
            f"were known positive by then, and are not targets. {early:,} stays had a positive "
            "culture just before admission."
        )
    if len(lost):
        days = len(lost.drop_duplicates(["entity", "day"]))
        notes.append(f"{days:,} patient-days with a positive culture lie outside every stay.")
    if settings.target.balanced:
        notes.append(
            "The larger class was under-sampled to match the smaller, so risks and precision do "
            "not hold at the true prevalence."
        )
    return tuple(notes)
