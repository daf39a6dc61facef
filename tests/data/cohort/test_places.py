import contextlib

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stm.data.cohort.cohort import Cohort
from stm.data.options import ReadOptions
from stm.data.targets.build import build_task
from stm.data.targets.features import feature_table
from stm.errors import InputError

PLACE = ["ward_id", "room_id", "bed_id"]


def cohort(swabbed, stayed, start="2021-02-01", rooms=None, **options):
    swabs = pd.DataFrame([swabbed], columns=PLACE).assign(sampled_at="2021-02-03", result="pos")
    stays = pd.DataFrame(stayed, columns=PLACE).assign(patient_id="p", start=start, end="")
    return Cohort(swabs, stays, rooms=rooms, options=ReadOptions(**options))


def place(cohort):
    return tuple(cohort.swabs.loc[0, PLACE].fillna(""))


LAYOUT = [("N", "1", "A"), ("N", "2", "A"), ("N", "2", "B"), ("S", "1", "A"), ("S", "1", "C")]


@pytest.mark.parametrize(
    ("stated", "filled"),
    [
        (("", "2", ""), ("N", "2", "")),
        (("", "", "B"), ("N", "2", "B")),
        (("S", "", "A"), ("S", "1", "A")),
        (("", "1", "C"), ("S", "1", "C")),
        (("", "9", ""), ("", "9", "")),
    ],
)
def test_the_only_fit_is_filled_in(stated, filled):
    assert place(cohort(stated, LAYOUT)) == filled


@pytest.mark.parametrize(
    ("stated", "message"),
    [
        (("", "1", ""), "room '1' could be in ward 'N', 'S'"),
        (("N", "", "A"), "bed 'A' could be in room '1', '2'"),
    ],
)
def test_several_fits_are_refused(stated, message):
    with pytest.raises(InputError, match=f"swabs, row 1.*{message}"):
        cohort(stated, LAYOUT)


def test_later_rows_fill_a_place_only_if_the_layout_is_fixed():
    early = cohort(("", "2", ""), LAYOUT, start="2021-03-01")
    assert place(early) == ("", "2", "")
    assert place(cohort(("", "2", ""), LAYOUT, "2021-03-01", fixed_layout=True)) == ("N", "2", "")


def test_the_rooms_table_holds_at_all_times():
    rooms = pd.DataFrame({"ward_id": ["N"], "room_id": "2"})
    assert place(cohort(("", "2", ""), LAYOUT, "2021-03-01", rooms)) == ("N", "2", "")


@pytest.mark.parametrize("start", ["2021-02-01", "2021-03-01"])
def test_a_room_keeps_its_features_under_each_name(start):
    rooms = pd.DataFrame({"room_id": ["2"], "area": 12})
    task = build_task(cohort(("", "2", ""), LAYOUT, start, rooms))
    assert feature_table(task)["rooms.area"].tolist() == [12]


@settings(max_examples=15)
@given(st.lists(st.tuples(*[st.sampled_from([name, name, ""]) for name in "N1A"]), max_size=4))
def test_later_stays_never_change_an_earlier_place(places):
    def read(rows):
        stays = pd.DataFrame(rows, columns=PLACE).assign(patient_id="p", end="")
        stays["start"] = pd.date_range("2021-02-01", periods=len(rows))
        swabs = pd.DataFrame({"patient_id": ["p"], "sampled_at": "2021-02-01", "result": "pos"})
        return Cohort(swabs, stays).stays

    with contextlib.suppress(InputError):
        pd.testing.assert_frame_equal(read(places).head(2), read(places[:2]))
