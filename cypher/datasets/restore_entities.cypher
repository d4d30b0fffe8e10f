// Entities that a frozen dataset has and the sources no longer do.
UNWIND $items AS item
CREATE (entity:GraphKG:Entity {retired: true, canonical: item.id, kinds: ['Entity', item.type]})
SET entity += item, entity:$(item.type)
