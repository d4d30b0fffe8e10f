// Drugs shared by related diseases
// What treats the diseases that share a parent or a causal gene with this one.
MATCH (disease:RareDisease)
WHERE toLower(disease.name) = 'cystic fibrosis'
MATCH (disease)-[:IS_A|CAUSAL_MUTATION]-(shared)-[:IS_A|CAUSAL_MUTATION]-(other:Disease)
WHERE other.canonical <> disease.canonical
WITH DISTINCT other.canonical AS related
MATCH (other:GraphKG {canonical: related})<-[:TREATS]-(chemical:Chemical)
WITH chemical, collect(DISTINCT other.name) AS diseases
RETURN chemical.name AS chemical, size(diseases) AS related, diseases[..4] AS examples
ORDER BY related DESC, chemical
LIMIT 20
