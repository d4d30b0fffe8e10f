// Delete some packed tables that no source or dataset names.
MATCH (holder:GraphKGStore)
WITH collect(holder.blocks) + collect(holder.pending) AS owners
MATCH (block:GraphKGBlock)
WHERE NOT block.owner IN owners
WITH block
LIMIT 4
DELETE block
RETURN count(*) AS deleted
