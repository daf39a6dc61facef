"""`stm transmission`: its speed, and whether it recovers what a simulated hospital was given.

`python -m benchmarks.spread coverage routes` prints the tables of docs/spread.md.
"""

import sys
import tempfile
from collections.abc import Iterator

import numpy as np
import pandas as pd

import stm
from benchmarks.measure import STM, Result, watched
from stm.data.simulation import ROUTES, Hospital, simulate
from stm.data.simulation.presets import PRESETS

FIRST_SEED = 61_000


def varied_hospital(seed: int) -> Hospital:
    """One to three open routes, with surfaces and swabs unlike those that the model expects."""
    rng, usual = np.random.default_rng(seed), PRESETS["hospital"]
    opened = rng.choice(ROUTES, rng.integers(1, 4), replace=False)
    rates = {
        f"{route}_rate": (route in opened)
        * getattr(usual.only(route), f"{route}_rate")
        * rng.uniform(0.5, 1.5)
        / len(opened)
        for route in ROUTES
    }
    return usual.changed(
        wards=int(rng.integers(1, 4)),
        days=int(rng.integers(150, 300)),
        importation=rng.uniform(0.04, 0.2),
        sensitivity=rng.uniform(0.7, 0.95),
        surface_days=rng.uniform(5, 20),
        cleaning_efficacy=rng.uniform(0.3, 0.8),
        background_rate=rng.uniform(0.0002, 0.002),
        **rates,
    )


def coverage(seeds: range) -> pd.DataFrame:
    """A share's truth is that of the acquisitions which happened."""
    rows = []
    for seed in seeds:
        simulation = simulate(hospital := varied_hospital(seed), seed)
        fit = stm.fit_transmission(simulation.cohort, draws=8, progress=False)
        shares = simulation.truth.transmissions["route"].value_counts(normalize=True)
        truths = {name: getattr(hospital, name) for name in ("importation", "sensitivity")}
        truths |= {r: shares.get(r, 0) for r in ROUTES if getattr(hospital, f"{r}_rate")}
        found = pd.concat(
            [fit.routes.set_index("route"), fit.parameters.set_index("parameter")[:2]]
        )
        for name, truth in truths.items():
            low, high = found.loc[name, ["ci_low", "ci_high"]]
            rows.append({"of": name, "covered": low <= truth <= high, "width": high - low})
    table = pd.DataFrame(rows)
    table = pd.concat([table, table[table["of"].isin(ROUTES)].assign(of="all open routes")])
    return table.groupby("of").agg(
        intervals=("covered", "size"), covered=("covered", "mean"), width=("width", "mean")
    )


def one_route(seeds: range) -> pd.DataFrame:
    """The mean share of each route, and how often the open one has the largest."""
    rows = {}
    for route in ROUTES:
        fits = (
            stm.fit_transmission(simulate("hospital", seed, only_route=route).cohort, draws=4)
            for seed in seeds
        )
        shares = pd.DataFrame([fit.routes.set_index("route")["share"] for fit in fits])
        rows[route] = {"largest": (shares.idxmax(axis=1) == route).mean(), **shares.mean()}
    return pd.DataFrame(rows).T[["largest", *ROUTES, "background"]]


def run(seed: int, quick: bool) -> Iterator[Result]:
    sizes = {"14 beds, 6 months": "data.preset=unit", "125 beds, 1 year": "data.preset=hospital"}
    sizes["1,000 beds, 3 years"] = (
        "data.preset=hospital data.simulation.wards=40 data.simulation.days=1095"
    )
    for size, hospital in list(sizes.items())[: 1 if quick else None]:
        with tempfile.TemporaryDirectory() as folder:
            watched(
                [*STM, "simulate", *hospital.split(), f"seed={seed}", "output_dir=ward"], folder
            )
            seconds, peak = watched([*STM, "transmission", "data.path=ward"], folder)
            yield Result(f"`stm transmission`, {size}", seconds, peak_gib=peak)


if __name__ == "__main__":
    for name, (table, count) in {"coverage": (coverage, 200), "routes": (one_route, 20)}.items():
        if name in sys.argv[1:]:
            print(table(range(FIRST_SEED, FIRST_SEED + count)).round(3).to_string())
