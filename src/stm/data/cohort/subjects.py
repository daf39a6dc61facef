"""Deciding whether a row is about a patient, a bed or a room."""

import re

import numpy as np
import pandas as pd

from stm.data.options import ReadOptions
from stm.data.parsing.table import Table, quote_all
from stm.data.parsing.words import look_up, word_pairs
from stm.data.schema import SUBJECT_IDS, normalise

_BODY = """
abdomen abdominal abscess anal anus arm armpit ascites aspirate axilla axillae axillary bal bile
blood body bone bronchial bronchoalveolar buccal cerebrospinal cervical cervix cheek colostomy
conjunctiva csf ear endotracheal eye faecal faeces fecal feces finger foot forehead gastric
genital groin hairline hand hands inguinal leg meconium mouth nares naris nasal nasopharyngeal
nasopharynx nose nostril oral oropharyngeal oropharynx penile perianal perineal perineum
perirectal peritoneal pharyngeal pharynx pleural pus rectal rectum respiratory sacral sacrum
saliva skin sputum stoma stool throat tissue trachea tracheal tracheostomy ulcer umbilical
umbilicus urethra urethral urinary urine vagina vaginal wound
"""
_QUALIFIERS = """
and anterior both catheter combined culture deep fluid lavage left lower midstream of or peri
pooled right sample screen screening secretions site specimen superficial surgical swab swabs
tract upper
"""
BODY_SITES = frozenset(_BODY.split())
_BODY_WORDS = BODY_SITES | frozenset(_QUALIFIERS.split())
_SURFACES = r"""(?ix)\b(?:
    env|enviro\w*|surfaces?|umgebung\w*|ambient\w*|(?:bed|cot|hand|side)?\ ?rails?
    |sinks?|(?:wash)?basins?
    |showers?|sluice|toilets?|commodes?|bedpans?|mattress|pillows?|linen|doors?|handles?|curtains?
    |keyboards?|(?:tele)?phones?|monitors?|pumps?|trolleys?|lockers?|tables?|chairs?|switch|bell
    |stethoscopes?|equipment|faucets?|(?:waste)?water|staff|hcw|drain\ trap|floor\ drain|bed|room
)\b"""
_SURFACES_UNLESS_BODY = r"(?i)(?<!spinal )(?<!ascitic )(?<!pelvic )\b(?:taps?|floors?|walls?)\b"
_LEAST_RUN = 5
_OPTION = "data.subject_by_site"


def is_surface(site: str) -> bool:
    site = normalise(site).replace("_", " ")
    bodily = not BODY_SITES.isdisjoint(site.split())
    if bodily and re.search(r"\b(?:bed|room|surface)\b", site) and "rail" not in site:
        return False  # A wound bed, a skin surface, a nose swabbed in a side room.
    return bool(
        re.search(_SURFACES, site) or (re.search(_SURFACES_UNLESS_BODY, site) and not bodily)
    )


def is_body_site(site: str) -> bool:
    """Every word must fit, or a hand rail and a urine bottle would pass."""
    words = set(re.findall(r"[^\W\d_]+", site.casefold()))
    return bool(words & BODY_SITES) and words <= _BODY_WORDS


def settle_subjects(table: Table, options: ReadOptions) -> None:
    """Fill the `subject` column: from the row, else from its site, else from its first id."""
    if "site" in table.cells:
        table.drop((_mapped(table, options) == "ignore").to_numpy(), "of a site that is ignored")
    cells = table.cells
    filled = {subject: cells[column].notna().to_numpy() for subject, column in SUBJECT_IDS.items()}
    ids = np.sum(list(filled.values()), axis=0)
    present = [column for column in SUBJECT_IDS.values() if column in table.source.headers]
    table.refuse(
        ids == 0,
        next(iter(present), None),
        "the row has no patient, bed or room id (a blank or NA is a gap)",
        "Fill in the id, or remove the row.",
    )
    subjects = cells["subject"]
    if "site" in cells and subjects.isna().any():
        subjects = _by_site(table, ids > 1, options)
    if subjects.isna().any():
        _refuse_unfilled_ids(table, subjects.isna().to_numpy() & ~filled["patient"])
        first = np.argmax(list(filled.values()), axis=0)
        subjects = subjects.fillna(pd.Series(pd.array(list(filled), dtype="str").take(first)))
    for subject, column in SUBJECT_IDS.items():
        table.refuse(
            (subjects == subject).to_numpy() & ~filled[subject],
            column,
            f"the row is about a {subject}, but has no {column}",
            f"Fill it in, name its header with data.columns.{column}, or correct the subject.",
        )
    cells["subject"] = subjects


def _mapped(table: Table, options: ReadOptions) -> pd.Series:
    """What the user says that each row's site is of."""
    meanings = [*SUBJECT_IDS, "ignore"]
    pairs = [
        (normalise(site) if isinstance(site, str) else site, subject)
        for site, subject in word_pairs(options.subject_by_site, meanings, _OPTION)
    ]
    sites = table.cells["site"]
    mapped = {site: look_up(normalise(site), pairs, _OPTION) for site in sites.dropna().unique()}
    return sites.map(mapped).astype("str")


def _by_site(table: Table, several_ids: np.ndarray, options: ReadOptions) -> pd.Series:
    sites, has_patient = table.cells["site"], table.cells["patient_id"].notna()
    names = sites.dropna().unique()
    subjects = table.cells["subject"].fillna(_mapped(table, options))
    elsewhere = sites.isin([site for site in names if not is_body_site(site)])
    surface = sites.isin([site for site in names if is_surface(site)])
    table.refuse(
        subjects.isna() & sites.notna() & ~elsewhere & ~has_patient,
        "site",
        "{} is a body site, but the row has no patient_id",
        "If an id stands only on a patient's first row, fill it down.",
    )
    doubts = {
        "the row has several ids and {} is not a known body site, so it is unclear what "
        "was swabbed": elsewhere & several_ids,
        "{} sounds like a surface, but the row has only a patient_id": surface & has_patient,
    }
    for problem, doubtful in doubts.items():
        if (unclear := (doubtful & subjects.isna()).to_numpy()).any():
            found = sites[unclear].unique()
            table.refuse(
                unclear,
                "site",
                problem,
                f"Map each of {quote_all(found)} to patient, bed, room or ignore, "
                f"as in {_OPTION}.{normalise(found[0])[:40]}=bed.",
            )
    return subjects


def _refuse_unfilled_ids(table: Table, no_patient: np.ndarray) -> None:
    """Reports often name a patient on their first row alone, which leaves the bed's id as the
    first that is filled. Then no patient is named twice, and each blank row goes on in time."""
    cells = table.cells
    if (
        no_patient.sum() < _LEAST_RUN
        or no_patient[0]
        or cells["patient_id"].dropna().duplicated().mean() > 0.2
    ):
        return
    time = cells["sampled_at" if "sampled_at" in cells else "observed_at"]
    place = cells["room_id"].fillna("") + "|" + cells["bed_id"].fillna("")
    if ((time > time.shift()) & (place == place.shift()))[no_patient].mean() > 0.7:
        table.refuse(
            no_patient,
            "patient_id",
            "the row has no patient_id, and seems to go on with the patient above it",
            "Fill the ids down. If these rows are of beds or rooms, say so in a subject column.",
        )
