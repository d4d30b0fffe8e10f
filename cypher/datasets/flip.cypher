// The triples whose reverse $source does not state. Heads and tails are positions in $ids.
UNWIND $ids AS id
MATCH (entity:GraphKG {id: id})
WITH collect(entity) AS entities
UNWIND range(0, size($heads) - 1) AS row
WITH row, entities[$heads[row]] AS head, entities[$tails[row]] AS tail
WHERE NOT EXISTS {
  (tail)-[edge {source: $source}]->(head) WHERE type(edge) = $types[$relations[row]]
}
RETURN collect(row) AS rows
