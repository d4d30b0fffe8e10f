// Delete some of a dataset's example edges.
MATCH (:GraphKG)-[example:EXAMPLE {dataset: $name}]->()
WITH example
LIMIT 50000
DELETE example
RETURN count(*) AS deleted
