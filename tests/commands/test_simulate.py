import pytest

from stm.commands.simulate import simulate
from stm.data.simulation import simulate as simulate_in_memory
from stm.data.sources.files import read_cohort
from stm.errors import InputError
from stm.output import read_csv, read_json


@pytest.mark.parametrize("options", [{}, {"clock_times": True, "record_rooms": False}])
def test_the_folder_reads_back_as_the_same_cohort(tmp_path, options):
    simulation = simulate(tmp_path / "ward", "paper", 2, **options)
    assert read_cohort(tmp_path / "ward").fingerprint == simulation.cohort.fingerprint


def test_the_truth_lies_apart_and_can_repeat_the_run(tmp_path):
    simulation = simulate(tmp_path, "unit", 5, only_route="staff")
    events = read_csv(tmp_path / "truth" / "transmissions.csv")
    assert events["patient_id"].tolist() == simulation.truth.transmissions["patient_id"].tolist()
    again = simulate_in_memory(**read_json(tmp_path / "truth" / "hospital.json"))
    assert again.tables["swabs"].equals(simulation.tables["swabs"])


@pytest.mark.parametrize("name", ["", "swabs.csv"])
def test_nothing_is_overwritten(tmp_path, name):
    (tmp_path / "swabs.csv").write_text("mine")
    with pytest.raises(InputError, match="never overwrites"):
        simulate(tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_working_folder_is_not_replaced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="working folder"):
        simulate(".")


def test_a_bad_option_leaves_nothing_behind(tmp_path):
    with pytest.raises(InputError, match="wards"):
        simulate(tmp_path / "ward", ward=2)
    assert not list(tmp_path.iterdir())
