"""Orphanet: the nomenclature (product1), genes (product6), classifications, and ORDO."""

import re
from collections.abc import Iterable
from pathlib import Path

from . import obo, xml
from .errors import InputError
from .files import File, Loader, by_record
from .ids import curie, relation_type
from .tables import Authority, Builder
from .xml import Element, text, texts

LICENCE = "Orphanet (INSERM), CC BY 4.0"

_INACTIVE_FLAGS = {"455", "456", "459", "461", "495"}
_INACTIVE_NAME = re.compile(r"OBSOLETE:|NON RARE IN EUROPE:", re.I)
_GROUP = re.compile(r"group|category", re.I)
_IDENTITY_VOCABULARIES = {"MESH", "OMIM", "MONDO"}
_MAPPINGS = {"E": "SAME_AS", "NTBT": "NARROWER_THAN", "BTNT": "BROADER_THAN"}
# ORDO's id for each association, Orphadata's wording, and the relation.
_GENE_RELATIONS = [
    ("317343", "disease-causing germline mutation(s) in", "CAUSAL_MUTATION"),
    ("410295", "disease-causing germline mutation(s) (loss of function) in", "CAUSAL_MUTATION"),
    ("410296", "disease-causing germline mutation(s) (gain of function) in", "CAUSAL_MUTATION"),
    ("317344", "disease-causing somatic mutation(s) in", "SOMATIC_MUTATION"),
    ("317345", "major susceptibility factor in", "SUSCEPTIBILITY_FACTOR"),
    ("317346", "modifying germline mutation in", "MODIFYING_MUTATION"),
    ("317348", "part of a fusion gene in", "FUSION_GENE"),
    ("317349", "role in the phenotype of", "ROLE_IN_PHENOTYPE"),
    ("327767", "candidate gene tested in", "CANDIDATE_GENE_TESTED"),
    ("465410", "biomarker tested in", "BIOMARKER_TESTED"),
]
_RELATION_OF = {wording: relation for _, wording, relation in _GENE_RELATIONS}
_WORDING_OF = {f"Orphanet:{code}": wording for code, wording, _ in _GENE_RELATIONS}
_ORDO_KINDS = {
    f"Orphanet:{377788 + offset}": kind
    for offset, kind in enumerate(
        "Disease,Malformation syndrome,Biological anomaly,Morphological anomaly,Clinical syndrome,"
        "Particular clinical situation in a disease or syndrome,Group of disorders,"
        "Etiological subtype,Clinical subtype,Histopathological subtype".split(",")
    )
} | {"Orphanet:557492": "Group of disorders", "Orphanet:557495": "Category"}
_ORDO_SYNONYMS = ("alternative:term", "alternative_term")


def _is_rare(name: str, kind: str, inactive: bool = False) -> bool | None:
    """None where the file does not say what kind of entry this is."""
    if inactive or _INACTIVE_NAME.match(name):
        return False
    return not _GROUP.search(kind) if kind else None


def _add_mappings(
    builder: Builder, disorder: str, name: str, references: Iterable[tuple[str, str]]
) -> list[str]:
    """Add the edges for (identifier, relation's first word); return the other exact identifiers."""
    xrefs = []
    for other, word in references:
        if other.partition(":")[0] not in _IDENTITY_VOCABULARIES:
            xrefs += [other] if word == "E" else []
        elif word in _MAPPINGS:
            # The other vocabulary may have retired the id, and then nothing else will name it.
            label = name if word == "E" else ""
            builder.node(other, Authority.MAPPING, type="Disease", name=label)
            builder.edge(disorder, _MAPPINGS[word], other)
    return xrefs


def _add_gene(
    builder: Builder, symbol: str, synonyms: list[str], xrefs: list[str], authority: Authority
) -> str:
    hgnc = [xref for xref in xrefs if xref.startswith("HGNC:")]
    gene = hgnc[0] if hgnc else f"hgnc.symbol:{symbol}"
    builder.mention(gene, authority, type="Gene", name=symbol, symbol=symbol, synonyms=synonyms)
    return gene


def _add_gene_link(
    builder: Builder, gene: str, wording: str, disorder: str, status: str, pmids: list[int]
) -> None:
    builder.edge(
        gene,
        _RELATION_OF.get(wording) or relation_type(wording) or "ASSOCIATED_WITH",
        disorder,
        meaning=wording,
        support=0.5 if "not yet assessed" in status.lower() else 1.0,
        pmids=pmids,
    )


def _code(disorder: Element, path: Path) -> str:
    return f"ORPHA:{text(disorder, 'OrphaNumber') or xml.required(disorder, 'OrphaCode', path)}"


def _add_disorder(builder: Builder, disorder: Element, path: Path, authority: Authority) -> str:
    code, name = _code(disorder, path), text(disorder, "Name")
    kind = text(disorder, "DisorderType/Name")
    flags = {flag.get("id") for flag in disorder.iterfind("DisorderFlagList/DisorderFlag")}
    inactive = flags & _INACTIVE_FLAGS
    builder.node(
        code,
        authority,
        type="Disease",
        name=name,
        record_type=kind,
        rare=_is_rare(name, text(disorder, "DisorderGroup/Name") or kind, bool(inactive)),
        obsolete=True if inactive and "456" not in flags else None,
        synonyms=texts(disorder, "SynonymList/Synonym"),
        definition=xml.without_markup(text(disorder, "*/*/TextSectionList/TextSection/Contents")),
    )
    return code


def _reference(element: Element) -> str:
    return curie(text(element, "Source"), text(element, "Reference"))


def _read_nomenclature(builder: Builder, path: Path) -> None:
    for disorder in xml.records(path, "Disorder", "DisorderList"):
        if not builder.claim(_code(disorder, path)):
            continue
        code = _add_disorder(builder, disorder, path, Authority.OWNER)
        references = [
            (_reference(found), text(found, "DisorderMappingRelation/Name").split(" ")[0])
            for found in disorder.iterfind("ExternalReferenceList/ExternalReference")
            if not text(found, "DisorderMappingValidationStatus/Name").startswith("Not")
        ]
        xrefs = _add_mappings(builder, code, text(disorder, "Name"), references)
        # The link is listed on both entries; only on the retired one is the target spelt out.
        replacements = [
            _code(target, path)
            for link in disorder.iterfind("*/DisorderDisorderAssociation")
            for target in link.xpath("(Disorder1|TargetDisorder)[not(@cycle)]")
        ]
        builder.node(code, Authority.OWNER, xrefs=xrefs, replaced_by=replacements)


def _read_genes(builder: Builder, path: Path) -> None:
    for disorder in xml.records(path, "Disorder", "DisorderList"):
        if not builder.claim(_code(disorder, path)):
            continue
        code = _add_disorder(builder, disorder, path, Authority.ASSOCIATION)
        for link in disorder.iterfind("DisorderGeneAssociationList/DisorderGeneAssociation"):
            gene = _add_gene(
                builder,
                xml.required(link, "Gene/Symbol", path),
                texts(link, "Gene/Name") + texts(link, "Gene/SynonymList/Synonym"),
                [_reference(x) for x in link.iterfind("Gene/*/ExternalReference")],
                Authority.ASSOCIATION,
            )
            _add_gene_link(
                builder,
                gene,
                text(link, "DisorderGeneAssociationType/Name").lower(),
                code,
                text(link, "DisorderGeneAssociationStatus/Name"),
                list(map(int, re.findall(r"(\d{1,12})\[PMID\]", text(link, "SourceOfValidation")))),
            )


def _read_classification(builder: Builder, path: Path) -> None:
    for root in xml.records(path, "JDBOR"):
        for disorder in root.iter("Disorder"):
            if not builder.claim(_code(disorder, path)):
                continue
            code = _add_disorder(builder, disorder, path, Authority.COPY)
            # In 2020 the top node has no Disorder of its own: that one encloses it.
            above = disorder.xpath("../ancestor::ClassificationNode[1]/Disorder")
            for parent in above or disorder.xpath("ancestor::Disorder[1]"):
                builder.edge(code, "IS_A", _code(parent, path))


def _read_ordo(builder: Builder, path: Path) -> None:
    def orpha(ordo_id: str) -> str:
        return curie(*ordo_id.split(":", 1))

    for term in obo.terms(path):
        links, properties = list(term.links()), list(term.properties())
        name = obo.unescape(term.first("name"))
        synonyms = [value for key, value in properties if key.endswith(_ORDO_SYNONYMS)]
        symbols = [value for key, value in properties if key.endswith("symbol")]
        kinds = [_ORDO_KINDS[target] for _, target, _ in links if target in _ORDO_KINDS]
        xrefs = [(curie(*x.split(" ")[0].split(":", 1)), x) for x in term.tags["xref"] if ":" in x]
        if not (symbols or kinds) or not builder.claim(term.first("id")):
            continue
        if symbols:
            ids = [xref for xref, _ in xrefs]
            gene = _add_gene(builder, symbols[0], [name, *synonyms], ids, Authority.ONTOLOGY)
            for relation, target, status in links:
                if relation in _WORDING_OF:
                    builder.mention(orpha(target), Authority.REFERENCE, type="Disease")
                    _add_gene_link(builder, gene, _WORDING_OF[relation], orpha(target), status, [])
            continue
        code, obsolete = orpha(term.first("id")), term.first("is_obsolete") == "true"
        references = [(x, word) for x, line in xrefs for word in re.findall(r'="(\w+) \(', line)]
        definitions = [value for key, value in properties if key.endswith("/definition")]
        builder.node(
            code,
            Authority.ONTOLOGY,
            type="Disease",
            name=name,
            record_type=kinds[0],
            rare=_is_rare(name, " ".join(kinds), obsolete),
            obsolete=obsolete or None,
            synonyms=synonyms,
            definition=xml.without_markup(definitions[0]) if definitions else "",
            xrefs=_add_mappings(builder, code, name, references),
        )
        for relation, target, _ in links:
            if relation in ("BFO:0000050", "part_of"):
                builder.mention(orpha(target), Authority.REFERENCE, type="Disease")
                builder.edge(code, "IS_A", orpha(target))


def _recognise(path: Path, head: str) -> File | None:
    if obo.is_obo(head) and re.search(r"^id: Orphanet:", head, re.M):
        version = obo.header_value(head, r'property_value: owl:versionInfo "(.*?)"')
        modified = obo.header_value(head, r"property_value: \S+modified (\S+)")
        return File(path, "orphanet/ordo", version, modified, LICENCE)
    if xml.root_name(head) != "JDBOR":
        return None
    if "<ClassificationNode" in head:
        # Only the root disorder names a classification in every release.
        root = re.search(r"<Disorder\b[^>]*>\s*<Orpha(?:Code|Number)>\s*(\d+)", head)
        if not root:
            raise InputError(path, "the classification has no root disorder; is it truncated?")
        source = f"orphanet/classification/{root[1]}"
    elif "<DisorderGeneAssociationList" in head:
        source = "orphanet/product6"
    elif re.search("<(ExternalReference|DisorderFlag|Synonym)List", head):
        source = "orphanet/product1"
    else:
        return None
    date = re.search(r'<JDBOR[^>]*[dD]ate="(\d{4}-\d\d-\d\d)', head)
    return File(path, source, date[1] if date else "", date[1] if date else "", LICENCE)


def _read(file: File, builder: Builder) -> None:
    {
        "product1": _read_nomenclature,
        "product6": _read_genes,
        "classification": _read_classification,
        "ordo": _read_ordo,
    }[file.source.split("/")[1]](builder, file.path)


LOADER = Loader("Orphanet", _recognise, by_record(_read), r"en_product(1|6|3_\d+)\.xml(\.gz)?$")
