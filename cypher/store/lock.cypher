// Take the write lock, for as long as the transaction stays open.
MATCH (lock:GraphKGStore {key: 'lock'})
SET lock.held = true
