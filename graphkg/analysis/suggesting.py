"""Where a term belongs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from graphkg.analysis.ontology import Ontology
from graphkg.db import lookup
from graphkg.errors import GraphkgError, needs_extra
from graphkg.files import check_table_path, write_table
from graphkg.progress import bar, note
from graphkg.runs import records
from graphkg.runs.entities import Matcher
from graphkg.runs.trained import best_columns, open_run
from graphkg.workspace import PathLike, Workspace
from graphkg_loaders.ids import as_curie, prefix_of, relation_type
from graphkg_loaders.sheets import read_names

COLUMNS = ["name", "relation", "tail", "score", "rank"]
_SPARE = 60  # suggestions considered beyond those asked for, since some are dropped


def _existing(workspace: Workspace, ontology: Ontology, terms: list[str]) -> dict[str, int]:
    """The terms that ChEBI has under that id or that very name. A synonym may be another compound."""
    rows = pd.Series(np.arange(len(ontology.entities)), ontology.entities["name"])
    rows = rows[~rows.index.duplicated(keep=False)]
    existing = rows[rows.index.isin(terms)].to_dict()
    matcher = Matcher(workspace.store, ontology.entities)
    ids = [term for term in terms if prefix_of(as_curie(term) or "") in ("CHEBI", "MESH")]
    for text, found in matcher.find(ids).items():
        if len(found) != 1:
            term = lookup.only(workspace.store, text, matcher.in_graph[text])
            raise GraphkgError(f"{term} has no place in the loaded ChEBI; give its name instead.")
        existing[text] = found[0]
    return existing


def curate_suggest(
    workspace: Workspace,
    terms: Sequence[str] = (),
    names: PathLike | None = None,
    relation: str | None = None,
    top: int = 5,
    run: str | None = None,
    out: PathLike | None = None,
) -> pd.DataFrame:
    """The likeliest parents and roles of terms or new names; `names` is a file with one a line.

    Nothing is suggested that is entailed or would make a cycle. A `fallback` is above a better suggestion.
    """
    with needs_extra("curate suggest"):
        from graphkg.models.curator import Curator
        from graphkg.models.placement import RELATIONS, Placement

    record = records.choose(workspace, run, chebi=True)
    asked = list(
        dict.fromkeys(
            [*([terms] if isinstance(terms, str) else terms), *(read_names(Path(names)) if names else [])]
        )
    )
    relations = [relation_type(relation)] if relation else list(RELATIONS)
    if not asked or not set(relations) <= set(RELATIONS) or record.model != "curator":
        raise GraphkgError(
            "Suggestions need a term or --names, the relation is_a or has_role, and a curator run."
        )
    target = check_table_path(Path(out)) if out else None
    note(f"Suggesting with the run {record.name}.")
    ontology = Ontology(workspace.store)
    existing = _existing(workspace, ontology, asked)
    spelt = [ontology.entities["name"].iat[existing[term]] if term in existing else term for term in asked]
    trained = open_run(workspace, record, {f"new {n}": name for n, name in enumerate(spelt)})
    model, classes = trained.model, trained.dataset.entities
    assert isinstance(model, Curator)
    if not model.placer:
        raise GraphkgError(f"The dataset of {record.name!r} had too few parents to learn placement from.")
    placement = Placement(trained.dataset.facts(), trained.data.relations, model.names, len(classes))
    live = pd.Index(ontology.entities["id"]).get_indexer(classes["id"])
    ancestors, rows = ontology.entailment.ancestors, []
    types = ontology.entities["type"].to_numpy()
    with bar("Suggesting", len(asked) * len(relations)) as advance:
        for name in relations:
            scored = placement.scores(model.placer, len(classes) + np.arange(len(asked)), name)
            for term, scores in zip(asked, scored, strict=True):
                best = best_columns(scores[None], top + _SPARE)[0]
                best = best[np.isfinite(scores[best]) & (live[best] >= 0)]
                if term in existing:
                    triples = pd.DataFrame(
                        {"head": existing[term], "relation": ontology.number(name), "tail": live[best]}
                    )
                    best = best[~ontology.entailment.holds(triples) & ~ontology.makes_cycle(triples)]
                    if name == "IS_A":
                        best = best[types[live[best]] == types[existing[term]]]
                best = best[:top]
                fallback = np.triu(ancestors[live[best]][:, live[best]].toarray(), 1).any(axis=0)
                rows += [(term, name, at, scores[at], n + 1, fallback[n]) for n, at in enumerate(best)]
                advance(1)
    table = pd.DataFrame(rows, columns=[*COLUMNS, "fallback"])
    chosen = classes.iloc[table["tail"].to_numpy(int)]
    table = table.assign(tail=chosen["id"].to_numpy(), tail_name=chosen["name"].to_numpy(), run=record.name)
    if target:
        write_table(table[COLUMNS], target)
    return table
