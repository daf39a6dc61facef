"""The patients, surfaces and staff around a subject."""

import numpy as np

from stm.arrays import Floats
from stm.data.features.blocks import Columns, Queries, block
from stm.data.features.surroundings import Surroundings
from stm.data.record.entities import BED, STAFF

_EXPOSURE = ("neighbours", "exposure")


@block("room-mates", "neighbours")
def room(at: Queries) -> Columns:
    return {"room_occupancy": at.shared(_in_room)[0]}


@block("the ward", "neighbours")
def ward(at: Queries) -> Columns:
    return {
        "ward_occupancy": np.log1p(at.shared(_in_ward)[0]),
        "colonisation_pressure": _around(at).pressure(at.ward, at.day),
    }


@block("room-mates", *_EXPOSURE)
def roommates(at: Queries) -> Columns:
    occupants = _around(at).others("bed", at.bed, at.day, at.census_row)[1]
    return {
        "room_carriers": at.shared(_in_room)[1],
        "occupant_positive": (at.kind == BED) & (occupants > 0),
        "roommate_exposure": at.shared(_exposures)["roommate"],
    }


@block("the ward", *_EXPOSURE)
def ward_carriers(at: Queries) -> Columns:
    others, carriers = at.shared(_in_ward)
    return {
        "ward_carrier_share": carriers / np.maximum(others, 1),
        "ward_positivity": _around(at).positivity(at.ward, at.day),
        "ward_exposure": at.shared(_exposures)["ward"],
    }


@block("the bed and room", *_EXPOSURE)
def surfaces(at: Queries) -> Columns:
    columns: Columns = {}
    for level, place in (("bed", at.bed), ("room", at.room)):
        columns[f"{level}_positive"] = at.record.results.known(place, at.day).last_positive
        columns[f"{level}_carrier_days"] = np.log1p(_around(at).carrier_days(place, at.day))
        columns[f"{level}_exposure"] = at.shared(_exposures)[level]
    return columns


@block("staff contacts", *_EXPOSURE)
def staff(at: Queries) -> Columns:
    exposure = _around(at).exposure_through_staff(at.entity, at.day)
    return {"staff_exposure": at.for_patients(np.log1p(exposure))}


@block("staff contacts")
def staff_nodes(at: Queries) -> Columns:
    """Staff are not swabbed, so this is their history. It reaches a target only along edges."""
    met = _around(at).staff_exposure(at.entity, at.day)
    return {"carrier_contacts": np.where(at.kind == STAFF, np.log1p(met), np.nan)}


def _around(at: Queries) -> Surroundings:
    return at.record.view(Surroundings)


def _in_room(at: Queries) -> tuple[Floats, Floats]:
    return _around(at).others("room", at.room, at.day, at.census_row)


def _in_ward(at: Queries) -> tuple[Floats, Floats]:
    return _around(at).others("ward", at.ward, at.day, at.census_row)


def _exposures(at: Queries) -> Columns:
    sums = _around(at).exposure(at.entity, at.day)
    return {route: at.for_patients(np.log1p(days)) for route, days in sums.items()}
