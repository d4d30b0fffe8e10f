"""Small model-written files in the publishers' formats. Their statements are made up."""

import gzip
import itertools
import json
from pathlib import Path

ENCODER = "google/bert_uncased_L-2_H-128_A-2"
CHAT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def write(path: Path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    data = text.encode(encoding)
    path.write_bytes(gzip.compress(data, mtime=0) if path.suffix == ".gz" else data)
    return path


def ctd(columns, *rows, year=2025, separator="\t"):
    header = [
        "# The Comparative Toxicogenomics Database (CTD)",
        f"# Report created: Wed Oct 01 14:41:54 EDT {year}",
        "# Fields:",
        "# " + separator.join(columns.split()),
        "#",
    ]
    return "\n".join(header + [row.replace(";", separator) for row in rows]) + "\n"


CHEMICAL_DISEASE = "ChemicalName ChemicalID DiseaseName DiseaseID DirectEvidence PubMedIDs"
CTD_FILES = {
    "treatments.tsv.gz": ctd(
        CHEMICAL_DISEASE,
        "ivacaftor;C545203;Cystic Fibrosis;MESH:D003550;therapeutic;1|2",
        "Kainic Acid;D007608;Seizures;MESH:D012640;therapeutic;3",
        "Kainic Acid;D007608;Seizures;MESH:D012640;marker/mechanism;4|5|6",
        "Aspirin;D001241;Seizures;MESH:D012640;;7",
    ),
    "genes.csv": ctd(
        "GeneID GeneSymbol DiseaseName DiseaseID DirectEvidence PubMedIDs",
        '1080;CFTR;"Fibrosis, cystic";MESH:D003550;marker/mechanism|therapeutic;',
        separator=",",
    ),
    "diseases.tsv": ctd(
        "DiseaseName DiseaseID AltDiseaseIDs Definition ParentIDs Synonyms",
        "Cystic Fibrosis;MESH:D003550;OMIM:219700|DO:DOID:1485;See MIM#1 too.;MESH:D008171;Mucoviscidosis|CF",
        "Lung Diseases;MESH:D008171;;;;CF",
    ),
    "chemicals.tsv": ctd(
        "ChemicalName ChemicalID CasRN ParentIDs MESHSynonyms",
        "Aspirin;MESH:D001241;50-78-2;MESH:D012459;Acetylsalicylic Acid",
    ),
    "pathways.tsv": ctd(
        "GeneSymbol GeneID PathwayName PathwayID", "CFTR;1080;ABC transporters;KEGG:hsa02010"
    ),
    "interactions.tsv": ctd(
        "ChemicalName ChemicalID GeneSymbol GeneID InteractionActions PubMedIDs",
        "ivacaftor;C545203;CFTR;1080;increases^activity;8",
        "ivacaftor;C545203;CFTR;1080;increases^activity;9",
        "Aspirin;D001241;CFTR;1080;decreases^reaction|increases^expression;10",
    ),
}


def disorder(code, name, group="Disorder", flag="475", references=(), inner=""):
    listed = "".join(
        f"<ExternalReference><Source>{source}</Source><Reference>{local}</Reference>"
        f"<DisorderMappingRelation><Name>{word} (wording varies)</Name></DisorderMappingRelation></ExternalReference>"
        for source, local, word in references
    )
    return (
        f'<Disorder id="1"><OrphaCode>{code}</OrphaCode><Name>{name}</Name>'
        f'<DisorderFlagList><DisorderFlag id="{flag}"/></DisorderFlagList>'
        f"<DisorderGroup><Name>{group}</Name></DisorderGroup>"
        f"<ExternalReferenceList>{listed}</ExternalReferenceList>{inner}</Disorder>\n"
    )


def orphadata(body, year=2024, encoding="UTF-8"):
    return (
        f'<?xml version="1.0" encoding="{encoding}"?>\n<JDBOR date="{year}-06-01 00:00:00">\n{body}</JDBOR>\n'
    )


def product1(*disorders, **options):
    return orphadata(f"<DisorderList>{''.join(disorders)}</DisorderList>", **options)


def _class_node(code, name, kind, children=""):
    return (
        f"<ClassificationNode><Disorder><OrphaCode>{code}</OrphaCode><Name>{name}</Name><DisorderType><Name>{kind}"
        f"</Name></DisorderType></Disorder><ClassificationNodeChildList>{children}</ClassificationNodeChildList></ClassificationNode>"
    )


ORPHANET_FILES = {
    "nomenclature.xml": product1(
        disorder(
            586,
            "Cystic fibrosis",
            references=[("MeSH", "D003550", "E"), ("OMIM", "1", "BTNT"), ("UMLS", "C0010674", "E")],
        ),
        disorder(2, "A group", group="Group of disorders"),
        disorder(3, "OBSOLETE: Gone", flag="455"),
        disorder(4, "NON RARE IN EUROPE: Common", flag="456"),
        disorder(5, "Retired in MeSH", references=[("MeSH", "C999999", "E")]),
        disorder(6, "Two in MeSH", references=[("MeSH", "C000001", "E"), ("MeSH", "C000002", "E")]),
    ),
    "genes.xml": product1(
        disorder(
            586,
            "Cystic fibrosis",
            inner="<DisorderGeneAssociationList><DisorderGeneAssociation><SourceOfValidation>11[PMID]_12[PMID]"
            "</SourceOfValidation><Gene><Name>CF regulator</Name><Symbol>CFTR</Symbol><ExternalReferenceList>"
            "<ExternalReference><Source>HGNC</Source><Reference>1884</Reference></ExternalReference>"
            "</ExternalReferenceList></Gene><DisorderGeneAssociationType><Name>Disease-causing germline mutation(s) in"
            "</Name></DisorderGeneAssociationType></DisorderGeneAssociation></DisorderGeneAssociationList>",
        )
    ),
    "tree.xml.gz": orphadata(
        "<ClassificationList><Classification><ClassificationNodeRootList>"
        + _class_node(2, "A group", "Category", _class_node(586, "Cystic fibrosis", "Disease"))
        + "</ClassificationNodeRootList></Classification></ClassificationList>"
    ),
    "ordo.obo": """format-version: 1.2

[Term]
id: Orphanet:7
name: Only in ORDO
xref: MeSH:C000007 {x="E (Exact mapping)"}
xref: MeSH:D008171 {x="NTBT (Narrower)"}
is_a: Orphanet:377788 ! disease
relationship: BFO:0000050 Orphanet:2 ! part_of A group

[Term]
id: Orphanet:100
name: a gene
relationship: Orphanet:327767 Orphanet:7 {x="Not yet assessed"} ! candidate gene tested in
property_value: symbol "ABC1" xsd:string
""",
}


def _referred(ui, name):
    return f"<DescriptorReferredTo><DescriptorUI>{ui}</DescriptorUI><DescriptorName><String>{name}</String></DescriptorName></DescriptorReferredTo>"


def descriptor(ui, name, tree, action=""):
    actions = f"<PharmacologicalAction>{_referred(*action)}</PharmacologicalAction>" if action else ""
    return (
        f"<DescriptorRecord><DescriptorUI>{ui}</DescriptorUI><DescriptorName><String>{name}</String></DescriptorName>"
        f"<PharmacologicalActionList>{actions}</PharmacologicalActionList>"
        f'<TreeNumberList><TreeNumber>{tree}</TreeNumber></TreeNumberList><ConceptList><Concept PreferredConceptYN="Y">'
        f"<ScopeNote> About {name}.\n </ScopeNote><TermList><Term><String>{name}, other name</String></Term></TermList>"
        "</Concept></ConceptList></DescriptorRecord>\n"
    )


def descriptors(*records):
    doctype = '<!DOCTYPE DescriptorRecordSet SYSTEM "absent/nlmdescriptorrecordset_20260101.dtd">'
    return f"{doctype}\n<DescriptorRecordSet>\n{''.join(records)}</DescriptorRecordSet>\n"


MESH_FILES = {
    "desc.xml": descriptors(
        descriptor("D001241", "Aspirin", "D02.241", ("D000700", "Analgesics")),
        descriptor("D009930", "Organic Chemicals", "D02"),
        descriptor("D008171", "Lung Diseases", "C08.381"),
    ),
    "supp.xml": '<SupplementalRecordSet><SupplementalRecord SCRClass="3"><SupplementalRecordUI>C000007'
    "</SupplementalRecordUI><SupplementalRecordName><String>Made-up syndrome</String></SupplementalRecordName>"
    f"<HeadingMappedToList><HeadingMappedTo>{_referred('*D008171', 'Lung Diseases')}</HeadingMappedTo>"
    "</HeadingMappedToList></SupplementalRecord></SupplementalRecordSet>",
}

CHEBI = r"""format-version: 1.2
data-version: 240

[Term]
id: CHEBI:15365
name: acetylsalicylic acid
alt_id: CHEBI:2890
def: "A <em>made-up</em> (1<->1) \"acid\"." []
synonym: "Off!" RELATED BRAND_NAME [KEGG DRUG:]
synonym: "the "old" quotes" RELATED [ChEBI:]
synonym: "C/C=C\\C" RELATED SMILES [ChEBI:]
xref: KEGG COMPOUND:50-78-2 "CAS Registry Number"
property_value: chemrof:charge "0" xsd:integer
relationship: RO:0000087 CHEBI:35480 ! analgesic
relationship: is_conjugate_acid_of CHEBI:13719
is_a: CHEBI:999999 ! never defined

[Term]
id: CHEBI:13719
name: 2-\{acetyl}salicylate
property_value: http://purl.obolibrary.org/obo/chebi/charge "-1" xsd:string

[Term]
id: CHEBI:35480
name: 63442

[Term]
id: CHEBI:27189
is_obsolete: true

[Typedef]
id: has_part
"""


def sssom(*rows, name="test"):
    header = "subject_id;predicate_id;predicate_modifier;object_id"
    return (
        f"# mapping_set_id: https://example.org/{name}\n"
        + "\n".join([header, *rows]).replace(";", "\t")
        + "\n"
    )


def gnbr_sentence(pmid, first, second, path, kinds="Chemical Disease", mentions=("aspirin", "lung trouble")):
    cells = [
        pmid,
        0,
        "x",
        "0,1",
        "y",
        "2,3",
        *mentions,
        first,
        second,
        *kinds.split(),
        path,
        f'Said in {pmid} -LRB- " -RRB- .',
    ]
    return "\t".join(map(str, cells)) + "\n"


def gnbr_themes(codes, **paths):
    lines = ["\t".join(["path", *(code + suffix for code in codes for suffix in ("", ".ind"))])]
    for path, scores in paths.items():
        lines.append("\t".join([path, *(f"{scores.get(code, 0):.6f}\t0" for code in codes)]))
    return "\n".join(lines) + "\n"


GNBR_FILES = {
    "themes.txt": gnbr_themes("T C Sa Pr Pa J Mp".split(), treats={"T": 90, "Sa": 5}, marks={"Mp": 15}),
    "sentences.txt.gz": gnbr_sentence(1, "D001241", "MESH:D008171", "TREATS")
    + gnbr_sentence(1, "MESH:D001241", "D008171", "Treats")
    + gnbr_sentence(2, "MESH:D001241|CHEBI:13719", "MESH:D008171", "TREATS", mentions=("ASA\0", "NA"))
    + gnbr_sentence(3, "MESH:D001241", "219700", "MARKS")
    + gnbr_sentence(4, "null", "MESH:D008171", "TREATS")
    + gnbr_sentence(5, "MESH:D001241", "MESH:D008171", "unheard of"),
}
ALL_FILES = {
    "ctd": CTD_FILES,
    "orphanet": ORPHANET_FILES,
    "mesh": MESH_FILES,
    "chebi": {"chebi.obo": CHEBI},
    "sssom": {"map.tsv": sssom("mesh:D001241;skos:exactMatch;;chebi:2890")},
    "gnbr": GNBR_FILES,
}


def folder(parent, publisher):
    for name, text in ALL_FILES[publisher].items():
        write(parent / publisher / name, text)
    return parent / publisher


FAMILIES = ["benzamide", "pyridine", "quinoline", "furan", "indole", "phenol", "thiazole", "coumarin"]
GROUPS = ["methyl", "ethyl", "chloro", "bromo", "nitro", "amino"]


def ontology(extra=""):
    """Families of compounds whose names give away their parents, roles and conjugate bases."""
    terms = {"CHEBI:1": ("chemical entity", []), "CHEBI:50906": ("role", [])}
    for number, name in enumerate(FAMILIES + GROUPS):
        terms[f"CHEBI:{10 + number}"] = (
            f"{name}s" if name in FAMILIES else f"{name} compound",
            ["is_a: CHEBI:1"],
        )
    for number in range(4):
        terms[f"CHEBI:{30 + number}"] = (f"agent of kind {number}", ["is_a: CHEBI:50906"])
    compounds = itertools.product(range(2, 7), enumerate(GROUPS), enumerate(FAMILIES))
    for number, (place, (g, group), (f, family)) in enumerate(compounds, 1000):
        lines = [
            f"is_a: CHEBI:{10 + f}",
            f"is_a: CHEBI:{18 + g}",
            f"relationship: has_role CHEBI:{30 + f % 4}",
        ]
        if place == 2:
            lines.append(f"relationship: is_conjugate_acid_of CHEBI:{number + 1000}")
            terms[f"CHEBI:{number + 1000}"] = (
                f"{place}-{group}{family}(1-)",
                ["is_a: CHEBI:1", f"relationship: is_conjugate_base_of CHEBI:{number}"],
            )
        terms[f"CHEBI:{number}"] = (f"{place}-{group}{family}", lines)
    stanzas = [
        "\n".join(["[Term]", f"id: {key}", f"name: {name}", *lines]) for key, (name, lines) in terms.items()
    ]
    obsolete = "[Term]\nid: CHEBI:99\nname: old thing\nis_obsolete: true\nreplaced_by: CHEBI:10"
    return "\n\n".join(["format-version: 1.2\ndata-version: 1", *stanzas, obsolete, extra]) + "\n"


def chat_reply(text):
    """What a stub of an OpenAI-compatible server answers."""
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    return 200, {"Content-Type": "application/json"}, json.dumps({"choices": [choice]}).encode()


TUTORIAL_TERMS = "\n\n".join(
    f"[Term]\nid: CHEBI:{number}\nname: {name}\nis_a: CHEBI:{parent}"
    for number, name, parent in [
        (27732, "caffeine", 27134), (27134, "trimethylxanthine", 1), (35341, "steroid", 1), (35480, "analgesic", 50906),
    ]
)  # fmt: skip
