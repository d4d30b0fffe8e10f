// Open a batch: no row if another writer has taken over. The SET makes a takeover wait for it.
MATCH (lane:GraphKGStore {key: 'lane/' + toString($lane)})
SET lane.written = timestamp()
WITH lane
WHERE lane.writer = $token
RETURN true AS current
