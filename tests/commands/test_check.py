import datetime as dt
import io

import pandas as pd
from rich.console import Console

from stm.commands.check import check, show
from stm.data.cohort.cohort import Cohort

SWABS = pd.DataFrame(
    {
        "patient_id": ["=1+1", "=1+1", "2", ""],
        "room_id": ["1", "2", "1", "1"],
        "sampled_at": ["2021-02-01", "2021-02-01", "2021-02-04", "2021-02-04"],
        "result": ["pos", "neg", "pending", "neg"],
        "specimen_id": list("abcd"),
        "organism": ["Escherichia coli", "", "", ""],
    }
)


def shown(result):
    console = Console(file=io.StringIO(), width=80)
    show(result, console)
    return console.file.getvalue()


def test_counts_and_timeline():
    result = check(Cohort(SWABS))
    assert result.counts.to_dict("index") == {
        "patient": {"swabbed": 2, "positive": 1, "negative": 1, "pending": 1},
        "room": {"swabbed": 1, "positive": 0, "negative": 1, "pending": 0},
    }
    assert result.timeline.index[0] == dt.date(2021, 2, 1)
    assert result.timeline.to_numpy().tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 0], [0, 1, 1]]


def test_users_text_is_not_markup():
    text = shown(check(Cohort(SWABS.assign(**{"[/bold] :smile: \x1b[2J": 1}))))
    assert "[/bold] :smile:" in text
    assert "\x1b" not in text


def test_a_cohort_with_no_swabs_yet():
    assert "Too few positives" in shown(check(Cohort(SWABS[:0])))


def test_isolates_are_written_only_given_susceptibilities(tmp_path):
    check(Cohort(SWABS), tmp_path)
    assert not list(tmp_path.iterdir())
    tested = pd.DataFrame(
        {
            "specimen_id": "a",
            "organism": "Escherichia coli",
            "antibiotic": ["ampicillin", "meropenem", "gentamicin", "wondermycin"],
            "interpretation": ["R", "R", "I", "S"],
        }
    )
    cohort = Cohort(SWABS, susceptibilities=tested)
    assert "No profile for 1: an I decides it" in shown(check(cohort))
    assert "wondermycin" in shown(check(cohort, tmp_path, count_intermediate=True))
    written = pd.read_csv(tmp_path / "isolates.csv")
    assert written[["patient_id", "profile"]].to_numpy().tolist() == [["'=1+1", "MDR"]]
    assert check(cohort, count_intermediate=False).isolates["profile"].tolist() == ["AMR"]
