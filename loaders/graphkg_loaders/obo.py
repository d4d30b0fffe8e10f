"""OBO stanzas. Strict parsers refuse real ChEBI releases, so this one only splits."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from .errors import InputError
from .files import lines

_ESCAPES = {"n": "\n", "t": "\t", "W": " "}
# Old releases leave quotes inside the text unescaped, so look for what may follow it.
_QUOTED = re.compile(r'"((?:\\.|[^\\])*?)"(?=\s*$|\s+(?:[\[{!]|EXACT|RELATED|BROAD|NARROW|xsd:))(.*)')


@dataclass
class Term:
    path: Path
    line: int
    tags: defaultdict[str, list[str]]

    def first(self, tag: str) -> str:
        return self.tags[tag][0] if self.tags[tag] else ""

    def fault(self, cause: str) -> InputError:
        return InputError(self.path, f"{cause} in this term; is the file truncated?", self.line)

    def quoted(self, value: str) -> tuple[str, str]:
        """The text in quotes at the start of a value, and what follows it."""
        if found := _QUOTED.match(value):
            return unescape(found[1]), found[2]
        raise self.fault("unclosed quotes")

    def properties(self) -> Iterator[tuple[str, str]]:
        for value in self.tags["property_value"]:
            key, _, rest = value.partition(" ")
            yield key, self.quoted(rest)[0] if rest.startswith('"') else rest.split(" ")[0]

    def links(self) -> Iterator[tuple[str, str, str]]:
        """Relation, target and trailing qualifiers of every `is_a` and `relationship`."""
        for value in [f"is_a {parent}" for parent in self.tags["is_a"]] + self.tags["relationship"]:
            found = re.match(r"(\S+)\s+(\S+:\S+)(.*)", value)
            if not found:
                raise self.fault("a relation without a target")
            yield found[1], found[2], found[3]


def unescape(value: str) -> str:
    return re.sub(r"\\(.)", lambda m: _ESCAPES.get(m[1], m[1]), value) if "\\" in value else value


def is_obo(head: str) -> bool:
    return bool(re.match(r"\s*(format-version:|data-version:|ontology:|\[Term\])", head))


def header_value(head: str, pattern: str) -> str:
    found = re.search(f"^{pattern}", head.partition("[Term]")[0], re.M)
    return found[1].strip() if found else ""


def terms(path: Path) -> Iterator[Term]:
    term = None
    for number, line in lines(path):
        tag, colon, value = line.partition(":")
        if line.startswith("[") and line.rstrip().endswith("]"):
            if term:
                yield _checked(term)
            term = Term(path, number, defaultdict(list)) if line.startswith("[Term]") else None
        elif colon and term:
            term.tags[tag].append(value.strip())
        elif not colon and line.strip() and not line.startswith("!"):
            raise InputError(path, "expected `tag: value`; is the file truncated?", number)
    if term:
        yield _checked(term)


def _checked(term: Term) -> Term:
    if not term.first("id"):
        raise term.fault("no id")
    return term
