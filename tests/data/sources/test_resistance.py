from importlib.resources import files
from itertools import product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stm.data.cohort.cohort import Cohort
from stm.data.names import agent, read_organism, specimen_group
from stm.data.names.taxa import genera, groups, species
from stm.data.names.text import vocabulary
from stm.data.options import ReadOptions
from stm.data.sources.resistance import name_findings, narrow, profile_isolates, unknown_names
from stm.errors import InputError
from stm.settings import Target

PSEUDOMONAS_PANEL = [
    "gentamicin", "meropenem", "cefepime", "ciprofloxacin", "PIPERACILLIN/TAZO", "aztreonam",
    "fosfomycin", "colistin",
]  # fmt: skip
PSEUDOMONAS_REST = [
    "tobramycin", "amikacin", "netilmicin", "imipenem", "doripenem", "ceftazidime", "levofloxacin",
    "ticarcillin-clavulanate", "polymyxin B",
]  # fmt: skip
THREE = {"ampicillin": "R", "gentamicin": "R", "ciprofloxacin": "R"}
AMPC = {"ampicillin": "R", "co-amoxiclav": "R", "cefazolin": "R", "cefoxitin": "R", "MEM": "S"}
SCRAPS = [*"()/,;+-?", "no", "non", "negative", "or", "MRSA", "KPC", "E. coli", "Proteus", "group"]


def cohort_of(*specimens, **names):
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
        options=ReadOptions(names=names),
    )


def results_of(cohort, *organisms, **options):
    found = narrow(cohort, organisms, **options).sort_values("patient_id")["result"]
    return [None if pd.isna(result) else result for result in found]


def result(organism, wanted, results=(), **options):
    """Beside a swab that is named as the target is, so that the target is never a mistyped one."""
    cohort = cohort_of((organism, "urine", dict(results)), (wanted, "urine", {}))
    return results_of(cohort, wanted, **options)[0]


def profile(organism, results, **options):
    isolates = profile_isolates(cohort_of((organism, "urine", results)), **options)
    (found,) = isolates["profile"].unique()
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
        ("Enterobacter kobei", AMPC, "AMS"),
        ("Enterobacter sp.", AMPC, "AMS"),
        ("C. youngae", AMPC, "AMS"),
        ("Yersinia enterocolitica", AMPC, "AMS"),
        ("Citrobacter koseri", AMPC, "MDR"),
        ("Citrobacter species", AMPC, None),
        ("Citrobacter species", {**THREE, "meropenem": "R"}, "MDR"),
        ("Citrobacter farmeri", THREE, "AMR"),
        ("Raoultella planticola", THREE, "AMR"),
        ("Enterococcus gallinarum", {"vancomycin": "R", "ampicillin": "S"}, "AMS"),
        ("Enterococcus faecalis", {"GEH_ND120": "R", "Streptomycin 300": "R", "LVX": "R"}, "MDR"),
        ("eco", {"AMX_ED10": "R", "CN10": "R", "Ciprofloxacine": ">2 R"}, "MDR"),
        ("eco", {"ceftazidime/avibactam": "R", "mecillinam": "R", "TMP": "R", "AM": "S"}, "AMS"),
        ("sau", {"Cloxacillin": "R"}, "MDR"),
        ("sau", {"Cefoxitin Screen": "POS"}, "MDR"),
        ("MRSA not detected; S. aureus present", {"oxacillin": "S"}, "AMS"),
        ("S. aureus and S. epidermidis", {"oxacillin": "R"}, None),
        ("P. aeruginosa", dict.fromkeys(PSEUDOMONAS_PANEL, "I (increased exposure)"), "AMS"),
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


def test_an_i_decides_a_profile_only_once_the_user_says_what_it_means():
    results = {**THREE, "gentamicin": "I"}
    assert profile("E. coli", results) is None
    assert profile("E. coli", results, count_intermediate=True) == "MDR"
    assert profile("E. coli", results, count_intermediate=False) == "AMR"
    assert profile("E. coli", results, rule="gcn_paper") == "AMR"
    assert profile("E. coli", {**THREE, "meropenem": "I"}) == "MDR"
    eucast = {**THREE, "gentamicin": "Susceptible, increased exposure"}
    assert profile("E. coli", eucast, count_intermediate=True) == "AMR"


def test_only_a_target_that_an_i_decides_is_refused():
    cohort = cohort_of(
        ("E. coli", "urine", {**THREE, "gentamicin": "I"}), ("K. oxytoca", "blood", THREE)
    )
    with pytest.raises(InputError, match=r"1 of 2 .*\n.*target\.count_intermediate=true"):
        narrow(cohort, profile="MDR")
    assert results_of(cohort, profile="AMR") == [1, 1]
    assert results_of(cohort, "Klebsiella", profile="MDR") == [0, 0]
    assert results_of(cohort, sites=["blood"], profile="MDR") == [0]
    assert results_of(cohort, profile="MDR", count_intermediate=True) == [1, 0]


@pytest.mark.parametrize("strange", [{"Zz9": "R"}, {"meropenem": "??"}, {"Zz9": "16"}])
@pytest.mark.parametrize(
    ("resistances", "expected", "amr", "mdr"),
    [(0, None, None, 0), (1, "AMR", 1, 0), (2, None, 1, None), (3, "MDR", 1, 1)],
)
def test_what_is_not_understood_never_lowers_a_profile(strange, resistances, expected, amr, mdr):
    results = {name: "R" if at < resistances else "S" for at, name in enumerate(THREE)} | strange
    assert profile("E. coli", results) == expected
    assert result("E. coli", "E. coli", results, profile="AMR") == amr
    assert result("E. coli", "E. coli", results, profile="MDR") == mdr


def test_a_profile_holds_whichever_agent_a_strange_name_stands_for():
    agents = [*PSEUDOMONAS_PANEL, *PSEUDOMONAS_REST, "linezolid"]
    for failed, untested, said in product((0, 2, 5, 7), (0, 1), "RS"):
        known = {name: "R" if at < failed else "S" for at, name in enumerate(PSEUDOMONAS_PANEL)}
        known = dict(list(known.items())[: len(known) - untested])
        readings = [("pae", "urine", known | {name: said}) for name in agents if name not in known]
        possible = set(profile_isolates(cohort_of(*readings))["profile"])
        expected = possible.pop() if len(possible) == 1 else None
        assert profile("pae", known | {"Zz9": said}) == expected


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
        ("PROTEUS MIRABILIS", "enterobacteriaceae", 0),
        ("PROTEUS MIRABILIS", "Enterobacterales", 1),
        ("ENTEROBACTERIACEAE", "enterobacteriaceae", 1),
        ("ENTEROBACTERIACEAE", "enterobacter", None),
        ("ENTEROBACTERIACEAE", "Proteus", None),
        ("NON-ENTEROBACTERIACEAE ROD", "enterobacteriaceae", 0),
        ("PANTOEA (ENTEROBACTER) AGGLOMERANS", "enterobacteriaceae", 0),
        ("ESBL E.coli", "Escherichia coli", 1),
        ("KLEBSIELLA OXYTOCA", "Klebsiella spp.", 1),
        ("KLEBSIELLA OXYTOCA", "Klebsiella pneumoniae", 0),
        ("ENTEROBACTER CLOACAE COMPLEX", "Enterobacter cloacae", 1),
        ("E. hormaechei", "Enterobacter cloacae complex", 1),
        ("E. hormaechei", "Enterobacter cloacae", 0),
        ("ENTEROBACTER AEROGENES", "Klebsiella aerogenes", 1),
        ("S. Typhi", "Salmonella enterica", 1),
        ("CANDIDA ALBICANS", "candida", 1),
        # Codes and short forms
        ("KPN", "K. pneumoniae", 1),
        ("klepne", "kpn", 1),
        ("kox", "K. pneumoniae", 0),
        ("kl-", "K. pneumoniae", None),
        ("ENCFAI", "E. faecium", 1),
        ("efa", "E. faecium", 0),
        ("Kleb pneumo", "K. pneumoniae", 1),
        ("Ps. aeruginosa", "pae", 1),
        # Ordinary growth
        ("Yeast", "E. coli", 0),
        ("Beta-haemolytic Streptococcus, group G", "E. coli", 0),
        ("Gram positive cocci", "E. coli", 0),
        ("Anaerobic gram negative rod(s)", "E. coli", 0),
        ("Staphylococcus, coagulase negative", "S. aureus", 0),
        ("Non-fermenter, not P. aeruginosa", "P. aeruginosa", 0),
        ("Candida sp., not albicans", "C. albicans", 0),
        # Not understood, or too vague
        ("Escherischia coli", "E. coli", None),
        ("LAB17", "E. coli", None),
        ("103", "E. coli", None),
        ("Klebsiella pneumonae", "K. pneumoniae", None),
        ("Klebsiella pneumonae", "Klebsiella", 1),
        ("Klebsiella pneumonae", "E. coli", 0),
        ("Klebsiella sp.", "K. pneumoniae", None),
        ("Coliform", "E. coli", None),
        ("Coliform", "enterobacterales", 1),
        ("Gram -ve bacilli", "enterobacteriaceae", None),
        ("Non-fermenter, not P. aeruginosa", "Acinetobacter", None),
        ("possible E. coli", "E. coli", None),
        # Several organisms in one name
        ("Candida albicans + E. coli", "E. coli", 1),
        ("Candida albicans + ecolli", "E. coli", None),
        ("Mixed growth with Proteus", "E. coli", None),
        ("Coliform (K. oxytoca)", "E. coli", 0),
        ("Enterococcus faecalis/faecium", "E. faecium", None),
        ("Enterococcus faecalis/faecium", "Enterococcus", 1),
        # Targets that say more than their organism
        ("Escherichia coli O157:H7", "E. coli O157", 1),
        ("Escherichia coli", "E. coli O157", None),
        ("Escherichia coli", "MDR E. coli", None),
        ("MDR coliform", "MDR E. coli", None),
        ("Mycobacterium avium", "Mycobacterium xenopi", 0),
        ("LAB17 (heavy)", "LAB17", 1),
        ("E. coli", "LAB17", 0),
        ("LAB18", "LAB17", None),
    ],
)
def test_organism_names(organism, wanted, expected):
    assert result(organism, wanted) == expected


@pytest.mark.parametrize(
    ("organism", "wanted", "results", "expected"),
    [
        ("MRSA", "MRSA", {}, 1),
        ("Meticillin-resistant Staphylococcus aureus", "MRSA", {}, 1),
        ("S. AUREUS POSITIVE; MRSA POSITIVE", "MRSA", {}, 1),
        ("Staph aureus (mecA +ve)", "MRSA", {}, 1),
        ("E. coli, MRSA", "MRSA", {}, 1),
        ("sau", "MRSA", {"FOX_ND30": "R"}, 1),
        ("sau", "MRSA", {"flucloxacillin": "S"}, 0),
        ("sau", "MRSA", {"vancomycin": "S"}, None),
        ("sau", "MRSA", {"oxacillin": "S", "Zz9": "R"}, None),
        ("sau", "MRSA", {"oxacillin": "S", "cefoxitin": "S", "Zz9": "R"}, 0),
        ("sau", "MSSA", {"oxacillin": "S"}, 1),
        ("MSSA", "MRSA", {}, 0),
        ("MSSA", "MRSA", {"oxacillin": "R"}, None),
        ("MRSA negative", "MRSA", {}, 0),
        ("MRSA screen: not detected", "MRSA", {}, 0),
        ("No MRSA isolated", "MRSA", {}, 0),
        ("S. aureus (non-MRSA)", "MRSA", {}, 0),
        ("Methicillin resistant S. aureus NOT isolated", "MRSA", {}, 0),
        ("MRSA/VRE negative", "MRSA", {}, 0),
        ("MRSA DNA was not detected", "MRSA", {}, 0),
        ("S. aureus, negative MRSA screen", "MRSA", {}, 0),
        ("MRSA agar negative", "MRSA", {}, None),
        ("MRSA not recovered", "MRSA", {}, None),
        ("MRSA, PVL negative", "MRSA", {}, 1),
        ("?MRSA", "MRSA", {}, None),
        ("Methicillin-resistant S. epidermidis", "MRSA", {"oxacillin": "R"}, 0),
        ("Staphylococcus sp.", "MRSA", {"oxacillin": "R"}, None),
        ("Staphylococcus sp.", "MRSA", {"oxacillin": "S"}, 0),
        ("E. faecium vanB", "VRE", {}, 1),
        ("Enterococcus sp.", "VRE", {"VA": "R"}, 1),
        ("efm", "VRE", {"VA": "I"}, 0),
        ("efm", "VRE", {}, None),
        ("E. gallinarum", "VRE", {"VA": "R"}, None),
        ("Leuconostoc", "VRE", {"VA": "R"}, 0),
        ("ESBL-producing K. oxytoca", "ESBL", {}, 1),
        ("E. coli", "ESBL", {"ESBL": "+", "CRO": "S"}, 1),
        ("E. coli", "ESBL", {"ESBL": "-", "CRO": "R"}, 0),
        ("E. coli", "ESBL", {"CRO": "R"}, 1),
        ("E. coli", "ESBL E. coli", {"CRO": "S"}, 0),
        ("E. coli", "ESBL E. coli", {}, None),
        ("E. coli ESBL neg", "ESBL", {}, 0),
        ("ESBL Klebsiella", "ESBL E. coli", {}, 0),
        ("E. cloacae", "ESBL", {"CRO": "R"}, None),
        ("K. pneumoniae KPC-3", "CPE", {}, 1),
        ("blaNDM-1", "CRE", {}, 1),
        ("E. coli OXA48-like", "CPE", {"MEM": "S"}, 1),
        ("E. coli, negative for KPC, positive for NDM", "CPE", {}, 1),
        ("E. coli, KPC not detected", "CPE", {}, None),
        ("E. coli NDM", "KPC", {}, 0),
        ("kpn", "KPC", {"MEM": "R"}, None),
        ("kpn", "CPE", {"ETP": "R"}, 1),
        ("kpn, carbapenemase negative", "CPE", {"ETP": "R"}, 0),
        ("kpn, carbapenemase negative", "CRE", {"ETP": "R"}, 1),
        ("P. mirabilis", "CRE", {"IPM": "R", "MEM": "S"}, 0),
        ("P. aeruginosa VIM", "CPE", {"MEM": "R"}, 0),
        ("Psuedomonas VIM", "CPE", {}, None),
    ],
)
def test_a_resistant_target_is_its_organism_and_its_resistance(organism, wanted, results, expected):
    assert result(organism, wanted, results) == expected


@given(st.lists(st.sampled_from(SCRAPS) | st.text(max_size=3), max_size=8).map(" ".join))
def test_any_text_can_be_read(text):
    assert read_organism(text)
    assert agent(text) != ""


def test_every_listed_spelling_is_read_as_its_own_entry():
    listed, antibiotics = vocabulary("organisms"), vocabulary("antibiotics")
    assert set(listed["species"]) <= genera()
    for name, spellings in [*listed["synonyms"].items(), *vocabulary("organism_codes").items()]:
        assert name.removesuffix(" complex") in {*groups(), *genera(), *species()}
        for spelling in spellings:
            assert [growth.name for growth in read_organism(spelling)] == [name], spelling
    for name, spellings in (antibiotics["agents"] | antibiotics["screens"]).items():
        assert {agent(spelling) for spelling in (name, *spellings)} == {name}


def test_users_give_their_own_words_a_meaning():
    cohort = cohort_of(
        ("K.P./1", "urine", {"a1": "R", "a2": "R", "CIP": "4+", "a3": "S"}),
        ("zq, eco", "urine", {}),
        ("zq", "urine", {"a3": "R"}),
        ("sau", "urine", {}),
        organisms={"k.p./1": "K. pneumoniae", "ZQ": "other", "sau": "Serratia"},
        antibiotics={"A1": "meropenem", "a2": "GEN", "a3": "other"},
        interpretations={"4+": "R"},
    )
    assert results_of(cohort, "enterobacterales") == [1, 1, 0, 1]
    assert results_of(cohort, "Klebsiella", profile="MDR") == [1, 0, 0, 0]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        ({"organisms": {"x": "Klebsela"}}, "Did you mean 'klebsiella'"),
        ({"antibiotics": {"x": "meropenen"}}, "Did you mean 'meropenem'"),
        ({"organism": {"x": "Klebsiella"}}, "Did you mean 'organisms'"),
        ({"organisms": "Klebsiella"}, "WORD=NAME"),
    ],
)
def test_a_meaning_that_is_not_understood_is_refused(names, message):
    with pytest.raises(InputError, match=message):
        narrow(cohort_of(("eco", "urine", {}), **names), ["E. coli"])


@pytest.mark.parametrize(
    ("strange", "option"),
    [
        (("LAB17", "urine", THREE), "data.names.organisms.LAB17=NAME"),
        (("eco", "urine", {"AMP": "R", "GEN": "R", "Zz9": "R"}), "data.names.antibiotics.Zz9=NAME"),
    ],
)
def test_too_many_positives_that_are_not_understood_are_refused(strange, option):
    clear = [("eco", "urine", THREE)] * 24
    assert results_of(cohort_of(*clear, *[strange] * 6), "eco", profile="MDR").count(None) == 6
    with pytest.raises(InputError, match=f"(?s)7 of 31 .*{option}"):
        narrow(cohort_of(*clear, *[strange] * 7), ["eco"], profile="MDR")


def test_own_words_are_given_on_the_command_line_and_kept_with_a_run(cli, no_page, tmp_path):
    organisms = ["E.c. 1", "Candida", "eco", None, None, None] * 20
    pd.DataFrame(
        {
            "patient_id": [f"p{number}" for number in range(120)],
            "sampled_at": pd.date_range("2022-01-01", periods=120),
            "result": ["positive" if name else "negative" for name in organisms],
            "organism": organisms,
        }
    ).to_csv("swabs.csv", index=False)
    line = "train data.path=swabs.csv model=last_result cv.folds=1 jobs=1 target.organisms=[eco]"
    assert "'data.names.organisms.E.c. 1=NAME'" in cli(line, 2)
    cli(f"{line} output_dir=run 'data.names.organisms.E.c. 1=E. coli'")
    labels = pd.read_csv(tmp_path / "run" / "predictions.csv")["label"]
    assert labels.mean() == pytest.approx(1 / 3, abs=0.02)
    cli("predict run=run data.path=swabs.csv")


def test_the_two_tables_may_name_an_isolate_differently():
    swabs = pd.DataFrame(
        [("a", "eco"), ("b", "Coliform"), ("c", "E. coli"), ("c", "GNR"), ("d", "Proteus")],
        columns=["specimen_id", "organism"],
    )
    swabs = swabs.assign(patient_id=list("vwxyz"), sampled_at="2021-01-01", result="1")
    tests = pd.DataFrame(
        [(specimen, "Escherichia coli", *one) for specimen in "abcd" for one in THREE.items()],
        columns=["specimen_id", "organism", "antibiotic", "interpretation"],
    )
    cohort = Cohort(swabs, susceptibilities=tests)
    assert results_of(cohort, "E. coli", profile="MDR") == [1, 1, 1, None, 1]
    assert results_of(cohort, "Klebsiella") == [0, 0, 0, None, 0]


def test_a_screen_counts_only_for_what_it_looks_for():
    sites = ["urine", "MRSA screen", "Staph aureus screen", "R/O VRE", "admission screen"]
    cohort = cohort_of(*[(None, site, {}) for site in sites])

    def kept(organism, *sites):
        return narrow(cohort, [organism], sites).sort_values("patient_id")["site"].tolist()

    assert kept("MRSA", "urine", "target_screen") == sites[:3]
    assert kept("S. aureus", "target_screen") == [sites[2]]
    assert kept("E. coli", "urine", "target_screen") == ["urine"]
    assert kept("VRE") == ["urine", "R/O VRE", "admission screen"]
    assert kept("VRE", "MRSA screen") == ["MRSA screen"]


def test_findings_count_everything_and_keep_names_out_of_their_summaries():
    cohort = cohort_of(
        ("Jane Roe", "urine", {}),
        ("Coliform", "urine", {}),
        ("E. coli", "urine", {**THREE, "gentamicin": "I"}),
        ("E. coli", "urine", {"AMP": "R", "GEN": "R", "Dr Poe": "R", "mecillinam": "call Ann"}),
        ("E. coli", "left knee of Mr Doe", THREE),
        (None, "urine", {}),
    )
    found = name_findings(cohort, Target(organisms=["E. coli"], sites=["urine"], profile="MDR"))
    summaries = {finding.kind: finding.summary for finding in found}
    assert "4 of 4" in summaries.pop("positives_without_result")
    assert "1 of 6; positive for the target among them: 1" in summaries.pop(
        "swabs_left_out_by_site"
    )
    assert set(summaries) == {
        *(f"{what}_not_understood" for what in ("organisms", "antibiotics", "interpretations")),
        "undecided_intermediate",
        "antibiotics_not_counted",
    }
    for cell in ("Jane Roe", "Coliform", "Dr Poe", "call Ann", "Mr Doe", "mecillinam"):
        assert any(cell in finding.detail for finding in found)
        assert not any(cell in finding.summary for finding in found)


def test_there_are_no_findings_where_nothing_was_lost():
    cohort = cohort_of(("eco", "urine", THREE), ("Candida", "urine", {}), (None, "urine", {}))
    assert name_findings(cohort, Target()) == []
    assert name_findings(cohort, Target(organisms=["eco"], sites=["urine"], profile="MDR")) == []
    assert name_findings(cohort_of(("LAB17", "urine", {})), Target()) == []


def test_an_inferred_mechanism_is_counted():
    cohort = cohort_of(("kpn", "urine", {"MEM": "R"}), ("kpn NDM", "urine", {"MEM": "R"}))
    (finding,) = name_findings(cohort, Target(organisms=["CPE"]))
    assert finding.kind == "resistance_inferred" and "1 of 2" in finding.summary


def test_a_cohort_with_no_positive_yet_can_be_narrowed():
    cohort = cohort_of((None, "urine", {}))
    assert results_of(cohort, "MRSA", profile="MDR") == [0]
    assert name_findings(cohort, Target(organisms=["MRSA"], profile="MDR")) == []
    assert profile_isolates(cohort).empty


def test_specimen_groups():
    names = ["FECAL SWAB", "SEROLOGY/BLOOD", "MRSA SCREEN", "PLEURAL FLUID", "URINE,KIDNEY", "XXX"]
    expected = ["stool", "not_cultured", "screen", "respiratory", "urine", ""]
    assert list(map(specimen_group, names)) == expected
    for name in ("FLUID RECEIVED IN BLOOD CULTURE BOTTLES", "BLOOD CULTURE (POST-MORTEM)"):
        assert specimen_group(name) == "blood"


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
    [
        {"organisms": ["Klebsiella pneumonae"]},
        {"organisms": ["MSRA"]},
        {"sites": ["urnie"]},
        {"profile": "MRD"},
    ],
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
