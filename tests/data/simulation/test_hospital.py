import numpy as np
import pytest

from stm.data.simulation import Hospital, simulate
from stm.errors import InputError


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"ward": 2}, "Did you mean 'wards'"),
        ({"preset": "hospitl"}, "Did you mean 'hospital'"),
        ({"only_route": "room-mate"}, "Did you mean 'roommate'"),
        ({"screen_by": "wards"}, "Did you mean 'ward'"),
        ({"wards": 0}, "'wards' is 0. It must be a whole number of at least 1"),
        ({"days": 2.5}, "whole number"),
        ({"days": True}, "whole number"),
        ({"sensitivity": 80}, "from 0 to 1"),
        ({"staff_rate": float("inf")}, "'staff_rate' is inf"),
        ({"staff_rate": "high"}, "'staff_rate' is 'high'"),
        ({"clock_times": "yes"}, "true or false"),
        ({"room_sizes": []}, "a list of whole numbers"),
        ({"room_sizes": [2, 0]}, "a list of whole numbers"),
        ({"site_sensitivities": [0.5, 2]}, "up to three numbers from 0 to 1"),
        ({"quiet_share": 0.7, "surge_share": 0.5}, "add up to over 1"),
        ({"outbreak_rate": 0.1, "outbreak_ward": 2}, "'outbreak_ward' must be at most 1"),
        ({"outbreak_rate": 0.1, "days": 60}, "'outbreak_start' at most 59"),
        ({"wards": 10**6}, "limit"),
        ({"seed": -1}, "seed"),
    ],
)
def test_bad_parameters_are_refused_with_the_fix(arguments, message):
    with pytest.raises(InputError, match=message):
        simulate(**arguments)


def test_values_become_plain_python():
    hospital = Hospital(wards=np.int64(2), room_sizes=[1, 2], importation=0)
    assert hospital == Hospital(wards=2, room_sizes=(1, 2), importation=0.0)
    assert type(hospital.wards) is int


def test_overrides_apply_after_only_route():
    hospital = Hospital().changed(only_route="staff", staff_rate=0.5)
    assert (hospital.staff_rate, hospital.roommate_rate, hospital.background_rate) == (0.5, 0, 0)


def test_room_sizes_repeat_until_the_ward_is_full():
    rooms = simulate("unit", days=5, wards=2, beds_per_ward=8, room_sizes=[1, 4]).tables["rooms"]
    assert rooms["beds"].tolist() == [1, 4, 1, 2] * 2
    assert rooms["room_id"].is_unique
