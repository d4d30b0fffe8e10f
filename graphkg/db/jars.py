"""Neo4j's jars: fetched once per user from Maven and checked against pinned sums."""

import hashlib
import os
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from importlib import resources
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from platformdirs import user_cache_path

from graphkg.db import guide
from graphkg.errors import DatabaseError
from graphkg.progress import bar, note

_BROWSER = "neo4j-browser"
_ATTEMPTS = 3


class Jar(NamedTuple):
    group: str
    name: str
    version: str
    classifier: str
    sha256: str

    @property
    def file(self) -> str:
        return "-".join(filter(None, self[:4])) + ".jar"


def _pinned() -> list[Jar]:
    listing = (resources.files(__package__) / "jars.tsv").read_text()
    return [Jar(*line.split("\t")) for line in listing.splitlines()]


def _fetch(jar: Jar, target: Path) -> None:
    from jgo.maven import MavenContext

    mirror = os.environ.get("GRAPHKG_MAVEN_MIRROR")
    for attempt in range(1, _ATTEMPTS + 1):
        # jgo writes in place and only warns of a bad sum, so it gets a scratch folder.
        with tempfile.TemporaryDirectory(dir=target.parent.parent) as scratch:
            maven = MavenContext(
                repo_cache=Path(scratch),
                local_repos=[],
                remote_repos={"mirror": mirror.rstrip("/")} if mirror else None,
                timeout=60,
            )
            component = maven.project(jar.group, jar.name).at_version(jar.version)
            try:
                fetched = component.artifact(classifier=jar.classifier).resolve()
            except (OSError, RuntimeError) as error:
                if attempt < _ATTEMPTS:
                    continue
                raise DatabaseError(
                    f"Could not download Neo4j's {jar.file} ({type(error).__name__}). Check the "
                    "network, or set GRAPHKG_MAVEN_MIRROR, or use another server with NEO4J_URI."
                ) from error
            if hashlib.sha256(fetched.read_bytes()).hexdigest() != jar.sha256:
                raise DatabaseError(f"The downloaded {jar.file} does not have its pinned SHA-256.")
            fetched.replace(target)
            return


def class_path() -> str:
    """The server's jars and Browser's files, fetching whatever is missing."""
    jars = _pinned()
    release = hashlib.sha256(repr(jars).encode()).hexdigest()[:12]
    cache = Path(os.environ.get("GRAPHKG_CACHE") or user_cache_path("graphkg")).absolute()
    folder = cache / f"neo4j-{release}"
    # Browser's jar stays off the class path; its files are served unpacked, beside ours.
    paths = {jar: folder / ("web" if jar.name == _BROWSER else "lib") / jar.file for jar in jars}
    for path in paths.values():
        path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / "lock"):
        if missing := [jar for jar, path in paths.items() if not path.exists()]:
            note(f"Fetching Neo4j Community (GPL-3, 140 MB) into {folder}; this happens once.")
            pool = ThreadPoolExecutor(4)
            try:
                with bar("Fetching Neo4j", len(missing)) as advance:
                    for _ in pool.map(lambda jar: _fetch(jar, paths[jar]), missing):
                        advance(1)
            finally:
                pool.shutdown(cancel_futures=True)
        if not (folder / "static").exists():
            with zipfile.ZipFile(next(paths[j] for j in jars if j.name == _BROWSER)) as archive:
                members = [name for name in archive.namelist() if name.startswith("browser/")]
                archive.extractall(folder / "unpacking", members)
            (folder / "unpacking").rename(folder / "static")
        guide.write(folder / "static" / "browser" / "graphkg")
    return os.pathsep.join([str(folder / "lib" / "*"), str(folder / "static")])
