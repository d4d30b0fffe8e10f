"""A model's reasons, in words."""

from collections.abc import Sequence

import numpy as np

from graphkg.models.base import Reason

_NO_PATH = "No specific path: ranked by how widely it is used"


def _parts(route: str) -> list[str]:
    """Its shape, its relation, and how its disease is like the one asked about."""
    return [*route.split(" ", 2), "", ""][:3]


def phrase(route: str, names: str) -> str:
    shape, relation, tie = _parts(route)
    verb = relation.lower().replace("_", " ")
    if shape == "disease":
        return f"{verb} {names} ({tie})"
    if shape == "link":
        return f"acts on {names}, linked to the disease"
    if shape == "name":
        return f"is named in {names}"
    return f"resembles {names} ({'also a candidate' if relation == 'likely' else f'{verb} it'})"


def line(reasons: Sequence[Reason], names: np.ndarray, target: str) -> str:
    """The two strongest paths, passing over those that are no argument for a treatment if others are."""
    arguments = [reason for reason in reasons if _parts(reason.route)[1] in ("", target)]
    by_route: dict[str, list[str]] = {}
    for reason in (arguments or reasons)[:2]:
        by_route.setdefault(reason.route, []).append(names[reason.via])
    text = "; ".join(phrase(route, " and ".join(via)) for route, via in by_route.items())
    return text[:1].upper() + text[1:] or _NO_PATH
