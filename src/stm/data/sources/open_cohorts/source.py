"""An open cohort as a source: `data=kpc_ltach`."""

import logging
from pathlib import Path

from stm.data.cohort.cohort import Cohort, Origin
from stm.data.options import ReadOptions
from stm.data.sources.cache import cache_folder
from stm.data.sources.open_cohorts.published import COHORTS, Published
from stm.errors import InputError, is_disk_full, unknown

GITHUB = "https://raw.githubusercontent.com"


def open_cohort(
    name: str,
    cache: str | Path | None = None,
    mirror: str = GITHUB,
    options: ReadOptions | None = None,
) -> Cohort:
    """A published cohort, which is downloaded from its authors unless the cache has it.

    Args:
        name: `kpc_ltach`, `neonatal_esbl` or `cattle_o157`.
        cache: the folder that keeps the published file; by default `~/.cache/stm/cohorts`.
        mirror: a server that has the file at `/REPOSITORY/COMMIT/PATH`.
        options: how its tables are read.
    """
    if name not in COHORTS:
        raise unknown("open cohort", name, COHORTS)
    if not isinstance(cache, str | Path | None):
        raise InputError(f"data.cache is '{cache}'. For an open cohort, give a folder.")
    published = COHORTS[name]
    folder = cache_folder("cohorts") if cache is None else Path(cache).expanduser()
    file = _fetch(published, folder.absolute(), mirror.rstrip("/"))
    origin = Origin(name, {file.name: published.sha256}, published.notes)
    return Cohort(**published.reshape(file), options=options, origin=origin)


def _fetch(published: Published, folder: Path, server: str) -> Path:
    import pooch

    url = f"{server}/{published.repository}/{published.commit}/{published.path}"
    file, checksum = folder / Path(published.path).name, f"sha256:{published.sha256}"
    # A file that is there is the user's to remove, whatever it holds.
    if file.exists() and pooch.file_hash(str(file)) != published.sha256:
        raise InputError(
            f"{file} is not the published file: its SHA-256 should be {published.sha256}.\n"
            f"Remove it, or replace it with {url}"
        )
    log = pooch.get_logger()
    level = log.level
    log.setLevel(logging.WARNING)
    try:
        return Path(pooch.retrieve(url, checksum, file.name, folder))
    except (OSError, ValueError) as error:
        if is_disk_full(error):
            raise
        altered = "SHA256" in str(error)
        reason = "it is not the file that was published" if altered else type(error).__name__
        raise InputError(
            f"{file.name} could not be downloaded ({reason}). On a machine with a network, get\n"
            f"{url}\nand put it here as\n{file}"
        ) from error
    finally:
        log.setLevel(level)
