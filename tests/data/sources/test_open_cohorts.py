import hashlib
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from pandas.testing import assert_frame_equal

from stm import InputError
from stm.data import open_cohort, read_cohort
from stm.data.sources.open_cohorts.published import COHORTS

INFANTS = b"""id,date,rectal.swab,k_pneumoniae.colonised,sex,gestation.cat,age.entry,severe,\
e_coli.colonised_entry,nurses_NU,imipenem_mono.48hrs,probio
A,2013-01-01,1,0,Male,Term,1,0,0,3,0,Yes
A,2013-01-02,0,0,Male,Term,1,0,0,4,1,Yes
A,2013-01-05,1,1,Male,Term,1,0,0,2,0,Yes
B,2013-01-06,1,0,Female,Term,2,1,0,2,0,No
"""


@pytest.fixture
def server(tmp_path):
    """Returns the address of a local server, and a function that publishes a cohort's file."""
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()

        def publish(name, content):
            each = COHORTS[name]
            file = tmp_path / "served" / each.repository / each.commit / each.path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
            return file

        yield f"http://127.0.0.1:{http.server_port}", publish
        http.shutdown()


@pytest.fixture
def infants(monkeypatch):
    pinned = replace(COHORTS["neonatal_esbl"], sha256=hashlib.sha256(INFANTS).hexdigest())
    monkeypatch.setitem(COHORTS, "neonatal_esbl", pinned)


@pytest.mark.parametrize("name", COHORTS)
def test_each_equals_the_tables_that_were_reshaped_independently(name, real_data, server, tmp_path):
    address, publish = server
    publish(name, (real_data / "published" / COHORTS[name].path.split("/")[-1]).read_bytes())
    ours, theirs = (
        open_cohort(name, tmp_path, address),
        read_cohort(real_data / name.replace("_", "-")),
    )
    for table, rows in theirs.tables().items():
        assert_frame_equal(ours.tables()[table], rows)
    assert (ours.fingerprint, ours.features) == (theirs.fingerprint, theirs.features)


def test_it_is_fetched_once_reshaped_and_credited(infants, server, cli):
    address, publish = server
    served = publish("neonatal_esbl", INFANTS)
    shown = cli(f"check data=neonatal_esbl data.mirror={address} data.cache=kept")
    assert all(words in shown for words in ("Crellen", "Licence: MIT", "were left out"))
    served.unlink()
    cohort = open_cohort("neonatal_esbl", "kept", address)
    assert cohort.swabs["result"].tolist() == [0, 1, 0]
    assert (cohort.stays["end"] - cohort.stays["start"]).dt.days.tolist() == [2, 1, 1]
    assert "probio" not in cohort.patients and "imipenem_mono_48hrs" in cohort.observations


@pytest.mark.parametrize("served", [None, INFANTS + b"C"])
def test_a_failed_download_says_what_to_put_where(infants, server, tmp_path, served):
    address, publish = server
    if served:
        publish("neonatal_esbl", served)
    file = tmp_path / "kept" / "klebsiella_acquisition_reproducible.csv"
    with pytest.raises(InputError, match="not the file" if served else "HTTPError") as refusal:
        open_cohort("neonatal_esbl", file.parent, address)
    assert str(refusal.value).endswith(f"\n{file}") and not list(file.parent.iterdir())
    assert f"{COHORTS['neonatal_esbl'].commit}/Data/{file.name}" in str(refusal.value)

    file.write_bytes(b"something of the user's")
    with pytest.raises(InputError, match="not the published file"):
        open_cohort("neonatal_esbl", file.parent, address)
    assert file.read_bytes() == b"something of the user's"
    file.write_bytes(INFANTS)
    assert len(open_cohort("neonatal_esbl", file.parent, address).swabs) == 3
