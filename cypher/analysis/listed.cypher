// A run's list for one disease.
MATCH (disease:GraphKG)<-[prediction:PREDICTED {run: $run}]-(chemical:GraphKG)
WHERE disease.id IN $ids AND prediction.listed IS NOT NULL
RETURN chemical.canonical AS id, chemical.name AS name, prediction.rank AS rank,
       prediction.probability AS probability, prediction.score AS score,
       prediction.reason AS reason, prediction.via AS via, prediction.routes AS routes,
       prediction.listed AS listed
ORDER BY rank
