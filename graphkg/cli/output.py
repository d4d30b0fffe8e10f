"""Results as JSON, tables and lines."""

import dataclasses
import json
import math
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table

console = Console(markup=False, highlight=False, emoji=False)
if not console.is_terminal:
    console.width = 200


def plain_data(value: Any) -> Any:
    """Only what JSON has; a missing or infinite number becomes null."""
    if isinstance(value, pd.DataFrame):
        return plain_data(value.to_dict("records"))
    if dataclasses.is_dataclass(value):
        return plain_data({f.name: getattr(value, f.name) for f in dataclasses.fields(value) if f.repr})
    if isinstance(value, dict):
        return {str(key): plain_data(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain_data(item) for item in value]
    if isinstance(value, np.generic | np.ndarray):
        return plain_data(value.tolist())
    if value is pd.NA or (isinstance(value, float) and not math.isfinite(value)):
        return None
    return str(value) if isinstance(value, PurePath) else value


def print_json(value: Any) -> None:
    print(json.dumps(plain_data(value), indent=1))


def say(text: str = "", style: str | None = None) -> None:
    console.print(text, style=style, soft_wrap=True)


def cell(value: Any) -> str:
    if value is None or value is False:
        return ""
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) >= 0.01 or value == 0 else f"{value:.2g}"
    if isinstance(value, list):
        return ", ".join(map(cell, value))
    return "yes" if value is True else json.dumps(value) if isinstance(value, dict) else str(value)


def table(rows: Any, columns: Sequence[str] = (), most: int | None = 50) -> None:
    """Columns that are empty throughout are left out."""
    listed = plain_data(rows[:most])
    if not listed:
        say("(none)")
        return
    names = [name for name in columns or listed[0] if any(cell(row.get(name)) for row in listed)]
    shown = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for name in names:
        numeric = all(type(row.get(name)) in (int, float, type(None)) for row in listed)
        shown.add_column(
            name.replace("_", " "),
            justify="right" if numeric else "left",
            overflow="fold",
            no_wrap=numeric or name == "id",
        )
    for row in listed:
        shown.add_row(*(cell(row.get(name)) for name in names))
    console.print(shown)
    if len(rows) > len(listed):
        say(f"... and {len(rows) - len(listed):,} more (--json gives all).")
