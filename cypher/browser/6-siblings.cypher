// Siblings
// A term's parents, and some of the other terms under each.
MATCH (term:Entity {id: 'CHEBI:27732'})-[own:IS_A]->(parent)
CALL (term, parent) {
  MATCH (sibling)-[theirs:IS_A]->(parent)
  WHERE sibling <> term
  RETURN sibling, theirs LIMIT 8
}
RETURN term, own, parent, theirs, sibling
