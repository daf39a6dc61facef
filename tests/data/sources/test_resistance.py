from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from stm.data.cohort.cohort import Cohort
from stm.data.sources.resistance import narrow, profile_isolates, unknown_names
from stm.data.sources.resistance.names import is_one_of, specimen_group
from stm.errors import InputError

PSEUDOMONAS_PANEL = [
    "gentamicin", "meropenem", "cefepime", "ciprofloxacin", "PIPERACILLIN/TAZO", "aztreonam",
    "fosfomycin", "colistin",
]  # fmt: skip
PSEUDOMONAS_REST = [
    "tobramycin", "amikacin", "netilmicin", "imipenem", "doripenem", "ceftazidime", "levofloxacin",
    "ticarcillin-clavulanate", "polymyxin B",
]  # fmt: skip
THREE = {"ampicillin": "R", "gentamicin": "R", "ciprofloxacin": "R"}


def cohort_of(*specimens):
    """Each specimen is (organism or None, site, {antibiotic: result})."""
    swabs, tests = [], []
    for number, (organism, site, results) in enumerate(specimens):
        key = {"specimen_id": f"s{number}", "organism": organism}
        result = "negative" if organism is None else "positive"
        swabs.append({"patient_id": f"p{number}", "site": site, "result": result, **key})
        tests += [{**key, "antibiotic": a, "interpretation": r} for a, r in results.items()]
    return Cohort(
        pd.DataFrame(swabs).assign(sampled_at="2021-01-01", subject="patient"),
        susceptibilities=pd.DataFrame(tests) if tests else None,
    )


def profile(organism, results, **options):
    (found,) = profile_isolates(cohort_of((organism, "urine", results)), **options)["profile"]
    return None if pd.isna(found) else found


@pytest.mark.parametrize(
    ("organism", "results", "expected"),
    [
        ("E. coli", {"ampicillin": "S"}, "AMS"),
        ("E. coli", {"ampicillin": "P"}, None),
        ("E. coli", {"gentamicin": "R", "tobramycin": "R", "amikacin": "R"}, "AMR"),
        ("E. coli", {"cefazolin": "R", "cefuroxime": "R", "ampicillin": "R"}, "AMR"),
        ("ESCHERICHIA COLI", THREE, "MDR"),
        ("ENTEROBACTERIACEAE", THREE, "MDR"),
        ("K. pneumoniae", THREE, "AMR"),
        ("ENTEROBACTER CLOACAE COMPLEX", {"cefazolin": "R", "cefoxitin": "R", "GEN": "S"}, "AMS"),
        ("Enterobacter aerogenes", {"cefazolin": "R", "ampicillin": "R", "GEN": "S"}, "AMS"),
        ("Enterococcus faecium", {"meropenem": "R", "gentamicin": "R", "linezolid": "S"}, "AMS"),
        ("STAPH AUREUS COAG +", {"OXACILLIN": "R"}, "MDR"),
        ("STAPH AUREUS COAG +", {}, None),
        ("POSITIVE FOR METHICILLIN RESISTANT STAPH AUREUS", {}, "MDR"),
        ("Staphylococcus aureus, not MRSA", {}, None),
        ("STAPHYLOCOCCUS, COAGULASE NEGATIVE", {"OXACILLIN": "R"}, None),
        ("NON-FERMENTER, NOT PSEUDOMONAS AERUGINOSA", THREE, None),
        ("P. aeruginosa", dict.fromkeys(PSEUDOMONAS_PANEL[:7], "R"), "MDR"),
        ("P. aeruginosa", dict(zip(PSEUDOMONAS_PANEL, "RRRRRSSS", strict=True)), "MDR"),
        ("P. aeruginosa", dict(zip(PSEUDOMONAS_PANEL, "RRRRRRSS", strict=True)), "XDR"),
        ("P. aeruginosa", dict.fromkeys(PSEUDOMONAS_PANEL, "R"), "XDR"),
        ("P. aeruginosa", dict.fromkeys(PSEUDOMONAS_PANEL + PSEUDOMONAS_REST, "R"), "PDR"),
    ],
)
def test_magiorakos_profiles(organism, results, expected):
    assert profile(organism, results) == expected


def test_intermediate_counts_unless_the_user_or_the_rule_says_otherwise():
    results = {**THREE, "gentamicin": "I"}
    assert profile("E. coli", results) == "MDR"
    assert profile("E. coli", results, count_intermediate=False) == "AMR"
    assert profile("E. coli", results, rule="gcn_paper") == "AMR"


def test_the_gcn_rule_counts_intrinsic_resistance():
    assert profile("Klebsiella pneumoniae", THREE, rule="gcn_paper") == "MDR"


def test_a_users_own_rule_is_used_and_a_broken_one_explained(tmp_path):
    text = (files("stm.data.sources.resistance") / "rules" / "gcn_paper.yaml").read_text()
    path = tmp_path / "ours.yaml"
    path.write_text(text.replace("mdr_categories: 3", "mdr_categories: 1"))
    assert profile("E. coli", {"meropenem": "R"}, rule=path) == "MDR"
    path.write_text(text.replace("[tetracycline]", "tetracycline"))
    with pytest.raises(InputError, match="should be a list"):
        profile("E. coli", THREE, rule=path)
    with pytest.raises(InputError, match="Did you mean 'magiorakos'"):
        profile("E. coli", THREE, rule="magiorakis")


def test_what_the_rule_cannot_use_is_reported():
    cohort = cohort_of(
        ("E. coli", "urine", {"Wondermycin": "R", "ampicillin": "S"}),
        ("Candida auris", "urine", {"fluconazole": "R"}),
    )
    said = " ".join(unknown_names(cohort))
    assert "Wondermycin" in said and "Candida auris" in said and "ampicillin" not in said


@pytest.mark.parametrize(
    ("organism", "wanted", "expected"),
    [
        ("PROTEUS MIRABILIS", "enterobacteriaceae", False),
        ("PROTEUS MIRABILIS", "Enterobacterales", True),
        ("ENTEROBACTERIACEAE", "enterobacter", False),
        ("NON-ENTEROBACTERIACEAE ROD", "enterobacteriaceae", False),
        ("ESBL E.coli", "Escherichia coli", True),
        ("ESCHERICHIA COLI", "E. coli", True),
        ("ESCHERICHIA COLI", "ESBL E. coli", False),
        ("STAPH AUREUS COAG +", "MRSA", False),
        ("KLEBSIELLA OXYTOCA", "Klebsiella spp.", True),
        ("KLEBSIELLA OXYTOCA", "Klebsiella pneumoniae", False),
        ("ENTEROBACTER CLOACAE COMPLEX", "Enterobacter cloacae complex", True),
        ("ENTEROBACTER AEROGENES", "Klebsiella aerogenes", True),
        ("CANDIDA ALBICANS", "candida", True),
    ],
)
def test_organism_names(organism, wanted, expected):
    assert is_one_of(organism, wanted) is expected


def test_specimen_groups():
    names = ["FECAL SWAB", "SEROLOGY/BLOOD", "MRSA SCREEN", "PLEURAL FLUID", "URINE,KIDNEY", "XXX"]
    groups = ["stool", "not_cultured", "screen", "respiratory", "urine", ""]
    assert list(map(specimen_group, names)) == groups


@pytest.fixture(scope="module")
def mixed():
    return cohort_of(
        ("E. coli", "URINE", THREE),
        ("E. coli", "SPUTUM", {"ampicillin": "S"}),
        ("E. coli", "URINE", {}),
        ("P. mirabilis", "URINE", THREE),
        ("E. coli", "STOOL", THREE),
        (None, "URINE", {}),
    )


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"organisms": ["enterobacteriaceae"]}, [1, 1, 1, 0, 1, 0]),
        ({"organisms": ["klebsiella"]}, [0, 0, 0, 0, 0, 0]),
        ({"profile": "MDR"}, [1, 0, np.nan, 1, 1, 0]),
        ({"profile": "AMS"}, [0, 1, np.nan, 0, 0, 0]),
        ({"profile": "amr", "organisms": ["proteus"]}, [0, 0, 0, 1, 0, 0]),
        ({"sites": ["respiratory", "Stool"]}, [1, 1]),
    ],
)
def test_narrowing(mixed, options, expected):
    found = narrow(mixed, **options).sort_values("patient_id")["result"]
    np.testing.assert_array_equal(found, expected)


def test_no_narrowing_costs_nothing(mixed):
    assert narrow(mixed) is mixed.swabs


def test_organism_and_profile_must_meet_in_one_isolate():
    swabs = pd.DataFrame(
        [{"patient_id": "a", "sampled_at": "2021-01-01", "result": "1", "specimen_id": "s"}]
    )
    tests = [("s", "Proteus mirabilis", *result) for result in THREE.items()]
    tests = pd.DataFrame(
        [*tests, ("s", "E. coli", "ampicillin", "S")],
        columns=["specimen_id", "organism", "antibiotic", "interpretation"],
    )
    cohort = Cohort(swabs, susceptibilities=tests)
    assert narrow(cohort, ["E. coli"], profile="MDR")["result"].tolist() == [0]
    assert narrow(cohort, ["Proteus"], profile="MDR")["result"].tolist() == [1]


@pytest.mark.parametrize(
    "options",
    [{"organisms": ["Klebsiella pneumonae"]}, {"sites": ["urnie"]}, {"profile": "MRD"}],
)
def test_a_mistyped_name_is_refused(mixed, options):
    with pytest.raises(InputError, match="Unknown"):
        narrow(mixed, **options)


@pytest.mark.parametrize(
    "options", [{"organisms": ["klebsiella"]}, {"sites": ["urine"]}, {"profile": "MDR"}]
)
def test_a_cohort_that_cannot_answer_says_what_it_lacks(options):
    swabs = pd.DataFrame({"patient_id": ["a"], "sampled_at": "2021-01-01", "result": "1"})
    with pytest.raises(InputError, match="needs"):
        narrow(Cohort(swabs), **options)
