"""Simulated hospitals as training material, with the hidden truth as the teacher."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from stm.arrays import Ints, pick
from stm.data.cohort.cohort import Cohort
from stm.data.features.encoder import Encoder
from stm.data.graphs.snapshot_graph import snapshot_graph
from stm.data.options import ReadOptions
from stm.data.record.entities import BED, PATIENT, WARD
from stm.data.simulation.uneven import RandomCohort, random_cohort, selected
from stm.data.targets.build import build_task
from stm.data.targets.features import features_of
from stm.data.targets.task import Task
from stm.errors import InputError
from stm.learners.network import nodes_through
from stm.learners.pretrained import INPUTS
from stm.transmission.features import LOGIT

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
    offset: NDArray[np.float32]
    chance: NDArray[np.float32]
    weight: NDArray[np.float32]


def fit_encoder(seed: int, hospitals: int) -> Encoder:
    """The scaling of the network's inputs, from the corpus's first hospitals."""
    made = (_hospital(seed, number) for number in range(hospitals))
    sample = pd.concat([_inputs(each[0], MOST_NODES)[::5] for each in made if each])
    return Encoder.fit(sample, np.arange(len(sample)))


def example(seed: int, number: int, encoder: Encoder) -> Example | None:
    """None for a hospital in which nothing was swabbed."""
    if not (made := _hospital(seed, number)):
        return None
    task, simulation = made
    graph = task.view(snapshot_graph)
    count = nodes_through(graph, np.flatnonzero(graph.node_of_row < MOST_NODES))
    chance, weight = (values[:count] for values in _teaching(task, simulation))
    if number % SELECTED_EVERY == 0:
        # The truth knows nothing of the selection, so there only the swabs can teach.
        label = pick(task.rows["label"], graph.nodes["row"].to_numpy()[:count])
        chance, weight = np.nan_to_num(label), weight * ~np.isnan(label)
    # Large hospitals count for more, but not in proportion: users' cohorts are small.
    weight /= np.sqrt(max(weight.sum(), 100))
    inputs = _inputs(task, count)
    return Example(
        graph.nodes[["node_type", "entity", "day", "snapshot"]][:count].copy(),
        graph.edges[:, graph.edges[1] < count],
        encoder.transform(inputs).astype(np.float16),
        inputs[LOGIT].to_numpy(np.float32, copy=True),
        chance.astype(np.float32),
        weight.astype(np.float32),
    )


def _hospital(seed: int, number: int) -> tuple[Task, RandomCohort] | None:
    simulation = random_cohort(np.random.default_rng([seed, number]))
    if number % SELECTED_EVERY == 0:
        simulation = selected(simulation, np.random.default_rng([seed, number, 1]))
    try:
        cohort = Cohort(**simulation.tables, options=ReadOptions(end_dates="exclusive"))
        return build_task(cohort), simulation
    except InputError:
        return None


def _inputs(task: Task, count: int) -> pd.DataFrame:
    nodes = task.view(snapshot_graph).nodes[:count]
    return features_of(task, nodes, INPUTS).drop(columns="condition")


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
