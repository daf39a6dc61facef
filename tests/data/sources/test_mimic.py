import gzip
import shutil

import pandas as pd
import pytest
import yaml

from stm.catalogue import CONFIGS
from stm.data.options import ReadOptions
from stm.data.simulation.mimic import write_mimic
from stm.data.sources.mimic import read_mimic, scanning
from stm.data.sources.resistance import name_findings, narrow, profile_isolates
from stm.errors import InputError
from stm.settings import Target


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mimic") / "tables"
    write_mimic(folder, 300, chart_events=2_000)
    return folder


@pytest.fixture
def download(written, tmp_path):
    return shutil.copytree(written, tmp_path / "Zoé's [1.4] x=1")


def edit(path, change):
    change(pd.read_csv(path, dtype="str")).to_csv(path, index=False)


def default_target(version):
    return yaml.safe_load((CONFIGS / "data" / f"mimic{version}.yaml").read_text())["target"]


def test_the_third_demo_and_its_mdr_labels_match_the_published_ones(real_data):
    cohort = read_mimic(real_data / "mimic-iii-demo", 3, cache=False)
    assert len(cohort.stays) == 395
    assert cohort.stays["age"].max() == 91
    assert any("synthetic" in note for note in cohort.origin.notes)

    theirs = pd.read_csv(real_data / "mimic-iii-demo.mdr-by-amr-package.csv", dtype="str")
    theirs["specimen_id"] = theirs[["subject_id", "charttime", "spec_type_desc"]].agg(
        " ".join, axis=1
    )
    both = (
        profile_isolates(cohort)
        .dropna(subset="profile")
        .merge(
            theirs.rename(columns={"org_name": "organism", "isolate_num": "isolate"}), how="outer"
        )
    )
    shared = both.dropna(subset=["mdr", "profile"])
    assert len(shared) == len(theirs) == 96
    assert ((shared["profile"] == "MDR") == (shared["mdr"] == "True")).all()
    assert set(both.loc[both["mdr"].isna(), "categories"]) == {"by its name"}


def test_the_fourth_demo(real_data):
    cohort = read_mimic(real_data / "mimic-iv-demo", 4, cache=False)
    assert len(cohort.stays) == 915
    assert cohort.swabs["reported_at"].notna().all()
    assert not cohort.swabs["organism"].isin(["CANCELLED", "NEGATIVE"]).any()
    assert "SEROLOGY/BLOOD" not in set(cohort.swabs["site"])


def test_only_a_completed_bacterial_culture_is_a_negative_in_the_fourth(tmp_path):
    day, later = "2150-01-02 00:00:00", "2150-01-05 09:00:00"
    tests = {
        "no growth": ("URINE CULTURE", None, None, "NO GROWTH.", later),
        "named negative": ("URINE CULTURE", 90856, "NEGATIVE", None, later),
        "grew": ("URINE CULTURE", 80002, "ESCHERICHIA COLI", None, later),
        "cancelled": ("URINE CULTURE", 90760, "CANCELLED", None, later),
        "not done": ("URINE CULTURE", None, None, "TEST CANCELLED, PATIENT CREDITED.", later),
        "unfinished": ("URINE CULTURE", None, None, None, None),
        "viral": ("VIRAL CULTURE", None, None, "NO VIRUS ISOLATED.", later),
        "yeast": ("FUNGAL CULTURE", 80075, "YEAST", None, later),
        "stain": ("GRAM STAIN", None, None, None, later),
        "clear screen": ("MRSA SCREEN", None, None, "No MRSA isolated.", later),
        "in the comment": ("MRSA SCREEN", None, None, "POSITIVE FOR MRSA.", later),
        "named no growth": ("FLUID CULTURE", 80274, "NO GROWTH", None, later),
        "bottle": ("AEROBIC BOTTLE", None, None, "NO GROWTH.", later),
        "other bottle": ("ANAEROBIC BOTTLE", None, None, "NO GROWTH.", later),
        "bottle stain": ("Anaerobic Bottle Gram Stain", None, None, None, later),
        "cytogenetics": ("TISSUE CULTURE-LYMPHOCYTE", None, None, None, later),
        "one fungus": ("Malassezia furfur Culture", None, None, None, later),
        "serology": ("ASO Screen", None, None, "NEGATIVE", later),
        "mrsa": ("Staph aureus Preop PCR", 90840, "S. AUREUS POSITIVE; MRSA POSITIVE", None, later),
        "mssa": ("Staph aureus Preop PCR", 90849, "S. AUREUS POSITIVE; MRSA NEGATIVE", None, later),
        "clear pcr": ("Staph aureus Preop PCR", 90856, "NEGATIVE", None, later),
    }
    cultures = pd.DataFrame(
        tests.values(), columns=["test_name", "org_itemid", "org_name", "comments", "storetime"]
    ).astype({"org_itemid": "Int64"})
    blank = dict.fromkeys(["charttime", "storedate", "isolate_num", "ab_name", "interpretation"])
    (tmp_path / "hosp").mkdir()
    cultures.assign(
        subject_id=1, micro_specimen_id=list(tests), chartdate=day, spec_type_desc="URINE", **blank
    ).to_csv(tmp_path / "hosp" / "microbiologyevents.csv", index=False)
    for name, text in {
        "transfers": f"subject_id,hadm_id,eventtype,careunit,intime,outtime\n1,7,admit,CCU,{day},",
        "admissions": f"hadm_id,dischtime,admission_type\n7,{later},URGENT",
        "patients": "subject_id,gender,anchor_age,anchor_year\n1,F,60,2148",
    }.items():
        (tmp_path / "hosp" / f"{name}.csv").write_text(text + "\n")

    cohort = read_mimic(tmp_path, 4, cache=False)
    results = cohort.swabs.set_index("specimen_id")["result"].to_dict()
    negatives = ["no growth", "named negative", "clear screen", "named no growth", "bottle"]
    negatives += ["other bottle", "clear pcr"]
    assert results == dict.fromkeys(negatives, 0) | {"grew": 1, "mrsa": 1, "mssa": 1}
    screens = narrow(cohort, ["MRSA"], ["target_screen"]).set_index("specimen_id")["result"]
    assert screens.to_dict() == {"clear screen": 0, "clear pcr": 0, "mrsa": 1, "mssa": 0}
    assert set(cohort.swabs["sampled_at"]) == {pd.Timestamp(day)}
    assert cohort.stays[["end", "age"]].to_numpy().tolist() == [[pd.Timestamp(later), 62]]
    assert any("no out-ward links" in note for note in cohort.origin.notes)


@pytest.mark.parametrize(
    ("version", "file"),
    [(3, "iii-demo/MICROBIOLOGYEVENTS.csv"), (4, "iv-demo/hosp/microbiologyevents.csv.gz")],
)
def test_mrsa_in_the_demos_with_the_default_sites(real_data, version, file):
    rows = pd.read_csv(real_data / f"mimic-{file}", dtype="str")
    named = rows["org_name"].str.contains("METHICILLIN RESISTANT")
    tested = rows.eval("org_name == 'STAPH AUREUS COAG +' and ab_name == 'OXACILLIN'")
    expected = rows[named | (tested & (rows["interpretation"] == "R"))]
    expected = expected.assign(day=expected["chartdate"].str[:10])

    cohort = read_mimic(real_data / f"mimic-{file.split('/')[0]}", version, cache=False)
    sites = default_target(version)["sites"]
    found = narrow(cohort, ["MRSA"], sites).query("result == 1")
    days = zip(found["patient_id"], found["sampled_at"].dt.strftime("%F"), strict=True)
    assert set(days) == set(zip(expected["subject_id"], expected["day"], strict=True))
    kinds = {finding.kind for finding in name_findings(cohort, Target(organisms=["MRSA"]))}
    assert kinds <= {"positives_without_result", "swabs_left_out_by_site"}


def test_names_that_only_the_full_third_holds(download):
    names = ["NO GROWTH", "GRAM NEGATIVE ROD #2", "KLEBSIELLA SPECIES", "LAB17", "ESCHERICHIA COLI"]
    pd.DataFrame(
        {
            "SUBJECT_ID": 1,
            "CHARTDATE": pd.date_range("2101-01-01", periods=8),
            "CHARTTIME": None,
            "SPEC_TYPE_DESC": ["URINE"] * 7 + ["OF JANE ROE"],
            "ORG_NAME": [*names, None, None, None],
            "ISOLATE_NUM": 1,
            "AB_NAME": [None] * 4 + ["GENTAMICIN"] + [None] * 3,
            "INTERPRETATION": [None] * 4 + ["I"] + [None] * 3,
        }
    ).to_csv(download / "MICROBIOLOGYEVENTS.csv.gz", index=False)
    cohort = read_mimic(download, 3, cache=False)
    assert cohort.swabs["result"].tolist() == [0, 1, 1, 1, 1, 0, 0, 0]
    assert "JANE" not in " ".join(cohort.origin.notes)
    assert profile_isolates(cohort)["profile"].dropna().tolist() == ["AMR"]

    def results(*organisms):
        return narrow(cohort, organisms)["result"].fillna(-1).tolist()[:5]

    assert results("enterobacteriaceae") == [0, 0, 1, -1, 1]
    assert results("E. coli") == [0, -1, 0, -1, 1]
    findings = name_findings(cohort, Target(**default_target(3)))
    assert "unidentified_growth" in {finding.kind for finding in findings}


@pytest.mark.parametrize("experiment", ["gcn_paper", "gcn_paper_balanced"])
def test_the_studys_experiments_use_its_rule(cli, experiment):
    assert "rule: gcn_paper" in cli(f"train experiment={experiment} --cfg job")


def test_the_demo_layout_reads_as_the_full_one_does(download, tmp_path):
    for path in download.glob("*.gz"):
        header, rest = gzip.decompress(path.read_bytes()).split(b"\n", 1)
        (tmp_path / path.stem).write_bytes(header.lower() + b"\n" + rest)
    full, demo = (read_mimic(folder, 3, cache=False) for folder in (download, tmp_path))
    assert full.fingerprint == demo.fingerprint


def test_contacts_come_from_every_event_table(download):
    note = '"Seen.\n1,2,""ill"",\\\nBetter."'
    (download / "NOTEEVENTS.csv").write_text(
        f"SUBJECT_ID,CHARTDATE,CHARTTIME,CGID,TEXT\n1,2101-01-05,,7,{note}\n1,2101-01-06,,,{note}\n"
    )
    contacts = read_mimic(download, 3, cache=False).contacts
    visits = pd.read_csv(download / "DATETIMEEVENTS.csv.gz", dtype="str")
    expected = {(r.SUBJECT_ID, r.CGID, r.CHARTTIME[:10]) for r in visits.itertuples()}
    found = {(r.patient_id, r.staff_id, str(r.contact_at)[:10]) for r in contacts.itertuples()}
    assert found == expected | {("1", "7", "2101-01-05")}


def test_the_cache_is_private_reused_and_never_stale(download, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    cache, files = tmp_path / "cache" / "stm" / "mimic", set(download.iterdir())
    first = read_mimic(download, 3)
    entries = len(list(cache.iterdir()))
    assert cache.stat().st_mode & 0o777 == 0o700
    assert set(download.iterdir()) == files

    with monkeypatch.context() as patched:
        patched.setattr(scanning, "_run", None)
        again = read_mimic(download, 3, ReadOptions(result_delay_days=5))
    assert again.fingerprint == first.fingerprint
    assert again.origin.checksums == first.origin.checksums
    assert again.options.result_delay_days == 5

    edit(download / "PATIENTS.csv.gz", lambda table: table.assign(GENDER="F"))
    assert set(read_mimic(download, 3).patients["sex"]) == {"F"}
    assert len(list(cache.iterdir())) == entries


def test_a_missing_table_is_named_with_what_needs_it(download):
    (download / "MICROBIOLOGYEVENTS.csv.gz").unlink()
    with pytest.raises(InputError, match=r"MICROBIOLOGYEVENTS.*cultures"):
        read_mimic(download, 3, cache=False)


def test_the_wrong_release_is_noticed(download):
    with pytest.raises(InputError, match="data=mimic3"):
        read_mimic(download, 4, cache=False)


def test_a_bad_cell_is_refused(download):
    edit(download / "TRANSFERS.csv.gz", lambda table: table.assign(INTIME="soon"))
    with pytest.raises(InputError, match=r"TRANSFERS.*Line: 2.*intime"):
        read_mimic(download, 3, cache=False)


@pytest.mark.parametrize("share", [0.5, 0.7, 0.99])
def test_a_download_that_stopped_early_is_refused(download, share):
    path = download / "CHARTEVENTS.csv.gz"
    content = path.read_bytes()
    path.write_bytes(content[: int(share * len(content))])
    with pytest.raises(InputError, match="CHARTEVENTS"):
        read_mimic(download, 3, cache=False)
