// The diseases in whose lists a run has put one chemical.
MATCH (chemical:GraphKG)-[prediction:PREDICTED {run: $run}]->(disease:GraphKG)
WHERE chemical.id IN $ids AND prediction.listed IS NOT NULL
WITH prediction, disease
ORDER BY prediction.probability DESC, prediction.rank, disease.id
LIMIT $limit
RETURN disease.canonical AS id, disease.name AS name, prediction.rank AS rank,
       prediction.probability AS probability, prediction.score AS score,
       prediction.reason AS reason, prediction.via AS via, prediction.routes AS routes,
       prediction.listed AS listed
