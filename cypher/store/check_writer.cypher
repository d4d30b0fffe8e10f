// Open a batch: no row if another writer has taken over. The SET makes a takeover wait for it.
MATCH (state:GraphKGStore {key: 'state'})
SET state.written = timestamp()
WITH state
WHERE state.writer = $token
RETURN true AS current
