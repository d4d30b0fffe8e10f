"""Groves et al.'s prompts, and reading the answers."""

import re
from collections.abc import Sequence

import numpy as np

_TASK = "Your task is to classify triples as True or False."
_MAY_ABSTAIN = " If you do not know the answer, state 'I don't know'."
_VERDICT = re.compile(r"(\bnot\s+(?:\w+\s+)?|n't\s+(?:\w+\s+)?)?\b(true|false)\b")


def triple_text(head: str, relation: str, tail: str) -> str:
    """On one line and without the prompt's tags, so that a name cannot pose as an example."""
    text = f"({head}, {relation.lower().replace('_', ' ')}, {tail})"
    return " ".join(re.sub(r"<(?=/?(triple|classification)|\|)", "(", text, flags=re.I).split())


def prompt(query: str, examples: Sequence[tuple[str, bool]], may_abstain: bool) -> str:
    lines = [_TASK + _MAY_ABSTAIN * may_abstain]
    for text, true in examples:
        lines += [f"<triple>: {text}", f"<classification>: {true}"]
    return "\n".join([*lines, f"<triple>: {query}", "<classification>:"])


def verdict(answer: str) -> float:
    """1 for true, 0 for false, and NaN for anything unclassified."""
    text = re.sub(
        r"<think>.*?</think>", "", answer.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"), flags=re.S
    )
    # A base model goes on to invent further examples.
    text = re.sub(r"^\s*<triple>.*\n", "", text).partition("<triple>")[0]
    if re.search(r"n't know|not know|not sure|cannot (tell|say|determine)|true or false", text):
        return np.nan
    said = {(word == "true") != bool(negated) for negated, word in _VERDICT.findall(text)}
    return float(said.pop()) if len(said) == 1 else np.nan


def fleiss_kappa(answers: np.ndarray) -> float | None:
    """Agreement between repeats (columns), with unclassified as a third category."""
    counts = np.stack([(answers == 1).sum(1), (answers == 0).sum(1), np.isnan(answers).sum(1)], 1)
    raters = answers.shape[1]
    chance = float(((counts.sum(0) / counts.sum()) ** 2).sum())
    if raters < 2 or chance == 1:
        return None
    agreement = float((counts * (counts - 1)).sum(1).mean()) / (raters * (raters - 1))
    return (agreement - chance) / (1 - chance)
