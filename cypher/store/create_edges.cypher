// A batch of edges; heads and tails are positions in $nodes.
// The writer fills in RELATION and PROPERTIES, the latter from one parameter each.
UNWIND $nodes AS element
MATCH (node) WHERE elementId(node) = element
WITH collect(node) AS nodes
UNWIND range(0, size($heads) - 1) AS i
WITH i, nodes[$heads[i]] AS head, nodes[$tails[i]] AS tail
CREATE (head)-[:RELATION {PROPERTIES: null}]->(tail)
