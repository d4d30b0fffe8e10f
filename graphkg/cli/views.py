"""How each command's result is shown to a person."""

from typing import TYPE_CHECKING, Any

import pandas as pd

from graphkg.cli.output import cell, plain_data, say, table

if TYPE_CHECKING:
    from graphkg.analysis.auditing import Audit
    from graphkg.analysis.comparison import Comparison
    from graphkg.analysis.explanation import Explanation, Leg
    from graphkg.analysis.lists import Candidates
    from graphkg.jobs.experiment import Results
    from graphkg.jobs.loading import LoadReport
    from graphkg.jobs.starters import Started
    from graphkg.runs.records import Run

_PAPER = "Paper protocol: as published, with its leaks. Trust `strict`."


def plain(result: Any) -> None:
    if isinstance(result, pd.DataFrame):
        table(result)
    elif isinstance(data := plain_data(result), dict):
        for key, value in data.items():
            if isinstance(value, list) and value and isinstance(value[0], dict):
                say(f"{key.replace('_', ' ')}:", "bold")
                table(value)
            elif value is not None:
                say(f"{key.replace('_', ' ')}: {'no' if value is False else cell(value)}")
    else:
        say("\n".join(map(cell, data)) if isinstance(data, list) else cell(data))


def rows(result: pd.DataFrame) -> None:
    table(result.map(lambda value: str(value).lower() if isinstance(value, bool) else value), most=200)


def _conflicts(groups: list[list[str]]) -> None:
    if groups:
        say(
            f"{len(groups):,} SAME_AS groups would join distinct entities and are not collapsed, such as "
            f"{' = '.join(groups[0][:6])}. `graphkg db status --json` lists them."
        )


def status(result: dict[str, Any]) -> None:
    plain({key: value for key, value in result.items() if key not in ("sources", "conflicts")})
    if result.get("sources"):
        table(result["sources"], ["name", "version", "entities", "edges"], most=None)
    _conflicts(result.get("conflicts", []))


def loaded(report: "LoadReport") -> None:
    table(report.sources, ["source", "version", "status", "entities", "edges", "added", "removed"], most=None)
    for source in report.sources:
        for what, count in source.left_out.items():
            say(f"{source.source}: left out {count:,} {what}.")
    for path in report.skipped:
        say(f"Skipped {path}")
    _conflicts(report.conflicts)


def audit(result: dict[str, Any]) -> None:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in result["leaks"].items())
    say(f"Training data give away {result['leaked']:,} of {result['held_out']:,} held-out facts ({kinds}).")
    say(f"{result['true_negatives']:,} negatives are stated or entailed.")
    if result["examples"]:
        table(result["examples"])


def dataset(summary: dict[str, Any]) -> None:
    say(f"Dataset {summary['name']} ({summary['protocol']}, seed {summary['seed']})", "bold")
    say(f"hash {summary['hash']}")
    table([summary["counts"]])
    if summary["protocol"] == "paper":
        say(_PAPER)
    if "audit" in summary:
        audit(summary["audit"])


def trained(run: "Run") -> None:
    say(f"Trained {run.name} ({run.model}) on {run.dataset} in {run.seconds:.0f} s.")
    if run.protocol == "paper":
        say(_PAPER)
    say(f"Next: graphkg evaluate {run.name}; graphkg score {run.name}")


def evaluation(result: dict[str, Any]) -> None:
    say(
        f"{result['run']} ({result['model']}) on {result['dataset']}, test split ({result['protocol']})",
        "bold",
    )
    if "figures_from" in result:
        say(f"This run was refitted on all the evidence; the figures are those of {result['figures_from']}.")
    models = {f"{name} baseline": figures for name, figures in result["baselines"].items()}
    models = {result["model"]: result, **models}
    if ranking := result["ranking"]:
        say(f"\nRanking {ranking['triples']:,} held-out triples among {ranking['candidates']:,} candidates")
        table(
            [
                {"model": name, "mrr 95%": m["ranking"]["intervals"]["mrr"], **m["ranking"]}
                for name, m in models.items()
                if m.get("ranking")
            ],
            [
                "model",
                "mrr",
                "mrr 95%",
                "hits_at_1",
                "hits_at_10",
                "hits_at_100",
                "recall_at_20",
                "unscorable",
            ],
        )
    say(f"\nClassifying {result['classification']['examples']:,} examples")
    table(
        [{"model": name, **m["classification"]} for name, m in models.items()],
        ["model", "accuracy", "precision", "recall", "f1", "auroc", "auprc", "unscorable"],
    )
    if "repeats" in result:
        plain(result["repeats"])
    for warning in result["warnings"]:
        say(warning, "yellow")


def scored(result: pd.DataFrame) -> None:
    say(f"Scored {len(result):,} triples.")
    table(result.head(10), ["head_name", "relation", "tail_name", "score", "probability", "rank"])


def candidates(result: "Candidates") -> None:
    say(f"{result.name} ({result.id}), run {result.run}", "bold")
    if figures := result.held_out:
        say(
            f"Held-out ({figures['protocol']}, {figures['triples']} treatments): MRR {figures['mrr']:.3f} "
            f"({cell(figures['mrr_interval'])}), {figures['hits_at_10']:.0%} in the top 10; "
            f"popularity alone gives MRR {figures['degree_mrr']:.3f}."
        )
    else:
        say(f"Its accuracy has not been measured: graphkg evaluate {result.run}")
    if result.too_little_data:
        say("\nToo little data: the run's dataset has no evidence on this or on anything near it.")
    else:
        shown = result.candidates
        flags = [
            [flag for flag in (status, "common" * common, verdict, against) if isinstance(flag, str) and flag]
            for status, common, verdict, against in shown[
                ["status", "common", "verdict", "against"]
            ].to_numpy()
        ]
        say()
        table(shown.assign(status=flags), ["rank", "name", "probability", "status", "reason"], most=None)
        if shown["common"].any():
            say("common: near the top for most diseases, so it says little about this one.")
    if result.left_out:
        named = ", ".join(f"{name} ({what})" for name, what in result.left_out.items())
        say(f"Left out {len(result.left_out)} that are not medicines (--all keeps them): {named}.")
    if len(result.known):
        say("\nAlready known or reported", "bold")
        table(
            result.known.replace({"papers": {0: None}}),
            ["name", "status", "papers", "against", "verdict", "rank"],
            most=10,
        )
    if result.see_also:
        say(result.see_also, "yellow")
    say(result.notice)


def _edges(edges: list[dict[str, Any]], indent: str) -> None:
    for edge in edges:
        papers = f", {edge['papers']} paper{'s' * (edge['papers'] > 1)}" if edge["papers"] else ""
        say(f"{indent}{edge['head']} -{edge['relation']}-> {edge['tail']}  [{edge['source']}{papers}]")
        for line in [f'"{sentence}"' for sentence in edge["sentences"]] + edge["links"][:3]:
            say(f"{indent}  {line}", "dim")


def _leg(leg: "Leg", one: str, other: str) -> None:
    _edges(leg.edges[:3], "   ")
    if leg.shared:
        say(f"   {one} and {other} share: {'; '.join(row['name'] for row in leg.shared)}")


def explanation(result: "Explanation") -> None:
    chemical, disease = result.chemical["name"], result.disease["name"]
    say(f"{chemical} ({result.chemical['id']}) for {disease} ({result.disease['id']})", "bold")
    if found := result.prediction:
        say(f"Run {result.run}: rank {found['rank']}, probability {cell(found['probability'])}")
    else:
        say(f"Run {result.run} does not rank this pair: it is already known, or not in the run's dataset.")
    say("\nPaths" if result.paths else "\nNo path joins them.", "bold")
    for number, path in enumerate(result.paths, 1):
        share = f" ({path.share:.0%} of the path evidence)" if path.share else ""
        say(f"{number}. {path.summary}{share}")
        _leg(path.from_chemical, chemical, path.via["name"])
        _leg(path.to_disease, disease, path.via["name"])
    for title, edges in (("Direct evidence", result.in_favour), ("Evidence against", result.against)):
        say(f"\n{title}" + ("" if edges else ": none in the graph"), "bold")
        _edges(edges, "   ")
    for title, listed in (("Other runs", result.other_runs), ("Verdicts", result.verdicts)):
        if listed:
            say(f"\n{title}", "bold")
            table(listed)
    say(f"\n{result.notice}")


def comparison(result: "Comparison") -> None:
    say(
        f"first: {result.first}; second: {result.second}; low to high: 95% interval of the difference", "bold"
    )
    table(result.metrics)
    for title in ("rose", "fell", "confirmed"):
        if len(moved := getattr(result, title)):
            say(f"\n{title.title()}", "bold")
            table(moved, ["head_name", "tail_name", "first_rank", "second_rank"], most=10)
    for line in result.notes:
        say(line)


def started(result: "Started") -> None:
    evaluation(result.metrics)
    say()
    if result.example:
        candidates(result.example)
        say("The sample is a model-written illustration, too small for its figures to mean much.")
    say('\nNext:  graphkg candidates "cystic fibrosis"')
    say("       graphkg browser     opens the graph in Neo4j Browser")
    say("       graphkg db stop     stops the server")


def browser(result: dict[str, Any]) -> None:
    if result["url"]:
        say(f"Neo4j Browser: {result['url']}")
        say(f"Log in as {result['username']}; the password is in {result['password_file']}")
    else:
        say(f"Open the Neo4j Browser of {result['uri']}, and drop {result['style']} on it.")
        say(f"The ready queries are in {result['guide']}")


def checked(result: pd.DataFrame) -> None:
    table(result, ["line", "head_name", "relation", "tail_name", "verdict", "reason", "probability"])
    say(", ".join(f"{count:,} {verdict}" for verdict, count in result["verdict"].value_counts().items()))


def suggested(result: pd.DataFrame) -> None:
    table(result, ["name", "relation", "rank", "tail", "tail_name", "score", "fallback"])


def audited(result: "Audit") -> None:
    say("Exact faults", "bold")
    plain(result.faults["kind"].value_counts().to_dict())
    table(result.faults.groupby("kind").head(3), ["kind", "edit", "head_name", "relation", "tail_name"])
    say("\nSuspicious edges", "bold")
    table(result.suspects, ["head", "head_name", "relation", "tail_name", "suspicion"], most=20)


def experiment(result: "Results") -> None:
    for title, rows in result.tables.items():
        say(f"\n{title}", "bold")
        table(rows)
    for line in [*result.notes, f"Tables and curves: {result.page}"]:
        say(line)
