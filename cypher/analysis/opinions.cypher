// What every run and every person has said of one pair.
MATCH (head:GraphKG), (tail:GraphKG)
WHERE head.id IN $heads AND tail.id IN $tails
WITH head, tail
MATCH (head)-[edge:PREDICTED|REVIEWED]->(tail)
RETURN type(edge) AS kind, edge {.*, at: toString(edge.at)} AS said
ORDER BY edge.rank, edge.at
