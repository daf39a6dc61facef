"""Running the chains until they have enough effective draws, or have used their budget."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from stm.transmission.posterior import parameters as at
from stm.transmission.posterior.chain import Chain, Tally
from stm.transmission.posterior.convergence import diagnose
from stm.transmission.posterior.doses import add_up_doses, empty_draw
from stm.transmission.posterior.history import History
from stm.transmission.posterior.links import PATHWAYS
from stm.transmission.posterior.parameters import N_ROUTES, Priors
from stm.transmission.rates import MAX_SITES, ROUTES

CHAINS, WARM_UP, DRAWS = 2, 150, 400
MOST_SWEEPS, ONE_SWEEP_AT = 50, 1_000_000
"""A chain's budget for each effective draw that is asked for, and the patient-days at which it has
fallen to one sweep."""
_BATCH, _SOURCE_HAZARD = 50, 0.02


@dataclass(frozen=True)
class Posterior:
    """Attributes:
    draws: the parameters, each route's `share of ROUTE`, and the number of `acquisitions`,
        by chain and draw.
    routes: those that the cohort can show.
    tally: its means over the draws.
    """

    draws: pd.DataFrame
    routes: list[str]
    tally: Tally

    def diagnostics(self) -> pd.DataFrame:
        return _diagnostics(self.draws)


def sample(
    history: History,
    draws: int = DRAWS,
    seed: int = 0,
    progress: Callable[[float], None] = lambda done: None,
    priors: Priors | None = None,
) -> Posterior:
    """Args:
    draws: how many effective draws are wanted of every estimate.
    progress: is told the share of the work that is done.
    """
    priors = priors or priors_for(history)
    routes = [route for route, unit in zip(ROUTES, priors.unit, strict=False) if unit]
    chains = [Chain(history, priors, each) for each in np.random.SeedSequence(seed).spawn(CHAINS)]
    smaller = ONE_SWEEP_AT / len(history.table)
    usual, most = (draws * min(MOST_SWEEPS, each) for each in (smaller**0.75, smaller))
    done, needed = 0, WARM_UP + max(min(2 * draws, usual), _BATCH)
    with ThreadPoolExecutor(CHAINS) as threads:
        while True:
            while done < needed:
                jobs = [threads.submit(each.advance, _BATCH, done < WARM_UP) for each in chains]
                for job in jobs:
                    job.result()
                done += _BATCH
                progress(min(done / needed, 1))
            table, kept = _named(chains, history, priors, routes), done - WARM_UP
            effective = _diagnostics(table)["effective_draws"].min()
            # The last draws cost most, and matter least.
            wanted, budget = (draws, usual) if kept < usual else (draws / 3, most)
            if effective >= wanted or kept >= budget:
                break
            needed = WARM_UP + min(kept * np.clip(1.05 * wanted / effective, 1.15, 3), budget)
    sums = zip(*(chain.tally for chain in chains), strict=True)
    return Posterior(table, routes, Tally(*(np.sum(each, 0) / len(table) for each in sums)))


def priors_for(history: History) -> Priors:
    """Every route is thought equally likely, in units of half the crude rate of conversions."""
    days, results, terms = history.days, history.results, history.days.terms.shape[1]
    positive, patient = results["result"] == 1, results["entity"]
    after_negative = (patient == patient.shift()) & ~positive.shift(fill_value=True)
    waited = np.diff(np.r_[0, np.cumsum(days.present, dtype=float)][history.tests.row], prepend=0)
    crude = ((positive & after_negative).sum() + 1) / (waited[after_negative].sum() + 200)

    # A route's usual exposure: that of one patient, were all the others carriers, times the share
    # who are.
    everyone = empty_draw(days, history.links, N_ROUTES)
    everyone.carrier[:] = 1
    add_up_doses(history.links, everyone)
    usual = at.exposure_to_others(days, history.links, everyone) * max(positive.mean(), 0.02)
    usual[0] = 1
    unit = np.where(usual > 0, crude / 2 / np.maximum(usual, 1e-12), 0)
    unit[-1] = _SOURCE_HAZARD * (usual[-1] > 0)

    others = history.tests.site.max()
    sites = [at.SITE if 0 < site <= others else (0, 0, 0) for site in range(MAX_SITES)]
    rest = np.array([*at.PRIORS.values(), *sites, *[at.TERM] * 2 * terms])
    closed = 2 / np.sqrt(np.count_nonzero(days.found >= 0) + 10)
    return Priors(np.r_[np.zeros(N_ROUTES), rest[:, 0]], np.r_[unit > 0, rest[:, 1]], unit, closed)


def _named(
    chains: list[Chain], history: History, priors: Priors, routes: list[str]
) -> pd.DataFrame:
    trace = np.concatenate([chain.trace for chain in chains])
    cases, importation, theta = trace[:, :N_ROUTES], trace[:, N_ROUTES], trace[:, N_ROUTES + 1 :]
    tested = np.bincount(history.tests.site.clip(0), minlength=MAX_SITES) / len(history.tests.site)
    found = expit(theta[:, [at.SENSITIVITY]] + theta[:, at.SITES : at.TERMS])
    columns = {
        "importation": importation,
        "sensitivity": found @ tested,
        "clearance": np.exp(theta[:, at.CLEARANCE]),
        "false_positives": expit(theta[:, at.FALSE_POSITIVES]),
        "acquisitions": cases.sum(1),
    }
    rates = np.maximum(theta[:, :N_ROUTES], 0) * priors.unit
    cases = by_route(cases)
    shares = cases / np.where(cases.any(1), cases.sum(1), np.nan)[:, None]
    columns |= {name: rates[:, k] for k, name in enumerate(PATHWAYS) if priors.unit[k]}
    effects = [
        f"{on}: {term}" for on in ("importation", "susceptibility") for term in history.terms.names
    ]
    weights = [history.terms.rotation @ half.T for half in np.hsplit(theta[:, at.TERMS :], 2)]
    columns |= dict(zip(effects, np.exp(np.vstack(weights)), strict=True))
    columns |= {f"share of {route}": shares[:, ROUTES.index(route)] for route in routes}
    index = pd.MultiIndex.from_product(
        [range(len(chains)), range(len(chains[0].trace))], names=["chain", "draw"]
    )
    return pd.DataFrame(columns, index)


def by_route(by_pathway: np.ndarray) -> np.ndarray:
    counts = by_pathway[:, : len(ROUTES)].copy()
    counts[:, ROUTES.index("ward")] += by_pathway[:, len(ROUTES)]
    return counts


def _diagnostics(draws: pd.DataFrame) -> pd.DataFrame:
    found = {
        name: diagnose(column.fillna(0).to_numpy().reshape(CHAINS, -1))
        for name, column in draws.items()
    }
    return pd.DataFrame.from_dict(found, "index", columns=["r_hat", "effective_draws"])
