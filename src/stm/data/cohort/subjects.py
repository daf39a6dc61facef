"""Deciding whether a row is about a patient, a bed or a room."""

import re

import numpy as np
import pandas as pd

from stm.data.cohort.options import ReadOptions
from stm.data.cohort.schema import SUBJECT_IDS, normalise
from stm.data.cohort.table import Table, quote_all
from stm.data.cohort.words import look_up, word_pairs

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


def is_body_site(site: str) -> bool:
    """Every word must fit, or a hand rail and a urine bottle would pass."""
    words = set(re.findall(r"[^\W\d_]+", site.casefold()))
    return bool(words & BODY_SITES) and words <= _BODY_WORDS


def settle_subjects(table: Table, options: ReadOptions) -> None:
    """Fill the `subject` column: from the row, else from its site, else from its first id."""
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


def _by_site(table: Table, several_ids: np.ndarray, options: ReadOptions) -> pd.Series:
    option = "data.subject_by_site"
    pairs = [
        (normalise(site) if isinstance(site, str) else site, subject)
        for site, subject in word_pairs(options.subject_by_site, list(SUBJECT_IDS), option)
    ]
    sites = table.cells["site"]
    names = sites.dropna().unique()
    mapped = {site: look_up(normalise(site), pairs, option) for site in names}
    subjects = table.cells["subject"].fillna(sites.map(mapped).astype("str"))
    elsewhere = sites.isin([site for site in names if not is_body_site(site)])
    unclear = (elsewhere & subjects.isna()).to_numpy() & several_ids
    if unclear.any():
        found = sites[unclear].unique()
        table.refuse(
            unclear,
            "site",
            "the row has several ids and {} is not a known body site, so it is unclear what "
            "was swabbed",
            f"Map each of {quote_all(found)} to patient, bed or room, "
            f"as in {option}.{normalise(found[0])[:40]}=bed.",
        )
    return subjects
