"""Filling the page templates. Every value is escaped."""

from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from stm.output import write_text


def write_figures(drawings: Mapping[str, str], folder: Path) -> dict[str, str]:
    """Save each SVG under `figures/`, and return them as a page embeds them."""
    for name, drawing in drawings.items():
        write_text(drawing, folder / "figures" / f"{name}.svg")
    return {name: b64encode(drawing.encode()).decode() for name, drawing in drawings.items()}


def render(template: str, **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader("stm.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render(values)
