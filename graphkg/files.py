"""Writing results to files."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from graphkg.errors import GraphkgError

if TYPE_CHECKING:
    import pandas as pd

_TABLE_SUFFIXES = (".tsv", ".csv", ".xlsx", ".parquet")
_EXCEL_ROWS = 1_048_575


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yields a path to write to, which then replaces `path` at once or not at all."""
    path.parent.mkdir(parents=True, exist_ok=True)
    pending = path.with_name(f".{path.stem}.new{path.suffix}")
    try:
        yield pending
        pending.replace(path)
    finally:
        pending.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    with replacing(path) as pending:
        pending.write_text(json.dumps(value, indent=1), encoding="utf-8")


def check_table_path(path: Path) -> Path:
    if path.suffix.lower() not in _TABLE_SUFFIXES:
        raise GraphkgError(f"{path}: a table's name must end in {', '.join(_TABLE_SUFFIXES)}.")
    return path


def write_table(table: "pd.DataFrame", path: Path) -> None:
    """Text stays text: no cell becomes a spreadsheet formula."""
    suffix = check_table_path(path).suffix.lower()
    with replacing(path) as pending:
        if suffix == ".parquet":
            table.to_parquet(pending, index=False)
        elif suffix == ".xlsx":
            _write_excel(table, pending)
        else:
            texts = [name for name, kind in table.dtypes.items() if kind.kind == "O"]
            guarded = table.assign(**{name: table[name].map(_as_text) for name in texts})
            guarded.to_csv(pending, sep="\t" if suffix == ".tsv" else ",", index=False)


def _as_text(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and re.match(r"[=+\-@\t\r]", cell) else cell


def _write_excel(table: "pd.DataFrame", path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    if len(table) > _EXCEL_ROWS:
        raise GraphkgError(f"Excel holds {_EXCEL_ROWS:,} rows and this has {len(table):,}; use .tsv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()

    def cell(value: object) -> object:
        if not isinstance(value, str | list):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub("", str(value)))
        text.data_type = "s"
        return text

    for row in [table.columns, *table.astype(object).where(table.notna(), None).to_numpy()]:
        sheet.append([cell(value) for value in row])
    book.save(path)
