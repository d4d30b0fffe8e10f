// Delete edges by element id.
UNWIND $elements AS element
MATCH ()-[edge]->() WHERE elementId(edge) = element
DELETE edge
