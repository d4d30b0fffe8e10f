"""ChEBI as OBO: the 2013, late legacy and 2.0 layouts."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from . import obo
from .files import File, Loader, year_in_name
from .ids import curie
from .tables import Authority, Builder, Tables
from .xml import without_markup

LICENCE = "ChEBI (EMBL-EBI), CC BY 4.0"

_ROLE_ROOT = "CHEBI:50906"
RELATIONS = {
    spelling: legacy.upper()
    for legacy, current in {
        "is_a": "is_a",
        "has_part": "BFO:0000051",
        "has_role": "RO:0000087",
        "is_conjugate_base_of": "RO:0018033",
        "is_conjugate_acid_of": "RO:0018034",
        "is_tautomer_of": "RO:0018036",
        "is_substituent_group_from": "RO:0018037",
        "has_functional_parent": "RO:0018038",
        "is_enantiomer_of": "RO:0018039",
        "has_parent_hydride": "RO:0018040",
    }.items()
    for spelling in (legacy, current)
}
# Keyed by the letters of a property's local name or a 2013 synonym's type.
_STRUCTURES = {
    "formula": "formula",
    "generalizedempiricalformula": "formula",
    "smiles": "smiles",
    "smilesstring": "smiles",
    "inchi": "inchi",
    "inchistring": "inchi",
    "inchikey": "inchikey",
    "inchikeystring": "inchikey",
    "charge": "charge",
    "mass": "mass",
}


def _structure_field(key: str) -> str | None:
    local = key.rpartition("/")[2].removeprefix("chemrof:")
    return _STRUCTURES.get(re.sub("[^a-z]", "", local.lower()))


def _xref(line: str) -> str | None:
    found = re.match(r'([^:"]+):(\S+)', line)
    if not found:
        return None
    return curie("CAS" if '"CAS Registry Number"' in line else found[1], obo.unescape(found[2]))


def _facts(term: obo.Term) -> dict[str, Any]:
    name = obo.unescape(term.first("name"))
    structure = {_structure_field(key): value for key, value in term.properties()}
    synonyms = []
    for line in term.tags["synonym"]:
        synonym, rest = term.quoted(line)
        qualifiers = rest.partition("[")[0].split()
        if len(qualifiers) > 1 and (field := _structure_field(qualifiers[1])):
            structure.setdefault(field, synonym.removeprefix("InChIKey="))
        elif synonym != name:
            synonyms.append(synonym)
    facts: dict[str, Any] = {key: value for key, value in structure.items() if key}
    for field, number in (("charge", int), ("mass", float)):
        if facts.get(field):
            try:
                facts[field] = number(facts[field])
            except ValueError:
                raise term.fault(f"the {field} {facts[field]!r} is no number") from None
    stars = [int(s[0]) for s in term.tags["subset"] if re.match(r"\d.STAR", s)]
    return facts | {
        "name": name,
        "synonyms": synonyms,
        "definition": without_markup(term.quoted(term.first("def"))[0]) if term.tags["def"] else "",
        "xrefs": [xref for xref in map(_xref, term.tags["xref"]) if xref],
        "alt_ids": term.tags["alt_id"],
        "obsolete": term.first("is_obsolete").startswith("true") or None,
        "replaced_by": [line.split(" ")[0] for line in term.tags["replaced_by"]],
        "stars": stars[0] if stars else None,
    }


def _read(files: list[File]) -> Tables:
    builder = Builder()
    links: list[tuple[str, str, str]] = []
    primary: dict[str, str] = {}
    for file in files:
        builder.next_release()
        for term in obo.terms(file.path):
            entity = term.first("id").split(" ")[0]
            if not entity.startswith("CHEBI:") or not builder.claim(entity):
                continue
            primary[entity] = entity
            for alternative in term.tags["alt_id"]:
                # An older release may still hold it as a term of its own.
                builder.claim(alternative)
                primary.setdefault(alternative, entity)
            builder.node(entity, Authority.OWNER, **_facts(term))
            for spelling, target, _ in term.links():
                relation = RELATIONS.get(spelling.rpartition("#")[2])
                if relation and target.startswith("CHEBI:"):
                    links.append((entity, relation, target))
                else:
                    builder.left_out["links that are not ChEBI's own"] += 1
    links = [(head, relation, primary.get(tail, tail)) for head, relation, tail in links]
    roles = _roles(links)
    for entity in dict.fromkeys(primary.values()):
        builder.node(entity, Authority.OWNER, type="Role" if entity in roles else "Chemical")
    for head, relation, tail in links:
        builder.edge(head, relation, tail)
        if tail not in primary:
            kind = "Role" if tail in roles else "Chemical"
            builder.mention(tail, Authority.REFERENCE, type=kind, record_type="undefined")
    return builder.tables()


def _roles(links: list[tuple[str, str, str]]) -> set[str]:
    children = defaultdict(list)
    for head, relation, tail in links:
        if relation == "IS_A":
            children[tail].append(head)
    roles = {_ROLE_ROOT} | {tail for _, relation, tail in links if relation == "HAS_ROLE"}
    frontier = set(roles)
    while frontier := {child for role in frontier for child in children[role]} - roles:
        roles |= frontier
    return roles


def _recognise(path: Path, head: str) -> File | None:
    ours = re.search(r"^id: CHEBI:|^ontology: \S*chebi", head, re.M)
    if not obo.is_obo(head) or not ours:
        return None
    version = obo.header_value(head, "data-version: (.*)") or obo.header_value(
        head, r'property_value: owl:versionInfo "(.*?)"'
    )
    day_first = obo.header_value(head, r"date: (\d\d:\d\d:\d{4})")
    in_version = re.search(r"\d{4}-\d\d-\d\d", version)
    date = "-".join(reversed(day_first.split(":"))) or (in_version[0] if in_version else "")
    date = date or year_in_name(path)
    number = version.removeprefix("chebi/")
    released = f"{date} {number.zfill(6) if number.isdigit() else ''}"
    return File(path, "chebi/ontology", number or date, released, LICENCE)


LOADER = Loader("ChEBI", _recognise, _read, r"chebi(_core|_lite)?\.obo(\.gz)?$")
