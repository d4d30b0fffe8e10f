"""One family of exceptions, each with a message meant for the user."""

from collections.abc import Iterator
from contextlib import contextmanager

from graphkg_loaders.errors import GraphkgError, InputError

__all__ = [
    "AmbiguousNameError",
    "DatabaseError",
    "GraphkgError",
    "InputError",
    "NotFoundError",
    "check_format",
    "needs_extra",
]

_EXTRA_OF = {
    "torch": "torch",
    "torch_geometric": "torch",
    "transformers": "text",
    "tokenizers": "text",
    "accelerate": "text",
    "gensim": "vectors",
    "openai": "llm",
    "lightgbm": "curator",
}


class DatabaseError(GraphkgError):
    """Neo4j could not be started, reached or used."""


class NotFoundError(GraphkgError):
    """No entity, dataset or run has that name."""


class AmbiguousNameError(GraphkgError):
    """Several entities have that name."""


def check_format(what: str, found: int, supported: int) -> None:
    if found > supported:
        raise GraphkgError(
            f"{what} is in format {found}, written by a newer graphkg; "
            f"this one reads up to format {supported}. Upgrade graphkg."
        )


@contextmanager
def needs_extra(what: str) -> Iterator[None]:
    """Around imports of optional libraries: a missing one gives the line that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        library = (error.name or "").partition(".")[0]
        if library not in _EXTRA_OF:
            raise
        raise GraphkgError(
            f"{what} needs {library}. Install it with: pip install 'graphkg[{_EXTRA_OF[library]}]' "
            "(or 'graphkg[all]' for every extra)."
        ) from error
