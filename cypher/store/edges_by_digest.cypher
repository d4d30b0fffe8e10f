// One source's edges of one type that have these digests.
MATCH (head:GraphKG)-[edge:RELATION {source: $source}]->(tail)
WHERE edge.digest IN $digests
RETURN elementId(edge) AS element, head.id AS head, type(edge) AS type, tail.id AS tail
