"""The group of a specimen."""

from .text import plain, vocabulary


def specimen_groups() -> dict[str, list[str]]:
    return vocabulary("specimens")["groups"]


def specimen_group(site: str) -> str:
    """The group of a specimen, or "" if it has none."""
    text = f" {plain(site)}"
    groups = specimen_groups().items()
    return next((group for group, words in groups if any(f" {w}" in text for w in words)), "")
