"""How transmission and importation rise and fall, by day and ward."""

import numpy as np

from stm.data.simulation.hospital import Hospital

_WAVES = 8


class Levels:
    """Each array is `[day since the warm-up began, ward]`.

    Attributes:
        transmission: the factor on every hazard but the outbreak's.
        importation: the factor on a new patient's chance of arriving as a carrier.
        outbreak: the rate that the outbreak's source adds.
    """

    def __init__(self, hospital: Hospital, rng: np.random.Generator) -> None:
        self._hospital, self._rng = hospital, rng
        self._day = day = np.arange(-hospital.warm_up_days, hospital.days)[:, None]
        change = np.where(day >= hospital.change_at * hospital.days, hospital.change_factor, 1.0)
        drift = self._drift(hospital.hospital_drift, 1)
        drift = drift * self._drift(hospital.ward_drift, hospital.wards)
        outside = self._drift(hospital.importation_drift, 1)
        calendars = hospital.wards if hospital.spells_by == "ward" else 1
        spells = np.stack([self._spells() for _ in range(calendars)], axis=1)
        spells = np.broadcast_to(spells, drift.shape)
        self.transmission = change * drift * spells
        self.importation = change * outside * spells**hospital.spell_importation
        since = day - hospital.outbreak_start
        struck = np.arange(hospital.wards) == hospital.outbreak_ward - 1
        self.outbreak = hospital.outbreak_rate * (
            struck & (since >= 0) & (since < hospital.outbreak_days)
        )

    def _drift(self, spread: float, curves: int) -> np.ndarray:
        """Smooth factors with a mean of about one. A sum of random waves is nearly Gaussian."""
        speeds = self._rng.normal(0, 1 / self._hospital.drift_days, (_WAVES, curves))
        phases = self._rng.uniform(0, 2 * np.pi, (_WAVES, curves))
        waves = sum(np.cos(self._day * speeds[k] + phases[k]) for k in range(_WAVES))
        return np.exp(spread * np.sqrt(2 / _WAVES) * waves - spread**2 / 2)

    def _spells(self) -> np.ndarray:
        """Each day's factor, in spells that are quiet, surging or ordinary."""
        hospital, rng, days = self._hospital, self._rng, len(self._day)
        lengths = rng.uniform(0.5, 1.5, int(2 * days / hospital.spell_days) + 2)
        ends = (np.cumsum(lengths) - rng.random() * lengths[0]) * hospital.spell_days
        kind = rng.random(len(ends))[np.searchsorted(ends, np.arange(days))]
        loud = np.where(kind >= 1 - hospital.surge_share, hospital.surge_factor, 1.0)
        return np.where(kind < hospital.quiet_share, hospital.quiet_factor, loud)
