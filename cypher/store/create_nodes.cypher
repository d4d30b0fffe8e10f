// New entities. `kinds` lists the labels that graphkg gave, so that it removes no others.
UNWIND $rows AS row
CREATE (entity:GraphKG:Entity)
SET entity = row, entity:$(row.kinds)
