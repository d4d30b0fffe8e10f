// Each entity's digest, which tells whether it must be written again.
MATCH (entity:GraphKG)
RETURN collect(entity.id) AS ids, collect(coalesce(entity.digest, 0)) AS digests
