// Every dataset, oldest first.
MATCH (dataset:Dataset:GraphKGStore)
RETURN properties(dataset) AS dataset
ORDER BY dataset.created
