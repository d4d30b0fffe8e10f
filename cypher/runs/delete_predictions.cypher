// Delete some of a run's predictions.
MATCH (:GraphKG)-[prediction:PREDICTED {run: $run}]->()
WITH prediction
LIMIT 50000
DELETE prediction
RETURN count(*) AS deleted
