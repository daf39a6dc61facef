import numpy as np
import pandas as pd
import pytest

from stm.data.cohort.cohort import Cohort
from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.data.graphs.snapshots import build_snapshots
from stm.data.simulation import simulate
from stm.data.targets.build import build_task
from stm.errors import InputError
from stm.settings import settings_from

STAYS = pd.DataFrame(
    [
        ("ann", "2024-01-01", "1", "a"),
        ("bob", "2024-01-01", "1", "b"),
        ("cat", "2024-01-05 14:00", "1", "c"),
        ("dan", "2024-01-01", "2", "d"),
    ],
    columns=["patient_id", "start", "room_id", "bed_id"],
).assign(end=None, ward_id="W")


def swabbed(*patients, on="2024-01-05 15:00"):
    return pd.DataFrame({"patient_id": patients, "sampled_at": on, "result": 0})


def graph_of(cohort, **graph):
    """The nodes' ids, and the edges as `sender>receiver`."""
    task = build_task(cohort, settings_from({"graph": graph}))
    found = task.view(snapshot_graph)
    ids = np.array(task.record.entities.names(found.nodes["entity"].to_numpy()))
    return sorted(ids), sorted(f"{sender}>{receiver}" for sender, receiver in ids[found.edges].T)


def both_ways(links):
    pairs = [link.split("-") for link in links.split()]
    return [f"{a}>{b}" for pair in pairs for a, b in (pair, pair[::-1])]


def test_a_snapshot_holds_the_room_and_a_guest_only_listens():
    nodes, edges = graph_of(Cohort(swabbed("ann", "cat"), STAYS))
    assert nodes == ["1", "a", "ann", "b", "bob", "cat"]
    residents = both_ways("ann-bob ann-a bob-b ann-1 bob-1")
    assert edges == sorted([*residents, "ann>cat", "bob>cat", "1>cat"])


def test_the_papers_snapshot_holds_only_what_was_swabbed():
    found = graph_of(Cohort(swabbed("ann", "cat", "dan"), STAYS), nodes="swabbed")
    assert found == (["ann", "cat", "dan"], both_ways("ann-cat"))


def test_without_rooms_patients_link_to_their_ward():
    cohort = Cohort(swabbed("ann"), STAYS.drop(columns=["room_id", "bed_id"]))
    assert graph_of(cohort)[1] == sorted(both_ways("ann-W bob-W dan-W"))


def test_a_swab_with_no_place_is_a_snapshot_of_its_own():
    snapshots = build_snapshots(Cohort(swabbed("ann", "bob")))
    assert [(each.num_nodes, each.num_edges) for each in snapshots] == [(1, 0), (1, 0)]


def test_a_staff_member_joins_the_rooms_of_the_patients_whom_they_have_just_seen():
    contacts = pd.DataFrame(
        [
            ("ann", "nurse", "2024-01-04 09:00"),
            ("dan", "nurse", "2024-01-02 09:00"),
            ("bob", "long ago", "2024-01-01 09:00"),
            ("bob", "today", "2024-01-05 09:00"),
        ],
        columns=["patient_id", "staff_id", "contact_at"],
    )
    cohort = Cohort(swabbed("ann", "dan"), STAYS, contacts=contacts)
    added = set(graph_of(cohort, staff=True)[1]) - set(graph_of(cohort)[1])
    assert added == set(both_ways("ann-nurse dan-nurse"))
    first, second = build_snapshots(cohort, settings_from({"graph": {"staff": True}}))
    assert first["staff"].n_id.tolist() == second["staff"].n_id.tolist()
    with pytest.raises(InputError, match="contacts table"):
        graph_of(Cohort(swabbed("ann"), STAYS), staff=True)


def test_shuffling_breaks_the_links_to_room_mates_and_staff_but_keeps_their_number():
    cohort = simulate("unit", 0, wards=4, days=30, screen_by="hospital", screen_jitter=0).cohort
    real, shuffled = (graph_of(cohort, staff=True, edges=e)[1] for e in ("real", "shuffled"))
    for kind in ("P", "S"):
        own, other = (
            [e for e in edges if e[0] == kind and ">P" in e] for edges in (real, shuffled)
        )
        assert 0.8 < len(other) / len(own) < 1.25
        assert len(set(own) & set(other)) < 0.4 * len(set(other))
    assert graph_of(cohort, edges="none")[1] == []


@pytest.mark.parametrize(("patients", "days", "what"), [(2000, 20, "edges"), (9000, 900, "nodes")])
def test_one_room_that_holds_everyone_is_refused(patients, days, what):
    dates = pd.date_range("2024-01-01", periods=days)
    stays = pd.DataFrame({"patient_id": range(patients), "start": dates[0], "end": None})
    # Each condition is a snapshot of its own, so one day is enough to pass the limits.
    swabs = swabbed(*[0] * days, on=dates[1]).assign(condition=range(days))
    with pytest.raises(InputError, match=rf"would have [\d,]+ {what}.*unknown"):
        graph_of(Cohort(swabs, stays.assign(room_id="unknown")))
