"""A model's reasons, in words."""

from collections.abc import Sequence

from graphkg.models.base import Reason

_NO_PATH = "No specific path: ranked by how widely it is used"


def phrase(route: str, names: str) -> str:
    shape, _, relation = route.partition(" ")
    verb = relation.lower().replace("_", " ")
    if shape == "disease":
        return f"{verb} related {names}"
    if shape == "link":
        return f"acts on {names}, linked to the disease"
    if shape == "name":
        return f"is named in {names}"
    return f"resembles {names} ({'also a candidate' if relation == 'likely' else f'{verb} it'})"


def line(reasons: Sequence[Reason], names: Sequence[str], target: str) -> str:
    """The two strongest paths, passing over those that are no argument for a treatment if others are."""
    arguments = [reason for reason in reasons if reason.route.partition(" ")[2] in ("", target)]
    by_route: dict[str, list[str]] = {}
    for reason in (arguments or reasons)[:2]:
        by_route.setdefault(reason.route, []).append(names[reason.via])
    text = "; ".join(phrase(route, " and ".join(via)) for route, via in by_route.items())
    return text[:1].upper() + text[1:] or _NO_PATH
