// Remove a run's node.
MATCH (run:GraphKGStore {key: 'run/' + $name})
DETACH DELETE run
