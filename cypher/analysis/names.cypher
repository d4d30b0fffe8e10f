// The name, type and group of each id.
UNWIND $ids AS id
MATCH (entity:GraphKG {id: id})
RETURN id, entity.name AS name, entity.type AS type, entity.canonical AS canonical
