"""The hospital behind the simulated MIMIC-III tables. Times are days from its opening.

Some admission diagnoses make it likely that a patient arrives as a carrier. Each night, every
carrier in a ward may pass the organism to each other patient there, who then carries it until
discharge. Most carriers have a culture taken on suspicion soon after they arrive or catch it;
the routine cultures that anyone may have seldom find it.
"""

import numpy as np
import pandas as pd

FULL_SIZE = 261_897

_OPENING = np.datetime64("2101-01-01T00:00:00", "us")
_MEDIAN_STAY, _STAY_SPREAD = 2.5, 0.6
_PATIENTS_PER_WARD = 3
_TRANSMISSION = 0.15
_IMPORT_HIGH, _IMPORT_LOW = 0.6, 0.005
_SUSPECTED, _DAYS_TO_SUSPICION = 0.8, 0.7
_ROUTINE_CULTURES_A_DAY, _ROUTINE_SENSITIVITY = 0.3, 0.03
_RANDOM_POSITIVES = 0.15

_RISKY_DIAGNOSES = ["UROSEPSIS", "CHOLANGITIS"]
_DIAGNOSES = np.array(
    _RISKY_DIAGNOSES
    + [
        f"{course} {organ} DISEASE"
        for course in ("ACUTE", "CHRONIC", "RECURRENT", "SUSPECTED")
        for organ in ("HEART", "LUNG", "LIVER", "KIDNEY", "BRAIN", "BOWEL", "VASCULAR")
    ]
)
_CARE_UNITS = np.array(["MICU", "SICU", "CCU", "CSRU", "TSICU", *[None] * 5])
_SPECIMENS = {
    "URINE": 0.35,
    "BLOOD CULTURE": 0.25,
    "SPUTUM": 0.22,
    "SWAB": 0.07,
    "BILE": 0.03,
    "TISSUE": 0.03,
    "STOOL": 0.05,
}
_TARGETS = {
    "ESCHERICHIA COLI": 0.5,
    "KLEBSIELLA PNEUMONIAE": 0.3,
    "ENTEROBACTER CLOACAE": 0.12,
    "KLEBSIELLA OXYTOCA": 0.05,
    "CITROBACTER FREUNDII COMPLEX": 0.03,
}
_OTHERS = {"YEAST": 0.5, "PSEUDOMONAS AERUGINOSA": 0.3, "PROTEUS MIRABILIS": 0.2}
_PANEL = np.array(
    [
        "AMPICILLIN",
        "CEFAZOLIN",
        "CEFTAZIDIME",
        "CIPROFLOXACIN",
        "GENTAMICIN",
        "MEROPENEM",
        "PIPERACILLIN/TAZO",
        "TRIMETHOPRIM/SULFA",
    ]
)


def simulate_tables(
    transfers: int, rng: np.random.Generator, random_cultures: bool
) -> dict[str, pd.DataFrame]:
    wards = int(np.clip(transfers // 1000, 4, 50))
    stays = _stays(transfers, wards, rng)
    admissions = stays.groupby("HADM_ID", as_index=False).agg(
        SUBJECT_ID=("SUBJECT_ID", "first"), start=("start", "first"), end=("end", "last")
    )
    diagnoses = rng.integers(len(_DIAGNOSES), size=len(admissions))
    imported = rng.random(len(admissions)) < np.where(
        diagnoses < len(_RISKY_DIAGNOSES), _IMPORT_HIGH, _IMPORT_LOW
    )
    nights = _nights(stays)
    if random_cultures:
        cultures = _random_cultures(stays, rng)
    else:
        cultures = _cultures(admissions, _carrier_from(stays, nights, imported, wards, rng), rng)
    arrivals = admissions.groupby("SUBJECT_ID")["start"].first()
    ages = rng.integers(18, 95, len(arrivals))
    tables = {
        "PATIENTS": pd.DataFrame(
            {
                "SUBJECT_ID": arrivals.index,
                "GENDER": rng.choice(["F", "M"], len(arrivals)),
                "DOB": _time(np.floor(arrivals - np.where(ages > 89, 300, ages) * 365.25 - 2)),
            }
        ),
        "ADMISSIONS": admissions[["SUBJECT_ID", "HADM_ID"]].assign(
            ADMITTIME=_time(admissions["start"]),
            DISCHTIME=_time(admissions["end"]),
            DIAGNOSIS=_DIAGNOSES[diagnoses],
        ),
        "TRANSFERS": _transfers(stays, admissions),
        "MICROBIOLOGYEVENTS": _microbiology(cultures, rng),
        "DATETIMEEVENTS": _staff_visits(stays, nights, wards, rng),
    }
    for table in tables.values():
        table.insert(0, "ROW_ID", np.arange(1, len(table) + 1))
    return tables


def _stays(transfers: int, wards: int, rng: np.random.Generator) -> pd.DataFrame:
    # An admission takes a row for each stay, and one more for its discharge.
    ends = np.cumsum(2 + rng.poisson(2.44, transfers))
    counts = np.diff([0, *ends[ends <= transfers - 2], transfers]) - 1
    admission = np.repeat(np.arange(len(counts)), counts)
    length = rng.lognormal(np.log(_MEDIAN_STAY), _STAY_SPREAD, len(admission))
    span = length.sum() / (wards * _PATIENTS_PER_WARD)

    # A fifth of admissions are returns, some weeks after the patient last left.
    first_visit = np.r_[True, rng.random(len(counts) - 1) > 0.21]
    patient = (np.cumsum(first_visit) - 1)[admission]
    wait = np.zeros(len(admission))
    wait[np.cumsum(counts) - counts] = np.where(
        first_visit, rng.uniform(0, span, len(counts)), 5 + rng.exponential(30, len(counts))
    )
    end = pd.Series(wait + length).groupby(patient).cumsum()
    return pd.DataFrame(
        {
            "SUBJECT_ID": patient + 1,
            "HADM_ID": admission + 100_000,
            "admission": admission,
            "ward": rng.integers(wards, size=len(admission)),
            "start": end.groupby(patient).shift(fill_value=0) + wait,
            "end": end,
        }
    )


def _nights(stays: pd.DataFrame) -> pd.DataFrame:
    """A row for each midnight (`day`) of each `stay`."""
    first = np.ceil(stays["start"].to_numpy()).astype(int)
    stay = np.repeat(stays.index, np.ceil(stays["end"].to_numpy()).astype(int) - first)
    nights = pd.DataFrame({"stay": stay})
    return nights.assign(day=first[stay] + nights.groupby("stay").cumcount())


def _carrier_from(
    stays: pd.DataFrame,
    nights: pd.DataFrame,
    imported: np.ndarray,
    wards: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """For each admission, when its carriage began (infinite if never)."""
    since = np.where(imported, -np.inf, np.inf)
    admission, ward, stay = (
        stays["admission"].to_numpy(),
        stays["ward"].to_numpy(),
        nights["stay"].to_numpy(),
    )
    for day, rows in sorted(nights.groupby("day").indices.items()):
        who, where = admission[stay[rows]], ward[stay[rows]]
        carrying = since[who] < day
        # Those who caught it here shed less than those who came in ill with it.
        shedding = np.where(imported[who], 1.0, 0.1) * carrying
        force = _TRANSMISSION * np.bincount(where, shedding, wards)[where]
        since[who[~carrying & (rng.random(len(who)) < -np.expm1(-force))]] = day
    return since


def _cultures(
    admissions: pd.DataFrame, since: np.ndarray, rng: np.random.Generator
) -> pd.DataFrame:
    # The first cultures may be taken in the emergency department, before any stay.
    start, end = admissions["start"].to_numpy() - 0.2, admissions["end"].to_numpy()
    routine = np.repeat(admissions.index, rng.poisson(_ROUTINE_CULTURES_A_DAY * (end - start)))
    taken = rng.uniform(start[routine], end[routine])
    found = (since[routine] < taken) & (rng.random(len(routine)) < _ROUTINE_SENSITIVITY)
    onset = np.maximum(since, start) + rng.exponential(_DAYS_TO_SUSPICION, len(start))
    suspected = np.flatnonzero((onset < end) & (rng.random(len(start)) < _SUSPECTED))
    return admissions.loc[np.r_[routine, suspected], ["SUBJECT_ID", "HADM_ID"]].assign(
        time=np.r_[taken, onset[suspected]], target=np.r_[found, np.ones(len(suspected), bool)]
    )


def _random_cultures(stays: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    time = stays["end"] - 0.01 * (stays["end"] - stays["start"])
    grew = rng.random(len(stays)) < _RANDOM_POSITIVES
    return stays[["SUBJECT_ID", "HADM_ID"]].assign(time=time, target=grew)


def _microbiology(cultures: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    def draw(shares: dict[str, float]) -> np.ndarray:
        return np.array(list(shares), object)[
            rng.choice(len(shares), len(cultures), p=list(shares.values()))
        ]

    other = np.where(rng.random(len(cultures)) < 0.2, draw(_OTHERS), np.array(None))
    organism = np.where(cultures["target"], draw(_TARGETS), other)
    tested = pd.notna(organism) & (organism != "YEAST")
    row = np.repeat(np.arange(len(cultures)), np.where(tested, len(_PANEL), 1))
    agent = np.arange(len(row)) - np.searchsorted(row, row)
    resistant = rng.random(len(row)) < rng.beta(0.6, 2, len(cultures))[row]
    table = cultures[["SUBJECT_ID", "HADM_ID"]].assign(
        CHARTDATE=_time(np.floor(cultures["time"])),
        CHARTTIME=_time(cultures["time"]),
        SPEC_TYPE_DESC=draw(_SPECIMENS),
        ORG_NAME=organism,
        ISOLATE_NUM=pd.array(np.where(pd.notna(organism), 1, np.nan), "Int64"),
    )
    table = table.iloc[row].reset_index(drop=True)
    return table.assign(
        AB_NAME=pd.Series(_PANEL[agent]).where(tested[row]),
        INTERPRETATION=pd.Series(np.where(resistant, "R", "S")).where(tested[row]),
    )


def _transfers(stays: pd.DataFrame, admissions: pd.DataFrame) -> pd.DataFrame:
    moves = stays[["SUBJECT_ID", "HADM_ID"]].assign(
        EVENTTYPE=np.where(stays["admission"].duplicated(), "transfer", "admit"),
        CURR_CAREUNIT=_CARE_UNITS[stays["ward"] % len(_CARE_UNITS)],
        CURR_WARDID=(stays["ward"] + 1).astype("Int64"),
        INTIME=_time(stays["start"]),
        OUTTIME=_time(stays["end"]),
    )
    discharges = admissions[["SUBJECT_ID", "HADM_ID"]].assign(
        EVENTTYPE="discharge", INTIME=_time(admissions["end"])
    )
    return pd.concat([moves, discharges]).sort_values(["HADM_ID", "INTIME"], ignore_index=True)


def _staff_visits(
    stays: pd.DataFrame, nights: pd.DataFrame, wards: int, rng: np.random.Generator
) -> pd.DataFrame:
    """One visit a day, from any of the hospital's staff."""
    seen = stays.loc[nights["stay"]].reset_index(drop=True)
    hours_left = np.minimum(seen["end"] - nights["day"], 1)
    return seen[["SUBJECT_ID", "HADM_ID"]].assign(
        CHARTTIME=_time(nights["day"] + rng.random(len(seen)) * hours_left),
        CGID=14_000 + rng.integers(wards * _PATIENTS_PER_WARD // 2, size=len(seen)),
    )


def _time(days: pd.Series | np.ndarray) -> np.ndarray:
    return _OPENING + np.floor(np.asarray(days) * 86_400).astype("timedelta64[s]")
