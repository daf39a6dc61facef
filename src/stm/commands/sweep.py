"""The jobs of a sweep: each has its own folder, and its failure is its own."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from stm.errors import InputError
from stm.output import write_text
from stm.study.run_folder import FAILED


@contextmanager
def keeping_failure(job: Path) -> Iterator[None]:
    """Write the reason into the job's folder, and let the sweep go on."""
    (job / FAILED).unlink(missing_ok=True)
    try:
        yield
    except Exception as error:
        reason = (
            str(error) if isinstance(error, InputError) else f"{error!r}\n{traceback.format_exc()}"
        )
        print(f"Job {job.name} failed: {reason}", file=sys.stderr)
        write_text(reason + "\n", job / FAILED)
