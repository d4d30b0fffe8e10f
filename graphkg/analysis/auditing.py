"""What is wrong, or looks wrong, in the loaded ChEBI."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from graphkg.analysis.ontology import ACID_OF, BASE_OF, Ontology, swapped
from graphkg.datasets import chebi
from graphkg.datasets.dataset import TRIPLE, Description, TrainingData, pair_keys, shuffled
from graphkg.datasets.hierarchy import lookup, of_relation
from graphkg.datasets.negatives import draw_negatives
from graphkg.errors import GraphkgError, needs_extra
from graphkg.files import check_table_path, write_table
from graphkg.runs import records
from graphkg.workspace import PathLike, Workspace

_STATEMENT = ["head", "head_name", "relation", "tail", "tail_name"]


@dataclass(frozen=True)
class Audit:
    faults: pd.DataFrame  # `edit` says whether the statement should be added or removed
    suspects: pd.DataFrame

    def table(self) -> pd.DataFrame:
        """With a `verdict` to fill in: accept says that the statement is true, reject that it is not."""
        return pd.concat([self.faults, self.suspects.assign(kind="suspect", edit="remove")]).assign(
            verdict="", note=""
        )


def _faults(workspace: Workspace, ontology: Ontology) -> Iterator[tuple[str, str, pd.DataFrame]]:
    facts, ids = ontology.facts, ontology.entities["id"]
    yield "cycle", "remove", facts[ontology.makes_cycle(facts)]
    retired = [row["id"] for row in workspace.store.read("curation/retired", ids=ids.tolist())]
    gone = ids.isin(retired).to_numpy()
    yield "dangling id", "remove", facts[gone[facts["head"]] | gone[facts["tail"]]]
    mirrors = ontology.mirrored(facts[~gone[facts["tail"]]])
    yield "missing mirror", "add", mirrors[~ontology.stated(mirrors)]

    stated = [of_relation(facts, ontology.relations, name) for name in (BASE_OF, ACID_OF)]
    pairs = (
        pd.concat([stated[0], swapped(stated[1])])
        .drop_duplicates(["head", "tail"])
        .assign(relation=ontology.number(BASE_OF))
    )
    charges = workspace.store.one("curation/charges")
    charge = pd.Series(charges["charges"], charges["ids"], float).reindex(ids).to_numpy()
    yield ("charges point the wrong way", "remove", pairs[charge[pairs["head"]] >= charge[pairs["tail"]]])

    # An acid is in a class that has a conjugate base, yet none of its own bases is in that one.
    base_of = pairs[["head", "tail"]].set_axis(["base", "acid"], axis=1)
    parents = of_relation(facts, ontology.relations, "IS_A")[["head", "tail"]].set_axis(
        ["acid", "parent"], axis=1
    )
    found = base_of.merge(parents).merge(base_of.set_axis(["class", "parent"], axis=1))
    found["present"] = lookup(ontology.entailment.ancestors, found["base"], found["class"])
    missing = found[~found.groupby(["acid", "parent"])["present"].transform("any")]
    wanted = pd.DataFrame(
        {"head": missing["base"], "relation": ontology.number("IS_A"), "tail": missing["class"]}
    )
    yield ("parent missing on the base side", "add", wanted[~ontology.makes_cycle(wanted)].drop_duplicates())


def _suspicion(workspace: Workspace, ontology: Ontology, settings: dict[str, object]) -> pd.DataFrame:
    """Each half of the edges is judged by trees that learnt, from the other half, what slips look like."""
    with needs_extra("curate audit"):
        from graphkg.models.curator import Curator

    facts = ontology.facts[ontology.facts["relation"] != ontology.number(ACID_OF)].reset_index(drop=True)
    facts["unit"] = np.unique(pair_keys(facts["head"], facts["tail"]), return_inverse=True)[1]
    one_way = ~facts["relation"].isin([ontology.number(name) for name in chebi.SYMMETRIC])
    flips = one_way & (shuffled(facts["unit"].to_numpy(), 7) % 4 == 0)
    is_true = ontology.entailment.holds
    examples = pd.concat(
        [
            facts,
            draw_negatives(
                facts[flips],
                chebi.flipping(workspace.store, ontology.entities, ontology.relations),
                is_true,
                0,
                1,
            ),
            draw_negatives(
                facts[~flips], chebi.to_siblings(workspace.store, ontology.entities), is_true, 0, 2
            ),
        ],
        ignore_index=True,
    )
    about = Description("audit", "chebi", "strict", 0, ontology.relations, None)
    model = Curator(
        TrainingData(about, ontology.entities, facts, examples, examples.iloc[:0]),
        Curator.settings_class.parse(settings),
    )
    features, labels = model.out_of_fold(examples), examples["label"].to_numpy()
    half = shuffled(examples["unit"].to_numpy(), 11) % 2 == 0
    if half.all() or not half.any():
        return facts.iloc[:0].assign(suspicion=0.0)
    logits = np.empty(len(examples))
    for rows in (half, ~half):
        logits[rows] = model.boosted(features[~rows], labels[~rows]).predict(features[rows], raw_score=True)
    return facts.assign(suspicion=expit(-logits[: len(facts)])).sort_values(
        "suspicion", ascending=False, kind="stable"
    )


def curate_audit(
    workspace: Workspace, run: str | None = None, top: int = 100, out: PathLike | None = None
) -> Audit:
    """Exact faults, and the `top` most suspicious edges (0 for none).

    A run has learnt the very edges in question, so only the settings of a curator `run` are used.
    """
    record = records.choose(workspace, run, chebi=True) if run else None
    if record and record.model != "curator":
        raise GraphkgError("Only a curator run can be refitted out of fold for an audit.")
    target = check_table_path(Path(out)) if out else None
    ontology = Ontology(workspace.store)
    found = [
        ontology.named(rows[TRIPLE]).assign(kind=kind, edit=edit)
        for kind, edit, rows in _faults(workspace, ontology)
    ]
    suspects = pd.DataFrame(columns=[*_STATEMENT, "suspicion"])
    if top:
        suspects = ontology.named(
            _suspicion(workspace, ontology, record.settings if record else {}).head(top)
        )[suspects.columns]
    audit = Audit(
        pd.concat(found, ignore_index=True)[["kind", "edit", *_STATEMENT]], suspects.reset_index(drop=True)
    )
    if target:
        write_table(audit.table(), target)
    return audit
