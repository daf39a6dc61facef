"""The ids and dates under which the simulator's numbers appear in tables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from stm.data.simulation.layout import Layout
from stm.data.simulation.patient import NEVER

FIRST_DAY = np.datetime64("2024-01-01", "us")


def dates(days: np.ndarray, hours: np.ndarray | float = 0.0) -> np.ndarray:
    """Day numbers as times, to the minute; `NEVER` is a gap."""
    never = days >= NEVER
    minutes = np.where(never, 0, days).astype(np.int64) * 1440 + np.int64(np.multiply(hours, 60))
    return np.where(never, np.datetime64("NaT", "us"), FIRST_DAY + minutes.astype("m8[m]"))


def words(vocabulary: Sequence[str], numbers: np.ndarray) -> Any:
    """A text column; -1 is a gap."""
    return pd.array(vocabulary, dtype="str").take(numbers, allow_fill=True)


def columns(rows: Sequence[Sequence[int]], width: int) -> np.ndarray:
    """A log of integer rows, transposed for unpacking, even when it is empty."""
    return np.array(rows, dtype=np.int64).reshape(-1, width).T


def numbered(prefix: str, count: int, width: int) -> list[str]:
    """The width is fixed so that an id does not depend on how long the simulation runs."""
    return [f"{prefix}{number:0{width}}" for number in range(1, count + 1)]


class Names:
    def __init__(self, layout: Layout, patients: int) -> None:
        self.layout = layout
        self.patients = numbered("P", patients, 5)
        self.wards = numbered("W", layout.ward_of_bed[-1] + 1, 2)
        self.rooms = numbered("R", layout.rooms, 3)
        self.beds = numbered("B", layout.beds, 4)
        self.staff = numbered("S", layout.staff, 3)

    def places(self, beds: np.ndarray) -> dict[str, Any]:
        return {
            "ward_id": words(self.wards, self.layout.ward_of_bed[beds]),
            "room_id": words(self.rooms, self.layout.room_of_bed[beds]),
            "bed_id": words(self.beds, beds),
        }
