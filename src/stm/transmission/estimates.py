"""A posterior as the tables of `stm transmission`."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binom

from stm.data.cohort.checks.finding import Finding
from stm.data.cohort.time_rule import dates_of
from stm.data.privacy import LEAST_PATIENTS, patients_of
from stm.data.record.record import Record
from stm.transmission.hindcast import new_results
from stm.transmission.posterior.chain import FALSE, IMPORTED
from stm.transmission.posterior.history import History
from stm.transmission.posterior.sampler import Posterior, by_route
from stm.transmission.rates import ROUTES

SHARE = "share of "
LARGEST_R_HAT, FEWEST_DRAWS = 1.05, 100
FEW = 30
"""With fewer arrivals, or repeat swabs, what rests on them is mostly its prior."""
_MONDAY = 4


@dataclass(frozen=True, eq=False)
class TransmissionFit:
    """How the organism spreads in one cohort. Each table is the file of its name.

    Attributes:
        parameters: `parameter`, `estimate`, `ci_low`, `ci_high`, `r_hat` and `effective_draws`.
        routes: each `route` and its `share` of the acquisitions, likewise; largest first.
        alerts: `ward_id`, `raised`, `since`, `observed`, `expected` and `ended`.
        cases: for each patient found positive, the chance that it was `imported`, and the likeliest
            `day`, `ward_id` and `route` if it was `acquired`.
        curves: the first positives of each `ward_id` and `week`, by origin, and those `expected`.
        weeks: each week's `positives`, and those `expected` of the fitted model.
        draws: of the posterior, by chain and draw.
        patients, arrivals: how many there were, and how many came after swabbing began.
        small_wards: those of fewer than five patients, which the page does not name.
    """

    parameters: pd.DataFrame
    routes: pd.DataFrame
    alerts: pd.DataFrame
    cases: pd.DataFrame
    curves: pd.DataFrame
    weeks: pd.DataFrame
    draws: pd.DataFrame
    as_of: str
    patients: int
    arrivals: int
    small_wards: list[str]
    notes: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    output_dir: Path | None = None

    @property
    def unsettled(self) -> list[str]:
        """The estimates on which the chains disagree, or that rest on few effective draws."""
        shares = self.routes.assign(parameter=SHARE + self.routes["route"])
        both = pd.concat([self.parameters, shares])
        poor = (both["r_hat"] > LARGEST_R_HAT) | (both["effective_draws"] < FEWEST_DRAWS)
        return both["parameter"][poor].tolist()

    @property
    def converged(self) -> bool:
        return not self.unsettled

    def __repr__(self) -> str:
        tables = (each.iloc[:rows, :4] for each, rows in ((self.parameters, 3), (self.routes, 6)))
        state = "converged" if self.converged else "not converged"
        head = f"TransmissionFit on {self.as_of}: {len(self.cases):,} cases, {state}"
        body = (table.round(3).to_string(index=False) for table in tables)
        return "\n".join([head, *body, f"Alerts: {len(self.alerts)}"])


def estimate_tables(
    record: Record, history: History, posterior: Posterior
) -> dict[str, pd.DataFrame]:
    """Estimates are posterior means, so that shares add up to one."""
    draws = posterior.draws
    bounds = draws.quantile([0.025, 0.975]).set_axis(["ci_low", "ci_high"]).T
    summary = pd.concat([draws.mean().rename("estimate"), bounds, posterior.diagnostics()], axis=1)
    is_share = summary.index.str.startswith(SHARE)
    routes = summary[is_share].rename(
        columns={"estimate": "share"}, index=lambda name: name.removeprefix(SHARE)
    )
    cases = _cases(record, history, posterior)
    return {
        "parameters": summary[~is_share].reset_index(names="parameter"),
        "routes": routes.sort_values("share", ascending=False).reset_index(names="route"),
        "cases": cases,
        "curves": _curves(record, history, cases),
        "weeks": _weeks(history, posterior),
        "draws": draws,
    }


def small_wards(record: Record, history: History) -> list[str]:
    seen = pd.concat([history.table, history.results], join="inner").query("ward >= 0")
    sizes = patients_of(seen["ward"], seen["entity"])
    return record.entities.name[sizes.index[sizes < LEAST_PATIENTS]].tolist()


def _week(days: pd.Series) -> pd.Series:
    return dates_of(days - (days - _MONDAY) % 7).rename("week")


def _cases(record: Record, history: History, posterior: Posterior) -> pd.DataFrame:
    tally, names = posterior.tally, record.entities.names
    firsts = history.results.query("result == 1").drop_duplicates("entity").set_index("entity")
    origin = tally.origin[history.days.found >= 0]
    routes, acquired = by_route(origin), origin[:, :IMPORTED].sum(1)
    days = history.table.assign(chance=tally.acquired).query("chance > 0")

    def likeliest(column: str) -> pd.Series:
        chances = days.groupby(["entity", column], as_index=False)["chance"].sum()
        best = chances.sort_values("chance", kind="stable").groupby("entity")[column].last()
        return best.reindex(firsts.index).where(acquired >= 0.01)

    day = likeliest("day")
    cases = {
        "patient_id": names(firsts.index.to_numpy()),
        "found_on": dates_of(firsts["day"]),
        "found_in": names(firsts["ward"].to_numpy()),
        "imported": origin[:, IMPORTED],
        "acquired": acquired,
        "false_positive": origin[:, FALSE],
        "day": dates_of(day),
        "ward_id": names(likeliest("ward").fillna(-1).to_numpy(np.int64)),
        "route": pd.Series(np.take(ROUTES, routes.argmax(1)), day.index).where(day.notna()),
        "route_chance": np.where(day.notna(), routes.max(1) / acquired.clip(0.01), np.nan),
    }
    return pd.DataFrame(cases).sort_values("found_on", kind="stable", ignore_index=True)


def _curves(record: Record, history: History, cases: pd.DataFrame) -> pd.DataFrame:
    results = record.view(new_results)
    results = results[results["tested"] & (results["known"] <= history.day)]
    due = {
        "ward_id": record.entities.names(results["ward"].to_numpy()),
        "expected": results["risk"],
    }
    found = cases[["imported", "acquired", "false_positive"]].assign(
        ward_id=cases["found_in"], week=cases["found_on"].dt.to_period("W").dt.start_time, cases=1
    )
    both = pd.concat([found, pd.DataFrame(due).assign(week=_week(results["day"]))])
    sums = both.groupby(["ward_id", "week"], dropna=False, as_index=False).sum()
    return sums.astype({"cases": int})


def _weeks(history: History, posterior: Posterior) -> pd.DataFrame:
    """The interval is that of the binomial with the same mean and variance."""
    chance = posterior.tally.positive
    tests = {"swabs": 1, "positives": history.tests.positive, "expected": chance, "both": chance**2}
    weeks = (
        pd.DataFrame(tests)[history.tests.site >= 0].groupby(_week(history.results["day"])).sum()
    )
    trials = np.ceil(weeks["expected"] ** 2 / weeks.pop("both") - 1e-9)
    low, high = binom.interval(0.95, trials, weeks["expected"] / trials)
    return weeks.assign(ci_low=low, ci_high=high).reset_index()
