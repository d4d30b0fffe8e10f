// Pending reviews
// A disease's top candidates on which nobody has given a verdict.
MATCH (disease:RareDisease)
WHERE toLower(disease.name) = 'cystic fibrosis'
MATCH (chemical:Chemical)-[prediction:PREDICTED]->(disease)
WHERE prediction.rank <= 20 AND NOT (chemical)-[:REVIEWED]->(disease)
RETURN chemical.name AS chemical, prediction.run AS run, prediction.rank AS rank,
       prediction.probability AS probability, prediction.reason AS reason
ORDER BY rank, run
LIMIT 20
