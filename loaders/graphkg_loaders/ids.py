"""One spelling for each identifier and relation."""

import re
import unicodedata

_PREFIXES = {
    spelling.lower(): prefix
    for prefix, others in {
        "MESH": ["MSH"],
        "ORPHA": ["Orphanet", "ORDO", "orphanet.ordo"],
        "NCBIGene": ["Entrez", "GeneID"],
        "OMIM": ["MIM"],
        "PMID": ["pubmed", "CiteXplore"],
        "KEGG": ["kegg.compound", "kegg.drug", "KEGG COMPOUND", "KEGG DRUG"],
        **{plain: [] for plain in "CHEBI MONDO HGNC DOID CAS DrugBank UMLS GARD MedDRA REACT UNII".split()},
    }.items()
    for spelling in [prefix, *others]
}
_CURIE = re.compile(r"[A-Za-z][\w.-]*:[^\s:]\S*")
_TYPE_OF_PREFIX = {
    "CHEBI": "Chemical",
    "DrugBank": "Chemical",
    "ORPHA": "Disease",
    "MONDO": "Disease",
    "OMIM": "Disease",
    "DOID": "Disease",
    "NCBIGene": "Gene",
    "HGNC": "Gene",
    "REACT": "Pathway",
}

# graphkg writes these itself; they are never evidence.
OWN_RELATIONS = ("PREDICTED", "EXAMPLE", "REVIEWED")


def curie(prefix: str, local: str) -> str:
    prefix = _PREFIXES.get(prefix.lower(), prefix)
    return f"{prefix}:{local.upper() if prefix == 'MESH' else local}"


def as_curie(text: str) -> str | None:
    """The standard spelling of `text` if it is a CURIE."""
    return curie(*text.split(":", 1)) if _CURIE.fullmatch(text) else None


def prefix_of(entity_id: str) -> str:
    return entity_id.partition(":")[0]


def type_of(entity_id: str) -> str | None:
    """The entity type, for vocabularies that hold only one."""
    return _TYPE_OF_PREFIX.get(prefix_of(entity_id))


def relation_type(text: str) -> str:
    """`is a` and `isA` become IS_A. Signs are spelt out, so that E+ and E- stay apart."""
    text = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", unicodedata.normalize("NFKC", text).strip())
    text = re.sub(r"-(?!\w)", "_MINUS", text.replace("+", "_PLUS_"))
    return re.sub(r"[\W_]+", "_", text).strip("_").upper()
