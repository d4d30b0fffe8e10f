// Publish a dataset whose tables and examples are stored.
CREATE (dataset:Dataset:GraphKGStore {key: 'dataset/' + $dataset.name, created: datetime()})
SET dataset += $dataset
