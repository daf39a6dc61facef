"""Saved models. Nothing in the files is imported or unpickled: code is found by a packaged name."""

import hashlib
import json
import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from stm.catalogue import names
from stm.errors import InputError
from stm.learners.spec import ModelSpec, model_spec
from stm.output import read_json, whole, write_json
from stm.settings import Settings, settings_from
from stm.study import format_1
from stm.study.calibration import Calibration
from stm.study.drift import TRAINING_KEYS
from stm.study.predictor import Member, Predictor
from stm.study.run_folder import digest
from stm.study.workers import choose_device

FORMAT = 2


def save_model(predictor: Predictor, folder: Path) -> None:
    with whole(folder) as partial:
        members = []
        for number, member in enumerate(predictor.members):
            (partial / str(number)).mkdir(parents=True)
            if member.state is not None:
                member.learner.save(member.state, partial / str(number))
            members.append(
                {
                    "name": member.spec.name,
                    "built_in": member.spec.built_in,
                    "fitted": member.state is not None,
                    "priors": member.priors,
                    "learnt": member.learnt,
                    "weight": member.weight,
                }
            )
        content = {
            "format": FORMAT,
            "name": predictor.name,
            "members": members,
            "calibration": asdict(predictor.calibration),
            "settings": asdict(replace(predictor.settings, jobs=-1, device="auto")),
            "training": predictor.training,
        }
        content["files"] = _checksums(partial)
        write_json(content | {"checksum": _checksum(content)}, partial / "model.json")


def _checksums(folder: Path) -> dict[str, str]:
    files = (path for path in sorted(folder.glob("[0-9]*/**/*")) if path.is_file())
    return {
        path.relative_to(folder).as_posix(): hashlib.sha256(_content_of(path)).hexdigest()
        for path in files
    }


def _content_of(path: Path) -> bytes:
    """Git and Windows change the line ends of text."""
    content = path.read_bytes()
    return content.replace(b"\r\n", b"\n") if path.suffix == ".json" else content


def _checksum(content: dict[str, Any]) -> str:
    return digest(json.loads(json.dumps(content)))


def _verified(content: dict[str, Any], folder: Path) -> dict[str, Any]:
    if content["format"] == 1:
        return format_1.upgrade(content, folder)
    if content["format"] != FORMAT:
        raise InputError(
            f"{folder} has model format {content['format']}, and this version of stm reads "
            f"formats 1 to {FORMAT}. Use the version that wrote it."
        )
    if content.pop("checksum") != _checksum(content):
        raise ValueError("model.json has changed since it was saved")
    for name, _ in sorted(content["files"].items() - _checksums(folder).items()):
        raise ValueError(f"{name} has changed since it was saved, or is missing")
    return content


def load_model(run: str | Path, model: Any = None, device: str = "cpu") -> Predictor:
    """Open the model of a run, of one of its folds (`RUN/folds/0`), or a model folder itself.

    Args:
        model: for a model of your own, its class or config file again.
    """
    folder, device = _model_folder(run), _device(device)
    try:
        content = _verified(read_json(folder / "model.json"), folder)
        members = tuple(
            _member(saved, folder / str(number), None if number else model, device)
            for number, saved in enumerate(content["members"])
        )
        calibration = Calibration(**_numbers(content["calibration"]))
        settings, training = settings_from(content["settings"]), dict(content["training"])
        if not members or (training and not training.keys() >= TRAINING_KEYS):
            raise ValueError("model.json lacks an entry")
        return Predictor(str(content["name"]), members, calibration, settings, training)
    except InputError:
        raise
    except Exception as error:  # Each file format's library has errors of its own.
        raise InputError(f"The model in {folder} is damaged or incomplete: {error!r}") from error


def load_references(run: str | Path) -> list[Predictor]:
    """The reference models that were fitted beside a run's final model."""
    return [load_model(folder) for folder in sorted(_model_folder(run).glob("references/*"))]


def open_model(
    run: str | Path | Predictor | None, model: Any = None, device: str = "cpu"
) -> Predictor:
    """A saved model or, with no `run`, one that needs no fitting."""
    if isinstance(run, Predictor):
        return run
    if run is not None:
        return load_model(run, model, device)
    if model is not None:
        spec = model_spec(model)
        learner = spec.learner(_device(device))
        if (state := learner.unfitted(spec.params)) is not None:
            types = {"clinical": 0.0, "environmental": 0.0}
            member = Member(spec, learner, state, types, tuple(types))
            return Predictor(spec.name, (member,), Calibration(), Settings())
    raise InputError(
        "Say which trained model to use: run=OUTPUT_DIR of `stm train`.\n"
        "For risks without training, use model=stm_gnn_pretrained instead."
    )


def _model_folder(run: str | Path) -> Path:
    run = Path(run).expanduser()
    folder = run if (run / "model.json").exists() else run / "model"
    if not (folder / "model.json").exists():
        raise InputError(
            f"There is no saved model in {run}. Give the output_dir of a finished run, "
            "or of one job of a sweep."
        )
    return folder


def _member(saved: dict[str, Any], folder: Path, own: Any, device: str) -> Member:
    spec: ModelSpec
    if saved["built_in"] in names("model"):
        spec = model_spec(saved["built_in"])
        if own is not None and model_spec(own).target_name != spec.target_name:
            raise InputError(f"This run's model is {saved['name']}. Leave out model=, or run=.")
    elif own is not None:
        spec = model_spec(own)
    else:
        raise InputError(
            f"'{saved['name']}' is not one of stm's models, and a saved model never chooses what "
            "code is run. Name it again: model=PATH/TO/ITS.yaml"
        )
    learner = spec.learner(device)
    state = learner.load(folder) if saved["fitted"] else None
    priors, weight = _numbers(saved["priors"]), float(saved["weight"])
    return Member(spec, learner, state, priors, tuple(saved["learnt"]), weight)


def _numbers(saved: dict[str, Any]) -> dict[str, float]:
    if not all(math.isfinite(value) for value in saved.values()):
        raise ValueError("model.json holds a value that is not a number")
    return {name: float(value) for name, value in saved.items()}


def _device(device: str) -> str:
    # One pass over the history is over before a GPU has started, so it is used only on request.
    return "cpu" if Settings(device=device).device == "auto" else choose_device(device)
