import numpy as np
import pandas as pd
import pytest

from stm.data.cohort.cohort import Cohort
from stm.data.options import ReadOptions, updated

START = pd.Timestamp("2024-01-01")
OPTIONS = updated(
    ReadOptions(), {"features": {"swabs": ["fever"], "stays": ["reason"]}, "end_dates": "exclusive"}
)


def _messy(seed, clock=True, days=24, patients=10, names=""):
    """Tables with overlapping, tied, empty and open stays, and swabs in and out of them.

    `names` is added to some ids and categories, to make new ones that sort among the usual.
    """
    rng = np.random.default_rng(seed)

    def one_of(*values):
        return values[rng.integers(len(values))]

    def lapse(most):
        return pd.Timedelta(days=int(rng.integers(most)), hours=one_of(0, 8, 16) * clock)

    def place(depth):
        ward, room, bed = rng.integers(2, size=3)
        new = one_of("", names)
        ids = f"W{ward}", f"R{ward}{room}{new}", f"B{ward}{room}{bed}{new}"
        return dict(zip(("ward_id", "room_id", "bed_id")[:depth], ids, strict=False))

    ids = [f"P{k}{one_of('', names)}" for k in range(patients)]
    stays = []
    for patient in ids[2:]:
        start = START + lapse(days // 2)
        for _ in range(rng.integers(1, 5)):
            end = start + lapse(days // 2)
            where = place(one_of(0, 1, 2, 3, 3, 3))
            for stop in one_of([end], [end], [end, start + lapse(days)]):
                stays.append(
                    {
                        "patient_id": patient,
                        "start": start,
                        "end": pd.NaT if rng.random() < 0.1 else stop,
                        "reason": one_of("fall", "surgery", "fever" + names),
                        **where,
                    }
                )
            start = one_of(end, end, end + lapse(4), start + lapse(4))

    swabs = []
    for _ in range(days * patients // 2):
        subject = one_of("patient", "patient", "patient", "patient", "bed", "room")
        depth = {"patient": one_of(0, 0, 1, 3), "bed": 3, "room": 2}[subject]
        sampled = START + lapse(days)
        swab = {
            "subject": subject,
            "patient_id": one_of(*ids) if subject == "patient" else None,
            "sampled_at": sampled,
            "reported_at": one_of(pd.NaT, sampled + lapse(5)),
            "result": one_of(1.0, 1.0, 1.0, 0.0, 0.0, 0.0, 0.0, np.nan),
            "condition": one_of("routine", "routine", "routine", "transfer" + names),
            "fever": one_of(None, None, None, "9.5", "38", names or "37.1"),
            "isolate": "1",
            **place(depth),
        }
        swabs += [swab, swab | {"isolate": "2"}][: 1 + (swab["result"] == 1)]

    def events(time, **columns):
        return pd.DataFrame(
            {"patient_id": one_of(*ids), time: START + lapse(days)}
            | {name: one_of(*values) for name, values in columns.items()}
            for _ in range(days * patients // 3)
        )

    return {
        "swabs": pd.DataFrame(swabs),
        "stays": pd.DataFrame(stays),
        "patients": pd.DataFrame(
            {"patient_id": ids, "age": [one_of("9", "70", "81.5", names or "50") for _ in ids]}
        ),
        "observations": events("observed_at", pulse=(None, "60", "100", names or "80")),
        "contacts": events("contact_at", staff_id=("S1", "S2", "S1" + names, "S3")),
    }


@pytest.fixture(scope="session")
def messy():
    """Makes a small cohort with everything that real records get wrong."""
    return lambda *args, **kwargs: Cohort(**_messy(*args, **kwargs), options=OPTIONS)
