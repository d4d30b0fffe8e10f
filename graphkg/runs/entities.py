"""Matching what a user wrote to the entities of a run's dataset."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from graphkg.db import lookup
from graphkg.db.connection import Connection
from graphkg.errors import GraphkgError, InputError
from graphkg_loaders.ids import as_curie


class Matcher:
    """Positions in `entities`: by id or exact name, or else through the graph's identities."""

    def __init__(self, connection: Connection, entities: pd.DataFrame) -> None:
        self._connection = connection
        self._position = {entity: n for n, entity in enumerate(entities["id"].tolist())}
        unique = ~entities["name"].duplicated(keep=False).to_numpy()
        self._named = dict(zip(entities["name"][unique].tolist(), unique.nonzero()[0].tolist(), strict=True))
        self.in_graph: dict[str, list[lookup.Entity]] = {}

    def of_entity(self, entity: lookup.Entity) -> int | None:
        held = [self._position[i] for i in (entity.id, *entity.ids) if i in self._position]
        return held[0] if held else None

    def find(self, texts: Iterable[str], label: str | None = None) -> dict[str, list[int]]:
        """Each text's possible positions: none if unknown, several if ambiguous."""
        found = {}
        for text in texts:
            at = self._position.get(as_curie(text) or text, self._named.get(text))
            found[text] = [] if at is None else [at]
        self.in_graph |= lookup.matches(self._connection, [t for t, at in found.items() if not at], label)
        for text in found.keys() & self.in_graph.keys():
            found[text] = found[text] or [
                at for e in self.in_graph[text] if (at := self.of_entity(e)) is not None
            ]
        return found

    def failure(self, text: str, label: str | None = None) -> str:
        """Why `find` gave no single position."""
        try:
            entity = lookup.only(self._connection, text, self.in_graph[text], label)
        except GraphkgError as error:
            return str(error)
        return f"{entity} is not in this run's dataset; build a new dataset and train again."

    def refuse(self, path: Path, table: pd.DataFrame, text: str) -> InputError:
        line = table.index[(table["head"] == text) | (table["tail"] == text)][0]
        return InputError(path, self.failure(text), int(line))
