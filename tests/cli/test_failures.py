"""Trouble around the program ends in a sentence, never a traceback."""

import os
import resource
import signal
import subprocess
import sys

import pytest

from stm.errors import WorkerKilled
from stm.study.workers import spread


def stm(*words, **options):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    done = subprocess.run([sys.executable, "-m", "stm", *words], **streams | options)
    assert b"Traceback" not in (done.stderr or b"") and b"Exception" not in (done.stderr or b"")
    return done


def test_text_that_windows_1252_lacks_is_still_printed():
    script = "from stm.terminal import Terminal; Terminal().say('\\u22120.05 in \\u5185')"
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert subprocess.check_output([sys.executable, "-c", script], env=env) == b"-0.05 in \\u5185\n"


@pytest.mark.parametrize("words", [["--help"], ["check", "data=simulated"]])
def test_a_closed_pipe(words):
    read, write = os.pipe()
    os.close(read)
    assert stm(*words, stdout=write).returncode == 0
    os.close(write)


def test_a_full_disk_while_writing_the_workbook(tmp_path, small_ward):
    def small_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))

    words = ["predict", "model=stm_gnn_pretrained", f"data.path={small_ward}", "output_dir=list"]
    done = stm(*words, cwd=tmp_path, preexec_fn=small_files)
    assert done.returncode == 1 and b"The disk is full" in done.stderr
    assert not list(tmp_path.glob("list/*.xlsx"))


@pytest.mark.parametrize("forks", [True, False])
def test_a_killed_worker(monkeypatch, forks):
    monkeypatch.setattr("stm.study.workers.can_fork", lambda: forks)
    assert sorted(spread(pow, [(2, 3), (3, 2)], [1, 1], 2, None)) == [8, 9]
    with pytest.raises(WorkerKilled, match="jobs=1"):
        list(spread(signal.raise_signal, [(signal.SIGKILL,)] * 2, [1, 1], 2, None))
