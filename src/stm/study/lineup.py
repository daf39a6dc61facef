"""The models of one run: the chosen one, and the references that it is judged beside."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from stm.data.cohort.cohort import Cohort
from stm.data.targets.task import Task
from stm.evaluation.scores import REFERENCES
from stm.learners.spec import ModelSpec, model_spec
from stm.memory import release_memory
from stm.study.run_folder import digest

_CONTROLS = {"shuffled": "shuffled_edges", "none": "no_edges"}


@dataclass(frozen=True)
class Entry:
    """A model in the results.

    Attributes:
        configuration: a hash of all that its predictions depend on, but for the seed.
    """

    spec: ModelSpec
    configuration: str


def line_up(task: Task, chosen: ModelSpec) -> list[Entry]:
    """The chosen model comes last. Building each model's view here lets all folds share it."""
    edges = task.settings.graph.edges
    if edges in _CONTROLS and chosen.learner().uses_graph:
        chosen = replace(
            chosen,
            name=f"{chosen.name}_{_CONTROLS[edges]}",
            variant_of=chosen.name,
            description=f"{chosen.description}, with {_CONTROLS[edges].replace('_', ' ')}",
        )
    references = [model_spec(name) for name in REFERENCES]
    if chosen.name in REFERENCES and chosen not in references:
        # A reference keeps its name only for its own settings, so that it cannot be weakened.
        chosen = replace(chosen, name=f"{chosen.name}_custom")
    ablations = [part for part in chosen.learner().parts if part.variant_of == chosen.name]
    specs = [*(s for s in references if s != chosen), *ablations, chosen]
    for spec in reversed(specs):  # The chosen one is likely to need the most memory.
        spec.learner().view(task, spec.params)
    for part in task.parts:
        part.record.forget()
    for spec in specs:
        spec.learner().share(task, spec.params)
    release_memory()
    return [_entry(task, spec) for spec in specs]


def _entry(task: Task, spec: ModelSpec) -> Entry:
    settings: dict[str, Any] = asdict(task.settings)
    for key in ("seed", "jobs", "device", "evaluation", *(["graph"] * (spec.name in REFERENCES))):
        del settings[key]
    data = [data_identity(part.cohort) for part in task.parts]
    return Entry(spec, digest([spec.to_config(), settings, data]))


def data_identity(cohort: Cohort) -> list[Any]:
    return [cohort.fingerprint, cohort.options.result_delay_days]
