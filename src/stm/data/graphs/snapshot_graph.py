"""The nodes and edges of all snapshots: one for each day, place, condition and cleaning."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from stm.arrays import Ints, pick
from stm.data.graphs.stay_graph import MAX_LINKS, stay_graph
from stm.data.record.as_of import AsOfIndex
from stm.data.record.entities import BED, PATIENT, ROOM, STAFF, WARD
from stm.data.targets.stay.target import as_stay_task
from stm.data.targets.task import Task
from stm.errors import InputError

NODE_TYPES = ("clinical", "environmental", "staff")
MAX_NODES = 8_000_000
MAX_EDGES = 40_000_000
STAFF_DAYS = 3
"""A staff member is linked to the patients whom they saw in this many days before."""

_AT = ["entity", "stay", "ward", "room", "bed"]


@dataclass(frozen=True, eq=False)
class SnapshotGraph:
    """Attributes:
    nodes: by snapshot, and snapshots by day: `snapshot`, `day`, `entity`, `node_type` (an
        index in `NODE_TYPES`), `row` (in `task.rows`, or -1), and what features need.
    edges: `[2, E]` senders and receivers, as positions in `nodes`, by receiver.
    node_of_row: each target's node.
    linked: whether edges also come from earlier snapshots, so that all must be run as one.
    """

    nodes: pd.DataFrame
    edges: Ints
    node_of_row: Ints
    linked: bool = False


def snapshot_graph(task: Task) -> SnapshotGraph:
    """A target that the hospital did not know of in that place at 00:00 is a *guest*: it hears
    from the nodes around it, and nothing hears from it. So is one with swab features of its own.
    """
    graph, entities = task.settings.graph, task.record.entities
    if graph.kind == "stays":
        return _of_stays(task)
    census = _seated(task)
    targets = _targets(task, census)
    snapshots = targets.drop_duplicates("snapshot").sort_values("snapshot", ignore_index=True)
    if graph.nodes == "swabbed":
        nodes = targets.assign(guest=False)
    else:
        nodes = _with_everyone_present(task, targets, snapshots, census)
    contacts = None
    if graph.staff:
        contacts = _staff_contacts(task, nodes, census)
        staff = (
            contacts[["snapshot", "staff"]].drop_duplicates().rename(columns={"staff": "entity"})
        )
        unplaced = dict.fromkeys([*_AT[1:], "seat", "row"], -1)
        nodes = pd.concat([nodes, staff.assign(**unplaced, guest=False)])

    nodes = nodes.sort_values(["snapshot", "guest", "entity", "row"], ignore_index=True)
    kind = entities.kind[nodes["entity"]]
    shared = snapshots[["day", "condition", "cleaning"]].iloc[nodes["snapshot"]]
    nodes = nodes.assign(
        **{name: column.array for name, column in shared.items()},
        node_type=np.select([kind == PATIENT, kind == STAFF], [0, 2], 1),
    )
    in_room = pick(entities.kind, snapshots["place"].to_numpy(), -1)[nodes["snapshot"]] == ROOM
    edges = np.zeros((2, 0), np.int64)
    if graph.edges != "none":
        edges = _edges(nodes, kind, in_room, contacts)
    is_target = nodes["row"].to_numpy() >= 0
    node_of_row = np.flatnonzero(is_target)[np.argsort(nodes["row"].to_numpy()[is_target])]
    narrow = dict.fromkeys([*_AT[1:], "seat"], np.int32)
    return SnapshotGraph(nodes.astype(narrow), edges, node_of_row)


def _of_stays(task: Task) -> SnapshotGraph:
    """The GCNs' graph, with the stays of each day as a snapshot. `node` is in `task.nodes`."""
    task = as_stay_task(task)
    graph = task.view(stay_graph, "all" if task.settings.graph.staff else "in_ward", MAX_LINKS)
    day = task.nodes["day"].to_numpy() * graph.directed
    order = np.argsort(day, kind="stable")
    position = np.argsort(order)
    node_of_row, row = position[task.rows["node"]], np.full(len(order), -1)
    row[node_of_row] = np.arange(len(node_of_row))
    snapshot = np.unique(day[order], return_inverse=True)[1]
    nodes = task.nodes[["day", "entity"]].iloc[order].reset_index(drop=True)
    edges = position[graph.edge_index]
    return SnapshotGraph(
        nodes.assign(snapshot=snapshot, node_type=0, row=row, node=order),
        edges[:, np.lexsort(edges)],
        node_of_row,
        linked=True,
    )


def _place(table: pd.DataFrame | dict[str, Ints]) -> Ints:
    return np.where(table["room"] >= 0, table["room"], table["ward"])


def _seated(task: Task) -> pd.DataFrame:
    """The census, with the `place` and `seat` (the bed) that the graph puts each patient in, and
    the patient whose staff contacts it gives them (`seated_as`)."""
    census = task.record.census
    source = np.arange(len(census))
    if task.settings.graph.edges == "shuffled":
        # Each day's patients swap seats, by draws that depend on that day alone.
        day = census["day"].to_numpy()
        turn = census.groupby("day").cumcount().to_numpy()
        salt = np.random.SeedSequence(task.settings.seed).generate_state(1, np.uint64)
        draws = pd.util.hash_array(((day << 32) + turn).astype(np.uint64) ^ salt)
        source[np.argsort(day, kind="stable")] = np.lexsort((draws, day))
    return census.assign(
        place=_place(census)[source],
        seat=census["bed"].to_numpy()[source],
        seated_as=census["entity"].to_numpy()[source],
    )


def _targets(task: Task, census: pd.DataFrame) -> pd.DataFrame:
    rows = task.rows
    own = [name for name in rows if name.startswith("swabs.")]
    targets = rows[[*_AT, "day", "condition", "cleaning", *own]].assign(row=np.arange(len(rows)))
    at = task.record.census_row(rows["entity"].to_numpy(), rows["day"].to_numpy())
    expected = np.all([pick(census[name], at, -2) == rows[name] for name in _AT], axis=0)
    targets["place"] = np.where(expected, pick(census["place"], at, -1), _place(rows))
    targets["seat"] = np.where(expected, pick(census["seat"], at, -1), rows["bed"])
    targets["alone"] = np.where(targets["place"] < 0, rows["entity"], -1)
    key = ["day", "place", "alone", "condition", "cleaning"]
    targets["snapshot"] = targets.groupby(key, dropna=False).ngroup()
    return targets.drop(columns="alone")


def _with_everyone_present(
    task: Task, targets: pd.DataFrame, snapshots: pd.DataFrame, census: pd.DataFrame
) -> pd.DataFrame:
    entities = task.record.entities
    placed = snapshots[snapshots["place"] >= 0]
    number, place, day = (placed[name].to_numpy() for name in ("snapshot", "place", "day"))

    present = AsOfIndex(census["place"].to_numpy(), census["day"].to_numpy())
    beds = np.flatnonzero(entities.kind == BED)
    # A bed stands under each place that it was ever known by, and `_place` picks the day's.
    homes = pd.DataFrame(
        {
            "bed": np.tile(beds, 3),
            "home": np.r_[
                entities.room[beds], entities.later_room[beds], entities.later_ward[beds]
            ],
        }
    )
    homes = homes[
        (homes["home"] >= 0) & np.r_[np.ones(2 * len(beds), bool), entities.room[beds] < 0]
    ].drop_duplicates()
    beds = homes["bed"].to_numpy()
    furnished = AsOfIndex(homes["home"].to_numpy(), task.record.place_known[beds])
    count = present.count(place, day, 1) + furnished.count(place, day) + 1
    _refuse_past(int(count.sum()), MAX_NODES, "nodes")

    snapshot, row = present.recent(place, day, 1)
    patients = census[[*_AT, "seat"]].iloc[row].assign(snapshot=number[snapshot])
    snapshot, bed = furnished.recent(place, day)
    here = _place(task.record.around(beds[bed], day[snapshot])) == place[snapshot]
    snapshot, bed = snapshot[here], bed[here]
    entity = np.r_[place, beds[bed]]
    seat = np.r_[np.full(len(place), -1), beds[bed]]
    surfaces = pd.DataFrame(
        {
            "snapshot": np.r_[number, number[snapshot]],
            "entity": entity,
            "stay": -1,
            **task.record.around(entity, np.r_[day, day[snapshot]]),
            "bed": seat,
            "seat": seat,
        }
    )

    public = pd.concat([patients, surfaces], ignore_index=True).assign(row=-1, guest=False)
    key = ["snapshot", *_AT]
    own = [name for name in targets if name.startswith("swabs.")]
    plain = targets[targets[own].isna().all(axis=1)].drop_duplicates(key)
    public["row"] = (
        public[key].merge(plain[[*key, "row"]], how="left")["row"].fillna(-1).astype(int)
    )
    guests = targets[~targets["row"].isin(public["row"])]
    return pd.concat([public, guests[[*key, "seat", "row", *own]].assign(guest=True)])


def _staff_contacts(task: Task, nodes: pd.DataFrame, census: pd.DataFrame) -> pd.DataFrame:
    contacts = task.record.contacts
    if task.cohort.contacts.empty:
        raise InputError(
            "graph.staff=true needs a contacts table: patient_id, staff_id, contact_at."
        )
    public = nodes[~nodes["guest"]]
    days = task.rows["day"].to_numpy()[nodes.groupby("snapshot")["row"].max()]
    entity, day = public["entity"].to_numpy(), days[public["snapshot"]]
    at = task.record.census_row(entity, day)
    node, contact = AsOfIndex(contacts["entity"].to_numpy(), contacts["known"].to_numpy()).recent(
        np.where(at >= 0, pick(census["seated_as"], at, -1), entity), day, STAFF_DAYS
    )
    met = public[["snapshot", "entity"]].iloc[node]
    return met.assign(staff=contacts["staff"].to_numpy()[contact]).drop_duplicates()


def _edges(nodes: pd.DataFrame, kind: Ints, in_room: Ints, contacts: pd.DataFrame | None) -> Ints:
    table = nodes[["snapshot", "entity", "seat"]].assign(node=np.arange(len(nodes)))
    patients = table[kind == PATIENT]
    sharing = table[(kind == PATIENT) & in_room]
    _refuse_past(int((sharing["snapshot"].value_counts() ** 2).sum()), MAX_EDGES, "edges")

    def join(left: pd.DataFrame, right: pd.DataFrame, *on: str) -> Ints:
        pairs = left[[*on, "node"]].merge(right[[*on, "node"]], on=list(on))
        return pairs[["node_x", "node_y"]].to_numpy().T

    links = [
        join(patients, table[kind == BED], "snapshot", "seat"),
        join(patients, table[(kind == ROOM) | (kind == WARD)], "snapshot"),
    ]
    if contacts is not None:
        staff = table[kind == STAFF].rename(columns={"entity": "staff"})
        links.append(join(patients.merge(contacts), staff, "snapshot", "staff"))
    sender, receiver = np.hstack(
        [join(sharing, sharing, "snapshot"), *links, *(link[::-1] for link in links)]
    )
    entity = nodes["entity"].to_numpy()
    heard = ~nodes["guest"].to_numpy(bool)[sender] & (entity[sender] != entity[receiver])
    edges = np.stack([sender[heard], receiver[heard]])
    return edges[:, np.argsort(edges[1] * len(nodes) + edges[0])]


def _refuse_past(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise InputError(
            f"The snapshots would have {count:,} {what}; the limit is {limit:,}. "
            "Does one room or ward, such as 'unknown', hold everyone? Leave that id blank."
        )
