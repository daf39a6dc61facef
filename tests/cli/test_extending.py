"""A command and a source, each added from outside the package."""

import sys
from pathlib import Path

import pytest

import stm
from stm.commands.sources import load_as_trained

COMMAND = '''
from pathlib import Path

from stm.commands.sources import Data, load_cohort


def count_swabs(
    data: Data, wards: list[str] | None = None, times: int = 1, output_dir: Path | None = None
) -> int:
    """Count the swabs.

    Args:
        wards: only those of
            these wards.
    """
    swabs = load_cohort(data).swabs
    return times * len(swabs[swabs["ward_id"].isin(wards)] if wards else swabs)


def show(count: int) -> None:
    print(f"{count} swabs")
'''
SOURCE = """
import pandas as pd

from stm.data import Cohort, ReadOptions


def read(patients: int, ward: str = "010", options=None) -> Cohort:
    swabs = pd.DataFrame(
        {
            "MRN": [f"p{number}" for number in range(patients)] * 2,
            "ward_id": [ward] * patients + ["B"] * patients,
            "sampled_at": ["2024-01-01"] * patients + ["2024-01-08"] * patients,
            "result": ["positive", "negative"] * patients,
        }
    )
    return Cohort(swabs, options=options)


def fixed() -> Cohort:
    return read(2, options=ReadOptions(columns={"patient_id": "MRN"}))
"""


@pytest.fixture
def outside(cli):
    Path("swab_count.py").write_text(COMMAND)
    Path("lab").mkdir()
    Path("lab/lab_source.py").write_text(SOURCE)
    Path("lab/lab.yaml").write_text(
        "source: lab_source.read\npatients: 3\ncolumns: {patient_id: MRN}"
    )
    Path("swab_count-1.dist-info").mkdir()
    Path("swab_count-1.dist-info/METADATA").write_text("Name: swab-count\nVersion: 1\n")
    Path("swab_count-1.dist-info/entry_points.txt").write_text(
        "[stm.commands]\ncount = swab_count:count_swabs\n"
    )
    yield cli
    for name in ("swab_count", "lab_source"):
        sys.modules.pop(name, None)


def test_a_command_from_another_package(outside):
    assert "Count the swabs" in outside("help")
    assert "only those of these wards" in outside("count --help")
    assert outside("count data=lab/lab.yaml wards=[010] times=2") == "6 swabs\n"
    assert outside("swab_count:count_swabs data=lab/lab.yaml") == "6 swabs\n"
    assert outside("count -m data=lab/lab.yaml data.patients=1,4") == "2 swabs\n8 swabs\n"
    assert "Did you mean 'times'?" in outside("count time=2", 2)
    assert "times is 'twice'" in outside("count times=twice", 2)
    assert "cannot be imported" in outside("swab_count:absent", 2)


def test_a_source_from_a_module_and_a_file(outside):
    assert stm.check("lab/lab.yaml").counts.loc["patient"].tolist() == [3, 3, 3, 0]
    Path("lab/fixed.yaml").write_text("_target_: lab_source.fixed")
    assert "swabs: 4 rows" in outside("check data=lab/fixed.yaml")
    for line, said in {
        "data=lab/lab.yaml data.patient=2": "Did you mean 'data.patients'?",
        "data=lab/lab.yaml data.path=ward": "has no option 'data.path'",
        "data.source=lab_source.read": "needs data.patients",
        "data=lab/fixed.yaml data.result_delay_days=9": "has no effect",
        "data.source=lab_source.absent": "can be imported",
    }.items():
        assert said in outside(f"check {line}", 2)


def test_a_saved_model_never_chooses_the_source(small_ward):
    theirs = {"source": "os.abort", "_target_": "os.abort", "path": "elsewhere"}
    assert load_as_trained(small_ward, {"data_options": theirs}).origin.name == "ward"
    with pytest.raises(stm.InputError, match="Unknown option of data"):
        load_as_trained(small_ward, {"conventions": theirs})
