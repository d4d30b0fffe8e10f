// Whether the database holds anything but graphkg's bookkeeping nodes.
RETURN EXISTS { MATCH (node) WHERE labels(node) <> ['GraphKGStore'] } AS has
