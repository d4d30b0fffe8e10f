// Remove a dataset's node; its tables are swept afterwards.
MATCH (dataset:GraphKGStore {key: 'dataset/' + $name})
DETACH DELETE dataset
