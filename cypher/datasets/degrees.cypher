// How many edges each group has, in the order of $ids, so that a search can size its batches.
RETURN [id IN $ids | COUNT { (:GraphKG {canonical: id})--() }] AS degrees
