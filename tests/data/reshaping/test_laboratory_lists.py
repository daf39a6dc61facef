import io

import numpy as np
import pandas as pd
import pytest

import stm
from stm.data import Cohort, ReadOptions, build_task, read_cohort
from stm.errors import InputError
from stm.settings import settings_from


def table(text):
    return pd.read_csv(io.StringIO(text), dtype=str, sep="|")


def profiles(cohort):
    return stm.check(cohort).isolates["profile"].fillna("").tolist()


def test_the_organism_is_the_result():
    grown = {"E. coli": 1, "kpn": 1, "Staphylococcus, coagulase negative": 1, "Gram negative": 1}
    grown |= {
        "xxx": 0,
        "No growth after 48 h": 0,
        "MRSA not detected": 0,
        "LEER": 0,
        "rejected": -1,
    }
    swabs = pd.DataFrame({"patient_id": list("ABCDEFGHI"), "organism": list(grown)})
    options = ReadOptions(words={"negative": ["leer"]})
    cohort = Cohort(swabs.assign(sampled_at="2024-03-01"), options=options)
    assert cohort.swabs["result"].fillna(-1).tolist() == list(grown.values())
    assert Cohort(**cohort.tables(), options=options).fingerprint == cohort.fingerprint


def test_blank_organisms_ask_for_the_result_column():
    swabs = table("patient_id|sampled_at|Outcome|organism\nA|2024-03-01|neg|\nB|2024-03-01|pos|eco")
    with pytest.raises(InputError, match=r"(?s)no column for result.*result=HEADER"):
        Cohort(swabs.assign(ESBL="+"))


WIDE = """patient_id|sampled_at|organism|AGE|MEM_ND10|Ciprofloxacin|GEN|CRO_NM
A|2024-03-01|kpn|70|R|R|R|R
B|2024-03-01|eco|61|S|S|s|
C|2024-03-01|no growth|55||||
D|2024-03-01|eco|48|S|R|S|S
D|2024-03-01|eco|48|S|S|R|R
"""


def test_a_column_for_each_antibiotic():
    cohort = Cohort(table(WIDE))
    assert profiles(cohort) == ["MDR", "AMS", "AMR", "AMR"]
    assert cohort.sources["swabs"].ignored == ["AGE"]
    assert profiles(Cohort(table(WIDE.replace("CRO_NM", "ZQX"))))[1] == "AMS"
    assert "ZQX" in set(Cohort(table(WIDE.replace("CRO_NM", "ZQX"))).susceptibilities["antibiotic"])


def test_zone_sizes_ask_for_interpretations():
    swabs = table(WIDE).assign(GEN=["6", "22", None, "<=0.5", "20"])
    with pytest.raises(InputError, match=r"'GEN' hold zone sizes or MICs"):
        Cohort(swabs)
    assert profiles(Cohort(swabs.assign(Gentamicin=table(WIDE)["GEN"])))[0] == "MDR"


@pytest.mark.parametrize("seed", range(3))
def test_long_and_wide_give_the_same_targets_and_risks(seed):
    rng, agents = np.random.default_rng(seed), ["MEM", "CIP", "GEN", "CRO", "SXT"]
    tables = stm.data.simulate("unit", seed, days=50, importation=0.4).tables
    swabs = tables["swabs"].assign(specimen_id=lambda rows: "S" + rows.index.astype(str))
    grew = swabs["result"].isin([1, "positive"])
    swabs["organism"] = pd.Series(rng.choice(["eco", "kpn"], len(swabs))).where(grew)
    wide = pd.DataFrame(rng.choice(["S", "R"], (len(swabs), 5)), columns=agents)[grew]
    apart = swabs[["specimen_id", "organism"]].join(wide, how="inner")
    long = apart.melt(
        ["specimen_id", "organism"], var_name="antibiotic", value_name="interpretation"
    )
    forms = [
        {"swabs": swabs, "susceptibilities": long},
        {"swabs": swabs, "susceptibilities": apart},
        {"swabs": swabs.join(wide)},
        {"swabs": swabs.merge(long, "left")},
    ]
    cohorts = [Cohort(**tables | form) for form in forms]
    assert len({cohort.fingerprint for cohort in cohorts}) == 1
    task = build_task(cohorts[2], settings_from({"target": {"profile": "MDR"}}))
    assert task.rows["label"].sum() == ((wide == "R").sum(axis=1) >= 3).sum() > 0


def with_cultures(*cultures, **options):
    rows = [f"{p}|2024-03-02|VRE screen|{'pos' if p in 'AB' else 'neg'}|" for p in "ABCDEF"]
    swabs = table(
        "\n".join(["patient_id|sampled_at|screened_for|result|organism", *rows, *cultures])
    )
    stays = pd.DataFrame({"patient_id": list("ABCDEF"), "start": "2024-03-01", "end": None})
    return Cohort(swabs, stays, options=ReadOptions(**options))


def listed(cohort):
    return stm.predict(cohort, as_of="2024-03-12", model="transmission").risks.set_index(
        "subject_id"
    )


def test_a_culture_makes_a_carrier_only_if_it_grows_the_target():
    cultures = [
        "C|2024-03-05||pos|Enterococcus faecium (VRE)",
        "D|2024-03-05|Urine MCS|pos|E. coli",
        "A|2024-03-05|Urine MCS|neg|",
    ]
    cohort = with_cultures(*cultures, cultures=["urine mcs"])
    risks = listed(cohort)
    assert risks["known_positive"].sort_index().tolist() == [True, True, True, False, False, False]
    assert risks["risk"]["A"] == pytest.approx(risks["risk"]["B"])
    assert risks["risk"]["D"] == pytest.approx(risks["risk"]["E"])
    assert risks["risk"]["C"] > 0.4
    assert build_task(cohort).rows["label"].tolist() == [1, 1, 0, 0, 0, 0]
    assert cohort.screens == ["VRE screen"]
    assert Cohort(**cohort.tables(), options=cohort.options).fingerprint == cohort.fingerprint


def test_other_cultures_do_not_shift_the_strata_of_stays():
    rows = [f"{p}|2024-03-03|Culture|pos|E. coli" for p in "ABCDEF"]
    rows += [f"{p}|2024-03-06|Culture|pos|Enterococcus faecium VRE" for p in "ABCDE"]
    tables = with_cultures(*rows).tables()
    tables["swabs"] = tables["swabs"].query("result == 0 or organism.notna()")
    tables["stays"] = tables["stays"].assign(end=pd.Timestamp("2024-03-20"), ward_id="W")
    task = build_task(Cohort(**tables), settings_from({"target": {"unit": "stay"}}))
    assert task.rows["label"].tolist() == [1, 1, 1, 1, 1, 0]
    assert list(task.rows.filter(like="species")) == ["stratum_species: Enterococcus faecium"]


def test_cultures_are_found_by_their_usual_name_unless_the_user_says_not():
    culture = "C|2024-03-05|Blood culture|pos|VRE"
    assert listed(with_cultures(culture))["known_positive"]["C"]
    unread = with_cultures(culture, cultures=[], screened_for="VRE screen")
    assert not listed(unread)["known_positive"]["C"]


def test_several_files_are_one_table_and_errors_name_the_right_one(tmp_path):
    (tmp_path / "jan.csv").write_text("MRN,sampled_at,result\nA,03/01/2024,neg\n")
    (tmp_path / "feb.csv").write_text("result;sampled_at;Hosp no\npos;13/02/2024;A\n")
    columns = {"patient_id": ["MRN", "Hosp no"]}
    for wanted in (["jan", "feb.csv"], "*.CSV"):
        swabs = read_cohort(tmp_path, tables={"swabs": wanted}, columns=columns).swabs
        assert swabs["sampled_at"].dt.month.tolist() == [1, 2]
    (tmp_path / "jan.csv").write_text("MRN,sampled_at,result\n\nA,03/01/2024,maybe\n")
    with pytest.raises(InputError, match=r"^jan\.csv, row 3, column 'result'"):
        read_cohort(tmp_path, tables={"swabs": "*"}, columns=columns)


def test_a_header_of_two_rows(tmp_path):
    (tmp_path / "swabs.csv").write_text(
        "patient_id,ward_id,Sample,\n,,sampled_at,result\nA,X,2024-03-01,pos"
    )
    swabs = read_cohort(tmp_path).swabs
    assert swabs[["patient_id", "ward_id", "result"]].values.tolist() == [["A", "X", 1]]
