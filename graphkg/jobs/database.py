"""The server, backups and free-form queries."""

from pathlib import Path
from typing import Any

import pandas as pd
from neo4j.graph import Node, Relationship
from neo4j.graph import Path as GraphPath

from graphkg.db import backup
from graphkg.errors import GraphkgError, InputError
from graphkg.workspace import PathLike, Workspace


def _local_only(workspace: Workspace, action: str) -> None:
    if workspace.remote:
        raise GraphkgError(
            f"graphkg can only {action} its own server, and NEO4J_URI names another. "
            f"Use that server's tools; the runs are the files in {workspace.runs}."
        )


def db_status(workspace: Workspace) -> dict[str, Any]:
    """Whether the server runs, where, and what is loaded. It starts nothing."""
    remote = workspace.remote
    status = {"running": True, "uri": remote.uri} if remote else vars(workspace.server.status())
    status = {"workspace": str(workspace.path), "local": not remote, **status}
    if status["running"]:
        shown = ("name", "version", "checksum", "licence", "entities", "edges")
        status["sources"] = [{key: s[key] for key in shown} for s in workspace.store.sources().values()]
        status["conflicts"] = workspace.store.conflicts()
    return status


def db_start(workspace: Workspace) -> dict[str, Any]:
    """Start the local server unless it runs."""
    workspace.store.settle()
    return db_status(workspace)


def db_stop(workspace: Workspace) -> bool:
    """Stop the local server; False if it was not running."""
    workspace.close()
    return workspace.server.status().running and workspace.server.stop()


def db_backup(workspace: Workspace, file: PathLike) -> Path:
    """Write the graph and the runs to one file. The server stops, and starts on next need."""
    _local_only(workspace, "back up")
    target = Path(file)
    if target.exists():
        raise InputError(target, "this already exists; give the backup a new file name")
    target.parent.mkdir(parents=True, exist_ok=True)
    with workspace.server.lock():
        # Let a write in progress finish; the server's lock keeps new commands waiting.
        with workspace.store.writing():
            pass
        workspace.close()
        backup.write(workspace.server, workspace.runs, target)
    return target


def db_restore(workspace: Workspace, file: PathLike, replace: bool = False) -> dict[str, Any]:
    """Make the workspace what a backup holds. One that has data needs `replace`."""
    _local_only(workspace, "restore")
    if not Path(file).is_file():
        raise InputError(Path(file), "no such file")
    if not replace and workspace.store.one("store/has_data")["has"]:
        raise GraphkgError(f"{workspace.path} already holds data; add --replace to overwrite it.")
    workspace.close()
    backup.restore(workspace.server, workspace.runs, Path(file))
    return db_start(workspace)


def _plain(value: Any) -> Any:
    if isinstance(value, Node):
        return {"labels": sorted(value.labels), **_plain(dict(value))}
    if isinstance(value, Relationship):
        return {"type": value.type, **_plain(dict(value))}
    if isinstance(value, GraphPath):
        steps = zip(value.relationships, value.nodes[1:], strict=True)
        return _plain([value.start_node, *(part for step in steps for part in step)])
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, bytes | bytearray):
        return f"<{len(value)} bytes>"
    return value if isinstance(value, str | int | float | None) else str(value)


def query(workspace: Workspace, cypher: str, parameters: dict[str, Any] | None = None) -> pd.DataFrame:
    """Run Cypher. Nodes and relationships come back as dicts."""
    with workspace.store.session() as session:
        result = session.run(cypher, parameters)
        return pd.DataFrame(
            [_plain(list(row.values())) for row in result], columns=result.keys(), dtype=object
        )


def browser(workspace: Workspace, show: bool = True) -> dict[str, Any]:
    """Open Neo4j Browser with the connection filled in, and say where the password is."""
    import webbrowser

    from graphkg.db import guide

    status = db_start(workspace)
    if workspace.remote:
        guide.write(folder := workspace.path / "browser")
        return {
            "url": None,
            "uri": status["uri"],
            "style": str(folder / "style.grass"),
            "guide": str(folder / "guide.html"),
        }
    if show:
        webbrowser.open(status["browser"])
    return {
        "url": status["browser"],
        "uri": status["uri"],
        "username": "neo4j",
        "password_file": status["password_file"],
    }
