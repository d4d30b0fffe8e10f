"""Commands that train on text, reproduce the papers and check the hardware."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import graphkg
from graphkg.cli.command import Workspace, command, group, settings_from
from graphkg.cli.modelling import Settings

app = group("")
experiment = group("Reproduce a paper. Finished steps are not repeated.")
app.add_typer(experiment, name="experiment")

Corpus = Annotated[list[Path], Argument(help="PubMed XML, PubTator or text with one document a line.")]
Epochs = Annotated[int | None, Option(min=1)]
Folder = Annotated[Path | None, Option(help="Where the tables and curves go.")]
Examples = Annotated[int, Option(min=0, help="Train on a sample of this size; 0 for all.")]
Parts = Annotated[list[str] | None, Option("--part", help="Run only these parts.")]


def _given(settings: list[str] | None, **named: object) -> dict[str, object]:
    return {key: value for key, value in named.items() if value is not None} | settings_from(settings)


@command(app, "pretrain")
def pretrain(
    workspace: Workspace,
    corpus: Corpus,
    out: Path = Path("biobert-tiny"),
    epochs: Epochs = None,
    settings: Settings = None,
) -> object:
    """Train a tokenizer and a tiny BERT on abstracts. It resumes."""
    return graphkg.pretrain(corpus, out, _given(settings, epochs=epochs))


@command(app, "embeddings")
def embeddings(
    workspace: Workspace,
    corpus: Corpus,
    out: Annotated[Path, Option(help="The vectors, in word2vec's binary format.")],
    method: Annotated[str, Option(help="word2vec or glove.")] = "word2vec",
    start_from: Annotated[Path | None, Option(help="Vectors for GloVe to train on.")] = None,
    epochs: Epochs = None,
    settings: Settings = None,
) -> object:
    """Train word vectors on a corpus."""
    return graphkg.embeddings(
        corpus, out, _given(settings, method=method, start_from=start_from, epochs=epochs)
    )


@command(experiment, "rare", "experiment")
def rare(
    workspace: Workspace,
    encoder: Annotated[
        list[str] | None, Option(help="Default: the paper's. The first gets the ablations.")
    ] = None,
    epochs: Annotated[int, Option(min=1, help="Of lmke; the paper's are 50.")] = 3,
    max_examples: Examples = 0,
    relation: str = "TREATS",
    preset: Annotated[
        str | None, Option(help="`paper` gives TransE and DistMult their 1,000 epochs.")
    ] = None,
    parts: Parts = None,
    out: Folder = None,
) -> object:
    """Patil and Wang. Parts: baselines, encoders, ablations, strict."""
    return graphkg.experiment_rare(
        workspace, encoder or (), epochs, max_examples, relation, preset, parts or (), out
    )


@command(experiment, "chebi", "experiment")
def chebi(
    workspace: Workspace,
    embedding: Annotated[
        list[str] | None, Option(help="Besides random: transformer, or a file of vectors.")
    ] = None,
    encoder: Annotated[str, Option(help="For finetune and the transformer embedding.")] = "pubmedbert",
    llm: Annotated[str, Option(help="The language model's name.")] = "biogpt",
    endpoint: Annotated[str, Option(help="Its OpenAI-compatible URL; without one it runs locally.")] = "",
    task: Annotated[list[int] | None, Option(min=1, max=3, help="Default: all three.")] = None,
    trees: Annotated[int, Option(min=1)] = 100,
    repeats: Annotated[int, Option(min=1, help="Of each prompt.")] = 5,
    max_examples: Examples = 0,
    parts: Parts = None,
    out: Folder = None,
) -> object:
    """Groves et al. Parts: forest, lstm, finetune, prompts, curator, head-to-head, scarcity."""
    return graphkg.experiment_chebi(
        workspace,
        embeddings=embedding or (),
        encoder=encoder,
        llm=llm,
        endpoint=endpoint,
        tasks=task or (1, 2, 3),
        trees=trees,
        repeats=repeats,
        max_examples=max_examples,
        parts=parts or (),
        out=out,
    )


@command(app, "check-device")
def check_device(
    workspace: Workspace,
    dataset: Annotated[Path, Argument(help="A folder from `graphkg dataset export`.")],
    encoder: str = "bert-tiny",
    llm: Annotated[str | None, Option(help="A local causal model to check too.")] = None,
) -> object:
    """Train each torch model on the GPU, and compare its scores on the CPU. Needs no database."""
    return graphkg.check_device(dataset, encoder, llm)
