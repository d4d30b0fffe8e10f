"""Streaming text for language models: PubMed XML, PubTator, or one document a line."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import xml
from .errors import InputError
from .files import files_under, head_of, is_web_page, lines

_PUBTATOR = re.compile(r"(\d+)\|([ta])\|(.*)")


def documents(paths: Sequence[Path]) -> Iterator[str]:
    """Each title with its abstract. Citations without an abstract are passed over."""
    for path in (file for given in paths for file in files_under(given)):
        head = head_of(path)
        if root := xml.root_name(head):
            if root not in ("PubmedArticleSet", "MedlineCitationSet") or is_web_page(head):
                raise InputError(path, f"this is {root} markup, not PubMed XML")
            yield from _citations(path)
        elif _PUBTATOR.match(head.lstrip()):
            yield from _pubtator(path)
        else:
            yield from (line.strip() for _, line in lines(path) if line.strip())


def _citations(path: Path) -> Iterator[str]:
    for citation in xml.records(path, "MedlineCitation"):
        if abstract := citation.findall("Article/Abstract/AbstractText"):
            parts = citation.findall("Article/ArticleTitle") + abstract
            yield " ".join(" ".join("".join(part.itertext()) for part in parts).split())


def _pubtator(path: Path) -> Iterator[str]:
    title = ""
    for _, line in lines(path):
        if found := _PUBTATOR.match(line):
            if found[2] == "t":
                title = found[3]
            elif found[3].strip():
                yield f"{title} {found[3]}".strip()
