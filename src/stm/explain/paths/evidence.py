"""What known results say about when each patient carried the organism."""

import numpy as np
import pandas as pd

from stm.arrays import Floats, Ints


class Evidence:
    """Results sampled up to the last of `days`, from rows of `entity`, `day` and `positive`.

    Args:
        rates: the transmission model's, from `rates.named`.
    """

    def __init__(self, results: pd.DataFrame, days: Ints, rates: dict[str, float]) -> None:
        self.days, self.rates = days, rates
        sampled = results[results["day"] <= days[-1]]
        self._results = sampled.groupby(["entity", "day"], as_index=False)["positive"].max()
        positives = self._results[self._results["positive"]]
        self.first_positive = positives.groupby("entity")["day"].min()

    def by_day(self, entities: Ints) -> Floats:
        """[entity, day]: 1 for a positive, -1 for a negative, else 0. `entities` are sorted."""
        rows = self._of(entities)
        rows = rows[rows["day"] >= self.days[0]]
        grid = np.zeros((len(entities), len(self.days)))
        at = np.searchsorted(entities, rows["entity"]), rows["day"].to_numpy() - self.days[0]
        grid[at] = np.where(rows["positive"], 1, -1)
        return grid

    def acquiring(self, patient: int) -> Floats:
        """For each day, how well an acquisition then fits the negatives that came after it."""
        negative = self.by_day(np.array([patient]))[0] < 0
        missed = negative.sum() - np.cumsum(negative)
        return (1 - self.rates["sensitivity"]) ** missed * np.exp(
            (self.days - self.days[-1]) * self.rates["clearance"]
        )

    def carrying(self, patients: Ints, present: np.ndarray) -> Floats:
        """[patient, day]: the chance of carriage, by smoothing a two-state Markov chain."""
        results = self.by_day(patients)
        found, false, imported = (
            self.rates[name] for name in ("sensitivity", "false_positives", "importation")
        )
        odds = np.select(
            [results > 0, results < 0], [found / false, (1 - found) / (1 - false)], 1.0
        )
        stays = np.exp(-self.rates["clearance"])
        hazard = self.rates["background"] + imported * (self.rates["ward"] + self.rates["roommate"])
        # Outside the hospital, gains and losses balance at the rate of importation.
        gains = np.where(present, hazard, imported * (1 - stays))
        chance, expected = np.empty_like(odds), np.empty_like(odds)
        prior = self._before(patients)
        for day in range(len(self.days)):
            chance[:, day] = now = prior * odds[:, day] / (prior * odds[:, day] + 1 - prior)
            expected[:, day] = prior = now * stays + (1 - now) * gains[:, day]
        for day in range(len(self.days) - 2, -1, -1):
            then, prior = chance[:, day + 1], expected[:, day]
            chance[:, day] *= stays * then / prior + (1 - stays) * (1 - then) / (1 - prior)
        return chance

    def _before(self, patients: Ints) -> Floats:
        """The chance of carriage on the first day, from each patient's last result before it."""
        rows = self._of(patients)
        last = rows[rows["day"] < self.days[0]].drop_duplicates("entity", keep="last")
        remembered = np.exp((last["day"] - self.days[0]) * self.rates["clearance"])
        chance = np.full(len(patients), self.rates["importation"])
        shift = ((last["positive"] - self.rates["importation"]) * remembered).to_numpy(float)
        chance[np.searchsorted(patients, last["entity"])] += shift
        return chance

    def _of(self, entities: Ints) -> pd.DataFrame:
        return self._results[self._results["entity"].isin(entities)]
