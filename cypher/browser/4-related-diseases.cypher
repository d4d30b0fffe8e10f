// Drugs shared by related diseases
// What treats the 50 closest diseases, by shared parents and causal genes; a crowded one counts less.
MATCH (disease:RareDisease)
WHERE toLower(disease.name) = 'cystic fibrosis'
MATCH (disease)-[:IS_A|CAUSAL_MUTATION]-(shared)
WITH DISTINCT disease.canonical AS asked, shared
WITH asked, shared, 1.0 / COUNT { (shared)-[:IS_A|CAUSAL_MUTATION]-() } AS weight
MATCH (shared)-[:IS_A|CAUSAL_MUTATION]-(other:Disease)
WHERE other.canonical <> asked
WITH other.canonical AS related, sum(weight) AS closeness
WHERE EXISTS { (:GraphKG {canonical: related})<-[:TREATS]-(:Chemical) }
WITH related, closeness
ORDER BY closeness DESC, related
LIMIT 50
MATCH (other:GraphKG {canonical: related})<-[:TREATS]-(chemical:Chemical)
WITH chemical, collect(DISTINCT other.name) AS diseases
RETURN chemical.name AS chemical, size(diseases) AS related, diseases[..4] AS examples
ORDER BY related DESC, chemical
LIMIT 20
