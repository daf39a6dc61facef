import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_file(tmp_path):
    leftovers = shutil.ignore_patterns("__pycache__", "*.egg-info", ".*")
    for name in ("src", "configs"):
        shutil.copytree(ROOT / name, tmp_path / name, ignore=leftovers)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, tmp_path)
    expected = {
        file.relative_to(tmp_path).as_posix().removeprefix("src/").replace("configs", "stm/configs")
        for file in tmp_path.glob("*/**/*")
        if file.is_file()
    }
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], cwd=tmp_path, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("stm/")} == expected
