// Every term's charge, where ChEBI gives one.
MATCH (term:GraphKG)
WHERE term.id STARTS WITH 'CHEBI:' AND term.charge IS NOT NULL
RETURN collect(term.id) AS ids, collect(term.charge) AS charges
