"""Simulated hospitals as training material, with the hidden truth as the teacher."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stm.arrays import Ints, pick
from stm.data.cohort.cohort import Cohort
from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.data.record.entities import BED, PATIENT, WARD
from stm.data.simulation import simulate
from stm.data.simulation.uneven import RandomCohort, random_cohort, selected
from stm.data.targets.build import build_task
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.format_1.inputs import portable_features
from stm.learners.network import nodes_through

MOST_NODES = 5000
SELECTED_EVERY = 4
"""One cohort in this many is selected by its results, so that its rates defy its epidemic. That
teaches the network to believe a cohort's own rates over what transmission would suggest."""


@dataclass(frozen=True, eq=False)
class Example:
    """One hospital's nodes: `node_type`, `entity`, `day` and `snapshot`, and what to learn."""

    nodes: pd.DataFrame
    edges: Ints
    x: NDArray[np.float16]
    chance: NDArray[np.float32]
    weight: NDArray[np.float32]


def feature_names() -> list[str]:
    """The columns of `Example.x`."""
    return list(portable_features(build_task(simulate().cohort)))


def example(seed: int, number: int) -> Example | None:
    """None for a hospital in which nothing was swabbed."""
    simulation = random_cohort(np.random.default_rng([seed, number]))
    is_selected = number % SELECTED_EVERY == 0
    if is_selected:
        simulation = selected(simulation, np.random.default_rng([seed, number, 1]))
    try:
        task = build_task(Cohort(**simulation.tables))
    except InputError:
        return None
    graph = task.view(snapshot_graph)
    count = nodes_through(graph, np.flatnonzero(graph.node_of_row < MOST_NODES))
    chance, weight = (values[:count] for values in _teaching(task, simulation))
    if is_selected:
        # The truth knows nothing of the selection, so there only the swabs can teach.
        label = pick(task.rows["label"], graph.nodes["row"].to_numpy()[:count])
        chance, weight = np.nan_to_num(label), weight * ~np.isnan(label)
    # Large hospitals count for more, but not in proportion: users' cohorts are small.
    weight /= np.sqrt(max(weight.sum(), 100))
    return Example(
        graph.nodes[["node_type", "entity", "day", "snapshot"]][:count].copy(),
        graph.edges[:, graph.edges[1] < count],
        portable_features(task).to_numpy(np.float16)[:count].copy(),
        chance.astype(np.float32),
        weight.astype(np.float32),
    )


def _teaching(task: Task, simulation: RandomCohort) -> tuple[np.ndarray, np.ndarray]:
    """Each node's chance of a positive swab, given its true state, and its weight in the loss.

    That chance is a far less noisy teacher than the swab, and exists for unswabbed nodes too.
    """
    hospital, entities, nodes = (
        simulation.units[0].hospital,
        task.record.entities,
        task.view(snapshot_graph).nodes,
    )
    entity, row = nodes["entity"].to_numpy(), nodes["row"].to_numpy()
    kind, swabbed = entities.kind[entity], row >= 0
    chance = simulation.swab_chance(
        entities.name[entity], nodes["day"].to_numpy().astype("datetime64[D]")
    )

    # The truth is that of the day's routine round, so around a cleaning only the swab will do.
    cleaned = (kind != PATIENT) & nodes["cleaning"].notna().to_numpy()
    label = pick(task.rows["label"], row)
    chance = np.where(cleaned & ~np.isnan(label), label, chance)
    # Where swabs follow suspicion, the unswabbed are not like those whom a user will swab.
    unswabbed = np.where(kind == PATIENT, 0.3 * (hospital.suspicion_rate == 0), 0.06)
    weight = np.where(swabbed, np.where(kind == BED, 0.7, 1.0), unswabbed * ~cleaned)
    return chance, weight * (kind != WARD)
