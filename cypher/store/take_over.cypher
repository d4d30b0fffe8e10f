// Name the writer that holds the lock.
MATCH (state:GraphKGStore {key: 'state'})
SET state.writer = $token
