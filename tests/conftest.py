import gc
import shlex
from pathlib import Path

import pytest
from hypothesis import HealthCheck, Phase, settings

settings.register_profile(
    "quick",
    deadline=None,
    derandomize=True,
    phases=[Phase.explicit, Phase.generate],
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
gc.set_threshold(100_000)  # As the command line does.


@pytest.fixture(scope="session")
def real_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the open cohorts are not in ../shared/data")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """MIMIC's extracts would otherwise be left in the home folder."""
    import matplotlib

    with pytest.MonkeyPatch.context() as patch:
        # Or else matplotlib would list the fonts again.
        patch.setenv("MPLCONFIGDIR", matplotlib.get_cachedir())
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, checks its exit status, and returns its output."""
    from stm.cli.main import main

    def run(line, status=0):
        try:
            main(shlex.split(line))
            code = 0
        except SystemExit as stop:
            code = stop.code
        output = "".join(capsys.readouterr())
        assert code == status, output
        assert "Traceback" not in output
        return output

    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    return run


@pytest.fixture
def no_page(monkeypatch):
    """Drawing report.html takes longer than a small study."""
    monkeypatch.setattr("stm.report.page.write_page", lambda comparison: None)


@pytest.fixture(scope="session")
def small_ward(tmp_path_factory):
    """The folder of a simulated ward with swabs of patients, beds and rooms."""
    import stm

    folder = tmp_path_factory.mktemp("cohorts") / "ward"
    stm.simulate(folder, "paper", seed=1, days=120, stay_days=40)
    return folder


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no CUDA device")
