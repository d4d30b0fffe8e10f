// The two nodes that hold the stored format and the write lock.
MERGE (:GraphKGStore {key: 'lock'})
MERGE (state:GraphKGStore {key: 'state'})
ON CREATE SET state.format = $format, state.pending = false, state.conflicts = []
