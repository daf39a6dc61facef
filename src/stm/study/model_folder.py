"""Saved models. Nothing in the files is imported or unpickled: code is found by a packaged name."""

import hashlib
import json
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from stm.data.targets.build import task_class
from stm.errors import InputError
from stm.learners.fitted import Model, numbers
from stm.learners.spec import model_spec
from stm.output import read_json, whole, write_json
from stm.settings import Settings, settings_from
from stm.study.calibration import Calibration
from stm.study.predictor import Predictor
from stm.study.run_folder import digest
from stm.study.workers import choose_device

FORMAT = 2


def save_model(predictor: Predictor, folder: Path) -> None:
    with whole(folder) as partial:
        predictor.model.save(partial / "0")
        content = {
            "format": FORMAT,
            "name": predictor.name,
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


def _verify(content: dict[str, Any], folder: Path) -> None:
    if content["format"] != FORMAT:
        raise InputError(
            f"{folder} has model format {content['format']}, and this version of stm reads "
            f"formats 1 to {FORMAT}. Use the version that wrote it."
        )
    if content.pop("checksum") != _checksum(content):
        raise ValueError("model.json has changed since it was saved")
    for name, _ in sorted(content["files"].items() - _checksums(folder).items()):
        raise ValueError(f"{name} has changed since it was saved, or is missing")


def load_model(run: str | Path, model: Any = None, device: str = "cpu") -> Predictor:
    """Open the model of a run, of one of its folds (`RUN/folds/0`), or a model folder itself.

    Args:
        model: for a model of your own, its class or config file again.

    Examples:
        >>> import stm
        >>> run = stm.train("simulated", "last_result", cv={"folds": 1}, jobs=1).output_dir
        >>> stm.load_model(run).name
        'last_result'
    """
    folder, device = _model_folder(run), _device(device)
    try:
        content, own = read_json(folder / "model.json"), model and model_spec(model)
        if content["format"] == 1:
            from stm.format_1.models import open_format_1

            opened, content = open_format_1(content, folder, own, device)
        else:
            _verify(content, folder)
            opened = Model.load(folder / "0", own, device)
        settings, calibration = (
            settings_from(content["settings"]),
            Calibration(**numbers(content["calibration"])),
        )
        task_class(settings.target.unit, may_import=False)
        return Predictor(
            str(content["name"]), opened, calibration, settings, dict(content["training"])
        )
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
        alone = replace(model_spec(model), blend_with=None)
        if unfitted := Model.unfitted(alone, _device(device)):
            return Predictor(alone.name, unfitted, Calibration(), Settings())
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


def _device(device: str) -> str:
    # One pass over the history is over before a GPU has started, so it is used only on request.
    return "cpu" if Settings(device=device).device == "auto" else choose_device(device)
