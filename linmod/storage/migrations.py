"""From the document of an earlier version of the format to that of the current one."""

from typing import Any


def _with_absorbed(document: dict[str, Any]) -> None:
    """Version 2 brought absorbed factors."""
    document["blueprint"]["spec"]["terms"]["absorbed"] = []
    model, kind = document["model"], document["kind"]
    fits = [model["combined"], *(own["fit"] for own in model["strata"])] if kind == "strata" else []
    for fit in [model] if kind == "fit" else fits:
        fit["absorbed"] = None


def _with_components(document: dict[str, Any]) -> None:
    """Version 3 brought PCR on chosen components."""
    if document["kind"] == "shrinkage":
        document["model"]["components"] = None


STEPS = [_with_absorbed, _with_components]  # from each version to the next


def migrate(document: dict[str, Any]) -> None:
    for step in STEPS[document["version"] - 1 :]:
        step(document)
