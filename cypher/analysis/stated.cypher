// The pairs that some source joins by one relation.
MATCH (head:GraphKG)-[:RELATION]->(tail:GraphKG)
RETURN collect(head.canonical) AS head, collect(tail.canonical) AS tail
