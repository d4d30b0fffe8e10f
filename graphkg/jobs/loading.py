"""Getting sources into the graph."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from graphkg.db.store import Loaded
from graphkg.errors import GraphkgError, NotFoundError
from graphkg.progress import bar, note
from graphkg.workspace import PathLike, Workspace
from graphkg_loaders import files, triples
from graphkg_loaders.registry import LOADERS

Paths = PathLike | Sequence[PathLike]


@dataclass(frozen=True)
class LoadReport:
    sources: list[Loaded]
    skipped: list[str] = field(default_factory=list)  # files in a folder that are not this source's
    conflicts: list[list[str]] = field(default_factory=list)  # SAME_AS groups left apart


def as_paths(paths: Paths) -> list[Path]:
    return [Path(path) for path in (paths if isinstance(paths, list | tuple) else [paths])]  # type: ignore[arg-type]


def _known(publishers: str | Sequence[str], offered: Sequence[str]) -> list[str]:
    names = [name.lower() for name in ([publishers] if isinstance(publishers, str) else publishers)]
    if unknown := set(names) - set(offered):
        raise GraphkgError(f"No source is called {', '.join(unknown)}. Sources: {', '.join(offered)}.")
    return names


def load(
    workspace: Workspace, publisher: str | Sequence[str], paths: Paths, replace: bool = False
) -> LoadReport:
    """Load a publisher's files, or folders that hold them: all of them or nothing."""
    found = files.find([LOADERS[name] for name in _known(publisher, list(LOADERS))], as_paths(paths))
    store = workspace.store
    return LoadReport(store.load(found.sources, replace), list(map(str, found.skipped)), store.conflicts())


def load_triples(
    workspace: Workspace,
    paths: Paths,
    entities: PathLike | None = None,
    source: str | None = None,
    replace: bool = False,
) -> LoadReport:
    """Load your own edge tables, as one `source` or as one source for each file name."""
    if source and source.partition("/")[0] in (*LOADERS, "graphkg", "dataset") and "/" in source:
        raise GraphkgError(f"graphkg uses source names like {source!r} itself; choose another.")
    sources = triples.sources(as_paths(paths), Path(entities) if entities else None, source)
    store = workspace.store
    return LoadReport(store.load(sources, replace), [], store.conflicts())


def unload(workspace: Workspace, source: str) -> None:
    """Remove one source from the graph. Datasets, predictions and verdicts stay."""
    if source not in (loaded := workspace.store.sources()):
        raise NotFoundError(f"No source is called {source!r}. Sources: {', '.join(loaded) or 'none'}.")
    workspace.store.unload(source)


def download(
    workspace: Workspace, publishers: str | Sequence[str], to: PathLike | None = None, refresh: bool = False
) -> list[Path]:
    """Fetch publishers' files into `to`/SOURCE, by default under the workspace's `downloads`."""
    from graphkg_loaders import download as publishers_files

    folder = Path(to) if to else workspace.path / "downloads"
    fetched = []
    for name in _known(publishers, list(publishers_files.PUBLISHERS)):
        note(f"{name} terms: {publishers_files.PUBLISHERS[name].terms}")
        fetched += publishers_files.download(name, folder / name, bar, refresh)
    return fetched
