"""People's verdicts, kept as REVIEWED edges."""

import getpass
from pathlib import Path

import pandas as pd

from graphkg.db import lookup
from graphkg.errors import GraphkgError, InputError
from graphkg.files import write_table
from graphkg.workspace import PathLike, Workspace
from graphkg_loaders.ids import relation_type
from graphkg_loaders.sheets import Columns, read_sheet, refuse

VERDICTS = {
    **dict.fromkeys(["accept", "accepted", "yes", "y", "true"], "accept"),
    **dict.fromkeys(["reject", "rejected", "no", "n", "false"], "reject"),
}
_COLUMNS = Columns(
    {
        "head": ["head", "chemical", "drug", "subject"],
        "tail": ["tail", "disease", "object"],
        "verdict": ["verdict", "decision", "review"],
        "note": ["note", "notes", "comment", "comments", "reason"],
        "relation": ["relation", "predicate"],
        "by": ["by", "reviewer"],
    },
    required=2,
    positional=4,
)
_SHOWN = ["head", "head_name", "relation", "tail", "tail_name", "verdict", "note", "by"]


def _record(workspace: Workspace, table: pd.DataFrame, path: Path | None) -> pd.DataFrame:
    """All rows or none."""
    store = workspace.store
    table = table.assign(relation=table["relation"].map(relation_type).replace("", "TREATS"))
    treats = table["relation"] == "TREATS"
    for end, label in (("head", "Chemical"), ("tail", "Disease")):
        typed = lookup.matches(store, table[end][treats], label)
        untyped = lookup.matches(store, table[end][~treats])
        entities = []
        for line, text, is_treatment in zip(table.index, table[end], treats, strict=True):
            found = typed[text] if is_treatment else lookup.preferring_chebi(untyped[text])
            try:
                entities.append(lookup.only(store, text, found, label if is_treatment else None))
            except GraphkgError as error:
                raise InputError(path, str(error), line) if path else error from None
        table[end], table[f"{end}_name"] = [e.id for e in entities], [e.name for e in entities]
    with store.writing() as writer:
        writer.run("analysis/review", rows=table[_SHOWN].to_dict("records"))
    return table[_SHOWN].reset_index(drop=True)


def review(
    workspace: Workspace,
    verdict: str,
    head: str,
    tail: str,
    note: str = "",
    relation: str = "TREATS",
    by: str | None = None,
) -> pd.DataFrame:
    """Record `accept` or `reject` for one statement."""
    if verdict.lower() not in VERDICTS:
        raise GraphkgError(f"A verdict is accept or reject, not {verdict!r}.")
    row = {
        "head": head,
        "tail": tail,
        "verdict": VERDICTS[verdict.lower()],
        "note": note,
        "relation": relation,
    }
    return _record(workspace, pd.DataFrame([row | {"by": by or getpass.getuser()}]), None)


def review_file(workspace: Workspace, file: PathLike, by: str | None = None) -> pd.DataFrame:
    """Record a spreadsheet's verdicts. Rows whose verdict is empty, or `review`, are passed over."""
    path = Path(file)
    table = read_sheet(path, _COLUMNS)
    table = table[~table["verdict"].str.lower().isin(["", "review"])]
    if table.empty:
        raise InputError(path, "no row has a verdict; fill a `verdict` column with accept or reject")
    verdict = table["verdict"].str.lower().map(VERDICTS)
    refuse(path, table["verdict"], verdict.isna(), "a verdict is accept or reject")
    return _record(
        workspace, table.assign(verdict=verdict, by=table["by"].replace("", by or getpass.getuser())), path
    )


def reviews(workspace: Workspace, out: PathLike | None = None) -> pd.DataFrame:
    """Every verdict, oldest first."""
    table = pd.DataFrame(workspace.store.read("analysis/reviews"), columns=[*_SHOWN, "at"])
    if out:
        write_table(table, Path(out))
    return table
