// Predictions for single triples. One that is part of a disease's list stays as it is.
UNWIND $rows AS row
MATCH (head:GraphKG {id: row.head}), (tail:GraphKG {id: row.tail})
MERGE (head)-[prediction:PREDICTED {run: $run, relation: row.relation}]->(tail)
WITH prediction, row
WHERE prediction.listed IS NULL
SET prediction.score = row.score, prediction.probability = row.probability, prediction.rank = row.rank
