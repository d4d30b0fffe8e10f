// Entities that SAME_AS joins to this one although their group was too wide to collapse,
// with how many others stand in $relation to each. Those with no such evidence are left out.
MATCH (entity:GraphKG)-[:SAME_AS*1..2]-(twin:GraphKG)
WHERE entity.id IN $ids AND twin.canonical <> entity.canonical
  AND NOT EXISTS { (entity)-[:NOT_SAME_AS]-(twin) }
WITH DISTINCT twin
MATCH (twin)-[edge]-(other:GraphKG)
WHERE type(edge) = $relation
RETURN twin.id AS id, twin.name AS name, count(DISTINCT other.canonical) AS known
ORDER BY known DESC, id
LIMIT 5
