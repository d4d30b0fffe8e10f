"""Fetching the publishers' files, resumably."""

import datetime
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

import requests

from . import chebi, ctd, gnbr, mesh, orphanet
from .errors import GraphkgError, InputError
from .files import find, opened
from .gnbr_themes import THEMES
from .registry import LOADERS

MIRROR_VARIABLE = "GRAPHKG_DOWNLOAD_MIRROR"
_ATTEMPTS = 4
_CTD_FILES = (
    "diseases chemicals curated_chemicals_diseases curated_genes_diseases chem_gene_ixns genes_pathways"
).split()


@dataclass(frozen=True)
class Publisher:
    terms: str
    base: str
    files: list[str]


PUBLISHERS = {
    "ctd": Publisher(
        ctd.LICENCE, "https://ctdbase.org/reports", [f"CTD_{name}.tsv.gz" for name in _CTD_FILES]
    ),
    "orphanet": Publisher(
        orphanet.LICENCE, "https://www.orphadata.com/data/xml", ["en_product1.xml", "en_product6.xml"]
    ),
    "gnbr": Publisher(
        gnbr.LICENCE,
        "https://zenodo.org/record/3459420/files",
        [f"part-i-{pair}-path-theme-distributions.txt.gz" for pair in THEMES]
        + [f"part-ii-dependency-paths-{pair}-sorted-with-themes.txt.gz" for pair in THEMES],
    ),
    "mesh": Publisher(
        mesh.LICENCE,
        "https://nlmpubs.nlm.nih.gov/projects/mesh/MESH_FILES/xmlmesh",
        ["desc{year}.gz", "supp{year}.gz"],
    ),
    "chebi": Publisher(chebi.LICENCE, "https://ftp.ebi.ac.uk/pub/databases/chebi/ontology", ["chebi.obo.gz"]),
}

# Given a file's name and size, opens a progress bar and gives the function that advances it.
Progress = Callable[[str, int | None], AbstractContextManager[Callable[[float], None]]]


class _NotFound(GraphkgError):
    pass


def download(source: str, folder: Path, progress: Progress, refresh: bool = False) -> list[Path]:
    """Fetch one publisher's files into `folder`, keeping those that are already there."""
    publisher = PUBLISHERS[source]
    base = os.environ.get(MIRROR_VARIABLE, publisher.base).rstrip("/")
    folder.mkdir(parents=True, exist_ok=True)
    year = datetime.date.today().year
    paths = []
    for pattern in publisher.files:
        # MeSH serves one year at a time, and changes it some weeks before or after January.
        names = list(dict.fromkeys(pattern.format(year=y) for y in (year, year + 1, year - 1)))
        present = [folder / name for name in names if (folder / name).exists()]
        if present and not refresh:
            paths.append(present[0])
            continue
        for name in names:
            try:
                paths.append(_fetch(f"{base}/{name}", folder / name, source, progress))
                break
            except _NotFound:
                if name == names[-1]:
                    raise
    return paths


def _fetch(url: str, path: Path, source: str, progress: Progress) -> Path:
    partial = path.with_name(path.name + ".part")
    validator = path.with_name(path.name + ".version.part")
    for attempt in range(1, _ATTEMPTS + 1):
        try:
            _continue(url, partial, validator, progress)
            break
        except requests.RequestException as error:
            if attempt == _ATTEMPTS:
                cause = f"{type(error).__name__}; run the command again to resume"
                raise GraphkgError(f"Could not download {url}: {cause}") from error
    validator.unlink(missing_ok=True)
    try:
        find([LOADERS[source]], [partial])
        with opened(partial) as stream:
            while stream.read(1 << 24):
                pass
    except InputError as error:
        partial.unlink()
        cause = str(error).removeprefix(f"{partial}: ").split(";")[0]
        raise _NotFound(f"{url} did not give the data: {cause}") from error
    return partial.replace(path)


def _continue(url: str, partial: Path, validator: Path, progress: Progress) -> None:
    headers = {"Accept-Encoding": "identity"}
    if partial.exists():
        headers["Range"] = f"bytes={partial.stat().st_size}-"
        if validator.exists() and (version := validator.read_text()):
            # Without this, the rest of a newer release would be joined to the old start.
            headers["If-Range"] = version
    with requests.get(url, headers=headers, stream=True, timeout=60) as response:
        if response.status_code == 416:
            partial.unlink()
        elif 400 <= response.status_code < 500:
            raise _NotFound(f"{url} answered HTTP {response.status_code} {response.reason}")
        response.raise_for_status()
        validator.write_text(response.headers.get("ETag") or response.headers.get("Last-Modified", ""))
        size = int(response.headers.get("Content-Length", 0)) or None
        mode = "ab" if response.status_code == 206 else "wb"
        with partial.open(mode) as out, progress(partial.stem, size) as advance:
            for block in response.iter_content(1 << 16):
                out.write(block)
                advance(len(block))
