import numpy as np
import pandas as pd
import pytest

import stm
from stm.data import Cohort, ReadOptions, read_cohort, simulate
from stm.errors import InputError

SWABS = pd.DataFrame({"patient_id": ["A"], "sampled_at": "2024-03-01", "result": "neg"})


def from_log(*events, **options):
    """Each event is "DAY EVENT WARD", in March, for one patient."""
    moves = pd.DataFrame([each.split(",") for each in events], columns=["day", "event", "ward_id"])
    moves = moves.assign(patient_id="A", moved_at="2024-03-" + moves.pop("day").str.zfill(2))
    if (moves["event"] == "").all():
        del moves["event"]
    cohort = Cohort(SWABS, moves=moves, options=ReadOptions(**options))
    stays = cohort.stays.sort_values(["start", "end"])
    spans = zip(stays["ward_id"], stays["start"].dt.day, stays["end"].dt.day.fillna(0), strict=True)
    source = cohort.sources["stays"]
    return [f"{w} {a}-{int(b) or ''}" for w, a, b in spans], source.left_out | source.changed


@pytest.mark.parametrize(
    ("events", "stays", "counted"),
    [
        (["1,A01,X", "3,A02,Y", "5,A03,Y"], ["X 1-3", "Y 3-5"], {}),
        (["1,ADT^A01,X", "3,Transfer,Y"], ["X 1-3", "Y 3-"], {}),
        (["5,A03,Y", "1,A01,X", "3,A02,Y"], ["X 1-3", "Y 3-5"], {"put in order": 1}),
        (["1,A01,X", "1,A01,X", "5,A03,X"], ["X 1-5"], {"repeated": 1}),
        (["1,A01,X", "2,A08,X", "5,A03,X"], ["X 1-5"], {"move nobody": 1}),
        (["1,A01,X", "3,A02,Y", "4,A12,X", "5,A03,X"], ["X 1-5"], {"cancelled": 2}),
        (["1,A01,X", "3,A02,Y", "3,A12,X", "3,A02,Z"], ["X 1-3", "Z 3-"], {"cancelled": 2}),
        (["1,A01,X", "3,A03,X", "4,A13,X", "6,A03,X"], ["X 1-6"], {"cancelled": 2}),
        (["1,A01,X", "2,A11,X", "4,A01,Y"], ["Y 4-"], {"cancelled": 2}),
        (["1,A01,X", "2,A13,X"], ["X 1-"], {"nothing to cancel": 1}),
        (["1,A01,X", "4,A01,Y", "5,A03,Y"], ["X 1-4", "Y 4-5"], {"no discharge": 1}),
        (["3,A02,Y", "5,A03,Y"], ["Y 3-5"], {"no admission": 1}),
        (["2,A03,X", "4,A01,Y"], ["Y 4-"], {"was not in": 1}),
        (["1,A03,X", "1,A01,X"], ["X 1-1"], {}),
        (["1,A01,X", "3,A01,Y", "3,A03,X"], ["X 1-3", "Y 3-"], {}),
        (["1,A01,X", "3,A03,Y", "3,A02,Y"], ["X 1-3", "Y 3-3"], {}),
        (["1,,X", "3,,Y", "5,,", "8,,X", "9,,Home"], ["X 1-3", "Y 3-5", "X 8-9"], {}),
        (["1,,X", "3,,Y"], ["X 1-3", "Y 3-"], {"left open": 1}),
    ],
)
def test_what_each_log_means(events, stays, counted):
    found, counts = from_log(*events)
    assert found == stays
    assert list(counts.values()) == list(counted.values())
    assert all(words in reason for words, reason in zip(counted, counts, strict=True))


def test_an_unknown_event_is_refused_until_it_is_mapped():
    with pytest.raises(InputError, match=r"row 2, column 'event': 'ENT' is not a word"):
        from_log("1,A01,X", "2,ENT,X")
    assert from_log("1,A01,X", "2,ENT,X", words={"discharge": "ENT"})[0] == ["X 1-2"]


def test_events_under_another_header_are_not_read_as_arrivals():
    moves = {"patient_id": "A", "moved_at": ["2024-03-01", "2024-03-04"], "ward_id": ["X", "x."]}
    with pytest.raises(InputError, match=r"data\.columns\.event=Type"):
        Cohort(SWABS, moves=pd.DataFrame(moves | {"Type": ["A01", "A03"]}))
    assert Cohort(SWABS, moves=pd.DataFrame(moves)).stays["ward_id"].tolist() == ["X", "X"]


def as_log(stays, rng):
    stays = stays.sort_values(["patient_id", "start"])
    same = stays.groupby("admission_id")
    arrivals = stays.assign(moved_at=stays["start"], event=np.where(same.cumcount(), "A02", "A01"))
    leaving = same.tail(1).dropna(subset="end").assign(moved_at=lambda s: s["end"], event="A03")
    wrong = arrivals.sample(10, random_state=rng).assign(event="A02", ward_id="Nowhere")
    wrong["moved_at"] += pd.Timedelta(seconds=7)
    parts = [arrivals, leaving, leaving.head(5), wrong, wrong.assign(event="A12")]
    return pd.concat(parts).drop(columns=["start", "end"]).sample(frac=1, random_state=rng)


@pytest.mark.parametrize("seed", range(4))
def test_every_form_of_a_cohort_gives_the_same_risks(seed, tmp_path):
    rng = np.random.default_rng(seed)
    hospital = {"wards": 2, "days": 70, "clock_times": seed % 2 == 1, "transfer_rate": 0.05}
    tables = simulate("unit", seed, **hospital).tables
    swabs, stays = tables["swabs"], tables["stays"]
    folders = {name: tmp_path / name for name in ("plain", "log", "monthly")}
    for folder in folders.values():
        folder.mkdir()
    for name in ("plain", "log"):
        swabs.to_csv(folders[name] / "swabs.csv", index=False)
    stays.to_csv(folders["plain"] / "stays.csv", index=False)
    as_log(stays, rng).to_csv(folders["log"] / "moves.csv", index=False)
    for month, made in enumerate(pd.to_datetime(["2024-01-25", "2024-02-20", "2025-01-01"])):
        since = made - pd.Timedelta(days=60 if month < 2 else 330)
        taken = swabs[swabs["sampled_at"].between(since, made)]
        awaited = taken["reported_at"] > made
        taken = taken.assign(
            **{name: taken[name].mask(awaited) for name in ("result", "reported_at")}
        )
        taken.to_csv(folders["monthly"] / f"Swabs {month}.csv", sep=",;\t"[month], index=False)
        begun = stays[(stays["start"] <= made) & ~(stays["end"] < since)]
        begun.assign(end=begun["end"].mask(begun["end"] > made)).to_parquet(
            folders["monthly"] / f"stays_{month}.parquet"
        )
    plain, *others = (read_cohort(folder) for folder in folders.values())
    risks = stm.predict(plain, model="transmission").risks
    for other in others:
        assert other.fingerprint == plain.fingerprint
        pd.testing.assert_frame_equal(stm.predict(other, model="transmission").risks, risks)
