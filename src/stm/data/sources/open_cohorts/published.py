"""Each open cohort's file, and what a reader of its scores must know."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from stm.data.sources.open_cohorts import reshaping


@dataclass(frozen=True)
class Published:
    """A file at a fixed commit on GitHub.

    Attributes:
        artefacts: what the way in which it was gathered or published does to scores.
    """

    repository: str
    commit: str
    path: str
    sha256: str
    reshape: Callable[[Path], dict[str, pd.DataFrame]]
    credit: str
    licence: str
    artefacts: str

    @property
    def notes(self) -> tuple[str, str]:
        source = f"github.com/{self.repository}, commit {self.commit[:7]}"
        return f"Data: {self.credit} ({source}). Licence: {self.licence}.", self.artefacts


COHORTS = {
    "kpc_ltach": Published(
        "theabhirath/transclust",
        "b11f8a4bd4cd5c5533096b221ab4d8d22df0a014",
        "inst/extdata/example.RData",
        "9a57b685ccb3d7c34794b6aa7a3e7f2b209e167ef6e3c5884b987e784c9bd797",
        reshaping.kpc_ltach,
        "KPC-producing K. pneumoniae in a long-term acute care hospital, from Hawken et al., "
        "Lancet Microbe 2022",
        "MIT",
        "Only patients who were positive at some time have stays, so a stay foretells a positive "
        "and flatters every model. Dates are day numbers, counted from 2000-01-01.",
    ),
    "neonatal_esbl": Published(
        "tc13/transmission-dynamics-klebsiella",
        "ac1d6a3dc7ccba7b5f8f8481209a326bb07c325a",
        "Data/klebsiella_acquisition_reproducible.csv",
        "daad376208817a2ba69d616e9adbaaae7a97292ab132315b88f29b5192d4ceeb",
        reshaping.neonatal_esbl,
        "ESBL K. pneumoniae in a neonatal unit in Cambodia, from Crellen et al., eLife 2019; the "
        "data are those of B. Cooper, P. Turner and C. Turner",
        "MIT",
        "Infants who came in as carriers were left out, so first swabs are nearly all negative, "
        "and that accounts for most of any AUROC. A record ends at its first positive.",
    ),
    "cattle_o157": Published(
        "ptouloupou/epiPOMS",
        "1ddb5eaf034c78ff84e5103eb347699f39b1210b",
        "data/Ecoliepidata.rda",
        "9b6ca2219fd116a44f7f5eee0831f3117f5d8acfb22161f15e0494535d414b4c",
        reshaping.cattle_o157,
        "E. coli O157:H7 in 20 pens of cattle, from P. Touloupou and S. Spencer",
        "GPL-3",
        "These are cattle, with pens for rooms, and their stays are constructed to span the study. "
        "Dates are day numbers, counted from 2000-01-01.",
    ),
}
