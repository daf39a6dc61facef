"""Every parameter of a simulated hospital. Times are in days and rates are per day."""

import dataclasses
import math
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from stm.errors import InputError, unknown

ROUTES = ("roommate", "bed", "room", "staff", "ward")
MAX_BED_DAYS = 20_000_000

# Alone, each gives a like number of acquisitions in the `hospital` preset. A bed reaches only
# its next occupant, so it keeps up with the others only where cleaning is poor.
_ALONE: dict[str, dict[str, float]] = {
    "roommate": {"roommate_rate": 0.05},
    "bed": {"bed_rate": 0.2, "cleaning_efficacy": 0.1, "surface_days": 21.0},
    "room": {"room_rate": 0.052, "room_shedding": 0.2},
    "staff": {"staff_rate": 0.035},
    "ward": {"ward_rate": 0.048},
}


def _number(default: float, low: float = 0, high: float = math.inf) -> Any:
    return dataclasses.field(default=default, metadata={"range": (low, high)})


def _share(default: float) -> Any:
    return _number(default, 0, 1)


def _choice(*choices: str) -> Any:
    return dataclasses.field(default=choices[0], metadata={"choices": choices})


@dataclass(frozen=True)
class Hospital:
    """A hospital, an organism, a screening policy and a way of keeping records."""

    days: int = _number(182, 1, 36_500)
    warm_up_days: int = _number(30, 0, 3_650)

    # Layout and staff
    wards: int = _number(1, 1)
    beds_per_ward: int = _number(14, 1)
    room_sizes: tuple[int, ...] = (1, 1, 2, 2, 4, 4)
    beds_per_staff: float = _number(4.0, 1)
    contacts_per_day: int = _number(1, 1, 10)
    staff_continuity: float = _share(0.5)
    staff_floating: float = _share(0.05)

    # Patients and their movements
    occupancy: float = _number(0.9, 0.05, 1)
    stay_days: float = _number(14.0, 1)
    stay_spread: float = _number(0.8, 0, 3)
    brief_stays: float = _share(0.0)
    readmission: float = _share(0.15)
    transfer_rate: float = _share(0.015)
    transfer_between_wards: float = _share(0.4)
    antibiotic_share: float = _number(0.3, 0, 0.95)
    antibiotic_effect: float = _number(2.0)
    risk_factor_effect: float = _number(1.0, 0, 5)
    susceptibility_spread: float = _number(0.4, 0, 3)
    proneness_spread: float = _number(0.0, 0, 3)
    shedding_spread: float = _number(0.0, 0, 3)

    # Carriage and its routes
    importation: float = _share(0.1)
    carriage_days: float = _number(120.0, 1)
    carriage_spread: float = _number(0.5, 0, 3)
    latent_days: float = _number(0.0, 0, 365)
    acquired_infectiousness: float = _number(1.0)
    roommate_rate: float = _number(0.015)
    bed_rate: float = _number(0.02)
    room_rate: float = _number(0.005)
    staff_rate: float = _number(0.012)
    ward_rate: float = _number(0.0)
    background_rate: float = _number(0.0005)
    bed_shedding: float = _share(0.2)
    room_shedding: float = _share(0.08)
    staff_shedding: float = _share(0.4)
    surface_days: float = _number(10.0, 1)
    staff_days: float = _number(1.5, 1)
    cleaning_efficacy: float = _share(0.6)

    # Rates that vary over time
    hospital_drift: float = _number(0.0, 0, 3)
    ward_drift: float = _number(0.0, 0, 3)
    importation_drift: float = _number(0.0, 0, 3)
    drift_days: float = _number(45.0, 1)
    spells_by: str = _choice("hospital", "ward")
    spell_days: float = _number(35.0, 2)
    quiet_share: float = _share(0.0)
    quiet_factor: float = _share(0.03)
    surge_share: float = _share(0.0)
    surge_factor: float = _number(4.0, 1)
    spell_importation: float = _share(0.0)

    # What is done about known carriers
    isolation: float = _share(0.0)
    cohorting: float = _share(0.0)
    cohort_ward: bool = False
    carrier_reswab: float = _share(1.0)
    contact_tracing: float = _share(0.0)

    # Screening
    sampling: float = _share(1.0)
    screen_every: int = _number(7, 1)
    screen_by: str = _choice("ward", "hospital", "stay", "room")
    screen_jitter: int = _number(1)
    routine_swabs: float = _share(0.9)
    admission_swabs: float = _share(0.9)
    transfer_swabs: float = _share(0.0)
    discharge_swabs: float = _share(0.0)
    suspicion_rate: float = _share(0.0)
    suspicion_ratio: float = _number(4.0)
    bed_swabs: float = _share(0.0)
    room_swabs: float = _share(0.0)
    cleaning_swabs: float = _share(0.0)
    sites: int = _number(1, 1, 3)
    sensitivity: float = _share(0.85)
    site_sensitivities: tuple[float, ...] = ()
    surface_sensitivity: float = _share(0.6)
    false_positives: float = _share(0.005)
    result_days: int = _number(2, 0, 365)
    result_spread: float = _number(0.3, 0, 365)

    # What reaches the tables
    clock_times: bool = False
    record_patient_swabs: bool = True
    record_environmental_swabs: bool = True
    record_swab_places: bool = True
    record_rooms: bool = True
    record_beds: bool = True
    record_stays: bool = True
    record_contacts: bool = True
    missing_stays: float = _share(0.0)
    stop_at_first_positive: bool = False

    # Kept out of pretraining, to test whether a model copes with what it has never met
    sink_share: float = _share(0.0)
    sink_rate: float = _number(0.04)
    super_spreader_share: float = _share(0.0)
    super_spreader_factor: float = _number(10.0)
    change_at: float = _share(0.5)
    change_factor: float = _number(1.0)
    outbreak_rate: float = _number(0.0)
    outbreak_ward: int = _number(1, 1)
    outbreak_start: int = _number(90)
    outbreak_days: int = _number(35, 1)

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))
        bed_days = self.beds * (self.days + self.warm_up_days)
        if bed_days > MAX_BED_DAYS:
            raise InputError(
                f"That hospital has {bed_days:,} bed-days; the simulator's limit is "
                f"{MAX_BED_DAYS:,}. Lower 'wards', 'beds_per_ward' or 'days'."
            )
        if self.quiet_share + self.surge_share > 1:
            raise InputError("The simulator's 'quiet_share' and 'surge_share' add up to over 1.")
        if self.outbreak_rate and (
            self.outbreak_ward > self.wards or self.outbreak_start >= self.days
        ):
            raise InputError(
                f"That outbreak would never happen. 'outbreak_ward' must be at most {self.wards}, "
                f"and 'outbreak_start' at most {self.days - 1}."
            )

    @property
    def beds(self) -> int:
        return self.wards * self.beds_per_ward

    @property
    def patient_sensitivities(self) -> tuple[float, ...]:
        """That of each test of a patient: one for each site, or one for all sites together."""
        return self.site_sensitivities or (self.sensitivity,)

    def only(self, route: str) -> "Hospital":
        """This hospital with one route, strong enough to matter, and no other acquisition."""
        if route not in ROUTES:
            raise unknown("route", route, ROUTES)
        closed = {f"{name}_rate": 0.0 for name in (*ROUTES, "background", "outbreak")}
        return self.changed(None, **{**closed, "sink_share": 0.0, **_ALONE[route]})

    def changed(self, only_route: str | None = None, **overrides: Any) -> "Hospital":
        """This hospital with other parameters. They apply after `only_route`."""
        names = [field.name for field in dataclasses.fields(self)]
        for name in overrides:
            if name not in names:
                raise unknown("simulator parameter", name, [*names, "only_route"])
        start = self if only_route is None else self.only(only_route)
        return dataclasses.replace(start, **overrides)


def _checked(field: dataclasses.Field[Any], value: Any) -> Any:
    """`value` as the plain Python type of its field."""
    if field.type is bool:
        if isinstance(value, bool):
            return value
        wanted = "true or false"
    elif field.type is str:
        if value in field.metadata["choices"]:
            return value
        raise unknown(field.name, value, field.metadata["choices"])
    elif field.type in (int, float):
        low, high = field.metadata["range"]
        whole = field.type is int
        if _is_number(value, whole) and low <= value <= high:
            return int(value) if whole else float(value)
        bounds = f"of at least {low}" if high == math.inf else f"from {low} to {high}"
        wanted = f"a {'whole ' if whole else ''}number {bounds}"
    else:
        items = tuple(value) if hasattr(value, "__iter__") else (value,)
        if field.name == "room_sizes":
            if items and all(_is_number(size, whole=True) and size >= 1 for size in items):
                return tuple(map(int, items))
            wanted = "a list of whole numbers of at least 1, such as [1,2,4]"
        else:
            if len(items) <= 3 and all(_is_number(p, whole=False) and 0 <= p <= 1 for p in items):
                return tuple(map(float, items))
            wanted = "a list of up to three numbers from 0 to 1, such as [0.8,0.4]"
    raise InputError(f"The simulator's '{field.name}' is {value!r}. It must be {wanted}.")


def _is_number(value: Any, whole: bool) -> bool:
    # The plain types come first because the abstract ones are slow to check.
    kind = (int, Integral) if whole else (float, Real)
    return isinstance(value, kind) and not isinstance(value, bool) and math.isfinite(value)
