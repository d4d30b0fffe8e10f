"""Whether submitted ChEBI statements are right."""

from pathlib import Path

import numpy as np
import pandas as pd

from graphkg.analysis.ontology import ACID_OF, Ontology, swapped
from graphkg.datasets.dataset import TRIPLE
from graphkg.db import lookup
from graphkg.errors import GraphkgError
from graphkg.evaluation.classification import threshold_for_precision
from graphkg.files import check_table_path, write_table
from graphkg.models import model_class
from graphkg.progress import note
from graphkg.runs import records
from graphkg.runs.entities import Matcher
from graphkg.runs.records import Run
from graphkg.runs.trained import Trained, open_run
from graphkg.workspace import PathLike, Workspace
from graphkg_loaders.chebi import RELATIONS
from graphkg_loaders.ids import relation_type
from graphkg_loaders.sheets import refuse
from graphkg_loaders.triples import read_triples

_COLUMNS = [
    "line",
    "head",
    "head_name",
    "relation",
    "tail",
    "tail_name",
    "verdict",
    "reason",
    "probability",
    "run",
]


def _positions(
    workspace: Workspace, ontology: Ontology, texts: list[str]
) -> tuple[dict[str, int], dict[str, tuple[str, str]]]:
    """Each usable term's row in the ontology, and the verdict and reason for each other one."""
    matcher = Matcher(workspace.store, ontology.entities)
    positions, problems = {}, {}
    for text, found in matcher.find(texts).items():
        others = [term for term in lookup.preferring_chebi(matcher.in_graph.get(text, [])) if term.chebi]
        if len(found) == 1:
            positions[text] = found[0]
        elif found:
            problems[text] = ("review", f"ambiguous: {text} could be {', '.join(term.id for term in others)}")
        elif others:
            # A term with no edges yet is a term all the same.
            positions[text] = len(ontology.entities)
            ontology.entities.loc[len(ontology.entities)] = [others[0].id, others[0].name, "", False, ""]
        else:
            problems[text] = "reject", f"unknown term: {text}"
    ids = ontology.entities["id"].iloc[list(positions.values())]
    retired = {row["id"]: row for row in workspace.store.read("curation/retired", ids=ids.unique().tolist())}
    for text, term in zip(list(positions), ids, strict=True):
        if row := retired.get(term):
            successor = f"; use {', '.join(row['replaced_by'])}" if row["replaced_by"] else ""
            problems[text] = (
                "reject",
                f"{'obsolete' if row['obsolete'] else 'unknown'} term: {text}{successor}",
            )
            del positions[text]
    return positions, problems


def _exact(ontology: Ontology, triples: pd.DataFrame) -> pd.DataFrame:
    """The verdict and reason of each triple that needs no model."""
    mirrors = ontology.mirrored(triples)
    tests = [
        (ontology.stated(triples), "accept", "already stated"),
        (triples["head"] == triples["tail"], "reject", "would make a cycle: both terms are the same"),
        (
            triples.index.isin(mirrors.index[ontology.stated(mirrors)]),
            "accept",
            "entailed by its mirror statement",
        ),
        (
            ontology.makes_cycle(triples) & ontology.stated(swapped(triples)),
            "reject",
            "reversed: the opposite is stated, so this would make a cycle",
        ),
        (ontology.makes_cycle(triples), "reject", "would make a cycle"),
        (ontology.stated(swapped(triples)), "reject", "reversed: the opposite is stated"),
        (ontology.entailment.holds(triples), "accept", "entailed by the hierarchy, so it need not be added"),
    ]
    which = np.select([np.asarray(test, bool) for test, *_ in tests], range(len(tests)), -1)
    answers = pd.DataFrame([answer for _, *answer in tests], columns=["verdict", "reason"])
    return answers.iloc[which[which >= 0]].set_axis(triples.index[which >= 0])


def _for_run(workspace: Workspace, run: Run, statements: pd.DataFrame) -> tuple[Trained, pd.DataFrame]:
    """The run, and those of the statements that it can score, in its own numbering."""
    acid = statements["relation"] == ACID_OF
    turned = statements[acid].rename(
        columns={"head": "tail", "tail": "head", "head_name": "tail_name", "tail_name": "head_name"}
    )
    statements = pd.concat([statements[~acid], turned.assign(relation="IS_CONJUGATE_BASE_OF")])
    known = pd.read_parquet(records.folder_of(workspace, run) / "entities.parquet")["id"]
    names = pd.concat([statements.set_index(end)[f"{end}_name"] for end in ("head", "tail")])
    new = names[~names.index.isin(known)].to_dict() if model_class(run.model).reads_names else {}
    trained = open_run(workspace, run, new)
    ids = pd.Index(trained.data.entities["id"])
    numbered = statements.assign(
        head=ids.get_indexer(statements["head"]),
        relation=pd.Index(trained.data.relations).get_indexer(statements["relation"]),
        tail=ids.get_indexer(statements["tail"]),
    )[TRIPLE]
    return trained, numbered[(numbered >= 0).all(axis=1)]


def _by_model(workspace: Workspace, run: Run, statements: pd.DataFrame, precision: float) -> pd.DataFrame:
    trained, triples = _for_run(workspace, run, statements)
    scores = trained.model.score(triples).astype(float) if len(triples) else np.empty(0)
    valid = pd.read_parquet(records.folder_of(workspace, run) / records.VALID_SCORES).dropna()
    true, held = valid["label"].to_numpy(bool), valid["score"].to_numpy(float)
    high, low = (
        threshold_for_precision(held, true, precision),
        -threshold_for_precision(-held, ~true, precision),
    )
    sure = [scores >= max(high, run.threshold), (scores <= low) & (scores < run.threshold)]
    reasons = [
        f"{run.model}: {word}, at {precision:.4g} precision on validation data"
        for word in ("likely true", "likely false")
    ]
    columns = {
        "verdict": np.select(sure, ["accept", "reject"], "review"),
        "reason": np.select(sure, reasons, f"{run.model}: uncertain"),
        "probability": trained.probability(scores, triples["tail"].to_numpy()),
    }
    return pd.DataFrame(columns, triples.index)


def _by_llm(workspace: Workspace, run: Run, uncertain: pd.DataFrame, budget: int) -> pd.DataFrame:
    """Only a unanimous answer settles a statement. The most uncertain are asked first."""
    from graphkg.models.llm import Llm

    order = (uncertain["probability"].fillna(0.5) - 0.5).abs().sort_values(kind="stable").index
    trained, triples = _for_run(workspace, run, uncertain)
    triples = triples.loc[order[order.isin(triples.index)]].head(budget // run.settings["repeats"])
    assert isinstance(trained.model, Llm)
    trained.model.answers.budget = budget
    verdicts = trained.model.verdicts(triples)
    settled = (verdicts == verdicts[:, :1]).all(axis=1)
    said = np.where(verdicts[settled, 0] == 1, "accept", "reject")
    return pd.DataFrame(
        {"verdict": said, "reason": f"{run.name}: every answer agreed"}, triples.index[settled]
    )


def curate_check(
    workspace: Workspace,
    file: PathLike,
    run: str | None = None,
    precision: float = 0.98,
    llm: str | None = None,
    budget: int = 500,
    out: PathLike | None = None,
) -> pd.DataFrame:
    """Answer accept, review or reject for each statement of a table, with the reason.

    `llm` names an llm run that the uncertain ones go to, within `budget` requests.
    """
    record, path = records.choose(workspace, run, chebi=True), Path(file)
    second = records.choose(workspace, llm, chebi=True) if llm else None
    if not 0.5 <= precision < 1 or (second and second.model != "llm"):
        raise GraphkgError("--precision must be from 0.5 to below 1, and --llm must name an llm run.")
    target = check_table_path(Path(out)) if out else None
    table = read_triples(path)
    relation = table["relation"].map({relation_type(spelling): name for spelling, name in RELATIONS.items()})
    refuse(path, table["relation"], relation.isna(), "ChEBI has no such relation")
    table = table[["head", "tail"]].assign(relation=relation, line=table.index)
    note(f"Checking with the run {record.name}.")
    ontology = Ontology(workspace.store)
    positions, problems = _positions(
        workspace, ontology, pd.concat([table["head"], table["tail"]]).unique().tolist()
    )
    usable = table[table["head"].isin(positions) & table["tail"].isin(positions)]
    triples = usable.assign(
        head=usable["head"].map(positions),
        relation=usable["relation"].map(ontology.number),
        tail=usable["tail"].map(positions),
    ).astype(int)
    result = table.assign(
        head_name="",
        tail_name="",
        verdict="review",
        reason=f"{record.name} cannot score this",
        probability=np.nan,
        run=record.name,
    )
    result.update(ontology.named(triples))
    for line, head, tail in table.drop(usable.index)[["head", "tail"]].itertuples():
        result.loc[line, ["verdict", "reason"]] = problems.get(head) or problems[tail]
    result.update(exact := _exact(ontology, triples))
    if len(open_lines := triples.index.difference(exact.index)):
        result.update(_by_model(workspace, record, result.loc[open_lines], precision))
        uncertain = result.loc[open_lines].query("verdict == 'review'")
        if second and len(uncertain):
            result.update(_by_llm(workspace, second, uncertain, budget))
    result = result[_COLUMNS].reset_index(drop=True)
    if target:
        write_table(result, target)
    return result
