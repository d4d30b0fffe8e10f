// The ends of one source's edges of one type.
MATCH (head:GraphKG)-[:RELATION {source: $source}]->(tail:GraphKG)
RETURN collect(head.id) AS heads, collect(tail.id) AS tails
