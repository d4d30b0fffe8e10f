// The pieces of a packed table.
MATCH (block:GraphKGBlock {owner: $owner, part: $part})
WITH block
ORDER BY block.number
RETURN block.data AS data
