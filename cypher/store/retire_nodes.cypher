// Entities that no source holds any more. One with a verdict, example or prediction is kept.
UNWIND $items AS id
MATCH (entity:GraphKG {id: id})
CALL (entity) {
  WITH entity
  WHERE EXISTS { (entity)--() }
  SET entity.retired = true, entity.canonical = entity.id
  REMOVE entity:RareDisease, entity.digest
}
WITH entity
WHERE NOT EXISTS { (entity)--() }
DELETE entity
