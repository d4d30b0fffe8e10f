"""The Comparative Toxicogenomics Database: vocabularies and curated associations."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow.compute as pc

from .errors import InputError
from .files import File, Loader, by_record, delimited, head_of
from .ids import curie, relation_type
from .tables import Authority, Builder

LICENCE = (
    "CTD (MDI Biological Laboratory and NC State University): research and education only. "
    "Cite CTD, link to it and tell it of your use: https://ctdbase.org/about/legal.jsp"
)
Row = dict[str, str]

_MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_INTERACTION_COLUMNS = (
    "ChemicalName ChemicalID CasRN GeneSymbol GeneID GeneForms Organism OrganismID "
    "Interaction InteractionActions PubMedIDs"
).split()
_EVIDENCE = {
    ("Chemical", "therapeutic"): "TREATS",
    ("Chemical", "marker/mechanism"): "CAUSES_OR_MARKS",
    ("Gene", "therapeutic"): "TARGET_FOR",
    ("Gene", "marker/mechanism"): "MARKER_FOR",
}


def _items(cell: str) -> list[str]:
    return [item for item in cell.split("|") if item]


def _pmids(row: Row) -> list[int]:
    if not re.fullmatch(r"(\d{1,12}(\||$))*", row["pubmedids"]):
        raise ValueError("PubMedIDs must be numbers")
    return list(map(int, _items(row["pubmedids"])))


def _identifier(kind: str, cell: str) -> str:
    if not cell:
        raise ValueError(f"a row has no {kind}ID")
    if ":" in cell:
        return curie(*cell.removeprefix("DO:").split(":", 1))
    return curie("NCBIGene" if kind == "Gene" else "MESH", cell)


def _entity(builder: Builder, row: Row, kind: str) -> str:
    entity_id = _identifier(kind, row[f"{kind}id".lower()])
    symbol = row["genesymbol"] if kind == "Gene" else ""
    name = symbol or row[f"{kind}name".lower()]
    builder.mention(entity_id, Authority.ASSOCIATION, type=kind, name=name, symbol=symbol)
    return entity_id


def _vocabulary(builder: Builder, row: Row) -> None:
    kind = "Disease" if "diseaseid" in row else "Chemical"
    entity_id = _identifier(kind, row[f"{kind}id".lower()])
    if not builder.claim(entity_id):
        return
    xrefs = [_identifier(kind, other) for other in _items(row["altdiseaseids"])]
    builder.node(
        entity_id,
        Authority.COPY,
        type=kind,
        name=row[f"{kind}name".lower()],
        definition=row["definition"],
        synonyms=_items("|".join([row["synonyms"], row["meshsynonyms"], row["ctdcuratedsynonyms"]])),
        xrefs=xrefs + [f"CAS:{number}" for number in _items(row["casrn"])],
        tree_numbers=_items(row["treenumbers"]),
        inchikey=row["inchikey"],
    )
    for cell in _items(row["parentids"]):
        parent = _identifier(kind, cell)
        builder.mention(parent, Authority.REFERENCE, type=kind)
        builder.edge(entity_id, "IS_A", parent)


def _disease_association(builder: Builder, row: Row) -> None:
    kind = "Chemical" if "chemicalid" in row else "Gene"
    head, tail = _entity(builder, row, kind), _entity(builder, row, "Disease")
    if builder.claim((head, tail)):
        for evidence in _items(row["directevidence"].lower()):
            if (kind, evidence) not in _EVIDENCE:
                raise ValueError(f"unknown DirectEvidence {evidence!r}")
            builder.edge(head, _EVIDENCE[kind, evidence], tail, pmids=_pmids(row))


def _interaction(builder: Builder, row: Row) -> None:
    head, tail = _entity(builder, row, "Chemical"), _entity(builder, row, "Gene")
    actions = _items(row["interactionactions"])
    # Several actions describe a nested reaction, not the chemical's own effect on the gene.
    relation = relation_type(actions[0]) if len(actions) == 1 else "INTERACTS_WITH"
    if builder.claim((head, tail)):
        builder.edge(head, relation, tail, pmids=_pmids(row))


def _pathway(builder: Builder, row: Row) -> None:
    builder.edge(_entity(builder, row, "Gene"), "IN_PATHWAY", _entity(builder, row, "Pathway"))


_KINDS: dict[str, tuple[set[str], Callable[[Builder, Row], None]]] = {
    "ctd/chemicals_diseases": ({"chemicalid", "diseaseid", "directevidence"}, _disease_association),
    "ctd/genes_diseases": ({"geneid", "diseaseid", "directevidence"}, _disease_association),
    "ctd/chem_gene_ixns": ({"chemicalid", "geneid", "interactionactions"}, _interaction),
    "ctd/genes_pathways": ({"geneid", "pathwayid"}, _pathway),
    "ctd/diseases": ({"diseaseid", "diseasename", "parentids"}, _vocabulary),
    "ctd/chemicals": ({"chemicalid", "chemicalname", "parentids"}, _vocabulary),
}


def _layout(head: str) -> tuple[str, list[str], str, int] | None:
    """The source, its column names, the delimiter, and the count of lines before the data."""
    start = head.split("\n", 200)[:200]
    for number, line in enumerate(start, 1):
        delimiter = "\t" if "\t" in line else ","
        cells = [cell.strip('# "\r').lower() for cell in line.split(delimiter)]
        for source, (needed, _) in _KINDS.items():
            if needed <= set(cells):
                return source, cells, delimiter, number
    first = start[0].split("\t")
    if len(first) == len(_INTERACTION_COLUMNS) and re.match(r"\w+creases\^|affects\^", first[9]):
        return "ctd/chem_gene_ixns", [name.lower() for name in _INTERACTION_COLUMNS], "\t", 0
    return None


def _recognise(path: Path, head: str) -> File | None:
    layout = _layout(head)
    if not layout:
        return None
    created = re.search(rf"Report created: \w+ ({'|'.join(_MONTHS)}) (\d\d) .* (\d{{4}})", head)
    date = f"{created[3]}-{_MONTHS.index(created[1]) + 1:02}-{created[2]}" if created else ""
    return File(path, layout[0], date, date, LICENCE)


def _curated_rows(file: File, builder: Builder) -> Iterator[Row]:
    layout = _layout(head_of(file.path))
    assert layout
    rows = 0
    for batch in delimited(file.path, *layout[1:]):
        rows += len(batch)
        if "directevidence" in batch.column_names:
            curated = batch.filter(pc.not_equal(batch["directevidence"], ""))
            if len(curated) < len(batch):
                builder.left_out["inferred rows"] += len(batch) - len(curated)
            batch = curated
        for row in batch.to_pylist():
            yield defaultdict(str, row)
    if not rows:
        raise InputError(file.path, "the file has a header but no rows; is it truncated?")


def _read(file: File, builder: Builder) -> None:
    add = _KINDS[file.source][1]
    for row in _curated_rows(file, builder):
        try:
            add(builder, row)
        except ValueError as error:
            shown = ", ".join(cell for cell in row.values() if cell)[:120]
            raise InputError(file.path, f"{error} (the row begins: {shown})") from error


LOADER = Loader(
    "CTD",
    _recognise,
    by_record(_read),
    r"CTD_(curated_)?(chemicals|diseases|(chemicals|genes)_diseases|genes_pathways|chem_gene_ixns)"
    r"\.[ct]sv(\.gz)?$",
)
