"""The exposure table as links between patients' days and cells. A cell is one place on one day.

Each carrier `give`s a dose to their cells, a share of which is carried to the place's next cell.
A patient's exposure by a route is what they `take` of the doses that others gave.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from stm.arrays import Ints
from stm.data.record.as_of import stamp, unstamp
from stm.data.record.entities import BED, ROOM, STAFF, WARD
from stm.data.record.exposure import exposure
from stm.data.record.record import Record
from stm.transmission.rates import ROUTES

PATHWAYS = (*ROUTES, "ward_source")
"""The routes, and a source on a ward while it has an alert, which counts towards `ward`."""


class Spread(NamedTuple):
    """Attributes:
    dilution: a dose that lasts one day is divided by the others there, to this power. With None,
        it lingers.
    """

    route: str
    kind: int
    dilution: float | None
    weight: float = 1


_LINKED = (
    Spread("roommate", ROOM, 0.5),
    Spread("ward", WARD, 1),
    Spread("bed", BED, None),
    Spread("room", ROOM, None, 0.5),
    # A carrier may have caught it from the room, so their being there is a sign that it is
    # contaminated already. Without this, room-mates take half the blame for a room's cases.
    Spread("room", ROOM, 0, 0.5),
    Spread("staff", STAFF, None),
)


class Links(NamedTuple):
    """Attributes:
    start: where each row's links start.
    row, route, cell, give, take: of each link.
    before, own_carry: the patient's previous link to the same place, or the link itself; and
        the share of a dose that lasts from then, or 0.
    carry: for each cell, the share of the previous cell's dose that lasts.
    place: each cell's entity, or -1.
    member_start, member: each cell's links.
    """

    start: np.ndarray
    row: np.ndarray
    route: np.ndarray
    cell: np.ndarray
    give: np.ndarray
    take: np.ndarray
    before: np.ndarray
    own_carry: np.ndarray
    carry: np.ndarray
    place: np.ndarray
    member_start: np.ndarray
    member: np.ndarray


def link_patients(
    record: Record,
    days: pd.DataFrame,
    span: tuple[int, int],
    rates: dict[str, float],
) -> Links:
    """The last cell is that of the wards' sources, and its dose is always 1.

    Args:
        days: each `entity` and its `day`s in order, with the `share` that they were present, and
            whether their ward was `alerted`.
    """
    table, (number, patients) = record.view(exposure), pd.factorize(days["entity"])
    keys = stamp(number, days["day"].to_numpy())
    parts: list[dict[str, np.ndarray]] = []
    carries: list[np.ndarray] = []
    places = []
    kind = record.entities.kind[table["link"]]
    for spread in _LINKED:
        rows = table[(kind == spread.kind) & table["day"].between(span[0], span[1] - 1)]
        if spread.kind == WARD and rows.empty:  # Then the cohort is one ward.
            rows = days[days["share"] > 0].rename(columns={"entity": "patient"})
            rows = rows.assign(link=-1, leaves=False)
        rows = rows.assign(patient=patients.get_indexer(rows["patient"]))
        part, carry, place = _of_route(spread, rows, keys, rates)
        part["cell"] += sum(map(len, carries))
        part["before"] += sum(len(each["row"]) for each in parts)
        parts.append(part)
        carries.append(carry)
        places.append(place)
    row = np.flatnonzero(days["alerted"])
    source = {"row": row, "cell": sum(map(len, carries)), "take": days["share"].to_numpy()[row]}
    source |= {"route": len(ROUTES), "give": 0, "own_carry": 0}
    source["before"] = np.arange(len(row)) + sum(len(each["row"]) for each in parts)
    parts.append({key: np.full(len(row), source[key], like.dtype) for key, like in part.items()})
    carries.append(np.zeros(1, np.float32))
    order = np.argsort(np.concatenate([part["row"] for part in parts]), kind="stable")
    joined = {
        name: np.concatenate([part.pop(name) for part in parts])[order] for name in list(parts[0])
    }
    position = np.empty(len(order), np.int32)
    position[order] = np.arange(len(order), dtype=np.int32)
    joined["before"], carry = position[joined["before"]], np.concatenate(carries)
    return Links(
        start=_starts(joined["row"], len(keys)),
        carry=carry,
        place=np.concatenate([*places, [-1]], dtype=np.int32),
        member_start=_starts(joined["cell"], len(carry)),
        member=np.argsort(joined["cell"], kind="stable").astype(np.int32),
        **joined,
    )


def _starts(owner: np.ndarray, owners: int) -> np.ndarray:
    return np.r_[0, np.cumsum(np.bincount(owner, minlength=owners))].astype(np.int32)


def _of_route(
    spread: Spread, table: pd.DataFrame, keys: Ints, rates: dict[str, float]
) -> tuple[dict[str, np.ndarray], np.ndarray, Ints]:
    route = spread.route
    day, patient = table["day"].to_numpy(), table["patient"].to_numpy()
    row = np.searchsorted(keys, stamp(patient, day)).clip(max=len(keys) - 1)
    # A contact on a day that the patient is not known to have been there has no row.
    there = keys[row] == stamp(patient, day)
    cells, cell = np.unique(stamp(table["link"].to_numpy(), day)[there], return_inverse=True)
    leavers = np.bincount(cell, table["leaves"][there], len(cells))
    # Rows that repeat or overlap name one place twice, and a day has only so many hours.
    pairs, pair = np.unique(row[there] * len(cells) + cell, return_inverse=True)
    share = np.minimum(np.bincount(pair, table["share"][there], len(pairs)), 1)
    row, cell = np.divmod(pairs, max(len(cells), 1))
    people, (place, dates) = np.bincount(cell, share, len(cells)), unstamp(cells)

    before, own_carry, carry = np.arange(len(row)), np.zeros(len(row)), np.zeros(len(cells))
    if spread.dilution is not None:
        give, take = share, share / np.maximum(people[cell] - share, 1) ** spread.dilution
    else:
        decay = rates[f"{route}_decay"]
        cleaned = np.minimum(leavers / np.maximum(people, 1), 1)
        lasted = (np.cumsum(cleaned) - cleaned) * np.log(
            rates["surviving_cleaning"]
        ) - decay * dates
        same = np.flatnonzero(place[1:] == place[:-1])
        carry[same + 1] = np.exp(lasted[same + 1] - lasted[same])
        visit = stamp(unstamp(keys[row])[0], place[cell])
        order = np.argsort(visit, kind="stable")
        again = visit[order[1:]] == visit[order[:-1]]
        before[order[1:][again]] = order[:-1][again]
        own_carry[order[1:][again]] = np.exp(lasted[cell] - lasted[cell[before]])[order[1:][again]]
        # A surface saturates: one carrier's dose rises to 1 faster than it would decay from there.
        goes_on = (dates[cell] - dates[cell[before]] == 1)[order]
        days_there = np.empty(len(row))
        days_there[order] = np.arange(len(row)) - np.flatnonzero(~goes_on)[np.cumsum(~goes_on) - 1]
        kept, unreached = np.exp(-decay), np.exp(-decay - rates[f"{route}_shedding"])
        give, take = share * (1 - kept + (kept - unreached) * unreached**days_there), share
    whole = {"row": row, "cell": cell, "before": before}
    real = {"give": give, "take": take * spread.weight, "own_carry": own_carry}
    part = {name: values.astype(np.int32) for name, values in whole.items()}
    part |= {name: values.astype(np.float32) for name, values in real.items()}
    part["route"] = np.full(len(row), ROUTES.index(route), np.int8)
    return part, carry.astype(np.float32), place
