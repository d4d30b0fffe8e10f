"""Verdicts on ChEBI statements, as edits to the ontology."""

from pathlib import Path

import pandas as pd

from graphkg.analysis.ontology import Ontology
from graphkg.analysis.verdicts import reviews
from graphkg.datasets.dataset import TRIPLE
from graphkg.errors import GraphkgError
from graphkg.files import replacing, write_table
from graphkg.progress import note
from graphkg.workspace import PathLike, Workspace
from graphkg_loaders.chebi import RELATIONS

_CURIES = {name: spelling for spelling, name in RELATIONS.items() if ":" in spelling} | {
    "IS_A": "rdfs:subClassOf"
}


def curate_export(workspace: Workspace, out: PathLike) -> pd.DataFrame:
    """Add what was accepted and is not stated; remove what was rejected and is.

    A `.kgcl` file gets KGCL; a `.tsv` or `.csv` file gets a ROBOT template, which can only add.
    """
    path = Path(out)
    if path.suffix not in (".kgcl", ".tsv", ".csv"):
        raise GraphkgError(f"{path}: the name must end in .kgcl, or in .tsv or .csv for a ROBOT template.")
    verdicts = reviews(workspace).drop_duplicates(TRIPLE, keep="last")
    ours = verdicts["head"].str.startswith("CHEBI:") & verdicts["tail"].str.startswith("CHEBI:")
    verdicts = verdicts[ours & verdicts["relation"].isin(_CURIES)]
    ontology = Ontology(workspace.store)
    stated = verdicts.set_index(TRIPLE).index.isin(ontology.named(ontology.facts).set_index(TRIPLE).index)
    accepted = (verdicts["verdict"] == "accept").to_numpy()
    edits = verdicts.assign(edit=["add" if yes else "remove" for yes in accepted])[accepted != stated]
    if path.suffix == ".kgcl":
        lines = [
            f"{'create' if edit == 'add' else 'delete'} edge {head} {_CURIES[relation]} {tail}\n"
            for head, relation, tail, edit in edits[[*TRIPLE, "edit"]].to_numpy()
        ]
        with replacing(path) as pending:
            pending.write_text("".join(lines))
    else:
        if removals := int((edits["edit"] == "remove").sum()):
            note(f"A ROBOT template cannot remove: {removals} removals are left out. KGCL has them.")
        edits = edits[edits["edit"] == "add"]
        used = sorted(edits["relation"].unique())
        directives = {"ID": "ID"} | {
            name.lower(): "SC %" if name == "IS_A" else f"SC {_CURIES[name]} some %" for name in used
        }
        rows = [{"ID": head, relation.lower(): tail} for head, relation, tail in edits[TRIPLE].to_numpy()]
        write_table(pd.DataFrame([directives, *rows]), path)
    return edits[["edit", "head", "head_name", "relation", "tail", "tail_name"]].reset_index(drop=True)
