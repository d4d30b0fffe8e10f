"""Every command and its Python twin: python benchmarks/commands.py sample|large [commands|python]"""

import contextlib
import shlex
import shutil
import sys
from pathlib import Path

import pandas as pd

import generate
import graphkg as g
from common import data_folder, metered, scratch_workspace, show, timed
from graphkg.jobs.starters import SAMPLE

# Ten times the CTD graph's edges and entities; the number of rare diseases does not grow.
LARGE = {"edges": 3_300_000, "nodes": 450_000, "rare": 2000, "seed": 1}


def write_inputs(size):
    """Write the files into the current folder; give a disease and a chemical to ask about."""
    if size == "large":
        entities, triples = generate.graph(**LARGE)
    else:
        entities, triples = (
            pd.read_csv(SAMPLE / f"{n}.tsv", sep="\t", comment="#") for n in ("entities", "triples")
        )
    entities.to_csv("entities.tsv", sep="\t", index=False)
    triples.to_csv("edges.tsv", sep="\t", index=False)
    treats = triples[triples["relation"].str.upper() == "TREATS"].iloc[:, :3]
    for name, part in {"valid": treats[:10], "test": treats[10:30], "train": treats[30:]}.items():
        part.to_csv(f"{name}.tsv", sep="\t", index=False)
    asked = treats[treats["tail"].isin(entities["id"][entities["rare"].isin([True, 1, "yes"])])]
    asked.head(1000).assign(verdict="accept").to_csv("verdicts.csv", index=False)
    if size == "large":
        shutil.copy(data_folder() / "chebi" / "chebi_rel105_2013_full.obo.gz", "chebi.obo.gz")
    else:
        sys.path.append(str(Path(__file__).parents[1] / "tests"))
        import samples

        samples.write(Path("chebi.obo.gz"), samples.ontology(samples.TUTORIAL_TERMS))
    Path("statements.csv").write_text("head,relation,tail\nCHEBI:27732,is_a,CHEBI:35341\n")
    Path("corpus.txt").write_text("\n".join(entities["name"].head(20_000) + " is named in this sentence"))
    return asked["tail"].iloc[0], asked["head"].iloc[-1]


def analyst(disease, chemical):
    return {
        "db status": g.db_status,
        "load triples edges.tsv --entities entities.tsv": lambda w: g.load_triples(
            w, "edges.tsv", "entities.tsv"
        ),
        "dataset rare d": lambda w: g.dataset_rare(w, "d"),
        "dataset list": g.list_datasets,
        "dataset show d": lambda w: g.show_dataset(w, "d"),
        "dataset audit d": lambda w: g.audit_dataset(w, "d"),
        "dataset export d export": lambda w: g.export_dataset(w, "d", "export"),
        "train d --name r": lambda w: g.train(w, "d", "r"),
        "evaluate r": lambda w: g.evaluate(w, "r"),
        "score r": lambda w: g.score(w, "r"),
        f"candidates {disease}": lambda w: g.candidates(w, disease),
        f"explain {chemical} {disease}": lambda w: g.explain(w, chemical, disease),
        f"report {disease}": lambda w: g.report(w, disease),
        f"review accept {chemical} {disease}": lambda w: g.review(w, "accept", chemical, disease),
        "review import verdicts.csv": lambda w: g.review_file(w, "verdicts.csv"),
        "review list": g.reviews,
        "train d --model degree --name p": lambda w: g.train(w, "d", "p", "degree"),
        "refit p --name all": lambda w: g.refit(w, "p", "all"),
        "compare r p": lambda w: g.compare(w, "r", "p"),
        "runs": g.list_runs,
        "query 'MATCH (n:RareDisease) RETURN n.name LIMIT 10'": lambda w: g.query(
            w, "MATCH (n:RareDisease) RETURN n.name LIMIT 10"
        ),
        "browser --no-open": lambda w: g.browser(w, False),
        "dataset import i --train train.tsv --valid valid.tsv --test test.tsv --target treats": lambda w: (
            g.dataset_import(w, "i", "train.tsv", "valid.tsv", "test.tsv", "treats")
        ),
        "dataset delete i": lambda w: g.delete_dataset(w, "i"),
    }


CURATOR = {
    "load chebi chebi.obo.gz": lambda w: g.load(w, "chebi", "chebi.obo.gz"),
    "dataset chebi c --task 3": lambda w: g.dataset_chebi(w, "c", 3),
    "train c --name c": lambda w: g.train(w, "c", "c"),
    "curate check statements.csv": lambda w: g.curate_check(w, "statements.csv"),
    "curate suggest 4-chlorobenzamide": lambda w: g.curate_suggest(w, "4-chlorobenzamide"),
    "curate audit": g.curate_audit,
    "review accept CHEBI:27732 CHEBI:35341 --relation is_a": lambda w: g.review(
        w, "accept", "CHEBI:27732", "CHEBI:35341", relation="is_a"
    ),
    "curate export edits.kgcl": lambda w: g.curate_export(w, "edits.kgcl"),
    "unload chebi/ontology": lambda w: g.unload(w, "chebi/ontology"),
}
SERVER = {
    "db backup backup.zip": lambda w: g.db_backup(w, "backup.zip"),
    "db restore backup.zip --replace": lambda w: g.db_restore(w, "backup.zip", True),
    "db stop": g.db_stop,
    "db start": g.db_start,
}
# Their time is that of the models they train, which have benchmarks of their own.
SAMPLE_ONLY = {
    "pretrain corpus.txt --epochs 1": lambda w: g.pretrain("corpus.txt", settings={"epochs": 1}),
    "embeddings corpus.txt --out vectors.bin": lambda w: g.embeddings("corpus.txt", "vectors.bin"),
    "check-device export": lambda w: g.check_device("export"),
    "experiment rare --encoder bert-tiny": lambda w: g.experiment_rare(w, ["bert-tiny"]),
}
# The pass of commands times these twins too, since they leave the workspace as it is.
REPEATABLE = (
    "db status",
    "dataset list",
    "dataset show",
    "candidates",
    "explain",
    "report",
    "review",
    "runs",
    "query",
    "browser",
)


def main(size, *interfaces):
    for interface in interfaces or ("commands", "python"):
        with scratch_workspace() as workspace, contextlib.chdir(workspace.path.parent):
            steps = (
                analyst(*write_inputs(size)) | (SAMPLE_ONLY if size == "sample" else {}) | CURATOR | SERVER
            )
            for line, twin in steps.items():
                if interface == "commands":
                    show(line, **metered(workspace, *shlex.split(line)))
                if interface == "python" or line.startswith(REPEATABLE):
                    show(f"{line}, from Python", seconds=timed(twin, workspace)[0])


if __name__ == "__main__":
    main(*sys.argv[1:])
