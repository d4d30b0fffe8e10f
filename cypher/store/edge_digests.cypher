// The digests of one source's edges of one type.
MATCH ()-[edge:RELATION {source: $source}]->()
RETURN collect(edge.digest) AS digests
