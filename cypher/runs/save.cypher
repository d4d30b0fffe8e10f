// A run, tied to its dataset.
MERGE (run:GraphKGStore {key: 'run/' + $run.name})
SET run:Run, run += $run
WITH run
MATCH (dataset:GraphKGStore {key: 'dataset/' + run.dataset})
MERGE (run)-[:TRAINED_ON]->(dataset)
