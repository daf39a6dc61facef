"""The validated tables that every source becomes."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from stm.data.cohort.screens import CULTURE, sought_in
from stm.data.cohort.validate import Given, validate
from stm.data.options import ReadOptions
from stm.data.parsing.table import Source
from stm.data.schema import TABLES

FEATURE_TABLES = ("swabs", "stays", "patients", "rooms", "observations")


@dataclass(frozen=True)
class Origin:
    """Where a cohort came from.

    Attributes:
        checksums: File name -> SHA-256.
        notes: Plain sentences, free of ids, that a report must show.
        shifted_dates: Each patient's dates were moved, so order across patients is not real.
        unread: Files and sheets that lay beside the tables and were not read.
        count_intermediate: Whether the laboratory's I is non-susceptible, if its standard is known.
        only_if_identified: Targets for which growth that was not identified is a negative.
    """

    name: str = "tables"
    checksums: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    shifted_dates: bool = False
    unread: tuple[str, ...] = ()
    count_intermediate: bool | None = None
    only_if_identified: tuple[str, ...] = ()


class Cohort:
    """A hospital's swabs, and what is known of its patients and places.

    Takes DataFrames of text or typed cells, and raises `InputError` at the first mistake. Each
    attribute is then a DataFrame with all its columns, empty if it was not given, without repeated
    rows and in an order that does not depend on the input's. Ids and words are `str`, times are
    naive `datetime64[us]`, and `swabs.result` is 1, 0 or NaN. An event log, given as `moves`,
    becomes `stays`.

    Attributes:
        features: Table -> its feature columns.
        sources: Table -> its file, the row there of each row here, and what was left out.
        conventions: The `date_order` and `end_dates` that the tables follow, where they matter.

    Examples:
        >>> swabs = {"patient_id": ["A", "B"], "sampled_at": "2024-03-01", "result": ["pos", "neg"]}
        >>> Cohort(pd.DataFrame(swabs)).swabs["result"].tolist()
        [1.0, 0.0]
    """

    def __init__(
        self,
        swabs: Given,
        stays: Given = None,
        patients: Given = None,
        rooms: Given = None,
        observations: Given = None,
        contacts: Given = None,
        susceptibilities: Given = None,
        *,
        moves: Given = None,
        options: ReadOptions | None = None,
        origin: Origin | None = None,
    ) -> None:
        self.options = options or ReadOptions()
        self.origin = origin or Origin()
        given = (swabs, stays, patients, rooms, observations, contacts, susceptibilities)
        tables, features, self.conventions = validate(
            dict(zip(TABLES, given, strict=True), moves=moves),
            self.options,
            self.origin.shifted_dates,
        )
        self.swabs = tables["swabs"].cells
        self.stays = tables["stays"].cells
        self.patients = tables["patients"].cells
        self.rooms = tables["rooms"].cells
        self.observations = tables["observations"].cells
        self.contacts = tables["contacts"].cells
        self.susceptibilities = tables["susceptibilities"].cells
        self.features = {name: features[name] for name in FEATURE_TABLES}
        self.sources: dict[str, Source] = {name: table.source for name, table in tables.items()}

    def tables(self) -> dict[str, pd.DataFrame]:
        """Copies of the tables, as `Cohort(**tables, options=cohort.options)` takes them."""
        return {name: getattr(self, name).copy(deep=False) for name in TABLES}

    @cached_property
    def screens(self) -> list[str]:
        """What the swabs were screened for, if a column or the result's own header says."""
        header = self.sources["swabs"].headers.get("result", "")
        named = set(self.swabs["screened_for"].dropna().unique()) - {CULTURE}
        return sorted(named or sought_in(header))

    @cached_property
    def fingerprint(self) -> str:
        """SHA-256 of the validated content: equal for the same data in any form."""
        digest = hashlib.sha256()
        for name, table in self.tables().items():
            for column in table.columns if len(table) else ():
                codes, values = pd.factorize(table[column])
                if column == "strain" and not len(values):  # Stored runs' fingerprints lack it.
                    continue
                digest.update(repr((name, column, len(table), len(values))).encode())
                digest.update(codes.astype(np.int64).tobytes())
                if values.dtype == "str":
                    digest.update(repr(values.tolist()).encode())
                else:
                    digest.update(values.to_numpy().tobytes())
        return digest.hexdigest()

    def __repr__(self) -> str:
        sizes = (f"{len(table):,} {name}" for name, table in self.tables().items() if len(table))
        return f"Cohort({', '.join(sizes)})"
