"""Streaming XML records, with entities and DTDs never resolved."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from .errors import InputError
from .files import opened

Element = Any


def root_name(head: str) -> str:
    found = re.search(r"<([A-Za-z]\w*)", re.sub(r"<!--.*?-->|<!DOCTYPE.*?\]>", "", head, flags=re.S))
    return found[1] if found and head.lstrip().startswith("<") else ""


def records(path: Path, tag: str, parent: str | None = None) -> Iterator[Element]:
    """Each `tag` element (directly under `parent`, if given), freed once it has been used."""
    with opened(path) as stream:
        events = etree.iterparse(stream, tag=tag, resolve_entities=False, load_dtd=False, no_network=True)
        count = 0
        try:
            for _, element in events:
                if parent and element.getparent().tag != parent:
                    continue
                if count == 0:
                    _refuse_entities(path, element)
                count += 1
                yield element
                element.clear()
                for finished in (element, *element.iterancestors()):
                    while finished.getparent() is not None and finished.getprevious() is not None:
                        del finished.getparent()[0]
        except etree.XMLSyntaxError as error:
            cause = f"the XML is truncated or malformed ({error.msg})"
            raise InputError(path, cause, error.lineno) from error
    if count == 0:
        raise InputError(path, f"the file has no {tag} records")


def _refuse_entities(path: Path, element: Element) -> None:
    declared = element.getroottree().docinfo.internalDTD
    if declared is not None and declared.entities():
        raise InputError(path, "the file declares XML entities, which graphkg never resolves")


def text(element: Element, path: str) -> str:
    return " ".join((element.findtext(path) or "").split())


def texts(element: Element, path: str) -> list[str]:
    return [" ".join(found.text.split()) for found in element.iterfind(path) if found.text]


def required(element: Element, path: str, file: Path) -> str:
    if value := text(element, path):
        return value
    raise InputError(file, f"a {element.tag} has no {path}", element.sourceline)


def without_markup(value: str) -> str:
    """Strip formatting tags by name: `(1<->1)` is chemistry."""
    return re.sub(r"</?(?:em|i|b|small|sub|sup|a|br|p|strong|stereo|ital)\b[^<>]*>", "", value)
