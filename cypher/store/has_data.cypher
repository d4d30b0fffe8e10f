// Whether the database holds anything but graphkg's two bookkeeping nodes.
MATCH (node)
RETURN count(node) > 2 AS has
