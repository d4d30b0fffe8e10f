"""GNBR's 36 themes (Percha and Altman 2018), each with a relation of its own."""

from typing import NamedTuple


class Theme(NamedTuple):
    code: str
    relation: str
    text: str
    backwards: bool = False  # it runs from the file's second entity to its first


THEMES = {
    "chemical-disease": [
        Theme("T", "TREATS", "treatment or therapy"),
        Theme("C", "INHIBITS_CELL_GROWTH", "inhibits cell growth"),
        Theme("Sa", "HAS_SIDE_EFFECT", "side effect"),
        Theme("Pr", "PREVENTS", "prevents, suppresses"),
        Theme("Pa", "ALLEVIATES", "alleviates, reduces"),
        Theme("J", "CONTRIBUTES_TO", "role in pathogenesis"),
        Theme("Mp", "HAS_PROGRESSION_MARKER", "biomarker of progression", True),
    ],
    "chemical-gene": [
        Theme("A+", "ACTIVATES", "agonism, activation"),
        Theme("A-", "BLOCKS", "antagonism, blocking"),
        Theme("B", "BINDS", "binding, ligand"),
        Theme("E+", "INCREASES_EXPRESSION", "increases expression"),
        Theme("E-", "DECREASES_EXPRESSION", "decreases expression"),
        Theme("E", "AFFECTS_EXPRESSION", "affects expression"),
        Theme("N", "INHIBITS", "inhibits"),
        Theme("O", "TRANSPORTS", "transport, channels", True),
        Theme("K", "METABOLISES", "metabolism, pharmacokinetics", True),
        Theme("Z", "ENZYME_ACTS_ON", "enzyme activity", True),
    ],
    "gene-disease": [
        Theme("U", "CAUSAL_MUTATION", "causal mutations"),
        Theme("Ud", "MODIFYING_MUTATION", "mutations affecting disease course"),
        Theme("D", "TARGET_FOR", "drug targets"),
        Theme("J", "ROLE_IN_PATHOGENESIS", "role in pathogenesis"),
        Theme("Te", "POSSIBLE_THERAPY_FOR", "possible therapeutic effect"),
        Theme("Y", "POLYMORPHISM_ALTERS_RISK", "polymorphisms alter risk"),
        Theme("G", "PROMOTES_PROGRESSION", "promotes progression"),
        Theme("Md", "HAS_DIAGNOSTIC_MARKER", "diagnostic biomarkers", True),
        Theme("X", "OVEREXPRESSES", "overexpression in disease", True),
        Theme("L", "MISREGULATES", "improper regulation linked to disease", True),
    ],
    "gene-gene": [
        Theme("B", "BINDS_GENE", "binding, ligand"),
        Theme("W", "ENHANCES_RESPONSE", "enhances response"),
        Theme("V+", "ACTIVATES_GENE", "activates, stimulates"),
        Theme("E+", "INCREASES_GENE_EXPRESSION", "increases expression"),
        Theme("E", "AFFECTS_GENE_EXPRESSION", "affects expression"),
        Theme("I", "SIGNALS_WITH", "signalling pathway"),
        Theme("H", "SAME_PROTEIN_OR_COMPLEX", "same protein or complex"),
        Theme("Rg", "REGULATES", "regulation"),
        Theme("Q", "PRODUCED_BY_SAME_CELLS", "production by cell population"),
    ],
}
