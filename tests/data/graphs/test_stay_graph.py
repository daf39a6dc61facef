from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import settings as runs
from hypothesis import strategies as st

from stm.data.cohort.cohort import Cohort
from stm.data.graphs.stay_graph import stay_graph
from stm.data.options import ReadOptions
from stm.data.record.overlaps import count_companions
from stm.data.targets.build import build_task
from stm.errors import InputError
from stm.settings import Graph, Settings, Target

# Times are in half days, so that stays often touch, and fall both at midnight and off it.
OPEN = 10**6
patients = st.sampled_from("abcde")
some_stays = st.lists(
    st.tuples(
        patients, st.sampled_from("AB"), st.integers(0, 9), st.sampled_from([0, 1, 2, 5, OPEN])
    ),
    min_size=4,
    max_size=14,
    unique_by=lambda stay: (stay[0], stay[2]),
).map(lambda rows: sorted((p, s, min(s + length, OPEN), w) for p, w, s, length in rows))
some_contacts = st.lists(
    st.tuples(patients, st.sampled_from("xy"), st.integers(0, 9)), min_size=15, max_size=30
)


def time(half_days):
    return (
        pd.NaT
        if half_days == OPEN
        else pd.Timestamp("2021-01-01") + pd.Timedelta(hours=12 * half_days)
    )


def task_of(stays, contacts=(), edges="real", **target):
    cohort = Cohort(
        pd.DataFrame({"patient_id": ["a"], "sampled_at": "2021-02-01", "result": "negative"}),
        pd.DataFrame(
            [(p, time(s), time(e), w) for p, s, e, w in stays],
            columns=["patient_id", "start", "end", "ward_id"],
        ),
        contacts=pd.DataFrame(
            [(p, staff, time(t)) for p, staff, t in contacts],
            columns=["patient_id", "staff_id", "contact_at"],
        ),
        options=ReadOptions(end_dates="exclusive"),
    )
    return build_task(
        cohort,
        Settings(target=Target(unit="stay", join_stays=False, **target), graph=Graph(edges=edges)),
    )


def edges(task, links):
    return list(map(tuple, stay_graph(task, links).edge_index.T.tolist()))


def joined(stays, contacts):
    """Each kind of link as (sender, receiver, the time from which it is known)."""
    in_ward = {
        (i, j, max(a[1], b[1]))
        for (i, a), (j, b) in product(enumerate(stays), repeat=2)
        if a[0] != b[0] and a[3] == b[3] and max(a[1], b[1]) < min(a[2], b[2])
    }
    seen = []
    for patient, staff, when in contacts:
        own = [i for i, stay in enumerate(stays) if stay[0] == patient]
        latest = [i for i in own if stays[i][1] <= when][-1:]
        holding = [i for i in latest if stays[i][2] // 2 >= when // 2]
        holding += [i for i in own if stays[i][1] > when and stays[i][1] // 2 == when // 2]
        seen += [(i, patient, (staff, when // 2), max(when, stays[i][1])) for i in holding[:1]]
    out_ward = {
        (a[0], b[0], max(a[3], b[3]))
        for a, b in product(seen, repeat=2)
        if a[1] != b[1] and a[2] == b[2]
    }
    return {"in_ward": in_ward, "out_ward": out_ward, "all": in_ward | out_ward, "none": set()}


@runs(max_examples=15)
@given(some_stays, some_contacts)
def test_edges_in_hindsight_equal_a_brute_force_join(stays, contacts):
    task, expected = task_of(stays, contacts, results_known="sampled"), joined(stays, contacts)
    for links, found in expected.items():
        assert sorted(edges(task, links)) == sorted({link[:2] for link in found})
    degrees = np.bincount([link[1] for link in expected["in_ward"]], minlength=len(stays))
    assert count_companions(task.nodes, np.ones((len(stays), 1), bool))[:, 0].tolist() == list(
        degrees
    )


@runs(max_examples=15)
@given(some_stays, some_contacts, st.integers(0, 3))
def test_prospective_edges_equal_a_brute_force_join(stays, contacts, days):
    task = task_of(stays, contacts, days_into_stay=days)
    day = [min(s // 2 + days, max((e + 1) // 2, s // 2 + 1)) for _, s, e, _ in stays]
    for links, found in joined(stays, contacts).items():
        in_time = {(i, j) for i, j, known in found if known <= 2 * day[j] and day[i] <= day[j]}
        assert sorted(edges(task, links)) == sorted(in_time)


def test_touching_and_zero_length_stays_meet_nobody_and_open_ones_meet_all_comers():
    stays = [("a", 0, 4, "A"), ("b", 4, OPEN, "A"), ("c", 2, 2, "A"), ("d", 50, 51, "A")]
    assert edges(task_of(stays, results_known="sampled"), "in_ward") == [(3, 1), (1, 3)]


@pytest.mark.parametrize("results_known", ["reported", "sampled"])
def test_the_controls_have_no_edges_or_other_ones(results_known):
    stays = [(f"p{n:03}", n, n + 6, "A") for n in range(100)]
    real, shuffled, none = (
        task_of(stays, edges=kind, results_known=results_known)
        for kind in ("real", "shuffled", "none")
    )
    true, false = set(edges(real, "in_ward")), set(edges(shuffled, "in_ward"))
    assert edges(none, "in_ward") == []
    assert len(false) > 0.8 * len(true) and len(true & false) < 0.3 * len(true)
    if results_known == "reported":
        day = real.nodes["day"]
        assert all(day[sender] <= day[receiver] for sender, receiver in false)


def test_one_ward_that_holds_everyone_is_refused_before_its_edges_are_built():
    task = task_of([(f"p{n}", 0, 9, "unknown") for n in range(8_000)])
    with pytest.raises(InputError, match="31,996,000 pairs"):
        stay_graph(task)
