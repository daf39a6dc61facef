"""The ward-stay study at the size of MIMIC-III, on simulated tables."""

import multiprocessing
import resource
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchmarks.measure import Result, timed
from stm.data.features.encoder import Encoder
from stm.data.graphs.stay_graph import StayGraph, stay_graph
from stm.data.simulation.mimic import FULL_SIZE, write_mimic
from stm.data.sources.mimic import read_mimic
from stm.data.sources.mimic.layout import RELEASES
from stm.data.sources.mimic.reader import contacts_query
from stm.data.sources.mimic.scanning import extract, header
from stm.data.targets.build import build_task
from stm.data.targets.features import all_stay_features
from stm.data.targets.task import Task
from stm.settings import Settings, Target

CHART_EVENTS = 30_000_000
SITES = ["blood", "gastric", "respiratory", "skin", "tissue", "urine"]


def run(seed: int, quick: bool) -> Iterator[Result]:
    share = 100 if quick else 1
    with tempfile.TemporaryDirectory() as temporary:
        tables, events = Path(temporary) / "tables", Path(temporary) / "CHARTEVENTS.csv.gz"
        _apart(write_mimic, tables, FULL_SIZE[3] // share, seed, chart_events=CHART_EVENTS // share)
        (tables / events.name).rename(events)
        yield _apart(_measured, tables_to_graph, tables, "reported")
        yield _apart(_measured, tables_to_graph, tables, "sampled")
        yield _apart(_measured, chart_events, events, CHART_EVENTS // share)
        yield _apart(_measured, epoch, tables, seed)


def _apart(work: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    """In a process of its own, so that each peak of memory belongs to one piece of work."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(work, *arguments, **options).result()


def _measured(work: Callable[..., Result], *arguments: Any) -> Result:
    result = work(*arguments)
    return replace(result, peak_gib=resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20)


def _graph(folder: Path, results_known: str) -> tuple[Task, StayGraph]:
    target = Target(
        "stay", organisms=["enterobacteriaceae"], sites=SITES, results_known=results_known
    )
    task = build_task(read_mimic(folder, 3, cache=False), Settings(target=target))
    task.view(all_stay_features)
    return task, stay_graph(task, "all")


def tables_to_graph(folder: Path, results_known: str) -> Result:
    built = []
    seconds = timed(lambda: built.extend(_graph(folder, results_known)))
    task, graph = built
    protocol = "paper" if results_known == "sampled" else "prospective"
    return Result(
        f"MIMIC-III tables to features and graph, {protocol} protocol, no cache",
        seconds,
        note=f"{len(task.nodes):,} stays, {graph.edge_index.shape[1]:,} directed edges",
    )


def chart_events(path: Path, rows: int) -> Result:
    import duckdb

    def scan() -> None:
        columns = dict.fromkeys(header(path), "VARCHAR")
        with duckdb.connect() as database:
            database.execute("SET enable_progress_bar = false")
            file = database.read_csv(str(path), columns=columns, header=True, auto_detect=False)
            assert file.count("*").fetchall() == [(rows,)]

    def stream() -> None:
        with tempfile.TemporaryDirectory() as cache:
            extract(contacts_query("chartevents", RELEASES[3]), {"chartevents": path}, Path(cache))

    return Result(
        f"Staff contacts from {rows:,} gzipped chart events",
        timed(stream, 2),
        "DuckDB counting the file's rows, given its format",
        timed(scan, 2),
        note="with the file's checksum and the cache entry",
    )


def epoch(folder: Path, seed: int) -> Result:
    import torch
    from torch.nn.functional import binary_cross_entropy_with_logits
    from torch_geometric.nn import GCNConv
    from torch_geometric.utils import to_torch_csr_tensor

    from stm.models.gcn import GCN, propagate

    task, graph = _graph(folder, "sampled")
    features = task.view(all_stay_features)
    x = torch.from_numpy(Encoder.fit(features, task.nodes["entity"].to_numpy()).transform(features))
    edge_index = torch.from_numpy(graph.edge_index)
    label = torch.tensor(task.nodes["positive"].to_numpy(), dtype=x.dtype)

    torch.manual_seed(seed)
    model, propagation = GCN(x.shape[1]), propagate(x, edge_index)
    first, second = GCNConv(x.shape[1], 32, cached=True), GCNConv(32, 32, cached=True)
    output, adjacency = torch.nn.Linear(32, 1), to_torch_csr_tensor(edge_index, size=len(x))
    first.load_state_dict({"lin.weight": model.weight1.T, "bias": model.bias1})
    second.load_state_dict({"lin.weight": model.weight2.T, "bias": model.bias2})
    output.load_state_dict({"weight": model.output.T, "bias": model.bias})

    def ours() -> torch.Tensor:
        return model.forward_propagated(propagation)

    def theirs() -> torch.Tensor:
        return output(second(first(x, adjacency).relu_(), adjacency).relu_())[:, 0]

    def seconds(forward: Callable[[], torch.Tensor], module: torch.nn.Module) -> float:
        optimiser = torch.optim.Adam(module.parameters(), 0.01)

        def step() -> None:
            optimiser.zero_grad()
            binary_cross_entropy_with_logits(forward(), label).backward()
            optimiser.step()

        return timed(step, 8)

    with torch.no_grad():
        torch.testing.assert_close(ours(), theirs(), rtol=0, atol=1e-4)
    return Result(
        "GCN epoch over all stays and all links",
        seconds(ours, model),
        "PyG's GCNConv, cached, on CSR",
        seconds(theirs, torch.nn.ModuleList([first, second, output])),
        note=f"{x.shape[1]} features, {edge_index.shape[1]:,} edges; outputs equal to 1e-4",
    )
