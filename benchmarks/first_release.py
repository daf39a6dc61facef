"""The code of release 0.1.0, to run beside today's. It needs this repository's history."""

import io
import os
import subprocess
import sys
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

COMMIT = "89d0ccb"


@contextmanager
def first_release() -> Iterator[dict[str, str]]:
    """The environment in which `python -m stm` is that release."""
    archive = subprocess.run(["git", "archive", COMMIT], check=True, capture_output=True).stdout
    with TemporaryDirectory() as folder, tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder, filter="data")
        Path(folder, "configs").rename(Path(folder, "src/stm/configs"))  # As installing it would.
        subprocess.run([sys.executable, "-m", "compileall", "-q", f"{folder}/src"], check=True)
        yield os.environ | {"PYTHONPATH": str(Path(folder, "src"))}
