// The end of a load.
MATCH (state:GraphKGStore {key: 'state'})
SET state.pending = false, state.conflicts = $conflicts
WITH state
MATCH (source:Source:GraphKGStore)
REMOVE source.pending
WITH source
WHERE source.removed
DETACH DELETE source
