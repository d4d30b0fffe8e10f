"""What the graph's sources and reviewers say about a chemical and a disease."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from graphkg.db.connection import Connection, Row
from graphkg.db.lookup import Entity

AGAINST = {
    "CAUSES_OR_MARKS": "causes or marks it",
    "CAUSES": "causes it",
    "HAS_SIDE_EFFECT": "has it as a side effect",
    "CONTRIBUTES_TO": "contributes to it",
    "CONTRAINDICATED_FOR": "is contraindicated",
}
IN_FAVOUR = {"ALLEVIATES", "PREVENTS", "INHIBITS_CELL_GROWTH"}

# Many medicines are also poisons or pollutants, so a medicinal role outweighs the others.
_MEDICINAL = {
    "CHEBI:52217": "pharmaceutical",
    "CHEBI:23888": "drug",
    "CHEBI:33229": "vitamin",
    "CHEBI:26115": "phytoalexin",  # a toxin in ChEBI, but only to a plant's pathogens
    "MESH:D045506": "Therapeutic Uses",
    "MESH:D018977": "Micronutrients",
}
_UNWANTED = {
    "CHEBI:27026": "toxin",
    "CHEBI:64909": "poison",
    "CHEBI:50910": "neurotoxin",
    "CHEBI:50903": "carcinogenic agent",
    "CHEBI:25435": "mutagen",
    "CHEBI:78298": "environmental contaminant",
    "CHEBI:77853": "persistent organic pollutant",
    "CHEBI:25944": "pesticide",
    "CHEBI:33893": "reagent",
    "CHEBI:46787": "solvent",
    "MESH:D009676": "Noxae",
    "MESH:D014118": "Toxins, Biological",
    "MESH:D004785": "Environmental Pollutants",
    "MESH:D010575": "Pesticides",
    "MESH:D019995": "Laboratory Chemicals",
    "MESH:D007202": "Indicators and Reagents",
    "MESH:D012997": "Solvents",
}


# MeSH headings that name a use or a kind of preparation: nothing that could be prescribed.
_NOT_A_SUBSTANCE = re.compile(
    r"\b(Agents|Inhibitors|Antagonists|Agonists|Blockers|Extracts|Preparations|Herbal)\b"
)


@dataclass
class Pair:
    name: str = ""
    status: str = "new"  # known: a curated source says it treats; reported: only text mining does
    treats: bool = False
    papers: int = 0
    sources: list[str] = field(default_factory=list)
    objections: dict[str, int] = field(default_factory=dict)
    verdict: str | None = None

    def add(self, edge: Row, target: str) -> None:
        self.name, relation = edge["name"], edge["relation"]
        if relation == "REVIEWED":
            self.verdict = edge["verdict"] if edge["reviewed"] == target else self.verdict
        elif relation in AGAINST:
            self.objections[relation] = max(self.objections.get(relation, 0), edge["papers"])
        elif relation == target or relation in IN_FAVOUR:
            curated = relation == target and not edge["mined"]
            self.status = "known" if curated or self.status == "known" else "reported"
            self.treats |= relation == target
            self.papers = max(self.papers, edge["papers"])
            self.sources = sorted({*self.sources, edge["source"] or "added by hand"})

    @property
    def against(self) -> str:
        return "; ".join(
            AGAINST[relation] + (f" ({papers} paper{'s' * (papers > 1)})" if papers else "")
            for relation, papers in self.objections.items()
        )


def direct(
    connection: Connection, entity: Entity, target: str, label: str = "GraphKG"
) -> defaultdict[str, Pair]:
    """By the id of each entity that this one touches."""
    pairs: defaultdict[str, Pair] = defaultdict(Pair)
    for edge in connection.read("analysis/direct", ids=entity.ids, label=label):
        pairs[edge["id"]].add(edge, target)
    return pairs


def roles_of(connection: Connection, chemicals: Sequence[str], roles: Sequence[str]) -> dict[str, list[str]]:
    return {row["id"]: row["roles"] for row in connection.read("analysis/roles", ids=chemicals, roles=roles)}


def not_medicines(connection: Connection, names: dict[str, str]) -> dict[str, str]:
    """Of chemicals' names by id, what each is that is a toxin, pollutant, reagent or vague class."""
    vague = {
        i: "a class" for i, name in names.items() if i.startswith("MESH:D") and _NOT_A_SUBSTANCE.search(name)
    }
    return vague | {
        chemical: _UNWANTED[min(roles)].lower()
        for chemical, roles in roles_of(connection, list(names), [*_MEDICINAL, *_UNWANTED]).items()
        if roles and not _MEDICINAL.keys() & roles
    }
