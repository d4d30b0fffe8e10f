"""One file that holds a workspace's graph and runs."""

import json
import shutil
import tempfile
import zipfile
from pathlib import Path

from graphkg.db.server import LocalServer
from graphkg.errors import InputError, check_format

FORMAT = 1
_MANIFEST, _DUMP = "graphkg-backup.json", "neo4j.dump"
_STORE_FOLDERS = ("data/databases/neo4j", "data/transactions/neo4j")


def write(server: LocalServer, runs: Path, target: Path) -> None:
    """The server must have run since any crash: a dump needs a clean stop."""
    with server.lock(), tempfile.TemporaryDirectory(dir=server.home) as scratch:
        server.stop()
        server.admin("database", "dump", "neo4j", f"--to-path={scratch}")
        partial = target.with_name(target.name + ".part")
        try:
            with zipfile.ZipFile(partial, "w", strict_timestamps=False) as archive:
                archive.writestr(_MANIFEST, json.dumps({"format": FORMAT}))
                archive.write(Path(scratch, _DUMP), _DUMP)
                for file in sorted(runs.glob("[!.]*/**/*")):
                    archive.write(file, Path("runs", file.relative_to(runs)))
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)


def restore(server: LocalServer, runs: Path, source: Path) -> None:
    """Unpack and check everything beside the workspace, and only then swap it in."""
    staged = server.home / "restoring"
    with server.lock():
        shutil.rmtree(staged, ignore_errors=True)
        try:
            with zipfile.ZipFile(source) as archive:
                check_format(str(source), json.loads(archive.read(_MANIFEST))["format"], FORMAT)
                archive.extractall(staged)
        except (zipfile.BadZipFile, KeyError) as error:
            shutil.rmtree(staged, ignore_errors=True)
            raise InputError(source, "this is not a whole graphkg backup") from error
        (staged / "runs").mkdir(exist_ok=True)
        server.admin("database", "load", "neo4j", f"--from-path={staged}", home=staged)
        server.stop()
        swaps = {staged / folder: server.home / folder for folder in _STORE_FOLDERS}
        server.swap_in(swaps | {staged / "runs": runs})
        shutil.rmtree(staged)
