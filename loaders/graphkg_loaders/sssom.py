"""SSSOM mapping sets. Only an exact match gives identity, and a negated one forbids it."""

import csv
import re
from itertools import dropwhile
from pathlib import Path

from .errors import InputError
from .files import File, Loader, by_record, lines
from .ids import as_curie, type_of
from .tables import Authority, Builder

_REQUIRED = ("subject_id", "predicate_id", "object_id")
_PREDICATES = {
    "skos:exactmatch": "SAME_AS",
    "owl:equivalentclass": "SAME_AS",
    "owl:sameas": "SAME_AS",
    "skos:broadmatch": "NARROWER_THAN",
    "skos:narrowmatch": "BROADER_THAN",
    "skos:closematch": "CLOSE_TO",
}


def _recognise(path: Path, head: str) -> File | None:
    header = re.search(r"^[^#\s].*", head, re.M)
    if not header or not set(_REQUIRED) <= set(header[0].strip().lower().split("\t")):
        return None

    def metadata(key: str) -> str:
        found = re.search(rf"^# ?{key}: *(\S.*)", head, re.M)
        return found[1].strip("'\" \r") if found else ""

    name = re.sub(r"^\w+://", "", metadata("mapping_set_id")) or path.name.removesuffix(".gz")
    version = metadata("mapping_set_version") or metadata("mapping_date")
    return File(path, f"sssom/{name}", version, version, metadata("license"))


def _read(file: File, builder: Builder) -> None:
    columns: list[str] = []
    for number, line in dropwhile(lambda row: row[1].startswith("#"), lines(file.path)):
        if not line.strip():
            continue
        cells = [cell.strip() for cell in next(csv.reader([line], delimiter="\t"))]
        if not columns:
            columns = [cell.lower() for cell in cells]
            continue
        row = dict(zip(columns, cells, strict=False))
        if "sssom:NoTermFound" in cells:
            continue
        subject, predicate, target = (as_curie(row.get(name, "")) for name in _REQUIRED)
        if not (subject and predicate and target) or len(cells) > len(columns):
            cause = "subject_id, predicate_id and object_id must each be a CURIE"
            raise InputError(file.path, f"{cause}; is the file truncated?", number)
        relation = _PREDICATES.get(predicate.lower())
        if row.get("predicate_modifier", "").lower() == "not":
            relation = "NOT_SAME_AS" if relation == "SAME_AS" else None
        if not relation:
            builder.left_out["rows with another predicate"] += 1
        elif subject != target and builder.claim(frozenset((subject, target))):
            for side, entity in (("subject", subject), ("object", target)):
                label = row.get(f"{side}_label", "")
                builder.node(entity, Authority.MAPPING, name=label, type=type_of(entity))
            builder.edge(subject, relation, target)
    if not columns:
        raise InputError(file.path, "the file has no rows")


LOADER = Loader("SSSOM", _recognise, by_record(_read), r".*\.sssom\.tsv(\.gz)?$")
