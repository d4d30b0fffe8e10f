"""Word-vector files: GloVe, word2vec (text or binary) and fastText's .vec."""

from collections.abc import Container, Iterator
from pathlib import Path
from typing import IO

import numpy as np

from .errors import InputError
from .files import opened

_FASTTEXT_MODEL = (793712314).to_bytes(4, "little")
_LONGEST_LINE = 1 << 20


def read_vectors(path: Path, wanted: Container[str] | None = None) -> tuple[dict[str, np.ndarray], int]:
    """The vectors of the `wanted` words, or of all, and their dimension. The rest are not kept."""
    with opened(path) as stream:
        first = stream.readline(_LONGEST_LINE).removeprefix(b"\xef\xbb\xbf")
        if first.startswith(_FASTTEXT_MODEL):
            raise InputError(path, "this is a whole fastText model; give its .vec or word2vec-format file")
        cells = first.split()
        headed = len(cells) == 2 and all(cell.isdigit() for cell in cells)
        dimension = int(cells[1]) if headed else len(cells) - 1
        if dimension < 1:
            raise InputError(path, "expected a word and its numbers", 1)
        start = len(first) if headed else 0
        stream.seek(start)
        binary = headed and not _is_text_row(stream.readline(_LONGEST_LINE), dimension)
        stream.seek(start)
        if binary:
            rows = _binary_rows(path, stream, int(cells[0]), dimension, wanted)
        else:
            rows = _text_rows(path, stream, 1 + headed, dimension, wanted)
        return dict(rows), dimension


def _is_text_row(line: bytes, dimension: int) -> bool:
    try:
        return len([float(cell) for cell in line.split()[1:]]) == dimension
    except ValueError:
        return False


def _text_rows(
    path: Path, stream: IO[bytes], first_line: int, dimension: int, wanted: Container[str] | None
) -> Iterator[tuple[str, np.ndarray]]:
    for number, line in enumerate(stream, first_line):
        word, _, rest = line.rstrip().partition(b" ")
        extra = rest.count(b" ") + 1 - dimension
        text = word.decode("utf-8-sig", "replace")
        # GloVe 840B has a few words with spaces in them, which no token can be.
        if not word or extra > 0 or (extra == 0 and wanted is not None and text not in wanted):
            continue
        try:
            yield text, np.array(rest.split(), np.float32).reshape(dimension)
        except ValueError:
            raise InputError(path, f"expected a word and {dimension} numbers", number) from None


def _binary_rows(
    path: Path, stream: IO[bytes], count: int, dimension: int, wanted: Container[str] | None
) -> Iterator[tuple[str, np.ndarray]]:
    size, buffer, at = 4 * dimension, b"", 0
    for number in range(count):
        if len(buffer) - at < size + 4096:
            buffer, at = buffer[at:] + stream.read(max(_LONGEST_LINE, 2 * size)), 0
        space = buffer.find(b" ", at)
        if space < 0 or space + size >= len(buffer):
            raise InputError(path, f"the file ends after {number:,} of its {count:,} words")
        word = buffer[at:space].lstrip(b"\n").decode("utf-8", "replace")
        if wanted is None or word in wanted:
            yield word, np.frombuffer(buffer, "<f4", dimension, space + 1).copy()
        at = space + 1 + size
