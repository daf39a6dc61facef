import pandas as pd
import pytest

from stm.data.simulation.mimic import write_mimic
from stm.data.sources.mimic import read_mimic
from stm.errors import InputError


@pytest.mark.parametrize(("transfers", "version"), [(10, 3), (503, 4)])
def test_the_tables_have_the_size_asked_for_and_read_back(tmp_path, transfers, version):
    write_mimic(tmp_path, transfers, seed=transfers, version=version, chart_events=777)
    names = {3: ("TRANSFERS", "CHARTEVENTS"), 4: ("hosp/transfers", "icu/chartevents")}[version]
    moves, charted = (pd.read_csv(tmp_path / f"{name}.csv.gz") for name in names)
    assert (len(moves), len(charted)) == (transfers, 777)

    cohort = read_mimic(tmp_path, version, cache=False)
    stays = cohort.stays
    assert len(stays) == (moves["EVENTTYPE" if version == 3 else "eventtype"] != "discharge").sum()
    assert not any("microbiology" in note.lower() for note in cohort.origin.notes)
    assert not (stays["start"] < stays.groupby("patient_id")["end"].shift()).any()
    assert "simulated" in cohort.origin.notes[0]


def test_a_seed_fixes_the_files(tmp_path):
    a, b, c = (
        [path.read_bytes() for path in write_mimic(tmp_path / name, 200, seed)]
        for name, seed in (("a", 1), ("b", 1), ("c", 2))
    )
    assert a == b != c


@pytest.mark.parametrize("name", ["TRANSFERS.csv.gz", "hosp/transfers.csv.gz"])
def test_it_never_overwrites_data(tmp_path, name):
    (tmp_path / "hosp").mkdir()
    (tmp_path / name).write_text("real")
    with pytest.raises(InputError, match="output_dir"):
        write_mimic(tmp_path, 100)
    assert (tmp_path / name).read_text() == "real"


@pytest.mark.parametrize("transfers", [9, 261_898])
def test_sizes_out_of_range_are_refused(tmp_path, transfers):
    with pytest.raises(InputError, match="261,897"):
        write_mimic(tmp_path, transfers)
