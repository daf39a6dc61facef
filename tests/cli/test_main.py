import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from stm.catalogue import names


def config_of(cli, options):
    return yaml.safe_load(cli(f"train --cfg job {options}"))


def test_help_lists_the_choices_and_imports_nothing_heavy():
    script = (
        "import sys; from stm.cli.main import main; main(['--help']); main(['train', '-h']);"
        "assert not {'hydra', 'numpy', 'pandas', 'torch', 'yaml'} & set(sys.modules)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    )
    assert all(name in done.stdout for name in [*names("model"), *names("experiment")])
    assert "cv.test_share=0.5" in done.stdout


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("trian", "Did you mean 'train'?"),
        ("train", "data.path=FOLDER_OR_FILE"),
        ("train model=stmgnn", "Did you mean 'stm_gnn'?"),
        ("train experiment=quikstart", "Did you mean 'quickstart'?"),
        ("train path=ward", "Did you mean 'data.path'?"),
        ("train -m model=gat,lstm tuning.trails=3", "Did you mean 'tuning.trials'?"),
        ("train -m model=logistic,knn model.n_neighbours=3", "Did you mean 'n_neighbors'?"),
        ("train -m model=gat,lstm data.path=nowhere", "no file or folder at nowhere"),
        ("train model=gat,lstm", "Add -m"),
        ("train model=logistic model.C=big", "model.C is 'big'"),
        ("train seed=one", "whole number"),
        ("train tuning=3", "such as tuning.batch"),
        ("train data.pth=ward", "Did you mean 'data.path'?"),
        ("train output_dir=${sede}", "'sede' not found"),
        ("train --config-name absent", "absent.yaml cannot be read"),
        ("train -m experiment=routes,quickstart", "one experiment at a time"),
        ("train hydra.mode=MULTIRUN", "has no option"),
        ("predict run=x tuning.trials=3", "has no option 'tuning.trials'"),
        ("explain run=x top=many", "top is 'many'"),
        ("report", "runs=[DIR,...]"),
        ("train --seed=3", "such as seed=3"),
        ("train data.path= ward", "has no value"),
        ("train hydra.launcher.partition=a", "hydra/launcher=submitit_slurm"),
        ("check data.path=x data.features=age", "data.features.NAME=VALUE"),
        ("check data.path=x data.limits.rows=many", "must be a number"),
        ("predict data.path=x", "run=OUTPUT_DIR"),
        ("predict run=x asof=2024-01-01", "Did you mean 'as_of'?"),
        ("evaluate model=logistic data.path=x", "run="),
        ("simulate", "output_dir=NEW_FOLDER"),
        ("simulate output_dir=x transfers=50", "data=mimic3"),
    ],
)
def test_a_mistake_is_refused_once_and_writes_nothing(cli, line, said):
    output = cli(line, 2)
    assert output.startswith("stm: ")
    assert output.count(said) == 1
    assert len(output.splitlines()) <= 3
    assert not list(Path().iterdir())


@pytest.mark.parametrize("name", ["Ward 3 (été) [new], b", "[2024]", "a=b ${x} it's", "010"])
def test_any_path_is_taken_as_typed(cli, small_ward, name):
    shutil.copytree(small_ward, name)
    assert "swabs.csv" in cli(f"check -m {shlex.quote(f'data.path={name}')}")


def test_any_header_reaches_the_config_as_typed(cli):
    @settings(max_examples=8)
    @given(st.text("aé01 ,:=$*?\\(){}[]'no", min_size=1).map(lambda text: f"x{text}x"))
    def check(text):
        options = [f"data.screened_for={text}", f"data.columns.result={text}"]
        data = config_of(cli, shlex.join(options))["data"]
        assert data["screened_for"] == data["columns"]["result"] == text

    check()


def test_the_documented_forms_of_data_options(cli):
    typed = """data.columns.patient_id='[MRN, Patient No]' data.columns.stays.start=Date
        data.columns.swabs.site=null data.words.negative=[no,010] 'data.words.positive=["a, b"]'
        'data.subject_by_site.bed rail=bed' 'data.subject_by_site={sink:room}'
        data.tables.rooms=null data.features.swabs=[Temp] 'data.ignore=[Notes (old)]'
        data.missing=[?,-99] data.result_delay_days=3 data.fixed_layout=true
        data.limits.years=80"""
    assert config_of(cli, typed)["data"] == {
        "source": "stm.data.read_cohort",
        "path": None,
        "columns": {
            "patient_id": ["MRN", "Patient No"],
            "stays": {"start": "Date"},
            "swabs": {"site": None},
        },
        "words": {"negative": ["no", "010"], "positive": ["a, b"]},
        "subject_by_site": {"bed rail": "bed", "sink": "room"},
        "tables": {"rooms": None},
        "features": {"swabs": ["Temp"]},
        "ignore": ["Notes (old)"],
        "missing": ["?", "-99"],
        "result_delay_days": 3,
        "fixed_layout": True,
        "limits": {"years": 80},
    }


def test_pasting_each_suggested_fix_ends_in_a_cohort(cli):
    Path("swabs.csv").write_text(
        "patient_id,bed_id,Sampled (on),result,site,screened_for\n"
        "1,A,03/02/2021,a trouvé,Bed rail,CPE (rectal)\n"
        "2,B,04/02/2021,negative,nose,CPE (rectal)\n"
        "3,B,04/02/2021,negative,nose,MRSA\n",
        encoding="utf-8",
    )
    line = "check data.path=swabs.csv"
    for _ in range(5):
        line += " " + re.search(r"'data\.[^']+'|data\.[\w.]+=\w+", cli(line, 2))[0]
    assert "swabs: 2 rows" in cli(line)


def test_empty_and_long_lists(cli):
    sites = [f"site number {number}" for number in range(40)]
    target = config_of(cli, f"target.organisms=[] 'target.sites=[{','.join(sites)}]'")["target"]
    assert (target["organisms"], target["sites"]) == ([], sites)


def test_a_packaged_name_never_hides_the_users_file(cli):
    Path("configs/model").mkdir(parents=True)
    for name in ("gat", "mine"):
        Path(f"configs/model/{name}.yaml").write_text("defaults: [lstm]\nepochs: 7\n")
    assert "would hide it" in cli("train model=gat", 2)
    for choice in ("configs/model/gat.yaml", "mine"):
        model = config_of(cli, f"model={choice}")["model"]
        assert (model["_target_"], model["epochs"]) == ("stm.models.lstm.AttentionLSTM", 7)


def test_simulated_mimic_is_recognised_and_isolates_are_never_replaced(cli):
    for seed in (1, 2):
        cli(f"simulate data=mimic3 transfers=200 seed={seed} output_dir=m{seed}")
    assert config_of(cli, "data.path=m1")["target"]["unit"] == "stay"
    Path("both.yaml").write_text("sweep: {data.path: [m1, elsewhere]}")
    jobs = yaml.safe_load_all(cli("train experiment=both.yaml --cfg job"))
    assert [job["target"]["unit"] for job in jobs] == ["stay", "swab"]
    cli("check data.path=m1 output_dir=audit")
    before = Path("audit/isolates.csv").read_bytes()
    assert "differ in: data" in cli("check data.path=m2 output_dir=audit", 2)
    assert Path("audit/isolates.csv").read_bytes() == before
