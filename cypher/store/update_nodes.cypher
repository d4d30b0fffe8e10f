// Changed entities. `$blank` clears graphkg's properties and leaves a user's own.
UNWIND $rows AS row
MATCH (entity:GraphKG {id: row.id})
REMOVE entity:$([kind IN entity.kinds WHERE NOT kind IN row.kinds])
SET entity += $blank, entity += row, entity:$(row.kinds)
