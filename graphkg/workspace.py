"""Where runs are kept, and which Neo4j holds the graph."""

import os
import re
from pathlib import Path
from typing import Self

from graphkg.db.connection import Address
from graphkg.db.server import LocalServer
from graphkg.db.store import Store
from graphkg.errors import GraphkgError

PathLike = str | os.PathLike[str]


class Workspace:
    """A folder, by default GRAPHKG_WORKSPACE or `./.graphkg`.

    The graph is on the server that NEO4J_URI names, or else on the folder's own.
    """

    def __init__(self, path: PathLike | None = None) -> None:
        self.path = Path(path or os.environ.get("GRAPHKG_WORKSPACE") or ".graphkg").expanduser().resolve()
        self.runs = self.path / "runs"
        self.remote = Address.from_environment()
        self.server = LocalServer(self.path)
        self._store: Store | None = None

    @property
    def store(self) -> Store:
        """The graph, whole: this starts the local server and finishes any interrupted load."""
        if self._store and not self.remote and self.server.status().uri != self._store.address.uri:
            self.close()
        if not self._store:
            server = self.server
            self._store = Store(self.remote) if self.remote else Store(server.start(), server.kill_if_failed)
        self._store.settle()
        return self._store

    def close(self) -> None:
        """Close the connection; the server stays up."""
        if self._store:
            self._store.close()
            self._store = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def checked_name(name: str, what: str) -> str:
    """Names become folder names, so they must not lead anywhere else."""
    if not re.fullmatch(r"\w[\w .+@-]{0,99}", name) or name.endswith((" ", ".")):
        raise GraphkgError(
            f"{name!r} cannot name a {what}: use up to 100 letters, digits, spaces and . _ + @ -"
        )
    return name
