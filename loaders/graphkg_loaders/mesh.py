"""MeSH descriptors and supplementary records, streamed."""

import re
from pathlib import Path

from . import xml
from .files import File, Loader, year_in_name
from .tables import Authority, Builder, Tables
from .xml import Element, text, texts

LICENCE = "Medical Subject Headings, courtesy of the U.S. National Library of Medicine"

_SOURCES = {"DescriptorRecordSet": "mesh/descriptors", "SupplementalRecordSet": "mesh/supplementary"}
_SUPPLEMENTARY_CLASSES = {
    "1": ("chemical", "Chemical"),
    "2": ("protocol", "Chemical"),  # drug regimens, which CTD lists among chemicals
    "3": ("rare disease", "Disease"),
    "4": ("organism", None),
    "5": ("population group", None),
    "6": ("anatomy", None),
}
# D27 is "Chemical Actions and Uses", the targets of pharmacological actions.
_TYPE_OF_BRANCH = [("C", "Disease"), ("F03", "Disease"), ("D27", "Role"), ("D", "Chemical")]


def _type_of(tree_numbers: list[str]) -> str | None:
    for branch, kind in _TYPE_OF_BRANCH:
        if any(number.startswith(branch) for number in tree_numbers):
            return kind
    return None


def _link(builder: Builder, head: str, relation: str, target: Element, kind: str | None) -> None:
    tail = "MESH:" + text(target, "DescriptorUI").lstrip("*")
    builder.mention(tail, Authority.COPY, name=text(target, "DescriptorName/String"))
    if kind:
        builder.node(tail, Authority.REFERENCE, type=kind)
    builder.edge(head, relation, tail)


def _add_record(builder: Builder, record: Element, entity: str, name: str, **facts: object) -> None:
    registry = texts(record, "ConceptList/Concept/RegistryNumber") + texts(
        record, "ConceptList/Concept/RegistryNumberList/RegistryNumber"
    )
    terms = texts(record, "ConceptList/Concept/TermList/Term/String")
    builder.node(
        entity,
        Authority.OWNER,
        name=name,
        synonyms=[term for term in terms if term != name],
        xrefs=[f"CAS:{n}" for n in registry if re.fullmatch(r"\d+-\d\d-\d", n)]
        + [f"UNII:{n}" for n in registry if re.fullmatch(r"[0-9A-Z]{10}", n)],
        **facts,
    )
    for action in record.iterfind("PharmacologicalActionList/*/DescriptorReferredTo"):
        _link(builder, entity, "HAS_ROLE", action, "Role")


def _read_descriptors(builder: Builder, path: Path, tree: dict[str, list[str]]) -> None:
    for record in xml.records(path, "DescriptorRecord"):
        entity = "MESH:" + xml.required(record, "DescriptorUI", path)
        if builder.claim(entity):
            tree[entity] = numbers = texts(record, "TreeNumberList/TreeNumber")
            _add_record(
                builder,
                record,
                entity,
                text(record, "DescriptorName/String"),
                type=_type_of(numbers),
                record_type="descriptor",
                tree_numbers=numbers,
                definition=text(record, "ConceptList/Concept[@PreferredConceptYN='Y']/ScopeNote"),
            )


def _read_supplementary(builder: Builder, path: Path) -> None:
    for record in xml.records(path, "SupplementalRecord"):
        entity = "MESH:" + xml.required(record, "SupplementalRecordUI", path)
        if builder.claim(entity):
            record_type, kind = _SUPPLEMENTARY_CLASSES.get(record.get("SCRClass", "1"), ("", None))
            _add_record(
                builder,
                record,
                entity,
                text(record, "SupplementalRecordName/String"),
                type=kind,
                record_type=f"supplementary {record_type}".strip(),
                definition=text(record, "Note"),
            )
            # Not IS_A: a disease can be mapped to Carnitine or to a chromosome.
            for heading in record.iterfind("HeadingMappedToList/*/DescriptorReferredTo"):
                _link(builder, entity, "MAPPED_TO", heading, None)


def _read(files: list[File]) -> Tables:
    builder = Builder()
    tree: dict[str, list[str]] = {}
    for file in files:
        builder.next_release()
        if file.source == "mesh/descriptors":
            _read_descriptors(builder, file.path, tree)
        else:
            _read_supplementary(builder, file.path)
    # Reversed, so that the newest release owns a tree number that has moved.
    owner = {number: entity for entity, numbers in reversed(tree.items()) for number in numbers}
    for entity, numbers in tree.items():
        for number in numbers:
            if (parent := owner.get(number.rpartition(".")[0], entity)) != entity:
                builder.edge(entity, "IS_A", parent)
    return builder.tables()


def _recognise(path: Path, head: str) -> File | None:
    source = _SOURCES.get(xml.root_name(head))
    if not source:
        return None
    stated = re.search(r"recordset_(\d{4})\d{4}\.dtd", head)
    year = stated[1] if stated else year_in_name(path)
    newest_date = max(re.findall(r"<Year>(\d{4})<", head), default="")
    return File(path, source, year, year or newest_date, LICENCE)


LOADER = Loader("MeSH", _recognise, _read, r"(desc|supp)\d{4}\.(xml|gz|zip)$")
