"""Transmission paths: their speed, and how often the top one names the true source.

`python -m benchmarks.paths [FIRST_SEED]` prints the accuracy table of docs/explain.md.
"""

import sys
from collections.abc import Iterator

import numpy as np
import pandas as pd

from benchmarks.measure import Result, timed
from stm.data.cohort.time_rule import day_of, result_known_day
from stm.data.record.record import Record
from stm.data.simulation import ROUTES, Simulation, random_hospital, simulate
from stm.explain.paths import Tracer, likely_paths
from stm.settings import Target


def cases(simulation: Simulation) -> pd.DataFrame:
    """Patients whose first positive swab found carriage that came from another patient."""
    swabs = simulation.cohort.swabs
    swabs = swabs.assign(known=result_known_day(swabs, 2))
    positives = swabs[(swabs["subject"] == "patient") & (swabs["result"] == 1)]
    first = positives.sort_values(["sampled_at", "known"]).drop_duplicates("patient_id")
    first = first[["patient_id", "sampled_at", "known"]]
    episodes = simulation.truth.carriage.rename(columns={"subject_id": "patient_id"})
    found = first.merge(episodes, on="patient_id")
    found = found[(found["start"] <= found["sampled_at"]) & ~(found["end"] <= found["sampled_at"])]
    found = found.assign(day=found["start"] - pd.Timedelta(days=1))
    found = found.merge(simulation.truth.transmissions, on=["patient_id", "day"])
    source = found["source_patient_id"]
    return found[source.notna() & (source != found["patient_id"])]


def last_shared(stays: pd.DataFrame, patient: str, before: pd.Timestamp) -> pd.Series:
    """When the patient last shared a room with each earlier room-mate."""
    own = stays["patient_id"] == patient
    pairs = stays[own].merge(stays[~own], on=["ward_id", "room_id"], suffixes=("_own", ""))
    start = pairs[["start_own", "start"]].max(axis=1)
    end = pairs[["end_own", "end"]].assign(swab=before).min(axis=1)
    return end[start < end].groupby(pairs["patient_id"]).max()


def score(simulation: Simulation, most: int = 60) -> pd.DataFrame:
    """A row for each of up to `most` cases: which rules named its true source."""
    cohort = simulation.cohort
    tracer = Tracer(Record(cohort, Target()))
    swabs = cohort.swabs[(cohort.swabs["subject"] == "patient") & (cohort.swabs["result"] == 1)]
    positives = swabs.assign(known=result_known_day(swabs, 2), day=day_of(swabs["sampled_at"]))
    found = cases(simulation)
    found = found.assign(sampled_day=day_of(found["sampled_at"]))
    rows = []
    for _, case in found.sample(min(most, len(found)), random_state=0).iterrows():
        truth = case["source_patient_id"]
        sources = [path.source for path in tracer.paths(case["patient_id"], case["known"])]
        earlier = (positives["known"] <= case["known"]) & (positives["day"] <= case["sampled_day"])
        swabbed = positives[earlier].groupby("patient_id")["sampled_at"].max()
        shared = last_shared(cohort.stays, case["patient_id"], case["sampled_at"])
        mates = pd.concat({"shared": shared, "swabbed": swabbed}, axis=1, join="inner")
        rows.append(
            {
                "top path": sources[:1] == [truth],
                "room-mate, last shared": _latest(mates, "shared", "swabbed") == [truth],
                "room-mate, last swabbed": _latest(mates, "swabbed", "shared") == [truth],
                "top 5": truth in sources,
                "source was known": truth in swabbed.index,
            }
        )
    return pd.DataFrame(rows, dtype=bool)


def _latest(mates: pd.DataFrame, *by: str) -> list[str]:
    return mates.sort_values(list(by)).index[-1:].tolist()


def accuracy(first_seed: int) -> pd.DataFrame:
    seeds = range(first_seed, first_seed + 10)
    recorded = {"record_stays": True, "record_rooms": True, "record_patient_swabs": True}
    groups = {
        "hospital": (simulate("hospital", seed) for seed in seeds),
        "hospital, no contacts": (simulate("hospital", s, record_contacts=False) for s in seeds),
        **{
            f"only {route}": [simulate("hospital", seed, only_route=route) for seed in seeds[:5]]
            for route in ROUTES
        },
        "random hospitals": (
            simulate(random_hospital(np.random.default_rng(seed)), seed, **recorded)
            for seed in range(first_seed, first_seed + 50)
        ),
    }
    rows = {}
    for name, simulations in groups.items():
        hits = pd.concat([score(simulation) for simulation in simulations])
        rows[name] = {"cases": len(hits), **(100 * hits.mean()).round(1)}
    return pd.DataFrame.from_dict(rows, orient="index")


def run(seed: int, quick: bool) -> Iterator[Result]:
    wards, days = (2, 120) if quick else (40, 1095)
    simulation = simulate("hospital", seed, wards=wards, days=days)
    cohort, patient = simulation.cohort, cases(simulation)["patient_id"].iloc[-1]
    seconds = timed(lambda: likely_paths(cohort, patient))
    yield Result(f"Paths to one patient, {simulation.hospital.beds:,} beds, {days:,} days", seconds)


if __name__ == "__main__":
    print(accuracy(int(sys.argv[1]) if len(sys.argv) > 1 else 7000).to_string())
