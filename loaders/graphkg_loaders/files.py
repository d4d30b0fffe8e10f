"""Opening files, and finding out which source each belongs to."""

import gzip
import hashlib
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import IO, Any, cast

import pyarrow as pa
import pyarrow.csv

from .errors import InputError
from .tables import Builder, Tables

HEAD_BYTES = 256 * 1024
# Raise this when a loader reads the same bytes differently, so that unchanged files load again.
_READING = b"1"


@dataclass(frozen=True)
class File:
    """A file that a loader has recognised."""

    path: Path
    source: str
    version: str = ""
    released: str = ""  # sorts by age
    licence: str = ""


@dataclass(frozen=True)
class Source:
    """One source's files, not yet parsed."""

    name: str
    version: str
    licence: str
    checksum: str
    files: list[Path]
    read: Callable[[], Tables]


@dataclass(frozen=True)
class Loader:
    title: str
    recognise: Callable[[Path, str], File | None]
    read: Callable[[list[File]], Tables]
    # A file so named that cannot be recognised is broken rather than foreign.
    publisher_names: str


@dataclass
class Found:
    sources: list[Source] = field(default_factory=list)
    skipped: list[Path] = field(default_factory=list)


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked if it is gzip or zip. Read failures name the file."""
    try:
        with path.open("rb") as raw:
            magic = raw.read(4)
            raw.seek(0)
            if magic[:2] == b"\x1f\x8b":
                yield cast(IO[bytes], gzip.GzipFile(fileobj=raw))
            elif magic == b"PK\x03\x04":
                archive = zipfile.ZipFile(raw)
                names = [n for n in archive.namelist() if not re.search("/$|^__MACOSX", n)]
                if len(names) != 1:
                    raise InputError(path, f"the zip holds {len(names)} files; unpack it first")
                yield archive.open(names[0])
            else:
                yield raw
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile) as error:
        raise InputError(path, f"the file is truncated or damaged ({error})") from error
    except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
        raise InputError(path, str(error.strerror).lower()) from error


def decoded(path: Path, data: bytes, first_line: int = 1) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = first_line + data.count(b"\n", 0, error.start)
        raise InputError(path, "the text is not UTF-8; save the file as UTF-8", line) from error


def lines(path: Path) -> Iterator[tuple[int, str]]:
    with opened(path) as stream:
        number = 1
        while block := stream.readlines(1 << 20):
            text = decoded(path, b"".join(block), number).removesuffix("\n")
            yield from enumerate(text.replace("\r", "").split("\n"), number)
            number += len(block)


def head_of(path: Path) -> str:
    with opened(path) as stream:
        return stream.read(HEAD_BYTES).decode("utf-8-sig", "replace")


def delimited(
    path: Path, columns: Sequence[str], delimiter: str = "\t", skip: int = 0
) -> Iterator[pa.RecordBatch]:
    """Stream a publisher's table as text columns. Publishers quote only in CSV."""
    faults: list[InputError] = []

    def on_bad_row(row: Any) -> str:
        if not row.text.strip() or row.text.startswith("#"):
            return "skip"
        cause = f"{row.actual_columns} columns instead of {len(columns)}; is the file truncated?"
        faults.append(InputError(path, cause, row.number + skip))
        return "error"

    with opened(path) as stream:
        for _ in range(skip):
            stream.readline()
        try:
            yield from pyarrow.csv.open_csv(
                stream,
                pyarrow.csv.ReadOptions(column_names=list(columns), block_size=8 << 20, use_threads=False),
                pyarrow.csv.ParseOptions(
                    delimiter=delimiter,
                    quote_char='"' if delimiter == "," else False,
                    invalid_row_handler=on_bad_row,
                ),
                pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(columns, pa.string())),
            )
        except pa.ArrowInvalid as error:
            cause = "the file has no rows" if "Empty CSV" in str(error) else str(error)
            raise (faults[0] if faults else InputError(path, cause)) from error


def year_in_name(path: Path) -> str:
    """The release year of a file that states none inside."""
    found = re.search(r"(?<!\d)20\d\d(?!\d)", path.name)
    return found[0] if found else ""


def checksum(paths: Iterable[Path]) -> str:
    digests = set()
    for path in paths:
        with opened(path), path.open("rb") as raw:
            digests.add(hashlib.file_digest(raw, "sha256").digest())
    return hashlib.sha256(b"".join([_READING, *sorted(digests)])).hexdigest()


def by_record(read_file: Callable[[File, Builder], None]) -> Callable[[list[File]], Tables]:
    """Merge a source's files so that the newest release wins each record."""

    def read(files: list[File]) -> Tables:
        builder = Builder()
        for _, release in groupby(files, lambda file: file.released):
            builder.next_release()
            for file in release:
                read_file(file, builder)
        return builder.tables()

    return read


def find(loaders: Sequence[Loader], paths: Sequence[Path]) -> Found:
    """Sort files, and the files under folders, into sources by their content."""
    found = Found()
    title = " or ".join(loader.title for loader in loaders)
    files: dict[str, list[File]] = defaultdict(list)
    readers = {}
    for given in paths:
        for path in files_under(given):
            named = path == given or any(re.match(x.publisher_names, path.name) for x in loaders)
            try:
                head = head_of(path)
            except InputError:
                if named or any(x.recognise(path, _readable_start(path)) for x in loaders):
                    raise
                head = ""
            for loader in loaders:
                if file := loader.recognise(path, head):
                    files[file.source].append(file)
                    readers[file.source] = loader.read
                    break
            else:
                if named:
                    raise InputError(path, _why_not(head, title))
                found.skipped.append(path)
    if not files:
        raise InputError(", ".join(map(str, paths)), f"no {title} file found")
    for name, held in sorted(files.items()):
        held.sort(key=lambda file: (file.released, file.path.name), reverse=True)
        newest, members = held[0], [file.path for file in held]
        read = partial(readers[name], held)
        found.sources.append(Source(name, newest.version, newest.licence, checksum(members), members, read))
    return found


def files_under(given: Path) -> list[Path]:
    if not given.is_dir():
        return [given]
    return [
        path
        for path in sorted(given.rglob("*"))
        if path.is_file()
        and path.suffix != ".part"
        and not any(part.startswith(".") for part in path.relative_to(given).parts)
    ]


def _readable_start(path: Path) -> str:
    """What can still be read of a damaged gzip file, to tell whose it is."""
    try:
        with path.open("rb") as raw:
            start = zlib.decompressobj(wbits=31).decompress(raw.read(HEAD_BYTES), HEAD_BYTES)
    except (zlib.error, OSError):
        return ""
    return start.decode("utf-8-sig", "replace")


def is_web_page(head: str) -> bool:
    return bool(re.match(r"\s*(<\?xml[^>]*>\s*)?<(!doctype html|html|head|body)", head, re.I))


def _why_not(head: str, title: str) -> str:
    if not head.strip():
        return "the file is empty"
    if is_web_page(head):
        return f"this is an HTML page, not {title} data; download the file again"
    return f"its content is not that of any {title} file that graphkg reads"
