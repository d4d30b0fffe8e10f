"""The root of graphkg's exception family."""

from pathlib import Path


class GraphkgError(Exception):
    """A failure that the message explains; commands print it without a traceback."""


class InputError(GraphkgError):
    """A file that cannot be used."""

    def __init__(self, path: Path | str, cause: str, line: int | None = None) -> None:
        where = f"{path}, line {line}" if line else str(path)
        super().__init__(f"{where}: {cause}")
