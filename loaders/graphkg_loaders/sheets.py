"""Tables as people save them: TSV, CSV, Excel or Parquet, with every cell kept as text."""

import csv
import io
import re
import zipfile
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from .errors import InputError
from .files import decoded, is_web_page, opened

MAX_CELL = 100_000
MAX_BYTES = 4 << 30
_SEARCHED_ROWS = 30
_SEPARATORS = "\t,;|"

Top = list[tuple[int, list[str]]]


@dataclass(frozen=True)
class _Rows:
    """The rows that are not empty, with their cells trimmed."""

    lines: np.ndarray
    cells: pa.Array

    @classmethod
    def tidied(cls, lines: np.ndarray, cells: pa.Array) -> "_Rows":
        values = pc.utf8_trim_whitespace(cells.flatten())
        filled = np.zeros(len(cells), bool)
        filled[pc.list_parent_indices(cells).filter(pc.not_equal(values, "")).to_numpy()] = True
        return cls(lines[filled], pa.ListArray.from_arrays(cells.offsets, values).filter(filled))

    @classmethod
    def of(cls, rows: Iterable[tuple[int, Iterable[str]]]) -> "_Rows":
        listed = [(line, list(cells)) for line, cells in rows]
        cells = pa.array([cells for _, cells in listed], pa.list_(pa.large_string()))
        return cls.tidied(np.array([line for line, _ in listed], int), cells)

    @property
    def top(self) -> Top:
        return list(
            zip(self.lines[:_SEARCHED_ROWS].tolist(), self.cells[:_SEARCHED_ROWS].to_pylist(), strict=True)
        )


@dataclass(frozen=True)
class Columns:
    """The columns of one kind of table."""

    headings: Mapping[str, Sequence[str]]  # by preference; the order is that of a headless file
    required: int  # how many of the first columns every row must fill
    positional: int  # how many columns a file without a header may have

    def match(self, cells: Sequence[str]) -> dict[str, int]:
        words = [re.sub(r"[\W_]+", "", cell.lower()) for cell in cells]
        found: dict[str, int] = {}
        for column, spellings in self.headings.items():
            free = [s for s in spellings if s in words and words.index(s) not in found.values()]
            if free:
                found[column] = words.index(free[0])
        return found

    @property
    def needed(self) -> list[str]:
        return list(self.headings)[: self.required]


def read_sheet(path: Path, columns: Columns) -> pd.DataFrame:
    """The named columns as text, indexed by line number. A column that is absent is empty."""
    rows = _read_rows(path, columns)
    if not len(rows.lines):
        raise InputError(path, "the file is empty")
    start, positions, width = _locate(path, rows.top, columns)
    lines, body = rows.lines[start:], rows.cells[start:]
    beyond = pc.list_slice(body, width)
    if len(wide := pc.list_parent_indices(beyond).filter(pc.not_equal(beyond.flatten(), ""))):
        cause = f"more than the {width} columns expected; does a cell hold the separator?"
        raise InputError(path, cause, int(lines[wide[0].as_py()]))
    padded = pc.list_slice(body, 0, width, return_fixed_size_list=True)
    cells = {name: pc.list_element(padded, at).fill_null("") for name, at in positions.items()}
    table = pa.table(cells).to_pandas().set_axis(lines)
    if start and columns.match(header := rows.top[start - 1][1]) == positions:
        # Files joined end to end repeat their header.
        table = table[~np.all([table[name] == header[at] for name, at in positions.items()], axis=0)]
    if table.empty:
        raise InputError(path, "the file has a header but no rows")
    for column in columns.headings:
        if column not in table:
            table[column] = ""
        elif column in columns.needed:
            refuse(path, table[column], table[column] == "", f"the {column} is missing")
    return table


def read_names(path: Path) -> pd.Series:
    """One name or identifier a line, or a table's column of them, by line number."""
    headings = "id identifier name names term chemical drug drugs".split()
    return read_sheet(path, Columns({"name": headings}, required=1, positional=1))["name"]


def refuse(path: Path, cells: pd.Series, wrong: pd.Series, cause: str) -> None:
    """Raise for the first wrong cell, if there is one."""
    if wrong.any():
        line = wrong.idxmax()
        shown = f": {cells[line][:60]!r}" if cells[line] else ""
        raise InputError(path, cause + shown, int(line))


def _locate(path: Path, rows: Top, columns: Columns) -> tuple[int, dict[str, int], int]:
    """Where the data starts, each column's position, and the table's width."""
    top = [cells for _, cells in rows]
    for number, cells in enumerate(top):
        found = columns.match(cells)
        if set(columns.needed) <= set(found):
            # Rows above a header are titles, unless they are as wide as data.
            for line, above in rows[:number]:
                if columns.required > 1 and sum(map(bool, above)) >= columns.required:
                    raise InputError(path, "this row looks like data but is above the header", line)
            return number + 1, found, len(cells)
    start = next((n for n, cells in enumerate(top) if sum(map(bool, cells)) > 1), 0)
    start = start if columns.required > 1 else 0
    line, cells = rows[start]
    margin = min(next(n for n, cell in enumerate(row) if cell) for row in top[start:])
    width = max(max(n for n, cell in enumerate(row) if cell) + 1 for row in top[start:]) - margin
    expected = ", ".join(columns.needed)
    if sum(map(bool, cells)) < columns.required:
        cause = f"expected the columns {expected}, separated by tabs, commas or semicolons"
        raise InputError(path, cause, line)
    headings = columns.match(cells)
    if columns.required > 1 and (len(headings) > 1 or "relation" in headings):
        missing = ", ".join(name for name in columns.needed if name not in headings)
        raise InputError(path, f"the header has no column for {missing}; name them {expected}", line)
    if min(width, len(cells) - margin) > columns.positional:
        raise InputError(path, f"{width} columns and no header naming {expected}", line)
    names = list(columns.headings)[: columns.positional]
    return start, {name: margin + n for n, name in enumerate(names)}, margin + len(names)


def _read_rows(path: Path, columns: Columns) -> _Rows:
    if zipfile.is_zipfile(path) and "xl/workbook.xml" in zipfile.ZipFile(path).namelist():
        return _excel_rows(path, columns)
    with opened(path) as stream:
        data = stream.read(MAX_BYTES + 1) if path.stat().st_size <= MAX_BYTES else None
    if data is None or len(data) > MAX_BYTES:
        raise InputError(path, f"the table is over {MAX_BYTES >> 30} GiB; split it")
    if data.startswith(b"PAR1"):
        return _parquet_rows(path, data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError(path, "this is an old Excel file; save it as .xlsx or CSV")
    text = decoded(path, data)
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise InputError(path, "a NUL character: the text is not UTF-8, or is damaged", line)
    if is_web_page(text[:1000]):
        raise InputError(path, "this is an HTML page, not a table")
    return _text_rows(path, text, columns)


def _text_rows(path: Path, text: str, columns: Columns) -> _Rows:
    start = io.StringIO(text[: 1 << 20], newline=None)
    top = [line for line in start.readlines(1 << 16) if line.strip()][:_SEARCHED_ROWS]
    separator = _separator(top, columns)
    if separator == "\t":
        return _tab_rows(text)
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, strict=True, skipinitialspace=True
    )
    csv.field_size_limit(MAX_CELL)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(path, f"the quotes do not pair up ({error})", line) from error
    return _Rows.of(row for row in rows if not (row[0] == 1 and row[1][:1] == ["sep="]))


def _separator(top: list[str], columns: Columns) -> str:
    def fit(separator: str) -> tuple[bool, int]:
        rows = [next(csv.reader([line[:MAX_CELL]], delimiter=separator)) for line in top]
        header = any(len(r) > 1 and set(columns.needed) <= set(columns.match(r)) for r in rows)
        # In a list of one column, commas belong to the names unless a header says otherwise.
        wide = sum(len(row) >= columns.required for row in rows) if columns.required > 1 else 0
        return header, wide

    return max(_SEPARATORS, key=fit)


def _tab_rows(text: str) -> _Rows:
    """Quotes in a TSV are text, except where a spreadsheet or R has wrapped a cell in them."""
    wrapped = re.compile(r'"((?:[^"]|"")*)"')

    def unwrap(cells: list[str]) -> list[str]:
        found = [wrapped.fullmatch(cell.strip()) for cell in cells]
        whole_row = sum(map(bool, found)) >= min(len(cells), 3)
        return [
            match[1].replace('""', '"') if match and (whole_row or re.search('[",;]', match[1])) else cell
            for cell, match in zip(cells, found, strict=True)
        ]

    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    if '"' in text:
        lines = ["\t".join(unwrap(line.split("\t"))) if '"' in line else line for line in lines]
    return _Rows.tidied(
        np.arange(1, len(lines) + 1), pc.split_pattern(pa.array(lines, pa.large_string()), "\t")
    )


def _cell_text(value: object) -> str:
    if isinstance(value, list):
        return "|".join(map(_cell_text, value))
    if value is None or value != value:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _parquet_rows(path: Path, data: bytes) -> _Rows:
    try:
        table = pyarrow.parquet.read_table(pa.BufferReader(data))
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(path, f"the Parquet file is truncated or damaged ({error})") from error
    body = zip(*(map(_cell_text, column.to_pylist()) for column in table.columns), strict=True)
    # pandas numbers the columns of a table that has no header.
    header = [] if table.column_names[0] == "0" else table.column_names
    return _Rows.of([(0, header), *enumerate(body, 1)])


def _excel_rows(path: Path, columns: Columns) -> _Rows:
    import openpyxl

    with path.open("rb") as stream:
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True)
        sheets = {
            sheet.title: _Rows.of(enumerate((map(_cell_text, row) for row in sheet.values), 1))
            for sheet in book.worksheets
        }
    filled = {title: rows for title, rows in sheets.items() if len(rows.lines)}
    headed = {
        title: rows
        for title, rows in filled.items()
        if any(set(columns.needed) <= set(columns.match(c)) for _, c in rows.top)
    }
    if len(headed or filled) > 1:
        titles = ", ".join(headed or filled)
        raise InputError(path, f"several sheets hold tables ({titles}); keep one in the file")
    return next(iter((headed or filled).values()), _Rows.of([]))
