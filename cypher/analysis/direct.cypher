// Evidence and verdicts between one entity and each entity with a $label that it touches.
MATCH (entity:GraphKG)-[edge:!(PREDICTED|EXAMPLE)]-(other:GraphKG)
WHERE entity.id IN $ids AND $label IN labels(other)
RETURN other.canonical AS id, other.name AS name, type(edge) AS relation, edge.source AS source,
       edge.theme IS NOT NULL AS mined, coalesce(edge.papers, 0) AS papers,
       edge.verdict AS verdict, edge.relation AS reviewed
ORDER BY edge.at
