// Name the writer that holds the lock, on one node for each of its concurrent batches.
UNWIND range(0, $lanes - 1) AS number
MERGE (lane:GraphKGStore {key: 'lane/' + toString(number)})
SET lane.writer = $token
