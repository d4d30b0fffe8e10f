// Entities whose names share words, or nearly, with a Lucene $search.
CALL db.index.fulltext.queryNodes('graphkg_names', $search, {limit: 400}) YIELD node
WHERE $label IS NULL OR $label IN labels(node)
MATCH (entity:GraphKG {id: node.canonical})
RETURN entity.id AS id, entity.name AS name, [node.name] + coalesce(node.synonyms, [])[..50] AS names
