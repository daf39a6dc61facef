import numpy as np
import pandas as pd
import pytest

import stm
from stm.data import Cohort, simulate
from stm.data.cohort.time_rule import parse_day
from stm.data.record.record import Record
from stm.errors import InputError
from stm.report.transmission import summary
from stm.settings import Target
from stm.transmission.alerts import ward_alerts

QUICK = {"draws": 4, "progress": False}
BEGAN = pd.Timestamp("2024-01-01") + pd.Timedelta(days=110)
HOSTILE = "<b>=2 East"


@pytest.fixture(scope="module")
def outbreak():
    hospital = {"outbreak_rate": 0.1, "outbreak_ward": 2, "outbreak_start": 110}
    return simulate("unit", 3, wards=3, days=144, importation=0.05, **hospital)


@pytest.fixture(scope="module")
def fit(outbreak, tmp_path_factory):
    tables = {name: table.replace("W02", HOSTILE) for name, table in outbreak.tables.items()}
    return stm.fit_transmission(Cohort(**tables), None, tmp_path_factory.mktemp("fit"), **QUICK)


def test_the_files_hold_their_columns(fit):
    wanted = {
        "parameters": "parameter estimate ci_low ci_high",
        "routes": "route share ci_low ci_high",
        "alerts": "ward_id raised since observed expected",
        "cases": "patient_id imported day ward_id route",
    }
    for name, columns in wanted.items():
        assert set(columns.split()) <= set(stm.read_csv(fit.output_dir / f"{name}.csv"))
    assert set(fit.routes["route"]) == {"roommate", "ward", "staff", "bed", "room", "background"}
    assert fit.routes["share"].sum() == pytest.approx(1)
    assert "susceptibility: observations.antibiotics" in set(fit.parameters["parameter"])
    assert fit.curves["cases"].sum() == len(fit.cases)
    assert len(repr(fit)) < 700


def test_the_page_opens_with_the_outbreak_and_names_no_patient(fit, outbreak):
    (alert,) = fit.alerts[fit.alerts["ended"].isna()].itertuples()
    assert alert.ward_id == HOSTILE
    assert BEGAN < alert.raised <= BEGAN + pd.Timedelta(days=28)
    assert alert.observed > 2 * alert.expected
    page = (fit.output_dir / "transmission.html").read_text()
    assert "than expected on ward &lt;b&gt;=2 East</h1>" in page
    assert HOSTILE not in page
    assert not any(patient in page for patient in outbreak.tables["patients"]["patient_id"])


def test_cases_are_told_apart(fit, outbreak):
    positive = outbreak.cohort.swabs.query("result == 1 and subject == 'patient'")
    assert set(fit.cases["patient_id"]) == set(positive["patient_id"])
    truth = outbreak.truth.transmissions.drop_duplicates("patient_id")
    cases = fit.cases.merge(truth, "left", "patient_id", suffixes=("", "_true"))
    here = cases["day_true"].notna()
    assert cases["acquired"][here].mean() > 0.75 > 0.3 > cases["acquired"][~here].mean()
    assert (cases["day"] - cases["day_true"]).abs().median() <= pd.Timedelta(days=4)
    assert (cases["route"][cases["route_true"] == "outbreak"] == "ward").mean() > 0.6


def test_a_ward_of_few_patients_is_not_named(outbreak, tmp_path):
    tables = dict(outbreak.tables)
    carrier = outbreak.cohort.swabs.query("result == 1")["patient_id"].dropna().iloc[0]
    for name in ("stays", "swabs"):
        table = tables[name]
        tables[name] = table.assign(
            ward_id=table["ward_id"].mask(table["patient_id"] == carrier, "Suite")
        )
    found = stm.fit_transmission(Cohort(**tables), "2024-02-15", tmp_path, **QUICK)
    assert "Suite" in set(found.curves["ward_id"])
    shown = [tmp_path / "transmission.html", *tmp_path.glob("figures/*")]
    assert not any("Suite" in path.read_text() for path in shown)


def cut(tables, day):
    swabs, stays = tables["swabs"], tables["stays"]
    swabs = swabs[swabs["sampled_at"] < day]
    return Cohort(
        **tables
        | {
            "swabs": swabs.assign(result=swabs["result"].where(swabs["reported_at"] < day)),
            "stays": stays[stays["start"] <= day].assign(
                end=lambda s: s["end"].where(s["end"] <= day)
            ),
            "contacts": tables["contacts"].query("contact_at <= @day"),
            "observations": tables["observations"].query("observed_at <= @day"),
        }
    )


def test_an_alert_is_raised_on_the_first_day_that_sufficed(outbreak):
    def alerts(cohort, date):
        day = parse_day(date.date(), "day")
        return ward_alerts(Record(cohort, Target(), day), day).drop(columns="ended")

    every = alerts(outbreak.cohort, pd.Timestamp("2024-06-01"))
    raised = every["raised"].iloc[-1]
    pd.testing.assert_frame_equal(alerts(cut(outbreak.tables, raised), raised), every)
    before = raised - pd.Timedelta(days=1)
    assert len(alerts(cut(outbreak.tables, before), before)) == len(every) - 1


def test_as_of_sees_nothing_later(outbreak):
    day = pd.Timestamp("2024-02-20")
    whole, known = (
        stm.fit_transmission(cohort, day.date(), **QUICK)
        for cohort in (outbreak.cohort, cut(outbreak.tables, day))
    )
    for name in ("parameters", "cases", "curves"):
        pd.testing.assert_frame_equal(getattr(whole, name), getattr(known, name))


def test_more_swabbing_alone_raises_no_alert():
    for seed in range(3):
        tables = simulate("unit", seed, wards=2, days=160, screen_every=2).tables
        swabs = tables["swabs"]
        admitted = swabs.sort_values("sampled_at").drop_duplicates("patient_id").index
        rare = swabs.index.isin(admitted) | (np.random.default_rng(seed).random(len(swabs)) < 0.1)
        cohort = Cohort(**tables | {"swabs": swabs[rare | (swabs["sampled_at"] >= BEGAN)]})
        record = Record(cohort, Target())
        assert ward_alerts(record, record.horizon).empty


def test_current_alerts_head_the_screening_list(outbreak, tmp_path):
    found = stm.predict(outbreak.cohort, model="transmission", output_dir=tmp_path)
    assert found.alerts["ward_id"].tolist() == ["W02"]
    page = (tmp_path / "screening.html").read_text()
    assert page.index("Alert on ward W02") < page.index("<table")
    assert stm.predict(outbreak.cohort, as_of=BEGAN.date(), model="transmission").alerts.empty


def test_a_clear_route_is_named_and_an_unclear_one_is_not():
    clear = simulate("hospital", 1, wards=2, days=200, only_route="bed").cohort
    assert summary.contenders(stm.fit_transmission(clear, **QUICK)) == ["bed"]
    brief = stm.fit_transmission(simulate("unit", 1, days=40).cohort, **QUICK)
    assert "cannot tell which route" in summary.answers(brief)[-1]
    assert summary.convergence(brief).startswith("The inference has not converged")


@pytest.mark.parametrize("lacking", ["stays", "rooms", "swab_places"])
def test_it_copes_with_what_is_not_recorded(lacking, tmp_path):
    hospital = {
        "record_stays": lacking == "rooms",
        "record_contacts": False,
        f"record_{lacking}": False,
    }
    cohort = simulate("unit", 2, days=60, importation=0.3, record_beds=False, **hospital).cohort
    routes = set(stm.fit_transmission(cohort, None, tmp_path, **QUICK).routes["route"])
    assert {"background"} <= routes <= {"background", "ward", "roommate", "room"}
    assert ("room" in routes) == (lacking == "stays")


def test_refusals(outbreak):
    for options, message in [
        ({"as_of": "2023-06-01"}, "none was positive"),
        ({"as_of": "2042-01-01"}, "long after"),
        ({"draws": 0}, "draws is 0"),
    ]:
        with pytest.raises(InputError, match=message):
            stm.fit_transmission(outbreak.cohort, **options)


def test_it_agrees_with_bayestransmission(real_data):
    estimates = stm.fit_transmission(real_data / "peer-icu", draws=15).parameters
    importation, sensitivity, clearance = estimates["estimate"][:3]
    assert 0.082 < importation < 0.111
    assert 0.78 < sensitivity < 0.93
    assert 0.010 < clearance < 0.077
