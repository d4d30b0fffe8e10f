// Element ids, valid while the write lock is held, find nodes faster than the index does.
UNWIND $ids AS id
MATCH (entity:GraphKG {id: id})
RETURN collect(id) AS ids, collect(elementId(entity)) AS elements
